"""Statements as tests that each row passes or fails."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.applying.cells import ItemCells, VirtualChoice
from kbr.applying.terms import TermMeanings
from kbr.applying.usual_values import NO_VALUE, UsualValues
from kbr.core.dataset import Dataset, LocalDataset, Tally
from kbr.core.items import format_rule
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Law, Statement, Tendency, Term
from kbr.runtime.arrays import Flags, Indices

# One side of a clause. A row holds it if it has an item of each tuple.
ItemChoices = tuple[tuple[int, ...] | VirtualChoice, ...]


@dataclass(frozen=True, eq=False)
class Clause:
    """One direction of a statement, with one term on its right; or with all of them, if it is negated.

    A clause that concludes `[b].[*]` is a *dependency*: the columns with a `*` on its left determine b.
    """

    left: ItemChoices
    right: ItemChoices
    negated: bool = False
    dependency: tuple[str, ...] = ()  # Of a dependency: the columns with a `*`, of which b is the last.
    usual: UsualValues | None = None  # Of a dependency, once it has been `fitted`.
    lacking: tuple[int, ...] = ()  # The items of which a row must hold none, as after `not` or for a blank.

    def covers(self, cells: ItemCells) -> Flags:
        """Whether each row holds the left side."""
        covered = self._meets_conditions(cells)
        for column in self.dependency[:-1]:
            covered &= cells.column(column) >= 0
        return covered

    def concludes(self, cells: ItemCells) -> Flags:
        """Whether each row bears out the right side. For a dependency, it must have the usual value."""
        if self.usual is None:
            return _holding(self.right, cells) != self.negated
        usual = self.usual.values[self.groups_of(cells)]
        return (usual != NO_VALUE) & (cells.column(self.dependency[-1]) == usual)

    def groups_of(self, cells: ItemCells) -> Indices:
        """Each row's group in the table of a fitted dependency, or -1."""
        assert self.usual is not None
        return self.usual.groups_of([cells.column(column) for column in self.dependency[:-1]], cells.size)

    def fitted(self, data: Dataset) -> "Clause":
        """The clause with the usual values that its dependency, if it is one, has in these data."""
        return fit_dependencies([self], data)[0]

    def tally(self, cells: ItemCells) -> Tally:
        """The combinations of a dependency's columns, in the rows that hold its other conditions."""
        rows = self._meets_conditions(cells) if self.left or self.lacking else slice(None)
        return Tally.of([cells.column(column)[rows] for column in self.dependency])

    def _meets_conditions(self, cells: ItemCells) -> Flags:
        meets = _holding(self.left, cells)
        return meets & ~cells.holding_any(self.lacking) if self.lacking else meets


class StatedClause(NamedTuple):
    """A clause with the statement and the terms that it comes from. It prints as a rule."""

    statement: Statement
    left: Sequence[Term]
    right: Sequence[Term]
    clause: Clause

    def __str__(self) -> str:
        return format_rule(self.left, self.right, self.statement.negated)


def clauses_of(statement: Statement, atoms: Atoms, data: Dataset) -> Iterator[StatedClause]:
    """Split a statement into its clauses, over the items of `data`. Dependencies have yet to be fitted."""
    terms = TermMeanings(atoms, data)
    directions = [(statement.left, statement.right)]
    if isinstance(statement, Law) and statement.both_ways:
        directions.append((statement.right, statement.left))
    for left, right in directions:
        # A tendency towards a whole column, such as a finding about a number, asks only for some value there.
        is_about_a_column = isinstance(statement, Tendency) and right[0].is_wildcard
        if statement.negated and not is_about_a_column:
            yield StatedClause(statement, left, right, _plain_clause(terms, left, right, negated=True))
            continue
        for term in right:
            if term.is_wildcard and not is_about_a_column:
                determinants = [each for each in left if each.is_wildcard and not terms.is_absence(each)]
                clause = _plain_clause(terms, [each for each in left if each not in determinants], [], False)
                clause = replace(clause, dependency=tuple(each.attribute for each in (*determinants, term)))
            else:
                clause = _plain_clause(terms, left, [term], negated=False)
            yield StatedClause(statement, left, [term], clause)


def _plain_clause(terms: TermMeanings, left: Sequence[Term], right: Sequence[Term], negated: bool) -> Clause:
    lacking = sorted({item for term in left if terms.is_absence(term) for item in terms.items_of(term)})
    conditions = tuple(terms.choice_of(term) for term in left if not terms.is_absence(term))
    concludes_a_blank = len(right) == 1 and terms.is_absence(right[0])
    conclusions = tuple(map(terms.choice_of, right))
    return Clause(conditions, conclusions, negated != concludes_a_blank, lacking=tuple(lacking))


def fitted_clauses(statements: Sequence[Statement], atoms: Atoms, data: Dataset) -> list[StatedClause]:
    """The clauses of some statements, with their dependencies fitted to `data`."""
    stated = [clause for statement in statements for clause in clauses_of(statement, atoms, data)]
    fitted = fit_dependencies([each.clause for each in stated], data)
    return [each._replace(clause=clause) for each, clause in zip(stated, fitted, strict=True)]


def fit_dependencies(
    clauses: Sequence[Clause], data: Dataset, translate: Callable[[Tally], Tally] | None = None
) -> list[Clause]:
    """Give each dependency among `clauses` its usual values in `data`, in one pass over the rows.

    `translate` turns the items of a tally into those of other data, in which the clauses are to be tested.
    """
    fitted = list(clauses)
    places = [place for place, clause in enumerate(clauses) if clause.dependency]
    parts = data.each_part(partial(_tallies, [clauses[place] for place in places])) if places else []
    for place, tallies in zip(places, zip(*parts, strict=True), strict=True):
        tally = tallies[0] if len(tallies) == 1 else Tally.merged(tallies)
        fitted[place] = replace(
            clauses[place], usual=UsualValues.of(translate(tally) if translate else tally)
        )
    return fitted


def _tallies(clauses: Sequence[Clause], part: LocalDataset) -> list[Tally]:
    cells = ItemCells(part)
    return [clause.tally(cells) for clause in clauses]


def _holding(side: ItemChoices, cells: ItemCells) -> Flags:
    held = np.ones(cells.size, np.bool_)
    for items in side:
        held &= cells.meeting(items) if isinstance(items, VirtualChoice) else cells.holding_any(items)
    return held
