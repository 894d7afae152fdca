"""Item sets with their counts: what `kbr itemsets` finds."""

from dataclasses import dataclass

import numpy as np

from kbr.core.dataset import Evidence
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ordering import lexicographic_order
from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Flags


@dataclass(frozen=True, eq=False)
class CountedSets:
    """Item sets and the rows that hold each. The empty set is first, so `counts[0]` is all rows."""

    sets: ItemSets
    counts: Counts

    def __len__(self) -> int:
        return len(self.sets)

    def is_generator(self) -> Flags:
        """Whether each set has fewer rows than all its non-empty subsets, which must be here."""
        members, subsets = self.sets.members, self.sets.subsets
        same_rows = self.counts[subsets] == np.repeat(self.counts, members.lengths)
        return ~members.any(same_rows & (subsets != EMPTY))


def counted_sets(data: Evidence, found: tuple[Ragged, Counts]) -> CountedSets:
    """Distinct non-empty sets and their counts, put in sort order after the empty set."""
    members, counts = found
    order = lexicographic_order(members)
    offsets, values = members.take(order)
    return CountedSets(
        ItemSets(Ragged(np.append(0, offsets), values)), np.append(data.size, counts.take(order))
    )
