"""Reading back the sequential patterns and rules that kbr saved as a table."""

import csv
import os
import re
from dataclasses import dataclass
from functools import cache
from io import StringIO
from pathlib import Path

import numpy as np
import pyarrow as pa

from kbr.core.dataset import Reading
from kbr.core.gaps import NO_GAP_LIMIT, Duration, GapLimit
from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.sequences import PatternTable, SequenceData, SequenceRuleTable, edges_of_patterns
from kbr.core.vocabulary import Vocabulary
from kbr.io.data.dialects import sniff
from kbr.io.formats import format_of, source_of
from kbr.io.rules.figures import parse_measure
from kbr.io.source import Source
from kbr.io.tables.jsonl import first_object, read_json
from kbr.io.tables.parquet import parquet_file, read_parquet
from kbr.io.tables.text import as_text, flattened
from kbr.knowledge.reading import parse_items
from kbr.knowledge.sequence_text import Steps, WrittenSequence
from kbr.messages.errors import InputError
from kbr.messages.text import counted
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Ratios

_RULE_COLUMNS = {"earlier", "later", "count", "support", "confidence", "lift"}
_PATTERN_COLUMNS = {"pattern", "count", "support"}
_BETWEEN_STEPS = re.compile(r"(?<=\]);\s*(?=\[)")  # A name never holds a bare `[`.


@dataclass(frozen=True, eq=False)
class SavedSequences:
    """Patterns or rules apart from the log that they came from, with their old figures."""

    steps: list[Steps]
    are_rules: bool
    limit: GapLimit
    measures: dict[str, Ratios]  # count and support, and for rules confidence and lift
    reading: Reading
    statuses: list[str | None] | None = None  # what a pruning made of each, if the file says

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, row: int) -> WrittenSequence:
        return WrittenSequence(self.steps[row], self.are_rules, self.limit)

    @property
    def items(self) -> list[Item]:
        return list(dict.fromkeys(item for steps in self.steps for step in steps for item in step))

    @property
    def case_count(self) -> int:
        """The size of the log that they were mined from."""
        counts, supports = self.measures["count"], self.measures["support"]
        return round(counts.sum() / supports.sum()) if supports.sum() > 0 else 0

    def edges(self, vocabulary: Vocabulary) -> Ragged:
        """The rows of edges, in a vocabulary that has all the `items`."""
        return edges_of_patterns([self[row].ids(vocabulary) for row in range(len(self))])

    def with_old_figures(self, log: SequenceData) -> SequenceRuleTable:
        """Saved rules as a table over the vocabulary of `log`, with the figures that they were saved with."""
        counts, confidences = self.measures["count"], self.measures["confidence"]
        patterns = PatternTable(log, self.edges(log.vocabulary), counts.astype(np.int64), limit=self.limit)
        earlier_counts = np.rint(counts / np.where(confidences > 0, confidences, 1)).astype(np.int64)
        return SequenceRuleTable(patterns, earlier_counts, self.measures["lift"])


def saved_sequences(source: object, options: ReadOptions) -> SavedSequences | None:
    """The patterns or rules in a file, or None if it is no such file. A pipe is not looked into."""
    if isinstance(source, SavedSequences):
        return source
    file = source_of(source, options.encoding, options.sheet) if is_regular_file(source) else None
    if not isinstance(file, Source) or options.layout not in (None, "rules"):
        return None
    names = {name.strip().lower() for name in _header(file)}
    if not (names >= _RULE_COLUMNS or names >= _PATTERN_COLUMNS):
        return None
    return of_records(_table(file), file.name)


def of_records(table: pa.Table, name: str) -> SavedSequences:
    """From the table that `sequence_records` made, or from that table as text."""
    table = table.rename_columns([column.strip().lower() for column in table.column_names])

    def texts(column: str) -> list[str | None]:
        return as_text(flattened(column, table[column].combine_chunks())).to_pylist()

    are_rules = "later" in table.column_names
    sides = zip(*map(texts, ("earlier", "later") if are_rules else ("pattern",)), strict=True)
    step_of = cache(parse_items)
    steps = []
    for number, parts in enumerate(sides, 1):
        if not all(parts):
            raise InputError(f"{name}: a side of row {number:,} is empty.")
        steps.append(tuple(step_of(step) for part in parts for step in _BETWEEN_STEPS.split(part)))

    names = ("count", "support", "confidence", "lift") if are_rules else ("count", "support")
    try:
        measures = {each: parse_measure(each, table[each].combine_chunks()) for each in names}
        limits = {
            column: set(texts(column)) for column in ("max_gap", "within") if column in table.column_names
        }
        limit = _limit_of(limits)
    except (InputError, ValueError) as error:
        raise InputError(f"Cannot read {name}: {error}") from None
    if np.isnan(measures["count"] + measures["support"]).any():
        raise InputError(f"Cannot read {name}: a count or a support is missing.")
    summary = counted(len(steps), "sequential rule" if are_rules else "sequential pattern")
    statuses = texts("status") if "status" in table.column_names else None
    return SavedSequences(steps, are_rules, limit, measures, Reading(name, "rules", summary), statuses)


def _limit_of(values: dict[str, set[str | None]]) -> GapLimit:
    """The one limit on gaps that the columns `max_gap` and `within` give, from their distinct values."""
    limit = NO_GAP_LIMIT
    for column, distinct in values.items():
        if len(distinct) > 1:
            raise ValueError(
                f"its rows differ in {column}. Keep the results of each run in a file of their own."
            )
        text = next(iter(distinct), None)
        if text and column == "max_gap":
            limit = limit._replace(steps=int(text) + 1)
        elif text:
            limit = limit._replace(time=Duration.parse(text))
    return limit


def _header(file: Source) -> list[str]:
    match format_of(file):
        case "parquet":
            with parquet_file(file.parts[0]) as parquet:
                return parquet.schema_arrow.names
        case "jsonl":
            return list(first_object(file.glance()))
        case "csv":
            start = file.glance()
        case "xlsx":
            start = file.text
        case _:
            return []
    return re.findall(r"\w+", start.lstrip().partition("\n")[0])


def _table(file: Source) -> pa.Table:
    match format_of(file):
        case "parquet":
            return read_parquet(file)
        case "jsonl":
            return read_json(file)
    separator = sniff(file.text.lstrip().partition("\n")[0]).separator
    header, *rows = (row for row in csv.reader(StringIO(file.text, ""), delimiter=separator) if any(row))
    if any(len(row) != len(header) for row in rows):
        raise InputError(f"{file.name} has a line that does not fit its header.")
    return pa.table(
        {name: pa.array([row[place] for row in rows], pa.string()) for place, name in enumerate(header)}
    )


def is_regular_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).expanduser().is_file()
