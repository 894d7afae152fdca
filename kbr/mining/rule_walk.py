"""Rules from frequent item sets, in sort order.

From each antecedent X the walk adds items in ascending order, for as long as the union stays confident.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.mining.counted_sets import CountedSets
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import run_tasks, shares, stop_signal


class _Edges(NamedTuple):
    """From each set to sets with one more item, by ascending item."""

    offsets: Counts
    items: Ids
    targets: Ids


class _Walk(NamedTuple):
    counts: Counts
    growth: _Edges  # those that a rule can cross
    suffixes: _Edges  # those that add an item at the end, which is how a consequent grows
    singles: Ids  # the set of each item alone
    skipped: Flags  # antecedents
    confidence: float
    max_consequent: int
    most_rules: int
    found: Counts  # by each task so far
    stop: Flags


def rules_among(frequent: CountedSets, confidence: float, max_consequent: int, search: Search) -> list[Ids]:
    """The ids of X, Y and X ∪ Y of each confident rule. `frequent` must hold every subset of its sets."""
    sets = frequent.sets
    skipped, blocked = np.zeros(len(sets), np.bool_), np.zeros(len(sets.subsets), np.bool_)
    if search.constraint:
        skipped, blocked = search.constraint.dead_ends(sets)
    link = _link.sized(2 * len(sets.subsets))
    edges = partial(link, sets.members, sets.subsets, frequent.counts, blocked, confidence)
    growth, suffixes = map(_Edges._make, run_tasks(edges, (False, True), "Linking"))
    singles = np.zeros(int(suffixes.items.max(initial=0)) + 1, np.int32)
    singles[suffixes.items[: suffixes.offsets[1]]] = suffixes.targets[: suffixes.offsets[1]]
    longest = min(max_consequent, int(sets.lengths.max()))
    steps = len(sets) + 4.0 * len(growth.items) * 2.0 ** max(0, longest - 4)
    parts = shares(len(sets), steps, 4 + min(60, int(steps) >> 24))
    found = np.zeros(len(parts), np.int64)
    plan = _Walk(
        frequent.counts,
        growth,
        suffixes,
        singles,
        skipped,
        confidence,
        longest,
        search.most_rules,
        found,
        stop_signal(),
    )
    walk = _walk.sized(steps)

    def walk_all(label: str, columns: list[Ids], starts: Counts) -> None:
        def walk_share(task: int) -> None:
            x, y, xy = (column[starts[task] :] for column in columns)
            walk(plan, task, parts[task].start, parts[task].stop, x, y, xy)

        run_tasks(walk_share, range(len(parts)), label, plan.stop)

    # Counting first refuses what cannot fit, and lets every thread write straight into place.
    walk_all("Counting rules", [np.empty(0, np.int32)] * 3, np.zeros(len(parts), np.int64))
    if plan.stop[0]:
        raise search.refusal(
            f"{len(sets) - 1:,} frequent item sets give over {found.sum():,} rules", of_rules=True
        )
    columns = [np.empty(found.sum(), np.int32) for _ in range(3)]
    walk_all("Making rules", columns, offsets_of(found))
    return columns


@kernel
def _link(
    members: Ragged, subsets: Ids, counts: Counts, blocked: Flags, confidence: float, suffixes: bool
) -> tuple[Counts, Ids, Ids]:
    """Turn `subsets` around. Sets come in sort order, which for one subset is the order of the item added."""
    offsets = np.zeros(len(counts) + 2, np.int64)  # shifted by one, so that filling leaves the true offsets
    entries, owners = np.empty(len(subsets) + 1, np.int32), np.empty(len(subsets) + 1, np.int32)
    edge_count = 0
    for itemset in range(1, len(counts)):
        end = members.offsets[itemset + 1]
        for entry in range(end - 1 if suffixes else members.offsets[itemset], end):
            wanted = suffixes | (~blocked[entry] & (counts[itemset] / counts[subsets[entry]] >= confidence))
            entries[edge_count], owners[edge_count] = entry, itemset
            edge_count += wanted
            offsets[subsets[entry] + 2] += wanted
    for itemset in range(len(counts)):
        offsets[itemset + 2] += offsets[itemset + 1]
    items, targets = np.empty(edge_count, np.int32), np.empty(edge_count, np.int32)
    for edge in range(edge_count):
        source = subsets[entries[edge]] + 1
        items[offsets[source]], targets[offsets[source]] = members.values[entries[edge]], owners[edge]
        offsets[source] += 1
    return offsets[:-1], items, targets


@helper
def _first_edge(edges: _Edges, itemset: int, item: int) -> int:
    """The first edge from a set that adds `item` or a later one."""
    low, high = edges.offsets[itemset], edges.offsets[itemset + 1]
    while low < high:
        middle = (low + high) >> 1
        if edges.items[middle] < item:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _walk(plan: _Walk, task: int, first: int, last: int, x: Ids, y: Ids, xy: Ids) -> None:
    """Count the rules of these antecedents into `plan.found`, and write them if there is room."""
    growth, suffixes, found = plan.growth, plan.suffixes, 0
    cursors, ends = np.empty(plan.max_consequent + 1, np.int64), np.empty(plan.max_consequent + 1, np.int64)
    consequents = np.zeros(plan.max_consequent + 2, np.int32)  # the empty set, and then one for each level
    reported = 0
    for antecedent in range(max(1, first), last):
        level = -1 if plan.skipped[antecedent] else 0
        cursors[0], ends[0] = growth.offsets[antecedent], growth.offsets[antecedent + 1]
        while level >= 0:
            edge = cursors[level]
            if edge == ends[level]:
                level -= 1
                continue
            cursors[level] += 1
            item, union = growth.items[edge], growth.targets[edge]
            if plan.counts[union] / plan.counts[antecedent] < plan.confidence:
                continue
            if len(x):
                if level:
                    consequents[level + 1] = suffixes.targets[_first_edge(suffixes, consequents[level], item)]
                else:
                    consequents[1] = plan.singles[item]
                x[found], y[found], xy[found] = antecedent, consequents[level + 1], union
            found += 1
            if level + 1 < plan.max_consequent:
                level += 1
                cursors[level], ends[level] = _first_edge(growth, union, item), growth.offsets[union + 1]
        if found - reported > 65536:
            reported = found
            if not _report(plan, task, found):
                return
    _report(plan, task, found)


@helper
def _report(plan: _Walk, task: int, found: int) -> bool:
    """Returns whether the walk may go on."""
    plan.found[task] = found
    total = 0
    for count in plan.found:
        total += count
    if total > plan.most_rules:
        plan.stop[0] = True
    return not plan.stop[0]
