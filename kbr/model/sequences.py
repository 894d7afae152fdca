"""Sequences of item sets: the data, the patterns found in them, and the options of both."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from kbr.model.arrays import Counts, Selection
from kbr.model.dataset import Dataset, Reading
from kbr.model.inference import Inference, inference_of
from kbr.model.options import Options, SearchOptions, option
from kbr.model.ragged import Ragged
from kbr.model.read_options import DecimalMark, ReadOptions
from kbr.model.vocabulary import Case, Vocabulary

SequenceLayout = Literal["spmf", "events", "fasta", "lines"]
DateOrder = Literal["day-first", "month-first", "year-first"]


def _as_for_tables(name: str) -> Any:
    return next(field(default=s.default, metadata=s.metadata) for s in fields(ReadOptions) if s.name == name)


@dataclass(frozen=True, kw_only=True)
class SequenceOptions(SearchOptions):
    kind: Literal["closed", "frequent"] = option("closed", "Which patterns to list.")
    max_gap: int | None = option(None, "Most steps to skip at a time; 0 means adjacent.", "N", least=0)


@dataclass(frozen=True, kw_only=True)
class SequenceReadOptions(Options):
    layout: SequenceLayout | None = option(None, "How the input is laid out, where the file does not say.")
    id_column: str | None = option(None, "In an event log, the column that names the sequence.", "COLUMN")
    time_column: Sequence[str] = option(
        (), "The column of times; twice for a date and a clock time.", "COLUMN"
    )
    item_column: str | None = option(None, "In an event log, the column that names the item.", "COLUMN")
    date_order: DateOrder | None = option(None, "How to read a date such as 01/02/2024.")
    encoding: str = _as_for_tables("encoding")
    separator: str | None = _as_for_tables("separator")
    decimal: DecimalMark | None = _as_for_tables("decimal")
    sheet: str | None = _as_for_tables("sheet")
    missing: Sequence[str] | None = _as_for_tables("missing")
    case: Case | None = _as_for_tables("case")

    @property
    def names_columns(self) -> bool:
        return bool(self.time_column) or self.id_column is not None or self.item_column is not None

    @property
    def for_cells(self) -> ReadOptions:
        """What the readers of tables need to know."""
        shared = ("encoding", "separator", "decimal", "sheet", "missing", "case")
        return ReadOptions(layout="table", **{name: getattr(self, name) for name in shared})


@dataclass(frozen=True, eq=False)
class SequenceData:
    """Sequence `s` is the steps from `starts[s]` up to `starts[s + 1]`. A step is a set, maybe empty."""

    vocabulary: Vocabulary
    steps: Ragged
    starts: Counts
    reading: Reading

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def baskets(self) -> Dataset:
        """Each sequence as the set of its items."""
        rows = Ragged(self.steps.offsets[self.starts], self.steps.values)
        return Dataset(self.vocabulary, rows.as_sets(), self.reading)


@dataclass(frozen=True, eq=False)
class PatternTable:
    """Sequential patterns in sort order, and the sequences that hold each.

    A pattern is a row of *edges*: `2 * item` opens a step, and `2 * item + 1` joins the step before it.
    """

    data: SequenceData
    edges: Ragged
    counts: Counts

    def __len__(self) -> int:
        return self.edges.size

    def take(self, patterns: Selection) -> "PatternTable":
        return replace(self, edges=self.edges.take(patterns), counts=self.counts[patterns])

    def inference(self) -> Inference:
        items = Ragged(self.edges.offsets, self.edges.values >> 1)
        return inference_of(self.data.baskets, items.as_sets(), self.counts)


def steps_of(edges: Ragged) -> tuple[Ragged, Counts]:
    """Rows of edges as their steps, and the first step of each row."""
    offsets = np.append(np.flatnonzero(edges.values & 1 == 0), len(edges.values))
    steps = Ragged(offsets, edges.values >> 1)
    return steps, np.searchsorted(offsets, edges.offsets)
