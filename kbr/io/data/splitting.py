"""Text to cells. Arrow's CSV reader takes a regular table. It refuses ragged lines, which are split here."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv

from kbr.core.arrow import arrow_array, arrow_file, numpy_array
from kbr.core.numbers import is_number
from kbr.core.ragged import Ragged
from kbr.core.texts import MOST_PYTHON_STRINGS, ArrowTexts
from kbr.io.data.cells import Cells, Column
from kbr.io.data.dates import looks_like_a_date
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.threads import batches, thread_count

_LINE_END = ord("\n")
_BLOCK_BYTES = 1 << 22
_OPENING_CHARACTERS = 1 << 17
_FEWEST_MEASUREMENTS = 200
_ASCII_BLANKS = " \t\v\f\x1c\x1d\x1e\x1f"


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
    types = [pa.dictionary(pa.int32(), pa.string())] * width
    if len(text) > _OPENING_CHARACTERS and (stop := text.rfind("\n", 0, _OPENING_CHARACTERS)) > 0:
        opening = _parsed(text[: stop + 1], separator, types)
        types = [pa.string() if _holds_measurements(column) else column.type for column in opening]
    may_have_blanks = not text.isascii() or any(
        blank in text for blank in _ASCII_BLANKS if blank != separator
    )
    coded: list[tuple[Sequence[str], Ids]] = []
    for column in _parsed(text, separator, types):
        if column.type == pa.string():
            coded.append((_texts(column, may_have_blanks), np.arange(len(column), dtype=np.int32)))
        else:
            coded.append(
                (
                    _texts(column.dictionary, may_have_blanks),
                    np.asarray(np.from_dlpack(column.indices), np.int32),
                )
            )
    return Cells.of_columns([""] * width, coded, len(coded[0][1]))


def _parsed(text: str, separator: str, types: list[pa.DataType]) -> list[pa.Array]:
    """The columns of a regular table, each as strings or as a dictionary of them."""
    names = list(map(str, range(len(types))))
    table = csv.read_csv(
        _arrow_file_of(text),
        csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=thread_count() > 1),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), check_utf8=False),
    )
    return [column.combine_chunks() for column in table.columns]


def _arrow_file_of(text: str) -> pa.BufferReader:
    """The text as UTF-8 in Arrow's memory. ASCII has a known length, and goes there without a second copy."""
    if not text.isascii():
        return arrow_file(text.encode(errors="replace"))
    content = pa.allocate_buffer(len(text))
    writer = pa.FixedSizeBufferWriter(content)
    for piece in batches(len(text), _OPENING_CHARACTERS):
        writer.write(text[piece].encode())
    return pa.BufferReader(content)


def _holds_measurements(opening: pa.DictionaryArray) -> bool:
    """Whether the first cells of a column are fractions or times that hardly ever repeat.

    To find the few repeats of such a column would take longer than all the rest, so each cell is its own
    value.
    """
    distinct = opening.dictionary
    if len(distinct) < max(_FEWEST_MEASUREMENTS, 0.95 * len(opening)):
        return False
    texts = distinct[:_FEWEST_MEASUREMENTS].to_pylist()
    return 2 * sum(("." in text and is_number(text)) or looks_like_a_date(text) for text in texts) > len(
        texts
    )


def _texts(values: pa.Array, may_have_blanks: bool) -> Sequence[str]:
    """The values without the blanks around them."""
    if len(values) <= MOST_PYTHON_STRINGS:
        return list(map(str.strip, values.to_pylist()))
    if may_have_blanks:
        import pyarrow.compute as pc

        values = pc.utf8_trim_whitespace(values)
    return ArrowTexts(values)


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
