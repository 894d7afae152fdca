"""Virtual items: a blank, `[income].[?]`, and a part of a date, `[day (month)].[Jun..Aug]`.

They are in no vocabulary and are never mined, but a column tells which rows hold them. Findings name them,
and so may the knowledge. A value or a column that the data really have by such a name comes first.
"""

import numpy as np

from kbr.core.columns import NumberColumn
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.date_parts import DatePart
from kbr.core.items import Item
from kbr.runtime.arrays import Flags

BLANK_VALUE = "?"


def is_virtual(item: Item, data: Dataset) -> bool:
    """Whether an item is the blank of a column of these data, or some months, weekdays or hours of one."""
    if part := date_part_of(item, data):
        return bool(part.numbers_in(item.value))
    is_blank = bool(item.attribute) and item.value == BLANK_VALUE
    return is_blank and bool(data.vocabulary.values_of(item.attribute)) and data.vocabulary.find(item) is None


def date_part_of(item: Item, data: Dataset) -> DatePart | None:
    """The part of a column of dates that the attribute of an item names, whatever its value."""
    part, encoding = DatePart.named(item.attribute), data.reading.encoding
    if part is None or encoding is None or data.vocabulary.values_of(item.attribute):
        return None
    return part if encoding.role_of(part.column) == "date" else None


def holding_virtual(item: Item, data: LocalDataset) -> Flags:
    """Whether each row holds a virtual item."""
    part = date_part_of(item, data)
    if part is None:
        return ~data.holding_any(data.vocabulary.values_of(item.attribute))
    dates = data.typed_column(part.column)
    if not isinstance(dates, NumberColumn):  # Every cell is blank.
        return np.zeros(data.size, np.bool_)
    return np.isin(part.numbers_of(dates.values), part.numbers_in(item.value))
