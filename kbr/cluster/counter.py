"""Cross-tables for `discover`: the workers count, and the client fits."""

from dataclasses import dataclass
from functools import partial

from kbr.cluster.connection import Cluster, Remote
from kbr.core.ragged import Ragged
from kbr.discovery.cells import Cells, Factor, RowCounter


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
