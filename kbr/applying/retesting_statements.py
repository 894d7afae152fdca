"""Retesting knowledge: each clause of a `->` or `~` statement is measured like a rule."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.cells import ItemCells
from kbr.applying.clauses import StatedClause, fitted_clauses
from kbr.applying.measurements import Measurement, Proportion
from kbr.applying.missing import diagnose, may_be_empty
from kbr.applying.retested import Causes, MovedBaseRate, Retested, verdict_columns
from kbr.applying.tendencies import ClearestCase
from kbr.applying.verdicts import RetestVerdict, compare, judge_laws, judge_tendencies, moved_base_rates
from kbr.core.answered import blank_rows
from kbr.core.arrow import arrow_counts, arrow_ratios, arrow_strings
from kbr.core.dataset import MISSING, Dataset, LocalDataset
from kbr.core.items import Item, format_items
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Knowledge, Tendency
from kbr.runtime.arrays import Counts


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
    is_tendency = np.array([isinstance(each.statement, Tendency) for each in clauses])
    if old_data is None:
        unknown = Proportion(*np.full((2, len(clauses)), np.nan))
        old = Measurement.of_counts(unknown, unknown)
        candidates_of = {case.statement: case.candidates for case in cases}
        candidates = np.array([candidates_of[each.statement] for each in clauses])
        verdicts = np.where(is_tendency, judge_tendencies(new, candidates), judge_laws(new, claimed))
    else:
        old = _measure(cases, knowledge, old_data).measurement
        verdicts = compare(old, new)
    causes = _causes(clauses, knowledge, data)
    verdicts[causes.of_rule >= 0] = RetestVerdict.UNMEASURED

    results = pa.table(_new_columns(clauses, new) | verdict_columns(old, verdicts, causes))
    has_stand_in = old_data is None and not is_tendency.all()
    base_rates = _base_rates(clauses, old, new, causes)
    return Retested(
        results, verdicts, old, new, causes, base_rates, blanks, claimed=claimed if has_stand_in else None
    )


def _measure(cases: Sequence[ClearestCase], knowledge: Knowledge, data: Dataset) -> _MeasuredClauses:
    atoms = Atoms(data.vocabulary, knowledge)
    clauses = fitted_clauses([case.statement for case in cases], atoms, data)
    concluded = dict.fromkeys(term.attribute for each in clauses for term in each.right)
    blanks = {column: rows for column in concluded if (rows := blank_rows(data, column))}
    parts = data.each_part(partial(_count_part, clauses, set(blanks)))
    counts = np.stack(parts).sum(axis=0).astype(np.float64)
    hits, coverage, concluding, size = counts.T
    # A dependency concludes no one value, so it has no base rate.
    concluding[[bool(each.clause.dependency) for each in clauses]] = np.nan
    measurement = Measurement.of_counts(Proportion(hits, coverage), Proportion(concluding, size))
    return _MeasuredClauses(clauses, measurement, blanks)


def _count_part(clauses: list[StatedClause], columns_with_blanks: set[str], part: LocalDataset) -> Counts:
    """For each clause, its answered rows that hold both sides, the left, the right, and all of them."""
    cells, counts = ItemCells(part), []
    for _, _, right, clause in clauses:
        is_answered = np.ones(part.size, np.bool_)
        for column in columns_with_blanks.intersection(term.attribute for term in right):
            is_answered &= cells.column(column) != MISSING
        covers, concludes = clause.covers(cells) & is_answered, clause.concludes(cells) & is_answered
        counts.append(
            [np.count_nonzero(rows) for rows in (covers & concludes, covers, concludes, is_answered)]
        )
    return np.array(counts)


def _causes(clauses: list[StatedClause], knowledge: Knowledge, data: Dataset) -> Causes:
    """For each clause, an item of it that the data lack."""
    atoms = Atoms(data.vocabulary, knowledge)
    lacked = [_lacked_item(clause, atoms, data) for clause in clauses]
    places = {item: place for place, item in enumerate(dict.fromkeys(filter(None, lacked)))}
    named = {item for each in clauses for term in each.statement.terms for item in term.items}
    of_clause = np.array([-1 if item is None else places[item] for item in lacked])
    return Causes(diagnose(places, data, named), of_clause)


def _lacked_item(stated: StatedClause, atoms: Atoms, data: Dataset) -> Item | None:
    """The first item of a term that no row holds, unless the clause can be measured all the same.

    A law that rules something out is borne out where that never happens.
    """
    rules_out = stated.clause.negated and not isinstance(stated.statement, Tendency)
    needed = [] if rules_out else list(stated.right)
    needed += [term for term in stated.left if not may_be_empty(term.items[0], data)]
    for term in needed:
        if not data.item_counts[list(atoms.matching(term))].any():
            return term.items[0]
    return None


@np.errstate(divide="ignore", invalid="ignore")
def _new_columns(clauses: list[StatedClause], new: Measurement) -> dict[str, pa.Array]:
    return {
        "statement": arrow_strings([each.statement.label for each in clauses]),
        "rule": arrow_strings(list(map(str, clauses))),
        "count": arrow_counts(new.inside.hits),
        "support": arrow_ratios(new.inside.hits / new.overall.rows),
        "confidence": arrow_ratios(new.confidence),
        "lift": arrow_ratios(new.confidence / new.overall.share),
    }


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
