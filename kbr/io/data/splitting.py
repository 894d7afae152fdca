"""Text to cells. Arrow's CSV reader takes a regular table. It refuses ragged lines, which are split here."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from kbr.core.arrow import arrow_array, arrow_file, numpy_array
from kbr.core.numbers import is_number
from kbr.core.ragged import Ragged
from kbr.core.texts import MOST_PYTHON_STRINGS, trimmed_texts
from kbr.io.data.cells import Cells
from kbr.io.data.dates import looks_like_a_date
from kbr.messages.errors import InputError, LimitError
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.memory import memory_budget
from kbr.runtime.threads import chunks, map_ahead, run_tasks

_LINE_END = ord("\n")
_OPENING_CHARACTERS = 1 << 15
_CHARACTERS_A_COLUMN = 1 << 12
_LARGEST_BLOCK = 1 << 30
_CELLS_SAMPLED = 50
_BYTES_A_CELL = 4
_SURELY_FITS = 1 << 24


# It gives a text in runs of whole lines, and starts again each time that it is called. So a large table need
# never be in memory as text: to get that much fresh memory from the system takes as long as to parse it.
Blocks = Callable[[], Iterable[str]]


def split_table(text: Blocks, separator: str, width: int, name: str, first_line: int = 1) -> Cells:
    """Cells with a row for each record, and `width` unnamed columns.

    Cells beyond those are kept as baskets, in one more column. `name` and `first_line` are for messages.
    """
    with suppress(pa.ArrowInvalid):
        cells = _regular_table(text(), separator, width)
        return replace(cells, lines=np.arange(first_line, first_line + cells.size))
    return _by_place(split_lines("".join(text()), separator, name, first_line), width)


def split_lines(text: str, separator: str, name: str, first_line: int = 1) -> Cells:
    """Cells with a row for each record, all in one column. The text holds no NUL and no carriage return."""
    if text and not text.endswith("\n"):
        text += "\n"
    content = bytearray(text, "utf-8", "replace")
    data = np.frombuffer(content, np.uint8)
    ends_cell = (data == _LINE_END) | (data == ord(separator))
    line_ends = np.flatnonzero(data == _LINE_END)
    is_quoted = '"' in text
    if is_quoted:
        _clear_within_quotes(ends_cell, content, separator, name, first_line)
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


def _is_plainly_quoted(content: bytes, separator: str) -> bool:
    """Whether every quote is around a whole cell of one line, or doubled within such a cell.

    Arrow would drop the marks in `"Big" apple`, and let one that is never closed swallow other lines.
    """
    ends = rf"\x{ord(separator):02x}\n"
    cell = rf'(?:"(?:[^"\n]|"")*"|[^"{ends}]*)'
    # Unlike Python's, Arrow's search takes one step for each byte, and lets other threads run.
    buffers = [None, pa.py_buffer(np.array([0, len(content)], np.int64)), pa.py_buffer(content)]
    text = pa.Array.from_buffers(pa.large_binary(), 1, buffers)
    return bool(pc.match_substring_regex(text, f"^{cell}(?:[{ends}]{cell})*$")[0].as_py())


def _regular_table(blocks: Iterable[str], separator: str, width: int) -> Cells:
    """The cells of a text whose every line has `width` of them. Raises ArrowInvalid for any other."""
    blocks = filter(None, blocks)
    first = next(blocks, "")
    first_lines = first[: first.find("\n", _OPENING_CHARACTERS) + 1] or first
    opening = _parsed(first_lines, separator, [pa.string()] * width)
    # Each block would have a dictionary of its own, which saves nothing where most cells differ.
    types = [
        pa.string() if 2 * len(column.unique()) > len(column) else pa.dictionary(pa.int32(), pa.string())
        for column in opening.columns
    ]
    parse = partial(_parsed, separator=separator, types=types)
    # Arrow sets up every column anew for each part, so a wide table is parsed in long parts.
    parts = map("".join, chunks(chain([first], blocks), len, width * _CHARACTERS_A_COLUMN))
    table = pa.concat_tables(map_ahead(parse, parts))
    return Cells.of_columns([""] * width, run_tasks(_coded, table.columns, "Reading"), table.num_rows)


def _parsed(text: str, separator: str, types: list[pa.DataType]) -> pa.Table:
    """The columns of some lines, each as strings or as a dictionary of them."""
    names, content = list(map(str, range(len(types)))), text.encode(errors="replace")
    if b'"' in content and not _is_plainly_quoted(content, separator):
        raise pa.ArrowInvalid("Arrow would misread a quote.")
    block_size = min(len(content) + 1, _LARGEST_BLOCK)
    return csv.read_csv(
        arrow_file(content),
        csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), check_utf8=False),
    )


def _coded(cells: pa.ChunkedArray) -> tuple[Sequence[str], Ids]:
    """The values of a column, and each row's index into them."""
    if cells.type == pa.string() and _holds_measurements(cells):
        return trimmed_texts(cells.combine_chunks()), np.arange(len(cells), dtype=np.int32)
    encoded = cells.dictionary_encode().combine_chunks()
    return trimmed_texts(encoded.dictionary), np.asarray(np.from_dlpack(encoded.indices), np.int32)


def _holds_measurements(cells: pa.ChunkedArray) -> bool:
    """Whether a long column starts with fractions or times that hardly ever repeat.

    To find the few repeats of such a column would take longer than all the rest, so each cell is its own
    value.
    """
    opening = cells[:MOST_PYTHON_STRINGS]
    if len(opening) == len(cells) or len(opening.unique()) < 0.95 * len(opening):
        return False
    texts = opening[:_CELLS_SAMPLED].to_pylist()
    measurements = sum(("." in text and is_number(text)) or looks_like_a_date(text) for text in texts)
    return 2 * measurements > len(texts)


def _clear_within_quotes(
    ends_cell: Flags, content: bytearray, separator: str, name: str, first_line: int
) -> None:
    """Unset `ends_cell` for the separators and line ends that stand within a quoted cell."""
    ends, blanks = re.escape(separator) + r"\n", "" if separator == " " else " *+"
    quoted = rf'(?<![^{ends}]){blanks}"((?>(?:[^"]++|"")*))(")?(?={blanks}([{ends}])?)'
    for cell in re.finditer(quoted.encode(), content):
        inside, closing, ending = cell.groups()
        # A quote that closes in the middle of a later line is likelier the opening quote of another cell.
        if not closing or (b"\n" in inside and not ending):
            line = first_line + content.count(b"\n", 0, cell.start())
            raise InputError(
                f"{name}:{line}: a cell opens a quote that is not closed. "
                'Close it, or write the cell as "say ""when""" if the mark belongs to it.'
            )
        ends_cell[cell.start() : cell.end()] = False


def _by_place(lines: Cells, width: int) -> Cells:
    """Cells that are all one column as a table, in which each of the first `width` places is a column."""
    rows, values = lines.baskets, lines.columns[0].values
    starts, lengths = rows.offsets[:-1], rows.lengths
    if (size := _BYTES_A_CELL * width * rows.size) > _SURELY_FITS and size > memory_budget():
        raise LimitError(
            f"A table of {rows.size:,} rows and {width:,} columns is too large for the memory limit. "
            "If each line is a basket, say --layout baskets."
        )

    def coded(place: int) -> tuple[Sequence[str], Ids]:
        has_cell = lengths > place
        encoded = arrow_array(rows.values[starts[has_cell] + place]).dictionary_encode()
        indices = np.full(rows.size, -1, np.int32)
        indices[has_cell] = np.from_dlpack(encoded.indices)
        return [values[index] for index in numpy_array(encoded.dictionary).tolist()], indices

    table = Cells.of_columns([""] * width, run_tasks(coded, range(width), "Reading"), rows.size)
    if lengths.max(initial=0) <= width:
        return replace(table, lines=lines.lines)
    beyond = replace(lines, baskets=rows.where(places_in_rows(rows) >= width)).recounted()
    return replace(table, columns=table.columns + beyond.columns, baskets=beyond.baskets, lines=lines.lines)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"').strip()
    return cell
