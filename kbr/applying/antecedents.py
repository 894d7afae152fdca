"""Finding which of many item sets each row holds, by walking a prefix tree (a trie) of the sets."""

from dataclasses import dataclass

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Counts, Flags, Ids, Indices

ROOT = 0


class TooManyMatchesError(Exception):
    """The matches would take too much memory, so the caller should ask about fewer rows at a time."""


@dataclass(frozen=True, eq=False)
class PrefixTree:
    """A tree with a path from its root for each item set. Nodes are numbered level by level.

    A path starts with its rarest item, so the nodes that most rows reach have the fewest children.
    """

    children: Counts  # The children of node n are the nodes from children[n] up to children[n + 1].
    items: Ids  # The item on the edge into each node.
    first_nodes: Ids  # The root's child for each item, or -1.
    ends: Ids  # The node at which the path of each set ends.

    @classmethod
    def of(cls, sets: Ragged, item_counts: Counts) -> "PrefixTree":
        """Build the tree one level at a time. Sets that share a parent and a next item share a node."""
        item_count = len(item_counts)
        rarest_first = np.argsort(item_counts, kind="stable")
        paths = sets.mapped(np.argsort(rarest_first).astype(np.int32)).as_sets()
        ends = np.full(sets.size, ROOT, np.int64)
        parents_by_level, items_by_level = [np.array([-1])], [np.array([-1])]
        for depth in range(paths.lengths.max(initial=0)):
            unfinished = np.flatnonzero(paths.lengths > depth)
            next_items = paths.values[paths.offsets[unfinished] + depth]
            edges, edge_of_set = np.unique(ends[unfinished] * item_count + next_items, return_inverse=True)
            nodes_so_far = sum(map(len, parents_by_level))
            ends[unfinished] = nodes_so_far + edge_of_set
            parents_by_level.append(edges // item_count)
            items_by_level.append(rarest_first[edges % item_count])

        parents, items = np.concatenate(parents_by_level), np.concatenate(items_by_level).astype(np.int32)
        children = 1 + offsets_of(np.bincount(parents[1:], minlength=len(parents)))
        first_level = np.arange(children[ROOT], children[ROOT + 1])
        first_nodes = np.full(item_count, -1, np.int32)
        first_nodes[items[first_level]] = first_level
        return cls(children, items, first_nodes, ends.astype(np.int32))

    def reached(self, rows: Ragged, holds: Flags, most: float) -> tuple[Indices, Indices]:
        """Each pair of a row and a node whose whole path the row holds, as two arrays.

        `holds[row, item]` says the same as `rows`. At most `most` pairs may be tried on one level.
        """
        first_nodes = self.first_nodes[rows.values]
        owners: list[Indices] = [np.arange(rows.size), rows.owners[first_nodes >= 0]]
        nodes: list[Indices] = [np.full(rows.size, ROOT), first_nodes[first_nodes >= 0]]
        while len(owners[-1]):
            tried_owners, children = expand(owners[-1], nodes[-1], self.children, most)
            held = np.flatnonzero(holds[tried_owners, self.items[children]])
            owners.append(tried_owners[held])
            nodes.append(children[held])
        return np.concatenate(owners), np.concatenate(nodes)


def expand(owners: Indices, groups: Indices, offsets: Counts, most: float) -> tuple[Indices, Indices]:
    """Pair each owner with each member of its group: the numbers from `offsets[g]` up to `offsets[g + 1]`.

    Raises TooManyMatchesError if that would give more than `most` pairs.
    """
    starts = offsets[groups]
    lengths = offsets[groups + 1] - starts
    places = offsets_of(lengths)
    if places[-1] > most:
        raise TooManyMatchesError
    return np.repeat(owners, lengths), np.repeat(starts - places[:-1], lengths) + np.arange(places[-1])
