"""Statements as tests that each row passes or fails, where the data can speak to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset, LocalDataset, Tally
from kbr.core.items import format_rule
from kbr.core.recounting import require_columns
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.names import unmatched
from kbr.knowledge.statements import Knowledge, Law, Statement, Term
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import listed
from kbr.runtime.arrays import Flags, Ids

Side = tuple[tuple[int, ...], ...]  # a row holds it if it has an item of each part


class Measurable(NamedTuple):
    data: Dataset
    statements: list[Statement]
    notes: tuple[str, ...]
    warnings: list[Diagnostic]


def measurable(statements: Sequence[Statement], knowledge: Knowledge, data: Dataset) -> Measurable:
    """Less the statements that pass through a linking item. Any other column must be there."""
    concluded = {item.key for each in knowledge for term in each.right for item in term.items}
    links = concluded.intersection(
        item.key for each in knowledge for term in each.left for item in term.items
    )
    atoms = Atoms(data.vocabulary, knowledge)

    def is_lacking(term: Term) -> bool:
        return not (atoms.matching(term) or (term.attribute and data.vocabulary.values_of(term.attribute)))

    def is_link(term: Term) -> bool:
        return is_lacking(term) and any(item.key in links for item in term.items)

    usable = [each for each in statements if not any(map(is_link, each.left + each.right))]
    require_columns(
        data, (term.items[0] for each in usable for term in each.left + each.right if is_lacking(term))
    )
    notes, spans = data.reading.lines(), {(each.span.file, each.span.line) for each in usable}
    if skipped := [each.label for each in statements if (each.span.file, each.span.line) not in spans]:
        notes.append(f"Not measured, since the data lack an item that links them: {listed(skipped)}")
    doubts = unmatched(knowledge + Knowledge(tuple(usable)), data.vocabulary, from_data=True)
    warnings = [
        each for each in doubts if each.severity == "warning" and (each.span.file, each.span.line) in spans
    ]
    return Measurable(data, usable, tuple(notes), warnings)


@dataclass(frozen=True, eq=False)
class Clause:
    """One direction of a statement, with one term on its right; or with all of them, if it is negated."""

    left: Side
    right: Side
    negated: bool = False
    dependency: tuple[str, ...] = ()  # for `-> [b].[*]`, the attributes with a `*`; b is the last
    usual: Ids | None = None  # of a dependency: each combination on its left, with the commonest b

    def covers(self, data: LocalDataset) -> Flags:
        return _holding(self.left, data)

    def concludes(self, data: LocalDataset) -> Flags:
        """Whether each row bears out the right side. A dependency must have been `fitted`."""
        if self.usual is None:
            return _holding(self.right, data) != self.negated
        combinations = np.concatenate([self.usual, self._combinations(data)])
        numbers = np.unique(combinations, axis=0, return_inverse=True)[1].ravel()
        return np.isin(numbers[len(self.usual) :], numbers[: len(self.usual)])

    def fitted(self, data: Dataset) -> "Clause":
        """With the values that a dependency takes in these data."""
        if not self.dependency:
            return self
        combinations, counts = Tally.merged(data.each_part(partial(Clause._tally, self)))
        combinations = combinations[np.argsort(-counts, kind="stable")]
        return replace(
            self, usual=combinations[np.unique(combinations[:, :-1], axis=0, return_index=True)[1]]
        )

    def _tally(self, data: LocalDataset) -> Tally:
        combinations = self._combinations(data)[self.covers(data)]
        return Tally(*np.unique(combinations[(combinations >= 0).all(axis=1)], axis=0, return_counts=True))

    def _combinations(self, data: LocalDataset) -> Ids:
        return np.column_stack([data.column(attribute) for attribute in self.dependency])


def clauses_of(statement: Statement, atoms: Atoms, data: Dataset) -> Iterator[tuple[str, Clause]]:
    """Each with its spelling."""

    def side(terms: Sequence[Term]) -> Side:
        return tuple(map(atoms.matching, terms))

    forwards = statement.left, statement.right
    both_ways = isinstance(statement, Law) and statement.both_ways
    for left, right in (forwards, forwards[::-1]) if both_ways else (forwards,):
        if statement.negated:
            yield format_rule(left, right, negated=True), Clause(side(left), side(right), negated=True)
            continue
        for term in right:
            wildcards = tuple(each.attribute for each in (*left, term) if each.is_wildcard)
            clause = Clause(side(left), side([term]), dependency=wildcards if term.is_wildcard else ())
            yield format_rule(left, [term]), clause.fitted(data)


def _holding(side: Side, data: LocalDataset) -> Flags:
    held = np.ones(data.size, np.bool_)
    for items in side:
        held &= data.holding_any(items)
    return held
