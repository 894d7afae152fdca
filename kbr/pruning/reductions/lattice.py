"""Which of the item sets at hand contain which. Those of saved rules need not include all their subsets."""

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.kernels import doubled, helper, kernel


def subset_links(sets: ItemSets, tops: Ids) -> Ragged:
    """For each set, links to some smaller sets, such that from each of `tops` they lead to all its subsets.

    A set that lies within none of `tops` has no links.
    """
    links = _links_of_every_set(sets)
    is_reached = sets.used_by(tops)
    frontier = np.flatnonzero(is_reached)
    while len(frontier):
        is_new = sets.used_by(links.take(frontier).values) & ~is_reached
        is_reached |= is_new
        frontier = np.flatnonzero(is_new)
    return links.where(is_reached[links.owners])


def _links_of_every_set(sets: ItemSets) -> Ragged:
    """Links from each set to those with one item fewer and, where some of those are missing, further down."""
    is_present = sets.subsets >= 0
    if is_present.all():
        return Ragged(sets.members.offsets, sets.subsets)
    # From each set, the walk visits no more prefixes than the set has subsets, or the trie has nodes.
    prefixes = np.minimum(np.exp2(np.minimum(sets.lengths, 40)), len(is_present))
    link = _link_across_gaps.sized(float(prefixes.sum()))
    return Ragged(*link(sets.members, sets.subsets, int(sets.lengths.max())))


@kernel
def _link_across_gaps(members: Ragged, subsets: Ids, longest: int) -> tuple[Counts, Ids]:
    """Link each set to its immediate subsets, and to the subsets that lie within none of those.

    `subsets` has, for each item of each set, the id of the set without that item, or -1. It returns the
    offsets and values of a `Ragged`.
    """
    set_count = len(members.offsets) - 1
    offsets, links = np.zeros(set_count + 1, np.int64), np.empty(len(subsets) + 1, np.int32)
    path, distant = np.empty((longest + 2, 3), np.int64), np.empty(set_count, np.int32)
    for itemset in range(1, set_count):
        start, end = members.offsets[itemset], members.offsets[itemset + 1]
        distant_count = _find_distant_subsets(members, subsets, itemset, path, distant)
        filled = offsets[itemset]
        while filled + (end - start) + distant_count >= len(links):
            links = doubled(links)
        for entry in range(start, end):
            if subsets[entry] >= 0:
                links[filled] = subsets[entry]
                filled += 1
        if filled == offsets[itemset]:
            links[filled] = EMPTY
            filled += 1
        for place in range(distant_count):
            links[filled + place] = distant[place]
        offsets[itemset + 1] = filled + distant_count
    return offsets, links[: offsets[set_count]]


@helper
def _find_distant_subsets(members: Ragged, subsets: Ids, itemset: int, path: Counts, found: Ids) -> int:
    """List in `found` the subsets of `itemset` that lie within none of its immediate ones, and count them.

    Such a subset holds every item whose removal gives an immediate subset. The sorted sets form a
    trie in which a node is the range of sets with one prefix. The walk visits only prefixes that exist, and
    keeps in `path`, for each depth, the node's range and the next entry of `itemset` to try.
    """
    start, end = members.offsets[itemset], members.offsets[itemset + 1]
    last_required = start - 1
    for entry in range(start, end):
        if subsets[entry] >= 0:
            last_required = entry
    count, depth = 0, 0
    path[0, 0], path[0, 1], path[0, 2] = 1, len(members.offsets) - 1, start
    while depth >= 0:
        low, high, entry = path[depth, 0], path[depth, 1], path[depth, 2]
        if low == high or entry == end:
            depth -= 1
            continue
        first = _first_set_from(members, low, high, depth, members.values[entry])
        last = _first_set_from(members, first, high, depth, members.values[entry] + 1)
        is_required = subsets[entry] >= 0
        path[depth, 0] = last
        path[depth, 2] = end if is_required else entry + 1
        if first == last:
            continue
        depth += 1
        is_the_prefix_itself = members.offsets[first + 1] - members.offsets[first] == depth
        if is_the_prefix_itself:
            if entry >= last_required and first != itemset:
                found[count] = first
                count += 1
            first += 1
        path[depth, 0], path[depth, 1], path[depth, 2] = first, last, entry + 1
    return count


@helper
def _first_set_from(members: Ragged, low: int, high: int, depth: int, item: int) -> int:
    """Bisect the sets from `low` to before `high` for the first whose item at `depth` is `item` or later."""
    if low == high or members.values[members.offsets[low] + depth] >= item:
        return low
    while low < high:
        middle = (low + high) >> 1
        if members.values[members.offsets[middle] + depth] < item:
            low = middle + 1
        else:
            high = middle
    return low
