"""Baskets from a table that has a row for each item of each basket."""

from collections.abc import Sequence

import numpy as np

from kbr.core.ragged import Ragged
from kbr.io.data.cells import Cells
from kbr.io.data.headers import find_column
from kbr.io.data.plans import Naming
from kbr.messages.errors import OptionError
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions


def long_columns(cells: Cells, used: Sequence[bool], options: ReadOptions) -> tuple[int, int]:
    """The places of the id column and the item column. Of two columns, the first is the id."""
    names = [column.name for column in cells.columns]
    given = {"--id-column": options.id_column, "--item-column": options.item_column}
    places = [find_column(names, name[0], flag) if name else None for flag, name in given.items()]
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
    baskets, column = Naming.of(cells.columns[ids], absent).merged(), cells.columns[items]
    present = Naming.of(column, absent)
    basket_of, item_of = cells.of_each_row(ids, baskets.choices), cells.of_each_row(items, present.choices)
    usable = (basket_of >= 0) & (item_of >= 0)
    notes = [
        f"Skipped {counted(int(lacking.sum()), 'row')} with no {cells.columns[place].name}."
        for place, lacking in ((ids, basket_of < 0), (items, (basket_of >= 0) & (item_of < 0)))
        if lacking.any()
    ]
    rows = Ragged.grouped(basket_of[usable], item_of[usable], len(baskets.names))
    counts = np.bincount(rows.values, minlength=len(present.names))
    held = Naming.keeping(present.names, counts > 0)
    column = column._replace(values=list(held.names), counts=counts[counts > 0])
    return Cells.numbered([column], rows.mapped(held.choices)).noting(*cells.notes, *notes)
