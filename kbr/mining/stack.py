"""The candidates of a depth-first search under one rank: each level's siblings, one level after another."""

from typing import NamedTuple

from kbr.core.counting import intersect
from kbr.mining.suffixes import Suffixes, count_rows, fill_bits
from kbr.runtime.arrays import Ids, Words
from kbr.runtime.kernels import allocating_helper, doubled, helper

# Costs, in words intersected: of counting an item, of starting on a row, and of starting on a sibling.
_AN_ITEM, _A_ROW, _A_SIBLING = 6, 48, 16


class Stack(NamedTuple):
    """A node has a rank, a count, and a bit for each row of the suffixes."""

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
    fill_bits(suffixes, found, stack.bits)


@helper
def stack_children(stack: Stack, suffixes: Suffixes, node: int, top: int, min_count: int) -> int:
    """Stack the later siblings of `node` that are frequent with it. Returns the new top."""
    ranks, counts, bits = stack
    rows = suffixes.rows[0]
    words, end = (rows + 63) >> 6, top
    own = bits[node * words : (node + 1) * words]
    # In sparse rows, finding out which siblings are frequent beats trying them all.
    screen = counts[node] * (_A_ROW + _AN_ITEM * suffixes.starts[rows] / rows) < (top - node - 1) * (
        words + _A_SIBLING
    )
    if screen:
        count_rows(suffixes, own, ranks[node + 1 : top])
    for sibling in range(node + 1, top):
        if not screen or suffixes.counts[ranks[sibling] + 1] >= min_count:
            ranks[end] = ranks[sibling]
            counts[end] = intersect(own, bits[sibling * words :], bits[end * words : (end + 1) * words])
            end += int(counts[end] >= min_count)
    return end
