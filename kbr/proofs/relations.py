"""Whether the rules that an audit names as witnesses stand in the relation that a reduction asks for.

This reads the definitions of `docs/reductions.md` a second time, apart from the code that applies them. The
measures are those that the audit records, which only the data can confirm.
"""

from collections.abc import Sequence
from typing import NamedTuple

from kbr.core.items import Item

# These reductions compare rows of the data, which an audit does not hold.
NEEDING_DATA = ("significant", "metarules", "synonyms", "coherent", "absence")

_ROUNDING_ERROR = 1e-12


class RecordedRule(NamedTuple):
    """A rule X → Y of an audit. A measure that is not known is NaN, so any comparison with it is false."""

    x: frozenset[Item]
    y: frozenset[Item]
    negated: bool
    rows: float
    support: float
    confidence: float
    lift: float


def justifies(
    name: str, rule: RecordedRule, witnesses: Sequence[RecordedRule], min_improvement: float
) -> bool:
    """Whether the reduction called `name` removes `rule` in favour of `witnesses`."""
    if any(witness.negated != rule.negated for witness in witnesses):
        return False
    if len(witnesses) == 1:
        return _is_removed_by_one(name, rule, witnesses[0], min_improvement)
    return len(witnesses) > 1 and _is_removed_by_several(name, rule, witnesses)


def _is_removed_by_one(name: str, rule: RecordedRule, witness: RecordedRule, min_improvement: float) -> bool:
    match name:
        case "representative":
            return _covers(witness, rule)
        case "reliable":
            return _covers(witness, rule) and witness.confidence >= rule.confidence
        case "minmax":
            return _covers(witness, rule) and _has_same_figures(witness, rule)
        case "improvement":
            gain = rule.confidence - witness.confidence
            return witness.x < rule.x and witness.y == rule.y and gain <= min_improvement + _ROUNDING_ERROR
        case "lift":
            has_same_items = witness.x | witness.y == rule.x | rule.y
            return has_same_items and _has_same_figures(witness, rule) and witness.lift > rule.lift
        case "swapped":
            return (witness.x, witness.y) == (rule.y, rule.x) and witness.confidence >= rule.confidence
    return False


def _is_removed_by_several(name: str, rule: RecordedRule, witnesses: Sequence[RecordedRule]) -> bool:
    sides = {(witness.x, witness.y) for witness in witnesses}
    match name, witnesses:
        case "split-antecedent", _:
            return len(rule.x) > 1 and sides == {(frozenset([item]), rule.y) for item in rule.x}
        case "split-consequent", _:
            return len(rule.y) > 1 and sides == {(rule.x, frozenset([item])) for item in rule.y}
        case "transitive", [first, second]:
            is_path = first.x == rule.x and first.y == second.x and second.y == rule.y
            return is_path and _has_same_figures(first, rule) and _has_same_figures(second, rule)
    return False


def _covers(witness: RecordedRule, rule: RecordedRule) -> bool:
    """Whether `witness` asks no more than `rule` and concludes no less. After `not`, fewer items say more."""
    concludes_as_much = witness.y <= rule.y if rule.negated else rule.y <= witness.y
    return witness.x <= rule.x and concludes_as_much


def _has_same_figures(witness: RecordedRule, rule: RecordedRule) -> bool:
    """Whether two rules have equal confidence, and equal support as a share or as a count."""
    has_same_support = witness.support == rule.support or witness.rows == rule.rows
    return witness.confidence == rule.confidence and has_same_support
