"""Finding the approximate functional dependencies X → Y between the columns of a table.

The rows that agree in X form a *group*. A row is an *exception* if its Y is not the commonest of its group,
as in the g3 error of Kivinen and Mannila (1995). The first row of a group cannot disagree with anything, so
only the further rows, its *repeats*, count for a dependency. That keeps keys and near-keys out.

Each candidate is first tried on a sample of the rows, which rules out nearly all of them.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ids, Indices

# A left side with fewer repeats than this share of its rows is all but a key.
LEAST_SHARE_OF_REPEATS = 0.3

_LEAST_SAMPLE = 2000

# A sample of c √n rows holds about 0.3 c² pairs that agree in a left side which is only just no key.
_SAMPLE_PER_ROOT_OF_ROWS = 16

# A candidate is ruled out only if its sample is worse than allowed by so many standard deviations.
_SAMPLING_SLACK = 4


class ColumnDependency(NamedTuple):
    """Columns, by their places in a table, of which the `left` ones nearly determine the `right` one."""

    left: tuple[int, ...]
    right: int
    rows: int  # Those with a value in every left column.
    repeats: int
    exceptions: int

    @property
    def error(self) -> float:
        """The share of the repeats that are exceptions."""
        return self.exceptions / self.repeats


class RowGroups(NamedTuple):
    """The rows that have a value in each of some columns, grouped by those values."""

    rows: Indices
    group_of: Indices  # For each of `rows`, the number of its group.
    sizes: Counts

    @classmethod
    def of(cls, columns: Sequence[Ids]) -> "RowGroups":
        keys, is_filled = _packed(columns)
        keys = keys[is_filled]
        if not _can_index_a_table(keys):
            keys = np.unique(keys, return_inverse=True)[1]
        sizes = np.bincount(keys)
        return cls(np.flatnonzero(is_filled), (np.cumsum(sizes > 0) - 1)[keys], sizes[sizes > 0])

    @property
    def repeats(self) -> int:
        return len(self.rows) - len(self.sizes)

    def commonest(self, column: Ids) -> tuple[Counts, Counts]:
        """Each group's commonest value of a column, and the rows that have it. A blank is no value."""
        values, radix = column[self.rows], int(column.max(initial=0)) + 1
        keys, counts = _counted((self.group_of * radix + values)[values >= 0])
        # With the count in the high digits, a group's greatest number names its commonest value.
        best = np.zeros(len(self.sizes), np.int64)
        np.maximum.at(best, keys // radix, counts * radix + keys % radix)
        return best % radix, best // radix


def find_dependencies(columns: Sequence[Ids], most_error: float) -> list[ColumnDependency]:
    """The minimal dependencies with one or two columns on the left, and an error of at most `most_error`.

    Each column holds codes from 0, and -1 for a blank.
    """
    search = DependencySearch(columns, most_error)
    places = range(len(columns))
    found = [each for left in places for each in search.with_left((left,), places)]
    determined = [{each.right for each in found if each.left == (left,)} for left in places]
    for first, second in combinations(places, 2):
        rights = sorted(set(places) - determined[first] - determined[second])
        found += search.with_left((first, second), rights)
    return found


class DependencySearch:
    """Tests candidate dependencies in one table."""

    def __init__(self, columns: Sequence[Ids], most_error: float) -> None:
        self.columns, self._most_error = columns, most_error
        size = len(columns[0])
        sample_size = max(_LEAST_SAMPLE, int(_SAMPLE_PER_ROOT_OF_ROWS * math.sqrt(size)))
        rows = np.random.default_rng(0).choice(size, min(size, sample_size), replace=False)
        sample = np.column_stack([column[rows] for column in columns])
        self._sample = sample.astype(
            np.min_scalar_type(-1 - int(sample.max()))
        )  # Narrow cells compare quicker.

    def with_left(self, left: tuple[int, ...], rights: Sequence[int]) -> Iterator[ColumnDependency]:
        """The dependencies of any of the `rights` on one left side."""
        rights = [right for right in rights if right not in left]
        plausible = self._plausible_in_sample(left, rights) if rights else []
        if not plausible:
            return
        groups = RowGroups.of([self.columns[place] for place in left])
        if groups.repeats < max(1, LEAST_SHARE_OF_REPEATS * len(groups.rows)):
            return
        for right in plausible:
            _, agreeing = groups.commonest(self.columns[right])
            exceptions = len(groups.rows) - int(agreeing.sum())
            if exceptions <= self._most_error * groups.repeats:
                yield ColumnDependency(left, right, len(groups.rows), groups.repeats, exceptions)

    def _plausible_in_sample(self, left: tuple[int, ...], rights: list[int]) -> list[int]:
        """The right columns that the sample does not rule out.

        The sample is sorted by the left side, and each row is compared with the next of its group. An
        exception spoils at most two such pairs, so at most twice the allowed error of them may disagree.
        """
        keys, is_filled = _packed([self._sample[:, place] for place in left])
        order = np.flatnonzero(is_filled)[np.argsort(keys[is_filled])]
        is_pair = np.diff(keys[order]) == 0
        if not is_pair.any():
            return []
        rows = self._sample.take(order, axis=0)
        disagreements = is_pair.astype(np.float32) @ (rows[1:] != rows[:-1]).astype(np.float32)
        allowed = 2 * self._most_error * np.count_nonzero(is_pair)
        if len(self._sample) < len(self.columns[0]):
            allowed += _SAMPLING_SLACK * math.sqrt(2 * allowed)
        is_plausible = (disagreements <= allowed).tolist()
        return [right for right in rights if is_plausible[right]]


def _can_index_a_table(keys: Indices) -> bool:
    """Whether keys are small enough to be counted by index, which is several times quicker than sorting."""
    return bool(keys.max(initial=0) <= 4 * len(keys))


def _counted(keys: Indices) -> tuple[Indices, Counts]:
    """The distinct keys, and how often each occurs."""
    if not _can_index_a_table(keys):
        return np.unique(keys, return_counts=True)
    counts = np.bincount(keys)
    return np.flatnonzero(counts), counts[counts > 0]


def _packed(columns: Sequence[Ids]) -> tuple[Counts, Flags]:
    """One key for the values of each row in one or two columns, and whether none of them is blank."""
    keys, is_filled = np.zeros(len(columns[0]), np.int64), np.ones(len(columns[0]), np.bool_)
    for column in columns:
        keys = keys * (int(column.max(initial=0)) + 1) + column
        is_filled &= column >= 0
    return keys, is_filled
