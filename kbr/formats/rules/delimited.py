"""Rules in CSV files and spreadsheets. Their cells are split as those of data are."""

import re
import zipfile
import zlib
from dataclasses import replace
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.formats.data.cells import Cells
from kbr.formats.data.delimited import table_cells
from kbr.formats.data.dialects import SEPARATORS, Dialect, sniff
from kbr.formats.data.workbooks import as_csv, read_sheet
from kbr.formats.rules.assembly import Draft
from kbr.formats.rules.figures import measure_name
from kbr.formats.rules.tables import SIDE_NAMES, is_rule_table, read_table, side_columns
from kbr.formats.source import Source
from kbr.model.read_options import ReadOptions
from kbr.model.text import counted

# A spreadsheet would evaluate such a cell, so kbr writes it after an apostrophe. Counting the
# apostrophes that are already there lets the reader take exactly one away.
FORMULA = r"'*[=+\-@\t\r]"

_MOST_TITLE_LINES = 10
_START = 1 << 16
_ANY_SIDE = "|".join(names[0] for names in SIDE_NAMES)


def is_delimited(head: str, separator: str | None) -> bool:
    """Whether the start of a text has the header of a table of rules, and a rule below it."""
    top = "\n".join(head.lower().split(None, 200)[:200])[:5_000]
    if not any(names[0] in top for names in SIDE_NAMES) or not (found := _header(head, separator)):
        return False
    header, *rows = (line.cells for line in found[0].sample[found[1] :])
    # R writes no name above its row names.
    return is_rule_table(header, rows[0] if rows else None) or bool(
        rows and is_rule_table(["", *header], rows[0])
    )


def read_delimited(
    text: str, notes: tuple[str, ...], name: str, separator: str | None, defused: bool
) -> Draft:
    dialect, titles = _header(text[:_START], separator) or (sniff(text[:_START], ".csv", separator), 0)
    dialect = sniff(text, separator=dialect.separator)
    if not dialect.sample:
        return read_table(pa.table({}))
    cells = table_cells(dialect._replace(sample=dialect.sample[titles:]), name)
    draft = read_table(_table(cells))
    if titles:
        notes += (f"Skipped {counted(titles, 'line')} above the header.",)
    if defused and draft.maker == "kbr":
        draft = replace(
            draft, columns={_bare(name): _restored(cells) for name, cells in draft.columns.items()}
        )
    return replace(draft, notes=(*notes, *cells.notes, *draft.notes))


def sheet_text(source: Source, options: ReadOptions) -> tuple[str, tuple[str, ...]]:
    rows, notes = read_sheet(source, options.sheet)
    return as_csv(rows), notes


def may_be_sheet(source: Source) -> bool:
    """False for an .xlsx file in which no cell heads a column of rules. It spares parsing data twice."""
    heading = re.compile(rf">\s*(?:{_ANY_SIDE})\s*<".encode())
    try:
        with zipfile.ZipFile(BytesIO(source.data)) as book:
            parts = [
                part for part in book.namelist() if re.fullmatch(r"xl/(shared|worksheets/).*\.xml", part)
            ]
            return not parts or any(
                heading.search(book.open(part).read(16 * _START).lower()) for part in parts
            )
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError):  # the workbook reader knows more
        return True


def _header(head: str, separator: str | None) -> tuple[Dialect, int] | None:
    """The dialect in which the header names the most measures, and the lines above it."""
    found = [
        (sum(measure_name(cell) is not None for cell in line.cells), dialect, titles)
        for dialect in (sniff(head, separator=mark) for mark in ([separator] if separator else SEPARATORS))
        for titles, line in enumerate(dialect.sample[: _MOST_TITLE_LINES + 1])
        if side_columns(line.cells) and _is_header(dialect, titles)
    ]
    return max(found, key=lambda candidate: candidate[0])[1:] if found else None


def _is_header(dialect: Dialect, place: int) -> bool:
    """The title `Rules` is not one."""
    header, *rows = (line.cells for line in dialect.sample[place : place + 2])
    return (
        len(side_columns(header)) == 2
        or not rows
        or any(map(is_rule_table, (header, ["", *header]), rows * 2))
    )


def _table(cells: Cells) -> pa.Table:
    """Each column as a dictionary. A cell that a short row lacks is null."""
    rows, columns = cells.rows, []
    starts, lengths = rows.offsets[:-1], rows.lengths
    places = cells.by_code([np.arange(len(column.values), dtype=np.int32) for column in cells.columns])
    for index, column in enumerate(cells.columns):
        indices = places[rows.values.take(starts + index, mode="clip")]
        values = pa.array(column.values, pa.string())
        columns.append(pa.DictionaryArray.from_arrays(indices, values, mask=lengths <= index, safe=False))
    return pa.Table.from_arrays(columns, [column.name for column in cells.columns])


def _bare(name: str) -> str:
    return re.sub(f"^'(?={FORMULA})", "", name)


def _restored(column: pa.DictionaryArray) -> pa.Array:
    texts = pc.replace_substring_regex(column.dictionary, f"^'({FORMULA})", r"\1")
    return pa.DictionaryArray.from_arrays(column.indices, texts)
