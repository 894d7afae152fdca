"""Text to cells. Arrow's CSV reader takes a regular table. It refuses ragged lines, which are split here."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv

from kbr.core.arrow import arrow_array, arrow_file, numpy_array
from kbr.core.ragged import Ragged
from kbr.core.texts import ArrowTexts
from kbr.io.data.cells import Cells, Column
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.threads import thread_count

_LINE_END = ord("\n")
_BLOCK_BYTES = 1 << 22
_MOST_BLOCK_BYTES = 1 << 30
_MOST_PYTHON_STRINGS = 5_000  # A column with more distinct values keeps them in Arrow's memory.


class UnclosedQuoteError(ValueError):
    def __init__(self, line: int) -> None:
        self.line = line


def split_table(text: str, separator: str, width: int, first_line: int = 1) -> Cells:
    """Cells with a row for each record, and an unnamed column for each place.

    Most records have `width` cells.
    """
    if '"' not in text or _is_plainly_quoted(text, separator):
        with suppress(pa.ArrowInvalid):
            cells = _regular_table(text, separator, width)
            return replace(cells, lines=np.arange(cells.rows.size) + first_line)
    return _by_place(split_lines(text, separator, first_line))


def split_lines(text: str, separator: str, first_line: int = 1) -> Cells:
    """Cells with a row for each record, all in one column. The text holds no NUL and no carriage return."""
    if text and not text.endswith("\n"):
        text += "\n"
    content = bytearray(text, "utf-8", "replace")
    data = np.frombuffer(content, np.uint8)
    ends_cell = (data == _LINE_END) | (data == ord(separator))
    line_ends = np.flatnonzero(data == _LINE_END)
    is_quoted = '"' in text
    if is_quoted:
        _clear_within_quotes(ends_cell, content, separator, first_line)
    cell_starts = np.flatnonzero(np.append(True, ends_cell))
    ends_row = ends_cell[line_ends]  # A line end within quotes ends no row.
    offsets = np.append(0, np.searchsorted(cell_starts, line_ends[ends_row] + 1))
    lines = np.append(0, np.flatnonzero(ends_row) + 1)[:-1] + first_line

    # Each cell keeps the byte that ends it, now a NUL, so Arrow can take the text as an array without a copy.
    np.putmask(data, ends_cell, 0)
    buffers = pa.py_buffer(cell_starts), pa.py_buffer(content)
    encoded = pa.LargeStringArray.from_buffers(len(cell_starts) - 1, *buffers).dictionary_encode()
    trim = _unquoted if is_quoted else str.strip
    values = [trim(cell[:-1]) for cell in encoded.dictionary.to_pylist()]
    return replace(Cells.of_baskets(values, Ragged(offsets, numpy_array(encoded.indices))), lines=lines)


def places_in_rows(rows: Ragged) -> Counts:
    """For each entry, its position within its row."""
    return np.arange(len(rows.values)) - rows.offsets[rows.owners]


def _is_plainly_quoted(text: str, separator: str) -> bool:
    """Whether every quote is around a whole cell of one line, or doubled within such a cell.

    Arrow would drop the marks in `"Big" apple`, and let one that is never closed swallow other lines.
    """
    ends = re.escape(separator) + r"\n"
    return bool(re.fullmatch(rf'(?:[^"]++|(?<![^{ends}])"(?:[^"\n]++|"")*+"(?![^{ends}]))*+', text))


def _regular_table(text: str, separator: str, width: int) -> Cells:
    """The cells of a text whose every line has `width` of them. Raises ArrowInvalid for any other."""
    names = list(map(str, range(width)))
    content = text.encode(errors="replace")
    # There is one block for each thread, since the values of every further block are hashed a second time.
    block_bytes = min(max(_BLOCK_BYTES, len(content) // thread_count() + 1), _MOST_BLOCK_BYTES)
    table = csv.read_csv(
        arrow_file(content),
        csv.ReadOptions(column_names=names, block_size=block_bytes, use_threads=thread_count() > 1),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
    )
    columns = (column.combine_chunks() for column in table.columns)
    coded = [(_trimmed(column.dictionary), numpy_array(column.indices)) for column in columns]
    return Cells.of_columns([""] * width, coded, table.num_rows)


def _trimmed(values: pa.Array) -> Sequence[str]:
    if len(values) <= _MOST_PYTHON_STRINGS:
        return list(map(str.strip, values.to_pylist()))
    import pyarrow.compute as pc

    return ArrowTexts(pc.utf8_trim_whitespace(values))


def _clear_within_quotes(ends_cell: Flags, content: bytearray, separator: str, first_line: int) -> None:
    """Unset `ends_cell` for the separators and line ends that stand within a quoted cell."""
    ends, blanks = re.escape(separator) + r"\n", "" if separator == " " else " *+"
    quoted = rf'(?<![^{ends}]){blanks}"((?:[^"]++|"")*+)(")?(?={blanks}([{ends}])?)'
    for cell in re.finditer(quoted.encode(), content):
        inside, closing, ending = cell.groups()
        # A quote that closes in the middle of a later line is likelier the opening quote of another cell.
        if not closing or (b"\n" in inside and not ending):
            raise UnclosedQuoteError(first_line + content.count(b"\n", 0, cell.start()))
        ends_cell[cell.start() : cell.end()] = False


def _by_place(cells: Cells) -> Cells:
    """Cells that are all one column as a table, in which each position within a row is a column."""
    rows, values = cells.rows, cells.columns[0].values
    # Each distinct pair of a place and a value gets a code.
    pairs = arrow_array(places_in_rows(rows) * len(values) + rows.values).dictionary_encode()
    codes = numpy_array(pairs.indices)
    place_of, value_of = np.divmod(numpy_array(pairs.dictionary), max(1, len(values)))
    counts = np.bincount(codes)
    by_place = Ragged.grouped(place_of, np.arange(len(place_of)), 0)
    all_codes = np.split(by_place.values, by_place.offsets[1:])[:-1]
    columns = [Column("", [values[v] for v in value_of[own].tolist()], counts[own]) for own in all_codes]
    return replace(cells, columns=columns, codes=all_codes, rows=Ragged(rows.offsets, codes), headed=True)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"').strip()
    return cell
