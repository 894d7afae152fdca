"""Counting the rows that hold given item sets, with a bit set of rows for each item."""

from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import popcount
from kbr.runtime.kernels import filling_kernel, helper
from kbr.runtime.threads import batches, run_tasks

WORDS_A_STEP = 400  # NumPy intersects and counts so many in the time of one step of Python

_ROWS_A_BLOCK = 64 * 256  # rows go by in blocks, so that memory follows the items and not items × rows
_WORDS_A_TASK = 1 << 16, 1 << 19  # a short job gains by touching little memory, a long one by few calls


class _Level(NamedTuple):
    """The prefixes of one length of some sets. Neighbours that share a prefix share its line here."""

    parents: Counts  # the prefix less its last item, in the level before
    items: Ids
    finished: Counts  # the sets that end here
    lines: Counts  # of those


def count_sets(rows: Ragged, sets: Ragged, item_count: int, *, absent: bool = False) -> Counts:
    """The rows that hold each set, or if `absent`, those that hold none of its items.

    No row may hold an item twice.
    """
    asked = np.zeros(item_count, np.bool_)
    asked[sets.values] = True
    slots = np.where(asked, np.cumsum(asked), 0).astype(np.int32)  # slot 0 takes the items not asked for
    by_slot, blocks = sets.mapped(slots), batches(rows.size, _ROWS_A_BLOCK)
    words = 8 + blocks[0].stop // 64
    parts = batches(sets.size, int(np.clip(sets.size * words // 256, *_WORDS_A_TASK)) // words)
    tries = run_tasks(lambda part: _levels(by_slot.view(part)), parts, "Counting")
    counts = np.where(sets.lengths == 0, rows.size, 0)

    def count_part(holders: Words, part: int) -> None:
        shared = holders[:1]
        for level in tries[part]:
            shared, found = _intersections(shared, level.parents, holders, level.items)
            counts[parts[part].start + level.finished] += found[level.lines]

    for block in blocks if asked.any() else ():
        holders = _bit_sets(rows.view(block).mapped(slots), int(slots.max()) + 1)
        if absent:
            holders[1:] ^= holders[0]
        run_tasks(partial(count_part, holders), range(len(parts)), "Counting")
    return counts


def _levels(sets: Ragged) -> list[_Level]:
    levels, lengths = list[_Level](), sets.lengths
    unfinished = np.flatnonzero(lengths)
    lines = np.zeros(len(unfinished), np.int64)
    while len(unfinished):
        items = sets.values[sets.offsets[unfinished] + len(levels)]
        is_new = np.append(True, (items[1:] != items[:-1]) | (lines[1:] != lines[:-1]))
        parents, lines = lines[is_new], np.cumsum(is_new) - 1
        ends = lengths[unfinished] == len(levels) + 1
        levels.append(_Level(parents, items[is_new], unfinished[ends], lines[ends]))
        unfinished, lines = unfinished[~ends], lines[~ends]
    return levels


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


def _intersections(first: Words, lines: Counts, second: Words, others: Ids) -> tuple[Words, Counts]:
    """`first[lines] & second[others]`, and the ones in each line of that."""
    if not _intersect_lines.repays(len(lines) * first.shape[1] / WORDS_A_STEP):
        both = first.take(lines, axis=0)
        both &= second.take(others, axis=0)
        return both, np.bitwise_count(both).sum(axis=1, dtype=np.uint16).astype(np.int64)
    both, counts = np.empty((len(lines), first.shape[1]), np.uint64), np.empty(len(lines), np.int64)
    _intersect_lines.compiled(first, lines, second, others, both, counts)
    return both, counts


@filling_kernel
def _intersect_lines(
    first: Words, lines: Counts, second: Words, others: Ids, both: Words, counts: Counts
) -> None:
    for line in range(len(lines)):
        counts[line] = intersect(first[lines[line]], second[others[line]], both[line])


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
