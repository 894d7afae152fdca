"""Maximum likelihood for logistic models of counted cells, one at a time or a stack of them at once."""

import math
from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.runtime.kernels import helper, kernel

_RIDGE = 1e-4  # keeps the coefficients of exact and of repeated predictors finite
_LAST_PROMISE = 0.05  # the step that promises to lower the deviance by less is the last
_MOST_OVER_PROMISE = 3.0  # a deviance falls by up to twice what a step promises, where a rule is exact
_ROUNDING = 1e-5
_LONGEST_STEP = 6.0  # in log odds. Newton's method overshoots where a rate is near 0 or 1
_STEPS_A_FIT, _ENTRIES_A_STEP = 120, 80  # what NumPy takes beyond the kernel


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
        else:
            intercepts = start.intercepts.copy()
            slopes = np.concatenate([start.slopes, np.zeros_like(start.loss)], axis=-1)
        if design.ndim == 2 and _climb.repays(_STEPS_A_FIT + design.size / _ENTRIES_A_STEP):
            rates, curvature = np.empty_like(rows), np.empty((len(design), len(design)))
            state = intercepts[0], slopes[0], rates[0], curvature
            least, gave_up = _climb.compiled(hits[0], rows[0], design, strata, *state, goal, most_steps)
            return Fit(intercepts, slopes, np.array([[least]]), rates, curvature, np.array([[gave_up]]))
        loss, rates = self._at(intercepts, slopes)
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


@kernel
def _climb(
    hits: Ratios,
    rows: Ratios,
    design: Ratios,
    strata: Counts,
    intercepts: Ratios,
    slopes: Ratios,
    rates: Ratios,
    curvature: Ratios,
    goal: float,
    most_steps: int,
) -> tuple[float, bool]:
    """`Likelihood.maximised` for one model, in place, for runs that fit thousands. It skips the zeros."""
    width, cells = design.shape
    lengths, lines = np.zeros(cells, np.int32), np.empty((cells, width), np.int32)
    for line in range(width):
        for cell in range(cells):
            if design[line, cell] != 0:
                lines[cell, lengths[cell]] = line
                lengths[cell] += 1
    loss = first_loss = _loss(hits, rows, design, lines, lengths, strata, intercepts, slopes, rates)
    for _ in range(most_steps if width else 0):
        # Newton's equations, with the gradient as their last column: one for each slope, and each intercept.
        system, sums = np.zeros((width, width + 1)), np.zeros((len(intercepts), width + 1))
        totals = np.zeros(len(intercepts))
        for cell in range(cells):
            stratum, expected = strata[cell], rows[cell] * rates[cell]
            residual, weight = hits[cell] - expected, expected * (1 - rates[cell]) + 1e-12
            totals[stratum] += weight
            sums[stratum, width] += residual
            for entry in range(lengths[cell]):
                line = lines[cell, entry]
                sums[stratum, line] += weight * design[line, cell]
                system[line, width] += residual * design[line, cell]
                for other in lines[cell, : lengths[cell]]:
                    system[line, other] += weight * design[line, cell] * design[other, cell]
        step, shift = np.empty(width), np.empty(len(intercepts))
        promised = _solve(system, sums, totals, slopes, curvature, step, shift)
        if 2 * (first_loss - loss) + _MOST_OVER_PROMISE * promised < goal:
            return loss, True
        longest = _LONGEST_STEP
        for changes in (step, shift):
            for change in changes:
                longest = max(longest, abs(change))
        scale, taken, before = _LONGEST_STEP / longest, 0.0, loss
        while taken == 0 or loss > before + _ROUNDING:
            for line in range(width):
                slopes[line] += (scale - taken) * step[line]
            for stratum in range(len(shift)):
                intercepts[stratum] += (scale - taken) * shift[stratum]
            loss = _loss(hits, rows, design, lines, lengths, strata, intercepts, slopes, rates)
            scale, taken = scale / 2, scale
        if promised < _LAST_PROMISE:
            break
    return loss, False


@helper
def _solve(
    system: Ratios,
    sums: Ratios,
    totals: Ratios,
    slopes: Ratios,
    curvature: Ratios,
    step: Ratios,
    shift: Ratios,
) -> float:
    """Gauss's elimination, of the intercepts first. Returns the fall in deviance that the step promises."""
    width, promised = len(slopes), 0.0
    for stratum in range(len(totals)):
        promised += _eliminate(system, 0, sums[stratum], totals[stratum])
    for line in range(width):
        system[line, line] += _RIDGE
        system[line, width] -= _RIDGE * slopes[line]
        for other in range(width):
            curvature[line, other] = system[line, other]
    for line in range(width):
        promised += _eliminate(system, line + 1, system[line], system[line, line])
    for line in range(width - 1, -1, -1):
        step[line] = _substitute(system[line], line + 1, step) / system[line, line]
    for stratum in range(len(totals)):
        shift[stratum] = _substitute(sums[stratum], 0, step) / totals[stratum]
    return promised


@helper
def _eliminate(system: Ratios, first: int, equation: Ratios, pivot: float) -> float:
    for line in range(first, len(system)):
        if equation[line] != 0:
            factor = equation[line] / pivot
            for other in range(first, len(equation)):
                system[line, other] -= factor * equation[other]
    return float(equation[-1] * equation[-1] / pivot)


@helper
def _substitute(equation: Ratios, first: int, step: Ratios) -> float:
    rest = equation[-1]
    for line in range(first, len(step)):
        rest -= equation[line] * step[line]
    return float(rest)


@helper
def _loss(
    hits: Ratios,
    rows: Ratios,
    design: Ratios,
    lines: Ids,
    lengths: Ids,
    strata: Counts,
    intercepts: Ratios,
    slopes: Ratios,
    rates: Ratios,
) -> float:
    loss = 0.0
    for slope in slopes:
        loss += _RIDGE / 2 * slope * slope
    for cell in range(len(rows)):
        score = intercepts[strata[cell]]
        for entry in range(lengths[cell]):
            score += slopes[lines[cell, entry]] * design[lines[cell, entry], cell]
        small = math.exp(-abs(score))
        rates[cell] = (1 if score > 0 else small) / (1 + small)
        loss += rows[cell] * (max(score, 0.0) + math.log1p(small)) - hits[cell] * score
    return loss
