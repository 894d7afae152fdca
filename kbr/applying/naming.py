"""Turning the failed tests of a check into breaches, each of which names one cell."""

from collections.abc import Iterator, Sequence

import numpy as np

from kbr.applying.breaches import BreachArrays, Breaches
from kbr.applying.cells import ItemCells
from kbr.applying.clauses import StatedClause
from kbr.applying.reference import ReferenceRows
from kbr.applying.row_tests import RowTest, unseen_on_the_left
from kbr.applying.usual_values import NO_VALUE
from kbr.applying.voting import BlamedCells
from kbr.core.items import Item, fold
from kbr.knowledge.statements import Statement, Term
from kbr.runtime.arrays import Flags, Indices


class BreachNamer:
    """Lists the breaches in the rows of `cells`, given the cells that the vote has `blamed`."""

    def __init__(
        self, cells: ItemCells, blamed: dict[str, BlamedCells], reference: ReferenceRows | None
    ) -> None:
        self._cells, self._blamed = cells, blamed
        self._is_unseen = None if reference is None else reference.unseen_items
        # An item's id is also the index of its value here, so the other texts come after all items.
        self._texts = [*cells.data.vocabulary.values, *(reference.own_values if reference else ())]
        self._text_indices: dict[str, int] = {}
        self._is_named = {column: np.zeros(cells.size, np.bool_) for column in blamed}

    def breaches(self, tests: Sequence[RowTest], statements: Sequence[Statement]) -> Breaches:
        """The breaches of all tests."""
        parts = [part for test in tests for part in self._of_test(test)]
        # A cell that only a derived dependency gives away is listed under a statement that concludes it.
        for test in tests:
            for column in sorted(test.voter.right):
                parts.append(
                    self._at_cell(test, column, self._blamed[column].is_wrong & ~self._is_named[column])
                )
        return Breaches(BreachArrays.joined(parts), [each.label for each in statements], self._texts)

    def _of_test(self, test: RowTest) -> Iterator[BreachArrays]:
        """The breaches of one clause: at the cells that the vote blames, or else at its conclusion."""
        _, fails = test.outcome(self._cells)
        has_blame = np.zeros(self._cells.size, np.bool_)
        for column in sorted(test.voter.columns):
            is_wrong = self._blamed[column].is_wrong
            has_blame |= is_wrong
            yield self._at_cell(test, column, fails & is_wrong)
        for column, has_unseen in unseen_on_the_left(test.voter.clause, self._cells, self._is_unseen):
            yield self._at_cell(test, column, has_unseen)
        is_unexplained = fails & ~has_blame & ~self._in_settled_tie(test, fails & has_blame)
        if test.sources:
            yield from (self._at_cell(test, column, is_unexplained) for column in test.sources)
        else:
            yield self._at_conclusion(test, is_unexplained)

    def _in_settled_tie(self, test: RowTest, is_blamed: Flags) -> Flags:
        """The rows of those tied groups in which the vote has found the row at fault."""
        clause = test.voter.clause
        if clause.usual is None:
            return np.zeros(self._cells.size, np.bool_)
        groups = clause.groups_of(self._cells)
        has_value = self._cells.column(clause.dependency[-1]) >= 0
        return has_value & clause.usual.is_tied[groups] & np.isin(groups, groups[is_blamed])

    def _at_cell(self, test: RowTest, column: str, chosen: Flags) -> BreachArrays:
        """Breaches that name one column in the chosen rows, with the value that the vote gave its cell."""
        rows = np.flatnonzero(chosen)
        expected: Indices = np.full(len(rows), NO_VALUE)
        if column in self._blamed:
            self._is_named[column] |= chosen
            expected = self._blamed[column].likely_values[rows]
        if source := test.sources.get(column):
            if source.expected:
                expected = np.where(expected == NO_VALUE, self._index_of(source.expected), expected)
            return self._arrays(
                test, rows, Term.of(Item.wildcard(source.column), test.stated.right[-1].span), expected
            )
        if column in test.voter.right and not test.voter.clause.dependency:
            expected = np.where(expected == NO_VALUE, self._stated_conclusion(test.stated), expected)
        term = next(
            term for term in (*test.stated.right, *test.stated.left) if fold(term.attribute) == column
        )
        return self._arrays(test, rows, term, expected)

    def _at_conclusion(self, test: RowTest, chosen: Flags) -> BreachArrays:
        """Breaches that name the conclusion of a clause, with what that clause by itself expects."""
        rows, clause = np.flatnonzero(chosen), test.voter.clause
        expected: Indices = np.full(len(rows), self._stated_conclusion(test.stated))
        if clause.usual is not None:
            groups = clause.groups_of(self._cells)[rows]
            expected = np.where(clause.usual.is_tied[groups], NO_VALUE, clause.usual.values[groups])
        return self._arrays(test, rows, test.stated.right[-1], expected)

    def _arrays(self, test: RowTest, rows: Indices, term: Term, expected: Indices) -> BreachArrays:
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
        """The index of a text that is no item's value. It is added if it is new."""
        if text not in self._text_indices:
            self._text_indices[text] = len(self._texts)
            self._texts.append(text)
        return self._text_indices[text]
