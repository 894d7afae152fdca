"""Which reader a file or an object needs, if it holds rules at all."""

import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import pyarrow as pa

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.io.formats import format_of, source_of
from kbr.io.rules.assembly import RawRules, assemble
from kbr.io.rules.delimited import is_delimited, read_delimited, without_apostrophes
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.language import read_language
from kbr.io.rules.pmml import read_pmml
from kbr.io.rules.sides import RawSides
from kbr.io.rules.spmf import read_spmf
from kbr.io.rules.tables import is_rule_table, read_frame, read_table, side_columns
from kbr.io.rules.weka import read_weka
from kbr.io.source import Source, with_line_feeds
from kbr.io.tables.jsonl import first_object, read_json
from kbr.io.tables.parquet import parquet_file, read_parquet
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

Reader = Callable[[], RawRules]


def holds_rules(source: object, options: ReadOptions | None = None) -> bool:
    """Whether a path, a `Source` or a table in memory holds rules. It looks only at the start."""
    options = options or ReadOptions()
    return _reader(source_of(source, options.encoding, options.sheet), options, insist=False) is not None


def read_rules(source: object, options: ReadOptions | None = None, names: Collection[Item] = ()) -> RuleTable:
    """The rules in their own order, with the measures and other columns that they came with.

    `names` are items known elsewhere, for a format that does not mark where a name ends.
    """
    return read_rules_and_cells(source, options or ReadOptions(), names)[0]


def read_rules_and_cells(
    source: object, options: ReadOptions, names: Collection[Item] = ()
) -> tuple[RuleTable, dict[str, pa.Array]]:
    """As `read_rules`, with the columns beside the rules as they were saved, earlier verdicts included."""
    source = source_of(source, options.encoding, options.sheet)
    if isinstance(source, Source):
        name, path, notes = source.name, source.path, source.notes
    else:
        name, path, notes = f"the {type(source).__name__}", None, ()
    try:
        if (reader := _reader(source, options, insist=True, names=names)) is None:
            raise MalformedError("it is neither a file nor a table.")
        raw = reader()
        return assemble(replace(raw, notes=(*notes, *raw.notes)), name, path, options.case), raw.columns
    except MalformedError as error:
        raise InputError(f"Cannot read rules from {name}: {error}") from None


def _reader(source: Any, options: ReadOptions, insist: bool, names: Collection[Item] = ()) -> Reader | None:
    """The function that reads the rules of a file or a table, or None if it seems to hold something else.

    With `insist`, a doubtful table gets a reader too, whose error then says what the table lacks.
    """
    if isinstance(source, Source):
        return _file_reader(source, options, insist, names)
    if "pandas" in sys.modules and isinstance(source, sys.modules["pandas"].DataFrame):
        if insist or _is_rule_frame(source):
            return lambda: read_frame(source)
        return None
    is_arrow_table = hasattr(source, "__arrow_c_stream__") and hasattr(source, "columns")
    if is_arrow_table and (insist or _is_rule_arrow_table(source)):
        return lambda: read_table(pa.table(source))
    return None


def _file_reader(
    source: Source, options: ReadOptions, insist: bool, names: Collection[Item]
) -> Reader | None:
    """The reader for a file, by its format. A format that can also hold data must start with a rule."""
    match format_of(source):
        case "parquet":
            return _parquet_reader(source, insist)
        case "jsonl":
            return _json_reader(source, insist)
        case "pmml":
            return lambda: read_pmml(source.data)
        case "kbr":
            return lambda: read_language(with_line_feeds(source.text), source.name)
        case "spmf":
            return lambda: read_spmf(with_line_feeds(source.text), names)
        case "weka":
            return lambda: read_weka(with_line_feeds(source.text))
        case "xlsx" if insist or is_delimited(source.text, ","):
            return lambda: read_delimited(source.text, source.name, ",")
        case _ if insist or is_delimited(source.glance(), options.separator):
            return lambda: without_apostrophes(read_delimited(source.text, source.name, options.separator))
    return None


def _parquet_reader(source: Source, insist: bool) -> Reader | None:
    if insist or _is_rule_parquet(source):
        return lambda: read_table(read_parquet(source))
    return None


def _json_reader(source: Source, insist: bool) -> Reader | None:
    if not source.glance():  # JSON Lines has no header, so this is how no rules are saved.
        no_sides = RawSides.of_objects([], [], Item._make)
        return lambda: RawRules("kbr", no_sides, notes=("The file is empty.",))
    first = first_object(source.glance())
    if insist or is_rule_table(list(first), list(first.values())):
        return lambda: read_table(read_json(source))
    return None


def _is_rule_frame(frame: Any) -> bool:
    header = list(frame.columns)
    return bool(side_columns(header)) and is_rule_table(header, next(iter(frame[:1].to_numpy()), None))


def _is_rule_arrow_table(table: Any) -> bool:
    """Whether a table of Arrow's, or of a library such as Polars that converts to one, holds rules."""
    names = table.column_names if hasattr(table, "column_names") else list(table.columns)
    return bool(side_columns(names)) and _starts_with_rule(pa.table(table[:1]))


def _starts_with_rule(table: pa.Table | pa.RecordBatch) -> bool:
    first = [column[0].as_py() for column in table.columns] if table.num_rows else None
    return is_rule_table(table.column_names, first)


def _is_rule_parquet(source: Source) -> bool:
    with parquet_file(source.parts[0]) as file:
        schema = file.schema_arrow
        if not side_columns(schema.names):
            return False
        return _starts_with_rule(next(file.iter_batches(1), schema.empty_table()))
