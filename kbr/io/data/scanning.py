"""The kernels that give equal cells of a column one code, without a string for any."""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.io.data.numerals import Bytes
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.kernels import BLOCK, copy_block, filling_kernel, helper, inline_helper, lowest_bit

PADDING = BLOCK  # bytes past the last cell, which may be read and written
LINE_END = ord("\n")

_QUOTE, _SPACE = b'" '
_HEAD_BYTES, _KEY_WORDS = 16, 4
_LOW_BYTES = np.array([256**size - 1 for size in range(9)], np.uint64)
_HALF = np.uint64(32)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Text(NamedTuple):
    data: Bytes  # which ends in `PADDING`
    words: Words  # one starts at every byte

    @classmethod
    def of(cls, data: Bytes) -> "Text":
        return cls(data, np.ndarray(len(data) - 7, "<u8", data, strides=(1,)))


class Found(NamedTuple):
    """Cells, each with its column and how often it came. In `pool` each is followed by NUL."""

    pool: Bytes
    starts: Counts  # and the end of the last
    columns: Ids
    counts: Counts

    @classmethod
    def with_room(cls, cells: int, size: int) -> "Found":
        starts = np.empty(cells + 1, np.int64)
        starts[0] = 0
        pool = np.empty(size + PADDING, np.uint8)
        return cls(pool, starts, np.empty(cells, np.int32), np.empty(cells, np.int64))

    def first(self, cells: int) -> "Found":
        pool = self.pool[: self.starts[cells]]
        return Found(pool, self.starts[: cells + 1], self.columns[:cells], self.counts[:cells])


class Table(NamedTuple):
    """A hash table over what is found."""

    slots: Ids  # codes plus one
    keys: Words  # for each code two words of its cell, its column and length, and where it is

    @classmethod
    def with_room(cls, cells: int) -> "Table":
        slots = np.zeros(2 << int(cells).bit_length(), np.int32)
        return cls(slots, np.empty(_KEY_WORDS * cells, np.uint64))


@filling_kernel
def scan(
    text: Text,
    marks: Words,
    separator: int,
    quoted: bool,
    by_column: bool,
    table: Table,
    found: Found,
    rows: Ragged,
) -> tuple[int, int, int]:
    """Fill `found` and `rows`; return the size of each, and where a quote is left open or else -1.

    `marks` has a bit for each separator and line end.
    """
    start = size = cells = column = distinct = block = 0
    bits = marks[0]
    while start < len(text.data) - PADDING:
        earliest = _past_quotes(text.data, start, separator) if quoted else start
        if earliest < 0:
            return distinct, size, start
        stop = -1
        while stop < earliest:
            while not bits:
                block += 1
                bits = marks[np.uint64(block)]
            stop = 64 * block + lowest_bit(bits)
            bits &= bits - np.uint64(1)
        code = _code_of(text.words, start, stop, column, table.slots, table.keys, distinct)
        if code == distinct:
            _keep(text.data, start, stop, column, found, code)
            distinct += 1
        found.counts[np.uint64(code)] += 1
        rows.values[np.uint64(cells)] = code
        cells += 1
        column += by_column
        if text.data[np.uint64(stop)] == LINE_END:
            size += 1
            rows.offsets[np.uint64(size)] = cells
            column = 0
        start = stop + 1
    return distinct, size, -1


@filling_kernel
def merge(text: Text, parts: Found, chosen: Ids, table: Table, found: Found, codes: Ids) -> int:
    """Fill `found` with the `chosen` cells of `parts`, whose pool is `text`, and give each its code."""
    distinct = 0
    for index in range(len(chosen)):
        cell = chosen[index]
        start, stop, column = (
            int(parts.starts[cell]),
            int(parts.starts[cell + 1]) - 1,
            int(parts.columns[cell]),
        )
        code = _code_of(text.words, start, stop, column, table.slots, table.keys, distinct)
        if code == distinct:
            _keep(text.data, start, stop, column, found, code)
            distinct += 1
        found.counts[code] += parts.counts[cell]
        codes[index] = code
    return distinct


@filling_kernel
def renumber(values: Ids, codes: Ids, renumbered: Ids) -> None:
    for entry in range(len(values)):
        renumbered[entry] = codes[np.uint64(values[entry])]


@inline_helper
def _code_of(words: Words, start: int, stop: int, column: int, slots: Ids, keys: Words, fresh: int) -> int:
    """The code of a cell, which is `fresh` if the table did not hold it yet. Unsigned indices are quicker."""
    first, second = _word(words, start, stop), _word(words, start + 8, stop)
    shape = np.uint64((column << 32) + stop - start)
    mixed = (first + shape) * _MIXER + second
    for place in range(start + _HEAD_BYTES, stop, 8):
        mixed = (mixed ^ (mixed >> _HALF)) * _MIXER + _word(words, place, stop)
    last_slot = np.uint64(len(slots) - 1)
    slot = (((mixed ^ (mixed >> _HALF)) * _MIXER) >> _HALF) & last_slot
    while slots[slot]:
        code = int(slots[slot]) - 1
        key = _KEY_WORDS * code
        is_alike = keys[np.uint64(key)] == first and keys[np.uint64(key + 1)] == second
        is_alike = is_alike and keys[np.uint64(key + 2)] == shape
        if is_alike and (
            stop - start <= _HEAD_BYTES or _same_tail(words, np.int64(keys[key + 3]), start, stop)
        ):
            return code
        slot = (slot + np.uint64(1)) & last_slot
    slots[slot], key = fresh + 1, _KEY_WORDS * fresh
    keys[key], keys[key + 1], keys[key + 2], keys[key + 3] = first, second, shape, start
    return fresh


@helper
def _keep(data: Bytes, start: int, stop: int, column: int, found: Found, code: int) -> None:
    place = found.starts[code]
    for step in range(0, stop - start, BLOCK):
        copy_block(data, start + step, found.pool, place + step)
    found.pool[place + stop - start] = 0
    found.starts[code + 1], found.columns[code], found.counts[code] = place + stop - start + 1, column, 0


@helper
def _word(words: Words, start: int, stop: int) -> np.uint64:
    """Up to eight of the bytes from `start` to `stop`."""
    return words[np.uint64(start)] & _LOW_BYTES[np.uint64(max(0, min(stop - start, 8)))]


@helper
def _same_tail(words: Words, other: np.int64, start: int, stop: int) -> bool:
    for step in range(_HEAD_BYTES, stop - start, 8):
        if _word(words, start + step, stop) != _word(words, int(other) + step, int(other) + stop - start):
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
        if position == len(data) - PADDING - 1:
            return -1
        inside ^= data[position] == _QUOTE
        lines += int(data[position] == LINE_END)
    position += 1
    while data[position] == _SPACE and separator != _SPACE:
        position += 1
    return -1 if lines and data[position] != separator and data[position] != LINE_END else position
