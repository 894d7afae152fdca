"""Why a mining run lacks one rule, found without mining."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan
from typing import NamedTuple

import numpy as np

from kbr.core.rules import RuleTable
from kbr.knowledge.targets import targets_of, with_defined_negations
from kbr.mining.rules import with_inference
from kbr.mining.thresholds import thresholds
from kbr.options.mining import MineOptions


class Miss(NamedTuple):
    """One reason why a rule is not among the rules of a run."""

    cause: str  # the name of an option, or of something else that a rule needs
    value: float = 0  # the rule's own figure


def misses_of(rule: RuleTable, options: MineOptions) -> Iterator[Miss]:
    """Each reason why a run with these options would not mine `rule`, a table of one counted in the data."""
    min_count = options.least_rows(int(rule.contingency().n))
    in_force = replace(options, support=None, min_count=min_count, confidence=options.least_confidence)
    targets = targets_of(with_defined_negations(options.target), rule.vocabulary)
    for option, (value,), (is_met,) in thresholds(rule, in_force, targets):
        # A rule with an item that no row holds has no measures, and misses only the support.
        if not is_met and (option == "min_count" or not isnan(value)):
            yield Miss(option, float(np.nan_to_num(value)))
    conditions, _ = rule.sides(0)
    if not conditions:
        yield Miss("condition")
    if any(item.absent for item in rule.vocabulary.items(conditions)):
        yield Miss("absence")
    if rule.is_negated[0]:
        yield from _misses_of_negative_rule(rule, options, min_count)
    if not len(with_inference(rule, options)):
        yield Miss("min_inference")


def _misses_of_negative_rule(rule: RuleTable, options: MineOptions, min_count: int) -> Iterator[Miss]:
    """X → not Y is mined only if Y is frequent, and could meet X but does so less often than by chance."""
    if not options.negative:
        yield Miss("negative")
    (with_x_without_y,), (with_x,), (without_y,), rows = rule.contingency()
    with_y = float(np.nan_to_num(rows - without_y))
    if with_y < min_count:
        yield Miss("denied_count", with_y)
    attribute_of = rule.vocabulary.single_valued_attribute
    x, y = rule.sides(0)
    shared_attributes = (set(attribute_of[x]) & set(attribute_of[y])) - {-1}
    if shared_attributes:
        yield Miss("shared_attribute")
    elif with_x_without_y * rows <= with_x * without_y:
        yield Miss("chance")
