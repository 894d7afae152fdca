"""Frequent item sets by Apriori (Agrawal and Srikant, "Fast algorithms for mining association rules", 1994).

Apriori finds the frequent sets one length after another. It joins those of one length into candidates that
are one item longer, drops each candidate that has an infrequent subset, and counts the rest.

It needs no compiled code, so it serves small jobs. It serves clusters too: every decision rests on counts
over all rows, so how the rows are partitioned cannot matter.

A *level* is a matrix of item sets of one length, with one set on each line, in lexicographic order.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import inf
from typing import Any

import numpy as np

from kbr.core.counting import WORDS_A_STEP
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged, offsets_of
from kbr.mining.counted_sets import CountedSets, counted_sets
from kbr.mining.pairs import pairs_in, steps_of_pairing
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import Kernel

# Gives the candidate pairs of the flagged items, in chunks. Every frequent pair must be among them.
PairFinder = Callable[[Search, Flags], Iterable[Ids]]
# Is told the steps of the next piece of work, and the steps that are likely to follow it.
Spender = Callable[[float, float], None]

_CANDIDATES_AT_ONCE = 1 << 19
_LONG_SETS_TRIED = 1000

# What Apriori's work costs, in the steps of `runtime/kernels.py`.
_STEPS_TO_JOIN = 0.7  # for one candidate
_ITEMS_A_CANDIDATE = 3
_ENTRIES_A_STEP = 50  # in a pass over the rows


class _NotSmallError(Exception):
    """Apriori's next piece of work would make the job a large one."""


def apriori_if_small(data: LocalDataset, search: Search, kernel: Kernel[..., Any]) -> CountedSets | None:
    """The frequent sets by Apriori, or None if the job is large enough for the depth-first `kernel`.

    That kernel is too slow uncompiled, so Apriori stands in for it. The size of each level is known before
    the level is counted, and is taken as the kernel's own work.
    """

    def spend(steps: float, later_steps: float = 0) -> None:
        if not kernel.stays_small(steps + later_steps):
            raise _NotSmallError
        kernel.charge(-later_steps)  # They are charged when their turn comes.

    try:
        spend(_steps_to_count(data, 0))
        is_frequent = data.item_counts >= search.min_count
        pair_count = int(np.count_nonzero(is_frequent)) ** 2 // 2
        steps_by_product = steps_of_pairing(data.rows, is_frequent)
        if steps_by_product < pair_count * _STEPS_TO_JOIN + _steps_to_count(data, pair_count):
            spend(steps_by_product)
            return apriori(data, search, partial(_frequent_pairs, data), spend)
        return apriori(data, search, spend=spend)
    except _NotSmallError:
        return None


def apriori(
    data: Dataset,
    search: Search,
    find_pairs: PairFinder | None = None,
    spend: Spender = lambda steps, later_steps: None,
) -> CountedSets:
    """The frequent sets that `search` asks for, which are those that Eclat finds in the same rows.

    `find_pairs` proposes the pairs, in place of joining every two frequent items. `spend` is told of each
    piece of work beforehand, and may raise an error to end the search.
    """
    levels = _Levels(data, search, spend)
    items = np.flatnonzero(data.item_counts >= search.min_count).astype(np.int32)
    level = levels.add([items[items != search.target, None]], length=1)
    if find_pairs and len(level) > 1 and search.max_length > 1:
        is_wanted = np.isin(np.arange(len(data.vocabulary)), [*level.ravel(), search.target])
        level = levels.add(find_pairs(search, is_wanted), length=2)

    previous_steps = inf
    # A set of n + 1 items has n + 1 subsets of n items, so a level with fewer sets is the last.
    while len(level) > (length := level.shape[1]) and length < search.max_length:
        steps = int(_later_siblings(level).sum()) * _STEPS_TO_JOIN
        # While each level doubles the work, the later ones nearly always take over twice as much again.
        is_growing = steps >= 2 * previous_steps and length + 1 < search.max_length
        spend(steps, 2 * steps if is_growing else 0)
        previous_steps = steps
        if length > 1:
            levels.refuse_if_hopeless(level)
        level = levels.add(_candidates(level), length + 1)
    sets, counts = Ragged.stacked(levels.sets), np.concatenate(levels.counts)
    return counted_sets(data, sets, counts, has_all_subsets=True)


def _steps_to_count(data: Dataset, candidates: int) -> float:
    """The cost of one pass over the rows, and of intersecting the bit sets of each candidate's items."""
    words = candidates * _ITEMS_A_CANDIDATE * data.size / 64
    return int(data.item_counts.sum()) / _ENTRIES_A_STEP + words / WORDS_A_STEP


def _frequent_pairs(data: LocalDataset, search: Search, is_wanted: Flags) -> Iterable[Ids]:
    is_target = np.arange(len(is_wanted)) == search.target
    return pairs_in(data.rows, is_wanted & ~is_target, search.min_count)


class _Levels:
    """The frequent sets that Apriori has found so far, with their counts."""

    def __init__(self, data: Dataset, search: Search, spend: Spender) -> None:
        self._data, self._search, self._spend = data, search, spend
        self._bytes = 0
        self.sets = [Ragged.of([])]
        self.counts = [np.zeros(0, np.int64)]

    def add(self, candidates: Iterable[Ids], length: int) -> Ids:
        """Count the chunks of `candidates`, keep the sets that the search wants, and return their level."""
        level = [Ragged.of([])]
        for chunk in candidates:
            self._spend(_steps_to_count(self._data, len(chunk)), 0)
            sets, counts = self._frequent_among(Ragged.of_matrix(chunk))
            level.append(sets)
            self.sets.append(sets)
            self.counts.append(counts)
            self._bytes += sets.size * (BYTES_A_SET + length * BYTES_AN_ENTRY)
            if self._bytes > self._search.set_budget:
                raise self._search.too_many_sets(sum(map(len, self.counts)), length)
        return Ragged.stacked(level).values.reshape(-1, length)

    def refuse_if_hopeless(self, level: Ids) -> None:
        """Refuse at once if a frequent set is so long that its subsets alone would not fit in memory.

        As in Max-Miner's look-ahead (Bayardo, 1998), the long sets that are tried are unions of siblings.
        """
        length = self._search.fatal_length
        missing = length - level.shape[1]
        if length > self._search.max_length or missing < 1:
            return
        firsts = np.flatnonzero(_later_siblings(level) >= missing)[:_LONG_SETS_TRIED]
        siblings = firsts[:, None] + np.arange(1, missing + 1)
        long_sets = np.hstack([level[firsts], level[siblings, -1]])
        frequent, _ = self._frequent_among(Ragged.of_matrix(long_sets))
        if frequent.size:
            raise self._search.too_many_sets(0, length)

    def _frequent_among(self, sets: Ragged) -> tuple[Ragged, Counts]:
        """The `sets` that meet the search's constraint and are frequent with its target, and their counts."""
        target, constraint = self._search.target, self._search.constraint
        if constraint:
            sets = sets.take(constraint.are_promising(sets, target))
        if target >= 0:
            counts = self._data.count(sets.union(Ragged.singles(np.full(sets.size, target))))
        elif len(sets.values) == sets.size:  # Single items have been counted already.
            counts = self._data.item_counts[sets.values]
        else:
            counts = self._data.count(sets)
        is_frequent = counts >= self._search.min_count
        return sets.take(is_frequent), counts[is_frequent]


def _candidates(level: Ids) -> Iterator[Ids]:
    """The paper's `apriori-gen`: the sets of one more item whose subsets are all in `level`, in chunks."""
    known = ItemSets(Ragged.stacked([Ragged.of([[]]), Ragged.of_matrix(level)]))
    starts = offsets_of(_later_siblings(level))  # Each set is joined with each of its later siblings.
    join_count = starts[-1]
    for start in range(0, join_count, _CANDIDATES_AT_ONCE):
        joins = np.arange(start, min(start + _CANDIDATES_AT_ONCE, join_count))
        first = np.searchsorted(starts, joins, side="right") - 1
        second = first + 1 + joins - starts[first]
        candidates = np.hstack([level[first], level[second, -1:]])
        # Without one of its last two items, a candidate is one of the sets that were joined.
        for position in range(level.shape[1] - 1):
            subsets = Ragged.of_matrix(np.delete(candidates, position, axis=1))
            candidates = candidates[known.find(subsets) >= 0]
        yield candidates


def _later_siblings(level: Ids) -> Counts:
    """For each set, how many later sets differ from it in the last item only."""
    prefix_changes = (level[1:, :-1] != level[:-1, :-1]).any(axis=1)
    last_siblings = np.flatnonzero(np.append(prefix_changes, True))
    family_sizes = np.diff(last_siblings, prepend=-1)
    return np.repeat(last_siblings, family_sizes) - np.arange(len(level))
