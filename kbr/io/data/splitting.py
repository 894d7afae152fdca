"""Text to cells. Pieces that fit the cache are scanned on all cores, and their distinct cells merged.

The CSV libraries make a string for every cell, and the quick ones refuse ragged lines.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.io.data.cells import Cells, Column
from kbr.io.data.numerals import FEWEST_NUMERALS, Numerals
from kbr.io.data.scanning import LINE_END, PADDING, Found, Table, Text, merge, renumber, scan
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.threads import run_tasks, shares

_PIECE = 1 << 19  # characters
_BAND = 1 << 15  # cells to merge in one task, unless a column has more


class UnclosedQuoteError(ValueError):
    def __init__(self, line: int) -> None:
        self.line = line


class _Piece(NamedTuple):
    found: Found
    rows: Ragged
    open_line: int  # on which a quote opens that the piece does not close, or 0


def split_cells(text: str, start: int, separator: str, *, by_column: bool) -> Cells:
    """A row for each line of `text` from `start` on. The text holds no NUL. Columns have no names yet."""
    if start >= len(text):
        return Cells([], [], Ragged.of([]))
    quoted = text.find('"', start) >= 0
    pieces = _pieces(text, start, partial(_scanned, text, ord(separator), quoted, by_column))
    columns, codes = _merged([piece.found for piece in pieces], _unquoted if quoted else str.strip, by_column)
    return Cells.numbered(columns, _renumbered(pieces, codes))


def _pieces(text: str, start: int, scanned: Callable[[tuple[int, int]], _Piece]) -> list[_Piece]:
    ends = [start]
    while ends[-1] < len(text):
        ends.append(text.find("\n", ends[-1] + _PIECE) + 1 or len(text))
    guesses = run_tasks(scanned, list(pairwise(ends)), "Reading")
    pieces, first = [], 0
    while first < len(guesses):
        piece, last = guesses[first], first + 1
        while piece.open_line:  # it may have ended within a quoted cell
            if last == len(guesses):
                raise UnclosedQuoteError(text.count("\n", start, ends[first]) + piece.open_line)
            last = min(2 * last - first, len(guesses))
            piece = scanned((ends[first], ends[last]))
        pieces.append(piece)
        first = last
    return pieces


def _scanned(text: str, separator: int, quoted: bool, by_column: bool, span: tuple[int, int]) -> _Piece:
    lines = text[slice(*span)]
    ending = b"" if lines.endswith("\n") else b"\n"
    data = np.frombuffer(lines.encode(errors="replace") + (ending + bytes(PADDING)), np.uint8)
    is_mark = data == LINE_END
    most_rows = np.count_nonzero(is_mark)
    is_mark[:-PADDING] |= data[:-PADDING] == separator
    most_cells = int(np.count_nonzero(is_mark))
    marks = np.frombuffer(
        np.packbits(is_mark, bitorder="little").tobytes() + bytes(8), "<u8", len(data) // 64 + 1
    )
    found = Found.with_room(most_cells, len(data))
    rows = Ragged(np.zeros(most_rows + 1, np.int64), np.empty(most_cells, np.int32))
    distinct, size, opening = scan.sized(40 * most_cells + len(data))(
        Text.of(data), marks, separator, quoted, by_column, Table.with_room(most_cells), found, rows
    )
    return _Piece(
        deepcopy(found.first(distinct)),  # the next piece reuses the room
        Ragged(rows.offsets[: size + 1], rows.values[: rows.offsets[size]]),
        0 if opening < 0 else int(np.count_nonzero(data[:opening] == LINE_END)) + 1,
    )


def _merged(founds: list[Found], trim: Callable[[str], str], by_column: bool) -> tuple[list[Column], Ids]:
    """The columns, and for each cell that some piece found, its code among them."""
    pools, starts, owners, counts = zip(*founds, strict=True)
    text = Text.of(np.concatenate([*pools, np.zeros(PADDING, np.uint8)]))
    parts = Found(text.data, _joined_offsets(starts), np.concatenate(owners), np.concatenate(counts))
    by_owner = Ragged.singles(parts.columns).transposed(int(parts.columns.max()) + 1)

    def band_columns(cells: Ids) -> tuple[list[Column], Ids]:
        found, codes = Found.with_room(len(cells), len(text.data)), np.empty(len(cells), np.int32)
        distinct = merge.sized(40 * len(cells))(text, parts, cells, Table.with_room(len(cells)), found, codes)
        return _columns(found.first(distinct), trim, by_column), codes

    is_first = np.diff(by_owner.offsets[:-1] // _BAND) > 0
    bands = np.split(by_owner.values, by_owner.offsets[1:-1][is_first])
    columns: list[Column] = []
    all_codes, first_code = np.empty(len(parts.columns), np.int32), 0
    for cells, (band, codes) in zip(bands, run_tasks(band_columns, bands, "Reading"), strict=True):
        all_codes[cells] = codes + first_code
        first_code += sum(len(column.values) for column in band)
        columns += band
    return columns, all_codes


def _columns(found: Found, trim: Callable[[str], str], may_be_numerals: bool) -> list[Column]:
    """From cells that are in the order of their columns."""
    ends = np.searchsorted(found.columns, np.arange(found.columns[0], found.columns[-1] + 2, dtype=np.int32))
    columns = []
    for (first, last), (start, stop) in zip(
        pairwise(ends.tolist()), pairwise(found.starts[ends].tolist()), strict=True
    ):
        pool = found.pool[start:stop]
        values: Sequence[str] | None = None
        if may_be_numerals and last - first >= FEWEST_NUMERALS:
            values = Numerals.of(pool, found.starts[first : last + 1] - start, trim)
        values = values or list(map(trim, str(pool[:-1].data, "utf-8").split("\0")))
        columns.append(Column("", values, found.counts[first:last].copy()))
    return columns


def _renumbered(pieces: list[_Piece], codes: Ids) -> Ragged:
    """The rows of all pieces, in the merged codes."""
    offsets = _joined_offsets([piece.rows.offsets for piece in pieces])
    values = np.empty(offsets[-1], np.int32)
    sizes = np.array([(len(piece.found.counts), len(piece.rows.values)) for piece in pieces])
    firsts, starts = map(offsets_of, sizes.T)

    def fill(share: slice) -> None:
        for piece, first, start in zip(pieces[share], firsts[share], starts[share], strict=True):
            renumber.sized(len(values))(piece.rows.values, codes[first:], values[start:])

    run_tasks(fill, shares(len(pieces), len(values) / 8), "Reading")
    return Ragged(offsets, values)


def _joined_offsets(parts: Sequence[Counts]) -> Counts:
    shifts = accumulate((part[-1] for part in parts), initial=0)
    return np.concatenate(
        [parts[0][:1], *(part[1:] + shift for part, shift in zip(parts, shifts, strict=False))]
    )


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"').strip()
    return cell
