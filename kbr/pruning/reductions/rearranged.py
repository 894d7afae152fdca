"""Reductions whose witnesses hold a rule's own items in other places: lift, swapped and the splits."""

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.figures import required, strengths
from kbr.pruning.reductions.lookup import Lookup, best_alike
from kbr.pruning.reductions.witnesses import Context, Found
from kbr.runtime.arrays import Ids


def lift(rules: RuleTable, context: Context) -> Found:
    kinds, lifts = strengths(rules), required(rules, "lift")
    best = best_alike(len(rules.sets), rules.union, kinds, lifts)
    return Found.where(lifts[best] > lifts, best)


def swapped(rules: RuleTable, context: Context) -> Found:
    confidence = required(rules, "confidence")
    lookup = Lookup(len(rules.sets), rules.antecedent, rules.consequent, confidence)
    mirror = lookup.find(rules.consequent, rules.antecedent)
    rival = confidence[mirror]
    is_beaten = (rival > confidence) | ((rival == confidence) & (rules.consequent < rules.antecedent))
    return Found.where((mirror >= 0) & is_beaten, mirror)


def split_antecedent(rules: RuleTable, context: Context) -> Found:
    return _split(rules.sets, rules.antecedent, rules.consequent)


def split_consequent(rules: RuleTable, context: Context) -> Found:
    return _split(rules.sets, rules.consequent, rules.antecedent)


def _split(sets: ItemSets, side: Ids, other: Ids) -> Found:
    """The rules with several items in `side`, each of which makes a rule with `other` by itself."""
    lengths, (starts, items) = sets.lengths[side], sets.members
    singles = np.flatnonzero(lengths == 1).astype(np.int32)
    lookup = Lookup(len(sets), other[singles], items[starts[side[singles]]])
    removed = np.flatnonzero(lengths > 1)
    removed = removed[lookup.find(other[removed], items[starts[side[removed]]]) >= 0]  # most fail at once
    parts = sets.take(side[removed])
    found = Ragged(parts.offsets, lookup.find(np.repeat(other[removed], parts.lengths), parts.values))
    is_whole = ~found.any(found.values < 0)
    return Found(removed[is_whole], found.take(is_whole).mapped(singles))
