"""Cells that list several values: `tea, jam`, `tea;jam`, `tea|jam`, or Python's `['tea', 'jam']`."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from kbr.core.coding import coded
from kbr.core.ragged import Ragged, offsets_of

Rows = Sequence[Sequence[str]]

_MARKS = ";|,"  # On a tie the first wins, since a comma is the likeliest to be part of a value.
_PRINTED = re.compile(r"""[\[{(]\s*(['"].*['"]|-?\d[-\d\s,]*|),?\s*[\]})],?""", re.DOTALL)
_PRINTED_VALUE = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,]+)""")
_ESCAPED = re.compile(r"""\\(['"\\])""")
# A comma parts no values within brackets, as in `Meat (beef, pork)`, or within an amount, as in `$25,000`.
_VALUE_UP_TO_A_COMMA = re.compile(r"(?:\([^()]*\)|[$€£]\d{1,3}(?:,\d{3})+|[^,])+")


def is_printed_list(text: str) -> bool:
    return bool(_PRINTED.fullmatch(text))


def printed_list(values: Iterable[str]) -> str:
    """The values in brackets and quotes, from which `split_values` gives them back whatever they hold."""
    quoted = ("'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'" for value in values)
    return f"[{', '.join(quoted)}]"


def list_mark(texts: Sequence[str]) -> str:
    """The mark that the most `texts` hold, of those that usually part values."""
    return max(_MARKS, key=lambda mark: sum(mark in text for text in texts))


def split_values(text: str, mark: str) -> list[str]:
    """The values in a cell that is a printed list, or else in which `mark` parts them."""
    if printed := _PRINTED.fullmatch(text):
        return [_ESCAPED.sub(r"\1", "".join(groups)) for groups in _PRINTED_VALUE.findall(printed[1])]
    parts = _VALUE_UP_TO_A_COMMA.findall(text) if mark == "," else text.split(mark)
    return [part.strip() for part in parts]


def split_lists(texts: Sequence[str], mark: str) -> tuple[list[str], Ragged]:
    """The distinct values that `texts` list, and for each text the indices of its own."""
    lists = [split_values(text, mark) for text in texts]
    values, indices = coded(value.strip() for each in lists for value in each)
    return values, Ragged(offsets_of(np.array(list(map(len, lists)), np.int64)), indices)


def look_like_lists(texts: Sequence[str]) -> bool:
    """Whether distinct cells are lists, whose values come back in other company and at other places.

    Those of `Paris, Texas` and `Austin, Texas` come back too, but each keeps its place.
    """
    mark = list_mark(texts)
    lists = [split_values(text, mark) for text in texts]
    with_several = sum(len(values) > 1 for values in lists)
    has_few_values = len({value for values in lists for value in values}) < len(lists)
    # Names hold commas more often than the other marks, so commas need more evidence.
    is_evident = mark != "," or has_few_values or 2 * with_several > len(lists)
    return len(lists) > 2 and is_evident and wanders(lists)


def are_sets(rows: Rows) -> bool:
    """Whether at most a quarter of the rows hold a value twice."""
    filled = ([cell for cell in row if cell] for row in rows)
    return 4 * sum(len(set(row)) < len(row) for row in filled) <= len(rows)


def wanders(rows: Rows) -> bool:
    """Whether values turn up at several places but seldom twice in a row, as the items of baskets do."""
    placed = {(cell, place) for row in rows for place, cell in enumerate(row) if cell}
    distinct = len({cell for cell, _ in placed})
    further_places = len(placed) - distinct
    return 5 * further_places >= distinct and are_sets(rows)
