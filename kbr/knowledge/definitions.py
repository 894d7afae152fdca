"""Definitions that use each other: their order, and those that cannot stand."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import ColumnComparison, Definition, Knowledge
from kbr.messages.diagnostics import Diagnostic

_LONGEST_CYCLE_SHOWN = 8


class OrderedDefinitions(NamedTuple):
    """The definitions that can be applied, and an error for each of the others."""

    ordered: list[Definition]  # each after those that it uses
    errors: list[Diagnostic]


def definitions_of(knowledge: Knowledge) -> OrderedDefinitions:
    """Sort the definitions topologically. An item may be defined only once, and not by way of itself."""
    written = knowledge.of_type(Definition)
    if not written:
        return OrderedDefinitions([], [])
    atoms = Atoms(Vocabulary.of(definition.defined for definition in written), knowledge)
    by_atom: dict[int, Definition] = {}
    errors = []
    for definition in written:
        first = by_atom.setdefault(atoms.of(definition.defined), definition)
        if first is not definition:
            errors.append(
                _error("defined-twice", f"{first.span} already defines {first.defined}", definition)
            )
        elif definition.defined.key in knowledge.groups:
            errors.append(_error("defined-twice", f"{definition.defined} is already a group", definition))
    uses = {atom: atoms.matching(*definition.right) for atom, definition in by_atom.items()}
    while True:  # each cycle is reported, and broken by dropping one of its definitions
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            errors.append(_cycle([by_atom[atom] for atom in cycle]))
            del uses[cycle[0]]
        else:
            return OrderedDefinitions([by_atom[atom] for atom in order if atom in uses], errors)


def columns_behind(knowledge: Knowledge, vocabulary: Vocabulary) -> Iterator[tuple[int, list[int]]]:
    """Each defined item, with all values of the columns that it constrains without naming one value.

    Those are the columns of its ranges, alternatives and negated values, and the two that it compares.
    """
    for definition in knowledge.definitions.values():
        values: list[int] = []
        for term in definition.right:
            takes_in_several = bool(term.values) and (term.negated or not knowledge.is_plain(term))
            if term.attribute and (takes_in_several or isinstance(definition, ColumnComparison)):
                values += vocabulary.values_of(term.attribute)
        if values and (defined := vocabulary.find(definition.defined)) is not None:
            yield defined, values


def _cycle(statements: list[Definition]) -> Diagnostic:
    """The error for definitions of which each uses the next. A long cycle is shown without its middle."""
    names = [str(statement.defined) for statement in statements]
    if len(names) > _LONGEST_CYCLE_SHOWN:
        names[_LONGEST_CYCLE_SHOWN - 2 : -1] = ["..."]
    return _error("definition-cycle", f"the definitions form a cycle: {' uses '.join(names)}", statements[0])


def _error(code: str, message: str, statement: Definition) -> Diagnostic:
    return Diagnostic(code, "error", message, statement.left[0].span)
