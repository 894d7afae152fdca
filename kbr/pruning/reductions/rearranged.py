"""Reductions whose witnesses hold a rule's own items in other places: lift, swapped and the splits."""

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.figures import required, strengths
from kbr.pruning.reductions.lookup import Lookup, best_alike
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Ids


def lift(rules: RuleTable, context: Context) -> Removed:
    kinds, lifts = strengths(rules), required(rules, "lift")
    best = best_alike(len(rules.sets), rules.union, kinds, lifts)
    return Removed.where(lifts[best] > lifts, best)


def swapped(rules: RuleTable, context: Context) -> Removed:
    confidence = required(rules, "confidence")
    lookup = Lookup(len(rules.sets), rules.antecedent, rules.consequent, confidence)
    mirror = lookup.find(rules.consequent, rules.antecedent)
    reverse = confidence[mirror]
    is_beaten = (reverse > confidence) | ((reverse == confidence) & (rules.consequent < rules.antecedent))
    return Removed.where((mirror >= 0) & is_beaten, mirror)


def split_antecedent(rules: RuleTable, context: Context) -> Removed:
    return _split(rules.sets, rules.antecedent, rules.consequent)


def split_consequent(rules: RuleTable, context: Context) -> Removed:
    return _split(rules.sets, rules.consequent, rules.antecedent)


def _split(sets: ItemSets, side: Ids, other: Ids) -> Removed:
    """The rules with several items in `side`, each of which makes a rule with `other` by itself."""
    lengths, (starts, items) = sets.lengths[side], sets.members
    singles = np.flatnonzero(lengths == 1).astype(np.int32)
    lookup = Lookup(len(sets), other[singles], items[starts[side[singles]]])
    removed = np.flatnonzero(lengths > 1)
    removed = removed[lookup.find(other[removed], items[starts[side[removed]]]) >= 0]  # most fail at once
    parts = sets.take(side[removed])
    found = Ragged(parts.offsets, lookup.find(np.repeat(other[removed], parts.lengths), parts.values))
    is_whole = ~found.any(found.values < 0)
    return Removed(removed[is_whole], found.take(is_whole).mapped(singles))
