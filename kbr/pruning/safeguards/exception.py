"""The safeguard for exceptions: rules that are clearly different from what would stand for them.

A rule's *stand-in* is its core or, if it is wholly known, a backed rule that the knowledge implies. The rule
is an exception if each of its further conditions matters: the confidence with the condition differs clearly
from that without it, and passes Fisher's exact test. This is the test for productive rules of Webb,
"Discovering Significant Patterns" (Machine Learning 68, 2007), with a least size of effect.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.measures.significance import log_level, passes_fisher
from kbr.pruning.backing import Backing
from kbr.pruning.cores import Cores
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios

# A confidence differs clearly from another by so many percentage points, or by such a factor.
LEAST_POINTS = 5
LEAST_RATIO = 1.5


class Exceptions(NamedTuple):
    """The rules that are spared as exceptions, with what sets each apart."""

    rules: Counts  # their indices, ascending
    conditions: Ragged  # those beyond the stand-in, each of which matters
    implied_rules: Ids  # the place among the implied rules of each stand-in, or -1 if that is the core

    @classmethod
    def none(cls) -> "Exceptions":
        return cls(np.zeros(0, np.int64), Ragged.of([]), np.zeros(0, np.int32))

    def take(self, chosen: Flags) -> "Exceptions":
        return Exceptions(self.rules[chosen], self.conditions.take(chosen), self.implied_rules[chosen])

    def clearest(self, rules: RuleTable, most: int) -> Counts:
        """The indices in `rules` of the exceptions whose weakest condition moves the confidence furthest."""
        counts = ConditionCounts.of(rules.take(self.rules[self.conditions.owners]), self.conditions.values)
        weakest_shift = np.minimum.reduceat(np.abs(counts.points), self.conditions.offsets[:-1])
        return self.rules[np.argsort(-weakest_shift, kind="stable")[:most]]


class ConditionCounts(NamedTuple):
    """The counts behind the confidence of some rules, each with one of its conditions and without it."""

    hits: Ratios  # the rows that bear the rule out
    rows: Ratios  # the rows that hold its antecedent
    hits_without: Ratios
    rows_without: Ratios

    @classmethod
    def of(cls, rules: RuleTable, conditions: Ids) -> "ConditionCounts":
        """The counts of each rule, with and without the condition at the same place in `conditions`."""
        whole = rules.contingency()
        rows_without = count_without(rules, rules.antecedent, conditions)
        both_without = count_without(rules, rules.union, conditions)
        hits_without = np.where(rules.is_negated, rows_without - both_without, both_without)
        return cls(whole.xy, whole.x, hits_without, rows_without)

    def take(self, chosen: Flags) -> "ConditionCounts":
        return ConditionCounts(*(counts[chosen] for counts in self))

    @property
    def opposite(self) -> "ConditionCounts":
        """The same counts for the opposite conclusion, whose hits are the rows where the rule fails."""
        return self._replace(hits=self.rows - self.hits, hits_without=self.rows_without - self.hits_without)

    @property
    def points(self) -> Ratios:
        """By how many points each condition raises the confidence. One division keeps 5 exactly 5."""
        gain = self.hits * self.rows_without - self.hits_without * self.rows
        with np.errstate(divide="ignore", invalid="ignore"):
            return 100 * gain / (self.rows * self.rows_without)

    @property
    def ratio(self) -> Ratios:
        """By what factor each condition multiplies the confidence."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self.hits * self.rows_without) / (self.hits_without * self.rows)

    @property
    def rises_clearly(self) -> Flags:
        return (self.points >= LEAST_POINTS) | (self.ratio >= LEAST_RATIO)

    @property
    def falls_clearly(self) -> Flags:
        """Whether the rule fails clearly more often with the condition, or holds far less often."""
        return self.opposite.rises_clearly | (self.ratio * LEAST_RATIO <= 1)

    def in_direction_of_shift(self) -> "ConditionCounts":
        """The counts for a one-sided test: those of the opposite conclusion where the confidence falls."""
        falls = self.points < 0
        return ConditionCounts(*np.where(falls, self.opposite, self))


class FisherLevels(NamedTuple):
    """How small a p-value must be, by a Bonferroni correction for all the rules that a search could find."""

    frequent_items: int
    targeted: bool  # whether the conclusions were chosen beforehand

    @classmethod
    def of(cls, rules: RuleTable) -> "FisherLevels":
        """The levels for the search that found `rules`."""
        assert rules.data
        frequent_items = np.count_nonzero(rules.data.item_counts >= min_count_of(rules))
        return cls(int(frequent_items), rules.targeted)

    def logs(self, rules: RuleTable) -> Ratios:
        """The natural logarithm of the level for each rule, which depends on its number of items."""
        return log_level(rules.sets.lengths[rules.union], self.frequent_items, targeted=self.targeted)


def min_count_of(rules: RuleTable) -> int:
    """The least count that the rules were mined at or, where that is not known, their lowest in the data."""
    if rules.min_count:
        return rules.min_count
    counts = rules.contingency()
    return max(1, int(np.fmin.reduce(counts.xy, initial=counts.n)))


def has_one_conclusion(rules: RuleTable) -> Flags:
    """Whether each rule concludes one item, or is negative and so denies its consequent as a whole."""
    is_single = (rules.sets.lengths == 1).take(rules.consequent)
    return is_single if rules.negated is None else is_single | rules.negated


def find_exceptions(
    rules: RuleTable, cores: Cores, core_of_rule: Counts, backing: Backing, levels: FisherLevels
) -> Exceptions:
    """The exceptions among some pruned `rules`: those that differ clearly from every stand-in they have."""
    is_known = cores.is_known[core_of_rule]
    is_single = has_one_conclusion(rules)
    with_core = np.flatnonzero(is_single & ~is_known)
    known = np.flatnonzero(is_single & is_known)
    implied = backing.implied.rules
    implied_of_known = backing.implying_conclusions(rules.take(known))

    # There is one comparison for each rule and each of its stand-ins.
    rule_of_comparison = np.concatenate([with_core, known[implied_of_known.owners]])
    implied_of_comparison = np.concatenate([np.full(len(with_core), -1, np.int32), implied_of_known.values])
    stand_in_conditions = Ragged.stacked(
        [
            cores.rules.sets.take(cores.rules.antecedent[core_of_rule[with_core]]),
            implied.sets.take(implied.antecedent[implied_of_known.values]),
        ]
    )
    further = rules.sets.take(rules.antecedent[rule_of_comparison]).difference(stand_in_conditions)

    rule_of_condition = rule_of_comparison[further.owners]
    matters = _conditions_matter(
        rules.take(rule_of_condition), further.values, is_known[rule_of_condition], levels
    )
    has_idle_condition = np.zeros(len(rules), np.bool_)
    has_idle_condition[rule_of_condition[~matters]] = True
    passed = np.flatnonzero((further.lengths > 0) & ~has_idle_condition[rule_of_comparison])
    spared, first = np.unique(rule_of_comparison[passed], return_index=True)
    return Exceptions(spared, further.take(passed[first]), implied_of_comparison[passed[first]])


def _conditions_matter(rules: RuleTable, conditions: Ids, is_known: Flags, levels: FisherLevels) -> Flags:
    """Whether each condition moves the confidence of the rule beside it clearly, and not by chance.

    A fall counts only where the rule `is_known`, since a subgroup in which a belief is weaker is news.
    """
    counts = ConditionCounts.of(rules, conditions)
    is_clear = counts.rises_clearly | (is_known & counts.falls_clearly)
    tested = counts.take(is_clear).in_direction_of_shift()
    matters = np.zeros(len(rules), np.bool_)
    matters[is_clear] = passes_fisher(*tested, levels.logs(rules.take(is_clear)))
    return matters


def count_without(rules: RuleTable, set_ids: Ids, items: Ids) -> Ratios:
    """The rows that hold each of these sets of `rules`, less the item beside it."""
    sets = rules.sets
    assert rules.data
    assert rules.set_counts is not None
    subset_ids = sets.subsets[sets.entries(set_ids, items)]
    counts = rules.set_counts[subset_ids].astype(np.float64)
    # Mining has counted most of the subsets already.
    is_uncounted = (subset_ids < 0) | (counts < 0)
    if is_uncounted.any():
        subsets = sets.take(set_ids[is_uncounted]).difference(Ragged.singles(items[is_uncounted]))
        counts[is_uncounted] = rules.data.count(subsets)
    return counts
