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
_BEFORE_FIRST_OBJECT = re.compile(r"(?>(?:\s*+(?:#|//|```).*+)*)\s*+\[?\s*+")
_BLOCK_BYTES = 1 << 23
# What Python's `splitlines` breaks at, but JSON lets stand.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def read_json(source: Source) -> pa.Table:
    """Read JSON as a table. It may have an object on each line, an array of objects, or one of baskets."""
    return concatenated([with_folder_columns(_json_table(part), part) for part in source.parts], source)


def first_object(head: str) -> dict[str, Any]:
    """The first object in the start of a JSON file, or an empty one if no whole object is there."""
    preamble = _BEFORE_FIRST_OBJECT.match(head)
    try:
        first, _ = json.JSONDecoder().raw_decode(head, preamble.end() if preamble else 0)
    except (ValueError, RecursionError):
        return {}
    return first if isinstance(first, dict) else {}


def _json_table(part: Source) -> pa.Table:
    """Read one JSON file with Arrow if it is strict JSON Lines, or else with Python's parser."""
    from pyarrow import json as arrow_json

    with suppress(pa.ArrowException):
        file = arrow_file(part.text.encode(errors="replace"))
        table = arrow_json.read_json(file, arrow_json.ReadOptions(block_size=_BLOCK_BYTES))
        # Arrow turns text that looks like a date into a timestamp, which would print differently.
        if not any("timestamp[" in str(kind) for kind in table.schema.types):
            return table
    records = list(_records(with_line_feeds(part.text), part.name))
    names = dict.fromkeys(name for record in records for name in record)
    return pa.table({name: arrow_column([record.get(name) for record in records]) for name in names})


def _records(text: str, name: str) -> Iterator[dict[str, Any]]:
    """The objects of one JSON array, or of JSON Lines with comments. A basket becomes `{"items": [...]}`."""
    if text.lstrip().startswith("["):
        values = _parse_array(text, name, 1)
        if all(isinstance(value, list) for value in values):
            values = [{"items": list(map(format_cell, basket))} for basket in values]
        yield from _require_objects(values, name, 1)
        return
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line.startswith(_COMMENTS):
            values = _parse_array(f"[{line.removesuffix(',')}]", name, number)
            yield from _require_objects(values, name, number)


def _parse_array(text: str, name: str, first_line: int) -> list[Any]:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f"{name}: line {line:,} is not JSON.") from None


def _require_objects(values: list[Any], name: str, line: int) -> list[dict[str, Any]]:
    if not all(isinstance(value, dict) for value in values):
        raise InputError(f"{name}: line {line:,} holds something other than objects.")
    return values


def write_jsonl(batches: Batches, stream: BinaryIO) -> None:
    stream.writelines(batches.map(_objects))


def _objects(columns: dict[str, pa.Array]) -> pa.Buffer:
    """A batch of rows as JSON objects, one to a line."""
    return lines(*_object_parts(columns))


def _object_parts(columns: dict[str, pa.Array]) -> list[pa.Array | str]:
    """The pieces of text that make a JSON object of each row, when they are run together."""
    parts: list[pa.Array | str] = []
    for name, column in columns.items():
        opening = ", " if parts else "{"
        parts += [f"{opening}{_quoted(name)}: ", _json(column)]
    return [*parts, "}"]


def _json(column: pa.Array) -> pa.Array:
    """Each value of a column as JSON text."""
    return _json_or_null(column).fill_null(literal("null"))


def _json_or_null(column: pa.Array) -> pa.Array:
    """Each value of a column as JSON text, or an Arrow null where JSON would have `null`."""
    if pa.types.is_dictionary(column.type):
        return by_value(_json, column)
    if is_list(column.type):
        return joined("[", joined_lists(column, _json, ", "), "]")
    if pa.types.is_struct(column.type) and column.type.num_fields:
        fields = dict(zip((field.name for field in column.type), column.flatten(), strict=True))
        return only_where(column.is_valid(), joined(*_object_parts(fields)))
    if pa.types.is_floating(column.type):  # JSON has neither NaN nor infinity
        return as_text(only_where(pc.is_finite(column), column))
    if is_number(column.type) or pa.types.is_boolean(column.type):
        return as_text(column)
    return each_text(_quoted, column)


def _quoted(text: str) -> str:
    """Text as a JSON string that stays on one line for any reader."""
    quoted = json.dumps(text, ensure_ascii=False)
    return quoted if quoted.isascii() else quoted.translate(_LINE_BREAKS)
