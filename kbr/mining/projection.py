"""The search under one rank, as Eclat and LCM share it: a bit set of its rows for each rank frequent in them.

Such a rank has a *slot*, and slots ascend with the ranks. Only the sets on the search's path have bit sets of
their own, so a candidate is just a slot and a count.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.occurrences import END, Occurrences
from kbr.mining.primitives import set_bit, sort_in_place
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import BLOCK, copy_block, lowest_bit, popcount, prefetch, unsigned, wide
from kbr.runtime.kernels import allocating_helper, helper

# Costs, in words intersected: of counting an item, of starting on a row, and of starting on a sibling.
_AN_ITEM, _A_ROW, _A_SIBLING = 3, 36, 12
_LEAST_SIBLINGS_TO_SCREEN = 16
_ROWS_AHEAD = 16


class Suffixes(NamedTuple):
    """Those of one sparse rank, copied side by side. Loops over the copy have no row ends to mispredict.

    Arrays by rank have a first place for END, so they are indexed by `rank + 1`.
    """

    ranks: Ids  # with END after each row
    starts: Counts  # of each row in `ranks`, and then their end
    counts: Ids  # by rank; zero between uses
    tally: Ids  # by rank, among some of the rows
    hits: Counts  # the bits to set


class Projection(NamedTuple):
    rank: int
    rows: int
    words: int  # in a bit set
    span: int  # the same, rounded up to a multiple of four
    sparse_slots: int  # the dense ranks have those from here on
    slots: int  # the first is spare
    ranks: Ids  # of each slot
    slot_of: Ids  # by `rank + 1`; 0 if it has none
    bits: Words  # `words` for each slot
    held: Words  # `span` for each depth of the path, starting with all the rows
    terms: Words  # those of the rank, as in `Weights`


class Stack(NamedTuple):
    """Each level's siblings, one level after another."""

    slots: Ids
    counts: Ids


def workspace(data: Occurrences) -> tuple[Projection, Suffixes]:
    """What one task needs to call `projected`."""
    size, room, bits = len(data.items) + 2, data.room + BLOCK, np.empty(0, np.uint64)
    ranks, slot_of, counts, tally = np.zeros((4, size), np.int32)
    starts = np.zeros(data.most_rows + 1, np.int64)
    suffixes = Suffixes(np.empty(room, np.int32), starts, counts, tally, np.empty(room, np.int64))
    return Projection(0, 0, 0, 0, 0, 0, ranks, slot_of, bits, bits, data.weights.terms), suffixes


@allocating_helper
def projected(
    data: Occurrences, rank: int, lowest: int, min_count: int, last: Projection, suffixes: Suffixes
) -> Projection:
    """Under `rank`, with slots for it, the later ranks, and the dense ones from `lowest` on.

    It takes over the arrays of `last`.
    """
    ranks, slot_of, bits, held = last.ranks, last.slot_of, last.bits, last.held
    for slot in range(1, last.slots):
        slot_of[ranks[slot] + 1] = 0
    first, end, sparse = data.offsets[rank], data.offsets[rank + 1], 1
    rows, words, span = end - first, (end - first + 63) >> 6, (end - first + 255) >> 8 << 2
    if rank < data.first_dense:
        _copy_suffixes(data.ranks, data.places[first:], data.lengths[first:end], suffixes)
        ranks[1], sparse = rank, _list_frequent(suffixes, rows, min_count, ranks)
    room = (sparse + 64 * data.masks.shape[1] + 1) * span
    if len(bits) < room:
        bits, held = np.empty(2 * room, np.uint64), np.empty(2 * room, np.uint64)
    for word in range(span):
        ones = min(64, rows - 64 * word)
        held[word] = ~np.uint64(0) >> np.uint64(64 - ones) if ones > 0 else np.uint64(0)
    terms = data.weights.terms[data.weights.offsets[rank] : data.weights.offsets[rank + 1]]
    under = Projection(rank, rows, words, span, sparse, sparse, ranks, slot_of, bits, held, terms)
    if rank < data.first_dense:
        _fill_sparse(under, suffixes)
    wanted = lowest - data.first_dense, len(data.items) - data.first_dense
    slots = _fill_dense(under, data.masks, data.holders[first:end], data.first_dense, wanted, min_count)
    return Projection(rank, rows, words, span, sparse, slots, ranks, slot_of, bits, held, terms)


@helper
def _copy_suffixes(ranks: Ids, places: Counts, lengths: Ids, suffixes: Suffixes) -> None:
    filled = 0
    for row in range(len(lengths)):
        prefetch(ranks, places[min(row + _ROWS_AHEAD, len(places) - 1)] + 1)
        copy_block(ranks, places[row] + 1, suffixes.ranks, filled)
        done = BLOCK
        while done < lengths[row]:
            copy_block(ranks, places[row] + 1 + done, suffixes.ranks, filled + done)
            done += BLOCK
        filled += int(lengths[row])
        suffixes.starts[row + 1] = filled


@helper
def _list_frequent(suffixes: Suffixes, rows: int, min_count: int, ranks: Ids) -> int:
    """Put the frequent ranks into `ranks` from the third place on, ascending. Returns their end."""
    end, suffixes.counts[0] = 2, min_count  # so that END never reaches it
    for rank in suffixes.ranks[: suffixes.starts[rows]]:
        suffixes.counts[unsigned(rank + 1)] += 1
        if suffixes.counts[unsigned(rank + 1)] == min_count:
            ranks[end] = rank
            end += 1
    sort_in_place(ranks[2:end], 0)
    return end


@helper
def _fill_sparse(under: Projection, suffixes: Suffixes) -> None:
    """Make the bit sets of the sparse ranks, and clear their counts."""
    bits, words, row, found = under.bits, under.words, 0, 0
    for word in range(words):
        bits[words + word] = under.held[word]
    for word in range(unsigned(2 * words), unsigned(under.sparse_slots * words)):
        bits[word] = 0
    for slot in range(1, under.sparse_slots):
        under.slot_of[under.ranks[slot] + 1] = slot
    for rank in suffixes.ranks[: suffixes.starts[under.rows]]:
        own = int(under.slot_of[unsigned(rank + 1)])
        suffixes.hits[unsigned(found)], suffixes.counts[unsigned(rank + 1)] = 64 * words * own + row, 0
        found += int(own > 0)
        row += int(rank == END)
    for hit in suffixes.hits[:found]:
        set_bit(bits, hit)


@helper
def _fill_dense(
    under: Projection, masks: Words, holders: Ids, first_dense: int, wanted: tuple[int, int], min_count: int
) -> int:
    """Give a slot to each frequent one among a range of the masks' bits. Returns the number of slots."""
    bits, words, slots, (lowest, end) = under.bits, under.words, under.sparse_slots, wanted
    for block in range(max(0, lowest) >> 6, masks.shape[1]):
        first_slot = slots
        _transpose(masks, holders, block, bits[slots * words : (slots + 64) * words])
        for bit in range(max(lowest, 64 * block), min(end, 64 * block + 64)):
            slot = first_slot + (bit & 63)
            if count_with(under, 0, slot) >= min_count:
                for word in range(words):
                    bits[unsigned(slots * words + word)] = bits[unsigned(slot * words + word)]
                under.ranks[slots], under.slot_of[first_dense + bit + 1] = first_dense + bit, slots
                slots += 1
    return slots


@helper
def _transpose(masks: Words, holders: Ids, block: int, bits: Words) -> None:
    """Turn one word of each holder's mask into 64 bit sets, by swapping ever smaller squares of bits."""
    words = len(bits) >> 6
    for row in range(len(holders)):
        bits[unsigned((row & 63) * words + (row >> 6))] = masks[unsigned(holders[row]), unsigned(block)]
    for row in range(len(holders), 64 * words):
        bits[unsigned((row & 63) * words + (row >> 6))] = 0
    side, low = 32, np.uint64(0xFFFFFFFF)
    while side:
        shift, apart = np.uint64(side), unsigned(side * words)
        for start in range(0, len(bits), 2 * side * words):
            for word in range(unsigned(start), unsigned(start) + apart):
                swapped = (bits[word] >> shift ^ bits[unsigned(word) + apart]) & low
                bits[word] ^= swapped << shift
                bits[unsigned(word) + apart] ^= swapped
        side >>= 1
        low ^= low << np.uint64(side)


@helper
def narrow(under: Projection, source: int, depth: int, slot: int) -> None:
    """Let the path at `depth` hold those rows at the depth `source` that the slot holds too."""
    held, bits = under.held, under.bits
    for word in range(under.span):
        shared = held[unsigned(source * under.span + word)] & bits[unsigned(slot * under.words + word)]
        held[unsigned(depth * under.span + word)] = shared


@helper
def count_with(under: Projection, depth: int, slot: int) -> int:
    """The rows of the data that the path holds at `depth`, and the slot too."""
    held, bits, count = under.held, under.bits, 0
    own, other = unsigned(depth * under.span), unsigned(slot * under.words)
    if len(under.terms):
        for term in range(len(under.terms)):
            word, mask, shift = under.terms[term, 0], under.terms[term, 1], wide(under.terms[term, 2])
            count += popcount(held[own + word] & bits[other + word] & mask) << shift
        return count
    end = own + unsigned(under.span)
    while own < end:  # four words at a time, since most bit sets are short. What is held ends in zeros.
        for step in range(4):
            count += popcount(held[own + unsigned(step)] & bits[other + unsigned(step)])
        own, other = own + unsigned(4), other + unsigned(4)
    return count


@helper
def stack_slots(stack: Stack, under: Projection, first: int, top: int) -> int:
    """Stack the slots from `first` on. Returns the new top."""
    for slot in range(first, under.slots):
        stack.slots[top], stack.counts[top] = slot, count_with(under, 0, slot)
        top += 1
    return top


@helper
def stack_children(
    stack: Stack, under: Projection, suffixes: Suffixes, depth: int, node: int, top: int, min_count: int
) -> int:
    """Stack the later siblings of `node`, whose rows are held at `depth`, that are frequent with it.

    Returns the new top.
    """
    slots, counts = stack
    first, end = node + 1, top
    if under.sparse_slots - slots[node] > _LEAST_SIBLINGS_TO_SCREEN:
        first, end = _screen(stack, under, suffixes, depth, node, top, min_count)
    ahead, most = end - first, 0  # counting and choosing are quicker apart
    for sibling in range(first, top):
        count = count_with(under, depth, wide(slots[unsigned(sibling)]))
        counts[unsigned(sibling + ahead)], most = count, max(most, count)
    if most < min_count:
        return end
    for sibling in range(first, top):
        count = counts[unsigned(sibling + ahead)]
        slots[unsigned(end)], counts[unsigned(end)] = slots[unsigned(sibling)], count
        end += int(count >= min_count)
    return end


@helper
def _screen(
    stack: Stack, under: Projection, suffixes: Suffixes, depth: int, node: int, top: int, min_count: int
) -> tuple[int, int]:
    """In sparse rows, counting what they hold beats trying every sibling.

    Returns the first sibling that is still to be tried, and the new top.
    """
    first, end = node + 1, top
    by_rows = stack.counts[node] * (_A_ROW + _AN_ITEM * suffixes.starts[under.rows] / under.rows)
    enough = first + int(by_rows / (under.span + _A_SIBLING))
    if enough >= top or stack.slots[enough] >= under.sparse_slots:
        return first, end
    while first < top and stack.slots[first] < under.sparse_slots:
        suffixes.tally[under.ranks[stack.slots[first]] + 1] = 0
        first += 1
    for word in range(under.words):
        rest = under.held[depth * under.span + word]
        while rest:
            row = 64 * word + lowest_bit(rest)
            for rank in suffixes.ranks[suffixes.starts[row] : suffixes.starts[row + 1]]:
                suffixes.tally[unsigned(rank + 1)] += 1
            rest &= rest - np.uint64(1)
    for slot in stack.slots[node + 1 : first]:
        if suffixes.tally[under.ranks[slot] + 1] >= min_count:
            stack.slots[end], stack.counts[end] = slot, suffixes.tally[under.ranks[slot] + 1]
            end += 1
    return first, end
