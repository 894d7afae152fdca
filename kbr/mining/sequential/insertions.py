"""Deciding whether an item can be inserted into a pattern in every sequence that holds it.

If one can, the pattern is not closed. These are the backward-extension check and the BackScan pruning of BIDE
(Wang and Han, "BIDE: efficient mining of frequent closed sequences", 2004), carried over to steps of several
items. The part of a sequence where an item could go, before a step of the pattern, is BIDE's *period*.

The checks take the pattern's steps from the last to the first. For each they intersect the items in the
periods of one sequence after another, and move on as soon as no item is left.

A step of the pattern is given by two positions in its edges: it runs from `low` up to `high`.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.sequential.projection import SequenceIndex, Unsigned
from kbr.runtime.arrays import Counts
from kbr.runtime.intrinsics import unsigned
from kbr.runtime.kernels import helper

# A *refuter* is a sequence that left no item for one pattern. It is likely to do the same for the next, so
# this many are remembered for each position in a pattern, and are tried first.
_REFUTERS = 8

# What is kept of an occurrence that is matched backwards: the check that began it, the step of the sequence
# that it has reached, and the number of the pattern's edges before that step.
_CHECK, _STEP, _EDGES_LEFT, _MATCH_FIELDS = range(4)


class Prefix(NamedTuple):
    """The pattern that the search is at, and where the projection of each of its prefixes lies."""

    edges: Counts
    bounds: Counts  # The prefix of n edges has `projections[bounds[2n - 2] : bounds[2n - 1]]`.


class Intersection(NamedTuple):
    """Scratch arrays for intersecting the periods of many sequences, with one *round* for each sequence.

    Rounds are numbered through the whole search, so nothing needs clearing between two checks.
    """

    rounds: Counts  # for each edge, the last round that it survived; and at the end, the latest round
    matches: Counts  # `_MATCH_FIELDS` for each end of the pattern
    refuters: Counts  # `_REFUTERS` for each position in a pattern, each as the first entry of its sequence

    @classmethod
    def of(cls, edge_count: int, most_ends: int, longest: int) -> "Intersection":
        return cls(
            rounds=np.zeros(edge_count + 1, np.int64),
            matches=np.zeros(_MATCH_FIELDS * most_ends, np.int64),
            refuters=np.zeros(_REFUTERS * longest, np.int64),
        )


class _InsertionCheck(NamedTuple):
    """What stays the same throughout one call of `item_fits`."""

    number: int  # the round at which it began, which no other check shares
    length: int
    keep_ends: bool


@helper
def item_fits(
    index: SequenceIndex,
    prefix: Prefix,
    length: int,
    projections: Unsigned,
    scratch: Intersection,
    keep_ends: bool,
) -> bool:
    """Whether some item can be inserted, other than at the very end, without the pattern losing a sequence.

    This is BIDE's backward-extension check. With `keep_ends` the pattern must keep each of its ends too,
    which is BackScan: the item then fits into every pattern that grows from this one, so none is closed.

    Under a gap limit only BackScan is asked, and only of items that come first or that join a step.
    """
    check = _InsertionCheck(_next_round(scratch), length, keep_ends)
    high = length
    while high:
        low = _step_start(prefix, high)
        if _item_fits_at_step(index, prefix, projections, scratch, check, low, high):
            return True
        high = low
    return False


@helper
def _item_fits_at_step(
    index: SequenceIndex,
    prefix: Prefix,
    projections: Unsigned,
    scratch: Intersection,
    check: _InsertionCheck,
    low: int,
    high: int,
) -> bool:
    """Whether, in every sequence, the same item can go just before one step of the pattern, or into it."""
    first, last = prefix.bounds[2 * check.length - 2], prefix.bounds[2 * check.length - 1]
    may_precede = low == 0 or not index.has_gap_limit
    may_join = index.has_sets and not (check.keep_ends and high == check.length)
    if not (may_precede or may_join):
        return False

    since = 0  # An edge is still in the intersection if it survived this round or a later one.
    refuter_count = min(_REFUTERS, (last - first) >> 3)
    for turn in range(-refuter_count, last - first):
        place = first + turn
        if turn < 0:
            place = _seek(prefix, check.length, projections, scratch.refuters[_REFUTERS * low - turn - 1])
        if place == last:
            continue
        if not (index.has_gap_limit or place == first or _opens_sequence(index, projections, place)):
            continue  # Without a gap limit, the first end in a sequence speaks for the others.

        end = projections[place]
        first_step = index.sequence_starts[index.sequences[end]]
        latest = _latest_step(index, prefix, projections, scratch, check, low, end, place - first)
        earliest = _earliest_step(index, prefix, low, projections, first_step, latest)
        survivors = _intersect_steps(index, earliest, latest if may_precede else earliest, 0, since, scratch)
        if may_join:
            first_match = latest if index.has_gap_limit else earliest
            survivors += _intersect_matches(index, first_match, latest + 1, prefix, low, high, since, scratch)
        since = _next_round(scratch)
        if survivors == 0:
            if turn >= 0:
                scratch.refuters[_REFUTERS * low + since % _REFUTERS] = index.step_starts[first_step]
            return False
    return True


@helper
def skips_an_item(
    index: SequenceIndex, prefix: Prefix, length: int, ends: Unsigned, scratch: Intersection
) -> bool:
    """Whether, at every end, the same item that the pattern lacks comes earlier in the same step.

    Items join a step in ascending order, so no pattern that grows from this one can take that item in.
    """
    since, own_items = 0, length - _step_start(prefix, length)
    for end in ends:
        step_start = index.step_starts[index.steps[end]]
        survivors = _intersect_entries(index, step_start, int(end) + 1, 1, since, scratch)
        since = _next_round(scratch)
        if survivors == own_items:
            return False
    return True


@helper
def _next_round(scratch: Intersection) -> int:
    """Finish a round of intersecting, and return its number."""
    scratch.rounds[-1] += 1
    return int(scratch.rounds[-1])


@helper
def _opens_sequence(index: SequenceIndex, projections: Unsigned, place: int) -> bool:
    """Whether the end at `place` is in another sequence than the end before it."""
    return index.sequences[projections[place]] != index.sequences[projections[place - 1]]


@helper
def _intersect_steps(
    index: SequenceIndex, first: int, last: int, joins: int, since: int, scratch: Intersection
) -> int:
    """`_intersect_entries` for all the entries of the steps from `first` up to `last`."""
    return _intersect_entries(index, index.step_starts[first], index.step_starts[last], joins, since, scratch)


@helper
def _intersect_matches(
    index: SequenceIndex,
    first: int,
    last: int,
    prefix: Prefix,
    low: int,
    high: int,
    since: int,
    scratch: Intersection,
) -> int:
    """`_intersect_entries` for the items that could join one step of the pattern.

    They are the other items of those steps, from `first` up to `last`, that match it.
    """
    survivors = 0
    for step in range(first, last):
        if _step_holds(index, step, prefix, low, high):
            survivors += _intersect_steps(index, step, step + 1, 1, since, scratch)
    return survivors - (high - low)  # The step's own items always survive, and are no insertion.


@helper
def _intersect_entries(
    index: SequenceIndex, first: int, last: int, joins: int, since: int, scratch: Intersection
) -> int:
    """Let the edges to these entries survive this round if they survived round `since`, and count them.

    An edge counts once in a round. `joins` is 1 for edges that join a step, and 0 for those that open one.
    """
    previous_round, survivors = scratch.rounds[-1], 0
    for entry in range(unsigned(first), unsigned(last)):
        edge = unsigned(index.edges[entry] + joins)
        last_survived = scratch.rounds[edge]
        survives = (since <= last_survived) & (last_survived <= previous_round)
        # Arithmetic takes the place of an `if`, which the processor could not predict.
        scratch.rounds[edge] = last_survived + survives * (previous_round + 1 - last_survived)
        survivors += survives
    return survivors


@helper
def _latest_step(
    index: SequenceIndex,
    prefix: Prefix,
    projections: Unsigned,
    scratch: Intersection,
    check: _InsertionCheck,
    low: int,
    end: int,
    end_number: int,
) -> int:
    """The latest step of a sequence that can match the pattern's step at `low`, with room for those after it.

    The pattern is matched backwards from the end of the sequence or, for BackScan, from `end`. These are
    BIDE's last-in-last and last-in-first appearances. The match is kept, for the pattern's earlier steps.
    """
    match = _MATCH_FIELDS * end_number
    if scratch.matches[match + _CHECK] == check.number:
        step, high = scratch.matches[match + _STEP], scratch.matches[match + _EDGES_LEFT]
    elif check.keep_ends:
        step, high = int(index.steps[end]) + 1, check.length
    else:
        step, high = index.sequence_starts[index.sequences[end] + 1], check.length
    while high > low:
        start = _step_start(prefix, high)
        step = _match_before(index, prefix, projections, start, high, step)
        high = start
    scratch.matches[match + _CHECK] = check.number
    scratch.matches[match + _STEP], scratch.matches[match + _EDGES_LEFT] = step, high
    return step


@helper
def _match_before(
    index: SequenceIndex, prefix: Prefix, projections: Unsigned, low: int, high: int, step: int
) -> int:
    """The last step before `step` that matches one step of the pattern. There must be one."""
    if index.has_gap_limit:  # The pattern's earlier steps must be within reach too.
        place = _seek(prefix, high, projections, index.step_starts[step]) - 1
        return int(index.steps[projections[place]])
    step -= 1
    if index.has_sets:
        while not _step_holds(index, step, prefix, low, high):
            step -= 1
    else:  # Each step is one entry, so they share their numbers.
        edge = prefix.edges[low]
        while index.edges[unsigned(step)] != edge:
            step -= 1
    return step


@helper
def _earliest_step(
    index: SequenceIndex, prefix: Prefix, low: int, projections: Unsigned, first_step: int, latest: int
) -> int:
    """Where a period begins: the first step that can follow the pattern's first `low` edges.

    The sequence starts at `first_step`. An item before the whole pattern must be within the gap of `latest`.
    """
    if low == 0:
        return int(index.step_floors[latest])
    first_end = projections[_seek(prefix, low, projections, index.step_starts[first_step])]
    return int(index.steps[first_end]) + 1


@helper
def _seek(prefix: Prefix, length: int, projections: Unsigned, entry: int) -> int:
    """The place in `projections` of the first end from `entry` on, for the prefix of this `length`.

    It is a binary search without branches.
    """
    low = prefix.bounds[2 * length - 2]
    size = prefix.bounds[2 * length - 1] - low
    while size > 1:
        half = size >> 1
        low += half * int(projections[unsigned(low + half - 1)] < entry)
        size -= half
    return low + int(projections[low] < entry)


@helper
def _step_start(prefix: Prefix, high: int) -> int:
    """The position of the edge that opens the pattern's step which ends at `high`."""
    low = high - 1
    while prefix.edges[low] & 1:
        low -= 1
    return low


@helper
def _step_holds(index: SequenceIndex, step: int, prefix: Prefix, low: int, high: int) -> bool:
    """Whether a step of the data has the items of the pattern's edges from `low` up to `high`."""
    found = low
    for entry in range(index.step_starts[step], index.step_starts[step + 1]):
        if found < high and index.edges[entry] == prefix.edges[found] & ~1:
            found += 1
    return found == high
