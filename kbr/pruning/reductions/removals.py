"""What a single reduction is given, and what it returns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Flags, Ids, Indices


class ReductionContext(NamedTuple):
    """What some reductions need besides the rules that they compare."""

    all_rules: RuleTable  # of the run, whether or not they have been removed
    min_improvement: float
    theory: Theory | None


class Removed(NamedTuple):
    """The rules that one reduction removes, by their places in the table that it was given."""

    rules: Indices
    witnesses: Ragged  # for each of those, the places of the rules in whose favour it goes

    @classmethod
    def where(cls, is_removed: Flags, witness: Ids) -> "Removed":
        """The rules that are flagged, each with the one `witness` at its place."""
        removed = np.flatnonzero(is_removed)
        return cls(removed, Ragged.singles(witness[removed]))

    @classmethod
    def by_the_data(cls, is_removed: Flags) -> "Removed":
        """The rules that are flagged, with no witnesses."""
        removed = np.flatnonzero(is_removed)
        return cls(removed, Ragged(np.zeros(len(removed) + 1, np.int64), np.empty(0, np.int32)))

    @classmethod
    def unless_best(cls, best: Ids) -> "Removed":
        """Each rule whose entry in `best` is another rule, with that rule as its witness."""
        return cls.where(best != np.arange(len(best), dtype=np.int32), best)

    @classmethod
    def in_two_passes(cls, best: Ids, best_among: Callable[[Indices], Ids]) -> "Removed":
        """As `unless_best`, after the rules that are their own `best` have been compared with each other.

        `best_among` takes the places of those rules, and gives the position of each one's best among them.
        """
        winners = np.flatnonzero(best == np.arange(len(best), dtype=np.int32))
        best_of_winner = np.empty_like(best)
        best_of_winner[winners] = winners[best_among(winners)]
        return cls.unless_best(best_of_winner[best])
