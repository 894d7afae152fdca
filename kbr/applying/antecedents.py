"""Finding which of many item sets each row holds, by walking a prefix tree of them."""

from dataclasses import dataclass

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Counts, Flags, Ids, Indices

ROOT = 0


class TooManyMatchesError(Exception):
    """The caller should ask for fewer rows at a time."""


@dataclass(frozen=True, eq=False)
class PrefixTree:
    """Paths start with their rarest item, so the nodes that most rows reach have the fewest children."""

    children: Counts  # those of node n are the nodes from children[n] up to children[n + 1]
    items: Ids  # on the edge into each node
    first_nodes: Ids  # the root's child for each item, or -1
    ends: Ids  # the node of each set

    @classmethod
    def of(cls, sets: Ragged, item_counts: Counts) -> "PrefixTree":
        by_rarity, size = np.argsort(item_counts, kind="stable"), len(item_counts)
        paths = sets.mapped(np.argsort(by_rarity).astype(np.int32)).as_sets()
        ends, parents, items = np.full(sets.size, ROOT, np.int64), [np.array([-1])], [np.array([-1])]
        for depth in range(paths.lengths.max(initial=0)):
            longer = np.flatnonzero(paths.lengths > depth)
            steps = ends[longer] * size + paths.values[paths.offsets[longer] + depth]
            edges, places = np.unique(steps, return_inverse=True)
            ends[longer] = sum(map(len, parents)) + places
            parents.append(edges // size)
            items.append(by_rarity[edges % size])
        parent_of, item_of = np.concatenate(parents), np.concatenate(items).astype(np.int32)
        children = 1 + offsets_of(np.bincount(parent_of[1:], minlength=len(parent_of)))
        first_nodes = np.full(size, -1, np.int32)
        first_nodes[item_of[1 : children[1]]] = np.arange(1, children[1])
        return cls(children, item_of, first_nodes, ends.astype(np.int32))

    def reached(self, rows: Ragged, holds: Flags, most: float) -> tuple[Indices, Indices]:
        """Each pair of a row and a node whose path it holds. `holds[row, item]` says the same as `rows`."""
        nodes = self.first_nodes[rows.values]
        levels: list[tuple[Indices, Indices]] = [
            (np.arange(rows.size), np.full(rows.size, ROOT)),
            (rows.owners[nodes >= 0], nodes[nodes >= 0]),
        ]
        while len(levels[-1][0]):
            owners, below = spread(*levels[-1], self.children, most)
            found = np.flatnonzero(holds[owners, self.items[below]])
            levels.append((owners[found], below[found]))
        all_owners, all_nodes = map(np.concatenate, zip(*levels, strict=True))
        return all_owners, all_nodes


def spread(owners: Indices, groups: Indices, offsets: Counts, most: float) -> tuple[Indices, Indices]:
    """Each owner paired with each number from `offsets[group]` up to `offsets[group + 1]`."""
    starts = offsets[groups]
    lengths = offsets[groups + 1] - starts
    places = offsets_of(lengths)
    if places[-1] > most:
        raise TooManyMatchesError
    return np.repeat(owners, lengths), np.repeat(starts - places[:-1], lengths) + np.arange(places[-1])
