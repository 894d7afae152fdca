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
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Flags


class Denials(NamedTuple):
    """A row for each rule. Both rows are empty unless the rule's conclusion is ruled out."""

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
            # `A -> not B` is contradicted when all of A and B hold, so here it waits for both.
            waiting_for_both = (
                each._replace(left=tuple({*each.left, *each.right})) if each.negated else each
                for each in theory.implications
            )
            self._program = Program.of(theory.keeping(waiting_for_both))

    def find(self, rules: RuleTable, asked: Flags, by_rivals: bool = True) -> Denials:
        """The denials of the rules `asked`. Without `by_rivals`, only negated implications count."""
        program = self._program
        by_rivals = by_rivals and bool(asked.any()) and bool((self._theory.rivalry.column >= 0).any())
        if not (by_rivals or self.has_negated_implications):
            nothing = Ragged(np.zeros(len(rules) + 1, np.int64), np.zeros(0, np.int32))
            return Denials(nothing, nothing)
        rivalry = self._theory.rivalry if by_rivals else Rivalry.none(self._theory.atom_count)
        find = find_denials.sized(2 * program.closure_steps(int(asked.sum())))
        found = Ragged(*find(program, rivalry, rules.sets.members, rules.union, rules.consequent, asked))
        facts = found.where(found.values >= program.marks)
        is_atom = facts.values < program.denials
        return Denials(
            found.where(found.values < program.marks),
            Ragged(facts.offsets, np.where(is_atom, facts.values - np.int32(program.marks), facts.values)),
        )

    def implications_behind(self, rules: RuleTable, asked: Flags) -> Ragged:
        """For each rule `asked`, the implications that lead from X ∪ Y to its contradictions."""
        derived = self.find(rules, asked).facts.as_sets().difference(rules.sets.take(rules.union))
        find = find_reasons.sized(self._program.closure_steps(len(derived.values)))
        reasons = Ragged(
            *find(self._program, rules.sets.members, rules.union[derived.owners], derived.values)
        )
        return Ragged(reasons.offsets[derived.offsets], reasons.values)
