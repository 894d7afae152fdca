"""Baskets from a table that has a row for each item of each basket."""

from collections.abc import Sequence

import numpy as np

from kbr.formats.data.cells import Cells
from kbr.formats.data.headers import find_column
from kbr.formats.data.plans import Naming
from kbr.model.arrays import Ids
from kbr.model.errors import OptionError
from kbr.model.ragged import Ragged
from kbr.model.read_options import ReadOptions
from kbr.model.text import counted, listed


def long_columns(cells: Cells, used: Sequence[bool], options: ReadOptions) -> tuple[int, int]:
    """The places of the id column and the item column. Of two columns, the first is the id."""
    names = [column.name for column in cells.columns]
    given = {"--id-column": options.id_column, "--item-column": options.item_column}
    places = [None if name is None else find_column(names, name, flag) for flag, name in given.items()]
    others = [place for place, use in enumerate(used) if use and place not in places]
    if None in places and len(others) != places.count(None):
        raise OptionError(
            f"The long layout needs --id-column and --item-column. Choose among {listed(names, 12)}."
        )
    ids, items = (others.pop(0) if place is None else place for place in places)
    if ids == items:
        raise OptionError("--id-column and --item-column name the same column.")
    return ids, items


def grouped_cells(cells: Cells, ids: int, items: int, absent: set[str]) -> Cells:
    """A row for each id, in the order first met. An id with no item is an empty basket."""
    present = Naming.of(cells.columns[ids], absent)
    numbers = dict(zip(dict.fromkeys(present.names), range(len(present.names)), strict=False))
    distinct = Naming(list(numbers), np.fromiter(map(numbers.__getitem__, present.names), np.int32))
    basket_of = _of_each_row(cells, ids, present.then(distinct).choices)
    column = cells.columns[items]
    value_of = _of_each_row(cells, items, np.arange(len(column.values), dtype=np.int32))
    has_item = _of_each_row(cells, items, Naming.of(column, absent).choices) >= 0
    usable = (basket_of >= 0) & has_item

    notes = [
        f"Skipped {counted(int(lacking.sum()), 'row')} with no {cells.columns[place].name}."
        for place, lacking in ((ids, basket_of < 0), (items, (basket_of >= 0) & ~has_item))
        if lacking.any()
    ]
    rows = Ragged.grouped(basket_of[usable], value_of[usable], len(numbers))
    counts = np.bincount(rows.values, minlength=len(column.values))
    held = Naming.keeping(column.values, counts > 0)
    column = column._replace(values=list(held.names), counts=counts[counts > 0])
    return Cells.numbered([column], rows.mapped(held.choices)).noting(*cells.notes, *notes)


def _of_each_row(cells: Cells, place: int, numbers: Ids) -> Ids:
    """Each row's number for its value in one column, or -1 where the row is too short to have one."""
    by_code = cells.by_code([numbers if other == place else None for other in range(len(cells.columns))])
    rows = cells.rows
    return by_code[rows.values[np.minimum(rows.offsets[:-1] + place, rows.offsets[1:] - 1)]]
