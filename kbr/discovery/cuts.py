"""Where a column of numbers may be cut, and how a cut is written."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Ratios

_MOST_LEVELS = 4096
# The candidate cuts lie at each sixteenth of the rows, and ever closer to the two ends.
_TAIL_SHARES = 2.0 ** -np.arange(5, 13)
_CANDIDATE_SHARES = np.sort(np.concatenate([_TAIL_SHARES, np.arange(1, 16) / 16, 1 - _TAIL_SHARES]))
_LEAST_ROWS_IN_A_TAIL = 8
_MOST_VALUES_ALL_CUT = 16


class LevelSpans(NamedTuple):
    """Runs of neighbouring values, in ascending order. Each is one value, unless there are thousands."""

    smallest: Ratios
    largest: Ratios
    rows: Counts


def levels_of(values: Ratios, edges: Ratios | None = None) -> LevelSpans:
    """The levels of some numbers, none of which is NaN. `edges` fixes the upper ends of the levels."""
    distinct, counts = np.unique(values, return_counts=True)
    rows_so_far = np.cumsum(counts)
    if edges is not None:
        ends = np.append(distinct.searchsorted(edges, side="right"), len(distinct)) - 1
        ends = np.unique(ends[ends >= 0])
    elif len(distinct) > _MOST_LEVELS:
        quantiles = np.arange(1, _MOST_LEVELS + 1) * len(values) // _MOST_LEVELS
        # A common value, such as 0 among amounts, is a level of its own.
        before_common = np.flatnonzero(counts[1:] > 2 * len(values) / _MOST_LEVELS)
        ends = np.union1d(rows_so_far.searchsorted(quantiles), before_common)
    else:
        ends = np.arange(len(distinct))
    starts = np.append(0, ends + 1)[:-1]
    return LevelSpans(distinct[starts], distinct[ends], np.diff(rows_so_far[ends], prepend=0))


def candidate_cuts(rows: Counts) -> Counts:
    """The cuts that a search tries, given the rows of each level. Cut c has the first c levels below it."""
    if len(rows) <= _MOST_VALUES_ALL_CUT:
        return np.arange(1, len(rows))
    rows_below, size = np.cumsum(rows)[:-1], rows.sum()
    wanted = _CANDIDATE_SHARES * size
    wanted = wanted[np.minimum(wanted, size - wanted) >= min(_LEAST_ROWS_IN_A_TAIL, size / 16)]
    midpoints = (rows_below[:-1] + rows_below[1:]) / 2
    return np.unique(midpoints.searchsorted(wanted)) + 1


def shortest_between(included: float, excluded: float) -> str:
    """The number with the fewest digits that lies at `included`, or on the way from there to `excluded`.

    >>> shortest_between(6.1, 5.9), shortest_between(24, 25), shortest_between(1047, 980)
    ('6', '24', '1000')
    """
    if not math.isfinite(included):
        return str(included)
    inside, outside = Decimal(repr(float(included))), Decimal(repr(float(excluded)))
    rounding = "ROUND_FLOOR" if outside < inside else "ROUND_CEILING"
    exponent = inside.adjusted() + 1
    while True:
        candidate = inside.scaleb(-exponent).to_integral_value(rounding).scaleb(exponent)
        if abs(candidate - inside) < abs(outside - inside):
            return f"{candidate.normalize() + 0:f}"
        exponent -= 1
