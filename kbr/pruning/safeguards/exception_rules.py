"""The second safeguard: a redundant condition that, in the data, makes a real difference."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.runtime.threads import batches, run_tasks

LEAST_GAIN = 5  # in points of confidence
SIGNIFICANCE = 0.001


class Exceptions(NamedTuple):
    """Each rule that is spared, ascending, with the first item x that spares it."""

    rules: Counts
    items: Ids
    tables: NDArray[np.float64]  # a line each: the rows that hold X and Y, X, X − x and Y, and X − x

    @classmethod
    def none(cls) -> "Exceptions":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros((0, 4)))

    @property
    def confidence_without(self) -> Ratios:
        """Of X − x → Y."""
        return self.tables[:, 2] / self.tables[:, 3]

    def take(self, which: Flags | Counts) -> "Exceptions":
        return Exceptions(self.rules[which], self.items[which], self.tables[which])


def find_exceptions(
    rules: RuleTable, redundant: Flags, engine: NativeEngine, criterion: Criterion
) -> Exceptions:
    """`rules` must have been counted in data."""
    rules = _with_struck_sets(rules, engine)
    strikes = _promising_strikes(rules, engine, criterion)
    suspects = np.flatnonzero(redundant & (strikes.lengths > 0)[rules.antecedent])

    def search(part: slice) -> Exceptions:
        tried = strikes.take(rules.antecedent[suspects[part]])
        return _gaining(rules, suspects[part][tried.owners], tried.values, engine, criterion)

    parts = run_tasks(search, batches(len(suspects), 1 << 16), "Looking for exceptions")
    gaining = Exceptions(*map(np.concatenate, zip(*parts, strict=True)))
    found = gaining.take(_is_significant(gaining.tables))
    return found.take(np.flatnonzero(np.diff(found.rules, prepend=-1)))


def fisher_p(tables: NDArray[np.float64]) -> Ratios:
    """Fisher's one-sided test of x against Y, within the rows that hold X − x."""
    from scipy.stats import hypergeom

    hits, drawn, good, total = tables.T
    return hypergeom.sf(hits - 1, total, good, drawn)


def _with_struck_sets(rules: RuleTable, engine: NativeEngine) -> RuleTable:
    """Mined rules have every S − z among their sets. Others need those for z in D(S) added, and counted."""
    sets, table = rules.sets, engine.derivables(rules.sets)
    table.learn_rules(rules)
    lacking = table.derivable & (sets.subsets < 0)
    if lacking.any():
        wholes = sets.take(sets.members.owners[lacking])
        rules = rules.with_sets(wholes.difference(Ragged.singles(sets.members.values[lacking])))[0]
    engine.derivables(rules.sets).learn(np.ones(len(rules.sets), np.bool_))
    return rules


def _promising_strikes(rules: RuleTable, engine: NativeEngine, criterion: Criterion) -> Ragged:
    """For each set X, its redundant items x that could spare a rule, whatever its Y."""
    sets, counts = rules.sets, rules.set_counts
    assert counts is not None
    # X → not nothing is redundant by the items of X alone.
    ids = np.arange(len(sets), dtype=np.int32)
    bare = RuleTable(rules.vocabulary, sets, ids, np.full_like(ids, EMPTY), ids, np.ones(len(ids), np.bool_))
    reducible, strikes = engine.verdicts(bare, criterion)
    whole = strikes.owners
    rest = sets.subsets[sets.entries(whole, strikes.values)]
    # x cannot gain more points than the share of the rows of X − x that lack it.
    lacked_enough = 100 * (counts[rest] - counts[whole]) >= LEAST_GAIN * counts[rest]
    return strikes.where((rest >= 0) & ~reducible[rest] & (counts[whole] > 0) & lacked_enough)


def _gaining(
    rules: RuleTable, indices: Counts, items: Ids, engine: NativeEngine, criterion: Criterion
) -> Exceptions:
    """The pairs of rule and item where the item gains enough, and the rest is not redundant."""
    sets, whole = rules.sets, rules.take(indices)
    x, xy = (sets.subsets[sets.entries(ids, items)] for ids in (whole.antecedent, whole.union))
    rest = replace(whole, antecedent=x, union=xy)
    with_item, without_item = whole.contingency(), rest.contingency()
    gain = with_item.xy * without_item.x - without_item.xy * with_item.x
    chosen = np.flatnonzero(100 * gain >= LEAST_GAIN * with_item.x * without_item.x)
    chosen = chosen[~engine.redundant(rest.take(chosen), criterion)]
    columns = (with_item.xy, with_item.x, without_item.xy, without_item.x)
    return Exceptions(
        indices[chosen], items[chosen], np.stack([column[chosen] for column in columns], axis=1)
    )


def _is_significant(tables: NDArray[np.float64]) -> Flags:
    """SciPy's test is slow to load and to run, so it gets only the tables that two bounds leave open.

    The p-value is a sum of terms that fall ever faster. It is at least its first term, and at most
    the geometric series that starts like it.
    """
    hits, drawn, good, total = tables.T
    cells = (hits, drawn - hits, good - hits, total - drawn - good + hits)
    margins = (drawn, total - drawn, good, total - good)
    first = np.exp(sum(map(_log_factorial, margins)) - sum(map(_log_factorial, (*cells, total))))
    ratio = cells[1] * cells[2] / ((cells[0] + 1) * (cells[3] + 1))
    significant = first < 0.99 * SIGNIFICANCE * (1 - ratio)
    if (unsure := ~significant & (first < 1.01 * SIGNIFICANCE)).any():
        distinct, which = np.unique(tables[unsure], axis=0, return_inverse=True)
        significant[unsure] = (fisher_p(distinct) < SIGNIFICANCE)[which]
    return significant


def _log_factorial(numbers: Ratios) -> Ratios:
    distinct, which = np.unique(numbers, return_inverse=True)
    return np.array([math.lgamma(number + 1) for number in distinct.tolist()])[which]
