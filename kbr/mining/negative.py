"""Negative rules X → not Y, for frequent X and Y that occur together less often than chance.

X ∪ Y is rare by its nature, so no search of frequent sets has counted it. Each pair is counted in the data,
and X → not Y then holds in count(X) − count(X ∪ Y) rows.
"""

from functools import partial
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
    format_estimate,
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
_FORECAST_MARGIN = 2  # A forecast refuses only what would need this many times the budget.


class _NegativeRules(NamedTuple):
    """Some rules X → not Y, as ids among the frequent sets."""

    x: Ids
    y: Ids
    both: Counts  # the rows that hold X and all of Y


def negative_rules(data: Dataset, frequent: CountedSets, options: MineOptions, target: int = -1) -> RuleTable:
    """The negative rules that meet `options`, in sort order; with a `target`, those that deny just it.

    `frequent` holds every frequent set, whatever the target.
    """
    parts = _PairSearch(data, frequent, options, target).all_rules()
    x, y, both = map(np.concatenate, zip(*parts, strict=True))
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


class _PairSearch:
    """Tries every frequent set as an antecedent against every frequent set as a denied consequent."""

    def __init__(self, data: Dataset, frequent: CountedSets, options: MineOptions, target: int) -> None:
        self._data, self._frequent, self._options = data, frequent, options
        self._remedies = search_remedies(options) + rule_remedies(options)
        self._min_count = int(options.least_rows(data.size))
        self._budget = memory_budget(options.max_memory)
        self._max_length = int(min(options.max_length or len(data.vocabulary), len(data.vocabulary)))

        # Two sides *clash* if they share an item, or a column that has only one value in a row. So each item
        # gets a key, which the other values of such a column share.
        columns = data.vocabulary.single_valued_attribute
        key_of = np.where(columns < 0, np.arange(len(columns), dtype=np.int32), columns)
        self._keys = frequent.sets.members.mapped(key_of)

        lengths = frequent.sets.lengths
        is_antecedent = (lengths > 0) & (lengths < self._max_length)
        is_consequent = is_antecedent & (lengths <= (options.max_consequent or self._max_length))
        is_consequent &= data.size - frequent.counts >= self._min_count
        if target >= 0:
            is_consequent &= np.arange(len(frequent)) == frequent.sets.find_one([target])
        self._antecedents = np.flatnonzero(is_antecedent).astype(np.int32)
        self._consequents = np.flatnonzero(is_consequent).astype(np.int32)

    def all_rules(self) -> list[_NegativeRules]:
        """The rules, in sort order and in parts. Raises `LimitError` if there are too many pairs or rules."""
        pairs = len(self._antecedents) * len(self._consequents)
        if pairs > MOST_PAIRS:
            raise LimitError(
                f"--negative would have to count {pairs:,} pairs of frequent item sets, and its limit is "
                f"{MOST_PAIRS:,}. {format_remedies(self._remedies)}"
            )
        if pairs > _PAIRS_A_TASK:
            self._refuse_from_sample(pairs)
        blocks = np.array_split(self._antecedents, 1 + pairs // _PAIRS_A_TASK)
        rules_from = partial(self._rules_between, consequents=self._consequents)
        found: list[_NegativeRules] = []
        found_bytes, threads = 0, thread_count()
        with progress.task("Negative rules", len(blocks)) as advance:
            for first in range(0, len(blocks), threads):
                latest = run_tasks(rules_from, blocks[first : first + threads], "Counting")
                found += latest
                found_bytes += sum(map(self._bytes_of, latest))
                if found_bytes > self._budget:
                    raise self._refusal(f"over {sum(len(rules.x) for rules in found):,}")
                advance(len(latest))
        return found

    def _refuse_from_sample(self, pairs: int) -> None:
        """Refuse at once if a sample of the pairs shows that the rules would be far too many."""
        random, side = np.random.default_rng(0), int(_FORECAST_SAMPLE**0.5)
        antecedents = np.sort(random.permutation(self._antecedents)[:side])
        consequents = np.sort(random.permutation(self._consequents)[:side])
        sample = self._rules_between(antecedents, consequents)
        scale = pairs / (len(antecedents) * len(consequents))
        if len(sample.x) > side and scale * self._bytes_of(sample) > _FORECAST_MARGIN * self._budget:
            raise self._refusal(f"about {format_estimate(scale * len(sample.x))}")

    def _rules_between(self, antecedents: Ids, consequents: Ids) -> _NegativeRules:
        """The rules from any of `antecedents` to any of `consequents` that meet the thresholds."""
        counts, rows, confidence = self._frequent.counts, self._data.size, self._options.least_confidence
        possible_pairs = _possible_pairs.sized(len(antecedents) * len(consequents))
        key_count = len(self._data.vocabulary)
        x, y = possible_pairs(
            self._keys, key_count, counts, antecedents, consequents, self._max_length, confidence
        )
        both = self._data.count(self._side_by_side(x, y))
        hits = counts[x] - both
        is_rarer_than_chance = both * rows < counts[x] * counts[y]
        is_rule = is_rarer_than_chance & (hits >= self._min_count) & (hits / counts[x] >= confidence)
        if self._options.min_lift is not None:
            lifts = MEASURES["lift"](Contingency(hits, counts[x], rows - counts[y], rows))
            is_rule &= lifts >= self._options.min_lift
        return _NegativeRules(x[is_rule], y[is_rule], both[is_rule])

    def _side_by_side(self, x: Indices, y: Indices) -> Ragged:
        """For each pair, the items of X and then those of Y. Neighbours share X, which speeds up counting."""
        sides = self._frequent.sets.take(np.stack([x, y], axis=1).ravel())
        return Ragged(sides.offsets[::2].copy(), sides.values)

    def _bytes_of(self, rules: _NegativeRules) -> int:
        """The memory that the rules will take, each with a new item set for X ∪ Y."""
        lengths = self._frequent.sets.lengths
        entries = int(lengths[rules.x].sum() + lengths[rules.y].sum())
        return len(rules.x) * (BYTES_A_RULE + BYTES_A_SET) + entries * BYTES_AN_ENTRY

    def _refusal(self, how_many: str) -> LimitError:
        lift = "raise --min-lift" if self._options.min_lift else "set --min-lift above 1"
        reached = f"there are {how_many} negative rules"
        return memory_refusal(self._budget, reached, self._options, [*self._remedies, lift])


@on_views
@kernel
def _possible_pairs(
    keys: Ragged, key_count: int, counts: Counts, left: Ids, right: Ids, max_length: int, confidence: float
) -> tuple[Ids, Ids]:
    """The pairs of an X in `left` and a Y in `right` that are worth counting.

    They share none of their `keys`, are short enough together, and enough rows lack Y for X → not Y to be
    confident.
    """
    xs, ys = np.empty(len(left) * len(right), np.int32), np.empty(len(left) * len(right), np.int32)
    last_taken_by, size = np.zeros(key_count, np.int32), 0
    for x in left:
        for entry in range(keys.offsets[x], keys.offsets[x + 1]):
            last_taken_by[keys.values[entry]] = x
        longest_y = max_length - (keys.offsets[x + 1] - keys.offsets[x])
        for y in right:
            entry, end = keys.offsets[y], keys.offsets[y + 1]
            if end - entry <= longest_y and (counts[0] - counts[y]) / counts[x] >= confidence:
                while entry < end and last_taken_by[keys.values[entry]] != x:
                    entry += 1
                xs[size], ys[size] = x, y
                size += int(entry == end)
    return xs[:size], ys[:size]
