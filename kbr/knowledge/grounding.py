"""Writing out what `<->`, `|`, ranges and groups abbreviate. Nothing is inferred here."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from math import prod

from kbr.core.intervals import Interval, as_range, extent
from kbr.core.items import Item, fold
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.limits import MOST_ADDED_ITEMS, MOST_CHOICES
from kbr.knowledge.statements import (
    After,
    Definition,
    Given,
    GroupsFile,
    Knowledge,
    Law,
    Statement,
    Tendency,
    Term,
    Together,
)
from kbr.knowledge.theory import Implication, Pairing, Theory
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError


def ground(knowledge: Knowledge, vocabulary: Vocabulary) -> Theory:
    """An implication for each direction and each choice of alternatives, in the order written."""
    atoms = Atoms(vocabulary, knowledge)
    plans, added = [], 0
    for index, statement in enumerate(knowledge):
        for left, right in statement.directions(knowledge):
            choices = [atoms.choices(term) for term in left]
            count = prod(map(len, choices))
            added += (count - 1) * (len(left) + len(right))
            check_size(statement, count, added)
            plans.append((index, choices, tuple(dict.fromkeys(atoms.of(term.items[0]) for term in right))))
        for group in statement.groups if isinstance(statement, GroupsFile) else ():
            if (mined := vocabulary.find(group.item)) is not None:
                plans.append((index, [atoms.members(group.item)], (mined,)))
    implications = dict.fromkeys(
        Implication(tuple(dict.fromkeys(chosen)), concluded, index, knowledge[index].negated)
        for index, choices, concluded in plans
        for chosen in product(*choices)
    )
    pairings = tuple(
        Pairing(first, second, index, statement.negated)
        for index, statement in enumerate(knowledge)
        for first, second in _paired(statement, atoms)
    )
    return Theory(knowledge, vocabulary, tuple(atoms.extras), tuple(implications), pairings)


def _paired(statement: Statement, atoms: "Atoms") -> Iterator[tuple[tuple[int, ...], tuple[int, ...] | None]]:
    if isinstance(statement, Tendency | After):
        left, right = ([atoms.matching(term) for term in side] for side in (statement.left, statement.right))
        check_size(statement, len(left) * (len(left) + len(right)))
        if isinstance(statement, Tendency) and not statement.negated:
            yield from combinations(left, 2)
        yield from product(left, right)
    elif isinstance(statement, Together):
        yield from ((members, members) for members in atoms.sets_of(statement.left[0]))
    elif isinstance(statement, Given):
        yield from ((atoms.matching(term), None) for term in statement.left)


class Atoms:
    """Numbers for the items of a vocabulary, and past those for what only the knowledge names."""

    def __init__(self, vocabulary: Vocabulary, knowledge: Knowledge) -> None:
        self.extras: list[Item] = []
        self._vocabulary, self._knowledge = vocabulary, knowledge
        self._by_spelling: dict[Item, int] = {}
        self._extras_by_attribute: dict[str, dict[str, int]] = defaultdict(dict)
        self._extras_by_group: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._scales: dict[str, list[tuple[Interval, int]]] = {}
        for statement in knowledge:
            if isinstance(statement, Law | Definition):
                for term in statement.left + statement.right:
                    for item in term.items:
                        self.of(item)

    def of(self, item: Item) -> int:
        if item not in self._by_spelling:
            found = self.find(item)
            self._by_spelling[item] = self._extra(item) if found is None else found
        return self._by_spelling[item]

    def find(self, item: Item) -> int | None:
        """Like `of`, but it makes no new atom."""
        found = None if item.is_wildcard else self._vocabulary.find(item)
        attribute, value = item.key
        return self._extras_by_attribute[attribute].get(value) if found is None else found

    def choices(self, term: Term) -> list[int]:
        """The atoms of which any one satisfies `term` on a left side."""
        return list(
            dict.fromkeys(atom for item in term.items for atom in (self.of(item), *self._within(item)))
        )

    def matching(self, *terms: Term) -> tuple[int, ...]:
        """The items of the vocabulary that any of `terms` stands for, ascending."""
        found: set[int | None] = set()
        for item in (item for term in terms for item in term.items):
            if item.is_wildcard:
                found.update(self._vocabulary.values_of(item.attribute))
                found.update(*map(self.members, self._knowledge.groups.in_column(item.attribute)))
            else:
                found.update([self.find(item)], self._within(item))
        return tuple(sorted(atom for atom in found if atom is not None and atom < len(self._vocabulary)))

    def members(self, group: Item) -> list[int]:
        groups, key = self._knowledge.groups, group.key
        return groups.found_in(self._vocabulary)[key] + self._extras_by_group[key] if key in groups else []

    def sets_of(self, term: Term) -> list[tuple[int, ...]]:
        """The sets of items that `together term` speaks of: one, or for `*` one for each group."""
        if not term.is_wildcard:
            return [self._opened(term)]
        column, definitions = fold(term.attribute), self._knowledge.definitions
        defined = [statement.defined for (name, _), statement in definitions.items() if name == column]
        named = self._knowledge.groups.in_column(column) + defined
        return [self._opened(Term.of(item, term.span)) for item in named]

    def _opened(self, term: Term) -> tuple[int, ...]:
        """With each group, and each item that is defined by one term, replaced by its members."""
        waiting, seen, found = list(term.items), set(term.items), set[int]()
        while waiting:
            item = waiting.pop()
            definition = self._knowledge.definitions.get(item.key)
            if definition and len(definition.right) == 1:
                waiting += (member for member in definition.right[0].items if member not in seen)
                seen.update(definition.right[0].items)
            elif item.key in self._knowledge.groups:
                found.update(*map(self.members, [item, *self._knowledge.groups.inside(item)]))
            else:
                found.update(self.matching(Term.of(item, term.span)))
        return tuple(sorted(atom for atom in found if atom < len(self._vocabulary)))

    def _within(self, item: Item) -> list[int]:
        interval = as_range(item.value)
        return self.members(item) + (self.inside(item.attribute, interval) if interval else [])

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
        atom = self._extras_by_attribute[attribute][value] = len(self._vocabulary) + len(self.extras)
        self.extras.append(item)
        for group in self._knowledge.groups.holding(item):
            self._extras_by_group[group].append(atom)
        return atom


def check_size(statement: Statement, choices: int, added: int = 0) -> None:
    if choices > MOST_CHOICES:
        message = f"`|` and ranges make this line more than {MOST_CHOICES:,} statements"
    elif added > MOST_ADDED_ITEMS:
        message = f"by this line, `|` and ranges have added more than {MOST_ADDED_ITEMS:,} items"
    else:
        return
    advice = "give each list of alternatives a line, `[a].[x | y] -> [some a]`, and use `[some a]` here"
    raise KnowledgeError([Diagnostic("too-many-alternatives", "error", message, statement.span, (advice,))])
