"""Where to cut the distinct numbers of a column into bins.

A *cut* is an index into the rising numbers, just past a bin's last one. An *edge* is a number: a bin holds
those above the edge before it, up to and including its own. A *span* is a range of indices into the rising
numbers.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.core.texts import flagged
from kbr.io.data.naming import Naming
from kbr.runtime.arrays import Counts, Ids, Ratios

_FEW_BINS = 32


class ColumnScale:
    """The distinct numbers of a column in rising order. Several values may spell one of them."""

    def __init__(self, floats: Ratios, spell: Callable[[int], str]) -> None:
        """`floats` has the number of each value, or NaN for a text.

        `spell` names a value, given its index.
        """
        self._floats, self._spell = floats, spell
        self.is_stray = np.isnan(floats)
        rising = np.sort(floats)[: np.count_nonzero(~self.is_stray)]  # NaN sorts last.
        # Where in `rising` each distinct number starts, and then where the last one ends.
        self._starts = np.flatnonzero(np.concatenate([[True], rising[1:] != rising[:-1], [True]]))
        self.numbers = rising[self._starts[:-1]]

    def totals(self, counts: Counts) -> Counts:
        """How many cells hold each number, given how many hold each value.

        Sorting has counted each value once, so only those that repeat are looked up.
        """
        totals, repeated = np.diff(self._starts), np.flatnonzero((counts != 1) & ~self.is_stray)
        repeated = repeated[np.argsort(self._floats[repeated])]  # In rising order they are found much sooner.
        np.add.at(totals, np.searchsorted(self.numbers, self._floats[repeated]), counts[repeated] - 1)
        return totals

    def span(self, above: float, at_most: float) -> range:
        """The span of the numbers between two edges."""
        return range(*np.searchsorted(self.numbers, (above, at_most), "right"))

    def names(self, spans: Sequence[range]) -> list[str]:
        """`17..28` for each span, by its smallest and its largest number, or just `17`."""
        ends = self.numbers[[end for span in spans for end in (span[0], span[-1])]]
        values = np.flatnonzero(np.isin(self._floats, ends))
        value_of = dict(zip(self._floats[values].tolist(), values.tolist(), strict=True))
        texts = [self._spell(value_of[number]) for number in ends.tolist()]
        return [
            low if low == high else f"{low}..{high}"
            for low, high in zip(texts[::2], texts[1::2], strict=True)
        ]

    def respelled(self, present: Naming) -> Naming:
        """The values by themselves, each number in its one spelling and each stray text as it is."""
        values = enumerate(zip(present.names, self.is_stray.tolist(), strict=True))
        return present._replace(names=[text if stray else self._spell(i) for i, (text, stray) in values])

    def naming(self, values: Sequence[str], spans: Mapping[str, range]) -> Naming:
        """Each number is called by the `spans` that it lies in, which cover all, and a stray what it is."""
        # Between two borders, all numbers lie in the same spans.
        borders = sorted({end for span in spans.values() for end in (span.start, span.stop)})
        names_of_piece: list[list[int]] = [[] for _ in borders[1:]]
        for index, span in enumerate(spans.values()):
            for piece in range(bisect_left(borders, span.start), bisect_left(borders, span.stop)):
                names_of_piece[piece].append(index)
        strays, piece_count = flagged(values, self.is_stray), len(names_of_piece)
        choices = _ranks(self._floats, self.numbers[borders[1:-1]])
        choices[self.is_stray] = piece_count + np.arange(len(strays))
        sets = Ragged.of([*names_of_piece, *([len(spans) + index] for index in range(len(strays)))])
        if len(sets.values) == sets.size:  # No spans overlap.
            return Naming([*spans, *strays], sets.values[choices])
        return Naming([*spans, *strays], choices, sets)


def _ranks(floats: Ratios, lows: Ratios) -> Ids:
    """How many of the rising `lows` each number reaches."""
    if len(lows) > _FEW_BINS:
        return np.searchsorted(lows, floats, "right").astype(np.int32)
    # A binary search guesses wrongly at every step, which costs as much as a dozen comparisons.
    return (floats >= lows[:, None]).sum(axis=0, dtype=np.int8).astype(np.int32)


def cuts_at(numbers: Ratios, edges: Sequence[float]) -> list[int]:
    """The cuts of bins with these edges, and of one more bin for the rest. Empty bins are left out."""
    return sorted({*np.searchsorted(numbers, edges, side="right").tolist(), len(numbers)} - {0})


def equal_frequency_cuts(counts: Counts, bins: int) -> list[int]:
    """The cuts of about `bins` bins with equally many rows, given the rows that have each number.

    A number that has a bin's share of the rows stands alone. The stretches between those share the other
    bins.
    """
    rows_below = offsets_of(counts)
    total = int(rows_below[-1])
    bins = min(bins, total)
    alone = set(np.flatnonzero(counts >= -(-total // bins)).tolist())
    borders = sorted({0, len(counts), *alone, *(index + 1 for index in alone)})
    stretches = [(start, stop) for start, stop in pairwise(borders) if start not in alone]
    sizes = [int(rows_below[stop] - rows_below[start]) for start, stop in stretches]
    cuts = set(borders[1:])
    for (start, _), size, parts in zip(stretches, sizes, _apportion(sizes, bins - len(alone)), strict=True):
        quantiles = rows_below[start] + (size * np.arange(1, parts) + parts - 1) // parts  # Rounded up.
        cuts.update(np.searchsorted(rows_below, quantiles).tolist())
    return sorted(cuts)


def _apportion(sizes: list[int], bins: int) -> list[int]:
    """One bin for each stretch, and each further one where the bins are fullest (Adams's method)."""
    shares = [1] * len(sizes)
    fullest = sorted((-float(size), index) for index, size in enumerate(sizes))
    for _ in range(bins - len(sizes) if sizes else 0):
        index = fullest[0][1]
        shares[index] += 1
        heapq.heapreplace(fullest, (-sizes[index] / shares[index], index))
    return shares


def edges_of(numbers: Ratios, cuts: Sequence[int]) -> list[float]:
    """The edges of all bins but the last. In new data, a bin of one number takes in nothing below it."""
    edges = []
    for (start, cut), (_, next_cut) in pairwise(pairwise([0, *cuts])):
        if next_cut - cut == 1 and cut - start > 1:
            edges.append(math.nextafter(numbers[cut], -math.inf))
        else:
            edges.append(float(numbers[cut - 1]))
    return edges


def with_edges(numbers: Ratios, edges: Sequence[float], more: Iterable[float]) -> list[float]:
    """`edges`, and those of `more` that part numbers which are not yet parted."""
    by_cut = {int(np.searchsorted(numbers, edge, side="right")): edge for edge in [*sorted(more), *edges]}
    return sorted(edge for cut, edge in by_cut.items() if 0 < cut < len(numbers))


def widened(low: float, high: float, edges: Sequence[float]) -> tuple[float, float]:
    """The edges of a saved bin, from those of the range that it is named by and all saved `edges`."""
    padded = [-math.inf, *edges, math.inf]
    return padded[bisect_right(padded, low) - 1], padded[bisect_left(padded, high)]
