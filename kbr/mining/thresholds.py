"""Thresholds applied to finished rules."""

from collections.abc import Sequence

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.options.base import flag_of
from kbr.options.mining import MineOptions
from kbr.runtime.arrays import Flags, Ratios

_MEASURE_OF = {"support": "support", "min_count": "count", "confidence": "confidence", "min_lift": "lift"}


def meeting(rules: RuleTable, options: MineOptions, targets: Sequence[int] = ()) -> RuleTable:
    """The rules that meet the thresholds given. Defaults filter nothing."""
    tests: list[Flags] = [
        _known(rules, measure, flag_of(name)) >= least
        for name, measure in _MEASURE_OF.items()
        if (least := getattr(options, name)) is not None
    ]
    if options.max_length:
        tests.append(rules.sets.lengths[rules.union] <= options.max_length)
    if options.max_consequent:
        tests.append(rules.sets.lengths[rules.consequent] <= options.max_consequent)
    if options.min_length:
        tests.append(rules.sets.lengths[rules.union] >= options.min_length)
    if targets:
        tests.append(np.isin(rules.consequent, rules.sets.find(Ragged.singles(np.array(targets)))))
    return rules.take(np.logical_and.reduce(tests)) if tests else rules


def _known(rules: RuleTable, measure: str, flag: str) -> Ratios:
    values = rules.measure(measure)
    if np.isnan(values).any():
        raise OptionError(
            f"{flag} needs the {measure} of every rule, and some have none. Add --data to count it."
        )
    return values
