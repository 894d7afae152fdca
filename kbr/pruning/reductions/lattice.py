"""Which of the item sets at hand contain which. They need not be closed under subsets."""

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.kernels import doubled, helper, kernel


def links_down(sets: ItemSets, tops: Ids) -> Ragged:
    """Links from `tops` to smaller sets and on from those, by which each reaches all its subsets."""
    links = _all_links(sets)
    reached = sets.used_by(tops)
    frontier = np.flatnonzero(reached)
    while len(frontier):
        fresh = sets.used_by(links.take(frontier).values) & ~reached
        reached |= fresh
        frontier = np.flatnonzero(fresh)
    return links.where(reached[links.owners])


def _all_links(sets: ItemSets) -> Ragged:
    immediate = Ragged(sets.members.offsets, sets.subsets)
    present = immediate.values >= 0
    if present.all():
        return immediate
    # From each set, the walk visits no more prefixes than the set has subsets, or the trie has nodes.
    prefixes = np.minimum(np.exp2(np.minimum(sets.lengths, 40)), len(present))
    link = _link_across_gaps.sized(float(prefixes.sum()))
    return Ragged(*link(sets.members, sets.subsets, int(sets.lengths.max())))


@kernel
def _link_across_gaps(members: Ragged, subsets: Ids, longest: int) -> tuple[Counts, Ids]:
    """Link each set to its immediate subsets, and to the subsets that lie under none of those.

    Sorted sets are a trie, in which a node is the range of sets with one prefix. The walk visits only
    prefixes that exist, so a long set costs no more than the sets that share its items.
    """
    count = len(members.offsets) - 1
    offsets, links, filled = np.zeros(count + 1, np.int64), np.empty(len(subsets) + 1, np.int32), 0
    nodes = np.empty((longest + 2, 3), np.int64)  # at each depth: a range of sets, and the next entry to try
    for itemset in range(1, count):
        start, end = members.offsets[itemset], members.offsets[itemset + 1]
        needed = start - 1  # the last entry that a subset must hold, or it lies under an immediate one
        while filled + end - start >= len(links):
            links = doubled(links)
        for entry in range(start, end):
            if subsets[entry] >= 0:
                links[filled], needed = subsets[entry], entry
                filled += 1
        if needed < start:
            links[filled] = 0
            filled += 1
        depth = 0
        nodes[0, 0], nodes[0, 1], nodes[0, 2] = 1, count, start
        while depth >= 0:
            low, high, entry = nodes[depth, 0], nodes[depth, 1], nodes[depth, 2]
            if low == high or entry == end:
                depth -= 1
                continue
            first = _first_from(members, low, high, depth, members.values[entry])
            last = _first_from(members, first, high, depth, members.values[entry] + 1)
            nodes[depth, 0], nodes[depth, 2] = last, end if subsets[entry] >= 0 else entry + 1
            if first == last:
                continue
            depth += 1
            if members.offsets[first + 1] - members.offsets[first] == depth:
                if entry >= needed and first != itemset:
                    if filled == len(links):
                        links = doubled(links)
                    links[filled] = first
                    filled += 1
                first += 1
            nodes[depth, 0], nodes[depth, 1], nodes[depth, 2] = first, last, entry + 1
        offsets[itemset + 1] = filled
    return offsets, links[:filled]


@helper
def _first_from(members: Ragged, low: int, high: int, depth: int, item: int) -> int:
    """The first set in a node's range whose next item is `item` or later."""
    if low == high or members.values[members.offsets[low] + depth] >= item:
        return low
    while low < high:
        middle = (low + high) >> 1
        if members.values[members.offsets[middle] + depth] < item:
            low = middle + 1
        else:
            high = middle
    return low
