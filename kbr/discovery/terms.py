"""What a regression allows for, and the formula that says so beside a saved finding."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kbr.core.items import Item, format_items
from kbr.discovery.variables import Variables
from kbr.knowledge.reading import parse_terms

_SUMMAND = re.compile(r"(?:\[(?:\\.|[^\\\]])*\]|[^+\[])+")


@dataclass(frozen=True, slots=True)
class Joint:
    """A level for each combination of values of `variables`, and one for rows that lack one of `items`."""

    items: frozenset[int] = frozenset()
    variables: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True)
class Count:
    """How many of `items` a row holds."""

    items: frozenset[int]


@dataclass(frozen=True, slots=True)
class Size:
    """The size of the rest of the basket."""

    with_conditions: bool = False


@dataclass(frozen=True, slots=True)
class Blank:
    """Whether the conclusion's column is blank."""


Term = Joint | Count | Size | Blank

_WORDS: dict[str, Term] = {"size": Size(), "size with conditions": Size(True), "blank": Blank()}


def format_formula(terms: Iterable[Term], variables: Variables) -> str:
    """`[age].[*], [smoker].[yes] + count([butter], [curd]) + size`."""
    return " + ".join(format_term(term, variables) for term in terms)


def format_term(term: Term, variables: Variables) -> str:
    items = variables.vocabulary.items
    match term:
        case Joint():
            return format_items([*map(variables.pattern, sorted(term.variables)), *items(sorted(term.items))])
        case Count():
            return f"count({format_items(items(sorted(term.items)))})"
    return next(word for word, meaning in _WORDS.items() if meaning == term)


def items_in(formula: str) -> list[Item]:
    """The items and whole columns that a formula names."""
    return [item for text in _summands(formula) if text not in _WORDS for item in _named_in(text)]


def _summands(formula: str) -> Iterator[str]:
    return filter(None, map(str.strip, _SUMMAND.findall(formula)))


def _named_in(summand: str) -> list[Item]:
    return [term.items[0] for term in parse_terms(summand.removeprefix("count(").removesuffix(")"))]


def parse_formula(formula: str, variables: Variables) -> Iterator[Term]:
    """The terms in other data. One that names what those data lack tells no rows apart, and is left out."""
    vocabulary = variables.vocabulary
    for text in _summands(formula):
        if text in _WORDS:
            yield _WORDS[text]
            continue
        named = _named_in(text)
        found = [vocabulary.find(item) for item in named if not item.is_wildcard]
        items = frozenset(item for item in found if item is not None)
        columns = [vocabulary.values_of(item.attribute) for item in named if item.is_wildcard]
        if text.startswith("count("):
            yield Count(items)
        elif None not in found:
            yield Joint(items, variables.of(column[0] for column in columns if column))
