"""Measuring findings, whose effects come from a regression that allows for other columns.

A finding may name what no item of the data does, such as a range with its own cuts, a blank or a month. So
findings are looked up in the raw columns, through the `FeatureTable` in which they were found.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.measurements import EFFECT_LEVEL, Effects, Measurement, Proportion, critical_z
from kbr.applying.missing import is_in_empty_column, may_be_empty, without_lost_definitions
from kbr.applying.retested import Causes, MeasuredRules, MovedBaseRate
from kbr.applying.scoring import has_model, models_of
from kbr.applying.units import DesignEffects, UnitCounter
from kbr.applying.verdicts import BASE_RATE_ALARM_LEVEL
from kbr.core.arrow import arrow_array, arrow_counts, arrow_ratios
from kbr.core.date_parts import source_column
from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.discovery.controls import SizeControl, parse_formula
from kbr.discovery.reestimation import reestimate
from kbr.discovery.table import FeatureTable
from kbr.runtime.arrays import Flags, Ratios

# The mean of fewer rows need not be anywhere near normal.
_LEAST_ROWS_FOR_A_MEAN = 30

# Only findings that come with their model are sure to have been estimated by the regression that retests
# them. Others may come from strata or bins, which give an effect that differs by about this share in the same
# data. It is added to their error, or else large data would show that difference as a change.
_DIFFERENCE_OF_METHODS = 0.1

# The two ways to allow for the size of a basket differ by about this much more, on the log odds scale.
_DIFFERENCE_FOR_SIZE = 0.1


class _Figures(NamedTuple):
    """One finding in some data. Rates and effects are those of the conclusion as written."""

    rows: float = math.nan  # Those with the conditions, and with an outcome that is not blank.
    observed: float = math.nan  # The rate or the mean in those rows.
    all_rows: float = math.nan
    base: float = math.nan  # The rate or the mean in all rows.
    design_effect_inside: float = 1.0
    design_effect_overall: float = 1.0
    expected: float = math.nan
    effect: float = math.nan
    error: float = math.nan
    z: float = math.nan  # The signed root of the evidence.


def measure_findings(saved: RuleTable, table: FeatureTable) -> MeasuredRules:
    """Fit the regression of each finding to the data of `table`."""
    causes = _causes(saved, table)
    formulas = _formulas(saved).to_pylist()

    def figures_of(place: int) -> _Figures:
        if causes.of_rule[place] >= 0:
            return _Figures()
        conditions, (outcome,) = map(saved.vocabulary.items, saved.sides(place))
        return _figures(table, conditions, outcome, bool(saved.is_negated[place]), formulas[place] or "")

    each_finding = [figures_of(place) for place in range(len(saved))]
    by_field = np.array(each_finding).reshape(-1, len(_Figures._fields)).T
    rows, observed, all_rows, base, inside_effect, overall_effect, expected, effect, error, z = by_field
    is_numeric = _is_numeric(saved)
    inside = Proportion.at(np.where(is_numeric, np.nan, observed), rows)._replace(design_effect=inside_effect)
    overall = Proportion.at(np.where(is_numeric, np.nan, base), all_rows)._replace(
        design_effect=overall_effect
    )
    effects = Effects(effect, error, z > critical_z(EFFECT_LEVEL))
    measurement = Measurement.of_counts(inside, overall).adjusted(~np.isnan(effect), effects, expected)
    measurement = replace(measurement, mean=np.where(is_numeric, observed, np.nan))

    counted = replace(saved, set_counts=None, data=None)
    columns = _columns(saved, measurement)
    blank_rows, moved_means = _blank_rows(saved, table), list(_moved_means(saved, table))
    return MeasuredRules(counted, table.data, measurement, None, causes, blank_rows, columns, moved_means)


@np.errstate(divide="ignore", invalid="ignore")
def with_saved_effects(plain: Measurement, saved: RuleTable) -> Measurement:
    """Put the adjusted effects that findings were saved with in place of their plain odds ratios.

    Findings of Parquet format 2 have an odds ratio and a p-value, from which the standard error follows as
    log odds ratio / z.
    """
    p_values = _saved_column(saved, "p_value")
    z = np.array([critical_z(p) if 0 < p < 1 else math.nan for p in p_values.tolist()])
    log_odds_ratio = np.log(_saved_column(saved, "odds_ratio"))
    estimate = _saved_column(saved, "effect") * np.where(saved.is_negated, -1, 1)
    is_former = np.isnan(estimate)
    estimate = np.where(is_former, log_odds_ratio, estimate)
    error = np.where(
        is_former, np.fmax(log_odds_ratio / z, plain.effects.error), _saved_column(saved, "standard_error")
    )
    is_shown = np.where(
        np.isnan(p_values), estimate > critical_z(EFFECT_LEVEL) * error, p_values < EFFECT_LEVEL
    )
    if not has_model(saved):
        formulas = (parse_formula(formula or "") for formula in _formulas(saved).to_pylist())
        has_size = np.array(
            [any(isinstance(each, SizeControl) for each in own) for own in formulas], np.bool_
        )
        error = np.sqrt(
            error**2 + (_DIFFERENCE_OF_METHODS * estimate) ** 2 + has_size * _DIFFERENCE_FOR_SIZE**2
        )
    effects = Effects(estimate, error, is_shown & (estimate > 0))
    adjusted = plain.adjusted(~np.isnan(estimate), effects, _saved_column(saved, "expected"))
    return replace(adjusted, mean=_saved_column(saved, "mean"))


def _figures(
    table: FeatureTable, conditions: tuple[Item, ...], outcome: Item, is_negated: bool, formula: str
) -> _Figures:
    values = table.outcome_values(outcome)
    assert values is not None
    is_answered, covers = ~np.isnan(values), table.holding_all(conditions)
    inside, weights = covers & is_answered, table.data.sampling_weights

    def as_written(figure: float) -> float:
        return 1 - figure if is_negated and not outcome.is_wildcard else figure

    base = float(np.average(values[is_answered], weights=None if weights is None else weights[is_answered]))
    design_effects = DesignEffects()
    if table.units is not None and not outcome.is_wildcard:
        design_effects = UnitCounter(table.units, values > 0, is_answered).design_effects(covers)
    figures = _Figures(inside.sum(), math.nan, is_answered.sum(), as_written(base), *design_effects)

    found = reestimate(table, conditions, outcome, formula)
    if found is None:  # No row holds the conditions, or every row does.
        return figures._replace(observed=figures.base if inside.any() else math.nan)
    effect = -found.effect.coefficient if is_negated else found.effect.coefficient
    return figures._replace(
        observed=as_written(found.observed),
        expected=as_written(found.expected),
        effect=effect,
        error=found.effect.standard_error,
        z=math.copysign(math.sqrt(found.effect.evidence), effect),
    )


def _causes(saved: RuleTable, table: FeatureTable) -> Causes:
    """For each finding, its outcome if no row has that, or else a condition or control that the data lack."""
    lacked: list[Item | None] = []
    for place, formula in enumerate(_formulas(saved).to_pylist()):
        conditions, (outcome,) = map(saved.vocabulary.items, saved.sides(place))
        values = table.outcome_values(outcome)
        has_outcome = (
            values is not None and (np.isfinite(values) if outcome.is_wildcard else values > 0).any()
        )
        absent = (
            item for item in conditions if table.holding(item) is None and not may_be_empty(item, table.data)
        )
        controls = (item for control in parse_formula(formula or "") for item in control.items)
        emptied = (item for item in controls if is_in_empty_column(item, table.data))
        lacked.append(next(chain(absent, emptied), None) if has_outcome else outcome)
    return Causes.of(lacked, table.data, set(saved.vocabulary.items(saved.item_ids)))


def _blank_rows(saved: RuleTable, table: FeatureTable) -> dict[str, int]:
    """The number of rows in which each outcome's column is blank, where there are any."""
    blanks = {}
    for outcome in saved.vocabulary.items(saved.sets.items_in(saved.consequent)):
        values = table.outcome_values(outcome)
        if values is not None and np.isnan(values).any():
            blanks[outcome.attribute] = int(np.isnan(values).sum())
    return blanks


def _moved_means(saved: RuleTable, table: FeatureTable) -> Iterator[MovedBaseRate]:
    """The numeric outcomes whose mean over all rows is no longer that of the saved model.

    The new mean has a cluster-robust variance. The old one is taken to have the same for each row.
    """
    if not has_model(saved) or not _is_numeric(saved).any():
        return
    old_rows = np.nanmax(saved.measure("count") / saved.measure("support"), initial=1)
    models = [model for model in models_of(saved) if model.outcome.is_wildcard]
    for model in models:
        values = table.outcome_values(model.outcome)
        if values is None or np.count_nonzero(is_known := ~np.isnan(values)) < _LEAST_ROWS_FOR_A_MEAN:
            continue
        weights = (
            np.ones(table.size) if table.data.sampling_weights is None else table.data.sampling_weights
        )[is_known]
        mean = float(np.average(values[is_known], weights=weights))
        residuals = weights * (values[is_known] - mean) / weights.sum()
        by_unit = residuals if table.units is None else np.bincount(table.units[is_known], residuals)
        error = math.sqrt(by_unit @ by_unit * (1 + len(residuals) / old_rows))
        if abs(mean - model.base) > critical_z(BASE_RATE_ALARM_LEVEL / 2 / len(models)) * error:
            yield MovedBaseRate(model.outcome.attribute, model.base, mean, is_mean=True)


def _columns(saved: RuleTable, measurement: Measurement) -> dict[str, pa.Array]:
    """The new figures, under the names that `discover` gives them. The results can so be retested in turn."""
    estimate, error, _ = measurement.effects
    is_numeric = _is_numeric(saved)
    columns = measurement.usual_columns()
    if is_numeric.any():
        columns["count"] = arrow_counts(
            np.where(is_numeric, measurement.inside.rows, measurement.inside.hits)
        )
        columns["support"] = arrow_ratios(
            columns["count"].to_numpy(zero_copy_only=False) / measurement.overall.rows
        )
        columns["mean"] = arrow_ratios(measurement.mean)
    return columns | {
        "expected": arrow_ratios(measurement.expected),
        "odds_ratio": arrow_ratios(np.exp(np.where(is_numeric, np.nan, estimate))),
        "effect": arrow_ratios(np.where(saved.is_negated, -estimate, estimate)),
        "standard_error": arrow_ratios(error),
        "adjusted_for": _formulas(saved),
    }


def _is_numeric(findings: RuleTable) -> Flags:
    """Whether each finding is about a number."""
    outcomes = findings.vocabulary.items(findings.sets.take(findings.consequent).values.tolist())
    return np.array([outcome.is_wildcard for outcome in outcomes], np.bool_)


def _formulas(findings: RuleTable) -> pa.Array:
    assert findings.imported is not None
    column = findings.imported.columns["adjusted_for"].take(arrow_array(findings.imported.rows))
    return column.cast(pa.string()).combine_chunks()


def _saved_column(findings: RuleTable, name: str) -> Ratios:
    """A column of numbers that came with the findings, or NaN if they lack it."""
    assert findings.imported is not None
    if name not in findings.imported.columns.column_names:
        return np.full(len(findings), np.nan)
    return findings.measure(name)


def are_findings(rules: RuleTable) -> bool:
    """Whether the rules came from `discover`, and say what each allows for."""
    columns = rules.imported.columns.column_names if rules.imported else []
    has_one_outcome = (rules.sets.lengths[rules.consequent] == 1).all()
    return "expected" in columns and "adjusted_for" in columns and bool(has_one_outcome)


def items_needed(findings: RuleTable) -> list[Item]:
    """The items and whole columns that findings name or allow for.

    Without a column that it allowed for, a finding would seem to have changed.
    """
    formulas = dict.fromkeys(filter(None, _formulas(findings).to_pylist()))
    controls = (control for formula in formulas for control in parse_formula(formula))
    named = without_lost_definitions(
        map(source_column, findings.vocabulary.items(findings.item_ids)), findings
    )
    return list(dict.fromkeys([*named, *(item for control in controls for item in control.items)]))
