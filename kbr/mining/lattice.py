"""From the tree that Eclat grows to item sets in sort order, each linked to its subsets.

The tree adds items by rank. Sort order is the depth-first order of another tree of the same sets, in which a
set's *prefix* is the set less its largest item. So no two sets are ever compared.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import Ragged, offsets_of
from kbr.mining.counted_sets import CountedSets
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import popcount, prefetch
from kbr.runtime.kernels import filling_kernel, hot_helper, kernel
from kbr.runtime.threads import run_tasks, shares

_NODES_AHEAD = 8


class Tree(NamedTuple):
    """A node is its parent's set and one more rank. Siblings stand together, by rank, after their parent.

    Node 0 is the empty set, whose children may be anywhere.
    """

    parents: Ids
    ranks: Ids
    counts: Ids


class _Children(NamedTuple):
    ranks: Ids  # of each node
    singles: Ids  # the node of each rank alone
    starts: Ids  # of each node's children
    ends: Ids
    commonest: Words  # of each node, a bit for each child among the 64 last ranks, from the last down


def lattice_of(trees: list[Tree], items: Ids, rows: int) -> CountedSets:
    """The sets of `trees`, which together must hold every subset of each. `items` are those of the ranks."""
    tree, firsts = _joined(trees)
    size = len(tree.ranks)
    starts, ends = np.zeros((2, size), np.int32)
    children = _Children(tree.ranks, np.zeros(len(items), np.int32), starts, ends, np.zeros(size, np.uint64))
    places = np.argsort(np.argsort(items)).astype(np.int32)
    ids, nodes, lengths = _number.sized(10 * size)(tree.parents, children, places)
    offsets = offsets_of(lengths)
    members, subsets = Ragged(offsets, np.empty(offsets[-1], np.int32)), np.empty(offsets[-1], np.int32)
    spell = _spell.sized(3 * len(subsets))

    def spell_share(part: slice) -> None:
        spell(
            firsts[part.start], firsts[part.stop], tree.parents, children, items, ids, nodes, members, subsets
        )

    run_tasks(spell_share, shares(len(trees), 4 * len(subsets), len(trees)), "Listing item sets")
    counts = tree.counts.take(nodes).astype(np.int64)
    counts[EMPTY] = rows
    return CountedSets(ItemSets(members, known_subsets=subsets), counts)


def _joined(trees: list[Tree]) -> tuple[Tree, Counts]:
    """One tree, and where the nodes of each start in it."""
    firsts = 1 + offsets_of(np.array([len(tree.ranks) - 1 for tree in trees]))
    whole = Tree(*np.zeros((3, firsts[-1]), np.int32))
    for tree, first, end in zip(trees, firsts.tolist(), firsts[1:].tolist(), strict=False):
        np.add(tree.parents[1:], first - 1, out=whole.parents[first:end], where=tree.parents[1:] > 0)
        whole.ranks[first:end], whole.counts[first:end] = tree.ranks[1:], tree.counts[1:]
    return whole, firsts


@hot_helper
def _child(children: _Children, node: int, rank: int) -> int:
    """The child must be there."""
    if not node:
        return int(children.singles[np.uint32(rank)])
    end, later = int(children.ends[np.uint32(node)]), len(children.singles) - 1 - rank
    if later < 64:
        return end - popcount(children.commonest[np.uint32(node)] << np.uint64(63 - later))
    first = int(children.starts[np.uint32(node)])
    while end - first > 1:
        middle = (first + end) >> 1
        first, end = (middle, end) if children.ranks[np.uint32(middle)] <= rank else (first, middle)
    return first


@kernel
def _number(parents: Ids, children: _Children, places: Ids) -> tuple[Ids, Ids, Ids]:
    """Fill in `children`. Returns each node's id, and each id's node and length.

    `places` has the place of each rank's item in sort order.
    """
    size, ranks = len(parents), children.ranks
    for node in range(1, size):
        parent, later = np.uint32(parents[node]), len(places) - 1 - ranks[node]
        if not parent:
            children.singles[ranks[node]] = node
        children.ends[parent] = node + 1
        children.commonest[parent] |= np.uint64(later < 64) << np.uint64(later & 63)
    for node in range(size - 1, 0, -1):
        children.starts[np.uint32(parents[node])] = node

    prefixes, largest, cursors = (
        np.zeros(size, np.int32),
        np.full(size, -1, np.int32),
        np.zeros(len(places) + 1, np.int32),
    )
    for node in range(1, size):
        parent, rank = np.uint32(parents[node]), ranks[node]
        place = places[np.uint32(rank)]
        largest[node] = max(place, largest[parent])
        prefixes[node] = parent if place > largest[parent] else _child(children, prefixes[parent], rank)
    for node in range(1, size):
        cursors[np.uint32(largest[node] + 1)] += 1
    for place in range(len(places)):
        cursors[place + 1] += cursors[place]
    by_largest = np.empty(size - 1, np.int32)
    for node in range(1, size):
        by_largest[np.uint32(cursors[np.uint32(largest[node])])] = node
        cursors[np.uint32(largest[node])] += 1

    # In that order a set comes after its prefix, and after the sets that extend the prefix before it does.
    spans = np.ones(size, np.int32)  # a set, and all that start with it; later, the next id after it
    for turn in range(size - 2, -1, -1):
        own = np.uint32(by_largest[turn])
        spans[np.uint32(prefixes[own])] += spans[own]
    ids, nodes, lengths = np.zeros(size, np.int32), np.zeros(size, np.int32), np.zeros(size, np.int32)
    spans[0] = 1
    for turn in range(size - 1):
        own = np.uint32(by_largest[turn])
        prefix = np.uint32(prefixes[own])
        ids[own] = spans[prefix]
        spans[prefix] += spans[own]
        spans[own] = ids[own] + 1
    for node in range(1, size):
        nodes[np.uint32(ids[node])] = node
        lengths[np.uint32(ids[node])] = lengths[np.uint32(ids[np.uint32(parents[node])])] + 1
    return ids, nodes, lengths


@filling_kernel
def _spell(
    first: int,
    end: int,
    parents: Ids,
    children: _Children,
    items: Ids,
    ids: Ids,
    nodes: Ids,
    members: Ragged,
    subsets: Ids,
) -> None:
    """A set is its parent and one item. Without another item, it is a child of a subset of that parent."""
    offsets, values = members
    for node in range(first, end):
        prefetch(offsets, ids[min(node + 2 * _NODES_AHEAD, end - 1)])
        soon = offsets[ids[min(node + _NODES_AHEAD, end - 1)]]
        prefetch(values, soon)
        prefetch(subsets, soon)
        parent, rank = np.uint32(ids[np.uint32(parents[node])]), children.ranks[node]
        item, start, source = items[np.uint32(rank)], offsets[np.uint32(ids[node])], offsets[parent]
        place = start
        for entry in range(np.uint64(source), np.uint64(offsets[parent + np.uint32(1)])):
            other, smaller = values[entry], nodes[np.uint32(subsets[entry])]
            target = np.uint64(start - source + np.int64(entry) + (other > item))
            values[target], subsets[target] = other, ids[np.uint32(_child(children, smaller, rank))]
            place += other < item
        values[np.uint64(place)], subsets[np.uint64(place)] = item, parent
