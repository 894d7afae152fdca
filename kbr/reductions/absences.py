"""Reductions that weigh the rows in which a rule's items are absent. Their witness is the data."""

import numpy as np

from kbr.model.arrays import Counts, Flags
from kbr.model.dataset import Dataset
from kbr.model.errors import OptionError
from kbr.model.inference import inference_of
from kbr.model.ragged import Ragged
from kbr.model.rules import RuleTable
from kbr.reductions.findings import Context, Found


def coherent(rules: RuleTable, context: Context) -> Found:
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


def absence(rules: RuleTable, context: Context) -> Found:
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


def _unwitnessed(goes: Flags) -> Found:
    removed = np.flatnonzero(goes)
    return Found(removed, Ragged(np.zeros(len(removed) + 1, np.int64), np.empty(0, np.int32)))
