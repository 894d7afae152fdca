"""Matching the terms of statements against a vocabulary, and numbering what only the knowledge names."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

from kbr.core.intervals import Interval, as_range, extent
from kbr.core.items import ABSENCE, Item, fold
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.statements import Definition, Knowledge, Law, Term


class Atoms:
    """Numbers for the items of a vocabulary, and past those for the *extras* that only the knowledge names.

    Every item of a law or a definition gets an atom at once, and so does the absence of a negated one.
    """

    def __init__(self, vocabulary: Vocabulary, knowledge: Knowledge) -> None:
        self.extras: list[Item] = []
        self._vocabulary, self._knowledge = vocabulary, knowledge
        self._by_spelling: dict[Item, int] = {}
        self._extras_by_attribute: dict[str, dict[str, int]] = defaultdict(dict)
        self._extras_by_group: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._absences: dict[int, int] = {}  # by the atom that is absent
        self._scales: dict[str, list[tuple[Interval, int]]] = {}
        for atom in vocabulary.values_of(ABSENCE):  # a question may hold `not [x]`
            if absent := vocabulary[atom].absent:
                self._absences[self.of(absent)] = atom
        for statement in knowledge:
            if isinstance(statement, Law | Definition):
                for term in statement.terms:
                    for item in term.literals:
                        self.of(item)

    def of(self, item: Item) -> int:
        """The atom of an item, a wildcard or an absence. It becomes an extra if it has none yet."""
        if item not in self._by_spelling:
            if item.absent:
                atom = self._absence_of(self.of(item.absent))
            elif (atom_found := self.find(item)) is not None:
                atom = atom_found
            else:
                atom = self._add_extra(item)
            self._by_spelling[item] = atom
        return self._by_spelling[item]

    def find(self, item: Item) -> int | None:
        """The atom of an item or a wildcard, or None if it has none yet."""
        found = None if item.is_wildcard else self._vocabulary.find(item)
        attribute, value = item.key
        return self._extras_by_attribute[attribute].get(value) if found is None else found

    def choices(self, term: Term) -> list[int]:
        """The atoms of which any one satisfies a condition of a `Direction`."""
        if term.negated:
            (absence,) = term.literals
            return [self.of(absence)]
        atoms = (atom for item in term.items for atom in (self.of(item), *self._within(item)))
        return list(dict.fromkeys(atoms))

    def matching(self, *terms: Term) -> tuple[int, ...]:
        """The items of the vocabulary that any of `terms` names, ascending.

        Any `not` is disregarded: a row meets a negated term if it holds none of these items.
        """
        found: set[int | None] = set()
        for item in (item for term in terms for item in term.items):
            if item.is_wildcard:
                found.update(self._vocabulary.values_of(item.attribute))
                for group in self._knowledge.groups.in_column(item.attribute):
                    found.update(self.members(group))
            else:
                found.add(self.find(item))
                found.update(self._within(item))
        return tuple(sorted(atom for atom in found if atom is not None and atom < len(self._vocabulary)))

    def members(self, group: Item) -> list[int]:
        """The atoms of a group's members. An item that is no group has none."""
        groups, key = self._knowledge.groups, group.key
        return groups.found_in(self._vocabulary)[key] + self._extras_by_group[key] if key in groups else []

    def sets_of(self, term: Term) -> list[tuple[int, ...]]:
        """The sets of items that `together term` speaks of.

        That is one set, or for a wildcard one for each group and each defined item of its attribute.
        """
        if not term.is_wildcard:
            return [self._opened(term)]
        column, definitions = fold(term.attribute), self._knowledge.definitions
        defined = [statement.defined for (name, _), statement in definitions.items() if name == column]
        named = self._knowledge.groups.in_column(column) + defined
        return [self._opened(Term.of(item, term.span)) for item in named]

    def inside(self, attribute: str, interval: Interval) -> list[int]:
        """The atoms of an attribute's numbers and bins that lie wholly inside an interval."""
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

    def _opened(self, term: Term) -> tuple[int, ...]:
        """The items of a term, with members in place of each group and each item defined by one list."""
        waiting, seen, found = list(term.items), set(term.items), set[int]()
        while waiting:
            item = waiting.pop()
            definition = self._knowledge.definitions.get(item.key)
            if definition and len(definition.right) == 1 and not definition.right[0].negated:
                members = definition.right[0].items
                waiting += (member for member in members if member not in seen)
                seen.update(members)
            elif item.key in self._knowledge.groups:
                for group in (item, *self._knowledge.groups.inside(item)):
                    found.update(self.members(group))
            else:
                found.update(self.matching(Term.of(item, term.span)))
        return tuple(sorted(atom for atom in found if atom < len(self._vocabulary)))

    def _within(self, item: Item) -> list[int]:
        """The atoms that an item stands for if it is a group or a range."""
        interval = as_range(item.value)
        return self.members(item) + (self.inside(item.attribute, interval) if interval else [])

    def _absence_of(self, atom: int) -> int:
        """The atom `not [x]` for the atom `[x]`. All spellings of `[x]` share it."""
        if atom not in self._absences:
            size = len(self._vocabulary)
            item = self._vocabulary[atom] if atom < size else self.extras[atom - size]
            self._absences[atom] = size + len(self.extras)
            self.extras.append(item.absence)
        return self._absences[atom]

    def _add_extra(self, item: Item) -> int:
        attribute, value = item.key
        atom = self._extras_by_attribute[attribute][value] = len(self._vocabulary) + len(self.extras)
        self.extras.append(item)
        for group in self._knowledge.groups.holding(item):
            self._extras_by_group[group].append(atom)
        return atom
