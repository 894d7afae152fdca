"""Maximum likelihood for logistic models of counted cells, one at a time or a stack of them at once."""

from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ratios

_RIDGE = 1e-4  # keeps the coefficients of exact and of repeated predictors finite
_LAST_PROMISE = 0.05  # the step that promises to lower the deviance by less is the last
_MOST_OVER_PROMISE = 3.0  # a deviance falls by up to twice what a step promises, where a rule is exact
_ROUNDING = 1e-5
_LONGEST_STEP = 6.0  # in log odds. Newton's method overshoots where a rate is near 0 or 1


class Fit(NamedTuple):
    intercepts: Ratios
    slopes: Ratios
    loss: Ratios  # minus the log-likelihood
    rates: Ratios
    curvature: Ratios  # of the loss in the slopes, with the intercepts following them
    falls_short: Flags  # of the goal


class Likelihood(NamedTuple):
    """Every array is a matrix, or a stack of matrices. `hits` and `rows` have one line, and a column a cell.

    Each stratum has an intercept. Those are eliminated from every step, so that a thousand strata
    cost no more than two.
    """

    hits: Ratios
    rows: Ratios
    design: Ratios  # a line for each slope
    strata: Counts  # of each cell, ascending from 0 without a gap

    def with_predictor(self, values: Flags) -> "Likelihood":
        return self._replace(design=np.concatenate([self.design, values], axis=-2))

    def maximised(self, start: Fit | None = None, goal: float = -np.inf, most_steps: int = 60) -> Fit:
        """Newton's method, with steps halved until they gain.

        `start` lacks the last predictor. It gives up once the deviance is sure not to fall by `goal`.
        """
        hits, rows, design, strata = self
        starts = strata.searchsorted(np.arange(strata[-1] + 1))
        if start is None:
            slopes = np.zeros((*design.shape[:-2], 1, design.shape[-2]))
            ups, downs = (np.add.reduceat(counts, starts, -1) + 1e-9 for counts in (hits, rows - hits))
            intercepts = np.log(ups / downs)
            loss, rates = self._at(intercepts, slopes)
        else:
            intercepts, slopes, loss, rates, *_ = start
            slopes = np.concatenate([slopes, np.zeros_like(loss)], axis=-1)
        curvature = ridge = _RIDGE * np.eye(slopes.shape[-1])
        first_loss, falls_short = loss, loss < 0
        for _ in range(most_steps if slopes.size else 0):
            expected = rows * rates
            residuals, weights = hits - expected, expected * (1 - rates) + 1e-12
            totals, surplus = np.add.reduceat(weights, starts, -1), np.add.reduceat(residuals, starts, -1)
            weighted = design * weights
            sums = np.add.reduceat(weighted, starts, -1)
            means = sums / totals
            curvature = weighted @ design.mT - means @ sums.mT + ridge
            gradient = residuals @ design.mT - surplus @ means.mT - _RIDGE * slopes
            step, shift = np.linalg.solve(curvature, gradient.mT).mT, surplus / totals
            promised = step @ gradient.mT + shift @ surplus.mT
            falls_short |= 2 * (first_loss - loss) + _MOST_OVER_PROMISE * promised < goal
            if falls_short.all():
                break
            shift -= step @ means
            longest = abs(np.concatenate([step, shift], axis=-1)).max(axis=-1, keepdims=True)
            scale = _LONGEST_STEP / np.maximum(_LONGEST_STEP, longest)
            while True:
                moved = intercepts + scale * shift, slopes + scale * step
                new_loss, rates = self._at(*moved)
                if not (is_worse := new_loss > loss + _ROUNDING).any():
                    break
                scale[is_worse] /= 2
            (intercepts, slopes), loss = moved, new_loss
            if (falls_short | (promised < _LAST_PROMISE)).all():
                break
        return Fit(intercepts, slopes, loss, rates, curvature, falls_short)

    def _at(self, intercepts: Ratios, slopes: Ratios) -> tuple[Ratios, Ratios]:
        """The loss, and the rates."""
        scores = slopes @ self.design + intercepts.take(self.strata, -1)
        softplus = np.logaddexp(0, scores)
        loss = self.rows @ softplus.mT - self.hits @ scores.mT + _RIDGE / 2 * (slopes @ slopes.mT)
        return loss, np.exp(scores - softplus)
