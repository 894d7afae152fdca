"""Reading back the sequential patterns and rules that kbr saved as a table."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from kbr.core.dataset import Reading
from kbr.core.gaps import NO_GAP_LIMIT, Duration, GapLimit
from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.sequences import PatternTable, SequenceData, SequenceRuleTable, edges_of_patterns
from kbr.core.vocabulary import Vocabulary
from kbr.io.data.delimited import table_plan
from kbr.io.data.dialects import Dialect, sniff
from kbr.io.data.headers import unique_names
from kbr.io.formats import format_of, source_of
from kbr.io.rules.delimited import table_of
from kbr.io.rules.figures import parse_measure
from kbr.io.source import Source
from kbr.io.tables.jsonl import first_object, read_json
from kbr.io.tables.parquet import parquet_file, read_parquet
from kbr.io.tables.text import as_text, flattened
from kbr.knowledge.reading import parse_items
from kbr.knowledge.sequence_text import Steps, WrittenSequence
from kbr.messages.errors import InputError, KnowledgeError
from kbr.messages.notes import spelled
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Ratios

_SIDES = ("earlier", "later")
_MEASURES_OF_RULES, _MEASURES_OF_PATTERNS = ("count", "support", "confidence", "lift"), ("count", "support")
_MOST_TITLE_LINES = 10
_WHOLE_NUMBER = re.compile(r"(\d+)(?:[.,]0+)?")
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
    match format_of(file):
        case "parquet":
            with parquet_file(file.parts[0]) as parquet:
                is_saved = _is_header(parquet.schema_arrow.names)
            return of_records(read_parquet(file), file.name) if is_saved else None
        case "jsonl" if _is_header(first_object(file.glance())):
            return of_records(read_json(file), file.name)
        case "csv" | "xlsx" as format:
            start = file.text if format == "xlsx" else file.glance()
            if dialect := _from_header_on(sniff(start, file.suffix, file.separator(options.separator))):
                return _of_text(file, dialect)
    return None


def _of_text(file: Source, dialect: Dialect) -> SavedSequences:
    """From a text, in which no row may be skipped: an audit vouches for all that the file shows."""
    cells = table_plan(dialect).cells(file, file.name).noting(*file.notes)
    if lines := [line for note in cells.notes for line in note.examples]:
        raise InputError(f"{file.name}:{lines[0]}: the line does not fit the header.")
    saved = of_records(table_of(cells), file.name)
    return replace(saved, reading=replace(saved.reading, notes=spelled(cells.notes)))


def _from_header_on(dialect: Dialect) -> Dialect | None:
    """The dialect without any lines above a header of patterns or rules. None if there is no such header."""
    for titles, line in enumerate(dialect.sample[: _MOST_TITLE_LINES + 1]):
        if _is_header(line.cells):
            return dialect._replace(sample=dialect.sample[titles:])
    return None


def _is_header(names: Iterable[str]) -> bool:
    columns = set(map(_column_name, names))
    has_rules = not columns.isdisjoint(_SIDES) and len(columns.intersection(_MEASURES_OF_RULES)) > 1
    return has_rules or {"pattern", "support"} <= columns


def _column_name(written: str) -> str:
    """`max_gap`, also for `Max Gap`."""
    return "_".join(re.findall(r"[^\W_]+", written.lower()))


def of_records(table: pa.Table, name: str) -> SavedSequences:
    """From the table that `sequence_records` made, or from that table as text."""
    table = table.rename_columns(unique_names(list(map(_column_name, table.column_names))))
    are_rules = not set(table.column_names).isdisjoint(_SIDES)
    sides = _SIDES if are_rules else ("pattern",)
    names = _MEASURES_OF_RULES if are_rules else _MEASURES_OF_PATTERNS
    if lacking := [each for each in (*sides, *names) if each not in table.column_names]:
        raise InputError(f"{name} holds saved sequences, but lacks the column {listed(lacking)}.")

    def texts(column: str) -> list[str | None]:
        return as_text(flattened(column, table[column].combine_chunks())).to_pylist()

    step_of = cache(parse_items)
    steps = []
    for number, parts in enumerate(zip(*map(texts, sides), strict=True), 1):
        if not all(parts):
            raise InputError(f"{name}: a side of row {number:,} is empty.")
        try:
            steps.append(tuple(step_of(step) for part in parts for step in _BETWEEN_STEPS.split(part)))
        except KnowledgeError:
            raise InputError(
                f"{name}: row {number:,} has {listed(list(map(repr, parts)))}, where it needs steps such as "
                "`[a], [b]; [c]`."
            ) from None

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
            if not (whole := _WHOLE_NUMBER.fullmatch(text)):
                raise ValueError(f"its max_gap is {text!r}, not a whole number.")
            limit = limit._replace(steps=int(whole[1]) + 1)
        elif text:
            limit = limit._replace(time=Duration.parse(text))
    return limit


def is_regular_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).expanduser().is_file()
