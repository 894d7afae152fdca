"""The test of one more predictor in a regression, made safe for units, weights and small counts.

*Evidence* is a chi-squared statistic. It starts as the likelihood ratio of the two fits, and is then cut down
wherever the model's assumptions would overstate it:

- Rows of one unit are alike, sampling weights are uneven, and a number may vary more in some rows than in
  others. The likelihood ratio is divided by the design effect, which is the sandwich variance over the
  model's variance (Liang and Zeger, 1986; Rao and Scott, 1981).
- A few units cannot prove much, however many rows they have. The evidence is at most the robust score
  statistic, which never exceeds the number of units. Thin strata, such as matched pairs, inflate a
  likelihood ratio, and are taken as units for this.
- The chi-squared approximation fails for small counts and long tails. The evidence is at most that of an
  exact conditional test for a yes-or-no outcome, or of a bound on the permutation test for a number.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from kbr.discovery.glm import CellDesign, Predictor, RegressionFit, sums_by
from kbr.runtime.arrays import Counts, Flags, Indices, Ratios

_LEAST_INFORMATION = 0.03  # A design column with less only repeats what the other predictors say.
_LARGEST_SMALL_COUNT = 50
_LARGEST_SMALL_GROUP = 2000  # Of a number's rows.
_LOG_ODDS_IN_A_BAND = 0.5
_LEAST_ROWS_OF_A_STRATUM = 20
_SMALLEST_P = 1e-300


def evidence_for(p_value: float) -> float:
    """The chi-squared statistic on one degree of freedom that has this two-sided p-value."""
    return NormalDist().inv_cdf(min(max(p_value, _SMALLEST_P), 1.0) / 2) ** 2


def p_value_of(evidence: float) -> float:
    """The two-sided p-value of a chi-squared statistic on one degree of freedom."""
    return math.erfc(math.sqrt(evidence / 2))


def is_thin(factor: Predictor) -> bool:
    """Whether a factor has so few rows for each level that their coefficients bias a likelihood ratio."""
    return factor.basis is None and factor.level_count > max(
        10, len(factor.levels) / _LEAST_ROWS_OF_A_STRATUM
    )


@dataclass(frozen=True, eq=False)
class AddedEffect:
    """What one predictor adds to a fit. Each figure is computed when it is first asked for."""

    base: RegressionFit
    predictor: Predictor

    @cached_property
    def fit(self) -> RegressionFit:
        """The regression with the predictor."""
        return self.base.adding(self.predictor)

    @property
    def coefficient(self) -> float:
        """The log odds ratio, or the shift in the mean, of a predictor with one column."""
        return float(self.fit.solution.coefficients[-1])

    @property
    def standard_error(self) -> float:
        """The standard error of `coefficient`. It is finite even for a group without exceptions."""
        variance = np.linalg.inv(self.fit.solution.information.complement)[-1, -1]
        return math.sqrt(variance * self.fit.dispersion * self.design_effect)

    @cached_property
    def likelihood_ratio(self) -> float:
        """Twice the gain in log likelihood, as if the model's assumptions held."""
        before, after = self.base.solution.deviance, self.fit.solution.deviance
        if self.base.response.is_binary:
            return max(0.0, before - after)
        return max(0.0, self.fit.residual_degrees * math.log(before / after))

    @property
    def degrees_of_freedom(self) -> int:
        """How many of the predictor's columns say something that the base fit cannot."""
        return len(self._contrasts)

    @cached_property
    def evidence(self) -> float:
        """A chi-squared statistic on `degrees_of_freedom`, with the safeguards of this module."""
        response, evidence = self.base.response, self.likelihood_ratio / self.design_effect
        if response.units is not None and self.degrees_of_freedom:
            evidence = min(evidence, self._robust_score(response.units))
        if (strata := self.base.strata) and is_thin(strata) and self.degrees_of_freedom:
            evidence = min(evidence, self._robust_score(strata.levels.astype(np.int64)))
        if self.predictor.level_count == 2:
            small_sample_test = _exact_evidence if response.is_binary else _permutation_evidence
            evidence = min(
                evidence, small_sample_test(self.base, self.predictor.levels > 0, self.coefficient)
            )
        return evidence

    @property
    def p_value(self) -> float:
        """The two-sided p-value of the evidence."""
        if self.predictor.width == 1:
            return p_value_of(self.evidence)
        from scipy.special import chdtrc  # SciPy is slow to import, and one column does not need it.

        return float(chdtrc(self.degrees_of_freedom, self.evidence)) if self.degrees_of_freedom else 1.0

    @cached_property
    def design_effect(self) -> float:
        """How many times the true variance of the effect exceeds the model's. It is at least 1.

        The sandwich estimate is too small where a group has few units or few cases, so the variance under
        one correlation for all units (Kish, 1965) is a floor for it.
        """
        response = self.base.response
        if response.is_binary and response.units is None and response.weights is None:
            return 1.0
        if not self.degrees_of_freedom:
            return 1.0
        residuals = response.weighted(response.values - self.fit.expected)
        sandwich = np.mean([self._squared_unit_sums(each * residuals) for each in self._row_contrasts()])
        return max(1.0, float(sandwich) / self.fit.dispersion, self._exchangeable_variance())

    def _exchangeable_variance(self) -> float:
        """The variance of a score if any two rows of one unit have the same correlation ρ."""
        base, response = self.base, self.base.response
        spreads = response.weighted(np.sqrt(base.variances / base.dispersion))
        residuals = response.weighted(response.values - self.fit.expected) / math.sqrt(self.fit.dispersion)
        correlation = 0.0
        if (possible := self._products_within_units(spreads)) > 1e-9:
            correlation = min(1.0, max(0.0, self._products_within_units(residuals) / possible))
        scores = (contrast * spreads for contrast in self._row_contrasts())
        variances = [each @ each + correlation * self._products_within_units(each) for each in scores]
        return float(np.mean(variances))

    def _robust_score(self, units: Indices) -> float:
        """The sum over the contrasts of U² / Σ u², where u is one unit's part of the score U."""
        response = self.base.response
        residuals = response.weighted(response.values - self.base.expected)
        scores = (contrast * residuals for contrast in self._row_contrasts())
        by_unit = (sums_by(units, each) for each in scores)
        return sum(float(each.sum()) ** 2 / (float(each @ each) or math.inf) for each in by_unit)

    def _squared_unit_sums(self, figures: Ratios) -> float:
        units = self.base.response.units
        sums = figures if units is None else np.bincount(units, figures)
        return float(sums @ sums)

    def _products_within_units(self, figures: Ratios) -> float:
        """The sum of the products of the figures of two different rows of one unit."""
        return self._squared_unit_sums(figures) - float(figures @ figures)

    def _row_contrasts(self) -> Iterator[Ratios]:
        return (contrast[self.fit.cells] for contrast in self._contrasts)

    @cached_property
    def _contrasts(self) -> Ratios:
        """The part of the predictor's columns that the base fit cannot express, a line for each, by cell.

        These are the residuals of a weighted regression of each column on the base's design. They are then
        rotated and scaled, so that their scores are uncorrelated and have variance 1 under the model.
        """
        base, examples = self.base, self.fit.examples
        design, parents = base.design(), base.cells[examples]
        weights = self.fit.sums.weights * base.variances[examples] / base.dispersion
        columns = self.predictor.columns(examples).astype(np.float64)
        least_information = min(_LEAST_INFORMATION, 0.1 * (columns**2 @ weights).max(initial=0))
        for column in columns:
            products = design.transposed_times(sums_by(parents, column * weights))
            column -= design.times(base.solution.information.solve(products))[parents]
        information, directions = np.linalg.eigh((columns * weights) @ columns.T)
        is_new = information > least_information
        return (directions[:, is_new] / np.sqrt(information[is_new])).T @ columns


class ScoreTest:
    """Quick figures for a group of rows that need no new fit (Rao's score test)."""

    def __init__(self, fit: RegressionFit) -> None:
        self._fit = fit

    def understatement(self, rows: Flags) -> float:
        """How many times the residuals understate a group's evidence, since the fit has taken up some.

        With z for the group's indicator, the variance of its score is z'Wz - z'WX (X'WX)⁻¹ X'Wz. The result
        is what that would be with only an intercept in X, over what it is.
        """
        weights = sums_by(self._fit.cells[rows], self._weights[rows], len(self._fit.examples))
        own, products = float(weights.sum()), self._design.transposed_times(weights)
        variance = own - float(products @ self._fit.solution.information.solve(products))
        return (
            own * (1 - own / self._weights.sum()) / variance
            if variance > min(_LEAST_INFORMATION, 0.3 * own)
            else 0.0
        )

    def robust_evidence(self, rows: Flags) -> float:
        """U² / Σ u², where u is one unit's part of the group's score U."""
        response = self._fit.response
        assert response.units is not None
        centred = rows - np.average(rows, weights=self._weights)
        scores = sums_by(response.units, centred * response.weighted(response.values - self._fit.expected))
        return float(scores.sum() ** 2 / (scores @ scores + 1e-300)) * self.understatement(rows)

    @cached_property
    def _weights(self) -> Ratios:
        return self._fit.response.weighted(self._fit.variances / self._fit.dispersion)

    @cached_property
    def _design(self) -> CellDesign:
        return self._fit.design()


def _exact_evidence(base: RegressionFit, inside: Flags, direction: float) -> float:
    """The evidence of the exact conditional test of a group (Birch, 1964). It is infinite for large counts.

    Rows with nearly the same expected rate form a band. Given each band's cases, those in the group follow a
    hypergeometric law, and the laws of the bands are convolved. With one band this is Fisher's exact test.
    The mid-p value (Lancaster, 1961) is used, since the plain one wastes much of the level on small counts.
    """
    is_case = base.response.values > 0
    rows, cases, hits = (
        np.count_nonzero(inside),
        np.count_nonzero(is_case),
        np.count_nonzero(is_case & inside),
    )
    expected = float(base.expected @ inside)
    others = len(inside) - rows
    if min(expected, rows - expected, cases - expected, others - cases + expected) > _LARGEST_SMALL_COUNT:
        return math.inf
    bands = np.floor(base.linear / _LOG_ODDS_IN_A_BAND).astype(np.int64)
    bands -= bands.min()
    tables = np.bincount(4 * bands + 2 * inside + is_case, minlength=4 * bands.max() + 4).reshape(-1, 4)
    law, least_hits = np.ones(1), 0
    for table in tables[tables[:, 2:].any(axis=1)]:
        least, probabilities = _hypergeometric(table)
        law, least_hits = np.convolve(law, probabilities), least_hits + least
    place = hits - least_hits
    if not 0 <= place < len(law):
        return math.inf
    beyond = law[place + 1 :] if direction > 0 else law[:place]
    p_value = 2 * float(beyond.sum()) + float(law[place])
    return evidence_for(p_value) if p_value > _SMALLEST_P else math.inf


def _hypergeometric(table: Counts) -> tuple[int, Ratios]:
    """The law of the last cell of a two-by-two table with its margins fixed.

    The result is the least count whose probability a float can hold, and the probabilities from there on.
    """
    size, rows, cases = int(table.sum()), int(table[2] + table[3]), int(table[1] + table[3])
    least = max(0, rows + cases - size)
    hits = np.arange(least, min(rows, cases), dtype=np.float64)
    ratios = (rows - hits) * (cases - hits) / ((hits + 1) * (size - rows - cases + hits + 1))
    logs = np.append(0.0, np.cumsum(np.log(ratios)))
    places = np.flatnonzero(logs - logs.max() > math.log(_SMALLEST_P))
    probabilities = np.exp(logs[places] - logs.max())
    return least + int(places[0]), probabilities / probabilities.sum()


def _permutation_evidence(base: RegressionFit, inside: Flags, direction: float) -> float:
    """The evidence that a group's residuals are no random draw from all. It is infinite for large groups.

    With K(t) = log mean exp(t e) over all residuals e, the chance that m of them sum to s or more is at most
    exp(-max_t (t s - m K(t))) (Chernoff's bound). Twice that exponent is a likelihood ratio which, unlike the
    normal one, knows how long the tails are. The smaller side is taken as the group.
    """
    if 2 * np.count_nonzero(inside) > len(inside):
        inside, direction = ~inside, -direction
    rows = np.count_nonzero(inside)
    if not 0 < rows <= _LARGEST_SMALL_GROUP:
        return math.inf
    residuals = math.copysign(1, direction) * (base.response.values - base.expected)
    residuals = (residuals - residuals.max()) / math.sqrt(base.dispersion)
    target, tilt, best = residuals[inside].mean(), 0.0, 0.0
    for _ in range(30):
        weights = np.exp(tilt * residuals)
        best = max(best, tilt * target - math.log(weights.mean()))
        mean = np.average(residuals, weights=weights)
        variance = np.average((residuals - mean) ** 2, weights=weights)
        if (target - mean) ** 2 * rows <= 0.01 * variance or variance < 1e-12:
            break
        tilt = max(0.0, tilt + min(1.0, max(-tilt / 2, (target - mean) / variance)))
    # The base fit has taken up a share of the group's effect, which the residuals therefore lack.
    shrinkage = abs(float((base.response.values - base.expected)[inside].mean()) / (direction or 1.0))
    return 2 * rows * best / min(1.0, max(shrinkage, 1e-3))
