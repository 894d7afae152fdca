"""JSON, which kbr writes as an object on each line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_file
from kbr.io.data.cells import format_cell
from kbr.io.source import Source, with_line_feeds
from kbr.io.tables.batches import Batches
from kbr.io.tables.parts import arrow_column, concatenated, with_folder_columns
from kbr.io.tables.text import (
    as_text,
    by_value,
    each_text,
    is_list,
    is_number,
    joined,
    joined_lists,
    lines,
    literal,
    only_where,
)
from kbr.messages.errors import InputError

_COMMENTS = ("#", "//", "```")
_FIRST_OBJECT = re.compile(r"(?:\s*+(?:#|//|```).*+)*+\s*+\[?\s*+")
_BLOCK_BYTES = 1 << 23
# What Python's `splitlines` breaks at, but JSON lets stand.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def read_json(source: Source) -> pa.Table:
    """Objects, one to a line or all in an array; or an array of baskets."""
    return concatenated([with_folder_columns(_json_table(part), part) for part in source.parts], source)


def first_object(head: str) -> dict[str, Any]:
    """Of JSON that may be cut short; empty if it has none."""
    with suppress(ValueError, RecursionError):
        first = json.JSONDecoder().raw_decode(head, _FIRST_OBJECT.match(head).end())[0]  # type: ignore[union-attr]
        return first if isinstance(first, dict) else {}
    return {}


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
            records = [{"items": list(map(format_cell, basket))} for basket in records]
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f"{name}: line {line:,} holds something other than objects.")
        yield from records


def write_jsonl(batches: Batches, stream: BinaryIO) -> None:
    stream.writelines(batches.map(_objects))


def _objects(columns: dict[str, pa.Array]) -> pa.Buffer:
    parts: list[pa.Array | str] = []
    for name, column in columns.items():
        parts += [f"{', ' if parts else '{'}{_quoted(name)}: ", _json(column)]
    return lines(*parts, "}")


def _json(column: pa.Array) -> pa.Array:
    return _json_or_null(column).fill_null(literal("null"))


def _json_or_null(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return by_value(_json, column)
    if is_list(column.type):
        return joined("[", joined_lists(column, _json, ", "), "]")
    if pa.types.is_floating(column.type):  # JSON has neither NaN nor infinity
        return as_text(only_where(pc.is_finite(column), column))
    if is_number(column.type) or pa.types.is_boolean(column.type):
        return as_text(column)
    return each_text(_quoted, column)


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted if quoted.isascii() else quoted.translate(_LINE_BREAKS)
