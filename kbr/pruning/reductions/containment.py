"""Reductions whose witness asks less or concludes more: minmax, reliable, representative, improvement."""

from dataclasses import replace

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.dominance import best_dominators
from kbr.pruning.reductions.figures import required, strengths, supports
from kbr.pruning.reductions.lattice import links_down
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Counts, Ratios

_ROUNDING = 2 * np.finfo(float).eps  # so that 0.8 less 0.75 is within 0.05
_UNROUNDED = 1e-12  # the relative error of a figure printed in full, and far less than one row


def representative(rules: RuleTable, context: Context) -> Removed:
    return _covered(rules, np.zeros(len(rules)), _fewer(rules))


def reliable(rules: RuleTable, context: Context) -> Removed:
    return _covered(rules, required(rules, "confidence"), _fewer(rules))


def minmax(rules: RuleTable, context: Context) -> Removed:
    return _minmax_by_counts(rules) or representative(_kept_apart(rules, strengths(rules)), context)


def _minmax_by_counts(rules: RuleTable) -> Removed | None:
    """A witness with the same rows for X cannot have more support, so the best has the same if any has.

    That is so for true and unrounded figures. Where the rules show that theirs are not, this gives None.
    """
    support, counts = supports(rules), rules.set_counts
    if counts is None or support.min() <= 0:
        return None
    fewer = _fewer(rules)
    gained = counts[fewer.values] - counts[fewer.owners]
    printed = [support, required(rules, "confidence")] if rules.imported else []
    if (gained < 0).any() or (
        printed and not _is_proportional(printed[1] * counts[rules.antecedent], support)
    ):
        return None
    found = _covered(rules, support, fewer.where(gained == 0))
    is_tie = all(np.array_equal(values[found.rules], values[found.witnesses.values]) for values in printed)
    return found if is_tie else None


def _is_proportional(values: Ratios, others: Ratios) -> bool:
    ratios = values / others
    return bool(0 < ratios.max() <= ratios.min() * (1 + _UNROUNDED))


def improvement(rules: RuleTable, context: Context) -> Removed:
    confidence = required(rules, "confidence")
    general = best_dominators(rules, confidence, _fewer(rules), strict=True)
    allowed = context.min_improvement and context.min_improvement + _ROUNDING
    return Removed.where((general >= 0) & (confidence - confidence[general] <= allowed), general)


def _covered(rules: RuleTable, scores: Ratios, fewer: Ragged) -> Removed:
    """Comparing the rules of each consequent is cheap, and leaves few to compare with all."""
    return Removed.in_two_passes(
        best_dominators(rules, scores, fewer),
        lambda left: best_dominators(some := rules.take(left), scores[left], fewer, _stronger(some)),
    )


def _fewer(rules: RuleTable) -> Ragged:
    """Links from each antecedent towards those that ask less."""
    return links_down(rules.sets, rules.antecedent)


def _stronger(rules: RuleTable) -> Ragged:
    """Links from each consequent towards those that say more: for `not Y`, the smaller ones."""
    down = links_down(rules.sets, rules.consequent)
    return down if rules.is_negated[0] else down.transposed(len(rules.sets))


def _kept_apart(rules: RuleTable, kinds: Counts) -> RuleTable:
    """The rules with a mark of their kind in each side, so that no side contains one of another kind."""
    marks = Ragged.singles(np.unique(kinds, return_inverse=True)[1])
    sides = (rules.sets.take(ids) for ids in (rules.antecedent, rules.consequent))
    first_item = int(marks.values.max()) + 1
    sets, (left, right) = ItemSets.intern(*(marks.union(Ragged(o, items + first_item)) for o, items in sides))
    return replace(rules, sets=sets, antecedent=left, consequent=right)
