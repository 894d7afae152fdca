"""Baskets that were saved as a table, with a column for the first item, one for the second, and so on."""

import re
from collections import Counter
from collections.abc import Sequence

from kbr.core.numbers import is_number
from kbr.io.data.hints import hint_of
from kbr.io.data.lists import Rows, wanders
from kbr.io.data.profiles import MANY, ColumnProfile

_NUMBERED_NAME = re.compile(r"(\D*?)(\d+)")


def numbered_places(names: Sequence[str]) -> list[int]:
    """The places of names such as `0, 1, 2` or `Item 1, Item 2`, in the order of their numbers."""
    matches = {place: match for place, name in enumerate(names) if (match := _NUMBERED_NAME.fullmatch(name))}
    if not matches:
        return []
    [(stem, _)] = Counter(match[1] for match in matches.values()).most_common(1)
    places = {match[2].lstrip("0") or "0": place for place, match in matches.items() if match[1] == stem}
    for first in 0, 1:
        numbers = list(map(str, range(first, first + len(places))))
        if len(places) > 1 and places.keys() == set(numbers):
            return [places[number] for number in numbers]
    return []


def numbered_columns(columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    return [columns[place] for place in numbered_places([column.name for column in columns])]


def is_padded(rows: Rows) -> bool:
    """Whether rows differ in length, and have empty cells at their ends only."""
    lengths = [sum(map(bool, row)) for row in rows]
    return len(set(lengths)) > 1 and all(all(row[:size]) for row, size in zip(rows, lengths, strict=True))


class Slots:
    """The columns that might hold the items of baskets, and the signs that they do."""

    def __init__(self, columns: Sequence[ColumnProfile]) -> None:
        numbered = numbered_columns(columns)
        self.columns = numbered or list(columns)
        self.are_numbered = bool(numbered)
        self._rows = list(zip(*(column.head for column in self.columns), strict=True))
        self._are_words = not any(map(is_number, self.columns[0].head))
        self._is_from_pandas = self.columns[0].name == "0"  # So it numbers the columns of a list of baskets.
        self.are_padded = is_padded(self._rows)

    @property
    def are_evident(self) -> bool:
        """Whether the columns are numbered, and either named for items or filled from the left with words."""
        if not self.are_numbered:
            return False
        values_wander = wanders(self._rows)
        if values_wander and hint_of(self.columns[0].name).subject == "item":
            return True
        has_many_lengths = len({row.count("") for row in self._rows}) > 2
        may_be_items = self._are_words or self._is_from_pandas
        return self.are_padded and may_be_items and (values_wander or has_many_lengths)

    @property
    def are_possible(self) -> bool:
        """Whether values wander between the columns, and one more sign speaks for baskets."""
        if self.are_padded and self._is_from_pandas:
            return True
        if len(self.columns) < 2 or not wanders(self._rows):
            return False
        if self.are_padded:
            return self.are_numbered or self._are_words
        are_named_for_items = all(
            any(hint_of(word).subject == "item" for word in column.name.split()) for column in self.columns
        )
        is_large = len(self._rows) >= MANY and len(self.columns) > 2
        return self.are_evident or are_named_for_items or (self.are_numbered and self._are_words and is_large)
