"""Counting the rows that hold given item sets."""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Flags, Ids, Words
from kbr.runtime.kernels import helper, kernel, popcount
from kbr.runtime.threads import run_tasks, shares, stop_signal

_BLOCK_WORDS = 128  # rows go by in blocks, so that memory follows the items and not items × rows


def count_sets(rows: Ragged, sets: Ragged, item_count: int, *, absent: bool = False) -> Counts:
    """The rows that hold each set, or if `absent`, those that hold none of its items."""
    asked = np.zeros(item_count, np.bool_)
    asked[sets.values] = True
    slots = np.where(asked, np.cumsum(asked), 0).astype(np.int32)  # slot 0 takes the items not asked for
    by_slot, slot_count = sets.mapped(slots), np.count_nonzero(asked) + 1
    longest = int(sets.lengths.max(initial=0))
    steps = len(rows.values) + len(sets.values) * (1 + rows.size // 64)
    count, stop = _count.sized(steps), stop_signal()

    def count_part(part: slice) -> Counts:
        return count(rows, part.start, part.stop, slots, int(slot_count), by_slot, longest, absent, stop)

    return sum(
        run_tasks(count_part, shares(rows.size, steps / 8, 1), "Counting", stop), np.zeros(sets.size, int)
    )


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


@kernel
def _count(
    rows: Ragged,
    first: int,
    last: int,
    slots: Ids,
    slot_count: int,
    sets: Ragged,
    longest: int,
    absent: bool,
    stop: Flags,
) -> Counts:
    counts = np.zeros(len(sets.offsets) - 1, np.int64)
    prefix = np.empty(longest, np.int32)  # the items whose running intersections are in `shared`
    prefix_counts = np.empty(longest + 1, np.int64)
    for start in range(first, last, 64 * _BLOCK_WORDS):
        height = min(64 * _BLOCK_WORDS, last - start)
        holders = np.zeros((slot_count, (height + 63) >> 6), np.uint64)
        shared = np.zeros((longest + 1, (height + 63) >> 6), np.uint64)
        for row in range(height):
            set_bit(shared[0], row)
            for item in rows.values[rows.offsets[start + row] : rows.offsets[start + row + 1]]:
                set_bit(holders[slots[item]], row)
        for slot in range(slot_count if absent else 0):
            for word in range(shared.shape[1]):
                holders[slot, word] ^= shared[0, word]
        prefix_counts[0], known = height, 0
        for itemset in range(len(counts)):
            depth = 0
            for slot in sets.values[sets.offsets[itemset] : sets.offsets[itemset + 1]]:
                if prefix_counts[depth] == 0:
                    break
                if depth == known or prefix[depth] != slot:
                    prefix[depth], known = slot, depth + 1
                    prefix_counts[known] = intersect(shared[depth], holders[slot], shared[known])
                depth += 1
            counts[itemset] += prefix_counts[depth]
        if stop[0]:
            break
    return counts
