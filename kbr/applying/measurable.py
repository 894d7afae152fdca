"""Sorting out the statements that a data set can measure."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kbr.applying.missing import with_defining_items
from kbr.core.dataset import Dataset
from kbr.core.date_parts import source_column
from kbr.core.items import Item, fold
from kbr.core.recounting import require_columns
from kbr.core.virtual_items import date_part_of
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.names import unmatched
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import listed


class Measurable(NamedTuple):
    """Statements that can be measured in `data`, and what the user should hear about them."""

    data: Dataset
    statements: list[Statement]
    notes: tuple[str, ...]
    warnings: list[Diagnostic]  # about names that match nothing
    skipped: list[Statement]  # those that pass through a linking item


def measurable(statements: Sequence[Statement], knowledge: Knowledge, data: Dataset) -> Measurable:
    """Leave out the statements that pass through a linking item, and refuse data that lack any other column.

    A linking item is one that the knowledge concludes in one place and uses in another, and that is not in
    the data, such as `[risk].[low]` between an income and a loan.
    """
    concluded = {item.key for statement in knowledge for term in statement.right for item in term.items}
    given = {item.key for statement in knowledge for term in statement.left for item in term.items}
    # A law about whole columns speaks of the data, so a column that it lacks is never a linking item.
    linking = {(attribute, value) for attribute, value in concluded & given if value}
    atoms = Atoms(data.vocabulary, knowledge)

    def is_lacking(term: Term) -> bool:
        has_column = bool(term.attribute) and bool(data.vocabulary.values_of(term.attribute))
        return not (has_column or atoms.matching(term) or date_part_of(term.items[0], data))

    def is_link(term: Term) -> bool:
        return is_lacking(term) and any(item.key in linking for item in term.items)

    usable, skipped = [], []
    for statement in statements:
        if any(map(is_link, statement.terms)):
            skipped.append(statement)
        else:
            usable.append(statement)
    require_columns(data, (term.items[0] for each in usable for term in each.terms if is_lacking(term)))

    notes = data.reading.lines()
    if skipped:
        labels = listed([statement.label for statement in skipped])
        notes.append(f"Not measured, since the data lack an item that links them: {labels}")
    return Measurable(data, usable, tuple(notes), _warnings_about(usable, knowledge, data), skipped)


def empty_columns(statements: Sequence[Statement], knowledge: Knowledge, data: Dataset) -> list[str]:
    """The columns that the statements need, also by way of definitions, and in which no row has a value."""
    named = (item for statement in statements for term in statement.terms for item in term.items)
    made = {attribute for attribute, _ in (*knowledge.definitions, *knowledge.groups)}
    items_by_column = defaultdict(list)
    for item in with_defining_items(named, knowledge):
        if item.attribute and fold(item.attribute) not in made:
            items_by_column[item.attribute].append(item)

    def has_values(item: Item) -> bool:
        # In a one-hot table or in baskets, `[a].[b]` may name the item `a=b`.
        columns = item.attribute, source_column(item).attribute
        return any(map(data.vocabulary.values_of, columns)) or data.vocabulary.find(item) is not None

    return [column for column, items in items_by_column.items() if not any(map(has_values, items))]


def _warnings_about(statements: list[Statement], knowledge: Knowledge, data: Dataset) -> list[Diagnostic]:
    """The warnings about unknown names that stand in the lines of `statements`."""
    lines = {(statement.span.file, statement.span.line) for statement in statements}
    doubts = unmatched(knowledge + Knowledge(tuple(statements)), data.vocabulary, from_data=True, data=data)
    return [
        doubt
        for doubt in doubts
        if doubt.severity == "warning" and (doubt.span.file, doubt.span.line) in lines
    ]
