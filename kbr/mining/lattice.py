"""From the trees that Eclat grows to item sets in sort order, each linked to its immediate subsets.

Eclat's tree adds items by rank, which is not their sort order. But the same sets form another tree, in which
a set hangs under its *prefix*: the set without its largest item. Sort order is the depth-first order of that
tree, so the sets can be numbered without comparing any two of them.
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


class SearchTree(NamedTuple):
    """Item sets as the nodes of a tree. A node's set is its parent's set and one more rank.

    Siblings stand together, by rank, somewhere after their parent. Node 0 is the empty set, whose children
    may be anywhere.
    """

    parents: Ids
    ranks: Ids
    counts: Ids


class _ChildIndex(NamedTuple):
    """What `_child` needs to find a node's child by its rank."""

    ranks: Ids  # of each node
    singles: Ids  # for each rank, the node of that rank alone
    starts: Ids  # for each node, its first child
    ends: Ids  # for each node, just past its last child
    commonest: Words  # for each node, a bit for each child among the last 64 ranks, from the last rank down


class _PrefixTree(NamedTuple):
    """Scratch arrays for the tree of prefixes. An item's *place* is its position in sort order."""

    places: Ids  # for each rank
    cursors: Ids  # for each place
    prefixes: Ids  # for each node, the node of its prefix
    largest: Ids  # for each node, the place of its largest item
    by_largest: Ids  # all nodes but 0, in the order of `largest`
    spans: Ids  # for each node, the size of its subtree; and once it has an id, the next id in that subtree

    @classmethod
    def of(cls, items: Ids, size: int) -> "_PrefixTree":
        places, cursors = np.argsort(np.argsort(items)).astype(np.int32), np.zeros(len(items) + 1, np.int32)
        prefixes, largest, by_largest, spans = np.ones((4, size), np.int32)
        return cls(places, cursors, prefixes, largest, by_largest[1:], spans)


class _Numbering(NamedTuple):
    """The ids of the sets, which follow sort order."""

    ids: Ids  # for each node
    nodes: Ids  # for each id
    lengths: Ids  # for each id


def lattice_of(trees: list[SearchTree], items: Ids, rows: int) -> CountedSets:
    """The sets of `trees`, which together must hold every subset of each set.

    `items` has the item of each rank, and `rows` is the count of the empty set.
    """
    tree, first_nodes = _joined(trees)
    size = len(tree.ranks)
    starts, ends, ids, nodes, lengths = np.zeros((5, size), np.int32)
    children = _ChildIndex(
        tree.ranks, np.zeros(len(items), np.int32), starts, ends, np.zeros(size, np.uint64)
    )
    numbering = _Numbering(ids, nodes, lengths)
    _number_sets.sized(10 * size)(tree.parents, children, _PrefixTree.of(items, size), numbering)

    offsets = offsets_of(lengths)
    members, subsets = Ragged(offsets, np.empty(offsets[-1], np.int32)), np.empty(offsets[-1], np.int32)
    write_sets = _write_sets.sized(3 * len(subsets))

    def write_trees(part: slice) -> None:
        first, end = first_nodes[part.start], first_nodes[part.stop]
        write_sets(first, end, tree.parents, children, items, numbering, members, subsets)

    run_tasks(write_trees, shares(len(trees), 4 * len(subsets), len(trees)), "Listing item sets")
    counts = tree.counts.take(nodes).astype(np.int64)
    counts[EMPTY] = rows
    return CountedSets(ItemSets(members, known_subsets=subsets), counts)


def _joined(trees: list[SearchTree]) -> tuple[SearchTree, Counts]:
    """The trees as one with a common root, and where the nodes of each start in it."""
    first_nodes = 1 + offsets_of(np.array([len(tree.ranks) - 1 for tree in trees]))
    whole = SearchTree(*np.zeros((3, first_nodes[-1]), np.int32))
    for tree, first, end in zip(trees, first_nodes.tolist(), first_nodes[1:].tolist(), strict=False):
        np.add(tree.parents[1:], first - 1, out=whole.parents[first:end], where=tree.parents[1:] > 0)
        whole.ranks[first:end], whole.counts[first:end] = tree.ranks[1:], tree.counts[1:]
    return whole, first_nodes


@helper
def _child(children: _ChildIndex, node: int, rank: int) -> int:
    """The child of `node` that adds `rank`, which must exist."""
    if not node:
        return int(children.singles[unsigned(rank)])
    end, later_ranks = int(children.ends[unsigned(node)]), len(children.singles) - 1 - rank
    if later_ranks < 64:  # Count back from the last child, by the bits of those from `rank` on.
        return end - popcount(children.commonest[unsigned(node)] << np.uint64(63 - later_ranks))
    first = int(children.starts[unsigned(node)])
    while end - first > 1:
        middle = (first + end) >> 1
        first, end = (middle, end) if children.ranks[unsigned(middle)] <= rank else (first, middle)
    return first


@kernel
def _number_sets(
    parents: Ids, children: _ChildIndex, prefix_tree: _PrefixTree, numbering: _Numbering
) -> None:
    """Fill `children` and `numbering` for the search tree that has these `parents`."""
    ids, nodes, lengths = numbering
    _index_children(parents, children)
    _find_prefixes(parents, children, prefix_tree)
    _sort_by_largest(prefix_tree)
    _give_ids(prefix_tree, ids)
    for node in range(1, len(ids)):
        nodes[unsigned(ids[node])] = node
        lengths[unsigned(ids[node])] = lengths[unsigned(ids[unsigned(parents[node])])] + 1


@helper
def _index_children(parents: Ids, children: _ChildIndex) -> None:
    """Fill the index from each node's parent and rank."""
    for node in range(1, len(parents)):
        parent, later_ranks = unsigned(parents[node]), len(children.singles) - 1 - children.ranks[node]
        if not parent:
            children.singles[children.ranks[node]] = node
        children.ends[parent] = node + 1
        children.commonest[parent] |= np.uint64(later_ranks < 64) << np.uint64(later_ranks & 63)
    for node in range(len(parents) - 1, 0, -1):
        children.starts[unsigned(parents[node])] = node


@helper
def _find_prefixes(parents: Ids, children: _ChildIndex, prefix_tree: _PrefixTree) -> None:
    """Find each node's largest item and its prefix, from those of its parent.

    If the node's own item is its largest, the prefix is the parent. If not, it is the parent's prefix with
    that item added.
    """
    prefixes, largest = prefix_tree.prefixes, prefix_tree.largest
    largest[0] = -1
    for node in range(1, len(parents)):
        parent, rank = unsigned(parents[node]), children.ranks[node]
        place = prefix_tree.places[unsigned(rank)]
        largest[node] = max(place, largest[parent])
        prefixes[node] = parent if place > largest[parent] else _child(children, prefixes[parent], rank)


@helper
def _sort_by_largest(prefix_tree: _PrefixTree) -> None:
    """Fill `by_largest`, by a counting sort."""
    cursors, largest = prefix_tree.cursors, prefix_tree.largest
    for node in range(1, len(largest)):
        cursors[unsigned(largest[node] + 1)] += 1
    for place in range(len(prefix_tree.places)):
        cursors[place + 1] += cursors[place]
    for node in range(1, len(largest)):
        place = unsigned(largest[node])
        prefix_tree.by_largest[unsigned(cursors[place])] = node
        cursors[place] += 1


@helper
def _give_ids(prefix_tree: _PrefixTree, ids: Ids) -> None:
    """Number the nodes in the depth-first order of the prefix tree.

    In `by_largest` a set comes after its prefix and after its earlier siblings. So one pass backwards adds up
    the size of each subtree, and one pass forwards hands each subtree its range of ids.
    """
    prefixes, by_largest, spans = prefix_tree.prefixes, prefix_tree.by_largest, prefix_tree.spans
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
def _write_sets(
    first: int,
    end: int,
    parents: Ids,
    children: _ChildIndex,
    items: Ids,
    numbering: _Numbering,
    members: Ragged,
    subsets: Ids,
) -> None:
    """Fill `members` and `subsets`, as `ItemSets` has them, for the nodes from `first` up to `end`.

    A set is its parent with one item inserted. Without that item it is the parent. Without any other item,
    it is a child of the parent's subset that lacks that other item.
    """
    offsets, values = members
    ids, nodes = numbering.ids, numbering.nodes
    for node in range(first, end):
        prefetch(offsets, ids[min(node + 2 * _NODES_AHEAD, end - 1)])
        coming_start = offsets[ids[min(node + _NODES_AHEAD, end - 1)]]
        prefetch(values, coming_start)
        prefetch(subsets, coming_start)

        parent, rank = unsigned(ids[unsigned(parents[node])]), children.ranks[node]
        item = items[unsigned(rank)]
        start, parent_start = offsets[unsigned(ids[node])], offsets[parent]
        item_entry = start
        for entry in range(unsigned(parent_start), unsigned(offsets[parent + unsigned(1)])):
            other, parent_without_other = values[entry], nodes[unsigned(subsets[entry])]
            other_entry = unsigned(start - parent_start + wide(entry) + (other > item))
            values[other_entry] = other
            subsets[other_entry] = ids[unsigned(_child(children, parent_without_other, rank))]
            item_entry += other < item
        values[unsigned(item_entry)], subsets[unsigned(item_entry)] = item, parent
