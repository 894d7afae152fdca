"""What the distinct values of one column are called as items."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.coding import coded
from kbr.core.ragged import Ragged
from kbr.core.texts import are_among, flagged
from kbr.io.data.cells import Column
from kbr.runtime.arrays import Counts, Flags, Ids


class Naming(NamedTuple):
    """The names that a column's values have. Many values may share one, as the numbers in a bin do."""

    names: Sequence[str]
    choices: Ids  # For each value, an index into `names`, or -1 if it is no item.
    # Where a value has several names, as a list has, `choices` are indices into these sets of names instead.
    sets: Ragged | None = None
    keeps_all: bool = False  # Whether each value has the name at its own index.

    @classmethod
    def of(cls, column: Column, blanks: Collection[str]) -> "Naming":
        """Each value is called what it is, but for the `blanks`, which are no items."""
        return cls.keeping(column.values, ~are_among(column.values, blanks))

    @classmethod
    def keeping(cls, names: Sequence[str], kept: Flags) -> "Naming":
        """Each of `names` is called what it is, if its flag is set."""
        if kept.all():
            return cls(names, np.arange(len(names), dtype=np.int32), keeps_all=True)
        return cls(flagged(names, kept), np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1))

    def then(self, other: "Naming") -> "Naming":
        """The naming in which these names are in turn renamed by `other`."""
        return Naming(other.names, self.of_each_value(other.choices, -1), other.sets)

    def of_each_value(self, by_name: NDArray[Any], blank: float) -> NDArray[Any]:
        """For each value its name's entry of `by_name`, or else `blank`."""
        if self.keeps_all:
            return by_name
        return np.append(by_name, np.array(blank, by_name.dtype))[self.choices]

    def merged(self) -> "Naming":
        """The same naming with each name listed once."""
        return self if len(set(self.names)) == len(self.names) else self.then(Naming(*coded(self.names)))

    def uses(self, counts: Counts) -> Counts:
        """How many cells bear each name, given how many hold each value."""
        choice_count = len(self.names) if self.sets is None else self.sets.size
        uses = np.bincount(self.choices + 1, counts, choice_count + 1)[1:]
        if self.sets is not None:
            uses = np.bincount(self.sets.values, uses[self.sets.owners], len(self.names))
        return uses.astype(np.int64)
