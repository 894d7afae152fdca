"""Text to cells. Arrow's CSV reader takes a regular table; it refuses ragged lines, which are split here."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv

from kbr.core.arrow import arrow_array, arrow_file, numpy_array
from kbr.core.ragged import Ragged
from kbr.io.data.cells import Cells, Column
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.threads import thread_count

_LINE_END = ord("\n")
_BLOCK_BYTES = 1 << 22
_MOST_BLOCK_BYTES = 1 << 30


class UnclosedQuoteError(ValueError):
    def __init__(self, line: int) -> None:
        self.line = line


def split_table(text: str, separator: str, width: int, first_line: int = 1) -> Cells:
    """A row for each record, and a column with no name for each place. Most records have `width` cells."""
    if '"' not in text or _is_plainly_quoted(text, separator):
        with suppress(pa.ArrowInvalid):
            cells = _regular_table(text, separator, width)
            return replace(cells, lines=np.arange(cells.rows.size) + first_line)
    return _by_place(split_lines(text, separator, first_line))


def split_lines(text: str, separator: str, first_line: int = 1) -> Cells:
    """A row for each record, with all cells in one column. The text holds no NUL and no carriage return."""
    content = bytearray(text if text.endswith("\n") or not text else text + "\n", "utf-8", "replace")
    data = np.frombuffer(content, np.uint8)
    ends_cell = (data == _LINE_END) | (data == ord(separator))
    line_ends = np.flatnonzero(data == _LINE_END)
    if is_quoted := '"' in text:
        _clear_within_quotes(ends_cell, content, separator, first_line)
    starts = np.flatnonzero(np.append(True, ends_cell))
    ends_row = ends_cell[line_ends]
    offsets = np.append(0, np.searchsorted(starts, line_ends[ends_row] + 1))

    np.putmask(data, ends_cell, 0)  # a cell keeps its last byte, so Arrow can take the text without a copy
    cells = pa.LargeStringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), pa.py_buffer(content))
    encoded = cells.dictionary_encode()
    trim, rows = _unquoted if is_quoted else str.strip, Ragged(offsets, numpy_array(encoded.indices))
    values = [trim(cell[:-1]) for cell in encoded.dictionary.to_pylist()]
    lines = np.append(0, np.flatnonzero(ends_row) + 1)[:-1] + first_line
    return replace(Cells.of_baskets(values, rows), lines=lines)


def places_in_rows(rows: Ragged) -> Counts:
    return np.arange(len(rows.values)) - rows.offsets[rows.owners]


def _is_plainly_quoted(text: str, separator: str) -> bool:
    """Arrow would drop the marks in `"Big" apple`, and let one that is never closed swallow other lines."""
    ends = re.escape(separator) + r"\n"
    return bool(re.fullmatch(rf'(?:[^"]++|(?<![^{ends}])"(?:[^"\n]++|"")*+"(?![^{ends}]))*+', text))


def _regular_table(text: str, separator: str, width: int) -> Cells:
    names = list(map(str, range(width)))
    content = text.encode(errors="replace")
    # One block for each thread, since the values of every further block are hashed a second time.
    block_bytes = min(max(_BLOCK_BYTES, len(content) // thread_count() + 1), _MOST_BLOCK_BYTES)
    table = csv.read_csv(
        arrow_file(content),
        csv.ReadOptions(column_names=names, block_size=block_bytes, use_threads=thread_count() > 1),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
    )
    columns = (column.combine_chunks() for column in table.columns)
    coded = [(list(map(str.strip, c.dictionary.to_pylist())), numpy_array(c.indices)) for c in columns]
    return Cells.of_columns([""] * width, coded, table.num_rows)


def _clear_within_quotes(ends_cell: Flags, content: bytearray, separator: str, first_line: int) -> None:
    ends, blanks = re.escape(separator) + r"\n", "" if separator == " " else " *+"
    quoted = rf'(?<![^{ends}]){blanks}"((?:[^"]++|"")*+)(")?(?={blanks}([{ends}])?)'
    for cell in re.finditer(quoted.encode(), content):
        inside, closing, ending = cell.groups()
        if not closing or (b"\n" in inside and not ending):
            raise UnclosedQuoteError(first_line + content.count(b"\n", 0, cell.start()))
        ends_cell[cell.start() : cell.end()] = False


def _by_place(cells: Cells) -> Cells:
    rows, values = cells.rows, cells.columns[0].values
    pairs = arrow_array(places_in_rows(rows) * len(values) + rows.values)
    encoded = pairs.dictionary_encode()
    codes = numpy_array(encoded.indices)
    places, value_of = np.divmod(numpy_array(encoded.dictionary), max(1, len(values)))
    counts = np.bincount(codes)
    by_place = Ragged.grouped(places, np.arange(len(places)), 0)
    all_codes = np.split(by_place.values, by_place.offsets[1:])[:-1]
    columns = [Column("", [values[v] for v in value_of[own].tolist()], counts[own]) for own in all_codes]
    return replace(cells, columns=columns, codes=all_codes, rows=Ragged(rows.offsets, codes), headed=True)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"').strip()
    return cell
