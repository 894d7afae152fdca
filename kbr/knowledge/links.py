"""Knowledge as tendencies: what is known to go together, however weakly. `discover` reads it this way."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from kbr.core.items import fold
from kbr.knowledge.grounding import Atoms, check_size
from kbr.knowledge.statements import Definition, Statement, Tendency, Term, Together
from kbr.knowledge.theory import Theory


class Link(NamedTuple):
    """Items, and whole attributes, that go together."""

    items: frozenset[int]
    attributes: frozenset[str]  # folded, as the keys of `Vocabulary.by_attribute`
    statement: int  # its index in the knowledge


class Members(NamedTuple):
    items: tuple[int, ...]  # ascending
    statement: int


class Links(NamedTuple):
    """Every number is an item of the vocabulary."""

    links: tuple[Link, ...] = ()
    together: tuple[Members, ...] = ()  # an item may be in several
    given: tuple[Members, ...] = ()  # rows are alike when they hold the same ones of these items


def links_of(theory: Theory) -> Links:
    """`-> not` gives no link, since a rule that goes against it is news."""
    knowledge = theory.knowledge
    atoms = Atoms(theory.vocabulary, knowledge)
    links = list(_implied(theory))
    for index, parts in associations(theory, (Tendency, Definition)):
        items = frozenset(part for part in parts if isinstance(part, int))
        links.append(Link(items, frozenset(part for part in parts if isinstance(part, str)), index))
    together, given = [], []
    for first, second, index in theory.pairings:
        if second is None and first:
            given.append(Members(first, index))
        elif isinstance(knowledge[index], Together) and len(members := _finest(first, atoms, theory)) > 1:
            together.append(Members(members, index))
    distinct = {link[:2]: link for link in reversed(links) if len(link.items) + len(link.attributes) > 1}
    return Links(tuple(reversed(distinct.values())), tuple(together), tuple(given))


def _implied(theory: Theory) -> Iterator[Link]:
    """Those of the claims whose items and attributes the data have."""
    vocabulary = theory.vocabulary
    for left, right, statement, negated in theory.implications:
        for atoms in () if negated else ((*left, atom) for atom in right):
            extras = theory.items(atom for atom in atoms if atom >= len(vocabulary))
            if all(item.is_wildcard and vocabulary.values_of(item.attribute) for item in extras):
                items = frozenset(atom for atom in atoms if atom < len(vocabulary))
                yield Link(items, frozenset(fold(item.attribute) for item in extras), statement)


def associations(
    theory: Theory, kinds: tuple[type[Statement], ...] = (Tendency,)
) -> Iterator[tuple[int, tuple[int | str, ...]]]:
    """A statement's index, with an item or a whole attribute for each term on its left and one on its right.

    A defined item goes with each whole column that it is made from, whatever the bins.
    """
    atoms = Atoms(theory.vocabulary, theory.knowledge)

    def choices(term: Term, is_whole: bool) -> Sequence[int | str]:
        if (is_whole or term.is_wildcard) and term.attribute and theory.vocabulary.values_of(term.attribute):
            return [fold(term.attribute)]
        return atoms.matching(term)

    for index, statement in enumerate(theory.knowledge):
        if isinstance(statement, kinds):
            left = [choices(term, is_whole=False) for term in statement.left]
            for right in (choices(term, isinstance(statement, Definition)) for term in statement.right):
                check_size(statement, prod(map(len, left)) * len(right))
                yield from ((index, parts) for parts in product(*left, right))


def _finest(members: tuple[int, ...], atoms: Atoms, theory: Theory) -> tuple[int, ...]:
    """Without the groups that are mined beside their own items, which would count those twice."""
    items = {member for member in members if theory.item(member).key not in theory.knowledge.groups}
    return tuple(member for member in members if items.isdisjoint(atoms.members(theory.item(member))))
