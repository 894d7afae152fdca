"""Unbacked: the statements hold, but what they conclude about a rule does not."""

import numpy as np

from kbr.core.rules import RuleTable
from kbr.options.pruning import Criterion
from kbr.pruning.grounds import Grounds
from kbr.runtime.arrays import Flags
from kbr.runtime.threads import batches


def find_unbacked(rules: RuleTable, redundant: Flags, grounds: Grounds, criterion: Criterion) -> Flags:
    """The `redundant` rules that have no backed item."""
    unbacked = redundant & ~grounds.backed_items.redundant(rules, criterion == "algorithm1")
    # The table knows nothing of denials, nor of which items Definition 4 calls redundant.
    unsure = np.flatnonzero(redundant if criterion == "definition4" else unbacked & rules.is_negated)
    for part in batches(len(unsure)):
        some = rules.take(unsure[part])
        items = grounds.engine.verdicts(some, criterion).items
        steps = grounds.best_steps(some, items, criterion)
        unbacked[unsure[part]] = ~items.any((steps >= 0) & (steps < grounds.backed_count))
    return unbacked
