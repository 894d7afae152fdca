"""Sorting the rows of a ragged array in lexicographic order.

This is a most-significant-digit radix sort. Each round packs as many values of a row as fit into one
integer *key*, which NumPy sorts quickly. Only the rows that are still tied go on to the next round.

From its high bits to its low bits, a key holds the number of the row's tie, the row's next values as digits,
and the row's index in the round. The index makes the sort stable, and tells afterwards which row is which.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, looked_up
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.threads import batches, run_tasks

_KEY_BITS = 63
_ROWS_A_BLOCK = 1 << 14


class Sorting(NamedTuple):
    """The order of some rows. It is stable, and a row comes before the rows that extend it."""

    order: Ids
    is_new: Flags  # for each place in `order`, whether its row differs from the one before


class _KeyLayout(NamedTuple):
    """What the keys of one round hold."""

    start: int  # the position in a row of the first value to compare
    digits: int
    digit_bits: int
    index_bits: int

    def following(self, row_count: int, tie_count: int) -> "_KeyLayout":
        """The layout of the next round, in which so many rows form so many ties."""
        index_bits = row_count.bit_length()
        digits = (_KEY_BITS - index_bits - tie_count.bit_length()) // self.digit_bits
        return _KeyLayout(self.start + self.digits, digits, self.digit_bits, index_bits)


def lexicographic_order(rows: Ragged) -> Ids:
    return sort_rows(rows).order


def sort_rows(rows: Ragged) -> Sorting:
    """Sort rows of values that are not negative, and find the rows that are equal."""
    sorting = Sorting(np.zeros(rows.size, np.int32), np.zeros(rows.size, np.bool_))
    if not len(rows.values):
        return Sorting(np.arange(rows.size, dtype=np.int32), np.arange(rows.size) == 0)

    # The values that occur become the digits from 1 up, so that 0 can stand for the end of a row.
    digit_of = np.cumsum(rows.value_counts(int(rows.values.max()) + 1) > 0, dtype=np.int32)
    digits = Ragged(rows.offsets, looked_up(digit_of, rows.values))
    layout = _KeyLayout(0, 0, int(digit_of[-1]).bit_length(), 0).following(rows.size, 0)
    row_numbers, keys = np.arange(rows.size, dtype=np.int32), np.arange(rows.size)

    def fill_keys(block: slice) -> None:
        keys[block] |= _packed_digits(digits, row_numbers[block], layout) << layout.index_bits

    run_tasks(fill_keys, batches(rows.size, _ROWS_A_BLOCK), "Sorting")
    keys.sort()

    def finish(block: slice) -> None:
        _break_ties(digits, row_numbers, keys[block], layout, row_numbers[block], sorting)

    # Later rounds take one block at a time. A block begins where a tie does, so that none is split.
    tie_starts = np.searchsorted(keys, keys[::_ROWS_A_BLOCK] >> layout.index_bits << layout.index_bits)
    edges = sorted({*tie_starts.tolist(), rows.size})
    run_tasks(finish, [slice(start, stop) for start, stop in pairwise(edges)], "Sorting")
    return sorting


def _packed_digits(digits: Ragged, rows: Ids, layout: _KeyLayout) -> Counts:
    """For each of `rows`, the digits that this round compares, as one number."""
    starts, ends = digits.offsets[:-1].take(rows) + layout.start, digits.offsets[1:].take(rows)
    positions = np.arange(min(layout.digits, int((ends - starts).max())))[:, None]
    entries = starts + positions
    table = digits.values.take(entries, mode="clip") * (entries < ends)
    packed: Counts = (table << (layout.digits - 1 - positions) * layout.digit_bits).sum(axis=0)
    return packed


def _break_ties(
    digits: Ragged, rows: Ids, keys: Counts, layout: _KeyLayout, places: Ids, sorting: Sorting
) -> None:
    """Fill `places` of `sorting` from the sorted `keys` of `rows`, with more rounds while any are tied."""
    while True:
        rows = rows.take(keys & ((1 << layout.index_bits) - 1))
        compared = keys >> layout.index_bits
        is_new = np.append(True, compared[1:] != compared[:-1])
        sorting.order[places], sorting.is_new[places] = rows, is_new

        is_alone = is_new & np.append(is_new[1:], True)
        has_ended = compared & ((1 << layout.digit_bits) - 1) == 0
        tied = np.flatnonzero(~(is_alone | has_ended))
        if not len(tied):
            return
        rows, places, ties = rows.take(tied), places.take(tied), np.cumsum(is_new.take(tied))
        layout = layout.following(len(rows), int(ties[-1]))
        compared = ties << layout.digits * layout.digit_bits | _packed_digits(digits, rows, layout)
        keys = np.sort(compared << layout.index_bits | np.arange(len(rows)))
