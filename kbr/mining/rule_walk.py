"""The confident rules among frequent item sets, in sort order.

The sets form a graph, with an edge from each set to each set that has one more item. A rule X → Y is a walk
from X to X ∪ Y that adds the items of Y in ascending order. Confidence only falls along a walk, so the walk
ends at the first union that is not confident. This is the pruning of Apriori's `ap-genrules` (Agrawal and
Srikant, 1994), done depth first.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import looked_up, offsets_of, stable_order
from kbr.messages.errors import LimitError
from kbr.mining.counted_sets import CountedSets
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares, stop_signal

_STEPS_A_RULE = 4
_RULES_BETWEEN_REPORTS = 65536


class _EdgeList(NamedTuple):
    """Edges in any order. Each leads from a source set, by adding an item, to a target set."""

    sources: Ids
    items: Ids
    targets: Ids


class _SetGraph(NamedTuple):
    """Edges sorted by their source, and then by their item."""

    offsets: Counts  # where the edges from each set start
    sources: Ids
    items: Ids
    targets: Ids

    @classmethod
    def of(cls, sets: ItemSets, parts: list[_EdgeList]) -> "_SetGraph":
        """The edges must come in the order of their targets, which for one source is that of the items."""
        sources, items, targets = map(np.concatenate, zip(*parts, strict=True))
        order = stable_order(sources)
        edge_counts = np.bincount(sources, minlength=len(sets))
        sorted_sources = np.repeat(np.arange(len(sets), dtype=np.int32), edge_counts)
        return cls(
            offsets_of(edge_counts), sorted_sources, looked_up(items, order), looked_up(targets, order)
        )


class _WalkPlan(NamedTuple):
    """What all the tasks of a walk share."""

    counts: Counts  # of each set
    confident: _SetGraph  # the edges that are confident rules by themselves. No rule can cross another.
    appending: _SetGraph  # the edges that add an item at the end of a set, which is how a consequent grows
    singles: Ids  # for each item, the set of that item alone
    confidence: float
    max_consequent: int
    most_rules: int
    found: Counts  # the number of rules of each task so far
    stop: Flags


def rules_among(frequent: CountedSets, confidence: float, max_consequent: int, search: Search) -> list[Ids]:
    """The ids of X, Y and X ∪ Y of each confident rule. `frequent` must hold every subset of its sets."""
    sets = frequent.sets
    # The knowledge may rule out some sets as antecedents, and some edges.
    is_skipped, is_blocked = search.constraint.dead_ends(sets) if search.constraint else (None, None)
    confident = _SetGraph.of(sets, _confident_edges(frequent, confidence, is_blocked))
    first_edges = slice(None) if is_skipped is None else ~is_skipped[confident.sources]
    singles = _single_sets(sets)
    max_consequent = min(max_consequent, int(sets.lengths.max()) - 1)

    if max_consequent <= 1:  # Each edge is a rule.
        antecedents = confident.sources[first_edges]
        if len(antecedents) > search.most_rules:
            raise _too_many_rules(search, len(sets), len(antecedents))
        return [antecedents, looked_up(singles, confident.items[first_edges]), confident.targets[first_edges]]

    starts = np.flatnonzero(sets.used_by(confident.sources[first_edges]))
    steps = _steps_of_walk(confident, max_consequent)
    parts = shares(len(starts), steps, per_thread=4 + min(60, int(steps) >> 24))
    plan = _WalkPlan(
        frequent.counts,
        confident,
        _appending_edges(sets),
        singles,
        confidence,
        max_consequent,
        search.most_rules,
        found=np.zeros(len(parts), np.int64),
        stop=stop_signal(),
    )
    walk = _walk.sized(steps / 2)

    def walk_all(label: str, columns: list[Ids], first_rules: Counts) -> None:
        def run_task(task: int) -> None:
            x, y, xy = (column[first_rules[task] :] for column in columns)
            walk(plan, task, starts[parts[task]], x, y, xy)

        run_tasks(run_task, range(len(parts)), label, plan.stop)

    # Counting first refuses what cannot fit, and lets every thread write straight into place.
    walk_all("Counting rules", [np.empty(0, np.int32)] * 3, np.zeros(len(parts), np.int64))
    if plan.stop[0]:
        raise _too_many_rules(search, len(sets), int(plan.found.sum()))
    columns = [np.empty(plan.found.sum(), np.int32) for _ in range(3)]
    walk_all("Making rules", columns, offsets_of(plan.found))
    return columns


def _too_many_rules(search: Search, set_count: int, rule_count: int) -> LimitError:
    reached = f"{set_count - 1:,} frequent item sets give over {rule_count:,} rules"
    return search.refusal(reached, of_rules=True)


def _single_sets(sets: ItemSets) -> Ids:
    """For each item, the id of the set that has only that item."""
    ids = np.flatnonzero(sets.lengths == 1)
    singles = np.zeros(int(sets.members.values.max(initial=0)) + 1, np.int32)
    singles[sets.take(ids).values] = ids
    return singles


def _confident_edges(frequent: CountedSets, confidence: float, is_blocked: Flags | None) -> list[_EdgeList]:
    """The edges from S to S ∪ {z} for which S → z is confident, less those into the blocked entries."""
    sets, subsets, lengths = frequent.sets, frequent.sets.subsets, frequent.sets.lengths
    counts = frequent.counts.astype(float)
    counts[EMPTY] = np.nan  # No rule starts from the empty set.

    def edges_into(block: slice) -> _EdgeList:
        entries = sets.members.entries_of(block)
        sources, targets = subsets[entries], np.repeat(np.arange(block.start, block.stop), lengths[block])
        is_wanted = counts.take(targets) / counts.take(sources) >= confidence
        if is_blocked is not None:
            is_wanted &= ~is_blocked[entries]
        wanted = np.flatnonzero(is_wanted)
        items = sets.members.values[entries]
        return _EdgeList(sources.take(wanted), items.take(wanted), targets.take(wanted).astype(np.int32))

    return sets.members.by_blocks(edges_into, "Linking")


def _appending_edges(sets: ItemSets) -> _SetGraph:
    """The edge into each set from the set without its last item."""
    last_entries, targets = sets.members.offsets[2:] - 1, np.arange(1, len(sets), dtype=np.int32)
    edges = _EdgeList(sets.subsets[last_entries], sets.members.values[last_entries], targets)
    return _SetGraph.of(sets, [edges])


def _steps_of_walk(confident: _SetGraph, max_consequent: int) -> float:
    """An estimate of the walk's work, from the number of consequents that each antecedent may have.

    Each item of a consequent follows from the antecedent by itself, so n confident edges allow at most
    2ⁿ − 1 consequents, and fewer if their length is limited.
    """
    edges = np.diff(confident.offsets[1:])
    every_subset = np.exp2(np.minimum(edges, 60)) - 1
    short_subsets = edges ** float(min(max_consequent, 20))
    within_longest_sets = edges * 2.0 ** min(max_consequent - 2, 60)
    consequents = np.minimum(np.minimum(every_subset, short_subsets), within_longest_sets)
    return _STEPS_A_RULE * float(consequents.sum())


@helper
def _first_edge(graph: _SetGraph, itemset: int, item: int) -> int:
    """The first edge from a set that adds `item` or a later item, by a binary search."""
    low, high = graph.offsets[itemset], graph.offsets[itemset + 1]
    while low < high:
        middle = (low + high) >> 1
        if graph.items[middle] < item:
            low = middle + 1
        else:
            high = middle
    return low


@on_views
@kernel
def _walk(plan: _WalkPlan, task: int, antecedents: Counts, x: Ids, y: Ids, xy: Ids) -> None:
    """Count the rules of these antecedents into `plan.found`. Unless `x` is empty, write them too."""
    confident, appending, depths = plan.confident, plan.appending, plan.max_consequent + 2
    # For each depth: the next edge to try, the end of those edges, and the consequent that leads there.
    next_edges, ends = viewed(np.empty(depths, np.int64)), viewed(np.empty(depths, np.int64))
    consequents = viewed(np.zeros(depths, np.int64))
    found = reported = 0
    for antecedent in antecedents:
        depth = 0
        next_edges[0], ends[0] = confident.offsets[antecedent], confident.offsets[antecedent + 1]
        while depth >= 0:
            edge = next_edges[depth]
            if edge == ends[depth]:
                depth -= 1
                continue
            next_edges[depth] += 1
            item, union = confident.items[edge], confident.targets[edge]
            if plan.counts[union] / plan.counts[antecedent] < plan.confidence:
                continue
            if len(x):
                if depth:
                    consequents[depth + 1] = appending.targets[
                        _first_edge(appending, consequents[depth], item)
                    ]
                else:
                    consequents[1] = plan.singles[item]
                x[found], y[found], xy[found] = antecedent, consequents[depth + 1], union
            found += 1
            if depth + 1 < plan.max_consequent:
                depth += 1
                next_edges[depth], ends[depth] = (
                    _first_edge(confident, union, item),
                    confident.offsets[union + 1],
                )
        if found - reported > _RULES_BETWEEN_REPORTS:
            reported = found
            if not _report(plan, task, found):
                return
    _report(plan, task, found)


@helper
def _report(plan: _WalkPlan, task: int, found: int) -> bool:
    """Record how many rules a task has found, and return whether the walk may go on."""
    plan.found[task] = found
    total = 0
    for count in plan.found:
        total += count
    if total > plan.most_rules:
        plan.stop[0] = True
    return not plan.stop[0]
