"""Frequent item sets by Eclat (Zaki, 2000).

Each frequent item starts a search of its own, over just the rows that hold it and the commoner items.
Those rows are the bits of a bit set, so extending an item set is an AND and a popcount.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.counting import count_sets
from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged, offsets_of
from kbr.engines.native.constraint import Probe, is_promising
from kbr.messages.errors import LimitError
from kbr.mining.budget import ENTRIES, SETS, Ledger, account
from kbr.mining.levels import frequent_unless_slow
from kbr.mining.occurrences import Occurrences
from kbr.mining.projection import (
    Stack,
    Suffixes,
    has_room,
    load_rank,
    new_suffixes,
    stack_children,
    stack_frequent,
    with_room,
)
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search, search_cures, spell_cures
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

MOST_TRIPLES = 10**10

_PAIRS_WORTH_A_FORECAST, _PAIRS_SAMPLED = 2_000_000, 2000


class _Descent(NamedTuple):
    """Where a search stands. Each array is indexed by the length of a set."""

    path: Ids  # the items of the current set
    cursors: Counts  # the next node; at 0, the current length
    tops: Counts  # the end of the level's nodes


def frequent_sets(data: Dataset, search: Search) -> tuple[Ragged, Counts]:
    """Every frequent non-empty set that is promising, in no set order, and its count."""
    return frequent_unless_slow(data, search, _explore) or frequent_by_eclat(data, search)


def frequent_by_eclat(data: Dataset, search: Search) -> tuple[Ragged, Counts]:
    rows, item_counts = data.rows, data.item_counts
    if search.target >= 0:
        rows = rows.take(data.holding([search.target]))
        item_counts = np.bincount(rows.values, minlength=len(item_counts))
        item_counts[search.target] = 0
    occurrences = Occurrences.of(rows, item_counts, search.min_count)
    _forecast(rows, occurrences.items, search)
    steps = 4 * float(np.exp2(np.minimum(rows.lengths[:1000], 30)).sum()) + 8 * len(rows.values)
    ledger = Ledger.of(search, len(shares(len(occurrences.items), steps, 16)), search.fatal_length)
    explore = _explore.sized(steps)

    def explore_share(task: int) -> Ids:
        probe = search.constraint.probe(search.target) if search.constraint else None
        return explore(occurrences, task, ledger, probe)

    trees = run_tasks(explore_share, ledger.tasks, "Mining item sets", ledger.stop)
    if ledger.is_overdrawn:
        raise search.too_many_sets(ledger.set_count, ledger.longest)
    return _unfolded(trees, offsets_of(ledger.found[:, SETS]), offsets_of(ledger.found[:, ENTRIES]))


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
            f"{spell_cures([*search_cures(search.options), 'leave out some columns'])}"
        )


def _unfolded(trees: list[Ids], set_starts: Counts, entry_starts: Counts) -> tuple[Ragged, Counts]:
    sets = Ragged(np.zeros(set_starts[-1] + 1, np.int64), np.empty(entry_starts[-1], np.int32))
    counts, unfold = np.empty(set_starts[-1], np.int64), _unfold.sized(len(sets.values))

    def unfold_share(part: slice) -> None:
        for task in range(part.start, part.stop):
            unfold(trees[task], set_starts[task], entry_starts[task], sets, counts)

    run_tasks(unfold_share, shares(len(trees), len(sets.values) / 8), "Listing item sets")
    return sets, counts


@kernel
def _explore(data: Occurrences, task: int, ledger: Ledger, probe: Probe | None) -> Ids:
    """The sets under this task's share of the ranks, depth first, as triples of length, item and count."""
    suffixes, tree, depth = new_suffixes(data), np.empty(3 * 1024, np.int32), ledger.fatal_length + 2
    stack = Stack(np.empty(64, np.int32), np.empty(64, np.int32), np.empty(1024, np.uint64))
    descent = _Descent(np.empty(depth, np.int32), np.empty(depth, np.int64), np.empty(depth, np.int64))
    for first in range(task, len(data.items), len(ledger.found)):
        rows = data.offsets[first + 1] - data.offsets[first]
        found = load_rank(suffixes, data, first, ledger.min_count)
        stack = with_room(stack, found + 1, (rows + 63) >> 6)
        stack_frequent(stack, suffixes, found)
        stack.ranks[0], stack.counts[0] = first, data.counts[first]
        descent.cursors[0], descent.cursors[1], descent.tops[1], descent.tops[2] = 1, 0, 1, found + 1
        height = found + 1
        while height:
            stack = with_room(stack, height, (rows + 63) >> 6)
            if 3 * ledger.found[task, SETS] == len(tree):
                tree = doubled(tree)
            height = _descend(data.items, suffixes, stack, descent, tree, task, ledger, probe)
        if ledger.stop[0]:
            break
    return tree[: 3 * ledger.found[task, SETS]]


@helper
def _descend(
    items: Ids,
    suffixes: Suffixes,
    stack: Stack,
    at: _Descent,
    tree: Ids,
    task: int,
    ledger: Ledger,
    probe: Probe | None,
) -> int:
    """Search on under one rank. Returns 0 when done, or the stack's next height if an array is full."""
    length, words = at.cursors[0], (suffixes.rows[0] + 63) >> 6
    while length:
        node, top, filled = at.cursors[length], at.tops[length], 3 * ledger.found[task, SETS]
        if node == top:
            length -= 1
            continue
        if filled == len(tree) or not has_room(stack, 2 * top - node, words):
            at.cursors[0] = length
            return 2 * top - node
        at.cursors[length] += 1
        if stack.counts[node] < ledger.min_count:  # only among weighted rows
            continue
        at.path[length - 1] = items[stack.ranks[node]]
        if probe is not None and not is_promising(probe, at.path[:length]):
            continue
        tree[filled], tree[filled + 1], tree[filled + 2] = length, at.path[length - 1], stack.counts[node]
        if not account(ledger, task, length):
            break
        if length < ledger.max_length and (length == 1 or node + 1 < top):
            length += 1
            at.cursors[length] = top
            if length > 2:  # the second level is the frequent ranks, which are there already
                at.tops[length] = stack_children(stack, suffixes, node, top, ledger.min_count)
    return 0


@kernel
def _unfold(tree: Ids, itemset: int, entry: int, sets: Ragged, counts: Counts) -> None:
    """Write out each set of a tree: its parent's items, with its own in place among them."""
    starts = np.zeros(len(tree) // 3 + 1, np.int64)  # of the latest set of each length
    for node in range(0, len(tree), 3):
        length, item = tree[node], tree[node + 1]
        parent, starts[length] = starts[length - 1], entry
        place = 0
        for position in range(length - 1):
            other = sets.values[parent + position]
            sets.values[entry + position + (other > item)] = other
            place += other < item
        sets.values[entry + place] = item
        entry += length
        counts[itemset], sets.offsets[itemset + 1] = tree[node + 2], entry
        itemset += 1
