"""The safeguard for unbacked rules: the statements hold, but what they conclude about the rule does not."""

import numpy as np

from kbr.core.rules import RuleTable
from kbr.options.pruning import Criterion
from kbr.pruning.backing import Backing
from kbr.runtime.arrays import Flags
from kbr.runtime.threads import batches


def find_unbacked(rules: RuleTable, redundant: Flags, backing: Backing, criterion: Criterion) -> Flags:
    """Whether each rule is `redundant`, but has no redundant item that the data back."""
    unbacked = redundant & ~backing.backed_items.redundant(rules, criterion == "algorithm1")
    # That table knows nothing of negative statements, nor of which items Definition 4 calls redundant.
    unsure = np.flatnonzero(redundant if criterion == "definition4" else unbacked & rules.is_negated)
    for batch in batches(len(unsure)):
        some = rules.take(unsure[batch])
        items = backing.engine.verdicts(some, criterion).items
        best_implied = backing.most_confident(some, items, criterion)
        is_backed = (best_implied >= 0) & (best_implied < backing.implied.backed_count)
        unbacked[unsure[batch]] = ~items.any(is_backed)
    return unbacked
