"""What one reduction is given and what it removes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Flags, Ids, Indices


class Context(NamedTuple):
    """What some reductions need beside the rules, which come in sort order and all of one sign."""

    whole: RuleTable  # all the rules of the run, removed or not
    min_improvement: float
    theory: Theory | None


class Removed(NamedTuple):
    rules: Indices
    witnesses: Ragged  # a row for each

    @classmethod
    def where(cls, goes: Flags, witness: Ids) -> "Removed":
        """The rules flagged, each with its one witness."""
        removed = np.flatnonzero(goes)
        return cls(removed, Ragged.singles(witness[removed]))

    @classmethod
    def by_the_data(cls, goes: Flags) -> "Removed":
        """The rules flagged, with no witnesses."""
        removed = np.flatnonzero(goes)
        return cls(removed, Ragged(np.zeros(len(removed) + 1, np.int64), np.empty(0, np.int32)))

    @classmethod
    def outdone(cls, best: Ids) -> "Removed":
        """The rules whose `best` is another rule."""
        return cls.where(best != np.arange(len(best), dtype=np.int32), best)

    @classmethod
    def in_two_passes(cls, best: Ids, best_among: Callable[[Indices], Ids]) -> "Removed":
        """Likewise, but the rules that are their own `best` are then compared among themselves."""
        left, final = np.flatnonzero(best == np.arange(len(best), dtype=np.int32)), np.empty_like(best)
        final[left] = left[best_among(left)]
        return cls.outdone(final[best])
