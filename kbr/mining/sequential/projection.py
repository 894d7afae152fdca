"""Projecting sequences along the edges that leave a pattern.

An *entry* is one item at one step of one sequence. The projection of a pattern is the ascending list of the
entries at which it can end, so it copies no data. An edge is as in `PatternTable`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.ragged import Ragged
from kbr.core.sequences import reaches_by_steps
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import unsigned, wide
from kbr.runtime.kernels import helper

Places = NDArray[np.uint32]  # unsigned, which spares a kernel the test for an index from the end

NO_LIMIT = 2**31 - 1
_ENTRIES_IN_CACHE, _FETCHED_TOGETHER = 1 << 19, 64
_SEQUENCE = 1 << 32  # a tally holds sequences in its upper half and entries in its lower half


class Index(NamedTuple):
    """Sequences laid out for the kernels."""

    edges: Places  # of each entry: the edge that opens a step with its item
    owners: Places  # of each entry: its sequence
    steps: Places  # of each entry
    reaches: Places  # of each entry: just past the last entry that may follow it
    repeats: Flags  # of each entry: whether it matters though a pattern ends earlier in its sequence too
    step_starts: Counts  # the first entry of each step
    sequence_starts: Counts  # the first step of each sequence
    step_reaches: Counts  # of each step: just past the last step that may follow it
    step_floors: Counts  # of each step: the first step that it may follow
    is_gapped: bool  # there is a limit on gaps
    has_sets: bool  # some step has several items


def index_of(steps: Ragged, starts: Counts, step_reaches: Counts | None) -> Index:
    """Lay out some sequences. `step_reaches` is as `SequenceData.reaches` gives it, or None for no limit."""
    is_gapped = step_reaches is not None
    if step_reaches is None:
        step_reaches, floors = reaches_by_steps(starts, None), np.repeat(starts[:-1], np.diff(starts))
    else:
        floors = np.searchsorted(step_reaches, np.arange(steps.size), side="right")
    step = steps.owners
    owner = Ragged(steps.offsets[starts], steps.values).owners
    reach = steps.offsets[step_reaches[step]]
    can_be_joined = np.zeros(len(step), np.bool_)
    can_be_joined[:-1] = step[:-1] == step[1:]
    edges, owners, step_numbers, reaches = (
        a.astype(np.uint32) for a in (2 * steps.values, owner, step, reach)
    )
    repeats, has_sets = can_be_joined | is_gapped, bool(can_be_joined.any())
    return Index(
        edges,
        owners,
        step_numbers,
        reaches,
        repeats,
        steps.offsets,
        starts,
        step_reaches,
        floors,
        is_gapped,
        has_sets,
    )


class Extensions(NamedTuple):
    """Room for the edges that leave one pattern."""

    edges: Places  # each edge as often as it was met,
    ends: Places  # and the entry that it led to
    every_edge: Places
    tallies: Counts  # of each edge
    last_owners: Ids  # of each edge: the last sequence in which it was met
    cursors: Places  # of each edge: where its next end goes, or 0 if it is rare


def new_extensions(index: Index, edge_count: int) -> Extensions:
    edges, ends = np.empty((2, 2 * len(index.edges) + 1), np.uint32)
    every_edge, last_owners = np.arange(edge_count, dtype=np.uint32), np.full(edge_count, -1, np.int32)
    tallies, cursors = np.zeros(edge_count, np.int64), np.zeros(edge_count, np.uint32)
    return Extensions(edges, ends, every_edge, tallies, last_owners, cursors)


@helper
def follow_edges(index: Index, projection: Places, onward: Extensions) -> int:
    """Put every edge that leaves `projection` into `onward`, and say how many there are."""
    met = scanned = 0
    for place, end in enumerate(projection):
        if place % _FETCHED_TOGETHER == 0 and len(index.edges) > _ENTRIES_IN_CACHE:
            _fetch(index, projection[place : place + _FETCHED_TOGETHER], onward)
        owner, next_step = wide(index.owners[end]), wide(end) + 1
        if index.has_sets:
            next_step = index.step_starts[index.steps[end] + 1]
            met = _meet(index, int(end) + 1, next_step, 1, owner, onward, met)
        met = _meet(index, max(scanned, next_step), wide(index.reaches[end]), 0, owner, onward, met)
        scanned = int(index.reaches[end])
    return met


@helper
def _fetch(index: Index, ends: Places, onward: Extensions) -> None:
    """Read what these ends will need. With no branch between them, the waits for memory overlap."""
    total = 0
    for end in ends:
        last = unsigned(index.reaches[end] - 1)
        total += (
            int(index.owners[end]) + int(index.edges[end]) + int(index.edges[last]) + int(index.repeats[end])
        )
    onward.ends[-1] = total & 1  # a spare place, so that the compiler keeps the reads


@helper
def _meet(index: Index, first: int, last: int, joins: int, owner: int, onward: Extensions, met: int) -> int:
    """The innermost loop of the search. It has no branch, since none could be predicted."""
    for entry in range(unsigned(first), unsigned(last)):
        edge = unsigned(index.edges[entry] + joins)
        is_first = onward.last_owners[edge] != owner
        matters = is_first | index.repeats[entry]
        onward.last_owners[edge] = owner
        onward.tallies[edge] += is_first * _SEQUENCE + matters
        place = unsigned(met)
        onward.edges[place], onward.ends[place] = edge, entry
        met += matters
    return met


@helper
def take_tally(onward: Extensions, edge: int) -> tuple[int, int]:
    """The sequences in which an edge was met and the size of its projection. Both are then forgotten."""
    tally = int(onward.tallies[edge])
    onward.tallies[edge], onward.last_owners[edge] = 0, -1
    return tally >> 32, tally & (_SEQUENCE - 1)


@helper
def write_projections(onward: Extensions, met: int, projections: Places) -> None:
    """Write the projection of each edge at its cursor. Place 0 takes those of the rare edges."""
    for meeting in range(met):
        edge = onward.edges[meeting]
        place = onward.cursors[edge]
        projections[place] = onward.ends[meeting]
        onward.cursors[edge] = place + (place > 0)
