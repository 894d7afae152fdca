"""Logistic regression on counted cells, and the test of one more predictor."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.discovery.newton import Likelihood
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
        self.expected_hits = hits.copy()  # in each cell
        predictors = predictors or [np.zeros(len(rows), np.int64)]
        self._cells = cells = _informative(predictors, hits, rows)
        if not len(cells):
            return
        widest, *others = sorted(
            (_ranked(codes[cells], rows[cells]) for codes in predictors), key=np.ndarray.max
        )[::-1]
        factors = [widest, *(np.minimum(levels, _MOST_LEVELS) for levels in others)]
        self._covariates = [covariate[cells] for covariate in covariates]
        self._likelihood = partial(Likelihood, hits[None, cells], rows[None, cells], factors)
        self._fit = self._likelihood(self._covariates).maximised()
        self.expected_hits[cells] = rows[cells] * self._fit.rates[0]

    def effect_of(self, flags: Flags, needed: float = -math.inf) -> Effect | None:
        """Of one more predictor, true in the cells flagged. None once `needed` evidence is out of reach."""
        added = flags[self._cells]
        if np.count_nonzero(added) in (0, added.size):
            return NO_EFFECT
        after = self._likelihood([*self._covariates, added]).maximised(self._fit, needed)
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
