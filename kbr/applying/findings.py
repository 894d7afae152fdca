"""The effects of findings, which come from a regression that allows for other columns."""

import math

import numpy as np
import pyarrow as pa

from kbr.applying.measurements import EFFECT_LEVEL, Effects, Measurement, critical_z
from kbr.core.arrow import arrow_array, arrow_ratios
from kbr.core.rules import RuleTable
from kbr.knowledge.statements import Knowledge
from kbr.runtime.arrays import Ratios


def is_findings(rules: RuleTable) -> bool:
    """Whether the rules came from `discover`, and say what each allows for."""
    columns = rules.imported.columns.column_names if rules.imported else []
    return "expected" in columns and "adjusted_for" in columns


@np.errstate(divide="ignore", invalid="ignore")
def with_saved_effects(plain: Measurement, saved: RuleTable) -> Measurement:
    """Put the adjusted odds ratios that findings were saved with in place of the plain ones.

    Findings of Parquet format 2 have no standard error. It follows from their p-value, as estimate / z.
    """
    estimate = np.log(_column(saved, "odds_ratio"))
    p_values = _column(saved, "p_value")
    z = np.array([critical_z(p) if 0 < p < 1 else math.nan for p in p_values.tolist()])
    error = _column(saved, "log_odds_error")
    error = np.where(np.isnan(error), np.fmax(estimate / z, plain.effects.error), error)
    expected = saved.measure("expected")
    return plain.adjusted(~np.isnan(expected), Effects(estimate, error, p_values < EFFECT_LEVEL), expected)


def with_refitted_effects(plain: Measurement, rules: RuleTable, knowledge: Knowledge) -> Measurement:
    """Fit the regression of each finding to `rules.data`, and put its effect in place of the plain one."""
    from kbr.discovery.expectation import refitted_effects
    from kbr.discovery.survey import derived_items

    derived = derived_items(knowledge, rules.vocabulary)
    expected, odds_ratio, z = refitted_effects(rules, _formulas(rules).to_pylist(), derived)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = np.log(odds_ratio)
        error = np.fmax(estimate / z, plain.effects.error)
    effects = Effects(estimate, error, z > critical_z(EFFECT_LEVEL))
    return plain.adjusted(~np.isnan(expected), effects, expected)


def finding_columns(rules: RuleTable, measurement: Measurement) -> dict[str, pa.Array]:
    """The new figures of findings. With these, the results of a retest can be retested in their turn."""
    estimate, error, _ = measurement.effects
    return {
        "expected": arrow_ratios(measurement.expected),
        "odds_ratio": arrow_ratios(np.exp(estimate)),
        "log_odds_error": arrow_ratios(error),
        "adjusted_for": _formulas(rules),
    }


def _formulas(rules: RuleTable) -> pa.Array:
    assert rules.imported is not None
    column = rules.imported.columns["adjusted_for"].take(arrow_array(rules.imported.rows))
    return column.cast(pa.string()).combine_chunks()


def _column(rules: RuleTable, name: str) -> Ratios:
    """A column of numbers that came with the rules, or NaN if they lack it."""
    assert rules.imported is not None
    if name not in rules.imported.columns.column_names:
        return np.full(len(rules), np.nan)
    return rules.measure(name)
