"""Whether the rules that an audit names stand in the relation that a reduction asks for.

The measures are those that the audit records. Only the data could confirm them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from kbr.core.items import Item

# These compare rows of the data, which an audit does not hold.
NEEDING_DATA = ("significant", "metarules", "synonyms", "coherent", "absence")

_ROUNDING = 1e-12


class Recorded(NamedTuple):
    """A rule of an audit. A measure that is not known is NaN, which compares false."""

    x: frozenset[Item]
    y: frozenset[Item]
    negated: bool
    rows: float
    support: float
    confidence: float
    lift: float


def justifies(name: str, rule: Recorded, witnesses: Sequence[Recorded], min_improvement: float) -> bool:
    """Whether the reduction removes `rule` in favour of `witnesses`."""
    if any(other.negated != rule.negated for other in witnesses):
        return False
    sides = {(other.x, other.y) for other in witnesses}
    match name, witnesses:
        case "minmax", [other]:
            return _covers(other, rule) and _is_as_strong(other, rule)
        case "reliable", [other]:
            return _covers(other, rule) and other.confidence >= rule.confidence
        case "representative", [other]:
            return _covers(other, rule)
        case "improvement", [other]:
            gain = rule.confidence - other.confidence
            return other.x < rule.x and other.y == rule.y and gain <= min_improvement + _ROUNDING
        case "lift", [other]:
            return (
                other.x | other.y == rule.x | rule.y and _is_as_strong(other, rule) and other.lift > rule.lift
            )
        case "swapped", [other]:
            return sides == {(rule.y, rule.x)} and other.confidence >= rule.confidence
        case "split-antecedent", [_, _, *_]:
            return len(rule.x) > 1 and sides == {(frozenset([item]), rule.y) for item in rule.x}
        case "split-consequent", [_, _, *_]:
            return len(rule.y) > 1 and sides == {(rule.x, frozenset([item])) for item in rule.y}
        case "transitive", [first, second]:
            is_path = (first.x, first.y, second.y) == (rule.x, second.x, rule.y)
            return is_path and _is_as_strong(first, rule) and _is_as_strong(second, rule)
    return False


def _covers(other: Recorded, rule: Recorded) -> bool:
    """After `not`, it is the smaller side that says more."""
    return other.x <= rule.x and (other.y <= rule.y if rule.negated else rule.y <= other.y)


def _is_as_strong(other: Recorded, rule: Recorded) -> bool:
    return other.confidence == rule.confidence and (other.support == rule.support or other.rows == rule.rows)
