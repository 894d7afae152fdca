"""Retesting knowledge: each clause of a `->` or `~` statement is measured like a rule."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.cells import ItemCells
from kbr.applying.clauses import StatedClause, fitted_clauses
from kbr.applying.measurements import Measurement, Proportion
from kbr.applying.missing import may_be_empty
from kbr.applying.retested import Causes, MovedBaseRate, Retested, verdict_columns
from kbr.applying.tendencies import ClearestCase, is_saved_finding, needs_its_controls
from kbr.applying.terms import TermMeanings
from kbr.applying.units import DesignEffects, UnitCounter, numbered_units
from kbr.applying.verdicts import RetestVerdict, compare, judge_laws, judge_tendencies, moved_base_rates
from kbr.core.answered import blank_rows
from kbr.core.arrow import arrow_strings
from kbr.core.dataset import MISSING, Dataset, LocalDataset
from kbr.core.items import Item, format_items
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Knowledge, Statement, Tendency
from kbr.runtime.arrays import Ratios


class _MeasuredClauses(NamedTuple):
    clauses: list[StatedClause]
    measurement: Measurement
    blank_rows: dict[str, int]  # left out, by the column that is blank


def retest_statements(
    cases: Sequence[ClearestCase],
    knowledge: Knowledge,
    data: Dataset,
    old_data: Dataset | None,
    claimed: float,
) -> Retested:
    """Give each clause its verdict. Without old data, a `->` statement claims the confidence `claimed`."""
    clauses, new, blanks = _measure(cases, knowledge, data)
    is_tendency = np.array([_claims_a_tendency(each.statement) for each in clauses])
    if old_data is None:
        unknown = Proportion(*np.full((2, len(clauses)), np.nan))
        old = Measurement.of_counts(unknown, unknown)
        candidates_of = {case.statement: case.candidates for case in cases}
        candidates = np.array([candidates_of[each.statement] for each in clauses])
        verdicts = np.where(is_tendency, judge_tendencies(new, candidates), judge_laws(new, claimed))
        was_never_plain = np.array([needs_its_controls(each.statement) for each in clauses])
        verdicts[was_never_plain & (verdicts == RetestVerdict.GONE)] = RetestVerdict.UNCLEAR
    else:
        old = _measure(cases, knowledge, old_data).measurement
        verdicts = compare(old, new)
    causes = _causes(clauses, knowledge, data)
    verdicts[causes.of_rule >= 0] = RetestVerdict.UNMEASURED

    names = {
        "statement": arrow_strings([each.statement.label for each in clauses]),
        "rule": arrow_strings(list(map(str, clauses))),
    }
    results = pa.table(names | new.usual_columns() | verdict_columns(old, verdicts, causes))
    has_stand_in = old_data is None and not is_tendency.all()
    base_rates = _base_rates(clauses, old, new, causes)
    return Retested(
        results,
        verdicts,
        old,
        new,
        causes,
        base_rates,
        blanks,
        data.reading.unit,
        claimed=claimed if has_stand_in else None,
    )


def _claims_a_tendency(statement: Statement) -> bool:
    return isinstance(statement, Tendency) or is_saved_finding(statement)


def _measure(cases: Sequence[ClearestCase], knowledge: Knowledge, data: Dataset) -> _MeasuredClauses:
    atoms = Atoms(data.vocabulary, knowledge)
    clauses = fitted_clauses([case.statement for case in cases], atoms, data)
    concluded = dict.fromkeys(term.attribute for each in clauses for term in each.right)
    blanks = {column: rows for column in concluded if (rows := blank_rows(data, column))}
    # The rows of one unit may lie in several parts of a cluster, so they are counted in one place.
    whole = data if data.reading.unit is None else LocalDataset.gathered(data)
    parts = whole.each_part(partial(_count_part, clauses, set(blanks)))
    counts = np.stack(parts).sum(axis=0)
    hits, coverage, concluding, size = counts.T[:4]
    inside_effect, overall_effect = counts.T[4:] / len(parts)
    # A dependency concludes no one value, so it has no base rate.
    concluding[[bool(each.clause.dependency) for each in clauses]] = np.nan
    measurement = Measurement.of_counts(
        Proportion(hits, coverage, inside_effect), Proportion(concluding, size, overall_effect)
    )
    return _MeasuredClauses(clauses, measurement, blanks)


def _count_part(clauses: list[StatedClause], columns_with_blanks: set[str], part: LocalDataset) -> Ratios:
    """A line for each clause: its answered rows with both sides, the left, the right, and in all.

    Its two design effects follow.
    """
    cells, units, lines = ItemCells(part), numbered_units(part), []
    for _, _, right, clause in clauses:
        is_answered = np.ones(part.size, np.bool_)
        for column in columns_with_blanks.intersection(term.attribute for term in right):
            is_answered &= cells.column(column) != MISSING
        covers, concludes = clause.covers(cells) & is_answered, clause.concludes(cells) & is_answered
        counts = [np.count_nonzero(rows) for rows in (covers & concludes, covers, concludes, is_answered)]
        design_effects = DesignEffects()
        if units is not None:
            design_effects = UnitCounter(units, concludes, is_answered).design_effects(covers)
        lines.append([*counts, *design_effects])
    return np.array(lines)


def _causes(clauses: list[StatedClause], knowledge: Knowledge, data: Dataset) -> Causes:
    """For each clause, an item of it that the data lack."""
    meanings = TermMeanings(Atoms(data.vocabulary, knowledge), data)
    lacked = [_lacked_item(clause, meanings) for clause in clauses]
    named = {item for each in clauses for term in each.statement.terms for item in term.items}
    return Causes.of(lacked, data, named)


def _lacked_item(stated: StatedClause, meanings: TermMeanings) -> Item | None:
    """The first item of a term that no row holds, unless the clause can be measured all the same.

    A law that rules something out is borne out where that never happens.
    """
    data = meanings.data
    rules_out = stated.clause.negated and not _claims_a_tendency(stated.statement)
    needed = [] if rules_out else list(stated.right)
    needed += [term for term in stated.left if not may_be_empty(term.items[0], data)]
    for term in needed:
        needs_an_item = not meanings.is_absence(term) and not meanings.needs_cells(term)
        if needs_an_item and not data.item_counts[list(meanings.items_of(term))].any():
            return term.items[0]
    return None


def _base_rates(
    clauses: list[StatedClause], old: Measurement, new: Measurement, causes: Causes
) -> list[MovedBaseRate]:
    """The conclusions that became more or less common."""
    conclusions = [format_items(each.right) for each in clauses]
    one_of_each = {conclusions[place]: place for place in np.flatnonzero(causes.of_rule < 0).tolist()}
    moved = moved_base_rates(old, new, np.array(list(one_of_each.values()), np.int64))
    old_rates, new_rates = old.overall.share.tolist(), new.overall.share.tolist()
    return [
        MovedBaseRate.of(
            conclusions[place], clauses[place].clause.negated, old_rates[place], new_rates[place]
        )
        for place in moved.tolist()
    ]
