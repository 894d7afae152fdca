"""Why a mining run lacks one rule, found without mining."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan
from typing import NamedTuple

import numpy as np

from kbr.core.rules import RuleTable
from kbr.knowledge.targets import targets_of
from kbr.mining.rules import with_inference
from kbr.mining.thresholds import thresholds
from kbr.options.mining import MineOptions


class Miss(NamedTuple):
    """A reason for which a rule is not among the rules."""

    cause: str  # the name of an option, or of something else that a rule needs
    value: float = 0  # the rule's own figure


def misses_of(rule: RuleTable, options: MineOptions) -> Iterator[Miss]:
    """`rule` is a table of one, counted in the data. Nothing is yielded if the run would mine it."""
    hits, with_x, without_y, rows = rule.contingency()
    least = options.least_rows(int(rows))
    in_force = replace(options, support=None, min_count=least, confidence=options.least_confidence)
    for option, (value,), (met,) in thresholds(rule, in_force, targets_of(options.target, rule.vocabulary)):
        if not met and (
            option == "min_count" or not isnan(value)
        ):  # an item that no row holds is not counted
            yield Miss(option, float(np.nan_to_num(value)))
    x, y = rule.sides(0)
    if not x:
        yield Miss("condition")
    if rule.is_negated[0]:
        left, right = (set(rule.vocabulary.single_valued_attribute[side]) - {-1} for side in (x, y))
        if not options.negative:
            yield Miss("negative")
        if (with_y := float(np.nan_to_num(rows - without_y[0]))) < least:
            yield Miss("denied_count", with_y)
        if left & right:
            yield Miss("shared_attribute")
        elif hits[0] * rows <= with_x[0] * without_y[0]:
            yield Miss("chance")
    if not len(with_inference(rule, options)):
        yield Miss("min_inference")
