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
from kbr.runtime.intrinsics import popcount, prefetch, unsigned, wide
from kbr.runtime.kernels import helper, kernel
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


class _Order(NamedTuple):
    """Room for finding the sort order."""

    places: Ids  # of each rank's item, among the items in sort order
    cursors: Ids  # for each place
    prefixes: Ids  # of each node
    largest: Ids  # of each node, the place of its largest item
    by_largest: Ids  # the nodes but 0
    spans: Ids  # of each node, the sets that start with it. Once it has an id, the next id for those

    @classmethod
    def of(cls, items: Ids, size: int) -> "_Order":
        places, cursors = np.argsort(np.argsort(items)).astype(np.int32), np.zeros(len(items) + 1, np.int32)
        prefixes, largest, by_largest, spans = np.ones((4, size), np.int32)
        return cls(places, cursors, prefixes, largest, by_largest[1:], spans)


def lattice_of(trees: list[Tree], items: Ids, rows: int) -> CountedSets:
    """The sets of `trees`, which together must hold every subset of each. `items` are those of the ranks."""
    tree, firsts = _joined(trees)
    size = len(tree.ranks)
    starts, ends, ids, nodes, lengths = np.zeros((5, size), np.int32)
    children = _Children(tree.ranks, np.zeros(len(items), np.int32), starts, ends, np.zeros(size, np.uint64))
    _number.sized(10 * size)(tree.parents, children, _Order.of(items, size), ids, nodes, lengths)
    offsets = offsets_of(lengths)
    members, subsets = Ragged(offsets, np.empty(offsets[-1], np.int32)), np.empty(offsets[-1], np.int32)
    spell = _spell.sized(3 * len(subsets))

    def format_share(part: slice) -> None:
        spell(
            firsts[part.start], firsts[part.stop], tree.parents, children, items, ids, nodes, members, subsets
        )

    run_tasks(format_share, shares(len(trees), 4 * len(subsets), len(trees)), "Listing item sets")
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


@helper
def _child(children: _Children, node: int, rank: int) -> int:
    """The child must be there."""
    if not node:
        return int(children.singles[unsigned(rank)])
    end, later = int(children.ends[unsigned(node)]), len(children.singles) - 1 - rank
    if later < 64:
        return end - popcount(children.commonest[unsigned(node)] << np.uint64(63 - later))
    first = int(children.starts[unsigned(node)])
    while end - first > 1:
        middle = (first + end) >> 1
        first, end = (middle, end) if children.ranks[unsigned(middle)] <= rank else (first, middle)
    return first


@kernel
def _number(parents: Ids, children: _Children, order: _Order, ids: Ids, nodes: Ids, lengths: Ids) -> None:
    """Give each node its id, and each id its node and its length."""
    _index_children(parents, children)
    _find_prefixes(parents, children, order)
    _sort_by_largest(order)
    _give_ids(order, ids)
    for node in range(1, len(ids)):
        nodes[unsigned(ids[node])] = node
        lengths[unsigned(ids[node])] = lengths[unsigned(ids[unsigned(parents[node])])] + 1


@helper
def _index_children(parents: Ids, children: _Children) -> None:
    for node in range(1, len(parents)):
        parent, later = unsigned(parents[node]), len(children.singles) - 1 - children.ranks[node]
        if not parent:
            children.singles[children.ranks[node]] = node
        children.ends[parent] = node + 1
        children.commonest[parent] |= np.uint64(later < 64) << np.uint64(later & 63)
    for node in range(len(parents) - 1, 0, -1):
        children.starts[unsigned(parents[node])] = node


@helper
def _find_prefixes(parents: Ids, children: _Children, order: _Order) -> None:
    prefixes, largest = order.prefixes, order.largest
    largest[0] = -1
    for node in range(1, len(parents)):
        parent, rank = unsigned(parents[node]), children.ranks[node]
        place = order.places[unsigned(rank)]
        largest[node] = max(place, largest[parent])
        prefixes[node] = parent if place > largest[parent] else _child(children, prefixes[parent], rank)


@helper
def _sort_by_largest(order: _Order) -> None:
    for node in range(1, len(order.largest)):
        order.cursors[unsigned(order.largest[node] + 1)] += 1
    for place in range(len(order.places)):
        order.cursors[place + 1] += order.cursors[place]
    for node in range(1, len(order.largest)):
        place = unsigned(order.largest[node])
        order.by_largest[unsigned(order.cursors[place])] = node
        order.cursors[place] += 1


@helper
def _give_ids(order: _Order, ids: Ids) -> None:
    """By largest item, a set comes after its prefix, and after the sets that extend the prefix before it."""
    prefixes, by_largest, spans = order.prefixes, order.by_largest, order.spans
    for turn in range(len(by_largest) - 1, -1, -1):
        node = unsigned(by_largest[turn])
        spans[unsigned(prefixes[node])] += spans[node]
    spans[0] = 1
    for turn in range(len(by_largest)):
        node = unsigned(by_largest[turn])
        prefix = unsigned(prefixes[node])
        ids[node] = spans[prefix]
        spans[prefix] += spans[node]
        spans[node] = ids[node] + 1


@kernel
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
        parent, rank = unsigned(ids[unsigned(parents[node])]), children.ranks[node]
        item, start, source = items[unsigned(rank)], offsets[unsigned(ids[node])], offsets[parent]
        place = start
        for entry in range(unsigned(source), unsigned(offsets[parent + unsigned(1)])):
            other, smaller = values[entry], nodes[unsigned(subsets[entry])]
            target = unsigned(start - source + wide(entry) + (other > item))
            values[target], subsets[target] = other, ids[unsigned(_child(children, smaller, rank))]
            place += other < item
        values[unsigned(place)], subsets[unsigned(place)] = item, parent
