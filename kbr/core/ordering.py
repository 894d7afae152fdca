"""Sorting the rows of a ragged array in lexicographic order.

This is a most-significant-digit radix sort. Each row is written as a string of bytes. Each round packs as
many of a row's next bytes as fit into one integer *key*, which NumPy sorts quickly. Only the rows that are
still tied go on to the next round.

From its high bits to its low bits, a key holds the number of the row's tie, the row's next bytes, and the
row's index in the round. The index makes the sort stable, and tells afterwards which row is which.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, looked_up
from kbr.runtime.arrays import Counts, Flags, Ids, Words
from kbr.runtime.threads import batches, run_tasks

_KEY_BITS = 63
_WORD_BYTES = 8
_FIRST_BYTES = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)  # masks, by count
_ROWS_A_BLOCK = 1 << 15


class Sorting(NamedTuple):
    """The order of some rows. It is stable, and a row comes before the rows that extend it."""

    order: Ids
    is_new: Flags  # for each place in `order`, whether its row differs from the one before


class _ByteStrings(NamedTuple):
    """Rows as strings of bytes that sort as the rows do.

    Each value is a big-endian *digit* of a fixed width. Digits count from 1, so zeros mark the end of a row.
    """

    starts: Counts  # of each row, in bytes
    ends: Counts
    words: Words  # for each byte, the eight bytes from there on as one number
    digit_width: int

    @classmethod
    def of(cls, rows: Ragged) -> "_ByteStrings":
        # Only the values that occur get a digit, which most often lets one byte do.
        digit_of = np.cumsum(rows.value_counts(int(rows.values.max()) + 1) > 0)
        digit_type = np.min_scalar_type(digit_of[-1]).newbyteorder(">")
        padding = np.zeros(2 * _WORD_BYTES, digit_type)  # A word may start just after the last row.
        digits = looked_up(digit_of.astype(digit_type), rows.values)
        padded = np.concatenate([digits, padding], dtype=digit_type)
        words = np.ndarray(padded.nbytes - _WORD_BYTES, ">u8", buffer=padded, strides=(1,))  # They overlap.
        offsets = rows.offsets * digit_type.itemsize
        return cls(offsets[:-1], offsets[1:], words, digit_type.itemsize)

    def part(self, rows: Ids, start: int, length: int) -> Counts:
        """For each of `rows`, `length` bytes from `start` on as one number. Those past its end are 0."""
        starts = self.starts.take(rows) + start
        own_bytes = _FIRST_BYTES.take(self.ends.take(rows) - starts, mode="clip")
        return ((self.words[starts] & own_bytes) >> 8 * (_WORD_BYTES - length)).view(np.int64)

    def have_ended(self, rows: Ids, compared: int) -> Flags:
        """Whether the first `compared` bytes of each of `rows` take in a whole digit after its end."""
        return self.ends.take(rows) - self.starts.take(rows) + self.digit_width <= compared


class _KeyLayout(NamedTuple):
    """What the keys of one round hold."""

    start: int  # the first byte of a row to compare
    length: int  # in bytes
    index_bits: int

    @classmethod
    def of(cls, start: int, row_count: int, tie_count: int) -> "_KeyLayout":
        """The layout of a round in which so many rows form so many ties."""
        index_bits = row_count.bit_length()
        return cls(start, (_KEY_BITS - index_bits - tie_count.bit_length()) // 8, index_bits)


def lexicographic_order(rows: Ragged) -> Ids:
    return sort_rows(rows).order


def sort_rows(rows: Ragged) -> Sorting:
    """Sort rows of values that are not negative, and find the rows that are equal."""
    sorting = Sorting(np.zeros(rows.size, np.int32), np.zeros(rows.size, np.bool_))
    if not len(rows.values):
        return Sorting(np.arange(rows.size, dtype=np.int32), np.arange(rows.size) == 0)

    strings, layout = _ByteStrings.of(rows), _KeyLayout.of(0, rows.size, 0)
    row_numbers, keys = np.arange(rows.size, dtype=np.int32), np.arange(rows.size)

    def fill_keys(block: slice) -> None:
        keys[block] |= strings.part(row_numbers[block], 0, layout.length) << layout.index_bits

    run_tasks(fill_keys, batches(rows.size, _ROWS_A_BLOCK), "Sorting")
    keys.sort()

    def finish(block: slice) -> None:
        _break_ties(strings, row_numbers, keys[block], layout, row_numbers[block], sorting)

    # Later rounds take one block at a time. A block begins where a tie does, so that none is split.
    tie_starts = np.searchsorted(keys, keys[::_ROWS_A_BLOCK] >> layout.index_bits << layout.index_bits)
    edges = sorted({*tie_starts.tolist(), rows.size})
    run_tasks(finish, [slice(start, stop) for start, stop in pairwise(edges)], "Sorting")
    return sorting


def _break_ties(
    strings: _ByteStrings, rows: Ids, keys: Counts, layout: _KeyLayout, places: Ids, sorting: Sorting
) -> None:
    """Fill `places` of `sorting` from the sorted `keys` of `rows`, with more rounds while any are tied."""
    while True:
        rows = rows.take(keys & ((1 << layout.index_bits) - 1))
        compared = keys >> layout.index_bits
        is_new = np.append(True, compared[1:] != compared[:-1])
        sorting.order[places], sorting.is_new[places] = rows, is_new

        is_alone = is_new & np.append(is_new[1:], True)
        tied, next_byte = np.flatnonzero(~is_alone), layout.start + layout.length
        tied = tied[~strings.have_ended(rows.take(tied), next_byte)]
        if not len(tied):
            return
        rows, places, ties = rows.take(tied), places.take(tied), np.cumsum(is_new.take(tied))
        layout = _KeyLayout.of(next_byte, len(rows), int(ties[-1]))
        compared = ties << 8 * layout.length | strings.part(rows, layout.start, layout.length)
        keys = np.sort(compared << layout.index_bits | np.arange(len(rows)))
