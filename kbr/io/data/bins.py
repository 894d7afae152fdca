"""Where to cut sorted distinct numbers into bins. A cut is the index just past a bin's last value."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from kbr.core.ragged import offsets_of
from kbr.runtime.arrays import Counts, Ratios


def cuts_at(numbers: Ratios, edges: Sequence[float]) -> list[int]:
    """Bins with these inclusive upper edges, and one for the rest. Empty bins are left out."""
    return sorted({*np.searchsorted(numbers, edges, side="right").tolist(), len(numbers)} - {0})


def equal_frequency_cuts(counts: Counts, bins: int) -> list[int]:
    """A value with a bin's share of the rows stands alone; the stretches between share the other bins."""
    below = offsets_of(counts)
    bins = min(bins, int(below[-1]))
    alone = set(np.flatnonzero(counts * bins >= below[-1]).tolist())
    borders = sorted({0, len(counts), *alone, *(index + 1 for index in alone)})
    stretches = [(start, stop) for start, stop in pairwise(borders) if start not in alone]
    sizes = [int(below[stop] - below[start]) for start, stop in stretches]
    cuts = set(borders[1:])
    for (start, _), size, parts in zip(stretches, sizes, _shares(sizes, bins - len(alone)), strict=True):
        quantiles = below[start] - (-size * np.arange(1, parts) // parts)  # rounded up
        cuts.update(np.searchsorted(below, quantiles).tolist())
    return sorted(cuts)


def edges_of(numbers: Ratios, cuts: Sequence[int]) -> list[float]:
    """The upper edges of all bins but the last. A bin of one value takes in nothing below it."""
    sizes = np.diff([0, *cuts]).tolist()
    return [
        math.nextafter(numbers[cut], -math.inf) if size > 1 == next_size else float(numbers[cut - 1])
        for cut, size, next_size in zip(cuts, sizes, sizes[1:], strict=False)
    ]


def with_edges(numbers: Ratios, edges: Sequence[float], more: Iterable[float]) -> list[float]:
    """`edges`, and those of `more` that part numbers which are not yet parted."""
    by_cut = {int(np.searchsorted(numbers, edge, side="right")): edge for edge in [*sorted(more), *edges]}
    return sorted(edge for cut, edge in by_cut.items() if 0 < cut < len(numbers))


def widened(low: float, high: float, edges: Sequence[float]) -> tuple[float, float]:
    """The edges of a bin, from those of the values that it is named by."""
    padded = [-math.inf, *edges, math.inf]
    return padded[bisect_right(padded, low) - 1], padded[bisect_left(padded, high)]


def _shares(sizes: list[int], bins: int) -> list[int]:
    """One bin for each stretch, and each further one for the stretch whose bins are fullest."""
    shares = [1] * len(sizes)
    fullest = sorted((-float(size), index) for index, size in enumerate(sizes))
    for _ in range(bins - len(sizes) if sizes else 0):
        index = fullest[0][1]
        shares[index] += 1
        heapq.heapreplace(fullest, (-sizes[index] / shares[index], index))
    return shares
