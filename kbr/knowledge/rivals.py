"""Rivals: two values of a column that has one value in a row, which therefore no row holds together.

Two numbers, dates or bins are rivals only if they have nothing in common, since one number can lie in
several ranges.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbr.core.date_parts import DatePart
from kbr.core.intervals import extent
from kbr.core.items import Item, fold
from kbr.knowledge.scales import NumberLine
from kbr.runtime.arrays import Ids


class Rivalry(NamedTuple):
    """For each atom, its column and the run of places that it takes on that column's scale.

    Two atoms are rivals if they have the same column and their runs do not meet. A value that is no number
    has a place to itself.
    """

    column: Ids  # a number for each column that has one value in a row; -1 for an atom without rivals
    first: Ids
    last: Ids

    @classmethod
    def among(cls, items: Sequence[Item], has_one_value: Callable[[str], bool]) -> "Rivalry":
        """`items` are the items of the atoms, and `has_one_value` is asked about their attributes."""
        by_attribute = defaultdict(list)
        for atom, item in enumerate(items):
            if item.attribute and not item.is_wildcard and not _is_calendar_range(item):
                by_attribute[fold(item.attribute)].append(atom)
        rivalry = cls.none(len(items))
        columns = (atoms for attribute, atoms in by_attribute.items() if has_one_value(attribute))
        for column, atoms in enumerate(columns):
            for atom, (first, last) in zip(
                atoms, _places([items[atom].value for atom in atoms]), strict=True
            ):
                if first <= last:  # a range such as `5..1` is empty
                    rivalry.column[atom], rivalry.first[atom], rivalry.last[atom] = column, first, last
        return rivalry

    @classmethod
    def none(cls, atom_count: int) -> "Rivalry":
        """The rivalry in which no atom has a rival."""
        return cls(*(np.full(atom_count, -1, np.int32) for _ in range(3)))

    def rivals_of(self, atom: int) -> list[int]:
        if self.column[atom] < 0:
            return []
        lies_apart = (self.last < self.first[atom]) | (self.first > self.last[atom])
        return np.flatnonzero((self.column == self.column[atom]) & lies_apart).tolist()

    def pairs_among(self, atoms: Iterable[int], first_only: bool = False) -> Iterator[tuple[int, int]]:
        """Each pair of rivals among some atoms, in the order in which they are listed.

        With `first_only`, an atom is paired only with the first rival that comes before it.
        """
        earlier_by_column: dict[int, list[int]] = defaultdict(list)
        for atom in atoms:
            if (column := int(self.column[atom])) < 0:
                continue
            for earlier in earlier_by_column[column]:
                if self.last[earlier] < self.first[atom] or self.last[atom] < self.first[earlier]:
                    yield earlier, atom
                    if first_only:
                        break
            earlier_by_column[column].append(atom)


def _is_calendar_range(item: Item) -> bool:
    """Whether an item is a range such as `[day (month)].[Jun..Aug]`, which another value may lie inside."""
    part = DatePart.named(item.attribute) if ".." in item.value and not extent(item.value) else None
    return part is not None and bool(part.numbers_in(item.value))


def _places(values: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The first and last place of each value of one column. Names that differ only in case share theirs."""
    intervals = list(map(extent, values))
    scale = NumberLine([interval for interval in intervals if interval])
    place_of_name: dict[str, int] = {}
    for value, interval in zip(values, intervals, strict=True):
        if interval:
            yield scale.places(interval)
        else:
            place = place_of_name.setdefault(fold(value), len(scale) + len(place_of_name))
            yield place, place
