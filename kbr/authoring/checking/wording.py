"""Mistakes that show in the words of a statement, with no reasoning."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache

from kbr.core.intervals import as_range
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.names import range_on_right
from kbr.knowledge.statements import Knowledge, Law, Statement, Term
from kbr.messages.diagnostics import Diagnostic, Fix


def duplicates(knowledge: Knowledge, vocabulary: Vocabulary) -> dict[int, Diagnostic]:
    """By statement, those that repeat an earlier one but for order, case and name."""
    firsts: dict[Hashable, Statement] = {}
    found = {}
    for index, statement in enumerate(knowledge):
        sides = tuple(
            frozenset(_key(term, vocabulary) for term in side) for side in (statement.left, statement.right)
        )
        meaning = (
            type(statement).__name__,
            statement.qualifiers,
            frozenset(sides) if statement.is_symmetric else sides,
        )
        first = firsts.setdefault(meaning, statement)
        if first is not statement:
            message = f"this repeats {first.label}"
            found[index] = Diagnostic("duplicate", "warning", message, statement.span, fix=removal(statement))
    return found


def repeated_items(statement: Statement, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    """An item twice on one side, or on both sides of `->`."""
    left: set[Hashable] = set()
    right: set[Hashable] = set()
    may_share = not isinstance(statement, Law) or statement.both_ways or statement.negated
    for side, seen in ((statement.left, left), (statement.right, right)):
        for term in side:
            key = _key(term, vocabulary)
            if key in seen:
                message = f"{term} stands twice on one side"
                yield Diagnostic(
                    "repeated-item", "warning", message, term.span, fix=_without(statement, term)
                )
            elif seen is right and key in left and not may_share:
                message = f"{term} stands on both sides, so concluding it says nothing"
                yield Diagnostic("both-sides", "warning", message, term.span, fix=_without(statement, term))
            seen.add(key)


def open_ranges(statement: Statement) -> Iterator[Diagnostic]:
    """Concluded ranges that lack an end, as the name of a bin never does."""
    if not isinstance(statement, Law):
        return
    for term in statement.right + (statement.left if statement.both_ways else ()):
        if any(as_range(value) and ".." in (value[:2], value[-2:]) for value in term.values):
            yield range_on_right(term, "a bin is named by its smallest and largest value, as in `17..28`")


def removal(statement: Statement) -> Fix:
    return Fix("Remove the statement", statement.span, "")


def _without(statement: Statement, term: Term) -> Fix:
    terms = statement.left if any(term is each for each in statement.left) else statement.right
    if len(terms) == 1:
        return removal(statement)
    place = bisect_left(terms, term.span.column, key=lambda other: other.span.column)
    if place:
        span = replace(term.span, column=terms[place - 1].span.end_column)
    else:
        span = replace(term.span, end_column=terms[1].span.column)
    return Fix(f"Remove {term}", span, "")


@lru_cache(maxsize=4096)
def _key(term: Term, vocabulary: Vocabulary) -> Hashable:
    """The data have a say, since under `--case keep` two spellings are two items."""
    return frozenset(item.key if (found := vocabulary.find(item)) is None else found for item in term.items)
