"""The thresholds that a rule must meet: for filtering rules, and for saying why one is missing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.options.base import flag_of
from kbr.options.mining import MineOptions
from kbr.runtime.arrays import Flags, Ratios

# What each option limits from below or from above: a measure, or the length of a set of the rule.
_LEAST = {
    "support": "support",
    "min_count": "count",
    "confidence": "confidence",
    "min_lift": "lift",
    "min_length": "union",
}
_MOST = {"max_length": "union", "max_consequent": "consequent"}


class Threshold(NamedTuple):
    """One threshold, with the figure that each of some rules has for it, and whether the rule meets it."""

    option: str
    values: Ratios  # NaN where the rule's figure is not known
    met: Flags


def thresholds(rules: RuleTable, options: MineOptions, targets: Sequence[int] = ()) -> Iterator[Threshold]:
    """Apply to `rules` each threshold that the user gave. One that is left at its default filters nothing."""
    for option, quantity in (_LEAST | _MOST).items():
        limit = getattr(options, option)
        if limit is None:
            continue
        is_length = quantity in ("union", "consequent")
        values = rules.sets.lengths[getattr(rules, quantity)] if is_length else rules.measure(quantity)
        met = values <= limit if option in _MOST else values >= limit
        yield Threshold(option, values, met)
    if targets:
        met = np.isin(rules.consequent, rules.sets.find(Ragged.singles(np.array(targets))))
        yield Threshold("target", met.astype(np.float64), met)


def meeting(rules: RuleTable, options: MineOptions, targets: Sequence[int] = ()) -> RuleTable:
    """The rules that meet the thresholds given."""
    tests = []
    for option, values, met in thresholds(rules, options, targets):
        if rules.data is None and np.isnan(values).any():
            need = f"{flag_of(option)} needs the {_LEAST[option]} of every rule"
            raise OptionError(f"{need}, and some have none. Add --data to count it.")
        tests.append(met)
    return rules.take(np.logical_and.reduce(tests)) if tests else rules
