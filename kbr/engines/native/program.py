"""A theory as arrays, indexed for the closure algorithm."""

from itertools import starmap
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.knowledge.theory import Implication, Theory
from kbr.runtime.arrays import Flags, Ids


class Program(NamedTuple):
    """The implications of a theory, as arrays of facts.

    A *fact* is anything that a closure can hold. Facts are numbered in three ranges:

    - Each atom of the theory is a fact. A wildcard such as `[city].[*]` then means that the attribute has a
      value or is determined.
    - `atom_count + w` means that the attribute of the wildcard `w` is determined, as `[zip].[*] ->
      [city].[*]` determines the city. Whichever city the set under test holds then follows too.
    - `first_denial + i` is a *denial*. It means that the left side of the negated implication `i` holds.
    """

    lefts: Ragged  # for each implication, the facts that it needs
    rights: Ragged  # for each implication, the facts that it gives
    needed_by: Ragged  # for each fact, the implications that need it
    unconditional: Ids  # the implications that need nothing
    wildcard_of: Ids  # for each atom, the wildcard of its attribute, or -1
    can_follow: Flags  # for each atom, whether any implication could add it to a closure
    atom_count: int
    first_denial: int

    @classmethod
    def of(cls, theory: Theory) -> "Program":
        """Number the facts of a theory, and index its implications by the facts that they need."""
        wildcard_of, implications, atom_count = theory.wildcard_of, theory.implications, theory.atom_count
        first_denial = 2 * atom_count
        fact_count = first_denial + len(implications)

        def facts_given(index: int, implication: Implication) -> list[int]:
            if implication.negated:
                return [first_denial + index]
            return [atom_count + atom if wildcard_of[atom] == atom else atom for atom in implication.right]

        lefts = Ragged.of(implication.left for implication in implications)
        rights = Ragged.of(starmap(facts_given, enumerate(implications)))
        is_given = np.zeros(fact_count, np.bool_)
        is_given[rights.values] = True
        has_determined_attribute = (wildcard_of >= 0) & is_given[atom_count + wildcard_of]
        return cls(
            lefts,
            rights,
            needed_by=lefts.transposed(fact_count),
            unconditional=np.flatnonzero(lefts.lengths == 0).astype(np.int32),
            wildcard_of=wildcard_of,
            can_follow=is_given[:atom_count] | has_determined_attribute,
            atom_count=atom_count,
            first_denial=first_denial,
        )

    def relevant_atoms(self) -> Flags:
        """For each atom, whether any implication could need it or give it."""
        is_needed = self.needed_by.lengths[: self.atom_count] > 0
        return self.can_follow | is_needed | (self.wildcard_of >= 0)

    def closure_steps(self, closures: float) -> float:
        """A bound on the work of so many closures, by which a kernel decides whether to compile."""
        return closures * (8 + len(self.lefts.values) + len(self.rights.values)) / 3
