"""Rules, findings and statements measured again in new data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import prod

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbr.applying.changes import EXACTLY, Change, Figures, changes_of
from kbr.applying.clauses import Clause, clauses_of
from kbr.core.arrow import arrow_array, arrow_counts, arrow_ratios, arrow_strings
from kbr.core.dataset import Dataset, LocalDataset, count_each
from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged
from kbr.core.rules import Imported, RuleTable
from kbr.io.columns import rule_texts
from kbr.knowledge.grounding import Atoms, check_size
from kbr.knowledge.statements import Knowledge, Law, Statement, Tendency, Term
from kbr.measures.interest import MEASURES, USUAL_MEASURES, Contingency
from kbr.measures.significance import log_fisher_p
from kbr.runtime.arrays import Counts, Ids, Indices, Ratios

_ODDS_OF_A_TENDENCY = 1.5  # the least that `~` is taken to claim, where there are no old data


@dataclass(frozen=True, eq=False)
class Retested:
    results: RuleTable | pa.Table  # with the new figures, `old_count`, `old_confidence` and `change`
    changes: NDArray[np.int8]
    old_confidence: Ratios  # NaN where none was saved
    old_expected: Ratios
    new: Figures
    is_size_assumed: bool = False  # the old counts were not saved, so as many rows as now were assumed
    claimed: float | None = None  # the confidence that stood in for old figures, if some rule had none

    def __len__(self) -> int:
        return len(self.changes)

    def most_changed(self) -> Counts:
        """All places: the significant changes by their size, then what is unseen, then the rest."""
        size = np.nan_to_num(np.abs(self.new.confidence - self.old_confidence))
        return np.lexsort((self.changes, -size, np.maximum(self.changes, Change.STRONGER)))

    def texts(self, places: Indices) -> list[str]:
        if isinstance(self.results, RuleTable):
            return rule_texts(self.results.take(places)).to_pylist()
        return self.results["rule"].take(arrow_array(places)).to_pylist()


@np.errstate(divide="ignore", invalid="ignore")
def retest_rules(old: RuleTable, counted: RuleTable, claimed: float, knowledge: Knowledge) -> Retested:
    """`counted` is `old` with the counts of the new data. A rule with no figures claims `claimed`."""
    assert counted.set_counts is not None
    rules = replace(counted, set_counts=np.maximum(counted.set_counts, 0), imported=None, annotations=None)
    counts, columns = rules.contingency(), dict[str, pa.Array]()
    new = _figures(counts, rules.antecedent == EMPTY)
    count, support, confidence, lift = old.measures(USUAL_MEASURES).values()
    expected, is_finding = confidence / lift, np.zeros(len(old), np.bool_)
    if old.imported and {"expected", "adjusted_for"} <= set(old.imported.columns.column_names):
        from kbr.discovery.expectation import expected_confidences
        from kbr.discovery.survey import derived_items

        formulas = old.imported.columns["adjusted_for"].take(arrow_array(old.imported.rows)).cast(pa.string())
        then, now = (
            old.measure("expected"),
            expected_confidences(rules, formulas.to_pylist(), derived_items(knowledge, rules.vocabulary)),
        )
        is_finding = ~np.isnan(then + now)
        expected, new = (
            np.where(is_finding, then, expected),
            new._replace(expected=np.where(is_finding, now, new.expected)),
        )
        columns = {"expected": arrow_ratios(new.expected), "adjusted_for": formulas.combine_chunks()}
    rows = _first_known(count / confidence, support / confidence * counts.n, counts.x)
    is_claim = np.isnan(confidence)
    before = Figures(np.where(is_claim, claimed, confidence), np.where(is_claim, EXACTLY, rows), expected)
    changes = changes_of(before, new, is_finding)
    columns |= _comparison(count, confidence, changes)
    imported = Imported(pa.table(columns), np.arange(len(rules), dtype=np.int32))
    results = replace(rules, imported=imported, complete=False, min_confidence=None)
    lacks_size = bool((np.isnan(count) & ~is_claim).any())
    return Retested(
        results, changes, confidence, expected, new, lacks_size, claimed if is_claim.any() else None
    )


@np.errstate(divide="ignore", invalid="ignore")
def retest_statements(
    statements: Sequence[Statement],
    knowledge: Knowledge,
    data: Dataset,
    old_data: Dataset | None,
    claimed: float,
) -> Retested:
    """Without old data, `->` claims the confidence `claimed`, and `~` claims some lift."""
    owners, texts, counts, new = _measured(statements, knowledge, data)
    if old_data:
        *_, old_counts, old = _measured(statements, knowledge, old_data)
        changes, old_count = changes_of(old, new), old_counts.xy
        old_confidence, old_expected = old.confidence, old.expected
    else:
        is_tendency = np.array([isinstance(owner, Tendency) for owner in owners], np.bool_)
        raised = _ODDS_OF_A_TENDENCY * new.expected / (1 + (_ODDS_OF_A_TENDENCY - 1) * new.expected)
        old_count = old_confidence = old_expected = np.full(len(owners), np.nan)
        changes = changes_of(
            Figures(np.where(is_tendency, raised, claimed), np.full(len(owners), EXACTLY), old_expected), new
        )
        changes[is_tendency & (changes == Change.WEAKER)] = Change.HELD
    stand_in = claimed if not old_data and any(isinstance(owner, Law) for owner in owners) else None
    measures = {name: arrow_ratios(MEASURES[name](counts)) for name in USUAL_MEASURES}
    columns = {"statement": arrow_strings([owner.label for owner in owners]), "rule": arrow_strings(texts)}
    columns |= measures | {"count": arrow_counts(counts.xy)} | _comparison(old_count, old_confidence, changes)
    return Retested(pa.table(columns), changes, old_confidence, old_expected, new, claimed=stand_in)


def strongest_cases(statements: Sequence[Statement], knowledge: Knowledge, data: Dataset) -> list[Statement]:
    """A tendency between whole columns becomes the one between their values that the data show best."""
    atoms = Atoms(data.vocabulary, knowledge)
    choices = {place: _choices(each, atoms) for place, each in enumerate(statements) if _is_open(each)}
    groups = (_wholes_and_sides(statements[place], own) for place, own in choices.items())
    strongest = {
        place: _strongest_case(statements[place], own, counts, data)
        for (place, own), counts in zip(choices.items(), count_each(data, groups), strict=True)
    }
    return [strongest.get(place, each) for place, each in enumerate(statements)]


def _is_open(statement: Statement) -> bool:
    terms = statement.left + statement.right
    return isinstance(statement, Tendency) and any(term.is_wildcard for term in terms)


def _choices(statement: Statement, atoms: Atoms) -> list[Ids]:
    """For each term, its items. A *case* takes one of each."""
    choices = [np.array(atoms.matching(term), np.int32) for term in statement.left + statement.right]
    check_size(statement, prod(map(len, choices)))
    return choices


def _cases(choices: list[Ids], numbers: Indices) -> Ids:
    """A line for each case so numbered. A statement may have more terms than NumPy has dimensions."""
    columns = []
    for items in reversed(choices):
        numbers, places = np.divmod(numbers, len(items))
        columns.append(items[places])
    return np.column_stack(columns[::-1])


def _wholes_and_sides(statement: Statement, choices: list[Ids]) -> Ragged:
    cases = _cases(choices, np.arange(prod(map(len, choices))))
    parts = cases, *np.hsplit(cases, [len(statement.left)])
    return Ragged.stacked(list(map(Ragged.of_matrix, parts))).as_sets()


def _strongest_case(statement: Statement, choices: list[Ids], counts: Counts, data: Dataset) -> Statement:
    """`counts` are those of `_wholes_and_sides`."""
    if not len(counts):
        return statement
    xy, x, y = counts.reshape(3, -1)
    (best,) = _cases(choices, np.argmin(log_fisher_p(xy, x, y, data.size), keepdims=True))
    items = data.vocabulary.items(best.tolist())
    chosen = tuple(
        Term(item.attribute, (item.value,), term.span) if term.is_wildcard else term
        for term, item in zip(statement.left + statement.right, items, strict=True)
    )
    return replace(statement, left=chosen[: len(statement.left)], right=chosen[len(statement.left) :])


def _measured(
    statements: Sequence[Statement], knowledge: Knowledge, data: Dataset
) -> tuple[list[Statement], list[str], Contingency, Figures]:
    """For each clause: its statement, its spelling, its counts and its figures."""
    atoms = Atoms(data.vocabulary, knowledge)
    found = [(each, text, clause) for each in statements for text, clause in clauses_of(each, atoms, data)]
    owners, texts, clauses = map(list, zip(*found, strict=True))
    xy, x, y = np.stack(data.each_part(partial(_counts_in, clauses))).sum(axis=0, dtype=np.float64).T
    counts = Contingency(xy, x, np.where([bool(each.dependency) for each in clauses], np.nan, y), data.size)
    return owners, texts, counts, _figures(counts, np.array([not each.left for each in clauses]))


def _counts_in(clauses: list[Clause], data: LocalDataset) -> Counts:
    sides = ((clause.covers(data), clause.concludes(data)) for clause in clauses)
    return np.array([[np.count_nonzero(rows) for rows in (x & y, x, y)] for x, y in sides])


def _figures(counts: Contingency, is_base_rate: NDArray[np.bool_]) -> Figures:
    return Figures(counts.xy / counts.x, counts.x, np.where(is_base_rate, np.nan, counts.y / counts.n))


def _first_known(*candidates: Ratios) -> Ratios:
    return np.select([np.isfinite(each) for each in candidates], candidates, np.nan)


def _comparison(count: Ratios, confidence: Ratios, changes: NDArray[np.int8]) -> dict[str, pa.Array]:
    names = pa.DictionaryArray.from_arrays(arrow_array(changes), arrow_strings(list(map(str, Change))))
    return {"old_count": arrow_counts(count), "old_confidence": arrow_ratios(confidence), "change": names}
