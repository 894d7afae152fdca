"""Sequential patterns and rules, as Python users see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa

from kbr.api.results import ResultSequence
from kbr.core.gaps import NO_GAP_LIMIT, GapLimit
from kbr.core.sequences import PatternTable, SequenceData, SequenceRuleTable, steps_of
from kbr.io.output import write_records
from kbr.io.sequences.saved import SavedSequences, of_records
from kbr.io.sequences.writing import sequence_format, sequence_records, write_patterns
from kbr.io.tables.text import flattened
from kbr.knowledge.sequence_text import Steps, format_sequence
from kbr.measures.interest import USUAL_MEASURES
from kbr.measures.significance import confidence_interval
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {"positive_score": "positive", "negative_score": "negative", "inference_support": "inference"}


@dataclass(frozen=True)
class SequencePattern:
    """One pattern. It prints as `[a], [b]; [c]`: a and b together, and c later."""

    pattern: Steps
    count: int
    support: float
    positive_score: int
    negative_score: int
    inference_support: int
    limit: GapLimit = NO_GAP_LIMIT

    def __str__(self) -> str:
        return format_sequence(self.pattern, is_rule=False, limit=self.limit)


class SequencePatterns(ResultSequence[SequencePattern, PatternTable]):
    """Sequential patterns in order. They iterate as `SequencePattern` objects."""

    NOUN = "sequential pattern"

    @property
    def log(self) -> SequenceData:
        return self.table.data

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.table.data.reading.notes, *self.table.notes)

    def _objects(self) -> Iterator[SequencePattern]:
        table = self.table
        measures = [table.counts, table.counts / table.data.size, *table.inference()]
        make = partial(SequencePattern, limit=table.limit)
        return map(make, _steps_of_each(table), *(measure.tolist() for measure in measures))

    def best(self, count: int = 30) -> "SequencePatterns":
        """The commonest patterns. Those of one step come last, since they say nothing about order."""
        ranks = self.table.counts + (self.table.step_counts > 1) * self.table.data.size
        return self[np.argsort(-ranks, kind="stable")[:count]]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each pattern, spelled as it prints, with its count, support and inference scores."""
        return _as_frame(sequence_records(self.table))

    def columns(self) -> dict[str, list[Any]]:
        """The columns that a terminal shows."""
        return _terminal_columns(self, ("count", "support", *_HEADINGS))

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
        return format_sequence(self.earlier + self.later, is_rule=True, limit=self.limit)


class SequenceRules(ResultSequence[SequenceRule, SequenceRuleTable]):
    """Sequential rules in order. They iterate as `SequenceRule` objects."""

    NOUN = "sequential rule"

    @property
    def log(self) -> SequenceData:
        return self.table.patterns.data

    @property
    def notes(self) -> tuple[str, ...]:
        return SequencePatterns(self.table.patterns).notes

    def _objects(self) -> Iterator[SequenceRule]:
        measures = (measure.tolist() for measure in self.table.measures().values())
        make = partial(SequenceRule, limit=self.table.patterns.limit)
        for steps, *figures in zip(_steps_of_each(self.table.patterns), *measures, strict=True):
            yield make(steps[:-1], steps[-1:], *figures)

    def best(self, count: int = 30) -> "SequenceRules":
        """The surest rules, by the low end of the interval for their confidence, and then the shortest."""
        patterns = self.table.patterns
        lowest, _ = confidence_interval(patterns.counts, self.table.earlier_counts)
        return self[np.lexsort((patterns.edges.lengths, -lowest))[:count]]

    def to_frame(self) -> "pd.DataFrame":
        """A row for each rule: `earlier` and `later`, spelled as they print, and the measures."""
        return _as_frame(sequence_records(self.table))

    def columns(self) -> dict[str, list[Any]]:
        """The columns that a terminal shows."""
        return _terminal_columns(self, USUAL_MEASURES)

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Write jsonl, csv, tsv, parquet or xlsx. A path says which by its extension."""
        write_records(
            sequence_records(self.table), destination, sequence_format(destination, format, of_rules=True)
        )


def results_of(table: PatternTable | SequenceRuleTable) -> SequencePatterns | SequenceRules:
    return SequencePatterns(table) if isinstance(table, PatternTable) else SequenceRules(table)


def saved_form_of(results: SequencePatterns | SequenceRules) -> SavedSequences:
    """Results in memory, as they would be read back from a file."""
    return of_records(sequence_records(results.table), f"the {results.NOUN}s")


def _steps_of_each(patterns: PatternTable) -> Iterator[Steps]:
    ids, starts = steps_of(patterns.edges)
    steps = tuple(map(patterns.data.vocabulary.items, ids.rows()))
    return (steps[start:stop] for start, stop in pairwise(starts.tolist()))


def _as_frame(records: pa.Table) -> "pd.DataFrame":
    """Records as a DataFrame, in which steps are text as the language writes them."""
    return pa.table(
        {name: flattened(name, records[name].combine_chunks()) for name in records.column_names}
    ).to_pandas()


def _terminal_columns(
    results: SequencePatterns | SequenceRules, figures: Sequence[str]
) -> dict[str, list[Any]]:
    """Some figures of each result, its verdict unless all were simply kept, and then its text."""
    objects, records = list(results), sequence_records(results.table).to_pydict()
    columns = {_HEADINGS.get(name, name): records[name] for name in figures}
    if "pruned" in records.get("status", ()):
        columns["status"] = records["status"]
    if any(records.get("safeguard", ())):
        columns["safeguard"] = records["safeguard"]
    return columns | {results.NOUN.removeprefix("sequential "): list(map(str, objects))}
