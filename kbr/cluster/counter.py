"""Cross-tables for `discover`: the workers count, and the client fits."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kbr.cluster.connection import Cluster, Remote
from kbr.core.ragged import Ragged
from kbr.discovery.cells import Cells, Factor, RowCounter
from kbr.runtime.arrays import Counts


@dataclass(frozen=True, eq=False)
class ClusterCounter:
    cluster: Cluster
    counters: "list[Remote[RowCounter]]"

    @classmethod
    def of(cls, cluster: Cluster, partitions: "list[Remote[Ragged]]", item_count: int) -> "ClusterCounter":
        return cls(cluster, cluster.map(partial(RowCounter, item_count=item_count), partitions))

    def cells(self, factors: tuple[Factor, ...]) -> Cells:
        parts = self.cluster.map(partial(RowCounter.cells, factors=factors), self.counters)
        return self.cluster.merged(parts, Cells.merged, "Counting")

    def count_by_size(self, sets: Ragged, items: frozenset[int], edges: Counts) -> Counts:
        count = partial(RowCounter.count_by_size, items=items, edges=edges)
        parts = self.cluster.map(count, self.counters, self.cluster.share(sets))
        return self.cluster.merged(parts, partial(np.sum, axis=0), "Counting")
