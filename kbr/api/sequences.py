"""Mining sequential patterns and rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from kbr.api.keywords import takes_options
from kbr.api.results import ResultSequence
from kbr.core.gaps import NO_GAP_LIMIT, GapLimit
from kbr.core.items import Item, format_items
from kbr.core.sequences import PatternTable, SequenceData, SequenceRuleTable, steps_of
from kbr.io.output import write_records
from kbr.io.sequences.readers import read_sequences
from kbr.io.sequences.writing import pattern_records, rule_records, sequence_format, write_patterns
from kbr.io.tables.text import flattened
from kbr.measures.significance import confidence_interval
from kbr.mining.sequential.pepp import find_patterns
from kbr.mining.sequential.rules import find_sequence_rules
from kbr.options.base import reject_unknown
from kbr.options.reading import ReadOptions
from kbr.options.sequences import SequenceOptions, SequenceRuleOptions
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

Steps = tuple[tuple[Item, ...], ...]


@dataclass(frozen=True)
class SequencePattern:
    """One pattern. It prints as `[a], [b]; [c]`: a and b together, and c later."""

    pattern: Steps
    count: int
    support: float
    positive_score: int
    negative_score: int
    inference_support: int

    def __str__(self) -> str:
        return "; ".join(map(format_items, self.pattern))


class SequencePatterns(ResultSequence[SequencePattern, PatternTable]):
    NOUN = "sequential pattern"

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.table.data.reading.notes, *self.table.notes)

    def _objects(self) -> Iterator[SequencePattern]:
        table = self.table
        measures = [table.counts, table.counts / table.data.size, *table.inference()]
        return map(SequencePattern, _steps_of_each(table), *(measure.tolist() for measure in measures))

    def best(self, count: int = 30) -> "SequencePatterns":
        """The commonest patterns. Those of one step come last, since they say nothing about order."""
        ranks = self.table.counts + (self.table.step_counts > 1) * self.table.data.size
        return self[np.argsort(-ranks, kind="stable")[:count]]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each pattern, spelled as it prints, with its count, support and inference scores."""
        records = pattern_records(self.table)
        labels = flattened("pattern", records["pattern"].combine_chunks())
        return records.set_column(0, "pattern", labels).to_pandas()

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Write jsonl, csv, tsv, parquet, xlsx or spmf. A path says which by its extension."""
        write_patterns(self.table, destination, format)


@dataclass(frozen=True)
class SequenceRule:
    """One rule. It prints as `[a]; [b] -> later [c]`: where a is followed by b, c comes after that."""

    earlier: Steps
    later: Steps  # just one
    count: int
    support: float
    confidence: float
    lift: float
    limit: GapLimit = NO_GAP_LIMIT

    def __str__(self) -> str:
        conditions = "; ".join(map(format_items, self.earlier))
        return f"{conditions} -> {self.limit.format_later(format_items(self.later[0]))}"


class SequenceRules(ResultSequence[SequenceRule, SequenceRuleTable]):
    NOUN = "sequential rule"

    @property
    def notes(self) -> tuple[str, ...]:
        return SequencePatterns(self.table.patterns).notes

    def _objects(self) -> Iterator[SequenceRule]:
        measures = (measure.tolist() for measure in self.table.measures().values())
        for steps, *figures in zip(_steps_of_each(self.table.patterns), *measures, strict=True):
            yield SequenceRule(steps[:-1], steps[-1:], *figures, limit=self.table.patterns.limit)

    def best(self, count: int = 30) -> "SequenceRules":
        """The surest rules, by the low end of the interval for their confidence, and then the shortest."""
        patterns = self.table.patterns
        lowest, _ = confidence_interval(patterns.counts, self.table.earlier_counts)
        return self[np.lexsort((patterns.edges.lengths, -lowest))[:count]]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each rule: `earlier` and `later`, spelled as they print, and the measures."""
        records = rule_records(self.table)
        for place, name in enumerate(records.column_names[:2]):
            records = records.set_column(place, name, flattened(name, records[name].combine_chunks()))
        return records.to_pandas()

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Write jsonl, csv, tsv, parquet or xlsx. A path says which by its extension."""
        write_records(
            rule_records(self.table), destination, sequence_format(destination, format, of_rules=True)
        )


def _steps_of_each(patterns: PatternTable) -> Iterator[Steps]:
    ids, starts = steps_of(patterns.edges)
    steps = tuple(map(patterns.data.vocabulary.items, ids.rows()))
    return (steps[start:stop] for start, stop in pairwise(starts.tolist()))


@takes_options(SequenceOptions, SequenceRuleOptions, ReadOptions)
def mine_sequences(data: object, **options: Any) -> SequencePatterns | SequenceRules:
    """The closed sequential patterns of `data`, or with `kind="frequent"` all frequent ones.

    With `confidence`, `target`, `only` or `exclude` it gives sequential rules instead.
    `data` is a path (SPMF's format, an event log, FASTA, or a sequence on each line), a DataFrame of events,
    or a list of sequences, in which a step is an item or a list of items. The keywords are the options
    of `kbr sequences`, such as `support=0.2`, `max_gap=0` or `time_column="date"`.
    """
    search, reading = SequenceOptions.taken_from(options), ReadOptions.taken_from(options)
    wanted = SequenceRuleOptions.taken_from(options)
    reject_unknown(options, SequenceOptions, SequenceRuleOptions, ReadOptions)
    return found_in(read_sequences(data, reading), search, wanted)


def found_in(
    data: SequenceData, search: SequenceOptions, wanted: SequenceRuleOptions
) -> SequencePatterns | SequenceRules:
    if wanted.given():
        return SequenceRules(find_sequence_rules(data, search, wanted))
    return SequencePatterns(find_patterns(data, search))
