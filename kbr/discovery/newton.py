"""Maximum likelihood for a stack of logistic models that have their cells and their terms in common."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ratios

_RIDGE = 1e-4  # keeps the coefficients of exact and of repeated predictors finite
_LAST_PROMISE = 0.05  # the step that promises to lower the deviance by less is the last
_MOST_OVER_PROMISE = 3.0  # a deviance falls by up to twice what a step promises, where a rule is exact
_ROUNDING = 1e-5
_LONGEST_STEP = 6.0  # in log odds. Newton's method overshoots where a rate is near 0 or 1


class Fit(NamedTuple):
    """Each array has a line for each model."""

    coefficients: Ratios
    loss: Ratios  # minus the log-likelihood
    rates: Ratios
    curvature: Ratios  # of the loss in the slopes, with the intercepts following them
    falls_short: Flags  # of the goal


class Likelihood:
    """`hits`, `rows` and each of `covariates` have a line for each model, and a column for each cell.

    Each of `factors` has a cell's level, from 0. The levels of the first are intercepts, which are
    eliminated from every step, so that a thousand of them cost little more than two. No level gets a
    column of zeros and ones either: a cell only names its coefficient for each term.
    """

    def __init__(
        self, hits: Ratios, rows: Ratios, factors: Sequence[Counts], covariates: Sequence[Ratios | Flags]
    ) -> None:
        models, cells = hits.shape
        self._hits, self._rows = hits, rows
        self._widths = [int(levels.max()) + 1 for levels in factors] + [1] * len(covariates)
        *starts, self._width = accumulate(self._widths, initial=0)
        levels = np.array([*factors, *[np.zeros(cells, np.int64)] * len(covariates)])
        self._values = np.ones((len(levels), models, cells))
        for line, covariate in enumerate(covariates, len(factors)):
            self._values[line] = covariate
        model = np.arange(models)[:, None]
        places = (levels + np.array(starts)[:, None])[:, None]
        self._places = places + self._width * model  # of each term's coefficient, among those of all models
        self._blocks = [
            (places + self._width * (levels[term] + width * model)).ravel()
            for term, width in list(enumerate(self._widths))[1:]
        ]

    def maximised(self, start: Fit | None = None, goal: float = -np.inf, most_steps: int = 60) -> Fit:
        """Newton's method, with steps halved until they gain.

        `start` lacks the last covariate. It gives up once the deviance is sure not to fall by `goal`.
        """
        hits, rows, first = self._hits, self._rows, self._widths[0]
        coefficients = np.zeros((len(hits), self._width))
        if start is None:
            ups, downs = (self._by_level(counts) + 1e-9 for counts in (hits, rows - hits))
            coefficients[:, :first] = np.log(ups / downs)
            loss, rates = self._at(coefficients)
        else:
            coefficients[:, :-1], loss, rates = start[:3]
        curvature = ridge = _RIDGE * np.eye(self._width - first)
        first_loss, falls_short = loss, loss < 0
        for _ in range(most_steps if ridge.size else 0):
            expected = rows * rates
            weights = expected * (1 - rates) + 1e-12
            gradient = self._sums(self._places.ravel(), self._values * (hits - expected), 1)[:, 0]
            gradient[:, first:] -= _RIDGE * coefficients[:, first:]
            blocks = [
                self._sums(places, self._values * (weights * values), width)
                for places, values, width in zip(
                    self._blocks, self._values[1:], self._widths[1:], strict=True
                )
            ]
            hessian, totals = np.concatenate(blocks, axis=1), self._by_level(weights)
            means = hessian[:, :, :first] / totals[:, None]
            curvature = hessian[:, :, first:] - means @ hessian[:, :, :first].mT + ridge
            slopes = np.linalg.solve(curvature, gradient[:, first:, None] - means @ gradient[:, :first, None])
            intercepts = gradient[:, :first] / totals - (slopes.mT @ means)[:, 0]
            step = np.concatenate([intercepts, slopes[:, :, 0]], axis=1)
            promised = np.vecdot(step, gradient)
            falls_short |= 2 * (first_loss - loss) + _MOST_OVER_PROMISE * promised < goal
            if falls_short.all():
                break
            step *= _LONGEST_STEP / abs(step).max(axis=1, keepdims=True, initial=_LONGEST_STEP)
            while (is_worse := (moved := self._at(coefficients + step))[0] > loss + _ROUNDING).any():
                step[is_worse] /= 2
            coefficients, (loss, rates) = coefficients + step, moved
            if (falls_short | (promised < _LAST_PROMISE)).all():
                break
        return Fit(coefficients, loss, rates, curvature, falls_short)

    def _at(self, coefficients: Ratios) -> tuple[Ratios, Ratios]:
        """The loss, and the rates."""
        scores = np.einsum("tmc,tmc->mc", coefficients.take(self._places), self._values)
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-abs(scores)))  # `logaddexp` is slower
        slopes = coefficients[:, self._widths[0] :]
        loss = np.vecdot(self._rows, softplus) - np.vecdot(self._hits, scores)
        return loss + _RIDGE / 2 * np.vecdot(slopes, slopes), np.exp(scores - softplus)

    def _sums(self, places: Counts, weights: Ratios, height: int) -> Ratios:
        """For each model, `height` lines with a column for each coefficient."""
        size = len(self._hits) * height * self._width
        sums = np.bincount(places, weights.ravel(), size).astype(float, copy=False)
        return sums.reshape(-1, height, self._width)

    def _by_level(self, weights: Ratios) -> Ratios:
        """The sums for each intercept."""
        return self._sums(self._places[0].ravel(), weights, 1)[:, 0, : self._widths[0]]
