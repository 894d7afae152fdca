"""Which conclusions the knowledge rules out.

Y is ruled out given X if cl(X ∪ Y) is contradictory, and an item of Y has a part in that. A closure is
contradictory if it holds both sides of some `A -> not B`, or two rival values of one column.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.closure import find_reasons
from kbr.engines.native.consequences import find_denials
from kbr.engines.native.program import Program
from kbr.knowledge.rivals import Rivalry
from kbr.knowledge.theory import Implication, Theory
from kbr.runtime.arrays import Flags


class Denials(NamedTuple):
    """Why the conclusions of some rules are ruled out. A rule's rows are empty if its conclusion is not."""

    items: Ragged  # the items of Y that lead to a contradiction
    facts: Ragged  # the facts of cl(X ∪ Y) that are contradictory: rival atoms, and denials


class DenialFinder:
    """Finds the contradictions of one theory in the closures of rules."""

    def __init__(self, theory: Theory, program: Program) -> None:
        """`program` is the theory's own, which serves if the theory has no negated implication."""
        self._theory = theory
        self.has_negated_implications = any(each.negated for each in theory.implications)
        self._program = program
        if self.has_negated_implications:
            self._program = Program.of(theory.keeping(map(_needing_both_sides, theory.implications)))

    def find(self, rules: RuleTable, asked: Flags, by_rivals: bool = True) -> Denials:
        """The denials of the rules `asked`. Without `by_rivals`, only negated implications count."""
        program, theory = self._program, self._theory
        needs_rivals = by_rivals and asked.any() and (theory.rivalry.column >= 0).any()
        if not (needs_rivals or self.has_negated_implications):
            nothing = Ragged(np.zeros(len(rules) + 1, np.int64), np.zeros(0, np.int32))
            return Denials(nothing, nothing)
        rivalry = theory.rivalry if needs_rivals else Rivalry.none(theory.atom_count)
        find = find_denials.sized(2 * program.closure_steps(int(asked.sum())))
        found = Ragged(*find(program, rivalry, rules.sets.members, rules.union, rules.consequent, asked))

        # The kernel adds `atom_count` to a rival atom, to tell it from an item of Y in the same row.
        is_item = found.values < program.atom_count
        facts = found.where(~is_item)
        facts.values[facts.values < program.first_denial] -= program.atom_count
        return Denials(found.where(is_item), facts)

    def implications_behind(self, rules: RuleTable, asked: Flags) -> Ragged:
        """For each rule `asked`, the implications that lead from X ∪ Y to its contradictions."""
        contradictions = self.find(rules, asked).facts.as_sets()
        goals = contradictions.difference(rules.sets.take(rules.union))  # An item of the rule needs none.
        find = find_reasons.sized(self._program.closure_steps(len(goals.values)))
        by_goal = Ragged(*find(self._program, rules.sets.members, rules.union[goals.owners], goals.values))
        return Ragged(by_goal.offsets[goals.offsets], by_goal.values)


def _needing_both_sides(implication: Implication) -> Implication:
    """`A -> not B` as an implication that fires when it is contradicted, which is when all of A and B hold.

    A positive implication stays as it is.
    """
    if not implication.negated:
        return implication
    return implication._replace(left=tuple({*implication.left, *implication.right}))
