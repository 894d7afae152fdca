"""Rules as JSON objects: one to a line, or all in an array."""

import json
import re
from pathlib import Path
from typing import Any

import pyarrow as pa

from kbr.core.items import Item
from kbr.io.data.dialects import with_line_feeds
from kbr.io.rules.assembly import Draft
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.sides import Sides
from kbr.io.rules.tables import arrow_column, is_rule_table, read_table
from kbr.io.source import Source

_COMMENTS = ("#", "//", "```")
_FIRST_OBJECT = re.compile(r"(?:\s*+(?:#|//|```).*+)*+\s*+(\[)?\s*+(?=\{)")
_BLOCK_BYTES = 1 << 23


def is_json(text: str) -> bool:
    try:
        start = _FIRST_OBJECT.match(text)
        first = json.JSONDecoder().raw_decode(text, start.end())[0] if start else {}
    except (ValueError, RecursionError):
        return False
    return is_rule_table(list(first), list(first.values()))


def has_no_lines(source: Source) -> bool:
    """JSON Lines has no header, so this is how no rules are saved."""
    return (
        source.suffix in (".jsonl", ".ndjson")
        and bool(source.path)
        and not Path(source.location).stat().st_size
    )


def no_rules() -> Draft:
    return Draft("kbr", Sides.of_objects([], [], Item._make), notes=("The file is empty.",))


def read_json(source: Source) -> Draft:
    if (table := _regular_table(source.data if source.encoding == "utf-8" else source.text.encode())) is None:
        records = _records(with_line_feeds(source.text))
        names = dict.fromkeys(name for record in records for name in record)
        table = pa.table({name: arrow_column([record.get(name) for record in records]) for name in names})
    return read_table(table)


def _regular_table(lines: bytes) -> pa.Table | None:
    """Arrow reads strict JSON Lines whose fields keep their types, but respells text like a date."""
    from pyarrow import json as arrow_json

    try:
        table = arrow_json.read_json(pa.BufferReader(lines), arrow_json.ReadOptions(block_size=_BLOCK_BYTES))
    except pa.ArrowException:
        return None
    return None if any("timestamp[" in str(kind) for kind in table.schema.types) else table


def _records(text: str) -> list[dict[str, Any]]:
    if text.lstrip().startswith("["):
        return _objects(text, 1)
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    filled = ((number, line) for number, line in lines if not line.startswith(_COMMENTS))
    return [record for number, line in filled for record in _objects(f"[{line.removesuffix(',')}]", number)]


def _objects(array: str, first_line: int) -> list[dict[str, Any]]:
    try:
        records = json.loads(array)
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"line {first_line + getattr(error, 'lineno', 1) - 1:,} is not JSON.") from None
    if not all(isinstance(record, dict) for record in records):
        raise MalformedError(f"line {first_line:,} holds something other than objects.")
    return records
