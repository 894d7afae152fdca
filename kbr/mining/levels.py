"""Frequent item sets by counting alone, one length after another (Agrawal and Srikant, 1994).

It needs no compiled code, so it serves small jobs. It serves clusters too: every decision rests on counts
over all rows, so how the rows are partitioned cannot matter. A *level* is a matrix with one set on each
line, in lexicographic order.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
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

# A level of pairs of the flagged items, in parts. Every frequent one is among them.
Nominator = Callable[[Search, Flags], Iterable[Ids]]

_CANDIDATES_AT_ONCE = 1 << 19
_LONG_SETS_TRIED = 1000
_STEPS_A_CANDIDATE, _ITEMS_A_CANDIDATE, _ENTRIES_A_STEP = 0.7, 3, 50


class _TooSlowError(Exception):
    pass


def frequent_unless_slow(
    data: LocalDataset, search: Search, alternative: Kernel[..., Any]
) -> CountedSets | None:
    """None as soon as the levels would cost more than loading or compiling the `alternative`."""

    def spend(steps: float) -> None:
        if alternative.repays(steps + len(data.rows.values) / _ENTRIES_A_STEP):
            raise _TooSlowError

    steps_a_candidate = _STEPS_A_CANDIDATE + _ITEMS_A_CANDIDATE * data.size / 64 / WORDS_A_STEP
    with suppress(_TooSlowError):
        spend(0)
        is_frequent = data.item_counts >= search.min_count
        by_product = steps_of_pairing(data.rows, is_frequent)
        if is_sparse := by_product < np.count_nonzero(is_frequent) ** 2 / 2 * steps_a_candidate:
            spend(by_product)
        nominate = partial(_frequent_pairs, data) if is_sparse else None
        return frequent_by_levels(data, search, nominate, lambda count: spend(count * steps_a_candidate))
    return None


def _frequent_pairs(data: LocalDataset, search: Search, wanted: Flags) -> Iterable[Ids]:
    wanted = wanted & (np.arange(len(wanted)) != search.target)
    return pairs_in(data.rows, wanted, search.min_count)


def frequent_by_levels(
    data: Dataset,
    search: Search,
    nominate: Nominator | None = None,
    announce: Callable[[int], None] = lambda candidates: None,
) -> CountedSets:
    """What Eclat finds in the same rows. `announce` hears how many candidates are next, and may raise."""

    def announced(parts: Iterable[Ids]) -> Iterator[Ids]:
        for part in parts:
            announce(len(part))
            yield part

    found = _Found(data, search)
    items = np.flatnonzero(data.item_counts >= search.min_count).astype(np.int32)
    level = found.among([items[items != search.target, None]], 1)
    if nominate and len(level) > 1 and search.max_length > 1:
        wanted = np.isin(np.arange(len(data.vocabulary)), [*level.ravel(), search.target])
        level = found.among(announced(nominate(search, wanted)), 2)
    while len(level) > level.shape[1] and level.shape[1] < search.max_length:
        announce(int(_followers(level).sum()))
        if level.shape[1] > 1:
            found.look_ahead(level)
        level = found.among(_extensions(level), level.shape[1] + 1)
    return counted_sets(data, Ragged.stacked(found.sets), np.concatenate(found.counts), has_all_subsets=True)


class _Found:
    def __init__(self, data: Dataset, search: Search) -> None:
        self._data, self._search, self._bytes = data, search, 0
        self.sets, self.counts = [Ragged.of([])], [np.zeros(0, np.int64)]

    def among(self, candidates: Iterable[Ids], length: int) -> Ids:
        """Keep the candidates that are frequent and promising, and return them as a level."""
        first = len(self.sets)
        for matrix in candidates:
            sets, counts = self._frequent(Ragged.of_matrix(matrix))
            self.sets.append(sets)
            self.counts.append(counts)
            self._bytes += sets.size * (BYTES_A_SET + length * BYTES_AN_ENTRY)
            if self._bytes > self._search.set_budget:
                raise self._search.too_many_sets(sum(map(len, self.counts)), length)
        return Ragged.stacked([self.sets[0], *self.sets[first:]]).values.reshape(-1, length)

    def look_ahead(self, level: Ids) -> None:
        """Refuse now if sets that share a prefix are frequent all together, and too many to combine."""
        length, followers = self._search.fatal_length, _followers(level)
        more = length - level.shape[1]
        if length > self._search.max_length or more < 1:
            return
        firsts = np.flatnonzero(followers >= more)[:_LONG_SETS_TRIED]
        long = np.hstack([level[firsts], level[firsts[:, None] + np.arange(1, more + 1), -1]])
        if self._frequent(Ragged.of_matrix(long))[0].size:
            raise self._search.too_many_sets(0, length)

    def _frequent(self, sets: Ragged) -> tuple[Ragged, Counts]:
        min_count, target, constraint = self._search.min_count, self._search.target, self._search.constraint
        if constraint:
            sets = sets.take(constraint.of(sets, target))
        if target >= 0:
            counts = self._data.count(sets.union(Ragged.singles(np.full(sets.size, target))))
        elif len(sets.values) == sets.size:
            counts = self._data.item_counts[sets.values]
        else:
            counts = self._data.count(sets)
        return sets.take(counts >= min_count), counts[counts >= min_count]


def _extensions(level: Ids) -> Iterator[Ids]:
    """The sets one item longer all of whose subsets are in `level`, in order, some at a time."""
    followers, known = _followers(level), ItemSets(Ragged.stacked([Ragged.of([[]]), Ragged.of_matrix(level)]))
    starts = offsets_of(followers)
    for start in range(0, starts[-1], _CANDIDATES_AT_ONCE):
        numbers = np.arange(start, min(start + _CANDIDATES_AT_ONCE, starts[-1]))
        first = np.searchsorted(starts, numbers, side="right") - 1
        longer = np.hstack([level[first], level[first + 1 + numbers - starts[first], -1:]])
        for place in range(level.shape[1] - 1):
            longer = longer[known.find(Ragged.of_matrix(np.delete(longer, place, axis=1))) >= 0]
        yield longer


def _followers(level: Ids) -> Counts:
    """For each set, how many later ones differ from it in the last item only."""
    ends = np.flatnonzero(np.append((level[1:, :-1] != level[:-1, :-1]).any(axis=1), True))
    return np.repeat(ends, np.diff(ends, prepend=-1)) - np.arange(len(level))
