"""The reductions whose witnesses hold a rule's own items in other places: lift, swapped and the splits."""

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.figures import require_measure, support_confidence_keys
from kbr.pruning.reductions.lookup import RuleLookup, best_with_same_key
from kbr.pruning.reductions.removals import ReductionContext, Removed
from kbr.runtime.arrays import Ids


def lift(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove a rule if another with the same items, support and confidence has a higher lift."""
    keys, lifts = support_confidence_keys(rules), require_measure(rules, "lift")
    best = best_with_same_key(len(rules.sets), rules.union, keys, lifts)
    return Removed.where(lifts[best] > lifts, best)


def swapped(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove X → Y if Y → X is more confident. On a tie, the first in sort order stays."""
    confidence = require_measure(rules, "confidence")
    by_sides = RuleLookup(len(rules.sets), rules.antecedent, rules.consequent, confidence)
    reverse = by_sides.find(rules.consequent, rules.antecedent)
    loses_tie = (confidence[reverse] == confidence) & (rules.consequent < rules.antecedent)
    is_beaten = (confidence[reverse] > confidence) | loses_tie
    return Removed.where((reverse >= 0) & is_beaten, reverse)


def split_antecedent(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove a, b → Y if both a → Y and b → Y are there, and likewise for more conditions."""
    return _split(rules.sets, rules.antecedent, rules.consequent)


def split_consequent(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove X → a, b if both X → a and X → b are there, and likewise for more conclusions."""
    return _split(rules.sets, rules.consequent, rules.antecedent)


def _split(sets: ItemSets, side: Ids, other_side: Ids) -> Removed:
    """Remove the rules with several items in `side`, each of which alone makes a rule with `other_side`."""
    lengths = sets.lengths[side]

    def first_items(rules: Ids) -> Ids:
        return sets.members.values[sets.members.offsets[side[rules]]]

    singles = np.flatnonzero(lengths == 1).astype(np.int32)
    single_rules = RuleLookup(len(sets), other_side[singles], first_items(singles))
    candidates = np.flatnonzero(lengths > 1).astype(np.int32)
    # Most fail at their first item, and so need not be taken apart.
    candidates = candidates[single_rules.find(other_side[candidates], first_items(candidates)) >= 0]
    items = sets.take(side[candidates])
    found = single_rules.find(np.repeat(other_side[candidates], items.lengths), items.values)
    has_every_part = ~items.any(found < 0)
    witnesses = Ragged(items.offsets, found).take(has_every_part).mapped(singles)
    return Removed(candidates[has_every_part], witnesses)
