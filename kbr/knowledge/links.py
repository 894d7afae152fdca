"""Knowledge as links: what is known to go together, or to avoid each other, however weakly.

`discover` reads the knowledge this way. A *part* of a link is an item id, or the folded name of a whole
attribute, as in the keys of `Vocabulary.by_attribute`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import product
from math import prod
from typing import NamedTuple

from kbr.core.date_parts import DatePart
from kbr.core.items import fold
from kbr.knowledge.grounding import Atoms, check_size
from kbr.knowledge.statements import After, Definition, Statement, Tendency, Term, Together
from kbr.knowledge.theory import Theory

Part = int | str


class Sign(IntEnum):
    """How the conditions of a link move the rate of its conclusion."""

    NEGATIVE = -1  # `-> not` and `~ not`
    EITHER = 0  # `after`, and links with a whole attribute
    POSITIVE = 1


class StatedLink(NamedTuple):
    """Items, and whole attributes, that one statement relates."""

    items: frozenset[int]
    attributes: frozenset[str]
    statement: int  # its index in the knowledge
    sign: Sign
    conclusion: Part  # the part that stands on the right; it is among `items` or `attributes` too

    @classmethod
    def of(cls, parts: Sequence[Part], statement: int, sign: Sign) -> "StatedLink":
        """The link between `parts`, of which the last is the conclusion."""
        items = frozenset(part for part in parts if isinstance(part, int))
        attributes = frozenset(part for part in parts if isinstance(part, str))
        if isinstance(parts[-1], str) or (attributes and sign == Sign.POSITIVE):
            sign = Sign.EITHER
        return cls(items, attributes, statement, sign, parts[-1])


class Precedence(NamedTuple):
    """By an `after` statement, `later` is no control for `earlier`, and no condition of it as a target."""

    later: Part
    earlier: Part
    statement: int


class Members(NamedTuple):
    """The items that one `together` or `given` statement stands for."""

    items: tuple[int, ...]  # ascending
    statement: int


class Links(NamedTuple):
    """All that the knowledge relates. An item id is one of the vocabulary, or a virtual item's atom."""

    links: tuple[StatedLink, ...] = ()
    together: tuple[Members, ...] = ()  # an item may be in several
    given: tuple[Members, ...] = ()  # rows are alike when they hold the same ones of these items
    after: tuple[Precedence, ...] = ()  # each of these is among `links` too


def links_of(theory: Theory, with_virtual_items: bool = False) -> Links:
    """What the knowledge relates: linked items or columns, `together` groups, `given` columns and `after`.

    A link that several statements make cites the first of them. One that names a blank or a part of a date is
    left out, unless `with_virtual_items`.
    """
    if theory.virtual and not with_virtual_items:
        theory = replace(theory, virtual=())
    knowledge = theory.knowledge
    after = tuple(_precedences(theory))
    atoms = Atoms(theory.vocabulary, knowledge)
    links = list(_links_of_laws(theory, atoms))
    for index, parts in associations(theory, (Tendency, Definition)):
        statement = knowledge[index]
        is_mixed = any(term.negated for term in statement.terms)
        links.append(StatedLink.of(parts, index, Sign.EITHER if is_mixed else _sign_of(statement.negated)))
    links += (StatedLink.of((earlier, later), index, Sign.EITHER) for later, earlier, index in after)
    distinct: dict[object, StatedLink] = {}
    for link in links:
        if len(link.items) + len(link.attributes) > 1:
            distinct.setdefault((link.items, link.attributes, link.sign), link)

    together, given = [], []
    for pairing in theory.pairings:
        is_given = pairing.second is None  # A `given` column is paired with every item.
        if is_given and pairing.first:
            given.append(Members(pairing.first, pairing.statement))
        elif isinstance(knowledge[pairing.statement], Together):
            members = _finest(pairing.first, atoms, theory)
            if len(members) > 1:
                together.append(Members(members, pairing.statement))
    return Links(tuple(distinct.values()), tuple(together), tuple(given), after)


def _sign_of(negated: bool) -> Sign:
    return Sign.NEGATIVE if negated else Sign.POSITIVE


def _links_of_laws(theory: Theory, atoms: Atoms) -> Iterator[StatedLink]:
    """A link for each claim of a law, if the data have all its items and attributes.

    `[bird], not [penguin] -> [flies]` makes two: birds fly, and birds that are penguins fly less.
    """
    vocabulary = theory.vocabulary

    def part_for(atom: int) -> Part | None:
        if atom < len(vocabulary) or atom in theory.virtual:
            return atom
        item = theory.item(atom)
        return fold(item.attribute) if item.is_wildcard and vocabulary.values_of(item.attribute) else None

    def exceptions_in(conditions: Sequence[int], statement: int) -> list[Part]:
        span = theory.knowledge[statement].span
        absent = [Term.of(item.absent, span) for item in theory.items(conditions) if item.absent]
        return [part for term in absent for part in _parts_for(term, atoms, theory)]

    for left, right, statement, negated in theory.implications:
        # `not` covers the whole right side, so that side is one claim.
        for conclusion in [right] if negated else [(atom,) for atom in right]:
            required = [atom for atom in (*left, *conclusion) if not theory.item(atom).absent]
            parts = [part for part in map(part_for, required) if part is not None]
            if len(parts) < len(required) or theory.item(conclusion[0]).absent:
                continue
            yield StatedLink.of(parts, statement, _sign_of(negated))
            for exception in exceptions_in(left, statement):
                yield StatedLink.of([exception, *parts], statement, _sign_of(not negated))


def associations(
    theory: Theory, kinds: tuple[type[Statement], ...] = (Tendency,)
) -> Iterator[tuple[int, tuple[Part, ...]]]:
    """Each case of the statements of some classes, with the index of its statement.

    A case has a part for each term on the left, and then one for a term on the right. A defined item goes
    with each whole column that it is made from, whatever the bins.
    """
    atoms = Atoms(theory.vocabulary, theory.knowledge)
    for index, statement in enumerate(theory.knowledge):
        if not isinstance(statement, kinds):
            continue
        left = [_parts_for(term, atoms, theory) for term in statement.left]
        for term in statement.right:
            right = _parts_for(term, atoms, theory, whole_column=isinstance(statement, Definition))
            check_size(statement, prod(map(len, left)) * len(right))
            yield from ((index, parts) for parts in product(*left, right))


def _precedences(theory: Theory) -> Iterator[Precedence]:
    """Each part on the left of an `after`, with each part on its right."""
    atoms = Atoms(theory.vocabulary, theory.knowledge)
    for index, statement in theory.knowledge.numbered(After):
        later = [part for term in statement.left for part in _parts_for(term, atoms, theory)]
        earlier = [part for term in statement.right for part in _parts_for(term, atoms, theory)]
        check_size(statement, len(later) * len(earlier))
        yield from (Precedence(one, other, index) for one, other in product(later, earlier) if one != other)


def _parts_for(term: Term, atoms: Atoms, theory: Theory, whole_column: bool = False) -> Sequence[Part]:
    """The parts that a term stands for: its whole attribute if it is a wildcard, or else its items."""
    is_column = bool(term.attribute and theory.vocabulary.values_of(term.attribute))
    if is_column and (whole_column or term.is_wildcard):
        return [fold(term.attribute)]
    if whole_column and (part := DatePart.named(term.attribute)) and theory.vocabulary.values_of(part.column):
        return [fold(part.column)]
    return [*atoms.matching(term), *theory.virtual_in(term)]


def _finest(members: tuple[int, ...], atoms: Atoms, theory: Theory) -> tuple[int, ...]:
    """The members, less the groups that are mined beside their own items and would count those twice."""
    items = {member for member in members if theory.item(member).key not in theory.knowledge.groups}
    return tuple(member for member in members if items.isdisjoint(atoms.members(theory.item(member))))
