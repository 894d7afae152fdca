"""Cutting a table of rules into programs that each ground in seconds and in bounded memory."""

from collections.abc import Iterator

import numpy as np

from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Indices

MOST_RULES = 50_000


def batches(rules: RuleTable, most_members: int) -> Iterator[Indices]:
    """The numbers of the rules in each batch, whose item sets hold at most `most_members` items in all.

    A rule that is over the limit by itself is a batch. Rules with the same X ∪ Y stay together: their
    sides are subsets of it, so they share most of their sets, and each set is judged once a batch.
    """
    order = np.argsort(rules.union, kind="stable").astype(np.int32)
    while len(order):
        ahead = order[:MOST_RULES]
        sets = np.column_stack([rules.antecedent[ahead], rules.consequent[ahead], rules.union[ahead]])
        distinct, first_use = np.unique(sets, return_index=True)
        members = np.bincount(first_use // 3, rules.sets.lengths[distinct], len(ahead)).cumsum()
        size = max(1, int(np.searchsorted(members, most_members, "right")))
        yield np.sort(order[:size])
        order = order[size:]
