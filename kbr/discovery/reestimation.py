"""The effect of a saved finding, estimated afresh in other data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item
from kbr.discovery.controls import parse_formula, regressor_of
from kbr.discovery.effects import AddedEffect
from kbr.discovery.glm import Predictor, regress
from kbr.discovery.table import FeatureTable


class Reestimate(NamedTuple):
    """The figures of the outcome itself, in the rows that hold a finding's conditions."""

    rows: int
    total: float  # The cases, or the sum of a number, without weights.
    observed: float  # The rate or the mean.
    expected: float  # That of like rows without the finding.
    effect: AddedEffect  # It has the log odds ratio or the shift, its standard error, and the evidence.


def reestimate(
    table: FeatureTable, conditions: Sequence[Item], outcome: Item, formula: str
) -> Reestimate | None:
    """Fit a finding's `adjusted_for` formula and its own term. Rows with a blank outcome are left out.

    The result is None if the data lack the outcome, or if no row or every row holds the conditions.
    """
    if (values := table.outcome_values(outcome)) is None:
        return None
    is_known = ~np.isnan(values)
    table, values = table.take(is_known), values[is_known]
    inside = table.holding_all(conditions)
    if inside.all() or not inside.any():
        return None
    response = table.response(values, is_binary=not outcome.is_wildcard)
    controls = [regressor_of(control, table, outcome).predictor for control in parse_formula(formula)]
    effect = AddedEffect(regress(response, controls), Predictor(inside))
    expected = response.average(effect.fit.expected_without(effect.predictor), inside)
    observed = response.average(values, inside)
    return Reestimate(int(inside.sum()), float(values[inside].sum()), observed, expected, effect)
