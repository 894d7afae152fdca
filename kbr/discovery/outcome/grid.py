"""Every condition that the search may try, and their sums within any group of rows."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.discovery.features import BLANK, Feature, ItemFeature, NumberFeature, Selector
from kbr.runtime.arrays import Counts, Flags, Ratios
from kbr.runtime.threads import batches, run_tasks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_ROWS_IN_A_BLOCK = 1 << 14


class Choices(NamedTuple):
    """Conditions, each a run of bins, in families. A search takes the best of a family, such as `..N`."""

    features: Counts  # For each condition, the place of its feature in the grid.
    first_bins: Counts
    last_bins: Counts
    family_starts: Counts  # The first condition of each family.

    def sums(self, running_sums: Ratios) -> Ratios:
        """The sums of each condition, from the running sums of the bins."""
        return running_sums.take(self.last_bins + 1, axis=-1) - running_sums.take(self.first_bins, axis=-1)


class Grid:
    """The features, cut into bins at their candidate cuts.

    One sparse product gives the sums of all bins within several groups. The sums of a condition are then the
    difference of two running sums.
    """

    def __init__(self, features: Sequence[Feature], size: int, least_rows: int) -> None:
        self._size = size
        self._bins_by_feature = [
            bins for feature in features if (bins := _bins_of(feature, size, least_rows))
        ]
        self._bins = [each for bins in self._bins_by_feature for each in bins]
        self._starts = np.cumsum([0, *map(len, self._bins_by_feature)]).tolist()
        self.features = [bins[0].feature for bins in self._bins_by_feature]
        self.plain, self.windows = self._choices(windows=False), self._choices(windows=True)

    @cached_property
    def distinct_splits(self) -> int:
        """The ways in which one condition can part the rows. The two sides of a cut count once."""
        return sum(
            len(bins) - (_is_two_sided(bins) or _is_ordered(bins[-1])) for bins in self._bins_by_feature
        )

    def selector(self, choices: Choices, condition: int) -> Selector:
        first, last = self._bins[choices.first_bins[condition]], self._bins[choices.last_bins[condition]]
        return Selector(first.feature, first.low, last.high)

    def running_sums(self, groups: Sequence[Flags], figures: NDArray[np.float32]) -> Ratios:
        """For each figure, each group of rows and each bin: the sum of the figure over the bins before it."""

        def in_block(block: tuple[slice, "csr_array"]) -> Ratios:
            span, bins_of_rows = block
            members = np.array([group[span] for group in groups], np.float32)
            masked = (figures[:, None, span] * members).reshape(-1, members.shape[1])
            return (bins_of_rows @ masked.T).astype(np.float64)

        first, *others = run_tasks(in_block, self._blocks, "Searching")
        running_sums = np.zeros((len(figures), len(groups), len(self._bins) + 1))
        running_sums[..., 1:] = np.cumsum(sum(others, first), axis=0).T.reshape(len(figures), len(groups), -1)
        return running_sums

    def bin_sums(self, figures: NDArray[np.float32]) -> Iterator[tuple[Feature, Ratios]]:
        """Each feature, with the sums of each figure in each of its bins."""
        sums = np.diff(self.running_sums([np.ones(self._size, np.bool_)], figures)[:, 0])
        return zip(self.features, np.split(sums, self._starts[1:-1], axis=1), strict=False)

    def _choices(self, windows: bool) -> Choices:
        families = [
            (np.full(len(first), place), start + first, start + last)
            for place, (bins, start) in enumerate(zip(self._bins_by_feature, self._starts, strict=False))
            for first, last in (_window_runs(bins) if windows else _plain_runs(bins))
        ]
        nothing = (np.zeros(0, np.int64),) * 3
        features, first_bins, last_bins = map(np.concatenate, zip(nothing, *families, strict=True))
        family_starts = np.cumsum([0, *(len(family[0]) for family in families)])[:-1]
        return Choices(features, first_bins, last_bins, family_starts)

    @cached_property
    def _blocks(self) -> list[tuple[slice, "csr_array"]]:
        """For each block of rows that fits the cache, a matrix with a 1 where a bin holds a row."""
        from scipy.sparse import csr_array

        columns = []
        for bins, start in zip(self._bins_by_feature, self._starts, strict=False):
            if not isinstance(feature := bins[0].feature, ItemFeature):
                bin_of_level = np.full(feature.level_count, -1, np.int32)
                for number, (_, low, high) in enumerate(bins, start):
                    bin_of_level[low : high + 1] = number
                columns.append((feature.levels, bin_of_level))
        items = self._item_matrix()

        def block(span: slice) -> tuple[slice, "csr_array"]:
            cells = np.empty((span.stop - span.start, len(columns)), np.int32)
            for place, (levels, bin_of_level) in enumerate(columns):
                cells[:, place] = bin_of_level.take(levels[span])
            in_a_bin = cells >= 0
            offsets = np.append(0, np.cumsum(in_a_bin.sum(axis=1))).astype(np.int32)
            ones = np.ones(offsets[-1], np.float32)
            matrix = csr_array((ones, cells[in_a_bin], offsets), (len(cells), len(self._bins)))
            return span, (matrix + items[span] if items.nnz else matrix).T

        return run_tasks(block, batches(self._size, _ROWS_IN_A_BLOCK), "Preparing")

    def _item_matrix(self) -> "csr_array":
        """A line for each row, with a 1 in the bin of each basket item that it holds."""
        from scipy.sparse import csr_array

        none = np.zeros(0, np.int32)
        holders = [
            each.feature.holders if isinstance(each.feature, ItemFeature) else none for each in self._bins
        ]
        rows = np.concatenate([none, *holders])
        bins = np.repeat(np.arange(len(holders), dtype=np.int32), [len(each) for each in holders])
        return csr_array((np.ones(len(rows), np.float32), (rows, bins)), (self._size, len(holders)))


def _bins_of(feature: Feature, size: int, least_rows: int) -> list[Selector]:
    """The values of a feature that are not too rare or, after a blank, the stretches between its cuts."""
    rows = feature.level_rows[:1] if isinstance(feature, NumberFeature) else feature.level_rows
    levels = np.flatnonzero((rows >= least_rows) & (rows <= size - least_rows)).tolist()
    bins = [Selector(feature, level, level) for level in levels if feature.can_select(level)]
    if isinstance(feature, NumberFeature) and feature.top > 1:
        ends = [0, *feature.cuts.tolist(), feature.top]
        bins += [Selector(feature, before + 1, end) for before, end in pairwise(ends)]
    return bins


def _is_ordered(selector: Selector) -> bool:
    return isinstance(selector.feature, NumberFeature) and selector.low != BLANK


def _is_two_sided(bins: Sequence[Selector]) -> bool:
    return len(bins) == 2 and np.count_nonzero(bins[0].feature.level_rows) == 2


def _plain_runs(bins: Sequence[Selector]) -> Iterator[tuple[Counts, Counts]]:
    """The first and last bins of each family: one value, or all up to a cut, or all above a cut."""
    values = sum(not _is_ordered(each) for each in bins)
    for place in np.arange(values)[:, None]:
        yield place, place
    if len(bins) > values:
        cuts = np.arange(values + 1, len(bins))
        yield np.full_like(cuts, values), cuts - 1
        yield cuts, np.full_like(cuts, len(bins) - 1)


def _window_runs(bins: Sequence[Selector]) -> Iterator[tuple[Counts, Counts]]:
    """The first and last bins of all stretches between two cuts, if the feature has two."""
    inner = [place for place, each in enumerate(bins) if _is_ordered(each)][1:-1]
    if inner:
        first, last = np.triu_indices(len(inner))
        yield inner[0] + first, inner[0] + last
