"""Could the counts of a rule be chance?

Every function takes counts of rows that broadcast together: `xy` hold X and Y, `x` hold X, `y` hold Y,
and `n` is all of them. SciPy has these tests, but takes a second to load and cannot give the
logarithm of a p-value too small for a float.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from kbr.runtime.arrays import Flags, Ratios

_Z_OF_95_PERCENT = 1.959963984540054
_SMALL_LOG_FACTORIALS = np.array([math.lgamma(number + 1) for number in range(256)])
_NEGLIGIBLE = 1e-13  # of a term, beside the sum so far
_TERMS_AT_ONCE = 1 << 14


def log_fisher_p(xy: ArrayLike, x: ArrayLike, y: ArrayLike, n: ArrayLike) -> Ratios:
    """The natural log of Fisher's one-sided p-value: the chance that `xy` or more rows hold both.

    To test for a fall, pass `x - xy` and `n - y`. NaN where the counts are unknown or impossible.
    """
    shape, cells = _cells(xy, x, y, n)
    log_p = np.full(cells.shape[1], np.nan)
    valid = (cells >= 0).all(axis=0)
    a, b, c, d = cells
    log_p[valid & (a * d == 0)] = 0.0  # no table with these totals has fewer
    above = valid & (a * d > b * c)
    log_p[above] = _log_upper_tail(cells[:, above])
    # Below the mean the terms first rise, so the other tail is summed.
    below = valid & (a * d > 0) & ~above
    mirrored = np.stack([b[below] + 1, a[below] - 1, d[below] - 1, c[below] + 1])
    log_p[below] = np.log1p(-np.exp(_log_upper_tail(mirrored)))
    return log_p.reshape(shape)


def passes_fisher(xy: ArrayLike, x: ArrayLike, y: ArrayLike, n: ArrayLike, log_level: ArrayLike) -> Flags:
    """Whether `log_fisher_p` is below `log_level`. Quicker, since two bounds settle most tables.

    The p-value is a sum of terms that fall ever faster. It is at least its first term, and at most
    the geometric series that starts like it.
    """
    *counts, level = np.broadcast_arrays(xy, x, y, n, log_level)
    shape, cells = _cells(*counts)
    valid = (cells >= 0).all(axis=0)
    a, b, c, d = cells = np.where(valid, cells, 0)
    room = level.ravel() - _log_chance(cells)
    passes = valid & (b * c / ((a + 1) * (d + 1)) < -np.expm1(np.minimum(1e-6 - room, 0)))
    unsure = valid & ~passes & (room > 0)
    passes[unsure] = log_fisher_p(*(count.ravel()[unsure] for count in counts)) < level.ravel()[unsure]
    return passes.reshape(shape)


@np.errstate(divide="ignore", invalid="ignore")
def confidence_interval(xy: ArrayLike, x: ArrayLike) -> tuple[Ratios, Ratios]:
    """Wilson's 95% interval for the confidence `xy / x`."""
    hits, rows = np.asarray(xy, np.float64), np.asarray(x, np.float64)
    z_squared = _Z_OF_95_PERCENT**2
    middle = (hits + z_squared / 2) / (rows + z_squared)
    reach = _Z_OF_95_PERCENT * np.sqrt(hits * (rows - hits) / rows + z_squared / 4) / (rows + z_squared)
    return np.where(hits == 0, 0 * reach, middle - reach), np.where(
        hits == rows, 1 + 0 * reach, middle + reach
    )


def log_level(length: ArrayLike, item_count: int, *, targeted: bool, alpha: float = 0.05) -> Ratios:
    """The log of the p-value that a rule of `length` items, one of them its conclusion, must beat.

    Each length gets half of what the one before got of `alpha`, and shares that among all the rules
    that `item_count` items allow. A target leaves only the conditions to choose.
    """
    size = np.asarray(length, np.float64)
    chosen = size - targeted
    pool = np.maximum(item_count, chosen)
    log_rules = _log_factorial(pool) - _log_factorial(chosen) - _log_factorial(pool - chosen)
    return math.log(alpha) - (size - 1) * math.log(2) - log_rules - (0 if targeted else np.log(size))


def _cells(xy: ArrayLike, x: ArrayLike, y: ArrayLike, n: ArrayLike) -> tuple[tuple[int, ...], Ratios]:
    """The shape of the counts, and a line each for the rows with both, only X, only Y, and neither."""
    both, left, right, rows = np.broadcast_arrays(*(np.asarray(c, np.float64) for c in (xy, x, y, n)))
    cells = np.stack([both, left - both, right - both, rows - left - right + both])
    return both.shape, cells.reshape(4, -1)


def _log_upper_tail(cells: Ratios) -> Ratios:
    """Of tables above their mean, where each term is a shrinking fraction of the one before."""
    sums = np.ones(cells.shape[1])  # in units of the first term
    for start in range(0, len(sums), _TERMS_AT_ONCE):
        unfinished = np.arange(start, min(len(sums), start + _TERMS_AT_ONCE))
        term, done = np.ones(len(unfinished)), 0
        while len(unfinished):
            steps = done + np.arange(min(max(4, done), _TERMS_AT_ONCE // len(unfinished)))[:, None]
            a, b, c, d = cells[:, unfinished]
            ratios = np.maximum((b - steps) * (c - steps), 0) / ((a + 1 + steps) * (d + 1 + steps))
            terms = term * np.cumprod(ratios, axis=0)
            sums[unfinished] += terms.sum(axis=0)
            matters = terms[-1] > _NEGLIGIBLE * sums[unfinished]
            unfinished, term, done = unfinished[matters], terms[-1][matters], done + len(steps)
    return np.minimum(_log_chance(cells) + np.log(sums), 0.0)


def _log_chance(cells: Ratios) -> Ratios:
    """Of just this table, among those with its totals."""
    a, b, c, d = cells
    totals = _log_factorial(np.stack([a + b, c + d, a + c, b + d])).sum(axis=0)
    return totals - _log_factorial(cells).sum(axis=0) - _log_factorial(a + b + c + d)


def _log_factorial(numbers: Ratios) -> Ratios:
    """From a table for small numbers, and beyond it by Stirling's series, which is exact to a float there."""
    last = len(_SMALL_LOG_FACTORIALS) - 1
    large = np.maximum(numbers, last)
    series = (large + 0.5) * np.log(large) - large + (1 / 12 - 1 / (360 * large * large)) / large
    small = _SMALL_LOG_FACTORIALS[np.minimum(numbers, last).astype(np.intp)]
    return np.where(numbers <= last, small, series + math.log(2 * math.pi) / 2)
