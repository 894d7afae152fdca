"""The table of a dependency between columns: the usual value on its right, for each left side."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kbr.core.dataset import Tally
from kbr.runtime.arrays import Counts, Flags, Ids, Indices

NO_VALUE = -1

# Each item id is below this, so a group's number and an item pack into one 64-bit key.
_KEY_RADIX = 1 << 31


@dataclass(frozen=True, eq=False)
class UsualValues:
    """The rows that agree in the columns on the left form a *group*. Its usual value is its commonest one.

    The arrays by group have one more entry at the end, for the number -1 of a group that is not in the table.
    """

    keys: tuple[Counts, ...]  # For each left column, the sorted keys of the groups up to that column.
    values: Ids  # The usual value of each group.
    rows: Counts  # The rows of each group that have a value.
    is_tied: Flags  # Whether another value is just as common.

    @classmethod
    def of(cls, tally: Tally) -> "UsualValues":
        """The table for a tally whose last column is the right side. Blank cells are not counted."""
        is_filled = (tally.combinations >= 0).all(axis=1)
        combinations, counts = tally.combinations[is_filled], tally.counts[is_filled]
        groups, keys = np.zeros(len(counts), np.int64), []
        for column in combinations.T[:-1]:
            distinct, groups = np.unique(groups * _KEY_RADIX + column, return_inverse=True)
            keys.append(distinct)

        entries = int(groups.max(initial=0)) + 2
        highest = np.zeros(entries, np.int64)
        np.maximum.at(highest, groups, counts)
        is_commonest = counts == highest[groups]
        values = np.full(entries, NO_VALUE, np.int32)
        np.maximum.at(values, groups[is_commonest], combinations[is_commonest, -1])
        rows = np.bincount(groups, counts, entries).astype(np.int64)
        return cls(tuple(keys), values, rows, np.bincount(groups[is_commonest], minlength=entries) > 1)

    def groups_of(self, left: Sequence[Ids], size: int) -> Indices:
        """The group of each of `size` rows, given their cells on the left. It is -1 where there is none."""
        groups: Indices = np.zeros(size, np.int64)
        for keys, column in zip(self.keys, left, strict=True):
            groups = _places_in(keys, np.where((groups < 0) | (column < 0), -1, groups * _KEY_RADIX + column))
        return groups


def _places_in(keys: Counts, wanted: Counts) -> Indices:
    """The place of each wanted key among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(len(wanted), -1)
    if keys[-1] < _KEY_RADIX:  # The keys of one column lie close together, so they can index a table.
        before_first = keys[0] - 1
        places = np.full(keys[-1] - before_first + 2, -1)
        places[keys - before_first] = np.arange(len(keys))
        return places.take(wanted - before_first, mode="clip")
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)
