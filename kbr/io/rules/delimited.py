"""Rules in CSV and TSV files.

Arrow reads a file whose lines are all regular, and the slower reader of data reads any other. What kbr
writes is safe to open in a spreadsheet.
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
from kbr.core.texts import are_among
from kbr.io.data.cells import Cells
from kbr.io.data.delimited import table_plan
from kbr.io.data.dialects import SEPARATORS, Dialect, sniff
from kbr.io.rules.assembly import RawRules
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
_BARE_SETS = re.compile(rf"(?<![^\s,;|]){_SET}(?>(?:\s*+[=-]>\s*+{_SET})?)(?= *+(?:[,;|\t\r\n]|$)| \S)")


def is_delimited(text: str, separator: str | None) -> bool:
    """Whether a text starts like a table of rules, perhaps under a few lines of titles."""
    top = text[:_HEAD]
    is_named = any(names[0] in top.lower() for names in SIDE_NAMES)
    return is_named and _layout(_quoted(top), separator) is not None


def read_delimited(text: str, name: str, separator: str | None) -> RawRules:
    """The rules in the text of a CSV or TSV file called `name`. The separator is detected if it is None."""
    if _INSPECTED.search(text, 0, _HEAD):
        raise MalformedError(
            "arules' inspect() printed it, and that wraps and rounds. Save the rules with write(rules, file)."
        )
    text = _quoted(text)
    separator, titles = _layout(text, separator) or (separator, 0)
    dialect = sniff(text, ".csv", separator)
    dialect = dialect._replace(sample=dialect.sample[titles:])
    notes = [f"Skipped {counted(titles, 'line')} above the header."] if titles else []
    table = _regular_table(dialect) if dialect.sample else pa.table({})
    if table is None:
        cells = table_plan(dialect).cells(dialect.text, name)
        table = table_of(cells)
        notes += spelled(cells.notes)
        if not table.num_rows and dialect.sample[1:]:
            raise MalformedError(" ".join(["no line fits its header.", *notes]))
    raw = read_table(table)
    return replace(raw, all_text=True, notes=(*notes, *raw.notes))


def without_apostrophes(raw: RawRules) -> RawRules:
    """Take from the columns of kbr's own CSV the apostrophes that it puts before a formula."""
    if raw.maker != "kbr":
        return raw
    columns = {}
    for name, column in raw.columns.items():
        if not pa.types.is_primitive(column.type):
            column = pc.replace_substring_regex(column.cast(pa.string()), f"^'({FORMULA})", r"\1")
        columns[re.sub(f"^'(?={FORMULA})", "", name)] = column
    return replace(raw, columns=columns)


def _quoted(text: str) -> str:
    """Put quotes around the sets of a file that has none, as arules' `write(quote=FALSE)` leaves them."""
    return text if '"' in text else _BARE_SETS.sub(r'"\g<0>"', text)


def _layout(text: str, separator: str | None) -> tuple[str, int] | None:
    """Find a header of rules near the top of a text. Return its separator and how many lines precede it.

    Of several separators that give such a header, the one that gives the most measures wins.
    """
    best, most_measures = None, -1
    for mark in [separator] if separator else SEPARATORS:
        dialect = sniff(text[:_HEAD], "", mark)
        lines = [line.cells for line in dialect.sample[: _MOST_TITLE_LINES + 2]]
        for titles, cells in enumerate(lines[: _MOST_TITLE_LINES + 1]):
            measures = sum(measure_name(cell) is not None for cell in cells)
            if measures > most_measures and _is_header(*lines[titles : titles + 2]):
                best, most_measures = (dialect.separator, titles), measures
    return best


def _is_header(names: list[str], row: list[str] | None = None) -> bool:
    return is_rule_table(names, row) or is_rule_table(["", *names], row)  # R puts no name above row names


def _regular_table(dialect: Dialect) -> pa.Table | None:
    """Read a file with Arrow's parser, or return None if the file is not regular enough for that.

    It is not if a line is ragged, blank or a second header, or if a measure is not plainly a number.
    """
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


def table_of(cells: Cells) -> pa.Table:
    """Parsed cells as an Arrow table. A cell that is empty, or that a short row lacks, becomes null."""
    columns = []
    for place, column in enumerate(cells.columns):
        indices = cells.of_each_row(place)
        missing = np.isin(indices, [-1, *np.flatnonzero(are_among(column.values, [""]))])
        values = pa.array(column.values, pa.string())
        columns.append(pa.DictionaryArray.from_arrays(pa.array(indices, mask=missing), values))
    return pa.Table.from_arrays(columns, [column.name for column in cells.columns])


def write_delimited(batches: Batches, stream: BinaryIO, delimiter: str) -> None:
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter).writerow(
        _escape_formulas(arrow_strings(batches.names)).to_pylist()
    )
    stream.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    options = arrow_csv.WriteOptions(include_header=False, delimiter=delimiter)

    def rows(columns: dict[str, pa.Array]) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        cells = [_cells(name, column) for name, column in columns.items()]
        arrow_csv.write_csv(pa.RecordBatch.from_arrays(cells, list(columns)), sink, options)
        return sink.getvalue()

    stream.writelines(batches.map(rows))


def _cells(name: str, column: pa.Array) -> pa.Array:
    """A column as CSV can hold it: lists joined into text, and text made safe for a spreadsheet."""
    if pa.types.is_dictionary(column.type):
        return by_value(lambda values: _cells(name, values), column)
    cells = flattened(name, column)
    return _escape_formulas(cells) if cells.type == TEXT else cells


def _escape_formulas(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before each text that a spreadsheet would take for a formula."""
    return pc.replace_substring_regex(texts, f"^({FORMULA})", r"'\1")
