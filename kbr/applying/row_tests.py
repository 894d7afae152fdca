"""The tests of a check: each clause of a law, as it tests rows and votes on cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from kbr.applying.cells import ItemCells
from kbr.applying.clauses import Clause, StatedClause, clauses_of, fit_dependencies
from kbr.applying.reference import ReferenceRows
from kbr.applying.source_cells import SourceCell, cells_behind_conclusion
from kbr.applying.usual_values import NO_VALUE
from kbr.applying.voting import Voter, derived_dependencies
from kbr.core.dataset import Dataset
from kbr.core.items import fold
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.runtime.arrays import Flags


class RowTest(NamedTuple):
    """A stated clause, ready to test rows."""

    statement: int  # Its place among the statements.
    stated: StatedClause
    voter: Voter
    sources: dict[str, SourceCell]  # If it concludes a defined item, the cells behind that, by folded column.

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


def prepare_tests(
    statements: Sequence[Statement], knowledge: Knowledge, data: Dataset, reference: ReferenceRows | None
) -> tuple[list[RowTest], list[Voter]]:
    """A test for each clause of the statements, and a voter for each dependency that follows from those."""
    owned = _owned_clauses(statements, knowledge, data)
    clauses = [_with_folded_columns(stated.clause) for _, stated in owned]
    derived = [Clause((), (), dependency=pair) for pair in derived_dependencies(clauses)]
    if reference is None:
        fitted = fit_dependencies([*clauses, *derived], data)
    else:
        over_reference = [
            stated.clause for _, stated in _owned_clauses(statements, knowledge, reference.data)
        ]
        tables = [clause.usual for clause in reference.fit([*over_reference, *derived])]
        fitted = [
            replace(clause, usual=table) for clause, table in zip([*clauses, *derived], tables, strict=True)
        ]

    # One trusted row is a witness, but a row cannot bear witness for itself.
    least_rows = 2 if reference is None else 1
    tests = []
    for (place, stated), clause in zip(owned, fitted[: len(owned)], strict=True):
        cells = {fold(cell.column): cell for cell in cells_behind_conclusion(stated, knowledge)}
        sources = {column: cell for column, cell in cells.items() if _can_be_blamed(column, data)}
        voter = _voter_of(stated, clause, data, least_rows)
        if sources:
            voter = replace(voter, right=voter.right.union(sources), value=NO_VALUE)
        tests.append(RowTest(place, stated, voter, sources))
    voters = []
    for clause in fitted[len(owned) :]:
        left, right = clause.dependency
        if _can_be_blamed(left, data) and _can_be_blamed(right, data):
            voters.append(Voter(clause, frozenset([left]), frozenset([right]), least_rows=least_rows))
    return tests, voters


def unseen_on_the_left(
    clause: Clause, cells: ItemCells, is_unseen: Flags | None
) -> Iterator[tuple[str, Flags]]:
    """Each left column of a dependency, with the rows in which the reference has never seen its value."""
    if is_unseen is not None and clause.dependency:
        covered = clause.covers(cells)
        for column in clause.dependency[:-1]:
            yield column, covered & is_unseen[cells.column(column)]


def _owned_clauses(
    statements: Sequence[Statement], knowledge: Knowledge, data: Dataset
) -> list[tuple[int, StatedClause]]:
    """The clauses of the statements over the items of `data`, each with the place of its statement."""
    atoms = Atoms(data.vocabulary, knowledge)
    return [
        (place, stated) for place, each in enumerate(statements) for stated in clauses_of(each, atoms, data)
    ]


def _with_folded_columns(clause: Clause) -> Clause:
    return replace(clause, dependency=tuple(map(fold, clause.dependency)))


def _can_be_blamed(column: str, data: Dataset) -> bool:
    """Whether a folded attribute is a column of the data with one value in each cell."""
    return bool(column) and column not in data.reading.derived and data.vocabulary.has_one_value(column)


def _voter_of(stated: StatedClause, fitted: Clause, data: Dataset, least_rows: int) -> Voter:
    """The voter of a stated clause. A plain clause proposes a value only if it concludes exactly one."""

    def columns(terms: Sequence[Term]) -> frozenset[str]:
        return frozenset(fold(term.attribute) for term in terms if _can_be_blamed(fold(term.attribute), data))

    value = NO_VALUE
    if not fitted.negated and not fitted.dependency and len(stated.right[0].values) == 1:
        concluded = data.vocabulary.find(stated.right[0].items[0])
        value = concluded if concluded is not None and fitted.right[0] == (concluded,) else NO_VALUE
    return Voter(fitted, columns(stated.left), columns(stated.right), value, least_rows)
