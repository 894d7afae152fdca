"""Fisher's exact test, Wilson's interval and a Bonferroni correction, for many rules at once.

The functions take counts of rows that broadcast together: `xy` rows hold X and Y, `x` hold X, `y` hold Y, and
there are `n` in all. A rule's 2 × 2 table has the *cells* a (both), b (only X), c (only Y) and d (neither).
If X and Y are independent, a table with these margins has the hypergeometric probability

    P(a) = (a + b)! (c + d)! (a + c)! (b + d)! / (a! b! c! d! n!),

and the table with one more row of both has P(a + 1) = P(a) · b · c / ((a + 1) · (d + 1)).

SciPy has these tests, but it takes a second to load, and cannot give the logarithm of a p-value that is too
small for a float.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from kbr.runtime.arrays import Flags, Ratios

_Z_OF_95_PERCENT = 1.959963984540054
_SMALL_LOG_FACTORIALS = np.array([math.lgamma(number + 1) for number in range(256)])
_NEGLIGIBLE = 1e-13  # A sum ends at a term that is less than this share of it.
_TERMS_AT_ONCE = 1 << 14


def log_fisher_p(xy: ArrayLike, x: ArrayLike, y: ArrayLike, n: ArrayLike) -> Ratios:
    """The natural log of Fisher's one-sided p-value: the chance that `xy` or more rows hold both.

    To test for a fall, pass `x - xy` and `n - y`. NaN where the counts are unknown or impossible.
    """
    shape, cells = _cells(xy, x, y, n)
    a, b, c, d = cells
    log_p = np.full(len(a), np.nan)
    is_valid = (cells >= 0).all(axis=0)
    log_p[is_valid & (a * d == 0)] = 0.0  # No table with these margins has a smaller a, so p = 1.

    is_above_mean = is_valid & (a * d > b * c)
    log_p[is_above_mean] = _log_upper_tail(cells[:, is_above_mean])

    # Below the mean, p = 1 − P(A ≤ a − 1). That lower tail is the upper tail of the table with Y negated.
    is_below_mean = is_valid & (a * d > 0) & ~is_above_mean
    negated = np.stack([b + 1, a - 1, d - 1, c + 1])[:, is_below_mean]
    log_p[is_below_mean] = np.log1p(-np.exp(_log_upper_tail(negated)))
    return log_p.reshape(shape)


def passes_fisher(xy: ArrayLike, x: ArrayLike, y: ArrayLike, n: ArrayLike, log_level: ArrayLike) -> Flags:
    """Whether `log_fisher_p` is below `log_level`. This is quicker, since two bounds settle most tables.

    With r = P(a + 1) / P(a), each later term falls by a smaller ratio still, so P(a) ≤ p ≤ P(a) / (1 − r).
    """
    *counts, level = np.broadcast_arrays(xy, x, y, n, log_level)
    shape, cells = _cells(*counts)
    is_valid = (cells >= 0).all(axis=0)
    a, b, c, d = cells = np.where(is_valid, cells, 0)
    log_excess = _log_probability(cells) - level.ravel()  # log(P(a) / level)
    ratio = b * c / ((a + 1) * (d + 1))
    # The upper bound is below the level if r < 1 − P(a) / level. The margin allows for rounding.
    passes = is_valid & (ratio < -np.expm1(np.minimum(log_excess + 1e-6, 0)))
    is_unsure = is_valid & ~passes & (log_excess < 0)
    unsure_counts = [count.ravel()[is_unsure] for count in counts]
    passes[is_unsure] = log_fisher_p(*unsure_counts) < level.ravel()[is_unsure]
    return passes.reshape(shape)


@np.errstate(divide="ignore", invalid="ignore")
def confidence_interval(xy: ArrayLike, x: ArrayLike) -> tuple[Ratios, Ratios]:
    """Wilson's 95% score interval (1927) for the confidence `xy / x`.

    For k hits in m rows, it is (k + z²/2 ± z · √(k · (m − k) / m + z²/4)) / (m + z²).
    """
    hits, rows = np.asarray(xy, np.float64), np.asarray(x, np.float64)
    z_squared = _Z_OF_95_PERCENT**2
    middle = (hits + z_squared / 2) / (rows + z_squared)
    half_width = _Z_OF_95_PERCENT * np.sqrt(hits * (rows - hits) / rows + z_squared / 4) / (rows + z_squared)
    # An end at 0 or 1 is set exactly. Adding `0 * half_width` keeps it NaN where there are no rows.
    low = np.where(hits == 0, 0 * half_width, middle - half_width)
    high = np.where(hits == rows, 1 + 0 * half_width, middle + half_width)
    return low, high


def log_level(length: ArrayLike, item_count: int, *, targeted: bool, alpha: float = 0.05) -> Ratios:
    """The log of the p-value that a rule of `length` items, one of them its conclusion, must beat.

    This is a Bonferroni correction in layers, after Webb ("Layered critical values", 2008). The rules of
    k items share `alpha` / 2ᵏ⁻¹ evenly. From m items there are k · C(m, k) such rules, or C(m, k − 1) if the
    conclusion is a given target.
    """
    size = np.asarray(length, np.float64)
    chosen = size - 1 if targeted else size
    pool = np.maximum(item_count, chosen)
    log_sets = _log_factorial(pool) - _log_factorial(chosen) - _log_factorial(pool - chosen)
    log_conclusions = 0 if targeted else np.log(size)
    return math.log(alpha) - (size - 1) * math.log(2) - log_sets - log_conclusions


def _cells(xy: ArrayLike, x: ArrayLike, y: ArrayLike, n: ArrayLike) -> tuple[tuple[int, ...], Ratios]:
    """The shape that the counts broadcast to, and a matrix of the cells a, b, c and d, one on each line."""
    both, left, right, rows = np.broadcast_arrays(*(np.asarray(c, np.float64) for c in (xy, x, y, n)))
    cells = np.stack([both, left - both, right - both, rows - left - right + both])
    return both.shape, cells.reshape(4, -1)


def _log_upper_tail(cells: Ratios) -> Ratios:
    """log(P(a) + P(a + 1) + …) for tables above their mean, whose terms fall ever faster.

    Each pass adds more terms than the last, for just those tables whose latest term still matters.
    """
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
    return np.minimum(_log_probability(cells) + np.log(sums), 0.0)


def _log_probability(cells: Ratios) -> Ratios:
    """log P(a): the hypergeometric probability of each table, among those with the same margins."""
    a, b, c, d = cells
    margins = _log_factorial(np.stack([a + b, c + d, a + c, b + d])).sum(axis=0)
    return margins - _log_factorial(cells).sum(axis=0) - _log_factorial(a + b + c + d)


def _log_factorial(numbers: Ratios) -> Ratios:
    """log k!, from a table for small k, and beyond it by Stirling's series, which is then exact to a float.

    The series is (k + ½) · log k − k + ½ · log 2π + 1 / (12k) − 1 / (360k³).
    """
    last = len(_SMALL_LOG_FACTORIALS) - 1
    large = np.maximum(numbers, last)
    series = (large + 0.5) * np.log(large) - large + (1 / 12 - 1 / (360 * large * large)) / large
    small = _SMALL_LOG_FACTORIALS[np.minimum(numbers, last).astype(np.intp)]
    return np.where(numbers <= last, small, series + math.log(2 * math.pi) / 2)
