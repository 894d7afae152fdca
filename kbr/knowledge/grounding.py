"""Grounding: writing out what `<->`, `|`, ranges, groups and comparisons abbreviate.

The result is a `Theory` of plain implications and pairings. Nothing is inferred here.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from kbr.core.intervals import Interval
from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.atoms import Atoms
from kbr.knowledge.limits import MOST_ABSENCE_STEPS, MOST_ADDED_ITEMS, MOST_CHOICES, MOST_COMPARED_PAIRS
from kbr.knowledge.statements import (
    After,
    ColumnComparison,
    Given,
    GroupsFile,
    Knowledge,
    Relation,
    Statement,
    Tendency,
    Together,
)
from kbr.knowledge.theory import Implication, Pairing, Theory
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError

__all__ = ["Atoms", "check_size", "ground"]


class _Schema(NamedTuple):
    """The implications of one direction of a statement, before its alternatives are multiplied out."""

    choices: list[list[int]]  # for each condition, the atoms of which any one meets it
    conclusions: tuple[int, ...]
    negated: bool = False


def ground(
    knowledge: Knowledge, vocabulary: Vocabulary, assume_one_value: bool = True, virtual: Iterable[Item] = ()
) -> Theory:
    """An implication for each direction and each choice of alternatives, in the order written.

    `assume_one_value` says whether an attribute that the vocabulary lacks has one value in a row. Pass False
    for the vocabulary of some data, where such an attribute only links statements. `virtual` are
    the virtual items of those data that the knowledge names.
    """
    atoms = Atoms(vocabulary, knowledge)
    virtual_atoms = tuple(sorted(set(map(atoms.of, virtual))))
    schemas = []
    added_items = 0
    for index, statement in enumerate(knowledge):
        for schema in _schemas(statement, knowledge, atoms, vocabulary):
            if not isinstance(statement, GroupsFile):
                count = prod(map(len, schema.choices))
                added_items += (count - 1) * (len(schema.choices) + len(schema.conclusions))
                check_size(statement, count, added_items)
            schemas.append((index, schema))
    implications = dict.fromkeys(
        Implication(tuple(dict.fromkeys(chosen)), schema.conclusions, index, schema.negated)
        for index, schema in schemas
        for chosen in product(*schema.choices)
    )
    pairings = tuple(
        Pairing(first, second, index, statement.negated)
        for index, statement in enumerate(knowledge)
        for first, second in _paired(statement, atoms)
    )
    theory = Theory(
        knowledge,
        vocabulary,
        tuple(atoms.extras),
        tuple(implications),
        pairings,
        (),
        assume_one_value,
        virtual_atoms,
    )
    _check_negations(theory, atoms)
    return theory


def _schemas(
    statement: Statement, knowledge: Knowledge, atoms: Atoms, vocabulary: Vocabulary
) -> Iterator[_Schema]:
    """All the ways in which a statement is read as a law."""
    for conditions, conclusions in statement.directions(knowledge):
        concluded = dict.fromkeys(atoms.of(term.literals[0]) for term in conclusions)
        yield _Schema([atoms.choices(term) for term in conditions], tuple(concluded), statement.negated)
    if isinstance(statement, ColumnComparison):
        yield from _settled_pairs(statement, atoms)
    if isinstance(statement, GroupsFile):
        for group in statement.groups:
            if (mined := vocabulary.find(group.item)) is not None:  # each member then gives its group
                yield _Schema([atoms.members(group.item)], (mined,))


def _settled_pairs(comparison: ColumnComparison, atoms: Atoms) -> Iterator[_Schema]:
    """A law for each two values of the compared columns that settle the comparison, one way or the other.

    `[a].[10..19], [b].[0..9]` gives the item of `a > b`, and `[a].[0..9], [b].[10..19]` rules it out.
    """
    firsts, seconds = (atoms.scale(term.attribute) for term in comparison.right)
    if len(firsts) * len(seconds) > MOST_COMPARED_PAIRS:
        return
    defined = (atoms.of(comparison.defined),)
    for (first, first_atom), (second, second_atom) in product(firsts, seconds):
        possible = _possible_relations(first, second)
        if not possible:
            continue
        if possible in comparison.accepted:
            yield _Schema([[first_atom], [second_atom]], defined)
        elif not possible & comparison.accepted:
            yield _Schema([[first_atom], [second_atom]], defined, negated=True)


def _possible_relations(first: Interval, second: Interval) -> Relation:
    """How a number of one interval can stand to a number of another, taking both to hold their ends."""
    possible = Relation(0)
    if first.of_dates != second.of_dates:
        return possible
    if first.low < second.high:
        possible |= Relation.LESS
    if first.low <= second.high and second.low <= first.high:
        possible |= Relation.EQUAL
    if first.high > second.low:
        possible |= Relation.GREATER
    return possible


def _paired(statement: Statement, atoms: Atoms) -> Iterator[tuple[tuple[int, ...], tuple[int, ...] | None]]:
    """The two ends of each pairing that a statement makes. An end of None stands for any item."""
    if isinstance(statement, Tendency | After):
        left = [atoms.matching(term) for term in statement.left]
        right = [atoms.matching(term) for term in statement.right]
        check_size(statement, len(left) * (len(left) + len(right)))
        if isinstance(statement, Tendency) and not statement.negated:
            yield from combinations(left, 2)
        yield from product(left, right)
    elif isinstance(statement, Together):
        yield from ((members, members) for members in atoms.sets_of(statement.left[0]))
    elif isinstance(statement, Given):
        yield from ((atoms.matching(term), None) for term in statement.left)


def _check_negations(theory: Theory, atoms: Atoms) -> None:
    """Refuse knowledge that negates too many values of wide columns, since each other value gives each."""
    if not theory.absences:
        return
    column_of = theory.rivalry.column.tolist()
    column_sizes = Counter(column_of)
    seen: set[int] = set()
    steps = 0
    for statement in theory.knowledge:
        negated = {atoms.of(item) for term in statement.terms if term.negated for item in term.items}
        steps += sum(column_sizes[column_of[atom]] for atom in negated - seen if column_of[atom] >= 0)
        seen |= negated
        if steps > MOST_ABSENCE_STEPS:
            message = f"by this line, the negated values have more than {MOST_ABSENCE_STEPS:,} rivals in all"
            advice = "define one item for the values, `[some a] := [a].[x | y]`, and write `not [some a]`"
            raise KnowledgeError(
                [Diagnostic("too-many-alternatives", "error", message, statement.span, (advice,))]
            )


def check_size(statement: Statement, choices: int, added: int = 0) -> None:
    """Refuse a statement that abbreviates too many others, or by which the knowledge has `added` too much."""
    if choices > MOST_CHOICES:
        message = f"`|` and ranges make this line more than {MOST_CHOICES:,} statements"
    elif added > MOST_ADDED_ITEMS:
        message = f"by this line, `|` and ranges have added more than {MOST_ADDED_ITEMS:,} items"
    else:
        return
    advice = "give each list of alternatives a line, `[a].[x | y] -> [some a]`, and use `[some a]` here"
    raise KnowledgeError([Diagnostic("too-many-alternatives", "error", message, statement.span, (advice,))])
