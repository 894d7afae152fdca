"""The reduction `significant`: each condition must raise the confidence by more than chance would.

This is the test for productive rules of Webb, "Discovering Significant Patterns" (Machine Learning 68, 2007):
Fisher's exact test of each condition, with a Bonferroni correction for the size of the search.
"""

import math
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.measures.share import Share
from kbr.measures.significance import log_fisher_p, passes_fisher
from kbr.pruning.reductions.figures import require_data
from kbr.pruning.reductions.removals import ReductionContext, Removed
from kbr.pruning.safeguards.exception import ConditionCounts, FisherLevels
from kbr.runtime.arrays import Flags, Ratios
from kbr.runtime.threads import batches, run_tasks

_RULES_A_TASK = 1 << 17


class FisherTest(NamedTuple):
    """Fisher's one-sided test of one condition of a rule, among the rows that hold the other conditions."""

    item: Item
    share: Share  # the confidence of the rule
    without: Share  # the confidence of the rule without the condition
    p_value: float
    level: float  # the significance level, which the p-value must be below


def significant(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove each rule that has a condition whose effect on the confidence could be chance."""
    require_data(rules, "significant")
    levels = FisherLevels.of(context.all_rules)
    parts = batches(len(rules), _RULES_A_TASK)
    passes = run_tasks(lambda part: _every_condition_passes(rules.take(part), levels), parts, "Reducing")
    return Removed.by_the_data(~np.concatenate(passes))


def weakest_condition(rules: RuleTable, rule: int) -> FisherTest:
    """The test with the highest p-value among the conditions of one of a run's `rules`."""
    conditions = np.array(rules.sides(rule)[0], np.int32)
    copies = rules.take(np.full(len(conditions), rule))
    counts = ConditionCounts.of(copies, conditions)
    log_p_values = log_fisher_p(*counts)
    weakest = int(log_p_values.argmax())
    return FisherTest(
        item=rules.vocabulary[conditions[weakest]],
        share=Share(int(counts.hits[weakest]), int(counts.rows[weakest])),
        without=Share(int(counts.hits_without[weakest]), int(counts.rows_without[weakest])),
        p_value=math.exp(log_p_values[weakest]),
        level=math.exp(_log_levels(copies, FisherLevels.of(rules))[0]),
    )


def _every_condition_passes(rules: RuleTable, levels: FisherLevels) -> Flags:
    """Whether all of each rule's conditions pass. They are tested one at a time, as most rules fail early."""
    members, lengths = rules.sets.members, rules.sets.lengths[rules.antecedent]
    log_levels = _log_levels(rules, levels)
    passes = np.ones(len(rules), np.bool_)
    for position in range(lengths.max()):
        tested = np.flatnonzero(passes & (lengths > position))
        if len(tested):
            conditions = members.values[members.offsets[rules.antecedent[tested]] + position]
            counts = ConditionCounts.of(rules.take(tested), conditions)
            passes[tested] = passes_fisher(*counts, log_levels[tested])
    return passes


def _log_levels(rules: RuleTable, levels: FisherLevels) -> Ratios:
    """The logarithm of each rule's significance level.

    `levels` allow for rules with one conclusion. A set of n items gives up to 2ⁿ rules with several, so the
    level of such a rule is divided by 2ⁿ.
    """
    lengths = rules.sets.lengths
    halvings = np.where(lengths[rules.consequent] > 1, lengths[rules.union], 0)
    return levels.logs(rules) - math.log(2) * halvings
