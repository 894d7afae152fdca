"""Item sets with their counts: what `kbr itemsets` finds."""

from dataclasses import dataclass

from kbr.core.itemsets import ItemSets
from kbr.runtime.arrays import Counts


@dataclass(frozen=True, eq=False)
class CountedSets:
    """Item sets and the rows that hold each. The empty set is first, so `counts[0]` is all rows."""

    sets: ItemSets
    counts: Counts

    def __len__(self) -> int:
        return len(self.sets)
