"""Finding given patterns in sequences, where the miner finds all the frequent ones."""

from typing import NamedTuple

import numpy as np

from kbr.core.gaps import GapLimit
from kbr.core.ordering import lexicographic_order
from kbr.core.ragged import Ragged
from kbr.core.sequences import SequenceData, reaches_by_steps, steps_of
from kbr.mining.sequential.projection import SequenceIndex, Unsigned
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.intrinsics import unsigned
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares, stop_signal


class PatternMatches(NamedTuple):
    """Where some patterns occur."""

    counts: Counts  # for each pattern, the sequences that hold it
    ends: Counts  # for each pattern, the steps at which an occurrence of it ends
    reachable: Counts  # for each pattern, the steps that may follow one of those ends under the limit
    sequences: Flags  # for each sequence, whether it holds any of the patterns


def match_patterns(data: SequenceData, patterns: Ragged, limit: GapLimit) -> PatternMatches:
    """Find rows of edges, in any order, in the data. An item past the vocabulary occurs nowhere."""
    index = SequenceIndex.of(data.steps, data.starts, data.reaches(limit) if limit.is_set else None)
    return _match(index, patterns)


def contained(patterns: Ragged, counts: Counts, most_steps: int) -> Flags:
    """Whether another pattern of the same count holds each one, with gaps of at most `most_steps`.

    This is the test of closedness under a gap limit. An item put between two steps may then gain sequences
    as well as lose them, so no look at a pattern's own sequences settles it. The patterns are instead
    searched as if they were the data. Each holds itself, so one that is found twice is in another.
    """
    # Patterns of different counts get different items, and so never match.
    _, items = np.unique(counts[patterns.owners] << 32 | patterns.values >> 1, return_inverse=True)
    renamed = Ragged(patterns.offsets, (2 * items + (patterns.values & 1)).astype(np.int32))
    steps, starts = steps_of(renamed)
    return _match(SequenceIndex.of(steps, starts, reaches_by_steps(starts, most_steps)), renamed).counts > 1


def _match(index: SequenceIndex, patterns: Ragged) -> PatternMatches:
    """Match the patterns in sort order, so that neighbours share the work on their common prefix."""
    order = lexicographic_order(patterns)
    ordered = patterns.take(order)
    item_count = int(max(index.edges.max(initial=0), patterns.values.max(initial=0)) >> 1) + 1
    entries = Ragged.singles(index.edges >> 1).transposed(item_count)
    # An edge is sought after each occurrence of the edge before it, at most as far as that one reaches.
    scanned = np.bincount(index.edges >> 1, index.reaches - np.arange(len(index.edges)), item_count)
    work = float(np.minimum(scanned, len(index.edges))[ordered.values >> 1].sum())
    counts, ends, reachable = np.zeros((3, patterns.size), np.int64)
    found = PatternMatches(counts, ends, reachable, np.zeros(len(index.sequence_starts) - 1, np.bool_))
    match, stop = _match_in_order.sized(work), stop_signal()

    def match_some(part: slice) -> None:
        match(index, entries, ordered, part.start, part.stop, found, stop)

    run_tasks(match_some, shares(patterns.size, int(work)), "Matching patterns", stop)
    rank = np.argsort(order)
    return PatternMatches(found.counts[rank], found.ends[rank], found.reachable[rank], found.sequences)


@kernel
def _match_in_order(
    index: SequenceIndex,
    entries: Ragged,
    patterns: Ragged,
    first: int,
    last: int,
    found: PatternMatches,
    stop: Flags,
) -> None:
    """Fill `found` for the patterns from `first` up to `last`. `entries` lists those of each item.

    The projections of all prefixes of the pattern in hand lie end to end, and `bounds` says where.
    """
    projections = np.empty(1024, np.uint32)
    bounds = np.zeros(patterns.offsets[last] - patterns.offsets[first] + 1, np.int64)
    previous = patterns.values[:0]
    for pattern in range(first, last):
        edges = patterns.values[patterns.offsets[pattern] : patterns.offsets[pattern + 1]]
        shared = 0
        while shared < min(len(edges), len(previous)) and edges[shared] == previous[shared]:
            shared += 1
        for length in range(shared, len(edges)):
            if stop[0]:
                return
            item, free = edges[length] >> 1, bounds[length]
            places = entries.values[entries.offsets[item] : entries.offsets[item + 1]]
            while len(projections) <= free + len(places):
                projections = doubled(projections)
            if length == 0:
                for place in range(len(places)):
                    projections[place] = places[place]
                bounds[1] = len(places)
            else:
                ends = projections[bounds[length - 1] : free]
                bounds[length + 1] = free + _follow(index, ends, edges[length], projections[free:])
        _record(index, projections[bounds[len(edges) - 1] : bounds[len(edges)]], pattern, found)
        previous = edges


@helper
def _follow(index: SequenceIndex, ends: Unsigned, edge: int, onward: Unsigned) -> int:
    """Write the entries to which one edge leads from `ends`, and return how many they are."""
    size = scanned = 0
    for end in ends:
        next_step = int(index.step_starts[index.steps[end] + 1])
        first, last = (int(end) + 1, next_step) if edge & 1 else (next_step, int(index.reaches[end]))
        for entry in range(unsigned(max(first, scanned)), unsigned(last)):
            onward[unsigned(size)] = entry  # The next entry overwrites it unless it matches, with no branch.
            size += int(index.edges[entry] == edge & ~1)
        scanned = last
    return size


@helper
def _record(index: SequenceIndex, ends: Unsigned, pattern: int, found: PatternMatches) -> None:
    """Enter in `found` the figures of one pattern, from the entries at which it ends."""
    count = reachable = reached = 0
    last_sequence = -1
    for end in ends:
        sequence, step = int(index.sequences[end]), int(index.steps[end])
        count += int(sequence != last_sequence)
        found.sequences[sequence], last_sequence = True, sequence
        reachable += int(index.step_reaches[step]) - max(step + 1, reached)
        reached = int(index.step_reaches[step])
    found.counts[pattern], found.ends[pattern], found.reachable[pattern] = count, len(ends), reachable
