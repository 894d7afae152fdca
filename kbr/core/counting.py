"""Counting the rows that hold given item sets, with a bit set of rows for each item."""

from functools import partial

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Words
from kbr.runtime.intrinsics import popcount
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import batches, run_tasks, shares

WORDS_A_STEP = 1000  # NumPy intersects so many in the time of one step of Python

_ROWS_A_BLOCK = 64 * 256  # rows go by in blocks, so that memory follows the items and not items × rows
_WORDS_AT_ONCE = 1 << 15
_SETS_A_TASK = 1 << 15


def count_sets(rows: Ragged, sets: Ragged, item_count: int, *, absent: bool = False) -> Counts:
    """The rows that hold each set, or if `absent`, those that hold none of its items.

    No row may hold an item twice.
    """
    asked = np.zeros(item_count, np.bool_)
    asked[sets.values] = True
    slots = np.where(asked, np.cumsum(asked), 0).astype(np.int32)  # slot 0 takes the items not asked for
    by_slot, counts = sets.mapped(slots), np.zeros(sets.size, np.int64)
    is_long = not _count_with_prefixes.stays_small(len(sets.values) * (1 + rows.size / 64) / WORDS_A_STEP)
    count = _count_with_prefixes.compiled if is_long else _count_side_by_side
    steps = len(sets.values) * (1 + min(rows.size, _ROWS_A_BLOCK) / 512)
    parts = shares(sets.size, steps, 4 + sets.size // _SETS_A_TASK)

    def count_part(holders: Words, part: slice) -> None:
        count(holders, by_slot.view(part), counts[part])

    for block in batches(rows.size, _ROWS_A_BLOCK) if sets.size else ():
        holders = _bit_sets(rows.view(block).mapped(slots), int(slots.max(initial=0)) + 1)
        if absent:
            holders[1:] ^= holders[0]
        run_tasks(partial(count_part, holders), parts, "Counting")
    return counts


def _bit_sets(rows: Ragged, size: int) -> Words:
    """For each value below `size`, the rows that hold it; but first, in place of those for 0, all rows."""
    numbers, lengths = np.arange(rows.size), rows.lengths
    holders = np.zeros((size, (rows.size + 63) >> 6), np.uint64)
    words, bits = numbers >> 6, np.uint64(1) << (numbers & 63).view(np.uint64)
    places = rows.values * np.int64(holders.shape[1]) + np.repeat(words, lengths)
    np.add.at(holders.ravel(), places, np.repeat(bits, lengths))
    holders[0] = 0
    np.add.at(holders[0], words, bits)
    return holders


def _count_side_by_side(holders: Words, sets: Ragged, counts: Counts) -> None:
    """Many sets at once, in NumPy. A set that has run out of items goes on with all rows."""
    longest = int(sets.lengths.max(initial=1))
    for part in batches(sets.size, 1 + _WORDS_AT_ONCE // (longest + holders.shape[1])):
        table = sets.view(part).padded()
        shared = holders.take(table[0], axis=0)
        for slots in table[1:]:
            shared &= holders.take(slots, axis=0)
        counts[part] += np.bitwise_count(shared).sum(axis=1, dtype=np.uint16)


@kernel
def _count_with_prefixes(holders: Words, sets: Ragged, counts: Counts) -> None:
    """One set after another. Each starts from what it shares with the set before."""
    longest, known = 0, 0
    for itemset in range(len(counts)):
        longest = max(longest, sets.offsets[itemset + 1] - sets.offsets[itemset])
    prefix, ones = np.empty(longest, np.int32), np.empty(longest + 1, np.int64)
    shared = np.empty((longest + 1, holders.shape[1]), np.uint64)
    ones[0] = intersect(holders[0], holders[0], shared[0])
    for itemset in range(len(counts)):
        depth = 0
        for slot in sets.values[sets.offsets[itemset] : sets.offsets[itemset + 1]]:
            if ones[depth] == 0:
                break
            if depth == known or prefix[depth] != slot:
                prefix[depth], known = slot, depth + 1
                ones[known] = intersect(shared[depth], holders[slot], shared[known])
            depth += 1
        counts[itemset] += ones[depth]


@helper
def intersect(first: Words, second: Words, both: Words) -> int:
    """Put the bits that two bit sets share into `both`, and count them."""
    count = 0
    for word in range(len(both)):
        both[word] = first[word] & second[word]
        count += popcount(first[word] & second[word])
    return count


@helper
def set_bit(bits: Words, position: int) -> None:
    bits[np.uint64(position >> 6)] |= np.uint64(1) << np.uint64(position & 63)
