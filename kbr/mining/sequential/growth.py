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
from kbr.runtime.kernels import helper, kernel, on_views, with_room

# The memory that a result takes at its peak, while it is sorted and written.
BYTES_A_PATTERN = 96
BYTES_AN_ITEM = 32

# Why a search ended.
DONE, OUT_OF_MEMORY, AT_MAX_LENGTH, TOO_MUCH_WORK = range(4)

# A pattern on the stack is a run of these numbers: its last edge, its length, its count, the bounds of its
# projection, and how many patterns it stands for in a sample.
_EDGE, _LENGTH, _COUNT, _FIRST, _LAST, _WEIGHT, _FIELDS = range(7)
_HEAVIEST = 1 << 60
_VISITS_BETWEEN_CHECKS = 64

# *Work* is counted in the steps of `runtime/kernels.py`. Scanning one entry takes one.
_WORK_OF_A_PATTERN, _WORK_OF_AN_END = 30, 2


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
    most_work: float  # A search ends with TOO_MUCH_WORK after this much. It is infinite for a compiled one.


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
) -> tuple[int, int, Counts, Ids, Counts]:
    """Find the patterns of one task.

    `entries` lists the entries of each item. `spent` has the bytes that each task's results take so far.
    Returns why the task ended, the work that it counted, and the offsets, edges and counts of its patterns.
    """
    extensions, intersection, prefix, passed = scratch
    projections, stack = np.empty(1024, np.uint32), np.empty(1024, np.int64)
    offsets, edges, counts = np.empty(256, np.int64), np.empty(1024, np.int32), np.empty(256, np.int64)
    offsets[0] = 0
    top = found = items_begun = visits = work = 0
    outcome, result_bytes = DONE, 0.0

    while outcome == DONE and not stop[0] and (top > 0 or items_begun < len(task.items)):
        if top == 0:
            item = int(task.items[items_begun])
            projections = with_room(projections, 1 + entries.offsets[item + 1] - entries.offsets[item])
            _push_item(index, entries, item, viewed(projections), stack)
            top, items_begun = _FIELDS, items_begun + 1

        # Visit the next pattern on the stack, unless a sample skips it.
        top, visits = top - _FIELDS, visits + 1
        length, count, first, last = _enter(viewed(stack), top, prefix)
        weight = _sampled_weight(stack[top + _WEIGHT], passed, length, limits.sample, visits)
        if weight == 0:
            continue
        is_wanted, grows = _check_backward(index, prefix, length, viewed(projections), intersection, limits)

        # Put its frequent extensions on the stack.
        if grows:
            met = follow_edges(index, viewed(projections)[first:last], extensions)
            projections = with_room(projections, last + met)
            stack = with_room(stack, top + _FIELDS * (min(met, len(extensions.tallies)) + 1))
            bottom = top
            top, highest_count = _push_extensions(
                extensions, met, limits, task, length, weight, last, viewed(projections), viewed(stack), top
            )
            work += _work_to_visit(index, viewed(stack)[bottom:top], viewed(projections), limits)
            if limits.closed and highest_count == count:  # This is BIDE's forward-extension check.
                is_wanted = False

        # Keep the pattern. Of the tasks that share a first item, only one keeps that item alone.
        if is_wanted and (length > 1 or task.part == 0):
            result_bytes += float(weight) * (BYTES_A_PATTERN + BYTES_AN_ITEM * length)
            if not limits.sample:
                offsets, counts = with_room(offsets, found + 2), with_room(counts, found + 1)
                edges = with_room(edges, offsets[found] + length)
                _write_pattern(prefix.edges[:length], count, offsets, edges, counts, found)
                found += 1

        is_check_due, size = visits % _VISITS_BETWEEN_CHECKS == 0, result_bytes + 4.0 * len(projections)
        is_over_budget = is_check_due and _spend(spent, task.number, size) > limits.budget
        outcome = _outcome_of_visit(limits, length, work, is_over_budget)

    if _spend(spent, task.number, result_bytes) > limits.budget:
        outcome = OUT_OF_MEMORY
    return outcome, work, offsets[: found + 1], edges[: offsets[found]], counts[:found]


@helper
def _enter(stack: Counts, top: int, prefix: Prefix) -> tuple[int, int, int, int]:
    """Make the pattern at `top` of the stack the current one. Its parent must be a prefix of the last one.

    Returns its length, its count, and where its projection starts and ends.
    """
    length, first, last = stack[top + _LENGTH], stack[top + _FIRST], stack[top + _LAST]
    prefix.edges[length - 1] = stack[top + _EDGE]
    prefix.bounds[2 * length - 2], prefix.bounds[2 * length - 1] = first, last
    return length, stack[top + _COUNT], first, last


@helper
def _work_to_visit(
    index: SequenceIndex, patterns: Counts, projections: Unsigned, limits: GrowthLimits
) -> int:
    """The work of visiting the `patterns` in a part of the stack. It is not counted unless it is limited."""
    if limits.most_work == np.inf or not len(patterns):
        return 0
    ends = projections[patterns[_FIRST] : patterns[len(patterns) - _FIELDS + _LAST]]
    entries_ahead = 0
    for end in ends:
        entries_ahead += int(index.reaches[end]) - int(end)
    return _WORK_OF_A_PATTERN * len(patterns) // _FIELDS + _WORK_OF_AN_END * len(ends) + entries_ahead


@helper
def _outcome_of_visit(limits: GrowthLimits, length: int, work: int, is_over_budget: bool) -> int:
    """Why the search must end after a pattern of this `length`, or DONE if it may go on."""
    if is_over_budget:
        return OUT_OF_MEMORY
    if limits.closed and length == limits.max_length and not limits.cautious:
        return AT_MAX_LENGTH
    return TOO_MUCH_WORK if work > limits.most_work else DONE


@helper
def _write_pattern(
    pattern: Counts, count: int, offsets: Counts, edges: Ids, counts: Counts, found: int
) -> None:
    """Write the edges and the count of a pattern after the `found` others."""
    start = offsets[found]
    for position in range(len(pattern)):
        edges[start + position] = pattern[position]
    offsets[found + 1], counts[found] = start + len(pattern), count


@helper
def _check_backward(
    index: SequenceIndex,
    prefix: Prefix,
    length: int,
    projections: Unsigned,
    scratch: Intersection,
    limits: GrowthLimits,
) -> tuple[bool, bool]:
    """Whether the pattern may be wanted, and whether any pattern that grows from it may be.

    Where only closed patterns are wanted, that depends on the items that could be inserted into it.
    """
    if length == limits.max_length:
        return True, False
    if not limits.closed:
        return True, True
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
    if not sample:
        return weight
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
