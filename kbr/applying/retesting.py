"""Retesting rules and findings: set their new measurement against the figures that they were saved with."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.findings import are_findings, with_saved_effects
from kbr.applying.measurements import Measurement, Proportion
from kbr.applying.plain_rules import without_blanks
from kbr.applying.retested import MeasuredRules, MovedBaseRate, Retested, verdict_columns
from kbr.applying.verdicts import RetestVerdict, compare, judge_laws, moved_base_rates
from kbr.core.answered import ANSWERED_COLUMNS, AnsweredCounts, answered_counts
from kbr.core.items import format_items
from kbr.core.rules import Imported, RuleTable
from kbr.measures.interest import USUAL_MEASURES
from kbr.runtime.arrays import Ratios


class Baseline(NamedTuple):
    """The old figures of some rules."""

    measurement: Measurement
    may_count_blanks: bool = False  # Whether a blank conclusion may have been counted as a no.
    is_size_assumed: bool = False


def saved_baseline(saved: RuleTable, new: MeasuredRules) -> Baseline:
    """The old figures that rules were saved with."""
    measurement = _saved_measurement(saved, new)
    is_size_assumed = bool((np.isnan(saved.measure("count")) & ~np.isnan(measurement.confidence)).any())
    if are_findings(saved):  # `discover` has already left out the blanks.
        return Baseline(with_saved_effects(measurement, saved), is_size_assumed=is_size_assumed)

    if saved.data is not None and saved.origin == "mined":
        answered, may_count_blanks = answered_counts(saved, saved.data), False
    else:
        answered = _saved_answered_counts(saved)
        may_count_blanks = answered is None
    if answered is not None:
        measurement = without_blanks(measurement, answered, saved.is_negated)
    return Baseline(measurement, may_count_blanks, is_size_assumed)


def retest_rules(baseline: Baseline, new: MeasuredRules, claimed: float) -> Retested:
    """Give each rule its verdict. One that has no old figures is held to the confidence `claimed`."""
    old = baseline.measurement
    new_with_blanks = new.with_blanks if baseline.may_count_blanks else None
    verdicts = compare(old, new.measurement, new_with_blanks)
    lacks_figures = np.isnan(old.observed) & ~are_findings(new.rules)
    if lacks_figures.any():
        verdicts[lacks_figures] = judge_laws(new.measurement, claimed)[lacks_figures]
    verdicts[new.causes.of_rule >= 0] = RetestVerdict.UNMEASURED

    columns = new.columns | verdict_columns(old, verdicts, new.causes)
    imported = Imported(pa.table(columns), np.arange(len(verdicts), dtype=np.int32))
    return Retested(
        results=replace(new.rules, imported=imported, annotations=None, complete=False, min_confidence=None),
        verdicts=verdicts,
        old=old,
        new=new.measurement,
        causes=new.causes,
        base_rates=[*new.moved_means, *_base_rates(old, new, new_with_blanks)],
        blank_rows=new.blank_rows,
        unit=new.data.reading.unit,
        is_size_assumed=baseline.is_size_assumed,
        claimed=claimed if lacks_figures.any() else None,
    )


@np.errstate(divide="ignore", invalid="ignore")
def _saved_measurement(saved: RuleTable, new: MeasuredRules) -> Measurement:
    """The old 2 × 2 tables: exact, or else as the measures imply them, or else as large as the new ones.

    The old rows are taken to cluster in units as the new ones do.
    """
    count, support, confidence, lift = saved.measures(USUAL_MEASURES).values()
    # Each finding has left out its own blanks, so findings share no counts of item sets.
    exact = replace(saved, set_counts=None).contingency() if are_findings(saved) else saved.contingency()
    now = new.measurement
    size = np.rint(_first_known(exact.n, count / support, new.data.size))
    coverage = np.rint(
        _first_known(exact.x, count / confidence, support / confidence * size, now.inside.rows)
    )
    hits = np.rint(_first_known(exact.xy, confidence * coverage))
    concluded = np.rint(_first_known(exact.y, confidence / lift * size))
    inside = Proportion(hits, coverage, now.inside.design_effect)
    return Measurement.of_counts(inside, Proportion(concluded, size, now.overall.design_effect))


def _saved_answered_counts(saved: RuleTable) -> AnsweredCounts | None:
    if saved.imported is None or not set(ANSWERED_COLUMNS) <= set(saved.imported.columns.column_names):
        return None
    return AnsweredCounts(*map(saved.measure, ANSWERED_COLUMNS))


def _first_known(*candidates: Ratios | float) -> Ratios:
    """For each rule, the first of the candidates that is a finite number."""
    arrays = np.broadcast_arrays(*candidates)
    return np.select([np.isfinite(each) for each in arrays], arrays, np.nan)


def _base_rates(old: Measurement, new: MeasuredRules, with_blanks: Measurement | None) -> list[MovedBaseRate]:
    """The conclusions that became more or less common. A set of items counts only if no single item does."""
    rules, old_rates, new_rates = new.rules, old.overall.share, new.measurement.overall.share
    known = np.flatnonzero(np.isfinite(old_rates + new_rates))
    is_single = rules.sets.lengths[rules.consequent[known]] == 1
    candidates = known[is_single] if is_single.any() else known
    one_of_each = candidates[np.unique(rules.consequent[candidates], return_index=True)[1]]
    moved = []
    for rule in moved_base_rates(old, new.measurement, one_of_each, with_blanks).tolist():
        conclusion = format_items(rules.vocabulary.items(rules.sides(rule)[1]))
        moved.append(
            MovedBaseRate.of(conclusion, bool(rules.is_negated[rule]), old_rates[rule], new_rates[rule])
        )
    return moved
