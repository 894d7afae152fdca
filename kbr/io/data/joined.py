"""Baskets that are each written in one cell: `tea, jam`, or as Python prints a list, `['tea', 'jam']`."""

import re
from collections.abc import Sequence

import numpy as np

from kbr.io.data.cells import Cells
from kbr.io.data.headers import find_column
from kbr.io.data.lists import list_cells
from kbr.options.reading import ReadOptions

_PRINTED = re.compile(r"""[\[{(]\s*(['"].*['"]|-?\d[-\d\s,]*|),?\s*[\]})],?""", re.DOTALL)
_PRINTED_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,]+)""")
_ESCAPED = re.compile(r"""\\(['"\\])""")


def is_printed_list(text: str) -> bool:
    return bool(_PRINTED.fullmatch(text))


def split_baskets(texts: Sequence[str]) -> list[list[str]]:
    """The items of each text, which the commonest of the usual marks parts."""
    marks = {mark: sum(mark in text for text in texts) for mark in ";|,"}
    mark = max(marks, key=marks.__getitem__)
    return [split_items(text, mark) for text in texts]


def or_baskets(table: Cells, options: ReadOptions) -> tuple[Cells, bool]:
    """The table, or the baskets in the column that the options name; and whether it is the table."""
    if options.layout != "baskets" or not options.item_column:
        return table, True
    names = [column.name for column in table.columns]
    return _baskets_in(table, find_column(names, options.item_column[0], "--item-column")), False


def _baskets_in(cells: Cells, place: int) -> Cells:
    texts = cells.columns[place].values
    lists = list_cells([*split_baskets(texts), []])  # the last for a row that is too short
    rows = lists.rows.take(cells.of_each_row(place, np.arange(len(texts), dtype=np.int32)))
    counts = np.bincount(rows.values, minlength=lists.code_count)[lists.codes[0]]
    return Cells([lists.columns[0]._replace(counts=counts)], lists.codes, rows, cells.notes)


def split_items(text: str, mark: str) -> list[str]:
    if printed := _PRINTED.fullmatch(text):
        return [_ESCAPED.sub(r"\1", "".join(item)) for item in _PRINTED_ITEM.findall(printed[1])]
    return [item.strip() for item in text.split(mark)]
