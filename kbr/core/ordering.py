"""Sorting the rows of a ragged array.

A row is read as a string of bits. Each round sorts the rows that are still tied by as many further bits as
fit in one word beside the number of their tie and their own place, so that NumPy sorts plain numbers.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Flags, Ids, Words
from kbr.runtime.threads import batches, run_tasks

_MOST_BITS_A_ROUND = 56  # a word is read from a whole byte on, so up to seven of its bits are lost
_ROWS_A_BLOCK = 1 << 15


class Sorting(NamedTuple):
    order: Ids  # stable, with a prefix before what extends it
    is_new: Flags  # for each place in `order`, whether its row differs from the one before


def lexicographic_order(rows: Ragged) -> Ids:
    return sort_rows(rows).order


def sort_rows(rows: Ragged) -> Sorting:
    strings = _BitStrings(rows)
    order, is_new = np.arange(rows.size, dtype=np.int32), np.arange(rows.size) == 0
    tied, compared = np.arange(rows.size), 0
    while len(tied):
        keys = np.cumsum(is_new[tied], dtype=np.uint64) - np.uint64(1)
        place_bits = (len(tied) - 1).bit_length()
        bits = min(_MOST_BITS_A_ROUND, 64 - place_bits - int(keys[-1]).bit_length())
        members = order[tied]
        strings.append_to(keys, members, compared, bits)
        keys <<= place_bits
        keys |= np.arange(len(tied), dtype=np.uint64)
        keys.sort()
        order[tied] = members = members.take((keys & (1 << place_bits) - 1).view(np.int64))
        keys >>= place_bits
        is_new[tied] = differs = np.append(True, keys[1:] != keys[:-1])
        compared += bits
        tied = tied[~(differs & np.append(differs[1:], True)) & strings.reach(members, compared)]
    return Sorting(order, is_new)


class _BitStrings:
    """Each value plus one, in as few bytes as all need, the highest first. Zeros follow each row."""

    def __init__(self, rows: Ragged) -> None:
        width = np.min_scalar_type(int(rows.values.max(initial=0)) + 1)
        digits = np.zeros(len(rows.values) + 16, width)
        np.add(rows.values, 1, out=digits[:-16], casting="unsafe")
        digits = digits.astype(width.newbyteorder(">"), copy=False)
        self._words = np.ndarray(digits.nbytes - 7, ">u8", digits, strides=(1,))  # one at each byte
        self._starts: Counts = rows.offsets * width.itemsize
        self._lengths: Counts = rows.lengths * (8 * width.itemsize)
        self._bits_a_value = 8 * width.itemsize

    def append_to(self, keys: Words, rows: Ids, start: int, bits: int) -> None:
        """Shift into each key so many bits of its row, from `start` on."""

        def append(block: slice) -> None:
            some = rows[block].astype(np.int64)
            words = self._words[self._starts.take(some) + start // 8].astype(np.uint64) << start % 8
            past_end = np.clip(start + bits - self._lengths.take(some), 0, bits).view(np.uint64)
            keys[block] <<= bits
            keys[block] |= words >> 64 - bits >> past_end << past_end

        run_tasks(append, batches(len(rows), _ROWS_A_BLOCK), "Sorting")

    def reach(self, rows: Ids, position: int) -> Flags:
        """Whether each row, with the one zero that marks its end, goes on past a bit."""
        return self._lengths.take(rows) > position - self._bits_a_value
