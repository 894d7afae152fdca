"""The regression that says what to expect: of the outcome on the controls and on some findings."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from kbr.discovery.controls import MOST_KNOTS, Regressor, feature_regressor
from kbr.discovery.effects import AddedEffect
from kbr.discovery.features import Feature
from kbr.discovery.fitted import GroupTerm
from kbr.discovery.glm import Predictor, RegressionFit, Response, regress
from kbr.discovery.outcome.subgroups import Subgroup

_CASES_FOR_A_KNOT = 60
_LEAST_ROWS_OF_A_VALUE = 20  # For it to have a coefficient of its own, where a finding stands for its column.


class Expectation:
    """It fits the outcome for any set of findings. Each fit starts from the last, which saves iterations."""

    def __init__(self, response: Response, controls: Sequence[Predictor], known: Collection[Feature]) -> None:
        """`known` has the features whose whole effect is among the `controls`."""
        self.response, self._controls, self._known = response, controls, known
        self._regressors: dict[Subgroup | Feature, Regressor] = {}
        self._last: tuple[list[Predictor], RegressionFit] | None = None
        rarer_share = min(response.mean, 1 - response.mean) if response.is_binary else 0.5
        self._knots = min(MOST_KNOTS, 2 + int(rarer_share * response.size / _CASES_FOR_A_KNOT))

    def fit(self, findings: Iterable[Subgroup]) -> RegressionFit:
        """The regression on the controls and these findings."""
        predictors = [*self._controls, *(self.regressor(term).predictor for term in terms_of(findings))]
        if self._last is None or self._last[0] != predictors:
            self._last = predictors, regress(self.response, predictors, start=self._last and self._last[1])
        return self._last[1]

    def effect(self, subgroup: Subgroup, base: RegressionFit) -> AddedEffect:
        """What the rows of a group add to a fit."""
        return AddedEffect(base, self.regressor(subgroup).predictor)

    def settled(self, findings: Iterable[Subgroup]) -> set[Feature]:
        """The features whose whole effect is in the regression with these findings."""
        return {*self._known, *(subgroup.features[0] for subgroup in findings if subgroup.is_single)}

    def regressor(self, term: Subgroup | Feature) -> Regressor:
        """The indicator of a group, or the curve or the factor of a feature."""
        if term not in self._regressors:
            if isinstance(term, Subgroup):
                self._regressors[term] = _group_regressor(term)
            else:
                self._regressors[term] = feature_regressor(term, self._knots, _LEAST_ROWS_OF_A_VALUE)
        return self._regressors[term]


def terms_of(findings: Iterable[Subgroup]) -> list[Subgroup | Feature]:
    """The terms of some findings in the regression. A finding on one feature stands for all of it."""
    terms: list[Subgroup | Feature] = []
    for subgroup in findings:
        terms.append(subgroup)
        if subgroup.is_single and np.count_nonzero(subgroup.features[0].level_rows) > 2:
            terms.append(subgroup.features[0])
    return list(dict.fromkeys(terms))


def _group_regressor(subgroup: Subgroup) -> Regressor:
    return Regressor(
        Predictor(subgroup.rows()), lambda effects: [GroupTerm(subgroup.items, float(effects[1]))]
    )
