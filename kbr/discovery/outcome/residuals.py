"""How far the rows of a group lie from a fit, judged from four sums and with no refit."""

from functools import cached_property

import numpy as np

from kbr.discovery.glm import RegressionFit
from kbr.runtime.arrays import Counts, Flags, Ratios

_LOG_ODDS_IN_A_BAND = 0.25
_MOST_LOG_ODDS = 10
_TINY = 1e-4  # Sums are no more precise than this.


class Residuals:
    """A fit, as the figures that the search adds up over groups of rows.

    `figures` has four lines, with a place for each row: its weight, and that weight times its residual y - μ,
    its expected rate μ and its variance. Their sums over a group are called n, o - e, e and v here. Single
    precision is enough to rank groups, and halves the time.
    """

    def __init__(self, fit: RegressionFit) -> None:
        self.fit, self.response = fit, fit.response
        # A number is measured in residual standard deviations, which single precision can hold.
        self.scale = float(np.sqrt(fit.dispersion))
        self.figures = np.ones((4, fit.response.size), np.float32)
        self.figures[1] = (fit.response.values - fit.expected) / self.scale
        if fit.response.is_binary:
            self.figures[2], self.figures[3] = fit.expected, fit.variances
        if fit.response.weights is not None:
            self.figures *= fit.response.weights
        self._totals = self.figures.sum(axis=1, dtype=np.float64)

    @cached_property
    def bands(self) -> Counts:
        """A small number for each row, which rows with nearly the same expected rate share."""
        if not self.response.is_binary:
            return np.zeros(self.response.size, np.int64)
        linear = np.clip(self.fit.solution.linear, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
        return ((linear - linear.min()) / _LOG_ODDS_IN_A_BAND).astype(np.int64)[self.fit.cells]

    def scores(self, sums: Ratios, least_rows: int, least_effect: float = 0.0) -> Ratios:
        """Roughly the evidence for each group, with a minus sign if it lies below the fit.

        The first axis of `sums` is that of the four figures. A group scores 0 if it or the rest has fewer
        than `least_rows`, or if its log odds ratio or its shift seems smaller than `least_effect`.
        """
        outside = (self._totals - sums.T).T
        test = _binomial if self.response.is_binary else _normal
        with np.errstate(all="ignore"):
            (own_score, own_effect), (other_score, other_effect) = test(*sums), test(*outside)
            effects = (own_effect - other_effect) * self.scale
            counts = (np.minimum(sums[0], outside[0]) > least_rows - 0.5) & (np.abs(effects) > least_effect)
            return np.where(counts, np.copysign(own_score + other_score, effects), 0.0)

    def score_of(self, rows: Flags) -> float:
        """The score of one group."""
        return float(self.scores(self.figures.compress(rows, axis=1).sum(axis=1, dtype=np.float64), 1))


def _binomial(rows: Ratios, excess: Ratios, expected: Ratios, variance: Ratios) -> tuple[Ratios, Ratios]:
    """The likelihood ratio, at least, of o cases in n rows where e were expected, and the log odds ratio.

    The score (o - e)² / v would flatter a few rare cases, so the larger of two Chernoff bounds is used.
    Hoeffding's, 2 [o log(o / e) + (n - o) log((n - o) / (n - e))], is exact if all the rows have one rate.
    Bennett's, 2 v [(1 + u) log(1 + u) - u] with u = |o - e| / v, is closer if their rates differ widely.
    """
    cases = np.clip(expected + excess, 0, rows)
    misses, variance = rows - cases, np.maximum(variance, _TINY)
    log_cases = np.log(np.maximum(cases, _TINY) / np.maximum(expected, _TINY))
    log_misses = np.log(np.maximum(misses, _TINY) / np.maximum(rows - expected, _TINY))
    gap = np.abs(excess)
    log_ratio = np.log1p(gap / variance)
    hoeffding, bennett = cases * log_cases + misses * log_misses, (variance + gap) * log_ratio - gap
    log_odds = np.copysign(np.maximum(np.abs(log_cases - log_misses), log_ratio), excess)
    return 2 * np.maximum(hoeffding, bennett), log_odds


def _normal(rows: Ratios, excess: Ratios, expected: Ratios, variance: Ratios) -> tuple[Ratios, Ratios]:
    """The squared standard score (o - e)² / v, and the shift in the mean."""
    return excess**2 / variance, excess / rows
