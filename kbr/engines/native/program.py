"""A theory as arrays, indexed for the closure algorithm."""

from itertools import starmap
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.knowledge.theory import Implication, Theory
from kbr.runtime.arrays import Flags, Ids


class Program(NamedTuple):
    """The implications of a theory, as arrays of facts.

    A *fact* is something that a closure can hold, numbered in three runs:

    - each atom of the theory, where a wildcard means "has a value or is determined";
    - `marks + w` for each wildcard `w`: "is determined", which also brings in the value under test;
    - `denials + i` for each negated implication `i`: "its left side holds".
    """

    lefts: Ragged  # for each implication, the facts that it needs
    rights: Ragged  # and the facts that it gives
    watchers: Ragged  # for each fact, the implications that need it
    unconditional: Ids  # the implications that need nothing
    wildcard_of: Ids
    givable: Flags  # for each atom, whether anything could add it to a closure
    marks: int  # where the second run of facts starts
    denials: int  # and the third

    @classmethod
    def of(cls, theory: Theory) -> "Program":
        """Number the facts of a theory, and index its implications by the facts that they need."""
        wildcard_of, implications = theory.wildcard_of, theory.implications
        marks = theory.atom_count
        denials = 2 * marks
        fact_count = denials + len(implications)
        lefts = Ragged.of(implication.left for implication in implications)

        def facts_given(index: int, implication: Implication) -> list[int]:
            if implication.negated:
                return [denials + index]
            return [marks + atom if wildcard_of[atom] == atom else atom for atom in implication.right]

        rights = Ragged.of(starmap(facts_given, enumerate(implications)))
        given = np.zeros(fact_count, np.bool_)
        given[rights.values] = True
        # A value can be given by name, or by the mark that determines its attribute.
        givable = given[:marks] | ((wildcard_of >= 0) & given[marks + wildcard_of])
        unconditional = np.flatnonzero(lefts.lengths == 0).astype(np.int32)
        return cls(
            lefts, rights, lefts.transposed(fact_count), unconditional, wildcard_of, givable, marks, denials
        )

    def matters(self) -> Flags:
        """For each atom, whether any closure could need it or give it."""
        return self.givable | (self.watchers.lengths[: self.marks] > 0) | (self.wildcard_of >= 0)

    def closure_steps(self, closures: float) -> float:
        """A bound on the work of so many closures, by which a kernel decides whether to compile."""
        return closures * (8 + len(self.lefts.values) + len(self.rights.values)) / 3
