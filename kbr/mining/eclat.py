"""Frequent item sets by Eclat (Zaki, "Scalable algorithms for association mining", 2000).

Eclat searches depth first. It extends a set by each of its later siblings, and counts the result by
intersecting their rows. Here each frequent item starts a search of its own, in its projection
(`projection.py`), where an intersection is an AND of two short bitmaps.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.counting import count_sets
from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged
from kbr.engines.native.constraint import Probe, is_promising
from kbr.messages.errors import LimitError
from kbr.mining.apriori import apriori_if_small
from kbr.mining.budget import SETS, SharedBudget, record_sets
from kbr.mining.counted_sets import CountedSets
from kbr.mining.lattice import SearchTree, lattice_of
from kbr.mining.occurrences import Occurrences
from kbr.mining.projection import (
    CandidateStack,
    Projection,
    Suffixes,
    count_with,
    empty_projection,
    project,
    push_children,
    push_slots,
    set_cover,
)
from kbr.mining.search import (
    BYTES_A_SET,
    BYTES_AN_ENTRY,
    Search,
    format_estimate,
    format_remedies,
    search_remedies,
)
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.intrinsics import unsigned, wide
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

MOST_TRIPLES = 10**10

_PAIRS_WORTH_A_FORECAST, _PAIRS_SAMPLED = 2_000_000, 2000


class _EclatPath(NamedTuple):
    """Where a search stands, so that it can pause and go on. The last three arrays are indexed by depth."""

    depth: Counts  # one number: the length of the set whose children are found next
    items: Ids  # of the current set
    next_nodes: Counts  # the next candidate to extend, as a place in the stack
    tops: Counts  # where the candidates of this depth end
    tree_shifts: Counts  # what to add to a candidate's place in the stack, to get its node in the tree

    @classmethod
    def of(cls, most_depth: int) -> "_EclatPath":
        next_nodes, tops, tree_shifts = np.zeros((3, most_depth), np.int64)
        return cls(np.zeros(1, np.int64), np.empty(most_depth, np.int32), next_nodes, tops, tree_shifts)


def frequent_sets(data: LocalDataset, search: Search) -> CountedSets:
    """Every frequent set that meets the search's constraint, by Apriori if the job is small or by Eclat."""
    return apriori_if_small(data, search, _eclat) or frequent_by_eclat(data, search)


def frequent_by_eclat(data: LocalDataset, search: Search) -> CountedSets:
    """`frequent_sets` by Eclat, on every core. Raises `LimitError` if they would not fit in memory."""
    rows, item_counts = data.rows, data.item_counts
    if search.target >= 0:
        rows = rows.take(data.holding([search.target]))
        item_counts = np.bincount(rows.values, minlength=len(item_counts))
        item_counts[search.target] = 0
    occurrences = Occurrences.of(rows, item_counts, search.min_count)
    _refuse_if_too_wide(rows, occurrences.items, search)
    rank_count = len(occurrences.items)
    subsets_of_first_rows = float(np.exp2(np.minimum(rows.lengths[:1000], 30)).sum())
    steps = 4 * subsets_of_first_rows + 8 * len(rows.values)
    budget = SharedBudget.of(search, len(shares(rank_count, steps)), search.fatal_length)
    eclat = _eclat.sized(steps)

    def run_task(task: int) -> SearchTree:
        probe = search.constraint.probe(search.target) if search.constraint else None
        most_depth = budget.fatal_length + 2
        stack = CandidateStack(*np.empty((2, most_depth * rank_count), np.int32))
        tree = SearchTree(*np.empty((3, 1024 + rank_count), np.int32))
        projection, suffixes = empty_projection(occurrences)
        path = _EclatPath.of(most_depth)
        return eclat(occurrences, projection, suffixes, stack, path, tree, task, budget, probe)

    trees = run_tasks(run_task, budget.tasks, "Mining item sets", budget.stop)
    if budget.is_exceeded:
        raise search.too_many_sets(budget.set_count, budget.longest)
    return lattice_of(trees, occurrences.items, data.size)


def _refuse_if_too_wide(rows: Ragged, items: Ids, search: Search) -> None:
    """Refuse at once if a sample of the pairs of `items` shows that the search would be far too large."""
    pairs = len(items) * (len(items) - 1) / 2
    most_frequent_pairs = min(pairs, (rows.lengths**2).sum() / 2 / search.min_count)
    if search.max_length < 2 or most_frequent_pairs < _PAIRS_WORTH_A_FORECAST:
        return
    sample = Ragged.of(np.random.default_rng(0).choice(items, (_PAIRS_SAMPLED, 2))).as_sets()
    counts = count_sets(rows, sample, int(rows.values.max()) + 1)
    is_found = (counts >= search.min_count) & (sample.lengths == 2)
    if search.constraint:
        is_found &= search.constraint.are_promising(sample, search.target)

    # The share is taken three standard errors low, so that chance does not refuse a search that would fit.
    share = max(0, is_found.sum() - 3 * is_found.sum() ** 0.5) / _PAIRS_SAMPLED
    frequent_pairs = share * pairs
    if frequent_pairs * (BYTES_A_SET + 2 * BYTES_AN_ENTRY) > search.set_budget:
        raise search.refusal(f"about {format_estimate(frequent_pairs)} pairs of items are frequent")
    triples_to_count = share**2 * pairs * len(items) / 3
    if search.max_length > 2 and triples_to_count > MOST_TRIPLES:
        raise LimitError(
            f"About {format_estimate(frequent_pairs)} pairs of items are frequent, so the search would have "
            f"to count over {MOST_TRIPLES:,} sets of three, which is its limit. "
            f"{format_remedies([*search_remedies(search.options), 'leave out some columns'])}"
        )


@kernel
def _eclat(
    data: Occurrences,
    projection: Projection,
    suffixes: Suffixes,
    stack: CandidateStack,
    path: _EclatPath,
    tree: SearchTree,
    task: int,
    budget: SharedBudget,
    probe: Probe | None,
) -> SearchTree:
    """The tree of the frequent sets whose rarest item is in this task's share of the ranks."""
    task_count = len(budget.found)
    for rank in range(task, len(data.items), task_count):
        projection = project(data, rank, rank, budget.min_count, projection, suffixes)
        path.depth[0] = 0
        while not _search_projection(
            data.items, projection, suffixes, stack, path, tree, task, budget, probe
        ):
            tree = SearchTree(doubled(tree.parents), doubled(tree.ranks), doubled(tree.counts))
        if budget.stop[0]:
            break
    size = 1 + budget.found[task, SETS]
    return SearchTree(tree.parents[:size], tree.ranks[:size], tree.counts[:size])


@helper
def _search_projection(
    items: Ids,
    projection: Projection,
    suffixes: Suffixes,
    stack: CandidateStack,
    path: _EclatPath,
    tree: SearchTree,
    task: int,
    budget: SharedBudget,
    probe: Probe | None,
) -> bool:
    """Add the sets of one projection to `tree`, going on from where `path` stands.

    Returns False if it had to pause because the tree is full, and True once it is done.
    """
    depth = path.depth[0]
    while True:
        tree_size = 1 + budget.found[task, SETS]
        if tree_size + projection.slot_count > len(tree.ranks):
            path.depth[0] = depth
            return False

        # Take the next set, and push its children. They lie in the stack from `top` up to `end`.
        node, top, parent = path.next_nodes[depth], path.tops[depth], 0
        if depth == 0:  # The empty set has one child here, the projection's own rank.
            stack.slots[0], stack.counts[0], end = 1, count_with(projection, 0, 1), 1
        else:
            path.next_nodes[depth] += 1
            path.items[depth - 1] = items[projection.ranks[stack.slots[node]]]
            parent = node + path.tree_shifts[depth]
            set_cover(projection, depth - 1, depth, wide(stack.slots[node]))
            if depth == 1:
                end = push_slots(stack, projection, 2, top)
            else:
                end = push_children(stack, projection, suffixes, depth, node, top, budget.min_count)
        if probe is not None:
            end = _keep_promising(probe, items, projection, stack, top, end, path.items[: depth + 1])

        _add_to_tree(tree, tree_size, parent, projection, stack, top, end)
        if end > top and not record_sets(budget, task, depth + 1, end - top):
            return True

        # Go down to the children, or else back up. The last of some siblings has no later one to grow by,
        # so it is passed over, unless it is the projection's own rank.
        children_to_extend = end - top - (depth > 0)
        if children_to_extend > 0 and depth + 1 < budget.max_length:
            depth += 1
            path.next_nodes[depth], path.tops[depth], path.tree_shifts[depth] = top, end, tree_size - top
        while depth and path.next_nodes[depth] == path.tops[depth] - (depth > 1):
            depth -= 1
        if not depth:
            return True


@helper
def _add_to_tree(
    tree: SearchTree,
    size: int,
    parent: int,
    projection: Projection,
    stack: CandidateStack,
    top: int,
    end: int,
) -> None:
    """Append the candidates from `top` up to `end` to a tree of `size` nodes, as children of `parent`."""
    for child in range(unsigned(top), unsigned(end)):
        node = unsigned(size - top + wide(child))
        tree.parents[node], tree.counts[node] = parent, stack.counts[child]
        tree.ranks[node] = projection.ranks[unsigned(stack.slots[child])]


@helper
def _keep_promising(
    probe: Probe, items: Ids, projection: Projection, stack: CandidateStack, top: int, end: int, itemset: Ids
) -> int:
    """Drop the candidates from `top` up to `end` that the knowledge rules out, and return their new end.

    Each is tried as the last item of `itemset`.
    """
    kept = top
    for node in range(top, end):
        itemset[-1] = items[projection.ranks[stack.slots[node]]]
        stack.slots[kept], stack.counts[kept] = stack.slots[node], stack.counts[node]
        kept += is_promising(probe, itemset)
    return kept
