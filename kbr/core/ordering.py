"""Sorting the rows of a ragged array.

A few rows take NumPy's `lexsort`, which passes over all of them for each place in the longest. Many are
sorted in rounds, as plain numbers: a row's *key* is one word with the number of its tie, as many further
values as fit, and its own place.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import prefetch, unsigned
from kbr.runtime.kernels import kernel
from kbr.runtime.threads import batches, run_tasks

_CELLS_A_STEP = 100  # of `lexsort`
_ROWS_AHEAD = 8
_ROWS_A_BLOCK = 1 << 14


class Sorting(NamedTuple):
    order: Ids  # stable, with a prefix before what extends it
    is_new: Flags  # for each place in `order`, whether its row differs from the one before


class _Round(NamedTuple):
    digit_of: Ids  # for each value, from 1 up; 0 follows a row's end
    digit_bits: int
    start: int  # the values that earlier rounds compared
    digits: int  # in a key
    place_bits: int

    def next(self, rows: int, ties: int) -> "_Round":
        place_bits = rows.bit_length()
        digits = (63 - place_bits - ties.bit_length()) // self.digit_bits
        return self._replace(start=self.start + self.digits, digits=digits, place_bits=place_bits)


def lexicographic_order(rows: Ragged) -> Ids:
    return sort_rows(rows).order


def sort_rows(rows: Ragged) -> Sorting:
    steps = rows.size * int(rows.lengths.max(initial=0)) / _CELLS_A_STEP
    return _by_columns(rows) if not rows.size or _pack.stays_small(steps) else _in_rounds(rows.for_kernels())


def _by_columns(rows: Ragged) -> Sorting:
    digits = (rows.values + 1).astype(np.min_scalar_type(int(rows.values.max(initial=0)) + 1))
    columns = Ragged(rows.offsets, digits).padded()
    order = np.lexsort(columns[::-1]).astype(np.int32)
    columns, is_new = columns.take(order, axis=1), np.ones(rows.size, np.bool_)
    is_new[1:] = (columns[:, 1:] != columns[:, :-1]).any(axis=0)
    return Sorting(order, is_new)


def _in_rounds(rows: Ragged) -> Sorting:
    """The first round takes all rows. The ties that it leaves are settled block by block, on every core."""
    digit_of = np.cumsum(rows.value_counts(int(rows.values.max(initial=0)) + 1) > 0, dtype=np.int32)
    first = _Round(digit_of, max(1, int(digit_of[-1]).bit_length()), 0, 0, 0).next(rows.size, 0)
    pack, unpack = _pack.compiled, _unpack.compiled
    numbers, keys = np.arange(rows.size, dtype=np.int32), np.zeros(rows.size, np.int64)
    blocks = batches(rows.size, _ROWS_A_BLOCK)
    run_tasks(lambda block: pack(rows, numbers, first, block.start, keys[block]), blocks, "Sorting")
    keys.sort()
    sorting = Sorting(np.empty(rows.size, np.int32), np.empty(rows.size, np.bool_))

    def settle(block: slice) -> None:
        turn, own, members, places = first, keys[block], numbers, numbers[block].copy()
        while tied := unpack(rows, members, turn, own, places, sorting):
            own, places = own[:tied], places[:tied]
            turn, members = turn.next(tied, int(own[-1])), sorting.order.take(places)
            pack(rows, members, turn, 0, own)
            own.sort()

    cuts = np.searchsorted(keys, keys[::_ROWS_A_BLOCK] >> first.place_bits << first.place_bits)
    run_tasks(settle, [slice(*ends) for ends in pairwise(sorted({*cuts.tolist(), rows.size}))], "Sorting")
    return sorting


@kernel
def _pack(rows: Ragged, members: Ids, turn: _Round, first: int, keys: Counts) -> None:
    """From the numbers of ties to whole keys, for the `members` from `first` on."""
    for index in range(len(keys)):
        prefetch(rows.offsets, members[min(first + index + 2 * _ROWS_AHEAD, len(members) - 1)])
        prefetch(rows.values, rows.offsets[members[min(first + index + _ROWS_AHEAD, len(members) - 1)]])
        row, key = unsigned(members[first + index]), keys[index]
        start = rows.offsets[row] + turn.start
        end = min(rows.offsets[row + unsigned(1)], start + turn.digits)
        for entry in range(unsigned(start), unsigned(end)):
            key = key << turn.digit_bits | turn.digit_of[unsigned(rows.values[entry])]
        keys[index] = key << (start + turn.digits - end) * turn.digit_bits + turn.place_bits | first + index


@kernel
def _unpack(rows: Ragged, members: Ids, turn: _Round, keys: Counts, places: Ids, sorting: Sorting) -> int:
    """Put the members at `places` in the order of `keys`.

    Those that are still tied and have not ended move to the front, with the number of the tie for a key.
    Returns how many they are.
    """
    tied, ties, before = 0, 0, -1
    for index in range(len(keys)):
        key, place = keys[index] >> turn.place_bits, unsigned(places[index])
        after = keys[index + 1] >> turn.place_bits if index + 1 < len(keys) else -1
        sorting.order[place] = members[unsigned(keys[index] & (1 << turn.place_bits) - 1)]
        sorting.is_new[place] = key != before
        stays = ((key == before) | (key == after)) & (key & (1 << turn.digit_bits) - 1 > 0)
        ties += stays & (key != before)
        keys[unsigned(tied)], places[unsigned(tied)], before = ties, place, key
        tied += stays
    return tied
