"""Text to cells in one pass, which finds each cell's end and looks it up eight bytes at a time.

The CSV libraries make a string for every cell, and the quick ones refuse ragged lines.
"""

from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from kbr.formats.data.cells import Cells, Column
from kbr.model.arrays import Counts, Ids, Words
from kbr.model.kernels import helper, kernel, lowest_bit
from kbr.model.ragged import Ragged, offsets_of

Bytes = NDArray[np.uint8]

_QUOTE, _SPACE, _LINE_END = b'" \n'
_BLANKS = [character for character in map(chr, range(128)) if character.isspace()]
_ONES = np.uint64(0x0101010101010101)
_LINE_ENDS = _ONES * np.uint64(_LINE_END)
_HIGH_BITS = np.uint64(0x8080808080808080)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PIECE = 1 << 18  # bytes that stay in the cache
_FIRST_ROOM = 1 << 15  # distinct cells

# What is kept of each distinct cell, and how a pass can end.
_FIELDS = 4
_HEAD, _SHAPE, _START, _COUNT = range(4)  # its first word; its column and length; where it is; how often
_DONE, _FULL, _UNCLOSED = range(3)


class UnclosedQuoteError(ValueError):
    def __init__(self, line: int) -> None:
        self.line = line


def split_cells(text: str, start: int, separator: str, *, by_column: bool) -> Cells:
    """A row for each line of `text` from `start` on. The text holds no NUL. Columns have no names yet."""
    padded = _encoded(text, start)
    data = padded[:-8]
    words: Words = np.ndarray(len(data), "<u8", padded, strides=(1,))  # one starts at every byte
    quoted = text.find('"', start) >= 0
    rows, found = _split(data, words, ord(separator), quoted, by_column)

    column_of = found[:, _SHAPE] >> 32
    order = np.argsort(column_of.astype(np.min_scalar_type(column_of.max(initial=0))), kind="stable").astype(
        np.int32
    )
    room = int((found[:, _SHAPE] & 0xFFFFFFFF).sum()) + len(found)
    pool = _joined.sized(room)(data, found, order, room).tobytes().decode()
    values = pool.split("\0")
    if quoted:
        values = list(map(_unquoted, values))
    elif not pool.isascii() or any(blank in pool for blank in _BLANKS):
        values = list(map(str.strip, values))
    spans = [slice(*ends) for ends in pairwise(offsets_of(np.bincount(column_of)).tolist())]
    counts = found[order, _COUNT]
    return Cells([Column("", values[span], counts[span]) for span in spans], [order[s] for s in spans], rows)


def _encoded(text: str, start: int) -> Bytes:
    """Whole lines in UTF-8, then eight zeros. Piece by piece, since a second copy of a large text is slow."""
    pieces = (
        text[position : position + _PIECE].encode(errors="replace")
        for position in range(start, len(text), _PIECE)
    )
    ending = b"" if text.endswith("\n") else b"\n"
    data = np.empty(len(text) * (1 if text.isascii() else 4) + 9, np.uint8)
    filled = 0
    for piece in chain(pieces, [ending, bytes(8)]):
        data[filled : filled + len(piece)] = np.frombuffer(piece, np.uint8)
        filled += len(piece)
    return data[:filled]


def _count(data: Bytes, byte: int) -> int:
    return sum(int(np.count_nonzero(data[at : at + _PIECE] == byte)) for at in range(0, len(data), _PIECE))


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return cell[1:-1].replace('""', '"').strip()
    return cell


def _split(data: Bytes, words: Words, separator: int, quoted: bool, by_column: bool) -> tuple[Ragged, Counts]:
    lines = _count(data, _LINE_END)
    most_cells = lines + _count(data, separator)
    rows = Ragged(np.zeros(lines + 1, np.int64), np.empty(most_cells, np.int32))
    room = min(most_cells, _FIRST_ROOM)
    while True:
        found = np.empty((room, _FIELDS), np.int64)
        slots = np.zeros(2 << room.bit_length(), np.int32)
        outcome, position, size, distinct = _scan.sized(40 * most_cells + len(data))(
            data, words, separator, quoted, by_column << 32, rows, found.ravel(), slots
        )
        if outcome == _UNCLOSED:
            raise UnclosedQuoteError(_count(data[:position], _LINE_END) + 1)
        if outcome == _DONE:
            return Ragged(rows.offsets[: size + 1], rows.values[: rows.offsets[size]]), found[:distinct]
        expected = room * len(data) // position
        room = min(most_cells, max(2 * room, min(32 * room, expected + expected // 8)))


@kernel
def _scan(
    data: Bytes,
    words: Words,
    separator: int,
    quoted: bool,
    column_step: int,
    rows: Ragged,
    found: Counts,
    slots: Ids,
) -> tuple[int, int, int, int]:
    """Fill `rows`, and `found` as a flat array. `slots` is a hash table of codes plus one."""
    separators = _ONES * np.uint64(separator)
    last_slot = np.uint64(len(slots) - 1)
    start = size = cells = column = distinct = 0
    while start < len(data):
        stop = _past_quotes(data, start, separator) if quoted else start
        if stop < 0:
            return _UNCLOSED, start, size, distinct
        stop = _next_mark(words, stop, separators)
        head, shape = np.int64(_word(words, start, stop)), column + stop - start
        slot = _hash(words, start, stop, shape) & last_slot
        code = int(slots[slot]) - 1
        while code >= 0 and not (
            found[np.uint64(_FIELDS * code + _HEAD)] == head
            and found[np.uint64(_FIELDS * code + _SHAPE)] == shape
            and _same_tail(words, found[np.uint64(_FIELDS * code + _START)], start, stop)
        ):
            slot = (slot + np.uint64(1)) & last_slot
            code = int(slots[slot]) - 1
        if code < 0:
            if _FIELDS * distinct == len(found):
                return _FULL, start, size, distinct
            code, distinct = distinct, distinct + 1
            slots[slot] = distinct
            found[_FIELDS * code + _HEAD], found[_FIELDS * code + _SHAPE] = head, shape
            found[_FIELDS * code + _START], found[_FIELDS * code + _COUNT] = start, 0
        found[np.uint64(_FIELDS * code + _COUNT)] += 1
        rows.values[np.uint64(cells)] = code
        cells += 1
        column += column_step
        if data[np.uint64(stop)] == _LINE_END:
            size += 1
            rows.offsets[np.uint64(size)] = cells
            column = 0
        start = stop + 1
    return _DONE, start, size, distinct


@helper
def _hash(words: Words, start: int, stop: int, shape: int) -> np.uint64:
    mixed = (_word(words, start, stop) + np.uint64(shape)) * _MIXER
    while stop - start > 8:
        start += 8
        mixed = ((mixed >> np.uint64(29)) ^ mixed ^ _word(words, start, stop)) * _MIXER
    return ((mixed ^ (mixed >> np.uint64(32))) * _MIXER) >> np.uint64(32)


@helper
def _next_mark(words: Words, position: int, separators: np.uint64) -> int:
    """The first separator or line end from `position` on. Unsigned indices spare the test for negatives."""
    while True:
        first, second = words[np.uint64(position)] ^ separators, words[np.uint64(position)] ^ _LINE_ENDS
        zero_bytes = (((first - _ONES) & ~first) | ((second - _ONES) & ~second)) & _HIGH_BITS
        if zero_bytes:
            return position + (lowest_bit(zero_bytes) >> 3)
        position += 8


@helper
def _word(words: Words, start: int, stop: int) -> np.uint64:
    """Up to eight of the bytes from `start` to `stop`."""
    half = np.uint64(4 * min(stop - start, 8))  # two shifts, because one of 64 bits is undefined
    return words[np.uint64(start)] & ~(~np.uint64(0) << half << half)


@helper
def _same_tail(words: Words, other: int, start: int, stop: int) -> bool:
    while stop - start > 8:
        start, other = start + 8, other + 8
        if _word(words, start, stop) != _word(words, other, other + stop - start):
            return False
    return True


@helper
def _past_quotes(data: Bytes, start: int, separator: int) -> int:
    """Where the quoted part of the cell at `start` ends; -1 if its quote would swallow other lines."""
    position = start
    while data[position] == _SPACE and separator != _SPACE:
        position += 1
    if data[position] != _QUOTE:
        return start
    inside, lines = True, 0
    while inside or data[position + 1] == _QUOTE:
        position += 1
        if position == len(data) - 1:
            return -1
        inside ^= data[position] == _QUOTE
        lines += int(data[position] == _LINE_END)
    position += 1
    while data[position] == _SPACE and separator != _SPACE:
        position += 1
    return -1 if lines and data[position] != separator and data[position] != _LINE_END else position


@kernel
def _joined(data: Bytes, found: Counts, order: Ids, room: int) -> Bytes:
    """The distinct cells in `order`, each followed by NUL."""
    pool = np.zeros(room, np.uint8)
    filled = 0
    for code in order:
        for step in range(found[code, _SHAPE] & 0xFFFFFFFF):
            pool[filled] = data[found[code, _START] + step]
            filled += 1
        filled += 1
    return pool
