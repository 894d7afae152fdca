"""Closedness under a gap limit.

An item put between two steps may then gain sequences as well as lose them, and two items may fit where one
does not. No look at a pattern's own sequences settles it, so the patterns that are left are compared.
"""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.sequences import steps_of
from kbr.mining.sequential.projection import Index, Places, index_of
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares, stop_signal


def contained(patterns: Ragged, counts: Counts, max_gap: int) -> Flags:
    """Whether another pattern of the same count holds each, as a sequence would. They are in sort order."""
    # Patterns of different counts get different items, and so never match.
    keys = counts[patterns.owners] << 32 | patterns.values >> 1
    names, items = np.unique(keys, return_inverse=True)
    renamed = Ragged(patterns.offsets, (2 * items + (patterns.values & 1)).astype(np.int32))
    order = np.argsort(counts, kind="stable")
    renamed = renamed.take(order)
    steps, starts = steps_of(renamed)
    index, entries = index_of(steps, starts, max_gap), Ragged.singles(steps.values).transposed(len(names))
    work = float((entries.lengths**2).sum())  # Each entry may be tried at every other entry of its item.
    find, stop = _find_held_twice.sized(work), stop_signal()

    def compare(part: slice) -> Flags:
        return find(index, entries, renamed, part.start, part.stop, stop)

    held = np.empty(patterns.size, np.bool_)
    held[order] = np.concatenate(run_tasks(compare, shares(patterns.size, 20 * len(keys)), "Comparing", stop))
    return held


@kernel
def _find_held_twice(
    index: Index, entries: Ragged, patterns: Ragged, first: int, last: int, stop: Flags
) -> Flags:
    held = np.zeros(last - first, np.bool_)
    projections = np.empty(1024, np.uint32)
    bounds = np.zeros(patterns.offsets[last] - patterns.offsets[first] + 1, np.int64)  # of each prefix's ends
    previous = patterns.values[:0]
    for pattern in range(first, last):
        edges = patterns.values[patterns.offsets[pattern] : patterns.offsets[pattern + 1]]
        known = 0
        while known < min(len(edges), len(previous)) and edges[known] == previous[known]:
            known += 1
        for length in range(known, len(edges)):
            if stop[0]:
                return held
            item, free = edges[length] >> 1, bounds[length]
            places = entries.values[entries.offsets[item] : entries.offsets[item + 1]]
            while len(projections) < free + len(places):
                projections = doubled(projections)
            if length == 0:
                for place in range(len(places)):
                    projections[place] = places[place]
                bounds[1] = len(places)
            else:
                ends = projections[bounds[length - 1] : free]
                bounds[length + 1] = free + _follow(index, ends, edges[length], projections[free:])
        ends = projections[bounds[len(edges) - 1] : bounds[len(edges)]]
        held[pattern - first], previous = index.owners[ends[0]] != index.owners[ends[-1]], edges
    return held


@helper
def _follow(index: Index, ends: Places, edge: int, onward: Places) -> int:
    """Write where one edge leads from `ends`, and say to how many entries."""
    size = scanned = 0
    for end in ends:
        next_step = index.step_starts[index.steps[end] + 1]
        first, last = (int(end) + 1, next_step) if edge & 1 else (next_step, int(index.reaches[end]))
        for entry in range(max(first, scanned), last):
            if index.edges[entry] == edge & ~1:
                onward[size] = entry
                size += 1
        scanned = last
    return size
