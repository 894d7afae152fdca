"""Maximum likelihood for a stack of logistic models that have their cells and their terms in common."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from math import prod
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
        widths = [int(levels.max()) + 1 for levels in factors] + [1] * len(covariates)
        *starts, width = accumulate(widths, initial=0)
        self._hits, self._rows, self._first, self._width = hits, rows, widths[0], width
        levels = np.array([*factors, *[np.zeros(cells, np.int64)] * len(covariates)])
        columns, model = (levels + np.array(starts)[:, None])[:, None], np.arange(models)[:, None]
        self._places = columns + width * model  # of each term's coefficient, among those of all models
        self._values = np.ones((len(levels), models, cells))
        for line, covariate in enumerate(covariates, len(factors)):
            self._values[line] = covariate

        # One table takes all the sums of a step. It has a column for each coefficient, and for each model a
        # line for each slope with half of its Hessian, then the gradient, and then the intercepts' weights.
        slopes, (later, earlier, halves) = width - widths[0], _pairs(len(levels))
        self._products = self._values[later] * self._values[earlier] * halves
        lines = (columns[later] - widths[0]) * width
        targets = [lines + columns[earlier], columns[:1] + (slopes + 1) * width, columns + slopes * width]
        self._targets = (np.concatenate(targets) + (slopes + 2) * width * model).ravel()
        self._summands = np.empty((len(later) + 1 + len(levels), models, cells))

    def maximised(self, start: Fit | None = None, goal: float = -np.inf, most_steps: int = 60) -> Fit:
        """Newton's method, with steps halved until they gain.

        `start` lacks the last covariate. It gives up once the deviance is sure not to fall by `goal`.
        """
        hits, rows, first, slopes = self._hits, self._rows, self._first, self._width - self._first
        coefficients = np.zeros((len(hits), self._width))
        if start is None:
            places, size = self._places[0].ravel(), coefficients.size
            ups, downs = (np.bincount(places, counts.ravel(), size) + 1e-9 for counts in (hits, rows - hits))
            coefficients = np.log(ups / downs).reshape(coefficients.shape)
            loss, rates = self._at(coefficients)
        else:
            coefficients[:, :-1], loss, rates = start[:3]
        curvature = ridge = _RIDGE * np.eye(slopes)
        hopeless, falls_short = loss - goal / 2, loss < 0
        for _ in range(most_steps if slopes else 0):
            sums = self._sums(rates)
            gradient, half, across = sums[:, slopes], sums[:, :slopes, first:], sums[:, :-1, :first]
            gradient[:, first:] -= _RIDGE * coefficients[:, first:]
            means = across / sums[:, -1:, :first]
            # What the intercepts take up, of the Hessian and the gradient.
            taken = across[:, :slopes] @ means.mT
            curvature = half + half.mT + ridge - taken[:, :, :slopes]
            moves = np.linalg.solve(curvature, gradient[:, first:, None] - taken[:, :, slopes:]).mT
            step = np.concatenate([means[:, slopes:] - moves @ means[:, :slopes], moves], axis=2)[:, 0]
            promised = np.vecdot(step, gradient)
            falls_short |= loss - _MOST_OVER_PROMISE / 2 * promised > hopeless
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
        scores = (coefficients.take(self._places) * self._values).sum(axis=0)
        softplus = np.maximum(scores, 0) + np.log1p(np.exp(-abs(scores)))  # `logaddexp` is slower
        slopes = coefficients[:, self._first :]
        loss = np.vecdot(self._rows, softplus) - np.vecdot(self._hits, scores)
        return loss + _RIDGE / 2 * np.vecdot(slopes, slopes), np.exp(scores - softplus)

    def _sums(self, rates: Ratios) -> Ratios:
        expected, summands, pairs = self._rows * rates, self._summands, len(self._products)
        np.add(expected * (1 - rates), 1e-12, out=summands[pairs])
        np.multiply(self._products, summands[pairs], out=summands[:pairs])
        np.multiply(self._values, self._hits - expected, out=summands[pairs + 1 :])
        shape = len(rates), self._width - self._first + 2, self._width
        sums = np.bincount(self._targets, summands.ravel(), prod(shape))
        return sums.astype(float, copy=False).reshape(shape)


@cache
def _pairs(terms: int) -> tuple[Counts, Counts, Ratios]:
    """Each term but the first, beside itself and each earlier one. With itself it counts half."""
    later, earlier = (each[1:] for each in np.tril_indices(terms))
    return later, earlier, np.where(later == earlier, 0.5, 1)[:, None, None]
