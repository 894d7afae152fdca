"""Item sets with their counts, which is what every search for item sets returns."""

from dataclasses import dataclass

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ordering import lexicographic_order
from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Flags


@dataclass(frozen=True, eq=False)
class CountedSets:
    """Item sets and the number of rows that hold each. The empty set is first, so `counts[0]` is all rows."""

    sets: ItemSets
    counts: Counts

    def __len__(self) -> int:
        return len(self.sets)

    def listed(self) -> tuple[Ragged, Counts]:
        """The sets and their counts, without the empty set."""
        offsets, values = self.sets.members
        return Ragged(offsets[1:], values), self.counts[1:]

    def where(self, wanted: Flags) -> "CountedSets":
        """The flagged sets, and the empty set whether it is flagged or not."""
        wanted = np.append(True, wanted[1:])
        return CountedSets(ItemSets(self.sets.take(wanted)), self.counts[wanted])

    def is_generator(self) -> Flags:
        """Whether each set has fewer rows than each of its non-empty subsets, which must all be listed."""
        members, subsets = self.sets.members, self.sets.subsets
        same_rows = self.counts[subsets] == np.repeat(self.counts, members.lengths)
        return ~members.any(same_rows & (subsets != EMPTY))


def counted_sets(
    data: Dataset, members: Ragged, counts: Counts, has_all_subsets: bool = False
) -> CountedSets:
    """Distinct non-empty sets and their counts, put in sort order after the empty set."""
    order = lexicographic_order(members)
    offsets, values = members.take(order)
    sets = ItemSets(Ragged(np.append(0, offsets), values), has_all_subsets)
    return CountedSets(sets, np.append(data.size, counts.take(order)))
