"""Rules from frequent item sets, in sort order.

From each antecedent X the walk adds items in ascending order, for as long as the union stays confident.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import looked_up, offsets_of, stable_order, value_counts
from kbr.messages.errors import LimitError
from kbr.mining.counted_sets import CountedSets
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares, stop_signal

_STEPS_A_RULE = 4


class _Links(NamedTuple):
    """Some entries of item sets: the set that lacks each, its item, and the set that has it."""

    sources: Ids
    items: Ids
    targets: Ids


class _Edges(NamedTuple):
    """From each set to sets with one more item, by ascending item."""

    offsets: Counts
    sources: Ids
    items: Ids
    targets: Ids

    @classmethod
    def of(cls, sets: ItemSets, parts: list[_Links]) -> "_Edges":
        """Sets come in sort order, which for one source is the order of the item added."""
        sources = np.concatenate([part.sources for part in parts])
        offsets = offsets_of(value_counts(sources, len(sets)))
        order = stable_order(sources)
        return cls(offsets, *(np.concatenate(column).take(order) for column in zip(*parts, strict=True)))


class _Walk(NamedTuple):
    counts: Counts
    growth: _Edges  # those that a rule can cross
    suffixes: _Edges  # those that add an item at the end, which is how a consequent grows
    singles: Ids  # the set of each item alone
    confidence: float
    max_consequent: int
    most_rules: int
    found: Counts  # by each task so far
    stop: Flags


def rules_among(frequent: CountedSets, confidence: float, max_consequent: int, search: Search) -> list[Ids]:
    """The ids of X, Y and X ∪ Y of each confident rule. `frequent` must hold every subset of its sets."""
    sets = frequent.sets
    skipped, blocked = search.constraint.dead_ends(sets) if search.constraint else (None, None)
    growth = _Edges.of(sets, _confident_links(frequent, confidence, blocked))
    _, sources, items, targets = growth
    alone = np.flatnonzero(sets.lengths == 1)
    singles = np.zeros(int(sets.members.values.max(initial=0)) + 1, np.int32)
    singles[sets.take(alone).values] = alone
    longest = min(max_consequent, int(sets.lengths.max()) - 1)
    starts_rules = slice(None) if skipped is None else ~skipped[sources]

    def refusal(count: int) -> LimitError:
        return search.refusal(
            f"{len(sets) - 1:,} frequent item sets give over {count:,} rules", of_rules=True
        )

    if longest <= 1:  # each edge is a rule
        if (count := len(sources[starts_rules])) > search.most_rules:
            raise refusal(count)
        return [column[starts_rules] for column in (sources, looked_up(singles, items), targets)]
    antecedents = np.flatnonzero(sets.used_by(sources[starts_rules]))
    lasts, owners = sets.members.offsets[2:] - 1, np.arange(1, len(sets), dtype=np.int32)
    suffixes = _Edges.of(sets, [_Links(sets.subsets[lasts], sets.members.values[lasts], owners)])
    steps = _steps_of_walk(growth, longest)
    parts = shares(len(antecedents), steps, 4 + min(60, int(steps) >> 24))
    found = np.zeros(len(parts), np.int64)
    plan = _Walk(
        frequent.counts,
        growth,
        suffixes,
        singles,
        confidence,
        longest,
        search.most_rules,
        found,
        stop_signal(),
    )
    walk = _walk.sized(steps / 2)

    def walk_all(label: str, columns: list[Ids], starts: Counts) -> None:
        def walk_share(task: int) -> None:
            x, y, xy = (column[starts[task] :] for column in columns)
            walk(plan, task, antecedents[parts[task]], x, y, xy)

        run_tasks(walk_share, range(len(parts)), label, plan.stop)

    # Counting first refuses what cannot fit, and lets every thread write straight into place.
    walk_all("Counting rules", [np.empty(0, np.int32)] * 3, np.zeros(len(parts), np.int64))
    if plan.stop[0]:
        raise refusal(int(found.sum()))
    columns = [np.empty(found.sum(), np.int32) for _ in range(3)]
    walk_all("Making rules", columns, offsets_of(found))
    return columns


def _confident_links(frequent: CountedSets, confidence: float, blocked: Flags | None) -> list[_Links]:
    """The entries whose item the rest of their set, if there is a rest, predicts well enough."""
    sets, subsets, counts = frequent.sets, frequent.sets.subsets, frequent.counts.astype(float)
    counts[EMPTY], lengths = np.nan, sets.lengths

    def find(block: slice) -> _Links:
        entries = sets.members.entries_of(block)
        owners = np.repeat(np.arange(block.start, block.stop), lengths[block])
        wanted = counts.take(owners) / counts.take(subsets[entries]) >= confidence
        places = np.flatnonzero(wanted if blocked is None else wanted & ~blocked[entries])
        return _Links(
            subsets[entries].take(places),
            sets.members.values[entries].take(places),
            owners.take(places).astype(np.int32),
        )

    return sets.members.by_blocks(find, "Linking")


def _steps_of_walk(growth: _Edges, longest: int) -> float:
    """A bound: a consequent is made of items that each follow from the antecedent alone."""
    choices = np.diff(growth.offsets[1:])
    consequents = np.minimum(np.exp2(np.minimum(choices, 60)) - 1, choices ** float(min(longest, 20)))
    return _STEPS_A_RULE * float(np.minimum(consequents, choices * 2.0 ** min(longest - 2, 60)).sum())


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


@on_views
@kernel
def _walk(plan: _Walk, task: int, antecedents: Counts, x: Ids, y: Ids, xy: Ids) -> None:
    """Count the rules of these antecedents into `plan.found`, and write them if there is room."""
    growth, suffixes, found, levels = plan.growth, plan.suffixes, 0, plan.max_consequent + 2
    cursors, ends = viewed(np.empty(levels, np.int64)), viewed(np.empty(levels, np.int64))
    consequents = viewed(np.zeros(levels, np.int64))  # the empty set, and then one for each level
    reported = 0
    for antecedent in antecedents:
        level = 0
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
