"""Measuring plain rules, by counting their item sets."""

from dataclasses import replace

import numpy as np

from kbr.applying.measurements import Measurement, Proportion
from kbr.applying.missing import diagnose, may_be_empty
from kbr.applying.retested import Causes, MeasuredRules
from kbr.applying.units import UnitCounter, numbered_units
from kbr.core.answered import AnsweredCounts, answered_counts, blank_conclusions, is_answered
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Flags, Ratios
from kbr.runtime.threads import batches, run_tasks

_RULES_A_TASK = 2000


def measure_rules(counted: RuleTable) -> MeasuredRules:
    """Measure rules that have been counted in their `data`."""
    data = counted.data
    assert data is not None
    assert counted.set_counts is not None
    causes = _causes(counted, data)
    is_measured = causes.of_rule < 0
    # A set with an item that no row holds has an unknown count. For a rule that is measured, the count is 0.
    set_counts = counted.set_counts.copy()
    for sets in counted.antecedent[is_measured], counted.union[is_measured]:
        set_counts[sets] = np.maximum(set_counts[sets], 0)
    rules = replace(counted, set_counts=set_counts)

    hits, coverage, concluded, size = rules.contingency()
    inside_effect, overall_effect = _design_effects(rules, data)
    inside = Proportion(np.where(is_measured, hits, np.nan), coverage, inside_effect)
    overall = Proportion(concluded, np.full(len(rules), size), overall_effect)
    with_blanks = Measurement.of_counts(inside, overall)
    answered = answered_counts(rules, data)
    if answered is None:
        return MeasuredRules(rules, data, with_blanks, None, causes, {}, {})
    measurement = without_blanks(with_blanks, answered, rules.is_negated)
    blank_rows = blank_conclusions(rules, data)
    return MeasuredRules(
        rules, data, measurement, with_blanks, causes, blank_rows, measurement.usual_columns()
    )


def without_blanks(measurement: Measurement, answered: AnsweredCounts, is_negated: Flags) -> Measurement:
    """Measure rules again, without the rows in which their conclusion is blank."""
    inside = _among_answered(measurement.inside, answered.with_antecedent, is_negated)
    overall = _among_answered(measurement.overall, answered.in_all, is_negated)
    return Measurement.of_counts(inside, overall)


def _among_answered(counts: Proportion, answered_rows: Ratios, is_negated: Flags) -> Proportion:
    """Take out the unanswered rows. They lack Y, so they had been counted as hits of X → not Y."""
    unanswered = counts.rows - answered_rows
    return counts._replace(hits=counts.hits - unanswered * is_negated, rows=answered_rows)


def _design_effects(rules: RuleTable, data: Dataset) -> tuple[Ratios, Ratios]:
    """Each rule's design effect in the rows with its conditions, and in all rows."""
    effects = np.ones((len(rules), 2))
    if data.reading.unit is not None:
        local = LocalDataset.gathered(data)
        units = numbered_units(local)
        assert units is not None
        order = np.argsort(rules.consequent, kind="stable")

        def fill(part: slice) -> None:
            counter, counted_for = None, -1
            for rule in order[part].tolist():
                conditions, conclusions = rules.sides(rule)
                if counter is None or rules.consequent[rule] != counted_for:
                    columns = [rules.vocabulary.attributes[item] for item in conclusions]
                    counter = UnitCounter(units, local.holding(conclusions), is_answered(local, columns))
                    counted_for = rules.consequent[rule]
                effects[rule] = counter.design_effects(local.holding(conditions))

        run_tasks(fill, batches(len(rules), _RULES_A_TASK), "Counting units")
    return effects[:, 0], effects[:, 1]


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
        members = rules.sets.members
        is_missing = np.isin(members.values, items)
        missing_in_set = np.full(members.size, -1)
        missing_in_set[members.owners[is_missing]] = members.values[is_missing]
        missing_item = np.where(missing_in_set[sides] >= 0, missing_in_set[sides], missing_item)
    missing = np.unique(missing_item[missing_item >= 0])
    diagnoses = diagnose(rules.vocabulary.items(missing.tolist()), data, set(rules.vocabulary.items(named)))
    return Causes(diagnoses, np.where(missing_item < 0, -1, np.searchsorted(missing, missing_item)))
