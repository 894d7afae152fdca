"""A data set whose rows are held by the workers of a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from kbr.cluster.connection import Cluster, Remote
from kbr.core.columns import RawColumns
from kbr.core.counting import count_sets
from kbr.core.dataset import LocalDataset, Reading, Records, Tally
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.messages.errors import LimitError
from kbr.mining.apriori import apriori
from kbr.mining.counted_sets import CountedSets
from kbr.mining.eclat import frequent_sets
from kbr.mining.search import BYTES_A_SET, Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.memory import format_size
from kbr.runtime.threads import batches

T = TypeVar("T")

# Smaller parts are joined. Each costs a task in every pass, and in few rows almost any pair is frequent.
LEAST_ENTRIES = 1 << 19

_SETS_A_PASS = 1 << 19


@dataclass(frozen=True, eq=False)
class ClusterDataset:
    """A `Dataset` in partitions, which the workers keep for as long as this object lives."""

    cluster: Cluster
    partitions: "list[Remote[Ragged]]"
    vocabulary: Vocabulary
    reading: Reading
    size: int
    records: Records | None
    raw_parts: "list[Remote[RawColumns]]"  # One for each partition.

    @classmethod
    def spread(cls, cluster: Cluster, data: LocalDataset) -> "ClusterDataset":
        """Send data that this process has read to the workers, in partitions."""
        rows_each = 1 + 2 * LEAST_ENTRIES * data.size // len(data.rows.values)
        spans = list(batches(data.size, rows_each))
        partitions = [cluster.share(data.rows.take(span)) for span in spans]
        raw_parts = [cluster.share(data.raw.take(span)) for span in spans]
        return cls(cluster, partitions, data.vocabulary, data.reading, data.size, data.records, raw_parts)

    @cached_property
    def item_counts(self) -> Counts:
        parts = self.cluster.map(partial(Ragged.value_counts, size=len(self.vocabulary)), self.partitions)
        return self.cluster.summed(parts)

    def count(self, sets: Ragged) -> Counts:
        work, counts = partial(count_sets, item_count=len(self.vocabulary)), np.zeros(sets.size, np.int64)
        for span in batches(sets.size, _SETS_A_PASS) if sets.size else []:
            remotes = self.cluster.map(work, self.partitions, self.cluster.share(sets.take(span)))
            counts[span] = self.cluster.summed(remotes)
        return counts

    def tally(self, attributes: Sequence[str], within: Sequence[int] = ()) -> Tally:
        work = partial(LocalDataset.tally, attributes=attributes, within=within)
        return self.cluster.merged(self._on_datasets(work), Tally.merged, "Counting")

    def each_part(self, work: Callable[[LocalDataset], T]) -> list[T]:
        return list(self.cluster.results(self._on_datasets(work), "Counting"))

    def rewritten(
        self,
        vocabulary: Vocabulary,
        rewrite: Callable[[LocalDataset], Ragged],
        reading: Reading | None = None,
    ) -> "ClusterDataset":
        rows = self._on_datasets(_rewritten_rows, self.cluster.share(rewrite))
        return replace(self, partitions=rows, vocabulary=vocabulary, reading=reading or self.reading)

    def frequent_sets(self, search: Search) -> CountedSets:
        """Mine by Apriori in this process, with every count taken on the workers."""
        return apriori(self, search, self._likely_pairs)

    def _likely_pairs(self, search: Search, wanted: Flags) -> list[Ids]:
        """The pairs of `wanted` items that are frequent in some partition, as candidates for Apriori.

        A pair that is frequent overall must be among them. This is the Partition algorithm (Savasere,
        Omiecinski and Navathe, 1995).
        """
        budget = self.cluster.task_budget
        search = search._replace(max_length=2, budget=budget, constraint=None)
        work = partial(_locally_frequent_pairs, search=search, all_rows=self.size)
        remotes = self._on_datasets(work, self.cluster.share(wanted))
        keys = self.cluster.merged(remotes, partial(_united, budget=budget), "Finding pairs")
        return [np.column_stack(np.divmod(keys, len(wanted))).astype(np.int32)]

    def _on_datasets(self, work: Callable[..., T], *shared: object) -> "list[Remote[T]]":
        """Start `work` on each partition as a `LocalDataset`, with the `shared` values as more arguments."""
        return [
            self.cluster.submit(partial(_on_dataset, work), rows, raw, self._without_rows, *shared)
            for rows, raw in zip(self.partitions, self.raw_parts, strict=True)
        ]

    @cached_property
    def _without_rows(self) -> "Remote[LocalDataset]":
        """An empty data set on the workers, which carries the vocabulary to them once."""
        return self.cluster.share(LocalDataset(self.vocabulary, Ragged.of([]), self.reading))


def spans_to_join(entries: Sequence[int]) -> list[slice]:
    """Group parts with so many `entries` into runs of at least `LEAST_ENTRIES`. The last takes the rest."""
    ends, in_run = [0], 0
    for end, size in enumerate(entries, 1):
        in_run += size
        if in_run >= LEAST_ENTRIES:
            ends, in_run = [*ends, end], 0
    return [slice(*pair) for pair in pairwise([*(ends[:-1] or [0]), len(entries)])]


def _on_dataset(
    work: Callable[..., T], rows: Ragged, raw: RawColumns, blank: LocalDataset, *shared: object
) -> T:
    """Run `work` on the `blank` data set, filled with the rows of one partition."""
    return work(replace(blank, rows=rows, raw=raw), *shared)


def _rewritten_rows(data: LocalDataset, rewrite: Callable[[LocalDataset], Ragged]) -> Ragged:
    return rewrite(data)


def _locally_frequent_pairs(data: LocalDataset, wanted: Flags, search: Search, all_rows: int) -> Counts:
    """The pairs that are frequent within one partition, each as `first * len(wanted) + second`."""
    local_min_count = -(-search.min_count * data.size // all_rows)  # This rounds up.
    data = replace(data, rows=data.rows.where(wanted[data.rows.values]))
    try:
        sets = frequent_sets(data, search._replace(min_count=local_min_count)).sets
    except LimitError:
        raise _too_many_pairs(search.budget) from None
    pairs = sets.take(sets.lengths == 2).values.astype(np.int64)
    return pairs[::2] * len(wanted) + pairs[1::2]


def _united(parts: Sequence[Counts], budget: int) -> Counts:
    """The distinct pairs of all `parts`, ascending. Raises `LimitError` if they exceed `budget` bytes."""
    pairs = np.zeros(0, np.int64)
    for part in parts:
        pairs = np.union1d(pairs, part)
        if len(pairs) * BYTES_A_SET > budget:
            raise _too_many_pairs(budget)
    return pairs


def _too_many_pairs(budget: int) -> LimitError:
    return LimitError(
        f"The pairs of items that may be frequent would not fit in the {format_size(budget)} that a "
        "worker has for a task. Raise --support, or the workers' --memory-limit."
    )
