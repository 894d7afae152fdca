"""JSON Lines: an object for each row."""

import json
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from kbr.io.writers.batches import Batches
from kbr.io.writers.text import (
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

# What Python's `splitlines` breaks at, but JSON lets stand.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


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
