"""Reductions that weigh the rows in which a rule's items are absent. Their witness is the data."""

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.inference import inference_of
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.pruning.reductions.figures import require_counts
from kbr.pruning.reductions.removals import Context, Removed


def coherent(rules: RuleTable, context: Context) -> Removed:
    if not isinstance(rules.data, LocalDataset):
        raise OptionError(
            "--reduce coherent reads the rows of the data. Give the data as the input or with --data, "
            "and no --scheduler."
        )
    sides = rules.sets.used_by(rules.antecedent, rules.consequent)
    counts = require_counts(rules, "coherent")[sides]
    support = np.zeros(len(rules.sets), np.int64)
    support[sides] = inference_of(rules.data, rules.sets.take(sides), counts).inference_support
    return Removed.by_the_data(support[rules.antecedent] < support[rules.consequent])


def absence(rules: RuleTable, context: Context) -> Removed:
    require_counts(rules, "absence")
    rows = rules.contingency()
    return Removed.by_the_data(2 * rows.xy <= np.maximum(rows.x, rows.y))
