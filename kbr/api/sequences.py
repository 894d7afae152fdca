"""Mining sequential patterns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, BinaryIO, Unpack

import numpy as np

from kbr.api.keywords import SequenceKeywords
from kbr.api.listing import Listing
from kbr.core.items import Item, spell_items
from kbr.core.sequences import PatternTable, steps_of
from kbr.io.sequences.readers import read_sequences
from kbr.io.sequences.writing import pattern_records, write_patterns
from kbr.io.writers.text import flattened
from kbr.mining.sequential.pepp import find_patterns
from kbr.options.base import reject_unknown
from kbr.options.sequences import SequenceOptions, SequenceReadOptions
from kbr.runtime.arrays import Counts
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class SequencePattern:
    """One pattern. It prints as `[a], [b]; [c]`: a and b together, and c later."""

    pattern: tuple[tuple[Item, ...], ...]
    count: int
    support: float
    positive_score: int
    negative_score: int
    inference_support: int

    def __str__(self) -> str:
        return "; ".join(map(spell_items, self.pattern))


@dataclass(frozen=True, eq=False, repr=False)
class SequencePatterns(Listing[SequencePattern]):
    NOUN = "sequential pattern"

    table: PatternTable

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.table.data.reading.notes, *self.table.notes)

    def __len__(self) -> int:
        return len(self.table)

    def _objects(self) -> Iterator[SequencePattern]:
        table = self.table
        ids, starts = steps_of(table.edges)
        steps = tuple(map(table.data.vocabulary.items, ids.rows()))
        patterns = (steps[start:stop] for start, stop in pairwise(starts.tolist()))
        measures = [table.counts, table.counts / table.data.size, *table.inference()]
        return map(SequencePattern, patterns, *(measure.tolist() for measure in measures))

    def _take(self, places: Counts) -> "SequencePatterns":
        return SequencePatterns(self.table.take(places))

    def best(self, count: int = 30) -> "SequencePatterns":
        """The commonest patterns. Those of one step come last, since they say nothing about order."""
        edges = self.table.edges
        is_ordered = edges.where(edges.values & 1 == 0).lengths > 1
        ranks = self.table.counts + is_ordered * self.table.data.size
        return self[np.argsort(-ranks, kind="stable")[:count]]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each pattern, spelled as it prints, with its count, support and inference scores."""
        records = pattern_records(self.table)
        labels = flattened("pattern", records["pattern"].combine_chunks())
        return records.set_column(0, "pattern", labels).to_pandas()

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Write jsonl, csv, tsv, parquet, xlsx or spmf. A path says which by its extension."""
        write_patterns(self.table, destination, format)


def mine_sequences(data: object, **options: Unpack[SequenceKeywords]) -> SequencePatterns:
    """The closed sequential patterns of `data`, or with `kind="frequent"` all frequent ones.

    `data` is a path (SPMF's format, an event log, FASTA, or a sequence on each line), a DataFrame of events,
    or a list of sequences, in which a step is an item or a list of items. The keywords are the options
    of `kbr sequences`, such as `support=0.2`, `max_gap=0` or `time_column="date"`.
    """
    search, reading = SequenceOptions.taken_from(options), SequenceReadOptions.taken_from(options)
    reject_unknown(options, SequenceOptions, SequenceReadOptions)
    return SequencePatterns(find_patterns(read_sequences(data, reading), search))
