"""The reductions that weigh the rows in which a rule's items are absent. `docs/inference.md` has examples."""

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.inference import inference_of
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.pruning.reductions.figures import require_counts
from kbr.pruning.reductions.removals import ReductionContext, Removed


def coherent(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove X → Y if X has a lower inference support than Y.

    The inference support of a set is the rows that hold all of it or none of it, less the other rows.
    """
    if not isinstance(rules.data, LocalDataset):
        raise OptionError(
            "--reduce coherent reads the rows of the data. Give the data as the input or with --data, "
            "and no --scheduler."
        )
    is_side = rules.sets.used_by(rules.antecedent, rules.consequent)
    counts = require_counts(rules, "coherent")[is_side]
    inference_support = np.zeros(len(rules.sets), np.int64)
    inference_support[is_side] = inference_of(rules.data, rules.sets.take(is_side), counts).inference_support
    return Removed.by_the_data(inference_support[rules.antecedent] < inference_support[rules.consequent])


def absence(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove X → Y if X without Y, or Y without X, is in at least as many rows as both together."""
    require_counts(rules, "absence")
    counts = rules.contingency()
    most_rows_with_one_side = np.maximum(counts.x, counts.y) - counts.xy
    return Removed.by_the_data(most_rows_with_one_side >= counts.xy)
