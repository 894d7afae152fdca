"""Negative rules X → not Y, for frequent X and Y that occur together less often than chance.

X ∪ Y is rare by its nature, so no search of frequent sets has counted it. Each pair is counted in the data.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.measures.interest import MEASURES, Contingency
from kbr.messages.errors import LimitError
from kbr.mining.counted_sets import CountedSets
from kbr.mining.search import (
    BYTES_A_RULE,
    BYTES_A_SET,
    BYTES_AN_ENTRY,
    format_remedies,
    memory_refusal,
    rule_remedies,
    search_remedies,
)
from kbr.options.mining import MineOptions
from kbr.runtime import progress
from kbr.runtime.arrays import Counts, Ids, Indices
from kbr.runtime.kernels import kernel, on_views
from kbr.runtime.memory import memory_budget
from kbr.runtime.threads import run_tasks, thread_count

MOST_PAIRS = 10**10

_PAIRS_A_TASK = 1 << 19
_FORECAST_SAMPLE = 50_000  # pairs
_FORECAST_MARGIN = 2  # a forecast refuses only what is this far past the budget


class _Found(NamedTuple):
    x: Ids
    y: Ids
    both: Counts  # the rows that hold X and all of Y


def negative_rules(data: Dataset, frequent: CountedSets, options: MineOptions, target: int = -1) -> RuleTable:
    """The negative rules that meet `options`, in sort order; with a `target`, those that deny just it.

    `frequent` holds every frequent set, whatever the target.
    """
    x, y, both = map(np.concatenate, zip(*_Pairs(data, frequent, options, target).all_rules(), strict=True))
    unions = frequent.sets.take(x).union(frequent.sets.take(y))
    sets, (ids, xy) = ItemSets.intern(frequent.sets.members, unions)
    counts = np.empty(len(sets), np.int64)
    counts[ids], counts[xy] = frequent.counts, both
    return RuleTable(
        data.vocabulary,
        sets,
        ids[x],
        ids[y],
        xy,
        negated=np.ones(len(x), np.bool_),
        set_counts=counts,
        reading=data.reading,
        data=data,
        min_confidence=options.least_confidence,
        complete=True,
    )


class _Pairs:
    def __init__(self, data: Dataset, frequent: CountedSets, options: MineOptions, target: int) -> None:
        self.data, self.frequent, self.options = data, frequent, options
        self.remedies = search_remedies(options) + rule_remedies(options)
        self.min_count, self.budget = int(options.least_rows(data.size)), memory_budget(options.max_memory)
        self.max_length = int(min(options.max_length or len(data.vocabulary), len(data.vocabulary)))
        lengths, attributes = frequent.sets.lengths, data.vocabulary.single_valued_attribute
        # Two sides clash if they share an item, or an attribute that has only one value in a row.
        kinds = np.where(attributes < 0, np.arange(len(attributes), dtype=np.int32), attributes)
        self.kinds = frequent.sets.members.mapped(kinds)
        fits = (lengths > 0) & (lengths < self.max_length)
        concludes = fits & (lengths <= (options.max_consequent or self.max_length))
        if target >= 0:
            concludes &= np.arange(len(frequent)) == frequent.sets.find_one([target])
        self.antecedents = np.flatnonzero(fits).astype(np.int32)
        self.consequents = np.flatnonzero(concludes & (data.size - frequent.counts >= self.min_count)).astype(
            np.int32
        )

    def all_rules(self) -> list[_Found]:
        pairs = len(self.antecedents) * len(self.consequents)
        if pairs > MOST_PAIRS:
            raise LimitError(
                f"--negative would have to count {pairs:,} pairs of frequent item sets, and its limit is "
                f"{MOST_PAIRS:,}. {format_remedies(self.remedies)}"
            )
        if pairs > _PAIRS_A_TASK:
            self._forecast(pairs)
        blocks = np.array_split(self.antecedents, 1 + pairs // _PAIRS_A_TASK)
        found: list[_Found] = []
        size, threads = 0, thread_count()
        with progress.task("Negative rules", len(blocks)) as advance:
            for first in range(0, len(blocks), threads):
                latest = run_tasks(self._rules_from, blocks[first : first + threads], "Counting")
                found, size = found + latest, size + sum(map(self._bytes_of, latest))
                if size > self.budget:
                    raise self._refusal(f"over {sum(len(rules.x) for rules in found):,}")
                advance(len(latest))
        return found

    def _forecast(self, pairs: int) -> None:
        """Refuse at once what a sample of the pairs shows to be far too much."""
        random, side = np.random.default_rng(0), int(_FORECAST_SAMPLE**0.5)
        left, right = (
            np.sort(random.permutation(ids)[:side]) for ids in (self.antecedents, self.consequents)
        )
        sample, scale = self._rules_from(left, right), pairs / (len(left) * len(right))
        if len(sample.x) > side and scale * self._bytes_of(sample) > _FORECAST_MARGIN * self.budget:
            raise self._refusal(f"about {float(f'{scale * len(sample.x):.1e}'):,.0f}")

    def _rules_from(self, antecedents: Ids, consequents: Ids | None = None) -> _Found:
        right = self.consequents if consequents is None else consequents
        counts, rows, confidence = self.frequent.counts, self.data.size, self.options.least_confidence
        x, y = _possible_pairs.sized(len(antecedents) * len(right))(
            self.kinds, len(self.data.vocabulary), counts, antecedents, right, self.max_length, confidence
        )
        both = self.data.count(self._side_by_side(x, y))
        hits = counts[x] - both
        holds = (
            (hits >= self.min_count)
            & (hits / counts[x] >= confidence)
            & (both * rows < counts[x] * counts[y])
        )
        if self.options.min_lift is not None:
            holds &= (
                MEASURES["lift"](Contingency(hits, counts[x], rows - counts[y], rows))
                >= self.options.min_lift
            )
        return _Found(x[holds], y[holds], both[holds])

    def _side_by_side(self, x: Indices, y: Indices) -> Ragged:
        """The items of X and then those of Y, so that neighbours share a long prefix."""
        sides = self.frequent.sets.take(np.stack([x, y], axis=1).ravel())
        return Ragged(sides.offsets[::2].copy(), sides.values)

    def _bytes_of(self, rules: _Found) -> int:
        items = int(self.frequent.sets.lengths[rules.x].sum() + self.frequent.sets.lengths[rules.y].sum())
        return len(rules.x) * (BYTES_A_RULE + BYTES_A_SET) + items * BYTES_AN_ENTRY

    def _refusal(self, rules: str) -> LimitError:
        lift = "raise --min-lift" if self.options.min_lift else "set --min-lift above 1"
        reached = f"there are {rules} negative rules"
        return memory_refusal(self.budget, reached, self.options, [*self.remedies, lift])


@on_views
@kernel
def _possible_pairs(
    kinds: Ragged, kind_count: int, counts: Counts, left: Ids, right: Ids, max_length: int, confidence: float
) -> tuple[Ids, Ids]:
    """The pairs that do not clash, are short enough, and have enough rows without Y to be confident."""
    xs, ys = np.empty(len(left) * len(right), np.int32), np.empty(len(left) * len(right), np.int32)
    taken_by, size = np.zeros(kind_count, np.int32), 0
    for x in left:
        for entry in range(kinds.offsets[x], kinds.offsets[x + 1]):
            taken_by[kinds.values[entry]] = x
        room = max_length - (kinds.offsets[x + 1] - kinds.offsets[x])
        for y in right:
            entry, stop = kinds.offsets[y], kinds.offsets[y + 1]
            if stop - entry <= room and (counts[0] - counts[y]) / counts[x] >= confidence:
                while entry < stop and taken_by[kinds.values[entry]] != x:
                    entry += 1
                xs[size], ys[size] = x, y
                size += int(entry == stop)
    return xs[:size], ys[:size]
