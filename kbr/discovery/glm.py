"""Logistic and linear regression, fitted to the sums of cells.

A model gives row i the linear predictor η_i = x_i·β. The expected outcome μ_i is η_i for a number, and
1 / (1 + exp(-η_i)) for a yes-or-no outcome. Rows that agree on every predictor form one *cell*, and a fit
needs only each cell's weight and its weighted sum of outcomes.

`regress` fits rows, and `fit_cells` fits cells that were counted elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.runtime.arrays import Counts, Flags, Indices, Ratios, Selection
from kbr.runtime.threads import batches, run_tasks

# A ridge penalty keeps coefficients finite where a group has no exception, and unique where predictors
# repeat each other. For log odds it amounts to a normal prior with a standard deviation of 10.
_LOGISTIC_RIDGE = 1e-2
_LINEAR_RIDGE = 1e-5
_MOST_ITERATIONS = 60
_DEVIANCE_TOLERANCE = 0.1
_LONGEST_LAST_STEP = 0.3
_LONGEST_STEP = 6.0  # In log odds. A Newton step from a rate near 0 or 1 overshoots by far.
_LEAST_LEVELS_OF_STRATA = 12
_CELLS_IN_A_BLOCK = 1 << 13


@dataclass(frozen=True, eq=False)
class Response:
    """The outcome of each row, and how the rows count as evidence."""

    values: Ratios  # 0 or 1 if the outcome is binary. None of them is NaN.
    is_binary: bool
    weights: Ratios | None = None  # Sampling weights with a mean of 1.
    units: Indices | None = None  # Each row's customer, patient or case, numbered from 0.

    @property
    def size(self) -> int:
        return len(self.values)

    @cached_property
    def mean(self) -> float:
        return self.average(self.values)

    @cached_property
    def standard_deviation(self) -> float:
        return float(np.sqrt(self.average((self.values - self.mean) ** 2)))

    def weighted(self, figures: Ratios) -> Ratios:
        """Each row's figure times its sampling weight."""
        return figures if self.weights is None else figures * self.weights

    def average(self, figures: Ratios, rows: Selection = slice(None)) -> float:
        """The weighted mean of a figure over some rows."""
        return float(np.average(figures[rows], weights=None if self.weights is None else self.weights[rows]))


@dataclass(frozen=True, eq=False)
class Predictor:
    """One term of a regression. Each row has a level, and each level has a value in each design column.

    Without a `basis` the term is a factor: it has one indicator column for each level above 0.
    """

    levels: Indices | Flags
    level_count: int = 2
    basis: Ratios | None = None  # A line for each design column, and a place in it for each level.

    @property
    def width(self) -> int:
        """The number of design columns."""
        return self.level_count - 1 if self.basis is None else len(self.basis)

    def columns(self, rows: Selection) -> Ratios | Flags:
        """The design columns at some rows, a line for each column."""
        levels = self.levels[rows]
        if self.basis is None:
            return levels == np.arange(1, self.level_count)[:, None]
        return self.basis.take(levels, axis=1)


class CellDesign(NamedTuple):
    """A design matrix over cells. Each stratum has an intercept, and the cells are sorted by stratum."""

    columns: Ratios  # A line for each coefficient other than the intercepts, and a place for each cell.
    stratum_starts: Counts = np.zeros(1, np.int64)  # The first cell of each stratum.

    def stratum_sums(self, figures: Ratios) -> Ratios:
        return np.add.reduceat(figures, self.stratum_starts, axis=-1)

    def block_sums(self, cells: slice, weights: Ratios) -> Ratios:
        """The weighted sum of each column in each stratum, over a run of the cells."""
        lines = self.columns[:, cells]
        if len(self.stratum_starts) == 1:
            return (lines @ weights)[:, None]
        first, end = self.stratum_starts.searchsorted([cells.start + 1, cells.stop])
        sums = np.zeros((len(lines), len(self.stratum_starts)))
        starts = np.maximum(self.stratum_starts[first - 1 : end] - cells.start, 0)
        sums[:, first - 1 : end] = np.add.reduceat(lines * weights, starts, axis=1)
        return sums

    def intercepts(self, coefficients: Ratios) -> Ratios:
        """The intercept of each cell, or the one that all share. The intercepts come first in β."""
        strata = len(self.stratum_starts)
        if strata == 1:
            return coefficients[:1]
        return np.repeat(coefficients[:strata], np.diff(self.stratum_starts, append=self.columns.shape[1]))

    def times(self, coefficients: Ratios) -> Ratios:
        """Xβ for each cell."""
        return self.intercepts(coefficients) + coefficients[len(self.stratum_starts) :] @ self.columns

    def transposed_times(self, figures: Ratios) -> Ratios:
        """X'v for a figure v of each cell."""
        return np.concatenate([self.stratum_sums(figures), self.columns @ figures])


class InformationMatrix:
    """X'WX + λI, ready to solve equations.

    The block of the intercepts is diagonal, so it is eliminated first (the Schur complement). A factor with
    thousands of levels then costs no more than one intercept.
    """

    def __init__(self, diagonal: Ratios, border: Ratios, products: Ratios, ridge: float) -> None:
        """The blocks of X'WX: intercepts by intercepts, columns by intercepts, and columns by columns."""
        self._diagonal, self._border = diagonal + ridge, border
        self.complement: Ratios = products - (border / self._diagonal) @ border.T
        self.complement.flat[:: len(products) + 1] += ridge

    def solve(self, right_side: Ratios) -> Ratios:
        """The vector b for which (X'WX + λI) b is `right_side`."""
        upper, lower = right_side[: len(self._diagonal)], right_side[len(self._diagonal) :]
        slopes = np.linalg.solve(self.complement, lower - self._border @ (upper / self._diagonal))
        return np.concatenate([(upper - slopes @ self._border) / self._diagonal, slopes])


class CellSums(NamedTuple):
    """All that a fit needs to know of the outcome."""

    weights: Ratios  # The rows of each cell, or the sum of their sampling weights.
    totals: Ratios  # The weighted sum of the outcome in each cell.
    is_binary: bool = True
    squares: float = 0.0  # For a number, the weighted sum of its squares over all rows.


class CellFit(NamedTuple):
    """The maximum of the penalised likelihood."""

    coefficients: Ratios  # The intercepts, and then one for each design column.
    linear: Ratios  # η for each cell.
    deviance: float  # For a number, the residual sum of squares.
    information: InformationMatrix


def sums_by(keys: Indices, figures: NDArray[np.floating] | None, key_count: int = 0) -> Ratios:
    """The sum of the figures that have each key. Without figures, the number of them."""
    return np.bincount(keys, figures, key_count).astype(np.float64, copy=False)


def logistic(linear: Ratios) -> Ratios:
    """The rate that has these log odds."""
    return 1 / (1 + np.exp(-np.maximum(linear, -700)))


def fit_cells(
    design: CellDesign, sums: CellSums, offset: Ratios | float = 0.0, start: Ratios | None = None
) -> CellFit:
    """Fit η = offset + Xβ. A `start` near the answer saves iterations of a logistic fit."""
    zeros = np.zeros(len(design.stratum_starts) + len(design.columns))
    if sums.is_binary:
        return _reweighted_least_squares(design, sums, offset, zeros if start is None else start)
    # The deviance of a number is quadratic, so one Newton step reaches its minimum.
    _, gradient, information = _derivatives(design, sums, offset, zeros)
    coefficients = information.solve(gradient)
    linear = offset + design.times(coefficients)
    residual_squares = sums.squares - float(linear @ (2 * sums.totals - sums.weights * linear))
    # A perfect fit leaves only rounding error, in which no pattern should be sought.
    return CellFit(coefficients, linear, max(residual_squares, 1e-9 * sums.squares, 1e-300), information)


def _reweighted_least_squares(
    design: CellDesign, sums: CellSums, offset: Ratios | float, coefficients: Ratios
) -> CellFit:
    """Logistic regression by iteratively reweighted least squares (IRLS; Nelder and Wedderburn, 1972).

    Each Newton step d solves (X'WX + λI) d = X'(y - μ) - λβ, where W = μ(1 - μ). A step is halved until it
    lowers the deviance. The Newton decrement, gradient·d, is what a step gains, with an error of about that
    times the length of the step. Once this error is small, the last step is taken without a check.
    """
    deviance, gradient, information = _derivatives(design, sums, offset, coefficients)
    for _ in range(_MOST_ITERATIONS):
        step = information.solve(gradient)
        newton_decrement, length = float(gradient @ step), float(np.abs(step).max())
        if newton_decrement * length < _DEVIANCE_TOLERANCE and length < _LONGEST_LAST_STEP:
            coefficients, deviance = coefficients + step, deviance - newton_decrement
            break
        step *= min(1.0, _LONGEST_STEP / length)
        while (after := _derivatives(design, sums, offset, coefficients + step))[0] > deviance + 1e-6:
            step /= 2
        coefficients, (deviance, gradient, information) = coefficients + step, after
    return CellFit(coefficients, offset + design.times(coefficients), deviance, information)


def _derivatives(
    design: CellDesign, sums: CellSums, offset: Ratios | float, coefficients: Ratios
) -> tuple[float, Ratios, InformationMatrix]:
    """The penalised logistic deviance at β, the gradient X'(y - μ) - λβ, and the information X'WX + λI.

    All three come from one pass over each block of cells, while it is in the processor's cache.
    """
    starts, size = design.stratum_starts, len(sums.weights)
    slopes, ridge = coefficients[len(starts) :], _LOGISTIC_RIDGE if sums.is_binary else _LINEAR_RIDGE
    fixed = np.empty(size)
    fixed[:] = offset + design.intercepts(coefficients)
    weights, residuals = np.empty(size), np.empty(size)

    def in_block(cells: slice) -> tuple[float, Ratios, Ratios, Ratios]:
        columns, rows, totals = design.columns[:, cells], sums.weights[cells], sums.totals[cells]
        linear, deviance = fixed[cells] + slopes @ columns, 0.0
        if sums.is_binary:
            rates = logistic(linear)
            # The deviance is -2 Σ [y log μ + (1 - y) log(1 - μ)], and log(1 - μ) = log μ - η.
            deviance = 2 * float((rows - totals) @ linear - rows @ np.log(rates))
            weights[cells], residuals[cells] = rows * rates * (1 - rates), totals - rows * rates
        else:
            weights[cells], residuals[cells] = rows, totals - rows * linear
        scaled = columns * np.sqrt(weights[cells])  # BLAS finds AA' in half the time of AB'.
        border = design.block_sums(cells, weights[cells])
        return deviance, columns @ residuals[cells], scaled @ scaled.T, border

    blocks = batches(size, _CELLS_IN_A_BLOCK)
    parts = run_tasks(in_block, blocks, "Fitting")
    deviance, scores, products, border = (reduce(add, terms) for terms in zip(*parts, strict=True))
    gradient = np.concatenate([design.stratum_sums(residuals), scores]) - ridge * coefficients
    information = InformationMatrix(design.stratum_sums(weights), border, products, ridge)
    return deviance + ridge * float(coefficients @ coefficients), gradient, information


def number_cells(predictors: Sequence[Predictor], size: int) -> tuple[Counts, Counts]:
    """The cell of each row, and one row of each cell. Cells are sorted by the first predictor's level."""
    keys, key_count = np.zeros(size, np.int64), 1
    for predictor in predictors:
        if key_count * predictor.level_count >= 2**62:
            keys, key_count = _renumbered(keys, key_count)
        keys *= predictor.level_count
        keys += predictor.levels
        key_count *= predictor.level_count
    cells, cell_count = _renumbered(keys, key_count)
    examples = np.empty(cell_count, np.int64)
    examples[cells] = np.arange(size)
    return cells, examples


def _renumbered(keys: Counts, key_count: int) -> tuple[Counts, int]:
    """The rank of each key among those that occur, and how many occur."""
    if key_count > 4 * len(keys):
        distinct, ranks = np.unique(keys, return_inverse=True)
        return ranks, len(distinct)
    occurs = np.zeros(key_count, np.bool_)
    occurs[keys] = True
    return (np.cumsum(occurs) - 1)[keys], int(np.count_nonzero(occurs))


@dataclass(frozen=True, eq=False)
class RegressionFit:
    """A regression that has been fitted to rows. `regress` makes one."""

    response: Response
    strata: Predictor | None  # A wide factor, whose levels each have an intercept.
    predictors: tuple[Predictor, ...]  # The others, in the order of their design columns.
    cells: Counts  # The cell of each row.
    examples: Counts  # One row of each cell.
    sums: CellSums  # A number is measured from its mean, which keeps its sum of squares precise.
    solution: CellFit

    @cached_property
    def linear(self) -> Ratios:
        """The linear predictor η of each row."""
        return self.solution.linear[self.cells] + self._origin

    @cached_property
    def expected(self) -> Ratios:
        """The fitted rate or mean μ of each row."""
        return logistic(self.solution.linear)[self.cells] if self.response.is_binary else self.linear

    @cached_property
    def variances(self) -> Ratios:
        """The variance of each row's outcome under the model."""
        if self.response.is_binary:
            return self.expected * (1 - self.expected)
        return np.full(self.response.size, self.dispersion)

    @property
    def dispersion(self) -> float:
        """The residual variance of a number, or 1 for a yes-or-no outcome."""
        return 1.0 if self.response.is_binary else self.solution.deviance / self.residual_degrees

    @property
    def residual_degrees(self) -> int:
        """The degrees of freedom that the fit leaves."""
        return max(1, self.response.size - len(self.solution.coefficients))

    @property
    def intercept(self) -> float:
        """The intercept that all rows share. With strata, each one's own is among `level_effects`."""
        return self._origin + (0.0 if self.strata else float(self.solution.coefficients[0]))

    @cached_property
    def coefficients(self) -> dict[Predictor | None, Ratios]:
        """The coefficients of each predictor's columns. The intercepts are under the key `strata`."""
        widths = [predictor.width for predictor in self.predictors]
        ends = len(self.solution.coefficients) - sum(widths) + np.cumsum([0, *widths])
        parts = np.split(self.solution.coefficients, ends[:-1])
        return dict(zip([self.strata, *self.predictors], parts, strict=True))

    def level_effects(self, predictor: Predictor) -> Ratios:
        """What each level of one of the predictors adds to η."""
        coefficients = self.coefficients[predictor]
        if predictor is self.strata:
            effects = np.zeros(predictor.level_count)
            effects[np.unique(predictor.levels[self.examples])] = coefficients
            return effects
        return np.append(0.0, coefficients) if predictor.basis is None else coefficients @ predictor.basis

    def expected_without(self, predictor: Predictor) -> Ratios:
        """The rate or mean of each row with one term switched off, and the other coefficients as they are."""
        linear = self.linear - self.level_effects(predictor).take(predictor.levels)
        return logistic(linear) if self.response.is_binary else linear

    def adding(self, predictor: Predictor) -> "RegressionFit":
        """The fit with one more predictor, whose columns come last."""
        cells, examples = self.cells, self.examples
        if len(examples) < len(cells):
            cells, examples = number_cells([Predictor(cells, len(examples)), predictor], len(cells))
        return _fit_rows(self.response, self.strata, (*self.predictors, predictor), cells, examples, self)

    def design(self) -> CellDesign:
        """The design matrix. It is large, so it is built when needed and not kept."""
        return _design(self.strata, self.predictors, self.examples)

    @property
    def _origin(self) -> float:
        return 0.0 if self.response.is_binary else self.response.mean


def regress(
    response: Response, predictors: Sequence[Predictor] = (), start: RegressionFit | None = None
) -> RegressionFit:
    """Fit the response to an intercept and some predictors. `start` is a fit that shares most of them."""
    factors = [each for each in predictors if each.basis is None]
    widest = max(factors, key=lambda factor: factor.level_count, default=None)
    strata = widest if widest and widest.level_count >= _LEAST_LEVELS_OF_STRATA else None
    others = tuple(each for each in predictors if each is not strata)
    if start and not strata and 2 * len(start.examples) > response.size:
        cells = examples = np.arange(response.size)  # Few rows would share a cell, so each gets its own.
    else:
        cells, examples = number_cells([strata, *others] if strata else others, response.size)
    return _fit_rows(response, strata, others, cells, examples, start)


def _design(strata: Predictor | None, predictors: Sequence[Predictor], examples: Counts) -> CellDesign:
    ends = np.cumsum([0, *(predictor.width for predictor in predictors)]).tolist()
    columns = np.empty((ends[-1], len(examples)))

    def fill(cells: slice) -> None:
        for predictor, (first, end) in zip(predictors, pairwise(ends), strict=True):
            columns[first:end, cells] = predictor.columns(examples[cells])

    run_tasks(fill, batches(len(examples), 2 * _CELLS_IN_A_BLOCK), "Fitting")
    if strata is None:
        return CellDesign(columns)
    return CellDesign(columns, np.flatnonzero(np.diff(strata.levels[examples].astype(np.int64), prepend=-1)))


def _fit_rows(
    response: Response,
    strata: Predictor | None,
    predictors: tuple[Predictor, ...],
    cells: Counts,
    examples: Counts,
    start: RegressionFit | None,
) -> RegressionFit:
    values = response.values if response.is_binary else response.values - response.mean
    weighted = response.weighted(values)
    weights = sums_by(cells, response.weights)
    sums = CellSums(weights, sums_by(cells, weighted), response.is_binary, float(weighted @ values))
    design = _design(strata, predictors, examples)
    earlier = start.coefficients if start and start.strata is strata else {}
    guesses = [earlier.get(strata, np.zeros(len(design.stratum_starts)))]
    guesses += [earlier[each] if each in earlier else _first_guess(each, start) for each in predictors]
    solution = fit_cells(design, sums, start=np.concatenate(guesses))
    return RegressionFit(response, strata, predictors, cells, examples, sums, solution)


def _first_guess(predictor: Predictor, start: RegressionFit | None) -> Ratios:
    """Where the coefficients of a new predictor start. That of a group starts at its plain log odds ratio."""
    if start is None or not start.response.is_binary or predictor.levels.dtype != np.bool_:
        return np.zeros(predictor.width)
    rows = np.flatnonzero(predictor.levels)
    cases, expected = start.response.values[rows].sum(), start.expected[rows].sum()
    odds = [(count + 0.5) / (len(rows) - count + 0.5) for count in (cases, expected)]
    return np.log([odds[0] / odds[1]])
