"""CSV and TSV. Arrow reads a regular file, and the reader of data any other.

What kbr writes is safe to open in a spreadsheet.
"""

import csv
import io
import re
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from kbr.core.arrow import arrow_file, arrow_strings
from kbr.io.data.cells import Cells
from kbr.io.data.delimited import table_plan
from kbr.io.data.dialects import SEPARATORS, Dialect, sniff
from kbr.io.rules.assembly import Draft
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.figures import measure_name
from kbr.io.rules.tables import SIDE_NAMES, is_rule_table, read_table, side_columns
from kbr.io.tables.batches import Batches
from kbr.io.tables.text import TEXT, by_value, flattened
from kbr.messages.notes import spelled
from kbr.messages.text import counted

# A spreadsheet would evaluate such a cell, so kbr writes it after an apostrophe. Counting the
# apostrophes that are already there lets the reader take exactly one away.
FORMULA = r"'*[=+\-@\t\r]"

_MOST_TITLE_LINES = 10
_HEAD = 1 << 16
_BLOCK_BYTES = 1 << 22
_INSPECTED = re.compile(r"^ +lhs +rhs .*\s+\[1\] +\{", re.MULTILINE)
_SET = r"\{[^{}\n]*+\}"
_BARE_SETS = re.compile(rf"(?<![^\s,;|]){_SET}(?:\s*+[=-]>\s*+{_SET})?+(?= *+(?:[,;|\t\r\n]|$)| \S)")


def is_delimited(text: str, separator: str | None) -> bool:
    top = text[:_HEAD]
    is_named = any(names[0] in top.lower() for names in SIDE_NAMES)
    return is_named and _layout(_quoted(top), separator) is not None


def read_delimited(text: str, name: str, separator: str | None) -> Draft:
    if _INSPECTED.search(text, 0, _HEAD):
        raise MalformedError(
            "arules' inspect() printed it, and that wraps and rounds. Save the rules with write(rules, file)."
        )
    text = _quoted(text)
    separator, titles = _layout(text, separator) or (separator, 0)
    dialect = sniff(text, ".csv", separator)
    dialect = dialect._replace(sample=dialect.sample[titles:])
    notes = [f"Skipped {counted(titles, 'line')} above the header."] if titles else []
    if (table := _regular_table(dialect) if dialect.sample else pa.table({})) is None:
        cells = table_plan(dialect).cells(dialect.text, name)
        table = _table_of(cells)
        notes += spelled(cells.notes)
        if not table.num_rows and dialect.sample[1:]:
            raise MalformedError(" ".join(["no line fits its header.", *notes]))
    draft = read_table(table)
    return replace(draft, all_text=True, notes=(*notes, *draft.notes))


def restored(draft: Draft) -> Draft:
    """Without the apostrophes that kbr's CSV puts before a formula."""

    def bare(column: pa.Array) -> pa.Array:
        if pa.types.is_primitive(column.type):
            return column
        return pc.replace_substring_regex(column.cast(pa.string()), f"^'({FORMULA})", r"\1")

    columns = {re.sub(f"^'(?={FORMULA})", "", name): bare(column) for name, column in draft.columns.items()}
    return replace(draft, columns=columns) if draft.maker == "kbr" else draft


def _quoted(text: str) -> str:
    """arules' `write(quote=FALSE)` leaves the separator bare inside a set."""
    return text if '"' in text else _BARE_SETS.sub(r'"\g<0>"', text)


def _layout(text: str, separator: str | None) -> tuple[str, int] | None:
    """The separator by which a header of rules names the most measures, and the lines above that header."""
    found = [
        (sum(measure_name(cell) is not None for cell in line.cells), dialect.separator, titles)
        for dialect in (sniff(text[:_HEAD], "", mark) for mark in ([separator] if separator else SEPARATORS))
        for titles, line in enumerate(dialect.sample[: _MOST_TITLE_LINES + 1])
        if _is_header(*(record.cells for record in dialect.sample[titles : titles + 2]))
    ]
    return max(found, key=lambda candidate: candidate[0])[1:] if found else None


def _is_header(names: list[str], row: list[str] | None = None) -> bool:
    return is_rule_table(names, row) or is_rule_table(["", *names], row)  # R puts no name above row names


def _regular_table(dialect: Dialect) -> pa.Table | None:
    """None if a line is ragged, blank or a second header, or a measure is not plainly a number."""
    header = dialect.sample[0]
    measures = [measure_name(name) for name in header.cells]
    if not any(measures) or not side_columns(header.cells):
        return None
    kinds = {"count": pa.int64(), None: pa.string()}
    types = {str(place): kinds.get(measure, pa.float64()) for place, measure in enumerate(measures)}
    body = pa.py_buffer(dialect.text.encode())[len(dialect.text[: header.stop].encode()) :]
    try:
        table = arrow_csv.read_csv(
            arrow_file(body),
            arrow_csv.ReadOptions(column_names=list(types), block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        )
    except pa.ArrowInvalid:
        return None
    # Arrow lets a quote that is never closed swallow the lines after it.
    lines = np.count_nonzero(np.frombuffer(body, np.uint8)[:-1] == ord("\n")) + 1
    is_whole = table.num_rows == lines and not table[side_columns(header.cells)[-1]].null_count
    return table.rename_columns(header.cells) if is_whole else None


def _table_of(cells: Cells) -> pa.Table:
    """Each column as a dictionary. A cell that is empty, or that a short row lacks, is null."""
    columns = []
    for place, column in enumerate(cells.columns):
        indices = cells.of_each_row(place)
        missing = np.isin(indices, [-1, *column.places_of("")])
        values = pa.array(column.values, pa.string())
        columns.append(pa.DictionaryArray.from_arrays(pa.array(indices, mask=missing), values))
    return pa.Table.from_arrays(columns, [column.name for column in cells.columns])


def write_delimited(batches: Batches, stream: BinaryIO, delimiter: str) -> None:
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter).writerow(_defused(arrow_strings(batches.names)).to_pylist())
    stream.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    options = arrow_csv.WriteOptions(include_header=False, delimiter=delimiter)

    def rows(columns: dict[str, pa.Array]) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        cells = [_cells(name, column) for name, column in columns.items()]
        arrow_csv.write_csv(pa.RecordBatch.from_arrays(cells, list(columns)), sink, options)
        return sink.getvalue()

    stream.writelines(batches.map(rows))


def _cells(name: str, column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return by_value(lambda values: _cells(name, values), column)
    cells = flattened(name, column)
    return _defused(cells) if cells.type == TEXT else cells


def _defused(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^({FORMULA})", r"'\1")
