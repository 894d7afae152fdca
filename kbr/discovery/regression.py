"""Logistic regression on counted cells, and the test of one more predictor."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from kbr.discovery.newton import Fit, Likelihood
from kbr.runtime.arrays import Counts, Flags, Ratios

_VARIANCE_OF_NO_ESTIMATE = 12.0  # of a coefficient that no row holds in place
_MOST_LEVELS = 200  # of a predictor other than the widest. Its rarer levels count as one


class Effect(NamedTuple):
    """What adding a predictor does to a regression."""

    odds_ratio: float  # infinite where the predictor leaves no exception
    evidence: float  # the likelihood-ratio statistic

    @property
    def p_value(self) -> float:
        """One-sided, for a rise."""
        return math.erfc(math.copysign(math.sqrt(self.evidence / 2), self.odds_ratio - 1)) / 2


NO_EFFECT = Effect(1.0, 0.0)


class Regression:
    """The rate of `hits` among `rows`, from categorical predictors and from numeric `covariates`."""

    def __init__(
        self, predictors: Sequence[Counts], covariates: Sequence[Ratios], hits: Ratios, rows: Ratios
    ) -> None:
        self._predictors = predictors or [np.zeros(len(rows), np.int64)]
        self._hits, self._rows, self._cells = hits, rows, _informative(self._predictors, hits, rows)
        self._covariates = [covariate[self._cells] for covariate in covariates]

    @cached_property
    def expected_hits(self) -> Ratios:
        """In each cell."""
        expected = self._hits.copy()
        if len(self._cells):
            expected[self._cells] = self._rows[self._cells] * self._fit.rates[0]
        return expected

    def leaves_room(self, flags: Flags) -> bool:
        """Whether `flags` tell apart any cells that the predictors leave uncertain. This needs no fit."""
        return np.count_nonzero(flags[self._cells]) not in (0, len(self._cells))

    @cached_property
    def _likelihood(self) -> Callable[[Sequence[Ratios | Flags]], Likelihood]:
        hits, rows = self._hits[self._cells], self._rows[self._cells]
        levels = (_ranked(codes[self._cells], rows) for codes in self._predictors)
        *others, widest = sorted(levels, key=np.ndarray.max)
        factors = [widest, *(np.minimum(codes, _MOST_LEVELS) for codes in others)]
        return partial(Likelihood, hits[None], rows[None], factors)

    @cached_property
    def _fit(self) -> Fit:
        return self._likelihood(self._covariates).maximised()

    def effect_of(self, flags: Flags, needed: float = -math.inf) -> Effect | None:
        """Of one more predictor, true in the cells flagged. None once `needed` evidence is out of reach."""
        if not self.leaves_room(flags):
            return NO_EFFECT
        after = self._likelihood([*self._covariates, flags[self._cells]]).maximised(self._fit, needed)
        if after.falls_short:
            return None
        evidence, slope = max(0.0, 2 * (self._fit.loss - after.loss).item()), after.coefficients[0, -1]
        if np.linalg.inv(after.curvature)[0, -1, -1] < _VARIANCE_OF_NO_ESTIMATE:
            return Effect(math.exp(slope), evidence)
        # Either the others already say what it says, or it decides the outcome.
        return Effect(math.inf if slope > 0 else 0.0, evidence) if evidence > 0.1 else NO_EFFECT


def _informative(predictors: Sequence[Counts], hits: Ratios, rows: Ratios) -> Counts:
    """The cells outside every level that always hits or never does. Such a level is fitted exactly."""
    cells = np.arange(len(rows))
    while True:
        is_mixed = np.ones(len(cells), np.bool_)
        for codes in predictors:
            is_mixed &= (np.bincount(codes, hits) * np.bincount(codes, rows - hits) > 0)[codes]
        if is_mixed.all():
            return cells
        cells, hits, rows = cells[is_mixed], hits[is_mixed], rows[is_mixed]
        predictors = [codes[is_mixed] for codes in predictors]


def _ranked(codes: Counts, rows: Ratios) -> Counts:
    """The levels renumbered from the commonest on."""
    return (-np.bincount(codes, rows)).argsort(kind="stable").argsort()[codes]
