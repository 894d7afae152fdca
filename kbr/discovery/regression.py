"""Logistic regression on counted cells, and the test of one more predictor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ratios

_RIDGE = 1e-4  # keeps the coefficients of exact and of repeated predictors finite
_TOLERANCE = 1e-3  # of the log-likelihood
_MOST_STEPS = 60
_LONGEST_STEP = 6.0  # in log odds. Newton's method overshoots where a rate is near 0 or 1
_VARIANCE_OF_NO_ESTIMATE = 25.0  # of a coefficient that only the ridge holds in place
_MOST_LEVELS = 200  # of a predictor other than the widest. Its rarer levels count as one
_MOST_DESIGN_ENTRIES = 20_000_000


class Effect(NamedTuple):
    """What adding a predictor does to a regression."""

    odds_ratio: float  # infinite where the predictor leaves no exception
    evidence: float  # the likelihood-ratio statistic

    @property
    def p_value(self) -> float:
        """One-sided, for a rise."""
        return math.erfc(math.copysign(math.sqrt(self.evidence / 2), self.odds_ratio - 1)) / 2


NO_EFFECT = Effect(1.0, 0.0)


class _Fit(NamedTuple):
    intercepts: Ratios
    slopes: Ratios
    loss: float
    rates: Ratios
    curvature: Ratios  # of the loss in the slopes, with the intercepts following them


class Regression:
    """The rate of `hits` among `rows`, from categorical predictors and from numeric `covariates`.

    The predictor with the most levels gives each level an intercept. Those are eliminated from every
    Newton step, so that a column of a thousand stores costs no more than a column of two.
    """

    def __init__(
        self, predictors: Sequence[Counts], covariates: Sequence[Ratios], hits: Ratios, rows: Ratios
    ) -> None:
        self._all_hits = hits
        cells = _informative(predictors, hits, rows)
        levels = sorted((_ranked(codes[cells], rows[cells]) for codes in predictors), key=lambda x: -x[1])
        strata = levels[0][0] if levels else np.zeros(len(cells), np.int64)
        order = strata.argsort(kind="stable")
        self._cells, self._strata = cells[order], strata[order]
        self._hits, self._rows = hits[self._cells], rows[self._cells]
        self._starts = self._strata.searchsorted(np.arange(levels[0][1] if levels else len(cells) > 0))
        most = min(_MOST_LEVELS, max(4, _MOST_DESIGN_ENTRIES // (1 + len(cells) * len(levels))))
        columns = [np.minimum(codes[order], most) == _dummies(count, most) for codes, count in levels[1:]]
        columns += [covariate[None, self._cells] for covariate in covariates]
        self._design = np.concatenate([np.empty((0, len(cells))), *columns])  # a line for each slope
        hits, rows = self._by_stratum(self._hits), self._by_stratum(self._rows)
        self._fit = self._fitted(self._design, np.log(hits / (rows - hits)), np.zeros(len(self._design)))

    def expected_hits(self) -> Ratios:
        """In each cell."""
        expected = self._all_hits.copy()
        expected[self._cells] = self._rows * self._fit.rates
        return expected

    def effect_of(self, flags: Flags) -> Effect:
        """Of one more predictor, which is true in the cells flagged."""
        added = flags[self._cells]
        if added.all() or not added.any():
            return NO_EFFECT
        before = self._fit
        after = self._fitted(np.vstack([self._design, added]), before.intercepts, np.append(before.slopes, 0))
        evidence, slope = max(0.0, 2 * (before.loss - after.loss)), after.slopes[-1]
        if np.linalg.inv(after.curvature)[-1, -1] < _VARIANCE_OF_NO_ESTIMATE:
            return Effect(math.exp(slope), evidence)
        # Either the others already say what it says, or it decides the outcome.
        return Effect(math.inf if slope > 0 else 0.0, evidence) if evidence > 0.1 else NO_EFFECT

    def _by_stratum(self, values: Ratios) -> Ratios:
        return np.add.reduceat(values, self._starts, axis=-1)

    def _fitted(self, design: Ratios, intercepts: Ratios, slopes: Ratios) -> _Fit:
        """Newton's method, with steps halved until they lower the loss."""
        hits, rows, strata = self._hits, self._rows, self._strata
        ridge = _RIDGE * np.eye(len(slopes))

        def measured(intercepts: Ratios, slopes: Ratios) -> tuple[float, Ratios]:
            scores = slopes @ design + intercepts[strata]
            softplus = np.logaddexp(0, scores)
            loss = rows @ softplus - hits @ scores + _RIDGE / 2 * (slopes @ slopes)
            return float(loss), np.exp(scores - softplus)

        loss, rates = measured(intercepts, slopes)
        curvature = ridge
        for _ in range(_MOST_STEPS if len(slopes) and len(rows) else 0):
            expected = rows * rates
            residuals, weights = hits - expected, expected * (1 - rates) + 1e-12
            totals, surplus = self._by_stratum(weights), self._by_stratum(residuals)
            means = self._by_stratum(design * weights) / totals
            centred = design - means[:, strata]
            curvature = (centred * weights) @ centred.T + ridge
            gradient = centred @ residuals - _RIDGE * slopes
            step, shift = np.linalg.solve(curvature, gradient), surplus / totals
            if step @ gradient + shift @ surplus < _TOLERANCE:
                break
            shift -= step @ means
            scale = _LONGEST_STEP / max(_LONGEST_STEP, abs(step).max(), abs(shift).max())
            while (trial := measured(intercepts + scale * shift, slopes + scale * step))[0] > loss:
                scale /= 2
            intercepts, slopes, (loss, rates) = intercepts + scale * shift, slopes + scale * step, trial
        return _Fit(intercepts, slopes, loss, rates, curvature)


def _informative(predictors: Sequence[Counts], hits: Ratios, rows: Ratios) -> Counts:
    """The cells outside every level that always hits or never does. Such a level is fitted exactly."""
    cells = np.arange(len(rows))
    while True:
        is_mixed = np.ones(len(cells), np.bool_)
        for codes in predictors or [np.zeros(len(is_mixed), np.int64)]:
            is_mixed &= (np.bincount(codes, hits) * np.bincount(codes, rows - hits) > 0)[codes]
        if is_mixed.all():
            return cells
        cells, hits, rows = cells[is_mixed], hits[is_mixed], rows[is_mixed]
        predictors = [codes[is_mixed] for codes in predictors]


def _ranked(codes: Counts, rows: Ratios) -> tuple[Counts, int]:
    """The levels renumbered from the commonest on, and how many there are."""
    sizes = np.bincount(codes, rows)
    return (-sizes).argsort(kind="stable").argsort()[codes], int(np.count_nonzero(sizes))


def _dummies(levels: int, most: int) -> Counts:
    """The levels that get a slope, one a line. The commonest is the reference."""
    return np.arange(1, min(levels, most + 1))[:, None]
