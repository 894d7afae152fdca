"""Frequent item sets by Eclat (Zaki, 2000).

Each frequent item starts a search of its own, over just the rows that hold it and the commoner items.
Those rows are the bits of a bit set, so extending an item set is an AND and a popcount.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.counting import count_sets
from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged
from kbr.engines.native.constraint import Probe, is_promising
from kbr.messages.errors import LimitError
from kbr.mining.apriori import apriori_if_small
from kbr.mining.budget import SETS, Ledger, account
from kbr.mining.counted_sets import CountedSets
from kbr.mining.lattice import Tree, lattice_of
from kbr.mining.occurrences import Occurrences
from kbr.mining.projection import (
    Projection,
    Stack,
    Suffixes,
    count_with,
    narrow,
    projected,
    stack_children,
    stack_slots,
    workspace,
)
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search, format_remedies, search_remedies
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.intrinsics import unsigned, wide
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

MOST_TRIPLES = 10**10

_PAIRS_WORTH_A_FORECAST, _PAIRS_SAMPLED = 2_000_000, 2000


class _Descent(NamedTuple):
    """Where a search stands. The arrays after the first are indexed by the length of a set."""

    length: Counts  # one number: that of the set whose children are next
    path: Ids  # the items of the current set
    cursors: Counts  # the next node of the stack
    tops: Counts  # the end of the level's nodes
    shifts: Counts  # from those to their nodes in the tree


def frequent_sets(data: LocalDataset, search: Search) -> CountedSets:
    """Every frequent set that is promising."""
    return apriori_if_small(data, search, _explore) or frequent_by_eclat(data, search)


def frequent_by_eclat(data: LocalDataset, search: Search) -> CountedSets:
    rows, item_counts = data.rows, data.item_counts
    if search.target >= 0:
        rows = rows.take(data.holding([search.target]))
        item_counts = np.bincount(rows.values, minlength=len(item_counts))
        item_counts[search.target] = 0
    occurrences = Occurrences.of(rows, item_counts, search.min_count)
    _forecast(rows, occurrences.items, search)
    steps = 4 * float(np.exp2(np.minimum(rows.lengths[:1000], 30)).sum()) + 8 * len(rows.values)
    ledger = Ledger.of(search, len(shares(len(occurrences.items), steps)), search.fatal_length)
    explore = _explore.sized(steps)

    def explore_share(task: int) -> Tree:
        probe = search.constraint.probe(search.target) if search.constraint else None
        depth = ledger.fatal_length + 2
        stack = Stack(*np.empty((2, depth * len(occurrences.items)), np.int32))
        at = _Descent(np.zeros(1, np.int64), np.empty(depth, np.int32), *np.zeros((3, depth), np.int64))
        tree = Tree(*np.empty((3, 1024 + len(occurrences.items)), np.int32))
        return explore(occurrences, *workspace(occurrences), stack, at, tree, task, ledger, probe)

    trees = run_tasks(explore_share, ledger.tasks, "Mining item sets", ledger.stop)
    if ledger.is_overdrawn:
        raise search.too_many_sets(ledger.set_count, ledger.longest)
    return lattice_of(trees, occurrences.items, data.size)


def _forecast(rows: Ragged, items: Ids, search: Search) -> None:
    """Refuse at once if a sample of the pairs shows that the search would be far too long or too large."""
    pairs = len(items) * (len(items) - 1) / 2
    most_frequent = min(pairs, (rows.lengths**2).sum() / 2 / search.min_count)
    if search.max_length < 2 or most_frequent < _PAIRS_WORTH_A_FORECAST:
        return
    sample = Ragged.of(np.random.default_rng(0).choice(items, (_PAIRS_SAMPLED, 2))).as_sets()
    is_found = (count_sets(rows, sample, int(rows.values.max()) + 1) >= search.min_count) & (
        sample.lengths == 2
    )
    if search.constraint:
        is_found &= search.constraint.of(sample, search.target)
    share = max(0, is_found.sum() - 3 * is_found.sum() ** 0.5) / _PAIRS_SAMPLED  # the least that is likely
    found = f"{float(f'{share * pairs:.1e}'):,.0f}"
    if share * pairs * (BYTES_A_SET + 2 * BYTES_AN_ENTRY) > search.set_budget:
        raise search.refusal(f"about {found} pairs of items are frequent")
    if search.max_length > 2 and share**2 * pairs * len(items) / 3 > MOST_TRIPLES:
        raise LimitError(
            f"About {found} pairs of items are frequent, so the search would have to count over "
            f"{MOST_TRIPLES:,} sets of three, which is its limit. "
            f"{format_remedies([*search_remedies(search.options), 'leave out some columns'])}"
        )


@kernel
def _explore(
    data: Occurrences,
    under: Projection,
    suffixes: Suffixes,
    stack: Stack,
    at: _Descent,
    tree: Tree,
    task: int,
    ledger: Ledger,
    probe: Probe | None,
) -> Tree:
    """The sets under this task's share of the ranks. Only this function makes room for them."""
    for first in range(task, len(data.items), len(ledger.found)):
        under = projected(data, first, first, ledger.min_count, under, suffixes)
        at.length[0] = 0
        while not _descend(data.items, under, suffixes, stack, at, tree, task, ledger, probe):
            tree = Tree(doubled(tree.parents), doubled(tree.ranks), doubled(tree.counts))
        if ledger.stop[0]:
            break
    end = 1 + ledger.found[task, SETS]
    return Tree(tree.parents[:end], tree.ranks[:end], tree.counts[:end])


@helper
def _descend(
    items: Ids,
    under: Projection,
    suffixes: Suffixes,
    stack: Stack,
    at: _Descent,
    tree: Tree,
    task: int,
    ledger: Ledger,
    probe: Probe | None,
) -> bool:
    """Search on under one rank. Returns whether it is done, which it is not if the tree is full."""
    length = at.length[0]
    while True:
        filled = 1 + ledger.found[task, SETS]
        if filled + under.slots > len(tree.ranks):
            at.length[0] = length
            return False
        node, top, parent = at.cursors[length], at.tops[length], 0
        if length == 0:
            stack.slots[0], stack.counts[0], end = 1, count_with(under, 0, 1), 1
        else:
            at.cursors[length] += 1
            at.path[length - 1], parent = items[under.ranks[stack.slots[node]]], node + at.shifts[length]
            narrow(under, length - 1, length, wide(stack.slots[node]))
            if length == 1:
                end = stack_slots(stack, under, 2, top)
            else:
                end = stack_children(stack, under, suffixes, length, node, top, ledger.min_count)
        if probe is not None:
            end = _keep_promising(probe, items, under, stack, top, end, at.path[: length + 1])
        for child in range(unsigned(top), unsigned(end)):
            place = unsigned(filled - top + wide(child))
            tree.parents[place], tree.counts[place] = parent, stack.counts[child]
            tree.ranks[place] = under.ranks[unsigned(stack.slots[child])]
        if end > top and not account(ledger, task, length + 1, end - top):
            return True
        # The last child has no later sibling to grow by, unless it is the rank itself.
        if end - top > (length > 0) and length + 1 < ledger.max_length:
            length += 1
            at.cursors[length], at.tops[length], at.shifts[length] = top, end, filled - top
        while length and at.cursors[length] == at.tops[length] - (length > 1):
            length -= 1
        if not length:
            return True


@helper
def _keep_promising(
    probe: Probe, items: Ids, under: Projection, stack: Stack, top: int, end: int, path: Ids
) -> int:
    """Drop the nodes from `top` on that are not promising as the last item of `path`. Returns the new end."""
    kept = top
    for node in range(top, end):
        path[-1] = items[under.ranks[stack.slots[node]]]
        stack.slots[kept], stack.counts[kept] = stack.slots[node], stack.counts[node]
        kept += is_promising(probe, path)
    return kept
