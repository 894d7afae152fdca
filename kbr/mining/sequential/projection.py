"""Projecting the sequences along each edge that leaves a pattern, in one pass over its projection.

A projection only points into the data, like the pseudo-projection of PrefixSpan (Pei et al., 2001).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.ragged import Ragged
from kbr.core.sequences import reaches_by_steps
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import unsigned, wide
from kbr.runtime.kernels import helper

Unsigned = NDArray[np.uint32]  # An unsigned index spares a kernel the test whether it counts from the end.

NO_LIMIT = 2**31 - 1  # in place of a limit on length

_ENTRIES_IN_CACHE = 1 << 19  # Larger data do not fit the processor's cache, and are worth fetching ahead.
_FETCHED_TOGETHER = 64
_SEQUENCE = 1 << 32  # A tally counts sequences in its upper half, and ends in its lower half.


class SequenceIndex(NamedTuple):
    """Sequences laid out for the kernels. The first five arrays have one element for each entry."""

    edges: Unsigned  # the edge that opens a step with the entry's item
    sequences: Unsigned  # the sequence that the entry is in
    steps: Unsigned  # the step that the entry is in
    reaches: Unsigned  # just past the last entry that may follow it, within the gap limit
    always_kept: Flags  # whether a projection keeps the entry even after an earlier end in its sequence
    step_starts: Counts  # the first entry of each step
    sequence_starts: Counts  # the first step of each sequence
    step_reaches: Counts  # for each step, just past the last step that may follow it
    step_floors: Counts  # for each step, the first step that it may follow
    has_gap_limit: bool
    has_sets: bool  # whether some step has several items

    @classmethod
    def of(cls, steps: Ragged, starts: Counts, step_reaches: Counts | None) -> "SequenceIndex":
        """Index the sequences, where sequence `s` has the `steps` from `starts[s]` up to `starts[s + 1]`.

        `step_reaches` is what `SequenceData.reaches` gives for a gap limit, or None if there is no limit.
        """
        has_gap_limit = step_reaches is not None
        if step_reaches is None:
            step_reaches = reaches_by_steps(starts, None)
            step_floors = np.repeat(starts[:-1], np.diff(starts))
        else:
            step_floors = np.searchsorted(step_reaches, np.arange(steps.size), side="right")
        step_of = steps.owners
        sequence_of = Ragged(steps.offsets[starts], steps.values).owners
        has_next_in_step = np.zeros(len(step_of), np.bool_)
        has_next_in_step[:-1] = step_of[:-1] == step_of[1:]
        return cls(
            edges=(2 * steps.values).astype(np.uint32),
            sequences=sequence_of.astype(np.uint32),
            steps=step_of.astype(np.uint32),
            reaches=steps.offsets[step_reaches[step_of]].astype(np.uint32),
            # All that can follow a later end can follow the first end of its sequence too, unless it has
            # to be in the same step or within a gap.
            always_kept=has_next_in_step | has_gap_limit,
            step_starts=steps.offsets,
            sequence_starts=starts,
            step_reaches=step_reaches,
            step_floors=step_floors,
            has_gap_limit=has_gap_limit,
            has_sets=bool(has_next_in_step.any()),
        )


class Extensions(NamedTuple):
    """Scratch arrays for the edges that leave one pattern. The last four are indexed by edge."""

    edges: Unsigned  # each edge, as often as it was met
    ends: Unsigned  # the entry that each of those meetings led to
    every_edge: Unsigned  # the numbers from 0 up
    tallies: Counts  # the sequences in which the edge was met, and the size of its projection
    last_sequences: Ids  # the last sequence in which the edge was met, or -1
    cursors: Unsigned  # where the next end of its projection is written, or 0 if the edge is not frequent

    @classmethod
    def of(cls, index: SequenceIndex, edge_count: int) -> "Extensions":
        edges, ends = np.empty((2, 2 * len(index.edges) + 1), np.uint32)
        return cls(
            edges,
            ends,
            every_edge=np.arange(edge_count, dtype=np.uint32),
            tallies=np.zeros(edge_count, np.int64),
            last_sequences=np.full(edge_count, -1, np.int32),
            cursors=np.zeros(edge_count, np.uint32),
        )


@helper
def follow_edges(index: SequenceIndex, projection: Unsigned, extensions: Extensions) -> int:
    """List and tally in `extensions` every edge that leaves `projection`. Returns the length of the list."""
    met = 0
    scanned = 0  # The entries before this one have been tried as the start of a new step.
    for place, end in enumerate(projection):
        if place % _FETCHED_TOGETHER == 0 and len(index.edges) > _ENTRIES_IN_CACHE:
            _fetch(index, projection[place : place + _FETCHED_TOGETHER], extensions)
        sequence, next_step = wide(index.sequences[end]), wide(end) + 1
        if index.has_sets:
            next_step = index.step_starts[index.steps[end] + 1]
            met = _meet(index, int(end) + 1, next_step, 1, sequence, extensions, met)
        met = _meet(index, max(scanned, next_step), wide(index.reaches[end]), 0, sequence, extensions, met)
        scanned = int(index.reaches[end])
    return met


@helper
def _fetch(index: SequenceIndex, ends: Unsigned, extensions: Extensions) -> None:
    """Read what `follow_edges` will need for these ends, to bring it into the processor's cache.

    With no branch between the reads, their waits for memory overlap.
    """
    total = 0
    for end in ends:
        last = unsigned(index.reaches[end] - 1)
        total += int(index.sequences[end]) + int(index.always_kept[end])
        total += int(index.edges[end]) + int(index.edges[last])
    extensions.ends[-1] = total & 1  # This place is spare. Writing to it makes the compiler keep the reads.


@helper
def _meet(
    index: SequenceIndex, first: int, last: int, joins: int, sequence: int, extensions: Extensions, met: int
) -> int:
    """List and tally the edges to the entries from `first` up to `last`. Returns the list's new length.

    `joins` is 1 if the entries are in the pattern's last step, and 0 if they open a new one. This is the
    innermost loop of the search. It has no branch, because the processor could not predict one.
    """
    for entry in range(unsigned(first), unsigned(last)):
        edge = unsigned(index.edges[entry] + joins)
        is_first = extensions.last_sequences[edge] != sequence
        is_kept = is_first | index.always_kept[entry]
        extensions.last_sequences[edge] = sequence
        extensions.tallies[edge] += is_first * _SEQUENCE + is_kept
        extensions.edges[unsigned(met)], extensions.ends[unsigned(met)] = edge, entry
        met += is_kept
    return met


@helper
def take_tally(extensions: Extensions, edge: int) -> tuple[int, int]:
    """Return an edge's count of sequences and the size of its projection, and reset both."""
    tally = int(extensions.tallies[edge])
    extensions.tallies[edge], extensions.last_sequences[edge] = 0, -1
    return tally >> 32, tally & (_SEQUENCE - 1)


@helper
def write_projections(extensions: Extensions, met: int, projections: Unsigned) -> None:
    """Write the projection of each frequent edge at its cursor. The ends of all other edges go to place 0."""
    for meeting in range(met):
        edge = extensions.edges[meeting]
        place = extensions.cursors[edge]
        projections[place] = extensions.ends[meeting]
        extensions.cursors[edge] = place + (place > 0)
