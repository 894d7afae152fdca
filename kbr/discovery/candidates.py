"""The rules in which every condition raises the conclusion by more than chance could."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, exp, log
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged
from kbr.measures.significance import passes_fisher
from kbr.messages.errors import LimitError
from kbr.mining.counted_sets import CountedSets
from kbr.mining.search import Search
from kbr.options.discovery import DiscoverOptions
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios, Selection
from kbr.runtime.memory import memory_budget
from kbr.runtime.threads import batches

Finder = Callable[[Search], CountedSets]
Screen = Callable[[Ids, Ids, float], Flags]  # from the conditions, the conclusions and the evidence needed

MOST_CANDIDATES = 100_000
_MOST_OF_A_LENGTH_OVER_TWO = 25_000  # each takes several regressions, and more with each finding
_MOST_G_OVER_PEARSON = 2.0  # since log t <= t - 1
_MOST_BYTES_OF_SETS = 2 * 10**9


class Candidate(NamedTuple):
    conditions: tuple[int, ...]  # ascending
    conclusion: int
    hits: int  # the rows that hold the whole rule
    coverage: int  # the rows that hold the conditions

    @property
    def items(self) -> frozenset[int]:
        return frozenset((*self.conditions, self.conclusion))

    @property
    def length(self) -> int:
        return len(self.conditions) + 1


@dataclass(frozen=True)
class Levels:
    """How alpha is shared: evenly between the lengths, and each share among all rules of that length."""

    alpha: float
    max_length: int
    item_count: int  # of those in enough rows
    target_count: int

    def rules(self, length: int) -> int:
        if self.target_count:
            return max(1, self.target_count * comb(self.item_count, length - 1))
        return max(1, comb(self.item_count, length) * (length if length > 2 else 1))

    def log_p(self, length: int) -> float:
        return log(self.alpha / (self.max_length - 1)) - log(self.rules(length))

    def evidence(self, length: int) -> float:
        """The likelihood-ratio statistic that reaches the level."""
        return min(0.0, NormalDist().inv_cdf(max(exp(self.log_p(length)), 1e-300))) ** 2


class Candidates(NamedTuple):
    rules: list[Candidate]  # the shortest first, and then by the evidence for the weakest condition
    levels: Levels


class _Batch(NamedTuple):
    """Rules of one length."""

    conditions: Ids  # a line for each rule
    conclusions: Ids
    tables: Counts  # [xy, x, y, n][condition][rule]: a condition and the conclusion, among the others' rows

    @classmethod
    def stacked(cls, parts: Sequence["_Batch"]) -> "_Batch":
        conditions, conclusions, tables = zip(*parts, strict=True)
        return cls(np.concatenate(conditions), np.concatenate(conclusions), np.concatenate(tables, axis=2))

    @property
    def length(self) -> int:
        return self.conditions.shape[1] + 1

    @property
    def weakest(self) -> Ratios:
        """The evidence for each rule's weakest condition."""
        return g_statistic(*self.tables).min(axis=0)

    def take(self, rules: Selection) -> "_Batch":
        return _Batch(self.conditions[rules], self.conclusions[rules], self.tables[:, :, rules])


def find_candidates(
    data: Dataset, find: Finder, targets: Sequence[int], options: DiscoverOptions, screen: Screen
) -> Candidates:
    """`screen` is a further test of the rules with several conditions."""
    item_count = int(np.count_nonzero(data.item_counts >= options.min_count))
    levels = Levels(options.alpha, options.most_items, item_count, len(targets))
    by_length = defaultdict(list)
    for batch in _toward(targets, data, find, options) if targets else _among_all(data, find, options):
        by_length[batch.length].append(_significant(batch, levels))
    rules: list[Candidate] = []
    for length, parts in sorted(by_length.items()):
        whole, kept = _Batch.stacked(parts), list[_Batch]()
        for span in batches(len(whole.conclusions), MOST_CANDIDATES):
            part = whole.take(span)
            if length > 2:
                part = part.take(screen(part.conditions, part.conclusions, levels.evidence(length)))
            kept.append(part)
            count = sum(len(each.conclusions) for each in kept)
            if length > 2 and count > _MOST_OF_A_LENGTH_OVER_TWO:
                reached = f"over {_MOST_OF_A_LENGTH_OVER_TWO:,} rules of {length} items are more than chance"
                raise _refusal(reached, options)
            if len(rules) + count > MOST_CANDIDATES:
                raise _refusal(f"over {MOST_CANDIDATES:,} rules are more than chance", options)
        rules += _in_order(_Batch.stacked(kept), data.item_counts)
    return Candidates(rules, levels)


def frequent_pairs(data: Dataset, find: Finder, options: DiscoverOptions) -> tuple[Ids, Counts]:
    """A line for each pair of items in enough rows, and those rows."""
    sets = _SetCounts(*_mined(find, options, 2), data.size, len(data.vocabulary))
    if len(sets.members) < 3:
        return np.empty((0, 2), np.int32), np.empty(0, np.int64)
    return sets.members[2], sets.counts[2]


class _SetCounts:
    """Item sets with all their subsets, as a sorted matrix for each length."""

    def __init__(self, sets: Ragged, counts: Counts, size: int, item_count: int) -> None:
        self._item_count = item_count
        self._keys: list[Counts] = []
        self.members, self.counts = [np.empty((1, 0), np.int32)], [np.array([size])]
        lengths = sets.lengths
        for length in range(1, lengths.max(initial=0) + 1):
            chosen = (lengths == length).nonzero()[0]
            members = sets.values[sets.offsets[chosen, None] + np.arange(length)]
            keys = self.places(members[:, :-1]) * item_count + members[:, -1]
            order = keys.argsort()
            self._keys.append(keys[order])
            self.members.append(members[order])
            self.counts.append(counts[chosen[order]])

    def places(self, sets: Ids) -> Counts:
        places = np.zeros(len(sets), np.int64)
        for keys, items in zip(self._keys, sets.T, strict=False):
            places = keys.searchsorted(places * self._item_count + items)
        return places

    def without(self, sets: Ids, *columns: int) -> Counts:
        """The count of each set less its items in `columns`."""
        return self.counts[sets.shape[1] - len(columns)][self.places(np.delete(sets, columns, axis=1))]


def _among_all(data: Dataset, find: Finder, options: DiscoverOptions) -> Iterator[_Batch]:
    found = _SetCounts(*_mined(find, options, options.most_items), data.size, len(data.vocabulary))
    for length in range(2, len(found.members)):
        places = range(length)
        for span in batches(len(found.counts[length]), 1 << 16):
            sets, counts = found.members[length][span], found.counts[length][span]
            less_one = [found.without(sets, place) for place in places]
            less_two = {frozenset(pair): found.without(sets, *pair) for pair in combinations(places, 2)}
            for y in places:
                others = [x for x in places if x != y]
                tables = [(counts, less_one[y], less_one[x], less_two[frozenset((x, y))]) for x in others]
                batch = _Batch(sets[:, others], sets[:, y], np.array(tables).swapaxes(0, 1))
                if length == 2:  # both directions say the same, so the more confident one stands for them
                    batch = batch.take(less_one[1] <= less_one[0] if y else less_one[0] < less_one[1])
                yield batch


def _toward(
    targets: Sequence[int], data: Dataset, find: Finder, options: DiscoverOptions
) -> Iterator[_Batch]:
    """Conditions are searched for only in the rows that hold a target, and then counted in all."""
    for target in targets:
        if data.item_counts[target] < options.min_count:
            continue
        sets, counts = _mined(find, options, options.most_items - 1, target)
        hits = _SetCounts(sets, counts, int(data.item_counts[target]), len(data.vocabulary))
        rows = _SetCounts(sets, data.count(sets), data.size, len(data.vocabulary))
        for length in range(1, len(hits.members)):
            for span in batches(len(hits.counts[length]), 1 << 16):
                left, xy, x = hits.members[length][span], hits.counts[length][span], rows.counts[length][span]
                tables = [(xy, x, hits.without(left, k), rows.without(left, k)) for k in range(length)]
                yield _Batch(left, np.full(len(left), target, np.int32), np.array(tables).swapaxes(0, 1))


def _significant(batch: _Batch, levels: Levels) -> _Batch:
    """Pearson's statistic and the G test sift, and Fisher's exact test, which is never laxer, decides."""
    needed = levels.evidence(batch.length)
    xy, x, y, n = batch.tables.astype(float)
    excess = xy * n - x * y
    is_high = n * excess * excess >= needed / _MOST_G_OVER_PEARSON * x * y * (n - x) * (n - y)
    batch = batch.take(((excess > 0) & is_high).all(axis=0))
    batch = batch.take(batch.weakest >= needed)
    xy, x, y, n = batch.tables
    return batch.take(np.flatnonzero(passes_fisher(xy, x, y, n, levels.log_p(batch.length)).all(axis=0)))


def _in_order(batch: _Batch, item_counts: Counts) -> Iterator[Candidate]:
    """Two columns of two values tie. The higher lift is `yes -> yes`, which reads better than `no -> no`."""
    lifts = batch.tables[0, 0] / (batch.tables[1, 0] * item_counts[batch.conclusions])
    batch = batch.take(
        np.lexsort((batch.conclusions, *batch.conditions.T[::-1], -lifts, -batch.weakest.round(6)))
    )
    conditions = map(tuple, batch.conditions.tolist())
    return map(Candidate, conditions, batch.conclusions.tolist(), *batch.tables[:2, 0].tolist())


def g_statistic(xy: Counts, x: Counts, y: Counts, n: Counts) -> Ratios:
    """The likelihood-ratio statistic of a table of two by two."""
    counts = np.array([xy, x - xy, y - xy, n - x - y + xy, n, x, n - x, y, n - y])
    terms = counts * np.log(np.maximum(counts, 1))
    return 2 * (terms[:5].sum(axis=0) - terms[5:].sum(axis=0))


def _mined(find: Finder, options: DiscoverOptions, length: int, target: int = -1) -> tuple[Ragged, Counts]:
    search = Search(options.min_count, length, min(memory_budget(), _MOST_BYTES_OF_SETS), target)
    try:
        return find(search).listed()
    except LimitError:
        reached = f"too many sets of up to {options.most_items} items are in {options.min_count} rows or more"
        raise _refusal(reached, options) from None


def _refusal(reached: str, options: DiscoverOptions) -> LimitError:
    remedies = [f"--max-length {options.most_items - 1}"] * (options.most_items > 2)
    remedies += ["a --target"] * (not options.target)
    return LimitError(
        f"There are too many candidates: {reached}. Give {', '.join([*remedies, 'a higher --min-count'])}, "
        "or --ignore columns that repeat others."
    )
