"""The depth-first search that grows prefixes along their frequent edges."""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import item_hash
from kbr.core.ragged import Ragged
from kbr.mining.sequential.insertions import Marks, Prefix, item_fits, new_marks, skips_an_item
from kbr.mining.sequential.projection import (
    Extensions,
    Index,
    Places,
    follow_edges,
    new_extensions,
    take_tally,
    write_projections,
)
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.runtime.intrinsics import viewed, wide
from kbr.runtime.kernels import doubled, helper, kernel, on_views

# What a result takes at its peak, while it is sorted and written.
BYTES_A_PATTERN = 96
BYTES_AN_ITEM = 32

# Why a search ended.
DONE, OUT_OF_MEMORY, AT_MAX_LENGTH = range(3)

# A prefix that waits its turn is a run of these numbers on a stack.
_EDGE, _LENGTH, _COUNT, _FIRST, _LAST, _WEIGHT, _FIELDS = range(7)
_HEAVIEST = 1 << 60


class Limits(NamedTuple):
    min_count: int
    max_length: int
    longest: int  # no pattern is longer
    most_ends: int  # no projection is longer
    closed: bool
    # A pattern of `max_length` is closed even if an item fits into it, so a cut could lose it.
    # A search that is not cautious cuts all the same, and gives up if it meets that length.
    cautious: bool
    budget: float  # in bytes, for all tasks together
    sample: int  # if not 0, keep nothing, and visit about so many prefixes of each length and magnitude


class Task(NamedTuple):
    """The patterns that start with one of `items`, and go on by an edge that is `part` modulo `parts`."""

    number: int
    items: Ids
    part: int
    parts: int


class Room(NamedTuple):
    """The arrays of one task that never grow."""

    onward: Extensions
    marks: Marks
    prefix: Prefix
    passed: Counts  # for each length, the prefixes that a sample has passed

    @classmethod
    def of(cls, index: Index, entries: Ragged, limits: Limits) -> "Room":
        edge_count, depths = 2 * entries.size, limits.longest + 1
        prefix = Prefix(np.empty(depths, np.int64), np.empty(2 * depths, np.int64))
        marks = new_marks(edge_count, limits.most_ends, depths)
        return cls(new_extensions(index, edge_count), marks, prefix, np.zeros(depths, np.int64))


@on_views
@kernel
def grow(
    index: Index, entries: Ragged, limits: Limits, task: Task, room: Room, spent: Ratios, stop: Flags
) -> tuple[int, Counts, Ids, Counts]:
    """Why the search ended, then the offsets, edges and counts of the patterns that it found.

    `entries` lists those of each item. Every task keeps its own place in `spent` up to date.
    """
    onward, marks, prefix, passed = room
    projections, stack, edge_count = np.empty(1024, np.uint32), np.empty(1024, np.int64), len(onward.tallies)
    offsets, edges, counts = np.empty(256, np.int64), np.empty(1024, np.int32), np.empty(256, np.int64)
    offsets[0] = 0
    top = found = roots = visits = 0
    outcome, size = DONE, 0.0

    while outcome == DONE and not stop[0] and (top > 0 or roots < len(task.items)):
        if top == 0:
            item = int(task.items[roots])
            while len(projections) <= entries.offsets[item + 1] - entries.offsets[item]:
                projections = doubled(projections)
            _push_root(index, entries, item, viewed(projections), stack)
            top, roots = _FIELDS, roots + 1
        top -= _FIELDS
        visits += 1
        length, count, weight = stack[top + _LENGTH], stack[top + _COUNT], stack[top + _WEIGHT]
        if limits.sample:
            weight = _sampled_weight(weight, passed, length, limits.sample, visits)
            if weight == 0:
                continue
        first, last = stack[top + _FIRST], stack[top + _LAST]
        prefix.edges[length - 1] = stack[top + _EDGE]
        prefix.bounds[2 * length - 2], prefix.bounds[2 * length - 1] = first, last

        wanted, grows = True, length < limits.max_length
        if limits.closed and grows:
            wanted, grows = _check_backward(index, prefix, length, viewed(projections), marks, limits)
        elif limits.closed and not limits.cautious:
            outcome = AT_MAX_LENGTH
        if grows:
            met = follow_edges(index, viewed(projections)[first:last], onward)
            while len(projections) < last + met:
                projections = doubled(projections)
            while len(stack) < top + _FIELDS * (min(met, edge_count) + 1):
                stack = doubled(stack)
            top, best = _push_children(
                onward, met, limits, task, length, weight, last, viewed(projections), viewed(stack), top
            )
            wanted = wanted and not (limits.closed and best == count)

        if wanted and (length > 1 or task.part == 0):
            size += float(weight) * (BYTES_A_PATTERN + BYTES_AN_ITEM * length)
            if not limits.sample:
                if found + 1 == len(offsets):
                    offsets, counts = doubled(offsets), doubled(counts)
                while len(edges) < offsets[found] + length:
                    edges = doubled(edges)
                for position in range(length):
                    edges[offsets[found] + position] = prefix.edges[position]
                offsets[found + 1], counts[found] = offsets[found] + length, count
                found += 1
        if visits % 64 == 0 and _spend(spent, task.number, size + 4.0 * len(projections)) > limits.budget:
            outcome = OUT_OF_MEMORY

    if _spend(spent, task.number, size) > limits.budget:
        outcome = OUT_OF_MEMORY
    return outcome, offsets[: found + 1], edges[: offsets[found]], counts[:found]


@helper
def _check_backward(
    index: Index, prefix: Prefix, length: int, projections: Places, marks: Marks, limits: Limits
) -> tuple[bool, bool]:
    """Whether the pattern may be closed, and whether any that grows from it may."""
    gapped = index.is_gapped  # `contained` then has the last word
    if not (gapped or item_fits(index, prefix, length, projections, marks, False)):
        return True, True
    ends = projections[prefix.bounds[2 * length - 2] : prefix.bounds[2 * length - 1]]
    if item_fits(index, prefix, length, projections, marks, True) or skips_an_item(
        index, prefix, length, ends, marks
    ):
        return False, limits.cautious and _can_reach(index, ends, limits, length)
    return gapped, True


@helper
def _push_root(index: Index, entries: Ragged, item: int, projections: Places, stack: Counts) -> None:
    last, count, owner = 1, 0, -1
    for entry in entries.values[entries.offsets[item] : entries.offsets[item + 1]]:
        is_first = index.owners[entry] != owner
        owner = int(index.owners[entry])
        if is_first or index.repeats[entry]:
            projections[last] = entry
            last += 1
        count += int(is_first)
    _push(stack, 0, 2 * item, 1, count, 1, last, 1)


@helper
def _push_children(
    onward: Extensions,
    met: int,
    limits: Limits,
    task: Task,
    length: int,
    weight: int,
    free: int,
    projections: Places,
    stack: Counts,
    top: int,
) -> tuple[int, int]:
    """Stack the frequent extensions, with their projections. Give the new top and the highest count."""
    bottom, best = top, 0
    for edge in onward.edges[:met] if met < len(onward.every_edge) else onward.every_edge:
        count, size = take_tally(onward, edge)
        best = max(best, count)
        if count >= limits.min_count and (length > 1 or (edge >> 1) % task.parts == task.part):
            _push(stack, top, wide(edge), length + 1, count, free, free + size, weight)
            onward.cursors[edge] = free
            top, free = top + _FIELDS, free + size
    if top > bottom:
        write_projections(onward, met, projections)
    for child in range(bottom, top, _FIELDS):
        onward.cursors[stack[child + _EDGE]] = 0
    return top, best


@helper
def _push(
    stack: Counts, top: int, edge: int, length: int, count: int, first: int, last: int, weight: int
) -> None:
    stack[top + _EDGE], stack[top + _LENGTH], stack[top + _COUNT] = edge, length, count
    stack[top + _FIRST], stack[top + _LAST], stack[top + _WEIGHT] = first, last, weight


@helper
def _can_reach(index: Index, projection: Places, limits: Limits, length: int) -> bool:
    """Whether enough ends have enough entries after them for a pattern of the greatest length allowed."""
    roomy = 0
    for end in projection:
        past = index.step_starts[index.sequence_starts[index.owners[end] + 1]]
        roomy += int(past - int(end) > limits.max_length - length)
    return roomy >= limits.min_count


@helper
def _sampled_weight(weight: int, passed: Counts, length: int, sample: int, seed: int) -> int:
    """Russian roulette: the prefixes that this one stands for, or 0 to skip it. The mean stays `weight`.

    The more prefixes of its length have passed, the fewer are visited, so a vast tree is soon measured.
    """
    passed[length] = min(passed[length] + weight, _HEAVIEST)
    heavier = passed[length] // sample
    if heavier <= weight:
        return weight
    return heavier if int(item_hash(seed) >> np.uint64(1)) % heavier < weight else 0


@helper
def _spend(spent: Ratios, task: int, size: float) -> float:
    spent[task], total = size, 0.0
    for share in spent:
        total += share
    return total
