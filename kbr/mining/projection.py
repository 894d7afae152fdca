"""The projected database of one rank, in which Eclat and LCM look for the sets that start with that rank.

A *projection* has only the rows that hold the rank. Each rank that is frequent in those rows gets a *slot*,
with a bitmap of the rows that hold it. Slots ascend with the ranks. The bitmaps are short, so the search
stays in the processor's cache.

The *cover* of a set is the bitmap of its rows. Only the sets on the search's current path have theirs
stored, so a *candidate* for the next item is just a slot and a count.

`occurrences.py` defines rank, dense, sparse and suffix.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.occurrences import END, Occurrences
from kbr.mining.primitives import set_bit, sort_in_place
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import BLOCK, copy_block, lowest_bit, popcount, prefetch, unsigned, wide
from kbr.runtime.kernels import allocating_helper, helper

# Costs, in words intersected: of counting one item, of starting on a row, and of starting on a sibling.
_AN_ITEM, _A_ROW, _A_SIBLING = 3, 36, 12
_LEAST_SIBLINGS_TO_SCAN = 16
_ROWS_AHEAD = 16


class Suffixes(NamedTuple):
    """The suffixes of one sparse rank, copied end to end, so that one flat loop can read them all.

    The arrays by rank have a first place for END, so they are indexed by `rank + 1`.
    """

    ranks: Ids  # with END after each row
    starts: Counts  # where each row starts in `ranks`, and then where the last one ends
    counts: Ids  # by rank, the rows that hold it; all zero between two projections
    cover_counts: Ids  # by rank, the rows of one cover that hold it
    bit_positions: Counts  # scratch for the bits that are to be set in the bitmaps


class Projection(NamedTuple):
    """The bitmaps for the search under one rank. Slot 0 is spare."""

    rank: int
    row_count: int
    words: int  # in a bitmap
    cover_words: int  # in a cover: `words`, rounded up to a multiple of four
    first_dense_slot: int
    slot_count: int
    ranks: Ids  # of each slot
    slot_of: Ids  # by `rank + 1`; 0 for a rank without a slot
    bitmaps: Words  # one for each slot
    covers: Words  # one for each depth of the path. That of depth 0 has all the rows.
    weight_terms: Words  # as in `RowWeights`


class CandidateStack(NamedTuple):
    """The candidates at each depth of the path, in the order of depth. Those of one depth are *siblings*."""

    slots: Ids
    counts: Ids  # of the set that each candidate makes


def empty_projection(data: Occurrences) -> tuple[Projection, Suffixes]:
    """The arrays that one task needs for its first call of `project`."""
    ranks, slot_of, counts, cover_counts = np.zeros((4, len(data.items) + 2), np.int32)
    entries, no_words = data.most_suffix_entries + BLOCK, np.empty(0, np.uint64)
    starts = np.zeros(data.longest_tidlist + 1, np.int64)
    suffixes = Suffixes(
        np.empty(entries, np.int32), starts, counts, cover_counts, np.empty(entries, np.int64)
    )
    return Projection(0, 0, 0, 0, 0, 0, ranks, slot_of, no_words, no_words, data.weights.terms), suffixes


@allocating_helper
def project(
    data: Occurrences, rank: int, lowest: int, min_count: int, previous: Projection, suffixes: Suffixes
) -> Projection:
    """The projection of `rank`, made in the arrays of the `previous` one.

    Slots go to `rank`, and to those that are frequent among later ranks and dense ranks from `lowest` on.
    """
    ranks, slot_of, bitmaps, covers = previous.ranks, previous.slot_of, previous.bitmaps, previous.covers
    for slot in range(1, previous.slot_count):
        slot_of[ranks[slot] + 1] = 0
    start, end = data.offsets[rank], data.offsets[rank + 1]
    rows = end - start
    words, cover_words = (rows + 63) // 64, (rows + 255) // 256 * 4

    is_sparse, first_dense_slot = rank < data.first_dense, 1
    if is_sparse:
        _copy_suffixes(data.ranks, data.places[start:], data.suffix_lengths[start:end], suffixes)
        ranks[1] = rank
        first_dense_slot = _list_frequent_ranks(suffixes, rows, min_count, ranks)

    needed = (first_dense_slot + 64 * data.masks.shape[1] + 1) * cover_words
    if len(bitmaps) < needed:
        bitmaps, covers = np.empty(2 * needed, np.uint64), np.empty(2 * needed, np.uint64)
    for word in range(cover_words):
        ones = min(64, rows - 64 * word)
        covers[word] = ~np.uint64(0) >> np.uint64(64 - ones) if ones > 0 else np.uint64(0)
    terms = data.weights.terms[data.weights.offsets[rank] : data.weights.offsets[rank + 1]]

    begun = Projection(
        rank,
        rows,
        words,
        cover_words,
        first_dense_slot,
        first_dense_slot,
        ranks,
        slot_of,
        bitmaps,
        covers,
        terms,
    )
    if is_sparse:
        _fill_sparse_slots(begun, suffixes)
    dense_bits = lowest - data.first_dense, len(data.items) - data.first_dense
    slots = _fill_dense_slots(
        begun, data.masks, data.tids[start:end], data.first_dense, dense_bits, min_count
    )
    return Projection(
        rank, rows, words, cover_words, first_dense_slot, slots, ranks, slot_of, bitmaps, covers, terms
    )


@helper
def _copy_suffixes(ranks: Ids, places: Counts, lengths: Ids, suffixes: Suffixes) -> None:
    """Copy into `suffixes` the runs of `ranks` that have these `lengths` and start just after `places`."""
    filled = 0
    for row in range(len(lengths)):
        prefetch(ranks, places[min(row + _ROWS_AHEAD, len(places) - 1)] + 1)
        copy_block(ranks, places[row] + 1, suffixes.ranks, filled)  # The next row overwrites any excess.
        copied = BLOCK
        while copied < lengths[row]:
            copy_block(ranks, places[row] + 1 + copied, suffixes.ranks, filled + copied)
            copied += BLOCK
        filled += int(lengths[row])
        suffixes.starts[row + 1] = filled


@helper
def _list_frequent_ranks(suffixes: Suffixes, rows: int, min_count: int, ranks: Ids) -> int:
    """Write the ranks that are frequent in `suffixes` to `ranks[2:]`, ascending, and return their end."""
    end = 2
    suffixes.counts[0] = min_count  # The count of END starts here, so that it is never listed.
    for rank in suffixes.ranks[: suffixes.starts[rows]]:
        suffixes.counts[unsigned(rank + 1)] += 1
        if suffixes.counts[unsigned(rank + 1)] == min_count:
            ranks[end] = rank
            end += 1
    sort_in_place(ranks[2:end], 0)
    return end


@helper
def _fill_sparse_slots(projection: Projection, suffixes: Suffixes) -> None:
    """Make the bitmaps of the sparse ranks that have been listed, and reset `suffixes.counts`."""
    bitmaps, words = projection.bitmaps, projection.words
    for word in range(words):  # Slot 1 is the projection's own rank, which is in all its rows.
        bitmaps[words + word] = projection.covers[word]
    for word in range(unsigned(2 * words), unsigned(projection.first_dense_slot * words)):
        bitmaps[word] = 0
    for slot in range(1, projection.first_dense_slot):
        projection.slot_of[projection.ranks[slot] + 1] = slot

    # The bits are first listed by a loop without branches, in which a rank without a slot is overwritten.
    row = listed = 0
    for rank in suffixes.ranks[: suffixes.starts[projection.row_count]]:
        slot_of_rank = int(projection.slot_of[unsigned(rank + 1)])
        suffixes.bit_positions[unsigned(listed)] = 64 * words * slot_of_rank + row
        suffixes.counts[unsigned(rank + 1)] = 0
        listed += int(slot_of_rank > 0)
        row += int(rank == END)
    for position in suffixes.bit_positions[:listed]:
        set_bit(bitmaps, position)


@helper
def _fill_dense_slots(
    projection: Projection, masks: Words, tids: Ids, first_dense: int, bits: tuple[int, int], min_count: int
) -> int:
    """Give a slot and a bitmap to each frequent dense rank whose bit in the masks is in the range `bits`.

    Returns the number of slots in all.
    """
    bitmaps, words, slots = projection.bitmaps, projection.words, projection.first_dense_slot
    lowest, end = bits
    for mask_word in range(max(0, lowest) >> 6, masks.shape[1]):
        # All 64 ranks of this word get a bitmap, and then the frequent ones move up to close the gaps.
        first_slot = slots
        _transpose(masks, tids, mask_word, bitmaps[slots * words : (slots + 64) * words])
        for bit in range(max(lowest, 64 * mask_word), min(end, 64 * mask_word + 64)):
            slot = first_slot + (bit & 63)
            if count_with(projection, 0, slot) >= min_count:
                for word in range(words):
                    bitmaps[unsigned(slots * words + word)] = bitmaps[unsigned(slot * words + word)]
                projection.ranks[slots] = first_dense + bit
                projection.slot_of[first_dense + bit + 1] = slots
                slots += 1
    return slots


@helper
def _transpose(masks: Words, tids: Ids, mask_word: int, bitmaps: Words) -> None:
    """Turn one word of the masks of the rows `tids` into 64 bitmaps of those rows, one for each bit.

    Each 64 rows are a square matrix of bits. It is transposed by swapping its off-diagonal quarters, then
    those of each quarter, and so on (Warren, "Hacker's Delight", section 7-3).
    """
    words = len(bitmaps) >> 6
    for row in range(len(tids)):
        bitmaps[unsigned((row & 63) * words + (row >> 6))] = masks[unsigned(tids[row]), unsigned(mask_word)]
    for row in range(len(tids), 64 * words):
        bitmaps[unsigned((row & 63) * words + (row >> 6))] = 0
    side, low_halves = 32, np.uint64(0xFFFFFFFF)
    while side:
        shift, apart = np.uint64(side), unsigned(side * words)
        for start in range(0, len(bitmaps), 2 * side * words):
            for word in range(unsigned(start), unsigned(start) + apart):
                difference = (bitmaps[word] >> shift ^ bitmaps[unsigned(word) + apart]) & low_halves
                bitmaps[word] ^= difference << shift
                bitmaps[unsigned(word) + apart] ^= difference
        side >>= 1
        low_halves ^= low_halves << np.uint64(side)


@helper
def set_cover(projection: Projection, source: int, depth: int, slot: int) -> None:
    """Set the cover at `depth` to the intersection of the cover at the depth `source` and a slot's bitmap."""
    covers, bitmaps, size = projection.covers, projection.bitmaps, projection.cover_words
    for word in range(size):
        shared = covers[unsigned(source * size + word)] & bitmaps[unsigned(slot * projection.words + word)]
        covers[unsigned(depth * size + word)] = shared


@helper
def count_with(projection: Projection, depth: int, slot: int) -> int:
    """The number of rows of the data that are both in the cover at `depth` and in a slot's bitmap."""
    covers, bitmaps, terms, count = projection.covers, projection.bitmaps, projection.weight_terms, 0
    cover, bitmap = unsigned(depth * projection.cover_words), unsigned(slot * projection.words)
    if len(terms):
        for term in range(len(terms)):
            word, mask, shift = terms[term, 0], terms[term, 1], wide(terms[term, 2])
            count += popcount(covers[cover + word] & bitmaps[bitmap + word] & mask) << shift
        return count
    # Most bitmaps are short, and go quickest four words at a time. A cover is padded with zeros for this.
    end = cover + unsigned(projection.cover_words)
    while cover < end:
        for step in range(4):
            count += popcount(covers[cover + unsigned(step)] & bitmaps[bitmap + unsigned(step)])
        cover, bitmap = cover + unsigned(4), bitmap + unsigned(4)
    return count


@helper
def push_slots(stack: CandidateStack, projection: Projection, first: int, top: int) -> int:
    """Push every slot from `first` on, with its count in the whole projection. Returns the new top."""
    for slot in range(first, projection.slot_count):
        stack.slots[top], stack.counts[top] = slot, count_with(projection, 0, slot)
        top += 1
    return top


@helper
def push_children(
    stack: CandidateStack,
    projection: Projection,
    suffixes: Suffixes,
    depth: int,
    node: int,
    top: int,
    min_count: int,
) -> int:
    """Push those later siblings of the candidate at `node` that are frequent together with it.

    Its cover is at `depth`, and its siblings end at `top`. Returns the stack's new top.
    """
    slots, counts = stack
    first, end = node + 1, top
    if projection.first_dense_slot - slots[node] > _LEAST_SIBLINGS_TO_SCAN:
        first, end = _push_by_scanning(stack, projection, suffixes, depth, node, top, min_count)

    # One loop counts and another chooses, since each then runs without a branch.
    ahead, highest = end - first, 0
    for sibling in range(first, top):
        count = count_with(projection, depth, wide(slots[unsigned(sibling)]))
        counts[unsigned(sibling + ahead)], highest = count, max(highest, count)
    if highest < min_count:
        return end
    for sibling in range(first, top):
        count = counts[unsigned(sibling + ahead)]
        slots[unsigned(end)], counts[unsigned(end)] = slots[unsigned(sibling)], count
        end += int(count >= min_count)
    return end


@helper
def _push_by_scanning(
    stack: CandidateStack,
    projection: Projection,
    suffixes: Suffixes,
    depth: int,
    node: int,
    top: int,
    min_count: int,
) -> tuple[int, int]:
    """Do `push_children` for the sparse siblings by reading the cover's rows, if that is the cheaper way.

    This is LCM's occurrence deliver. Returns the first sibling that is still to be tried, and the new top.
    """
    first, end = node + 1, top
    mean_row_length = suffixes.starts[projection.row_count] / projection.row_count
    cost_of_scan = stack.counts[node] * (_A_ROW + _AN_ITEM * mean_row_length)
    break_even = first + int(cost_of_scan / (projection.cover_words + _A_SIBLING))
    if break_even >= top or stack.slots[break_even] >= projection.first_dense_slot:
        return first, end

    while first < top and stack.slots[first] < projection.first_dense_slot:
        suffixes.cover_counts[projection.ranks[stack.slots[first]] + 1] = 0
        first += 1
    for word in range(projection.words):
        rows_left = projection.covers[depth * projection.cover_words + word]
        while rows_left:
            row = 64 * word + lowest_bit(rows_left)
            for rank in suffixes.ranks[suffixes.starts[row] : suffixes.starts[row + 1]]:
                suffixes.cover_counts[unsigned(rank + 1)] += 1
            rows_left &= rows_left - np.uint64(1)
    for slot in stack.slots[node + 1 : first]:
        count = suffixes.cover_counts[projection.ranks[slot] + 1]
        if count >= min_count:
            stack.slots[end], stack.counts[end] = slot, count
            end += 1
    return first, end
