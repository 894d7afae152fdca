"""No safeguard spares a rule that a statement says word for word, since its author knows it."""

from collections import defaultdict

from kbr.core.rules import RuleTable
from kbr.engines.protocol import Sides
from kbr.engines.proving import sides_of
from kbr.knowledge.theory import NO_STATEMENT, Implication, Theory
from kbr.runtime.arrays import Counts


def find_stated(rules: RuleTable, spared: Counts, theory: Theory) -> dict[int, int]:
    """For the index of each `spared` rule that a statement says word for word, the first such statement."""
    if not len(spared):
        return {}
    by_left_side = defaultdict(list)
    for implication in theory.implications:
        if implication.statement != NO_STATEMENT:
            by_left_side[frozenset(implication.left)].append(implication)
    stated: dict[int, int] = {}
    for index, rule in zip(spared.tolist(), sides_of(rules.take(spared)), strict=True):
        for implication in by_left_side.get(frozenset(rule.x), ()):
            if _concludes_the_same(implication, rule):
                stated.setdefault(index, implication.statement)
    return stated


def _concludes_the_same(implication: Implication, rule: Sides) -> bool:
    """Whether `implication` says all that `rule` concludes. A negative one must deny just the same items."""
    if implication.negated != rule.negated:
        return False
    if rule.negated:
        return set(rule.y) == set(implication.right)
    return set(rule.y) <= set(implication.right)
