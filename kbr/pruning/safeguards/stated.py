"""Stated: no safeguard spares a rule that a statement says word for word, since its author knows it."""

from collections import defaultdict

from kbr.core.rules import RuleTable
from kbr.engines.proving import sides_of
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Counts


def find_stated(rules: RuleTable, spared: Counts, theory: Theory) -> dict[int, int]:
    """For each such rule among the `spared`, its statement. One conclusion of several counts too."""
    by_left = defaultdict(list)
    for implication in theory.implications if len(spared) else ():
        by_left[frozenset(implication.left), implication.negated].append(implication)
    stated: dict[int, int] = {}
    for index, (x, y, negated) in zip(spared.tolist(), sides_of(rules.take(spared)), strict=True):
        for implication in by_left.get((frozenset(x), negated), ()):
            if {*y} == {*implication.right} if negated else {*y} <= {*implication.right}:
                stated.setdefault(index, implication.statement)
    return stated
