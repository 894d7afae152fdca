"""Knowledge in integers, with its abbreviations written out. This is what both engines are given."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbr.core.items import ABSENCE, Item, fold, format_rule
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.rivals import Rivalry
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.runtime.arrays import Ids

# In place of a statement's index, for an implication that logic itself supplies. See `with_absence_steps`.
NO_STATEMENT = -1


class Implication(NamedTuple):
    """One direction and one choice of alternatives of a statement. Each side lists distinct atoms.

    A negated one says that the left side never comes with the whole right side. It adds nothing
    to a closure.
    """

    left: tuple[int, ...]
    right: tuple[int, ...]
    statement: int  # its index in the knowledge, or NO_STATEMENT
    negated: bool = False


class Pairing(NamedTuple):
    """Each item of `first` goes with each of `second`, by `~`, `after`, `together` or `given`.

    It adds nothing to a closure, and removes just the rules between one item of each. A negated pairing,
    which `~ not` makes, removes the negative rules between them.
    """

    first: tuple[int, ...]
    second: tuple[int, ...] | None  # None for any item
    statement: int
    negated: bool = False

    def pairs(self, one: int, other: int) -> bool:
        """Whether one of the two items is at each end."""
        if self.second is None:
            return one in self.first or other in self.first
        return (one in self.first and other in self.second) or (other in self.first and one in self.second)


@dataclass(frozen=True, eq=False)
class Theory:
    """The implications and pairings of some knowledge, over the items of one vocabulary.

    An *atom* is an item id, or a number past those for one of `extras`.
    """

    knowledge: Knowledge
    vocabulary: Vocabulary
    extras: tuple[Item, ...]  # wildcards, absences, and items that only the knowledge names
    implications: tuple[Implication, ...]
    pairings: tuple[Pairing, ...] = ()
    set_aside: tuple[Implication, ...] = ()  # claims that were taken out of `implications`
    # Whether an attribute that the vocabulary lacks has one value in a row. Without data that is assumed.
    assumes_one_value: bool = True
    virtual: tuple[int, ...] = ()  # the extras that are virtual items of the data, such as `[income].[?]`

    @property
    def atom_count(self) -> int:
        return len(self.vocabulary) + len(self.extras)

    def item(self, atom: int) -> Item:
        extra = atom - len(self.vocabulary)
        return self.vocabulary[atom] if extra < 0 else self.extras[extra]

    def items(self, atoms: Iterable[int]) -> tuple[Item, ...]:
        return tuple(map(self.item, atoms))

    def virtual_in(self, *terms: Term) -> list[int]:
        """The atoms of the virtual items that any of `terms` names."""
        keys = {item.key for term in terms for item in term.items} if self.virtual else set()
        return [atom for atom in self.virtual if self.item(atom).key in keys]

    def statement(self, implication: int) -> Statement | None:
        """The statement behind an implication, or None if logic itself supplies it."""
        index = self.implications[implication].statement
        return None if index == NO_STATEMENT else self.knowledge[index]

    def statements(self, implications: Iterable[int]) -> tuple[Statement, ...]:
        """The statements behind some implications, each once."""
        indices = dict.fromkeys(self.implications[implication].statement for implication in implications)
        return tuple(self.knowledge[index] for index in indices if index != NO_STATEMENT)

    def spell(self, implication: Implication) -> str:
        """An implication as the language writes it."""
        return format_rule(self.items(implication.left), self.items(implication.right), implication.negated)

    def keeping(self, implications: Iterable[Implication]) -> "Theory":
        """A theory over the same atoms, with these implications in place of its own."""
        return replace(self, implications=tuple(implications))

    def only(self, statements: Container[int]) -> "Theory":
        """What some of the statements say, over the same atoms."""
        return replace(
            self,
            implications=tuple(each for each in self.implications if each.statement in statements),
            pairings=tuple(each for each in self.pairings if each.statement in statements),
        )

    def has_one_value(self, attribute: str) -> bool:
        """Whether no row holds two values of an attribute.

        That is so unless the data say that it is a list. It is never so for an attribute that definitions
        or groups make, since those may overlap.
        """
        if attribute == ABSENCE or fold(attribute) in self.knowledge.made_attributes:
            return False
        if self.vocabulary.values_of(attribute):
            return self.vocabulary.has_one_value(attribute)
        return bool(attribute) and self.assumes_one_value

    @cached_property
    def rivalry(self) -> Rivalry:
        """Which atoms exclude each other."""
        return Rivalry.among([*self.vocabulary, *self.extras], self.has_one_value)

    @cached_property
    def absences(self) -> dict[int, int]:
        """For each atom `[x]` whose absence is an atom too, that atom `not [x]`."""
        extras = range(len(self.vocabulary), self.atom_count)
        candidates = [*self.vocabulary.values_of(ABSENCE), *extras]
        absent_items = {atom: absent for atom in candidates if (absent := self.item(atom).absent)}
        if not absent_items:
            return {}
        extra_by_key = {self.item(atom).key: atom for atom in extras}
        absences = {}
        for absence, item in absent_items.items():
            found = None if item.is_wildcard else self.vocabulary.find(item)
            atom = extra_by_key.get(item.key) if found is None else found
            if atom is not None:
                absences[atom] = absence
        return absences

    def with_absence_steps(self) -> "Theory":
        """The theory with the implications by which an absence is derived, and can be contradicted.

        For each atom `not [x]` they are:

        - `A -> not [x]`, as an implication that gives that atom, for each statement that says just so;
        - `[v] -> not [x]` likewise, for each rival `[v]` of `[x]`;
        - the negated implication that `not [x]` and `[x]` never hold together.

        Nothing else gives an absence, so nothing is concluded from silence.
        """
        if not self.absences:
            return self
        steps = [
            Implication(left, (self.absences[right[0]],), statement)
            for left, right, statement, negated in self.implications
            if negated and statement != NO_STATEMENT and len(right) == 1 and right[0] in self.absences
        ]
        for atom, absence in self.absences.items():
            steps += (
                Implication((rival,), (absence,), NO_STATEMENT) for rival in self.rivalry.rivals_of(atom)
            )
            if not self.item(atom).is_wildcard:
                steps.append(Implication((absence,), (atom,), NO_STATEMENT, negated=True))
        return self.keeping(dict.fromkeys([*self.implications, *steps]))

    @cached_property
    def wildcard_of(self) -> Ids:
        """For each atom, the wildcard of its attribute if the knowledge uses it, or else -1.

        A wildcard is its own wildcard, and no item is.
        """
        extras = list(enumerate(self.extras, len(self.vocabulary)))
        wildcards = {fold(item.attribute): atom for atom, item in extras if item.is_wildcard}
        result = np.full(self.atom_count, -1, np.int32)
        for attribute, wildcard in wildcards.items():
            result[self.vocabulary.values_of(attribute)] = wildcard
        for atom, item in extras:
            result[atom] = wildcards.get(fold(item.attribute), -1)
        result[list(self.virtual)] = -1  # A blank is no value of its column.
        return result
