"""Writing out what `<->`, `|` and ranges abbreviate. Nothing is inferred here."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import prod

from kbr.core.intervals import Interval, as_range, extent
from kbr.core.items import Item, fold
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.limits import MOST_ADDED_ITEMS, MOST_CHOICES
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.knowledge.theory import Implication, Theory
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError

Side = tuple[Term, ...]


def ground(knowledge: Knowledge, vocabulary: Vocabulary) -> Theory:
    """An implication for each direction and each choice of alternatives, in the order written."""
    atoms = Atoms(vocabulary, knowledge)
    plans, added = [], 0
    for index, statement in enumerate(knowledge):
        for left, right in directions(statement):
            choices = [atoms.choices(term) for term in left]
            count = prod(map(len, choices))
            added += (count - 1) * (len(left) + len(right))
            _check_size(statement, count, added)
            plans.append((index, choices, tuple(dict.fromkeys(atoms.of(term.items[0]) for term in right))))
    implications = dict.fromkeys(
        Implication(tuple(dict.fromkeys(chosen)), concluded, index, knowledge[index].negated)
        for index, choices, concluded in plans
        for chosen in product(*choices)
    )
    return Theory(knowledge, vocabulary, tuple(atoms.extras), tuple(implications))


def matching_items(term: Term, vocabulary: Vocabulary) -> list[int]:
    """The items that `term` stands for on a left side, ascending."""
    if term.is_wildcard:
        return list(vocabulary.values_of(term.attribute))
    return sorted(atom for atom in Atoms(vocabulary, Knowledge()).choices(term) if atom < len(vocabulary))


def directions(statement: Statement) -> Iterator[tuple[Side, Side]]:
    """What is given and what is concluded, each way that the statement is read."""
    yield statement.left, statement.right
    if statement.both_ways:
        yield statement.right, statement.left


class Atoms:
    """Numbers for the items of a vocabulary, and past those for what only the knowledge names."""

    def __init__(self, vocabulary: Vocabulary, knowledge: Knowledge) -> None:
        self.extras: list[Item] = []
        self._vocabulary = vocabulary
        self._by_spelling: dict[Item, int] = {}
        self._extras_by_attribute: dict[str, dict[str, int]] = defaultdict(dict)
        self._scales: dict[str, list[tuple[Interval, int]]] = {}
        for statement in knowledge:
            for term in statement.left + statement.right:
                for item in term.items:
                    self.of(item)

    def of(self, item: Item) -> int:
        if item not in self._by_spelling:
            found = None if item.is_wildcard else self._vocabulary.find(item)
            self._by_spelling[item] = self._extra(item) if found is None else found
        return self._by_spelling[item]

    def choices(self, term: Term) -> list[int]:
        """The atoms of which any one satisfies `term` on a left side."""
        atoms = []
        for item in term.items:
            atoms.append(self.of(item))
            if interval := as_range(item.value):
                atoms += self.inside(item.attribute, interval)
        return list(dict.fromkeys(atoms))

    def inside(self, attribute: str, interval: Interval) -> list[int]:
        scale = self.scale(attribute)
        first = bisect_left(scale, interval.low, key=lambda entry: entry[0].low)
        last = bisect_right(scale, interval.high, key=lambda entry: entry[0].low)
        return [atom for value, atom in scale[first:last] if interval.covers(value)]

    def scale(self, attribute: str) -> list[tuple[Interval, int]]:
        """The numbers and bins of an attribute with their atoms, lowest first."""
        key = fold(attribute)
        if key not in self._scales:
            values = [(self._vocabulary.values[atom], atom) for atom in self._vocabulary.values_of(key)]
            values += self._extras_by_attribute[key].items()
            self._scales[key] = sorted((found, atom) for value, atom in values if (found := extent(value)))
        return self._scales[key]

    def _extra(self, item: Item) -> int:
        attribute, value = item.key
        known = self._extras_by_attribute[attribute]
        if value not in known:
            known[value] = len(self._vocabulary) + len(self.extras)
            self.extras.append(item)
        return known[value]


def _check_size(statement: Statement, choices: int, added: int) -> None:
    if choices > MOST_CHOICES:
        message = f"`|` and ranges make this line more than {MOST_CHOICES:,} statements"
    elif added > MOST_ADDED_ITEMS:
        message = f"by this line, `|` and ranges have added more than {MOST_ADDED_ITEMS:,} items"
    else:
        return
    advice = "give each list of alternatives a line, `[a].[x | y] -> [some a]`, and use `[some a]` here"
    raise KnowledgeError([Diagnostic("too-many-alternatives", "error", message, statement.span, (advice,))])
