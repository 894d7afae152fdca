"""Deciding from the data whether an item fits into a pattern in every sequence that holds it.

These are the backward checks of BIDE (Wang and Han), carried over to steps of several items. They go through
the pattern's steps from the last, and give up on a step as soon as the sequences seen share no item there.
"""

from typing import NamedTuple

import numpy as np

from kbr.model.arrays import Counts
from kbr.model.kernels import allocating_helper, helper
from kbr.sequential.projection import NO_LIMIT, Index, Places


class Prefix(NamedTuple):
    """The pattern in hand, and where the projection of each of its prefixes lies."""

    edges: Counts
    firsts: Counts
    lasts: Counts


class Marks(NamedTuple):
    """Room for intersecting the edges that fit in one sequence after another."""

    rounds: Counts  # of each edge: the last round that it survived. The last place holds the current round
    steps: Counts  # of each end: the step at which its match, made backwards, has arrived,
    lengths: Counts  # and how much of the pattern is still to be matched


@allocating_helper
def new_marks(index: Index, edge_count: int) -> Marks:
    ends = len(index.edges)
    return Marks(np.zeros(edge_count + 1, np.int64), np.empty(ends, np.int64), np.empty(ends, np.int64))


@helper
def item_fits(
    index: Index, prefix: Prefix, length: int, projections: Places, marks: Marks, keep_ends: bool
) -> bool:
    """Whether the pattern loses no sequence by taking in some item, other than as a new last step.

    With `keep_ends` it must lose no end either. The item then fits into all that grows from the pattern too.
    Under a gap limit only that is asked, and only of items that come first or join a step.
    """
    ends = projections[prefix.firsts[length - 1] : prefix.lasts[length - 1]]
    gapped, high, started = index.max_gap != NO_LIMIT, length, 0
    while high:
        low = _step_start(prefix, high)
        may_open = low == 0 or not gapped
        may_join = index.has_sets and not (keep_ends and high == length)
        shared, owner = may_open or may_join, -1
        for place in range(len(ends) if shared else 0):
            if index.owners[ends[place]] == owner and not gapped:
                continue
            least = 0 if owner < 0 else marks.rounds[-1]
            owner = int(index.owners[ends[place]])
            if place >= started:
                past = int(index.steps[ends[place]]) + 1 if keep_ends else index.sequence_starts[owner + 1]
                marks.steps[place], marks.lengths[place], started = past, length, place + 1
            latest = _match_back(index, prefix, low, projections, marks, place)
            earliest = _earliest_step(index, prefix, low, projections, owner, latest)
            survivors = 0
            if may_open:
                survivors = _mark(
                    index, index.step_starts[earliest], index.step_starts[latest], 0, least, marks
                )
            if may_join:
                survivors -= high - low  # the step's own items
                for step in range(latest if gapped else earliest, latest + 1):
                    if _holds(index, step, prefix, low, high):
                        survivors += _mark(
                            index, index.step_starts[step], index.step_starts[step + 1], 1, least, marks
                        )
            marks.rounds[-1] += 1
            if survivors == 0:
                shared = False
                break
        if shared:
            return True
        high = low
    return (
        keep_ends
        and index.has_sets
        and _skips_an_item(index, ends, length - _step_start(prefix, length), marks)
    )


@helper
def _skips_an_item(index: Index, ends: Places, size: int, marks: Marks) -> bool:
    """Whether every end has the same item before it in its step, besides the `size` of the pattern's own."""
    least = 0
    for end in ends:
        survivors = _mark(index, index.step_starts[index.steps[end]], int(end) + 1, 1, least, marks)
        marks.rounds[-1] += 1
        least = marks.rounds[-1]
        if survivors == size:
            return False
    return True


@helper
def _mark(index: Index, first: int, last: int, joins: int, least: int, marks: Marks) -> int:
    """Let the edges to these entries survive the round if they survived round `least`, and count them."""
    current, survivors = marks.rounds[-1], 0
    for opening in index.edges[first:last]:
        edge = np.uint32(opening + joins)
        survives = (least <= marks.rounds[edge]) & (marks.rounds[edge] <= current)
        marks.rounds[edge] = current + 1 if survives else marks.rounds[edge]
        survivors += int(survives)
    return survivors


@helper
def _match_back(index: Index, prefix: Prefix, low: int, projections: Places, marks: Marks, place: int) -> int:
    """Carry a match back to the pattern's step that starts at `low`, and give the latest step for that."""
    step, high = marks.steps[place], marks.lengths[place]
    while high > low:
        start = _step_start(prefix, high)
        if index.max_gap == NO_LIMIT:
            step -= 1
            while not _holds(index, step, prefix, start, high):
                step -= 1
        else:
            step = int(
                index.steps[projections[_seek(prefix, high, projections, index.step_starts[step]) - 1]]
            )
        high = start
    marks.steps[place], marks.lengths[place] = step, high
    return step


@helper
def _earliest_step(
    index: Index, prefix: Prefix, low: int, projections: Places, owner: int, latest: int
) -> int:
    """The first step of a sequence that may come between the pattern's first `low` edges and step `latest`."""
    opening = index.sequence_starts[owner]
    if low == 0:
        return max(opening, latest - 1 - index.max_gap)
    return int(index.steps[projections[_seek(prefix, low, projections, index.step_starts[opening])]]) + 1


@helper
def _seek(prefix: Prefix, length: int, projections: Places, entry: int) -> int:
    """Where the prefix of this length has its first end from `entry` on. That is mostly near the front."""
    low, last, stride = prefix.firsts[length - 1], prefix.lasts[length - 1], 1
    while low + stride <= last and projections[low + stride - 1] < entry:
        low += stride
        stride *= 2
    while stride > 1:
        stride //= 2
        if low + stride <= last and projections[low + stride - 1] < entry:
            low += stride
    return low


@helper
def _step_start(prefix: Prefix, high: int) -> int:
    low = high - 1
    while prefix.edges[low] & 1:
        low -= 1
    return low


@helper
def _holds(index: Index, step: int, prefix: Prefix, low: int, high: int) -> bool:
    """Whether a step has the items of the pattern's edges from `low` up to `high`."""
    if not index.has_sets and index.max_gap == NO_LIMIT:  # then steps and entries are one
        return index.edges[step] == prefix.edges[low]
    for entry in range(index.step_starts[step], index.step_starts[step + 1]):
        if low < high and index.edges[entry] == prefix.edges[low] & ~1:
            low += 1
    return low == high
