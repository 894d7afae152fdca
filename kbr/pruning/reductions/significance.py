"""The reduction `significant`: each condition must raise the confidence by more than chance would."""

import math
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.measures.share import Share
from kbr.measures.significance import log_fisher_p, passes_fisher
from kbr.pruning.reductions.figures import require_data
from kbr.pruning.reductions.removals import Context, Removed
from kbr.pruning.safeguards.exception import ConditionCounts, SignificanceLevels
from kbr.runtime.arrays import Flags, Ratios
from kbr.runtime.threads import batches, run_tasks

_RULES_A_TASK = 1 << 17


class ConditionTest(NamedTuple):
    """Fisher's one-sided test of a condition, among the rows that hold the others."""

    item: Item
    share: Share  # the confidence of the rule
    without: Share  # and of the rule without the condition
    p_value: float
    level: float


def significant(rules: RuleTable, context: Context) -> Removed:
    require_data(rules, "significant")
    levels = SignificanceLevels.of(context.whole)
    parts = batches(len(rules), _RULES_A_TASK)
    passes = run_tasks(lambda part: _all_matter(rules.take(part), levels), parts, "Reducing")
    return Removed.by_the_data(~np.concatenate(passes))


def weakest_condition(rules: RuleTable, rule: int) -> ConditionTest:
    """The test by which `significant` judges one of the rules of a run."""
    conditions = np.array(rules.sides(rule)[0], np.int32)
    copies = rules.take(np.full(len(conditions), rule))
    shifts = ConditionCounts.of(copies, conditions)
    log_p = log_fisher_p(*shifts)
    weakest = int(log_p.argmax())
    hits, rows, *without = (int(counts[weakest]) for counts in shifts)
    item, log_level = (
        rules.vocabulary[conditions[weakest]],
        _log_levels(copies, SignificanceLevels.of(rules))[0],
    )
    return ConditionTest(
        item, Share(hits, rows), Share(*without), math.exp(log_p[weakest]), math.exp(log_level)
    )


def _all_matter(rules: RuleTable, levels: SignificanceLevels) -> Flags:
    """A condition at a time, since most rules fail on their first."""
    starts, items = rules.sets.members
    lengths, passes = rules.sets.lengths[rules.antecedent], np.ones(len(rules), np.bool_)
    log_levels = _log_levels(rules, levels)
    for place in range(lengths.max()):
        if len(tested := np.flatnonzero(passes & (lengths > place))):
            shifts = ConditionCounts.of(rules.take(tested), items[starts[rules.antecedent[tested]] + place])
            passes[tested] = passes_fisher(*shifts, log_levels[tested])
    return passes


def _log_levels(rules: RuleTable, levels: SignificanceLevels) -> Ratios:
    """`levels` allow for rules of one conclusion. There are up to 2 ** n ways to make others of n items."""
    lengths = rules.sets.lengths
    return levels.logs(rules) - math.log(2) * lengths[rules.union] * (lengths[rules.consequent] > 1)
