"""What one reduction is given and what it finds."""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Flags, Ids, Indices


class Context(NamedTuple):
    """What some reductions need beside the rules, which come in sort order and all of one sign."""

    min_improvement: float
    theory: Theory | None


class Found(NamedTuple):
    removed: Indices
    witnesses: Ragged  # a row for each rule removed

    @classmethod
    def where(cls, goes: Flags, witness: Ids) -> "Found":
        """The rules flagged, each with its one witness."""
        removed = np.flatnonzero(goes)
        return cls(removed, Ragged.singles(witness[removed]))

    @classmethod
    def outdone(cls, best: Ids) -> "Found":
        """The rules whose `best` is another rule."""
        return cls.where(best != np.arange(len(best), dtype=np.int32), best)
