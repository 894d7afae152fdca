"""Which reader a file or an object needs, if it holds rules at all."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyarrow as pa

from kbr.core.rules import RuleTable
from kbr.io.data.dialects import with_line_feeds
from kbr.io.data.workbooks import as_csv, is_parquet, is_workbook, read_parquet, read_sheet
from kbr.io.rules.assembly import Draft, assemble
from kbr.io.rules.delimited import is_delimited, may_be_sheet, read_delimited, restored
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.language import is_language, read_language
from kbr.io.rules.pmml import is_pmml, read_pmml
from kbr.io.rules.records import has_no_lines, is_json, no_rules, read_json
from kbr.io.rules.spmf import is_spmf, read_spmf
from kbr.io.rules.tables import is_rule_table, read_frame, read_table, side_columns
from kbr.io.rules.weka import is_weka, read_weka
from kbr.io.source import Source
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

Reader = Callable[[], Draft]

_HEAD = 1 << 16  # the characters that say what a file is
_HEAD_ROWS = 50


def holds_rules(source: object, options: ReadOptions | None = None) -> bool:
    """Whether a path, a `Source` or a table in memory holds rules. It looks only at the start."""
    options = options or ReadOptions()
    return _reader(_opened(source, options), options, insist=False) is not None


def read_rules(source: object, options: ReadOptions | None = None) -> RuleTable:
    """The rules in their own order, with the measures and other columns that they came with."""
    options = options or ReadOptions()
    source = _opened(source, options)
    name, path = (
        (source.name, source.path) if isinstance(source, Source) else (f"the {type(source).__name__}", None)
    )
    try:
        if (reader := _reader(source, options, insist=True)) is None:
            raise MalformedError("it is neither a file nor a table.")
        return assemble(reader(), name, path, options.case)
    except MalformedError as error:
        raise InputError(f"Cannot read rules from {name}: {error}") from None


def _opened(source: object, options: ReadOptions) -> object:
    return Source.of(source, options.encoding) if isinstance(source, str | os.PathLike) else source


def _reader(source: Any, options: ReadOptions, insist: bool) -> Reader | None:
    """One who `insist`s gets the reader of tables for whatever is in doubt, and it says what is missing."""
    if isinstance(source, Source):
        return _file_reader(source, options, insist)
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        names = list(source.columns)
        if insist or (side_columns(names) and is_rule_table(names, next(iter(source[:1].to_numpy()), None))):
            return lambda: read_frame(source)
        return None
    is_table = hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns")  # and not a stream
    if is_table and (insist or (side_columns(_names(source)) and _starts_with_rule(pa.table(source[:1])))):
        return lambda: read_table(pa.table(source))
    return None


def _file_reader(source: Source, options: ReadOptions, insist: bool) -> Reader | None:
    if has_no_lines(source):
        return no_rules
    if is_parquet(source):
        return (lambda: read_table(read_parquet(source))) if insist or _is_rule_parquet(source) else None
    if is_workbook(source):
        return _sheet_reader(source, options, insist) if insist or may_be_sheet(source.data) else None
    if is_pmml(source.data[:_HEAD]):
        return lambda: read_pmml(source.data)
    head = with_line_feeds(source.text[:_HEAD])
    if is_json(head):
        return lambda: read_json(source)
    if source.suffix == ".kbr" or is_language(head):
        return lambda: read_language(with_line_feeds(source.text), source.name)
    if is_spmf(with_line_feeds(source.text) if head.lstrip().startswith(("@ITEM", "@CONVERTED")) else head):
        return lambda: read_spmf(with_line_feeds(source.text))
    if is_weka(head):
        return lambda: read_weka(with_line_feeds(source.text))
    if insist or is_delimited(head, options.separator):
        return lambda: restored(read_delimited(source.text, source.name, options.separator))
    return None


def _sheet_reader(source: Source, options: ReadOptions, insist: bool) -> Reader | None:
    rows, notes = read_sheet(source, options.sheet)

    def read() -> Draft:
        draft = read_delimited(as_csv(rows), source.name, ",")
        return replace(draft, notes=(*notes, *draft.notes))

    return read if insist or is_delimited(as_csv(rows[:_HEAD_ROWS]), ",") else None


def _names(table: Any) -> list[str]:
    return table.column_names if hasattr(table, "column_names") else list(table.columns)


def _starts_with_rule(table: pa.Table | pa.RecordBatch) -> bool:
    first = [column[0].as_py() for column in table.columns] if table.num_rows else None
    return is_rule_table(table.column_names, first)


def _is_rule_parquet(source: Source) -> bool:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(source.data))
        schema = file.schema_arrow
        return bool(side_columns(schema.names)) and _starts_with_rule(
            next(file.iter_batches(1), schema.empty_table())
        )
    except (pa.ArrowException, OSError):  # the reader of data will say what is wrong
        return False
