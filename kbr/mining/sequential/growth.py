"""The depth-first search that grows each frequent pattern along its frequent edges.

The search keeps its own stack of the patterns that wait their turn. Their projections lie one after another
in one array, `projections`, whose place 0 is spare.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import item_hash
from kbr.core.ragged import Ragged
from kbr.mining.sequential.insertions import Intersection, Prefix, item_fits, skips_an_item
from kbr.mining.sequential.projection import (
    Extensions,
    SequenceIndex,
    Unsigned,
    follow_edges,
    take_tally,
    write_projections,
)
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.runtime.intrinsics import viewed, wide
from kbr.runtime.kernels import doubled, helper, kernel, on_views

# The memory that a result takes at its peak, while it is sorted and written.
BYTES_A_PATTERN = 96
BYTES_AN_ITEM = 32

# Why a search ended.
DONE, OUT_OF_MEMORY, AT_MAX_LENGTH = range(3)

# A pattern on the stack is a run of these numbers: its last edge, its length, its count, the bounds of its
# projection, and how many patterns it stands for in a sample.
_EDGE, _LENGTH, _COUNT, _FIRST, _LAST, _WEIGHT, _FIELDS = range(7)
_HEAVIEST = 1 << 60


class GrowthLimits(NamedTuple):
    """What a search looks for, and what it may spend."""

    min_count: int
    max_length: int
    longest: int  # the most items in one sequence
    most_ends: int  # the length of the longest projection
    closed: bool
    # A pattern of `max_length` counts as closed even if an item fits into it, so BackScan could lose it.
    # A search that is not cautious prunes all the same, and ends with AT_MAX_LENGTH if it meets that length.
    cautious: bool
    budget: float  # in bytes, for all tasks together
    # If this is not 0, the search only estimates the memory that it would need. It keeps nothing, and visits
    # about so many patterns of each length for each order of magnitude in their number.
    sample: int


class GrowthTask(NamedTuple):
    """The patterns that start with one of `items`, and whose second item is `part` modulo `parts`."""

    number: int
    items: Ids
    part: int
    parts: int


class GrowthScratch(NamedTuple):
    """The arrays of one task whose size is known beforehand."""

    extensions: Extensions
    intersection: Intersection
    prefix: Prefix
    passed: Counts  # for each length, the number of patterns that a sample stands for so far

    @classmethod
    def of(cls, index: SequenceIndex, item_count: int, limits: GrowthLimits) -> "GrowthScratch":
        edge_count, lengths = 2 * item_count, limits.longest + 1
        return cls(
            Extensions.of(index, edge_count),
            Intersection.of(edge_count, limits.most_ends, lengths),
            Prefix(np.empty(lengths, np.int64), np.empty(2 * lengths, np.int64)),
            passed=np.zeros(lengths, np.int64),
        )


@on_views
@kernel
def grow(
    index: SequenceIndex,
    entries: Ragged,
    limits: GrowthLimits,
    task: GrowthTask,
    scratch: GrowthScratch,
    spent: Ratios,
    stop: Flags,
) -> tuple[int, Counts, Ids, Counts]:
    """Find the patterns of one task. Returns why it ended, and the patterns' offsets, edges and counts.

    `entries` lists the entries of each item. `spent` has the bytes that each task's results take so far.
    """
    extensions, intersection, prefix, passed = scratch
    projections, stack = np.empty(1024, np.uint32), np.empty(1024, np.int64)
    offsets, edges, counts = np.empty(256, np.int64), np.empty(1024, np.int32), np.empty(256, np.int64)
    offsets[0] = 0
    top = found = items_begun = visits = 0
    outcome, result_bytes = DONE, 0.0

    while outcome == DONE and not stop[0] and (top > 0 or items_begun < len(task.items)):
        if top == 0:
            item = int(task.items[items_begun])
            while len(projections) <= entries.offsets[item + 1] - entries.offsets[item]:
                projections = doubled(projections)
            _push_item(index, entries, item, viewed(projections), stack)
            top, items_begun = _FIELDS, items_begun + 1

        # Take the next pattern off the stack.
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

        is_wanted, grows = True, length < limits.max_length
        if limits.closed and grows:
            is_wanted, grows = _check_backward(
                index, prefix, length, viewed(projections), intersection, limits
            )
        elif limits.closed and not limits.cautious:
            outcome = AT_MAX_LENGTH

        # Put its frequent extensions on the stack.
        if grows:
            met = follow_edges(index, viewed(projections)[first:last], extensions)
            while len(projections) < last + met:
                projections = doubled(projections)
            while len(stack) < top + _FIELDS * (min(met, len(extensions.tallies)) + 1):
                stack = doubled(stack)
            top, highest_count = _push_extensions(
                extensions, met, limits, task, length, weight, last, viewed(projections), viewed(stack), top
            )
            if limits.closed and highest_count == count:  # This is BIDE's forward-extension check.
                is_wanted = False

        # Keep the pattern. Of the tasks that share a first item, only one keeps that item alone.
        if is_wanted and (length > 1 or task.part == 0):
            result_bytes += float(weight) * (BYTES_A_PATTERN + BYTES_AN_ITEM * length)
            if not limits.sample:
                if found + 1 == len(offsets):
                    offsets, counts = doubled(offsets), doubled(counts)
                while len(edges) < offsets[found] + length:
                    edges = doubled(edges)
                for position in range(length):
                    edges[offsets[found] + position] = prefix.edges[position]
                offsets[found + 1], counts[found] = offsets[found] + length, count
                found += 1
        if (
            visits % 64 == 0
            and _spend(spent, task.number, result_bytes + 4.0 * len(projections)) > limits.budget
        ):
            outcome = OUT_OF_MEMORY

    if _spend(spent, task.number, result_bytes) > limits.budget:
        outcome = OUT_OF_MEMORY
    return outcome, offsets[: found + 1], edges[: offsets[found]], counts[:found]


@helper
def _check_backward(
    index: SequenceIndex,
    prefix: Prefix,
    length: int,
    projections: Unsigned,
    scratch: Intersection,
    limits: GrowthLimits,
) -> tuple[bool, bool]:
    """Whether the pattern may be closed, and whether any pattern that grows from it may be."""
    if not index.has_gap_limit and not item_fits(index, prefix, length, projections, scratch, False):
        return True, True
    ends = projections[prefix.bounds[2 * length - 2] : prefix.bounds[2 * length - 1]]
    fits_for_good = item_fits(index, prefix, length, projections, scratch, True)
    if fits_for_good or skips_an_item(index, prefix, length, ends, scratch):
        return False, limits.cautious and _can_reach_max_length(index, ends, limits, length)
    return index.has_gap_limit, True  # Under a gap limit, `contained` decides later whether it is closed.


@helper
def _push_item(
    index: SequenceIndex, entries: Ragged, item: int, projections: Unsigned, stack: Counts
) -> None:
    """Put the pattern of one item on the empty stack, and its projection at the start of `projections`."""
    last, count, sequence = 1, 0, -1
    for entry in entries.values[entries.offsets[item] : entries.offsets[item + 1]]:
        is_first = index.sequences[entry] != sequence
        sequence = int(index.sequences[entry])
        if is_first or index.always_kept[entry]:
            projections[last] = entry
            last += 1
        count += int(is_first)
    _push(stack, 0, 2 * item, 1, count, 1, last, 1)


@helper
def _push_extensions(
    extensions: Extensions,
    met: int,
    limits: GrowthLimits,
    task: GrowthTask,
    length: int,
    weight: int,
    free: int,
    projections: Unsigned,
    stack: Counts,
    top: int,
) -> tuple[int, int]:
    """Put the frequent extensions of a pattern on the stack, and write their projections from `free` on.

    Returns the new top of the stack, and the highest count of any extension.
    """
    bottom, highest_count = top, 0
    # The edges that were met may repeat, so the list of all edges can be the shorter one.
    for edge in extensions.edges[:met] if met < len(extensions.every_edge) else extensions.every_edge:
        count, size = take_tally(extensions, edge)
        highest_count = max(highest_count, count)
        if count >= limits.min_count and (length > 1 or (edge >> 1) % task.parts == task.part):
            _push(stack, top, wide(edge), length + 1, count, free, free + size, weight)
            extensions.cursors[edge] = free
            top, free = top + _FIELDS, free + size
    if top > bottom:
        write_projections(extensions, met, projections)
    for pushed in range(bottom, top, _FIELDS):
        extensions.cursors[stack[pushed + _EDGE]] = 0
    return top, highest_count


@helper
def _push(
    stack: Counts, top: int, edge: int, length: int, count: int, first: int, last: int, weight: int
) -> None:
    """Write the fields of one waiting pattern at `top`."""
    stack[top + _EDGE], stack[top + _LENGTH], stack[top + _COUNT] = edge, length, count
    stack[top + _FIRST], stack[top + _LAST], stack[top + _WEIGHT] = first, last, weight


@helper
def _can_reach_max_length(index: SequenceIndex, ends: Unsigned, limits: GrowthLimits, length: int) -> bool:
    """Whether enough `ends` have enough entries after them for the pattern to grow to `max_length`."""
    ends_with_room = 0
    for end in ends:
        sequence_end = index.step_starts[index.sequence_starts[index.sequences[end] + 1]]
        ends_with_room += int(sequence_end - int(end) > limits.max_length - length)
    return ends_with_room >= limits.min_count


@helper
def _sampled_weight(weight: int, passed: Counts, length: int, sample: int, seed: int) -> int:
    """The number of patterns that this one stands for in a sample, or 0 if the sample skips it.

    This is Russian roulette: the pattern stays with the probability `weight / heavier`, and then weighs
    `heavier`, so its expected weight is unchanged. The more patterns of its length have passed, the fewer
    stay, so even a vast search is soon measured.
    """
    passed[length] = min(passed[length] + weight, _HEAVIEST)
    heavier = passed[length] // sample
    if heavier <= weight:
        return weight
    random = int(item_hash(seed) >> np.uint64(1))
    return heavier if random % heavier < weight else 0


@helper
def _spend(spent: Ratios, task: int, size: float) -> float:
    """Record the bytes that one task takes now, and return the total of all tasks."""
    spent[task] = size
    total = 0.0
    for share in spent:
        total += share
    return total
