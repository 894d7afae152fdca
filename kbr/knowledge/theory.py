"""Knowledge in integers, with its abbreviations written out. This is what both engines are given."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item, fold, format_rule
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.statements import Knowledge, Statement
from kbr.runtime.arrays import Ids


class Implication(NamedTuple):
    """One direction and one choice of alternatives of a statement. Each side lists distinct atoms.

    A negated one says that the left side never comes with the whole right side. It adds nothing
    to a closure.
    """

    left: tuple[int, ...]
    right: tuple[int, ...]
    statement: int  # its index in the knowledge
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
    """An *atom* is an item id, or a number past those for one of `extras`."""

    knowledge: Knowledge
    vocabulary: Vocabulary
    extras: tuple[Item, ...]  # wildcards, and items that only the knowledge names
    implications: tuple[Implication, ...]
    pairings: tuple[Pairing, ...] = ()
    set_aside: tuple[Implication, ...] = ()  # claims that were taken out of `implications`

    @property
    def atom_count(self) -> int:
        return len(self.vocabulary) + len(self.extras)

    def item(self, atom: int) -> Item:
        extra = atom - len(self.vocabulary)
        return self.vocabulary[atom] if extra < 0 else self.extras[extra]

    def items(self, atoms: Iterable[int]) -> tuple[Item, ...]:
        return tuple(map(self.item, atoms))

    def statement(self, implication: int) -> Statement:
        return self.knowledge[self.implications[implication].statement]

    def spell(self, implication: Implication) -> str:
        return format_rule(self.items(implication.left), self.items(implication.right), implication.negated)

    def keeping(self, implications: Iterable[Implication]) -> "Theory":
        """A theory over the same atoms."""
        return replace(self, implications=tuple(implications))

    def only(self, statements: Container[int]) -> "Theory":
        """What some of the statements say, over the same atoms."""
        return replace(
            self,
            implications=tuple(each for each in self.implications if each.statement in statements),
            pairings=tuple(each for each in self.pairings if each.statement in statements),
        )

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
        return result
