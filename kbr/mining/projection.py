"""The search under one rank, as Eclat and LCM share it: the projected rows, and a stack of candidates.

What follows the rank in each row that holds it is copied side by side. Loops over the copy have no row ends
to mispredict, and no rows to fetch from memory twice.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.counting import intersect, set_bit
from kbr.core.ragged import sort_in_place
from kbr.mining.occurrences import END, Occurrences, Weights
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import BLOCK, copy_block, lowest_bit, popcount
from kbr.runtime.kernels import allocating_helper, doubled, helper

# Costs, in words intersected: of counting an item, of starting on a row, and of starting on a sibling.
_AN_ITEM, _A_ROW, _A_SIBLING = 6, 48, 16
_FEW_WORDS, _MANY_SIBLINGS = 4, 32


class Suffixes(NamedTuple):
    """Arrays by rank have a first place for END, so they are indexed by `rank + 1`."""

    ranks: Ids  # with END after each row
    starts: Counts  # of each row in `ranks`, and then their end
    counts: Counts  # by rank
    slots: Ids  # by rank: zero between uses
    frequent: Ids  # the ranks that `load_rank` found
    rows: Counts  # their number, whether `_count_rows` has left counts behind, and the rank
    weights: Weights


@allocating_helper
def new_suffixes(data: Occurrences) -> Suffixes:
    rank_count = len(data.items)
    return Suffixes(
        np.empty(data.room + BLOCK, np.int32),
        np.zeros(data.most_rows + 1, np.int64),
        np.zeros(rank_count + 1, np.int64),
        np.zeros(rank_count + 1, np.int32),
        np.empty(rank_count + 1, np.int32),
        np.zeros(3, np.int64),
        data.weights,
    )


@helper
def load_rank(suffixes: Suffixes, data: Occurrences, rank: int, min_count: int) -> int:
    """Copy what follows `rank`, count it, and list the frequent ranks, ascending. Returns their number.

    Among weighted rows it lists every rank that occurs.
    """
    if suffixes.rows[1]:
        for other in suffixes.ranks[: suffixes.starts[suffixes.rows[0]]]:
            suffixes.counts[np.uint32(other + 1)] = 0
    suffixes.rows[0], suffixes.rows[1], suffixes.rows[2] = _copy_rows(suffixes, data, rank), False, rank
    return _find_frequent(suffixes, suffixes.rows[0], 1 if _is_weighted(suffixes) else min_count)


@helper
def _is_weighted(suffixes: Suffixes) -> bool:
    return len(suffixes.weights.masks) > 0


@helper
def support(suffixes: Suffixes, bits: Words, ones: int) -> int:
    """The rows of the data that a bit set with so many ones stands for."""
    if not _is_weighted(suffixes):
        return ones
    offsets, words, masks, shifts = suffixes.weights
    total = 0
    for term in range(np.uint64(offsets[suffixes.rows[2]]), np.uint64(offsets[suffixes.rows[2] + 1])):
        total += popcount(bits[words[term]] & masks[term]) << shifts[term]
    return total


@helper
def _copy_rows(suffixes: Suffixes, data: Occurrences, rank: int) -> int:
    first, last = data.offsets[rank], data.offsets[rank + 1]
    places, lengths, filled = data.places[first:last], data.lengths[first:last], 0
    for row in range(len(places)):
        copy_block(data.ranks, places[row] + 1, suffixes.ranks, filled)
        done = BLOCK
        while done < lengths[row]:
            copy_block(data.ranks, places[row] + 1 + done, suffixes.ranks, filled + done)
            done += BLOCK
        filled += int(lengths[row])
        suffixes.starts[row + 1] = filled
    return len(places)


@helper
def _find_frequent(suffixes: Suffixes, rows: int, min_count: int) -> int:
    found = 0
    suffixes.counts[0] = min_count  # so that END never reaches it
    for rank in suffixes.ranks[: suffixes.starts[rows]]:
        suffixes.counts[np.uint32(rank + 1)] += 1
        if suffixes.counts[np.uint32(rank + 1)] == min_count:
            suffixes.frequent[found] = rank
            found += 1
    sort_in_place(suffixes.frequent[:found])
    return found


@helper
def _fill_bits(suffixes: Suffixes, found: int, bits: Words) -> None:
    """Make a bit set for each frequent rank, from the second in `bits` on, and clear the counts."""
    rows, row = suffixes.rows[0], 0
    words = (rows + 63) >> 6
    for word in range((found + 1) * words):
        bits[word] = 0
    for slot in range(found):
        suffixes.slots[suffixes.frequent[slot] + 1] = slot + 1
    for rank in suffixes.ranks[: suffixes.starts[rows]]:
        set_bit(bits, 64 * words * int(suffixes.slots[np.uint32(rank + 1)]) + row)
        suffixes.counts[np.uint32(rank + 1)] = 0
        row += int(rank == END)
    for rank in suffixes.frequent[:found]:
        suffixes.slots[rank + 1] = 0


@helper
def _count_rows(suffixes: Suffixes, chosen: Words, wanted: Ids) -> None:
    """Count the `wanted` ranks in the chosen rows."""
    suffixes.rows[1] = True
    for rank in wanted:
        suffixes.counts[rank + 1] = 0
    for word in range(len(chosen)):
        rest = chosen[word]
        while rest:
            row = 64 * word + lowest_bit(rest)
            for rank in suffixes.ranks[suffixes.starts[row] : suffixes.starts[row + 1]]:
                suffixes.counts[np.uint32(rank + 1)] += 1
            rest &= rest - np.uint64(1)


class Stack(NamedTuple):
    """Each level's siblings, one level after another. A node has a rank, a count, and a bit for each row."""

    ranks: Ids
    counts: Ids
    bits: Words


@allocating_helper
def with_room(stack: Stack, height: int, words: int) -> Stack:
    ranks, counts, bits = stack
    while height > len(ranks):
        ranks, counts = doubled(ranks), doubled(counts)
    while height * words > len(bits):
        bits = doubled(bits)
    return Stack(ranks, counts, bits)


@helper
def has_room(stack: Stack, height: int, words: int) -> bool:
    return height <= len(stack.ranks) and height * words <= len(stack.bits)


@helper
def stack_frequent(stack: Stack, suffixes: Suffixes, found: int) -> None:
    """Make the frequent ranks of `suffixes` the nodes from 1 on."""
    for slot in range(found):
        rank = suffixes.frequent[slot]
        stack.ranks[slot + 1], stack.counts[slot + 1] = rank, suffixes.counts[rank + 1]
    _fill_bits(suffixes, found, stack.bits)
    words = (suffixes.rows[0] + 63) >> 6
    for node in range(1, found + 1):
        stack.counts[node] = support(suffixes, stack.bits[node * words :], stack.counts[node])


@helper
def stack_children(stack: Stack, suffixes: Suffixes, node: int, top: int, min_count: int) -> int:
    """Stack the later siblings of `node` that are frequent with it. Returns the new top."""
    ranks, counts, bits = stack
    rows = suffixes.rows[0]
    words, end = (rows + 63) >> 6, top
    own = bits[node * words : (node + 1) * words]
    # In sparse rows, finding out which siblings are frequent beats trying them all.
    by_rows = counts[node] * (_A_ROW + _AN_ITEM * suffixes.starts[rows] / rows)
    screen = by_rows < (top - node - 1) * (words + _A_SIBLING) and not _is_weighted(suffixes)
    if screen:
        _count_rows(suffixes, own, ranks[node + 1 : top])
    is_narrow = words <= _FEW_WORDS and top - node > _MANY_SIBLINGS and not (screen or _is_weighted(suffixes))
    sibling = node + 1
    while sibling < top:
        if is_narrow:
            sibling = _next_frequent(own, bits, sibling, top - 1, min_count)
        if not screen or suffixes.counts[ranks[sibling] + 1] >= min_count:
            both = bits[end * words : (end + 1) * words]
            ranks[end] = ranks[sibling]
            counts[end] = support(suffixes, both, intersect(own, bits[sibling * words :], both))
            end += int(counts[end] >= min_count)
        sibling += 1
    return end


@helper
def _next_frequent(own: Words, bits: Words, node: int, last: int, min_count: int) -> int:
    """The first node from `node` to `last` that may share enough of the rows `own`.

    A table of few rows and many columns spends its time here. The fixed length keeps `own` in registers.
    """
    words, none = len(own), np.uint64(0)
    first, second = own[0], own[1] if words > 1 else none
    third, fourth = own[2] if words > 2 else none, own[3] if words > 3 else none
    while node < last and node * words + _FEW_WORDS <= len(bits):
        start = np.uint64(node * words)
        count = popcount(first & bits[start]) + popcount(second & bits[start + np.uint64(1)])
        count += popcount(third & bits[start + np.uint64(2)]) + popcount(fourth & bits[start + np.uint64(3)])
        if count >= min_count:
            break
        node += 1
    return node
