"""Knowledge as a check of the data: which rows break a law, and which of their cells is at fault.

The check goes in three steps. The dependencies are fitted to the data, or to trusted rows. Every row is
tested against every clause. Then the few rows that fail are gathered, and `voting.py` names their wrong
cells.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.applying.breaches import BreachArrays, Breaches
from kbr.applying.cells import ItemCells
from kbr.applying.clauses import Clause, StatedClause, clauses_of, fit_dependencies
from kbr.applying.reference import ReferenceRows
from kbr.applying.rows import FoundRows, PartRows, gather_rows
from kbr.applying.usual_values import NO_VALUE
from kbr.applying.voting import BlamedCells, Voter, blame, derived_dependencies
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.items import fold
from kbr.core.ragged import Ragged
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.runtime.arrays import Counts, Flags, Indices


@dataclass(frozen=True, eq=False)
class CheckedData:
    """The rows that break some statement, with their breaches."""

    found: FoundRows
    breaches: Breaches
    tested: Counts  # For each statement, the rows that could have broken it.


class _Test(NamedTuple):
    """A stated clause, ready to test rows."""

    statement: int  # Its place among the statements.
    stated: StatedClause
    voter: Voter

    def outcome(self, cells: ItemCells) -> tuple[Flags, Flags]:
        """Whether each row is tested, and whether it fails.

        A row that is alone in its group is not tested. Where a group's commonest values are tied, all its
        rows fail, since any of them may be the wrong one.
        """
        clause = self.voter.clause
        covered = clause.covers(cells)
        if clause.usual is None:
            return covered, covered & ~clause.concludes(cells)
        groups, values = clause.groups_of(cells), cells.column(clause.dependency[-1])
        is_known = groups >= 0
        fails = (
            (values < 0) | (is_known & (values != clause.usual.values[groups])) | clause.usual.is_tied[groups]
        )
        return covered & (fails | (clause.usual.rows[groups] >= self.voter.least_rows)), covered & fails


def check_rows(
    data: Dataset, statements: Sequence[Statement], knowledge: Knowledge, trusted: Dataset | None = None
) -> CheckedData:
    """Check the rows of `data` against laws. Dependencies take their values from `trusted` rows, if given."""
    atoms = Atoms(data.vocabulary, knowledge)
    owned = [
        (place, clause) for place, each in enumerate(statements) for clause in clauses_of(each, atoms, data)
    ]
    clauses = [_with_folded_columns(stated.clause) for _, stated in owned]
    derived = [Clause((), (), dependency=pair) for pair in derived_dependencies(clauses)]

    reference = None
    if trusted is None:
        fitted = fit_dependencies([*clauses, *derived], data)
    else:
        columns = dict.fromkeys(column for clause in clauses for column in clause.dependency)
        reference = ReferenceRows(trusted, data.vocabulary, list(columns))
        trusted_atoms = Atoms(trusted.vocabulary, knowledge)
        over_trusted = [
            stated.clause for each in statements for stated in clauses_of(each, trusted_atoms, trusted)
        ]
        tables = reference.fit([*over_trusted, *derived])
        fitted = [
            replace(own, usual=table.usual) for own, table in zip([*clauses, *derived], tables, strict=True)
        ]

    least_rows = 2 if reference is None else 1
    tests = [
        _Test(place, stated, _voter_of(stated, clause, data, least_rows))
        for (place, stated), clause in zip(owned, fitted, strict=False)
    ]
    derived_voters = [
        Voter(
            clause, frozenset(clause.dependency[:1]), frozenset(clause.dependency[1:]), least_rows=least_rows
        )
        for clause in fitted[len(tests) :]
        if all(_can_be_blamed(column, data) for column in clause.dependency)
    ]

    is_unseen = None if reference is None else reference.unseen_items
    parts = data.each_part(partial(_test_part, tests, len(statements), is_unseen))
    suspects = gather_rows(data, statements, [rows for rows, _ in parts])
    cells = ItemCells(LocalDataset(data.vocabulary, suspects.items, data.reading, raw=suspects.raw))
    blamed = blame([*(test.voter for test in tests), *derived_voters], cells)
    breaches = _BreachNamer(cells, blamed, reference).breaches(tests, statements)
    found, breaches = _only_with_breaches(suspects, breaches)
    return CheckedData(found, breaches, np.sum([tested for _, tested in parts], axis=0))


def _with_folded_columns(clause: Clause) -> Clause:
    return replace(clause, dependency=tuple(map(fold, clause.dependency)))


def _can_be_blamed(column: str, data: Dataset) -> bool:
    """Whether a folded attribute is a column of the data with one value in each cell."""
    return bool(column) and column not in data.reading.derived and data.vocabulary.has_one_value(column)


def _voter_of(stated: StatedClause, fitted: Clause, data: Dataset, least_rows: int) -> Voter:
    def columns(terms: Sequence[Term]) -> frozenset[str]:
        return frozenset(fold(term.attribute) for term in terms if _can_be_blamed(fold(term.attribute), data))

    value = NO_VALUE
    if not fitted.negated and not fitted.dependency and len(stated.right[0].values) == 1:
        concluded = data.vocabulary.find(stated.right[0].items[0])
        value = concluded if concluded is not None and fitted.right[0] == (concluded,) else NO_VALUE
    return Voter(fitted, columns(stated.left), columns(stated.right), value, least_rows)


def _test_part(
    tests: Sequence[_Test], statement_count: int, is_unseen: Flags | None, part: LocalDataset
) -> tuple[PartRows, Counts]:
    """The rows of a part that fail some test, and for each statement the number of rows tested."""
    cells = ItemCells(part)
    is_tested = np.zeros((statement_count, part.size), np.bool_)
    is_suspect = np.zeros(part.size, np.bool_)
    for test in tests:
        tested, fails = test.outcome(cells)
        for _, has_unseen in _unseen_on_the_left(test.voter.clause, cells, is_unseen):
            tested, fails = tested | has_unseen, fails | has_unseen
        is_tested[test.statement] |= tested
        is_suspect |= fails
    return PartRows.of(part, [np.flatnonzero(is_suspect)]), np.count_nonzero(is_tested, axis=1)


def _unseen_on_the_left(
    clause: Clause, cells: ItemCells, is_unseen: Flags | None
) -> Iterator[tuple[str, Flags]]:
    """Each left column of a dependency, with the rows in which the reference has never seen its value."""
    if is_unseen is not None and clause.dependency:
        covered = clause.covers(cells)
        for column in clause.dependency[:-1]:
            yield column, covered & is_unseen[cells.column(column)]


class _BreachNamer:
    """Turns failed tests into breaches, each of which names one cell."""

    def __init__(
        self, cells: ItemCells, blamed: dict[str, BlamedCells], reference: ReferenceRows | None
    ) -> None:
        self._cells, self._blamed = cells, blamed
        self._is_unseen = None if reference is None else reference.unseen_items
        # An item's id is also the index of its value here, so the other texts come after all items.
        self._texts = [*cells.data.vocabulary.values, *(reference.own_values if reference else ())]
        self._text_indices: dict[str, int] = {}
        self._is_named = {column: np.zeros(cells.size, np.bool_) for column in blamed}

    def breaches(self, tests: Sequence[_Test], statements: Sequence[Statement]) -> Breaches:
        parts = [part for test in tests for part in self._of_test(test)]
        # A cell that only a derived dependency gives away is listed under a statement that concludes it.
        for test in tests:
            for column in test.voter.right:
                parts.append(
                    self._at_cell(test, column, self._blamed[column].is_wrong & ~self._is_named[column])
                )
        return Breaches(BreachArrays.joined(parts), [each.label for each in statements], self._texts)

    def _of_test(self, test: _Test) -> Iterator[BreachArrays]:
        """The breaches of one clause: at the cells that the vote blames, or else at its conclusion."""
        _, fails = test.outcome(self._cells)
        has_blame = np.zeros(self._cells.size, np.bool_)
        for column in test.voter.columns:
            is_wrong = self._blamed[column].is_wrong
            has_blame |= is_wrong
            yield self._at_cell(test, column, fails & is_wrong)
        for column, has_unseen in _unseen_on_the_left(test.voter.clause, self._cells, self._is_unseen):
            yield self._at_cell(test, column, has_unseen)
        yield self._at_conclusion(test, fails & ~has_blame & ~self._in_settled_tie(test, fails & has_blame))

    def _in_settled_tie(self, test: _Test, is_blamed: Flags) -> Flags:
        """The rows of those tied groups in which the vote has found the row at fault."""
        clause = test.voter.clause
        if clause.usual is None:
            return np.zeros(self._cells.size, np.bool_)
        groups = clause.groups_of(self._cells)
        has_value = self._cells.column(clause.dependency[-1]) >= 0
        return has_value & clause.usual.is_tied[groups] & np.isin(groups, groups[is_blamed])

    def _at_cell(self, test: _Test, column: str, chosen: Flags) -> BreachArrays:
        """Breaches that name one column in the chosen rows, with the value that the vote gave its cell."""
        rows = np.flatnonzero(chosen)
        expected: Indices = np.full(len(rows), NO_VALUE)
        if column in self._blamed:
            self._is_named[column] |= chosen
            expected = self._blamed[column].likely_values[rows]
        if column in test.voter.right and not test.voter.clause.dependency:
            expected = np.where(expected == NO_VALUE, self._stated_conclusion(test.stated), expected)
        term = next(
            term for term in (*test.stated.right, *test.stated.left) if fold(term.attribute) == column
        )
        return self._arrays(test, rows, term, expected)

    def _at_conclusion(self, test: _Test, chosen: Flags) -> BreachArrays:
        """Breaches that name the conclusion of a clause, with what that clause by itself expects."""
        rows, clause = np.flatnonzero(chosen), test.voter.clause
        expected: Indices = np.full(len(rows), self._stated_conclusion(test.stated))
        if clause.usual is not None:
            groups = clause.groups_of(self._cells)[rows]
            expected = np.where(clause.usual.is_tied[groups], NO_VALUE, clause.usual.values[groups])
        return self._arrays(test, rows, test.stated.right[-1], expected)

    def _arrays(self, test: _Test, rows: Indices, term: Term, expected: Indices) -> BreachArrays:
        """Breaches at the column of `term`. An item of a basket, a list or a definition is no cell."""
        data, is_unseen = self._cells.data, np.zeros(len(rows), np.bool_)
        values = data.vocabulary.values_of(term.attribute)
        column = NO_VALUE
        found: Indices = np.full(len(rows), NO_VALUE)
        if term.attribute:
            column = self._index_of(data.vocabulary.attributes[values.start] if values else term.attribute)
            found = self._cells.column(term.attribute)[rows]
        elif test.stated.clause.negated:
            found[:] = self._index_of(" | ".join(term.values))
        if self._is_unseen is not None and term.is_wildcard:
            is_unseen = self._is_unseen[found]
        return BreachArrays(
            rows, np.full(len(rows), test.statement), np.full(len(rows), column), found, expected, is_unseen
        )

    def _stated_conclusion(self, stated: StatedClause) -> int:
        """The text of the values that a plain clause concludes, such as `18..` or `card | invoice`."""
        if stated.clause.negated or stated.clause.dependency:
            return NO_VALUE
        return self._index_of(" | ".join(stated.right[0].values))

    def _index_of(self, text: str) -> int:
        if text not in self._text_indices:
            self._text_indices[text] = len(self._texts)
            self._texts.append(text)
        return self._text_indices[text]


def _only_with_breaches(suspects: FoundRows, breaches: Breaches) -> tuple[FoundRows, Breaches]:
    """Drop the suspects that the vote has cleared, and note for the others which statements they break."""
    arrays = breaches.arrays
    kept, places = np.unique(arrays.rows, return_inverse=True)
    found = replace(
        suspects,
        rows=suspects.rows[kept],
        weights=suspects.weights[kept],
        items=suspects.items.take(kept),
        raw=suspects.raw.take(kept),
        found_by=Ragged.grouped(places, arrays.statements, len(kept)).as_sets(),
    )
    return found, replace(breaches, arrays=arrays._replace(rows=places))
