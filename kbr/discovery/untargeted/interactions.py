"""The last test of a longer rule: whether it adds to a regression on its separate conditions."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kbr.discovery.controls import Control, JointControl, regressor_of
from kbr.discovery.effects import AddedEffect
from kbr.discovery.features import NumberFeature, Selector, rows_of
from kbr.discovery.glm import Predictor, Response, regress
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.variables import Variables


class RegressionTest(NamedTuple):
    """What a rule adds to a logistic regression of its conclusion. The figures are of the rule as written."""

    controls: tuple[Control, ...]
    evidence: float  # Negative if the opposite holds.
    log_odds: float
    standard_error: float
    observed: float
    expected: float  # With the rule's own term switched off.


class Regressions:
    """It tests rules by the regression that a search for an outcome uses, and keeps the results."""

    def __init__(self, variables: Variables) -> None:
        self._variables, self._table = variables, variables.table
        self.test = cache(self._test)

    def _test(self, rule: Candidate, allowed_for: tuple[Control, ...]) -> RegressionTest:
        """Allow for some controls, and for each part of a longer rule."""
        table, controls = self._table, tuple(dict.fromkeys((*_parts_of(rule.conditions), *allowed_for)))
        is_filled = np.ones(table.size, np.bool_)
        for feature in rule.features & self._variables.blanks.keys():
            is_filled &= ~self._variables.blanks[feature]
        rows = slice(None) if is_filled.all() else np.flatnonzero(is_filled)

        whole = table.response(rule.conclusion.rows() != rule.negated, is_binary=True)
        weights = None if whole.weights is None else whole.weights[rows]
        units = None if whole.units is None else whole.units[rows]
        response = Response(whole.values[rows].astype(np.float64), True, weights, units)
        predictors = (regressor_of(control, table, rule.conclusion.item).predictor for control in controls)
        base = regress(
            response, [Predictor(each.levels[rows], each.level_count, each.basis) for each in predictors]
        )
        inside = rows_of(rule.conditions, table.size)[rows]
        effect = AddedEffect(base, Predictor(inside))
        expected = response.average(effect.fit.expected_without(effect.predictor), inside)
        evidence = float(np.copysign(effect.likelihood_ratio / effect.design_effect, effect.coefficient))
        observed = response.average(response.values, inside)
        return RegressionTest(
            controls, evidence, effect.coefficient, effect.standard_error, observed, expected
        )


def _parts_of(conditions: Sequence[Selector]) -> Iterator[Control]:
    """The whole feature of each condition, and each smaller set of the conditions. A lone one has none."""
    for condition in conditions if len(conditions) > 1 else ():
        yield JointControl((condition.feature.pattern,))
        if isinstance(condition.feature, NumberFeature):
            yield JointControl((condition.item,))  # A smooth curve would miss a step at the cut.
    for size in range(2, len(conditions)):
        for subset in combinations(conditions, size):
            yield JointControl(tuple(condition.item for condition in subset))
