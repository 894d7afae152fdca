"""Retesting rules and findings: measure them in new data, and set that against their old figures."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.findings import finding_columns, is_findings, with_refitted_effects, with_saved_effects
from kbr.applying.measurements import Measurement, Proportion
from kbr.applying.missing import diagnose, may_be_empty
from kbr.applying.retested import Causes, MovedBaseRate, Retested, verdict_columns
from kbr.applying.verdicts import RetestVerdict, compare, judge_laws, moved_base_rates
from kbr.core.answered import ANSWERED_COLUMNS, AnsweredCounts, answered_counts, blank_conclusions
from kbr.core.arrow import arrow_ratios
from kbr.core.dataset import Dataset
from kbr.core.items import Item, format_items
from kbr.core.recounting import require_columns, require_common_items
from kbr.core.rules import Imported, RuleTable
from kbr.knowledge.statements import Knowledge
from kbr.measures.interest import USUAL_MEASURES, Contingency
from kbr.runtime.arrays import Flags, Ratios


class MeasuredRules(NamedTuple):
    """Rules over the items of one data set, and what that data set shows of them."""

    rules: RuleTable
    data: Dataset
    measurement: Measurement  # without the rows in which the conclusion is blank
    with_blanks: Measurement | None  # with those rows, if there are any
    causes: Causes


class Baseline(NamedTuple):
    """The old figures of some rules."""

    measurement: Measurement
    may_count_blanks: bool = False  # whether a blank conclusion may have been counted as a no
    is_size_assumed: bool = False


def measure_rules(counted: RuleTable, knowledge: Knowledge) -> MeasuredRules:
    """Measure rules that have been counted in their `data`. Findings get their regressions fitted again."""
    data = counted.data
    assert data is not None
    assert counted.set_counts is not None
    require_columns(data, _of_real_columns(counted))
    require_common_items(counted)
    causes = _causes(counted, data)
    is_measured = causes.of_rule < 0
    # A set with an item that no row holds has an unknown count. For a rule that is measured, the count is 0.
    set_counts = counted.set_counts.copy()
    for sets in counted.antecedent[is_measured], counted.union[is_measured]:
        set_counts[sets] = np.maximum(set_counts[sets], 0)
    rules = replace(counted, set_counts=set_counts)

    counts = rules.contingency()
    counts = counts._replace(xy=np.where(is_measured, counts.xy, np.nan))
    answered = answered_counts(rules, data)
    measurement = _measurement_of(counts, rules.is_negated, answered)
    with_blanks = None if answered is None else _measurement_of(counts, rules.is_negated, None)
    if is_findings(rules):
        measurement = with_refitted_effects(measurement, rules, knowledge)
        with_blanks = None
    return MeasuredRules(rules, data, measurement, with_blanks, causes)


@np.errstate(divide="ignore", invalid="ignore")
def saved_baseline(saved: RuleTable, new: MeasuredRules) -> Baseline:
    """The old figures that rules were saved with. Where they lack counts, the new data lend their size."""
    count, support, confidence, lift = saved.measures(USUAL_MEASURES).values()
    exact = saved.contingency()
    # Supports may have been rounded, so the rules need not agree on the size of the old data.
    sizes = _first_known(exact.n, count / support, new.data.size)
    size = float(np.rint(np.median(sizes))) if len(saved) else 0.0
    coverage = _first_known(
        exact.x, count / confidence, support / confidence * size, new.rules.contingency().x
    )
    coverage = np.rint(coverage)
    hits = np.rint(_first_known(exact.xy, confidence * coverage))
    counts = Contingency(hits, coverage, np.rint(_first_known(exact.y, confidence / lift * size)), size)

    if saved.data is not None and saved.origin == "mined":
        answered, may_count_blanks = answered_counts(saved, saved.data), False
    else:
        answered = _saved_answered_counts(saved)
        may_count_blanks = answered is None
    measurement = _measurement_of(counts, saved.is_negated, answered)
    if is_findings(saved):
        measurement = with_saved_effects(measurement, saved)
    is_size_assumed = bool((np.isnan(count) & ~np.isnan(confidence)).any())
    return Baseline(measurement, may_count_blanks, is_size_assumed)


def retest_rules(baseline: Baseline, new: MeasuredRules, claimed: float) -> Retested:
    """Give each rule its verdict. One that has no old figures is held to the confidence `claimed`."""
    old = baseline.measurement
    new_with_blanks = new.with_blanks if baseline.may_count_blanks else None
    verdicts = compare(old, new.measurement, new_with_blanks)
    lacks_figures = np.isnan(old.confidence)
    if lacks_figures.any():
        verdicts[lacks_figures] = judge_laws(new.measurement, claimed)[lacks_figures]
    verdicts[new.causes.of_rule >= 0] = RetestVerdict.UNMEASURED

    columns = _new_columns(new) | verdict_columns(old, verdicts, new.causes)
    imported = Imported(pa.table(columns), np.arange(len(verdicts), dtype=np.int32))
    results = replace(new.rules, imported=imported, annotations=None, complete=False, min_confidence=None)
    return Retested(
        results,
        verdicts,
        old,
        new.measurement,
        new.causes,
        _base_rates(old, new, new_with_blanks),
        blank_conclusions(new.rules, new.data),
        baseline.is_size_assumed,
        claimed if lacks_figures.any() else None,
    )


def _of_real_columns(rules: RuleTable) -> list[Item]:
    """The items of the rules, less those whose attribute was no column of the old table, but defined."""
    items = rules.vocabulary.items(rules.item_ids)
    encoding = rules.reading.encoding if rules.reading else None
    if encoding is None or encoding.layout != "table":
        return list(items)
    return [item for item in items if encoding.role_of(item.attribute) is not None]


def _causes(rules: RuleTable, data: Dataset) -> Causes:
    """For each rule, an item of it that the data lack.

    A range or a defined item that holds no row leaves a rule unseen if it is a condition, and is missing only
    as a conclusion.
    """
    named = rules.item_ids
    absent = [item for item in named if data.item_counts[item] == 0]
    as_condition = [item for item in absent if not may_be_empty(rules.vocabulary[item], data)]
    missing_item = np.full(len(rules), -1)
    for sides, items in (rules.antecedent, as_condition), (rules.consequent, absent):
        members = rules.sets.take(sides)
        is_missing = np.isin(members.values, items)
        missing_item[members.owners[is_missing]] = members.values[is_missing]
    missing = np.unique(missing_item[missing_item >= 0])
    diagnoses = diagnose(rules.vocabulary.items(missing.tolist()), data, set(rules.vocabulary.items(named)))
    return Causes(diagnoses, np.where(missing_item < 0, -1, np.searchsorted(missing, missing_item)))


def _measurement_of(counts: Contingency, is_negated: Flags, answered: AnsweredCounts | None) -> Measurement:
    """The 2 × 2 tables of rules, less their unanswered rows."""
    inside = Proportion(counts.xy, counts.x)
    overall = Proportion(counts.y, np.broadcast_to(counts.n, len(counts.y)))
    if answered is not None:
        inside = _among_answered(inside, answered.with_antecedent, is_negated)
        overall = _among_answered(overall, answered.in_all, is_negated)
    return Measurement.of_counts(inside, overall)


def _among_answered(counts: Proportion, answered_rows: Ratios, is_negated: Flags) -> Proportion:
    """An unanswered row lacks Y, so it had been counted as a hit of X → not Y."""
    unanswered = counts.rows - answered_rows
    return Proportion(counts.hits - unanswered * is_negated, answered_rows)


def _saved_answered_counts(saved: RuleTable) -> AnsweredCounts | None:
    if saved.imported is None or not set(ANSWERED_COLUMNS) <= set(saved.imported.columns.column_names):
        return None
    return AnsweredCounts(*map(saved.measure, ANSWERED_COLUMNS))


def _first_known(*candidates: Ratios | float) -> Ratios:
    """For each rule, the first of the candidates that is a finite number."""
    arrays = np.broadcast_arrays(*candidates)
    return np.select([np.isfinite(each) for each in arrays], arrays, np.nan)


@np.errstate(divide="ignore", invalid="ignore")
def _new_columns(new: MeasuredRules) -> dict[str, pa.Array]:
    """The new figures that do not follow from the plain counts of the rules."""
    columns = {}
    inside, overall = new.measurement.inside, new.measurement.overall
    if blank_conclusions(new.rules, new.data):
        columns = {
            "count": arrow_ratios(inside.hits),
            "support": arrow_ratios(inside.hits / overall.rows),
            "confidence": arrow_ratios(inside.share),
            "lift": arrow_ratios(inside.share / overall.share),
        }
    if is_findings(new.rules):
        columns |= finding_columns(new.rules, new.measurement)
    return columns


def _base_rates(old: Measurement, new: MeasuredRules, with_blanks: Measurement | None) -> list[MovedBaseRate]:
    """The conclusions that became more or less common. A set of items counts only if no single item does."""
    rules, overall = new.rules, new.measurement.overall
    is_known = np.flatnonzero(np.isfinite(old.overall.share + overall.share))
    is_single = rules.sets.lengths[rules.consequent[is_known]] == 1
    candidates = is_known[is_single] if is_single.any() else is_known
    one_of_each = candidates[np.unique(rules.consequent[candidates], return_index=True)[1]]
    moved = []
    for rule in moved_base_rates(old, new.measurement, one_of_each, with_blanks).tolist():
        conclusion = format_items(rules.vocabulary.items(rules.sides(rule)[1]))
        shares = (float(each.hits[rule] / each.rows[rule]) for each in (old.overall, overall))
        moved.append(MovedBaseRate.of(conclusion, bool(rules.is_negated[rule]), *shares))
    return moved
