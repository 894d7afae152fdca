"""Reductions that weigh the rows in which a rule's items are absent. Their witness is the data."""

import numpy as np

from kbr.model.arrays import Flags
from kbr.model.dataset import Dataset
from kbr.model.errors import OptionError
from kbr.model.inference import inference_of
from kbr.model.ragged import Ragged
from kbr.model.rules import RuleTable
from kbr.reductions.findings import Context, Found


def coherent(rules: RuleTable, context: Context) -> Found:
    if not isinstance(rules.data, Dataset):
        raise _needs_data("coherent")
    sides = rules.sets.used_by(rules.antecedent, rules.consequent)
    support = np.zeros(len(rules.sets), np.int64)
    support[sides] = inference_of(rules.data, rules.sets.take(sides)).inference_support
    return _unwitnessed(support[rules.antecedent] < support[rules.consequent])


def absence(rules: RuleTable, context: Context) -> Found:
    both, left, right, _ = rules.contingency()
    larger = np.maximum(left, right)
    if np.isnan(both).any() or np.isnan(larger).any():
        raise _needs_data("absence")
    return _unwitnessed(2 * both <= larger)


def _unwitnessed(goes: Flags) -> Found:
    removed = np.flatnonzero(goes)
    return Found(removed, Ragged(np.zeros(len(removed) + 1, np.int64), np.empty(0, np.int32)))


def _needs_data(name: str) -> OptionError:
    return OptionError(
        f"--reduce {name} counts rows of the data, and these rules come without them. "
        "Give the data as the input, and mine it on this machine."
    )
