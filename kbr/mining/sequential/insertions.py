"""Deciding from the data whether an item fits into a pattern in every sequence that holds it.

These are the backward checks of BIDE (Wang and Han), carried over to steps of several items. They go through
the pattern's steps from the last, and give up on a step as soon as the sequences seen share no item there.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.sequential.projection import Index, Places
from kbr.runtime.arrays import Counts
from kbr.runtime.intrinsics import unsigned
from kbr.runtime.kernels import helper

# A sequence with no room for an item in one pattern is likely to have none in the next, so it is asked first.
_REFUTERS = 8


class Prefix(NamedTuple):
    """The pattern in hand."""

    edges: Counts
    bounds: Counts  # two for each length: where that prefix's projection starts and stops


class Marks(NamedTuple):
    """Room for intersecting the edges that fit in one sequence after another."""

    rounds: Counts  # of each edge: the last round that it survived. The last place holds the current round
    matches: Counts  # three for each end: when its match backwards began, its step, and the edges left
    refuters: Counts  # for each place in a pattern, the first entries of some sequences


def new_marks(edge_count: int, most_ends: int, longest: int) -> Marks:
    rounds, matches = np.zeros(edge_count + 1, np.int64), np.zeros(3 * most_ends, np.int64)
    return Marks(rounds, matches, np.zeros(_REFUTERS * longest, np.int64))


@helper
def item_fits(
    index: Index, prefix: Prefix, length: int, projections: Places, marks: Marks, keep_ends: bool
) -> bool:
    """Whether the pattern loses no sequence by taking in some item, other than at its very end.

    With `keep_ends` it must lose no end either. The item then fits into all that grows from the pattern too.
    Under a gap limit only that is asked, and only of items that come first or join a step.
    """
    first, last = prefix.bounds[2 * length - 2], prefix.bounds[2 * length - 1]
    marks.rounds[-1] += 1
    gapped, high, began = index.is_gapped, length, marks.rounds[-1]
    while high:
        low = _step_start(prefix, high)
        may_open = low == 0 or not gapped
        may_join = index.has_sets and not (keep_ends and high == length)
        survivors, least, turn = int(may_open or may_join), 0, -min(_REFUTERS, (last - first) >> 3)
        while survivors and first + turn < last:
            place = first + turn
            if turn < 0:
                place = _seek(prefix, length, projections, marks.refuters[_REFUTERS * low - turn - 1])
            turn += 1
            if place == last or not (gapped or place == first or _opens_sequence(index, projections, place)):
                continue
            end, match = projections[place], 3 * (place - first)
            opening = index.sequence_starts[index.owners[end]]
            if marks.matches[match] != began:
                past = (
                    int(index.steps[end]) + 1 if keep_ends else index.sequence_starts[index.owners[end] + 1]
                )
                marks.matches[match], marks.matches[match + 1], marks.matches[match + 2] = began, past, length
            latest = _match_back(index, prefix, low, projections, marks, match)
            earliest = _earliest_step(index, prefix, low, projections, opening, latest)
            survivors = _mark(index, earliest, latest if may_open else earliest, 0, least, marks)
            if may_join:
                survivors -= high - low  # the step's own items
                for step in range(latest if gapped else earliest, latest + 1):
                    if _holds(index, step, prefix, low, high):
                        survivors += _mark(index, step, step + 1, 1, least, marks)
            least = marks.rounds[-1] = marks.rounds[-1] + 1
            if survivors == 0 and turn > 0:
                marks.refuters[_REFUTERS * low + least % _REFUTERS] = index.step_starts[opening]
        if survivors:
            return True
        high = low
    return False


@helper
def skips_an_item(index: Index, prefix: Prefix, length: int, ends: Places, marks: Marks) -> bool:
    """Whether every end has the same item before it in its step, besides the pattern's own."""
    least, own = 0, length - _step_start(prefix, length)
    for end in ends:
        survivors = _mark_entries(index, index.step_starts[index.steps[end]], int(end) + 1, 1, least, marks)
        least = marks.rounds[-1] = marks.rounds[-1] + 1
        if survivors == own:
            return False
    return True


@helper
def _opens_sequence(index: Index, projections: Places, place: int) -> bool:
    return index.owners[projections[place]] != index.owners[projections[place - 1]]


@helper
def _mark(index: Index, first: int, last: int, joins: int, least: int, marks: Marks) -> int:
    return _mark_entries(index, index.step_starts[first], index.step_starts[last], joins, least, marks)


@helper
def _mark_entries(index: Index, first: int, last: int, joins: int, least: int, marks: Marks) -> int:
    """Let the edges to these entries survive the round if they survived round `least`, and count them."""
    current, survivors = marks.rounds[-1], 0
    for entry in range(unsigned(first), unsigned(last)):
        edge = unsigned(index.edges[entry] + joins)
        age = marks.rounds[edge]
        survives = (least <= age) & (age <= current)
        marks.rounds[edge] = age + survives * (current + 1 - age)
        survivors += survives
    return survivors


@helper
def _match_back(index: Index, prefix: Prefix, low: int, projections: Places, marks: Marks, match: int) -> int:
    """Carry a match back to the pattern's step that starts at `low`, and give the latest step for that."""
    step, high = marks.matches[match + 1], marks.matches[match + 2]
    while high > low:
        start = _step_start(prefix, high)
        if index.is_gapped:
            step = int(
                index.steps[projections[_seek(prefix, high, projections, index.step_starts[step]) - 1]]
            )
        else:
            step -= 1
            if index.has_sets:
                while not _holds(index, step, prefix, start, high):
                    step -= 1
            else:  # steps and entries are one
                edge = prefix.edges[start]
                while index.edges[unsigned(step)] != edge:
                    step -= 1
        high = start
    marks.matches[match + 1], marks.matches[match + 2] = step, high
    return step


@helper
def _earliest_step(
    index: Index, prefix: Prefix, low: int, projections: Places, opening: int, latest: int
) -> int:
    """The first step from `opening` on that may come between the first `low` edges and step `latest`."""
    if low == 0:
        return int(index.step_floors[latest])
    return int(index.steps[projections[_seek(prefix, low, projections, index.step_starts[opening])]]) + 1


@helper
def _seek(prefix: Prefix, length: int, projections: Places, entry: int) -> int:
    """Where the prefix of this length has its first end from `entry` on. A bisection without branches."""
    low = prefix.bounds[2 * length - 2]
    size = prefix.bounds[2 * length - 1] - low
    while size > 1:
        half = size >> 1
        low += half * int(projections[unsigned(low + half - 1)] < entry)
        size -= half
    return low + int(projections[low] < entry)


@helper
def _step_start(prefix: Prefix, high: int) -> int:
    low = high - 1
    while prefix.edges[low] & 1:
        low -= 1
    return low


@helper
def _holds(index: Index, step: int, prefix: Prefix, low: int, high: int) -> bool:
    """Whether a step has the items of the pattern's edges from `low` up to `high`."""
    found = low
    for entry in range(index.step_starts[step], index.step_starts[step + 1]):
        if found < high and index.edges[entry] == prefix.edges[found] & ~1:
            found += 1
    return found == high
