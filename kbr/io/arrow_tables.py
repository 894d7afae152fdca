"""Parquet and JSON files, and folders of them as Spark saves them, as Arrow tables."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa

from kbr.core.arrow import arrow_file
from kbr.io.data.cells import spell_cell
from kbr.io.source import Source, with_line_feeds
from kbr.messages.errors import InputError
from kbr.messages.text import listed

_COMMENTS = ("#", "//", "```")
_FIRST_OBJECT = re.compile(r"(?:\s*+(?:#|//|```).*+)*+\s*+\[?\s*+")
_BLOCK_BYTES = 1 << 23


@contextmanager
def parquet_file(part: Source) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(part.path if part.path and not part.compression else arrow_file(part.data)) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{part.name} cannot be read as Parquet: {error}") from None


def read_parquet(source: Source) -> pa.Table:
    tables = []
    for part in source.parts:
        with parquet_file(part) as file:
            tables.append(with_folder_columns(file.read(), part))
        require_same_columns(source.parts[0].name, tables[0].column_names, part.name, tables[-1].column_names)
    return _joined(tables, source)


def read_json(source: Source) -> pa.Table:
    """Objects, one to a line or all in an array; or an array of baskets."""
    return _joined([with_folder_columns(_json_table(part), part) for part in source.parts], source)


def first_object(head: str) -> dict[str, Any]:
    """Of JSON that may be cut short; empty if it has none."""
    with suppress(ValueError, RecursionError):
        first = json.JSONDecoder().raw_decode(head, _FIRST_OBJECT.match(head).end())[0]  # type: ignore[union-attr]
        return first if isinstance(first, dict) else {}
    return {}


def with_folder_columns(table: pa.Table, part: Source) -> pa.Table:
    for name, value in part.folder_columns:
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(table)))
    return table


def require_same_columns(one: str, columns: Sequence[str], other: str, others: Sequence[str]) -> None:
    if columns != others:
        raise InputError(
            f"{one} holds {listed(columns, 12)}, but {other} holds {listed(others, 12)}. "
            "Give every part the same columns in the same order."
        )


def arrow_column(values: Any) -> pa.Array:
    """A list or a pandas column: values of one type as they are, and a mixture as text."""
    try:
        return pa.table([values], names=["cells"])["cells"].combine_chunks()
    except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
        texts = (None if value is None else str(value).encode(errors="replace") for value in values)
        return pa.array(texts, pa.string())


def _joined(tables: list[pa.Table], source: Source) -> pa.Table:
    try:
        return pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    except pa.ArrowException as error:
        raise InputError(f"The parts of {source.name} do not fit together: {error}.") from None


def _json_table(part: Source) -> pa.Table:
    from pyarrow import json as arrow_json

    # Arrow reads strict JSON Lines whose fields keep their types, but respells text like a date.
    with suppress(pa.ArrowException):
        lines = arrow_file(part.text.encode(errors="replace"))
        table = arrow_json.read_json(lines, arrow_json.ReadOptions(block_size=_BLOCK_BYTES))
        if not any("timestamp[" in str(kind) for kind in table.schema.types):
            return table
    records = list(_records(with_line_feeds(part.text), part.name))
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({name: arrow_column([record.get(name) for record in records]) for name in names})


def _records(text: str, name: str) -> Iterator[dict[str, Any]]:
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    arrays = ((n, f"[{line.removesuffix(',')}]") for n, line in lines if not line.startswith(_COMMENTS))
    for line, array in [(1, text)] if text.lstrip().startswith("[") else arrays:
        try:
            records = json.loads(array)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}: line {line + getattr(error, 'lineno', 1) - 1:,} is not JSON."
            ) from None
        if array is text and all(isinstance(record, list) for record in records):
            records = [{"items": list(map(spell_cell, basket))} for basket in records]
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f"{name}: line {line:,} holds something other than objects.")
        yield from records
