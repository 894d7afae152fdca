"""Reductions that weigh the rows in which a rule's items are absent. Their witness is the data."""

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.inference import inference_of
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Counts, Flags


def coherent(rules: RuleTable, context: Context) -> Removed:
    if not isinstance(rules.data, Dataset):
        raise OptionError(
            "--reduce coherent reads the rows of the data. Give the data as the input or with --data, "
            "and no --scheduler."
        )
    sides = rules.sets.used_by(rules.antecedent, rules.consequent)
    counts = _counts_of(sides, rules, "coherent")
    support = np.zeros(len(rules.sets), np.int64)
    support[sides] = inference_of(rules.data, rules.sets.take(sides), counts).inference_support
    return _unwitnessed(support[rules.antecedent] < support[rules.consequent])


def absence(rules: RuleTable, context: Context) -> Removed:
    _counts_of(rules.sets.used_by(rules.antecedent, rules.consequent, rules.union), rules, "absence")
    rows = rules.contingency()
    return _unwitnessed(2 * rows.xy <= np.maximum(rows.x, rows.y))


def _counts_of(sets: Flags, rules: RuleTable, name: str) -> Counts:
    if rules.set_counts is None or (counts := rules.set_counts[sets]).min() < 0:
        raise OptionError(
            f"--reduce {name} counts rows. Give the data, with every item that the rules name, "
            "as the input or with --data."
        )
    return counts


def _unwitnessed(goes: Flags) -> Removed:
    removed = np.flatnonzero(goes)
    return Removed(removed, Ragged(np.zeros(len(removed) + 1, np.int64), np.empty(0, np.int32)))
