"""Sorting the rows of a ragged array.

A row is read as a string of bits. Each round sorts the rows that are still tied by as many further bits as
fit in one word beside the number of their tie and their own place, so that NumPy sorts plain numbers.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Flags, Ids, Words
from kbr.runtime.threads import batches, run_tasks

_ROWS_A_BLOCK = 1 << 15


class Sorting(NamedTuple):
    order: Ids  # stable, with a prefix before what extends it
    is_new: Flags  # for each place in `order`, whether its row differs from the one before


def lexicographic_order(rows: Ragged) -> Ids:
    return sort_rows(rows).order


def sort_rows(rows: Ragged) -> Sorting:
    """The first round takes all rows. The ties that it leaves are settled block by block, on every core."""
    strings = _BitStrings(rows)
    order, is_new = np.arange(rows.size, dtype=np.int32), np.ones(rows.size, np.bool_)
    if not rows.size:
        return Sorting(order, is_new)
    order, is_new, first_bits = strings.sorted(order, np.zeros(rows.size, np.uint64), 0)
    ties = Ragged(np.flatnonzero(np.append(is_new, True)), order)

    def settle(block: slice) -> None:
        places = ties.entries_of(block)
        tied, compared = np.arange(places.start, places.stop), first_bits
        members, differs = order[places], is_new[places]
        while len(tied := tied[~(differs & np.append(differs[1:], True)) & strings.reach(members, compared)]):
            numbers = np.cumsum(is_new.take(tied), dtype=np.uint64) - np.uint64(1)
            members, differs, compared = strings.sorted(order.take(tied), numbers, compared)
            order[tied], is_new[tied] = members, differs

    ties.by_blocks(settle, "Sorting")
    return Sorting(order, is_new)


class _BitStrings:
    """Each value plus one, in as few bytes as all need, the highest first. Zeros follow each row."""

    def __init__(self, rows: Ragged) -> None:
        width = np.min_scalar_type(int(rows.values.max(initial=0)) + 1)
        digits = np.zeros(len(rows.values) // 8 * 8 + 32, width.newbyteorder(">"))
        np.add(rows.values, 1, out=digits[: len(rows.values)], casting="unsafe")
        self._words = digits.view(">u8").astype(np.uint64)
        self._bits_a_value = 8 * width.itemsize
        self._starts = rows.offsets * self._bits_a_value
        self._lengths = np.diff(self._starts)

    def sorted(self, rows: Ids, keys: Words, start: int) -> tuple[Ids, Flags, int]:
        """`rows` by their ascending `keys`, which are used up, and then by some bits from `start` on.

        With them come whether each differs from the one before, and where those bits end.
        """
        place_bits = len(rows).bit_length()
        bits = 64 - place_bits - int(keys[-1]).bit_length()

        def extend(block: slice) -> None:
            longer = keys[block] << bits | self._read(rows[block], start, bits)
            keys[block] = longer << place_bits | np.arange(block.start, block.stop, dtype=np.uint64)

        run_tasks(extend, batches(len(rows), _ROWS_A_BLOCK), "Sorting")
        keys.sort()
        rows = rows.take((keys & (1 << place_bits) - 1).view(np.int64))
        keys >>= place_bits
        return rows, np.append(True, keys[1:] != keys[:-1]), start + bits

    def _read(self, rows: Ids, start: int, bits: int) -> Words:
        places = rows.astype(np.int64)
        first = self._starts.take(places) + start
        word, shift = first >> 6, (first & 63).view(np.uint64)
        words = self._words.take(word) << shift | self._words[1:].take(word) >> 64 - shift
        past_end = np.maximum(start + bits - self._lengths.take(places), 0).view(np.uint64)
        return words >> 64 - bits >> past_end << past_end

    def reach(self, rows: Ids, position: int) -> Flags:
        """Whether each row, with the one zero that marks its end, goes on past a bit."""
        return self._lengths.take(rows) > position - self._bits_a_value
