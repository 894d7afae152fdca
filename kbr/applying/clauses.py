"""Statements as tests that each row passes or fails."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset, LocalDataset, Tally
from kbr.core.items import format_rule
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Law, Statement, Term
from kbr.runtime.arrays import Flags, Ids

# One side of a clause. A row holds it if it has an item of each tuple.
ItemChoices = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, eq=False)
class Clause:
    """One direction of a statement, with one term on its right; or with all of them, if it is negated.

    A clause that concludes `[b].[*]` is a *dependency*: the columns with a `*` on its left determine b.
    """

    left: ItemChoices
    right: ItemChoices
    negated: bool = False
    dependency: tuple[str, ...] = ()  # of a dependency: the columns with a `*`, of which b is the last
    usual: Ids | None = None  # of a dependency: a line for each left side, with the commonest b beside it

    def covers(self, data: LocalDataset) -> Flags:
        """Whether each row holds the left side."""
        return _holding(self.left, data)

    def concludes(self, data: LocalDataset) -> Flags:
        """Whether each row bears out the right side. A dependency must have been `fitted`."""
        if self.usual is None:
            return _holding(self.right, data) != self.negated
        combinations = np.concatenate([self.usual, self._combinations(data)])
        numbers = np.unique(combinations, axis=0, return_inverse=True)[1].ravel()
        return np.isin(numbers[len(self.usual) :], numbers[: len(self.usual)])

    def fitted(self, data: Dataset) -> "Clause":
        """The clause with the usual values that its dependency, if it is one, has in these data."""
        if not self.dependency:
            return self
        combinations, counts = Tally.merged(data.each_part(partial(Clause._tally, self)))
        commonest_first = combinations[np.argsort(-counts, kind="stable")]
        first_of_each_left = np.unique(commonest_first[:, :-1], axis=0, return_index=True)[1]
        return replace(self, usual=commonest_first[first_of_each_left])

    def _tally(self, data: LocalDataset) -> Tally:
        combinations = self._combinations(data)[self.covers(data)]
        return Tally(*np.unique(combinations[(combinations >= 0).all(axis=1)], axis=0, return_counts=True))

    def _combinations(self, data: LocalDataset) -> Ids:
        return np.column_stack([data.column(attribute) for attribute in self.dependency])


class StatedClause(NamedTuple):
    """A clause with the statement and the terms that it comes from. It prints as a rule."""

    statement: Statement
    left: Sequence[Term]
    right: Sequence[Term]
    clause: Clause

    def __str__(self) -> str:
        return format_rule(self.left, self.right, self.clause.negated)


def clauses_of(statement: Statement, atoms: Atoms, data: Dataset) -> Iterator[StatedClause]:
    """Split a statement into its clauses, with each dependency fitted to `data`."""

    def choices(terms: Sequence[Term]) -> ItemChoices:
        return tuple(map(atoms.matching, terms))

    directions = [(statement.left, statement.right)]
    if isinstance(statement, Law) and statement.both_ways:
        directions.append((statement.right, statement.left))
    for left, right in directions:
        if statement.negated:
            yield StatedClause(statement, left, right, Clause(choices(left), choices(right), negated=True))
            continue
        for term in right:
            clause = Clause(choices(left), choices([term]))
            if term.is_wildcard:
                columns = tuple(each.attribute for each in (*left, term) if each.is_wildcard)
                clause = replace(clause, dependency=columns).fitted(data)
            yield StatedClause(statement, left, [term], clause)


def _holding(side: ItemChoices, data: LocalDataset) -> Flags:
    held = np.ones(data.size, np.bool_)
    for items in side:
        held &= data.holding_any(items)
    return held
