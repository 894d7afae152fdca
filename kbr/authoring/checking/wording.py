"""Mistakes that show in the words of a statement, with no reasoning."""

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache

from kbr.core.intervals import as_range
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.guesses import meant_negation
from kbr.knowledge.names import range_on_right
from kbr.knowledge.statements import Knowledge, Law, Statement, Tendency, Term
from kbr.messages.diagnostics import Diagnostic, Fix


def duplicates(knowledge: Knowledge, vocabulary: Vocabulary) -> dict[int, Diagnostic]:
    """A warning for each statement that repeats an earlier one but for order, case and name, by its index."""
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
    """A warning for each term that stands twice on one side, or on both sides of `->`."""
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


def negations_in_brackets(statement: Statement) -> Iterator[Diagnostic]:
    """A note for each value such as `[job].[not clerk]`, where there are no data to say whether it exists."""
    for term in statement.terms:
        if meant := meant_negation(term):
            message = f"{term} is a value whose name begins with a negation"
            advice = f"if you mean the rows without {meant.items[0]}, write `{meant}`"
            yield Diagnostic("not-in-brackets", "note", message, term.span, (advice,))


def tendency_to_itself(statement: Statement, knowledge: Knowledge) -> Iterator[Diagnostic]:
    """A warning for `[dairy] ~ [dairy]`, which is meant as "all dairy goes together"."""
    if not isinstance(statement, Tendency) or statement.negated or not statement.is_symmetric:
        return
    (left,), (right,) = statement.left, statement.right
    if len(left.values) == 1 and left.items[0].key == right.items[0].key and knowledge.is_plain(left):
        message = f"this only says that {left} goes with itself"
        text = f"together {left}"
        fix = Fix(f"Write {text}", replace(left.span, end_column=right.span.end_column), text)
        advice = f"if all its members go together, write `{text}`"
        is_bare = "{" not in statement.span.text
        yield Diagnostic(
            "both-sides", "warning", message, statement.span, (advice,), fix if is_bare else None
        )


def open_ranges(statement: Statement) -> Iterator[Diagnostic]:
    """An error for each concluded range that lacks an end, since the name of a bin never does."""
    if not isinstance(statement, Law):
        return
    for term in statement.right + (statement.left if statement.both_ways else ()):
        if any(as_range(value) and ".." in (value[:2], value[-2:]) for value in term.values):
            yield range_on_right(
                term, statement, "a bin is named by its smallest and largest value, as in `17..28`"
            )


def removal(statement: Statement) -> Fix:
    return Fix("Remove the statement", statement.span, "")


def _without(statement: Statement, term: Term) -> Fix:
    """The fix that removes a term with its comma, or the whole statement if the term is alone on its side."""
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
    """A value that is equal for terms that mean the same.

    The data have a say, since under `--case keep` two spellings are two items.
    """
    names = frozenset(item.key if (found := vocabulary.find(item)) is None else found for item in term.items)
    return names, term.negated
