"""Evidence whose rows are held by the workers of a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from kbr.cluster.connection import Cluster, Remote
from kbr.cluster.counter import ClusterCounter
from kbr.core.counting import count_sets
from kbr.core.dataset import Dataset, Reading, Records, Tally
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.messages.errors import LimitError
from kbr.mining.eclat import frequent_sets
from kbr.mining.levels import frequent_by_levels
from kbr.mining.search import BYTES_A_SET, Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.memory import spell_size
from kbr.runtime.threads import batches

T = TypeVar("T")

# Smaller parts are joined. Each costs a task in every pass, and nominates whatever its few rows hold.
LEAST_ENTRIES = 1 << 19

_SETS_A_PASS = 1 << 19


@dataclass(frozen=True, eq=False)
class ClusterData:
    """An `Evidence`. The workers keep its rows for as long as it lives."""

    cluster: Cluster
    partitions: "list[Remote[Ragged]]"
    vocabulary: Vocabulary
    reading: Reading
    size: int
    item_counts: Counts
    records: Records | None

    @classmethod
    def of(
        cls,
        cluster: Cluster,
        parts: "list[Remote[Ragged]]",
        sizes: Sequence[tuple[int, int]],
        vocabulary: Vocabulary,
        reading: Reading,
        item_counts: Counts,
        records: Records,
    ) -> "ClusterData":
        """`sizes` has the rows and the entries of each part."""
        groups = [parts[span] for span in _spans([entries for _, entries in sizes])]
        partitions = [cluster.submit(Ragged.stacked, group) if group[1:] else group[0] for group in groups]
        return cls(
            cluster, partitions, vocabulary, reading, sum(rows for rows, _ in sizes), item_counts, records
        )

    @classmethod
    def spread(cls, cluster: Cluster, data: Dataset) -> "ClusterData":
        """Data from this process."""
        rows_each = 1 + 2 * LEAST_ENTRIES * data.size // len(data.rows.values)
        partitions = [cluster.share(data.rows.take(span)) for span in batches(data.size, rows_each)]
        return cls(
            cluster, partitions, data.vocabulary, data.reading, data.size, data.item_counts, data.records
        )

    def count(self, sets: Ragged) -> Counts:
        work, counts = partial(count_sets, item_count=len(self.vocabulary)), np.zeros(sets.size, np.int64)
        for span in batches(sets.size, _SETS_A_PASS) if sets.size else []:
            remotes = self.cluster.map(work, self.partitions, self.cluster.share(sets.take(span)))
            counts[span] = self.cluster.merged(remotes, sum, "Counting")  # type: ignore[arg-type]
        return counts

    def tally(self, attributes: Sequence[str], within: Sequence[int] = ()) -> Tally:
        work = partial(Dataset.tally, attributes=attributes, within=within)
        return self.cluster.merged(self._on_datasets(work), Tally.merged, "Counting")

    def each_part(self, work: Callable[[Dataset], T]) -> list[T]:
        return list(self.cluster.results(self._on_datasets(work), "Counting"))

    def rewritten(
        self, vocabulary: Vocabulary, rewrite: Callable[[Ragged], Ragged], reading: Reading | None = None
    ) -> "ClusterData":
        rows = self.cluster.map(_rewritten, self.partitions, self.cluster.share(rewrite))
        parts = self.cluster.map(partial(Ragged.value_counts, size=len(vocabulary)), rows)
        counts = self.cluster.merged(parts, partial(np.sum, axis=0), "Counting")
        return replace(
            self, partitions=rows, vocabulary=vocabulary, reading=reading or self.reading, item_counts=counts
        )

    def counter(self) -> ClusterCounter:
        return ClusterCounter.of(self.cluster, self.partitions, len(self.vocabulary))

    def frequent_sets(self, search: Search) -> tuple[Ragged, Counts]:
        return frequent_by_levels(self, search, self._likely_pairs)

    def _likely_pairs(self, search: Search, wanted: Flags) -> Ids:
        """A frequent pair has its share of the rows in at least one partition (Savasere et al., 1995)."""
        budget = self.cluster.task_budget
        search = search._replace(max_length=2, budget=budget, constraint=None)
        work = partial(_nominate, search=search, all_rows=self.size)
        remotes = self._on_datasets(work, self.cluster.share(wanted))
        keys = self.cluster.merged(remotes, partial(_united, budget=budget), "Finding pairs")
        return np.column_stack(np.divmod(keys, len(wanted))).astype(np.int32)

    def _on_datasets(self, work: Callable[..., T], *shared: object) -> "list[Remote[T]]":
        return self.cluster.map(partial(_on_dataset, work), self.partitions, self._without_rows, *shared)

    @cached_property
    def _without_rows(self) -> "Remote[Dataset]":
        return self.cluster.share(Dataset(self.vocabulary, Ragged.of([]), self.reading))


def _spans(entries: Sequence[int]) -> list[slice]:
    """Runs of neighbours with at least `LEAST_ENTRIES` each, where there are so many."""
    ends, held = [0], 0
    for end, size in enumerate(entries, 1):
        held += size
        if held >= LEAST_ENTRIES:
            ends, held = [*ends, end], 0
    return [slice(*pair) for pair in pairwise([*(ends[:-1] or [0]), len(entries)])]


def _on_dataset(work: Callable[..., T], rows: Ragged, blank: Dataset, *shared: object) -> T:
    return work(replace(blank, rows=rows), *shared)


def _rewritten(rows: Ragged, rewrite: Callable[[Ragged], Ragged]) -> Ragged:
    return rewrite(rows)


def _nominate(data: Dataset, wanted: Flags, search: Search, all_rows: int) -> Counts:
    """The pairs that have their share of these rows, each as one number."""
    share = -(-search.min_count * data.size // all_rows)
    data = replace(data, rows=data.rows.where(wanted[data.rows.values]))
    try:
        sets, _ = frequent_sets(data, search._replace(min_count=share))
    except LimitError:
        raise _too_many_pairs(search.budget) from None
    pairs = sets.take(sets.lengths == 2).values.astype(np.int64)
    return pairs[::2] * len(wanted) + pairs[1::2]


def _united(parts: Sequence[Counts], budget: int) -> Counts:
    pairs = np.zeros(0, np.int64)
    for part in parts:
        pairs = np.union1d(pairs, part)
        if len(pairs) * BYTES_A_SET > budget:
            raise _too_many_pairs(budget)
    return pairs


def _too_many_pairs(budget: int) -> LimitError:
    return LimitError(
        f"The pairs of items that may be frequent would not fit in the {spell_size(budget)} that a "
        "worker has for a task. Raise --support, or the workers' --memory-limit."
    )
