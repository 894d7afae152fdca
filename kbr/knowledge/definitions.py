"""Definitions that use each other: their order, and those that cannot stand."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Definition, Knowledge
from kbr.messages.diagnostics import Diagnostic

_LONGEST_CYCLE_SHOWN = 8


class Definitions(NamedTuple):
    ordered: list[Definition]  # each after those that it uses
    errors: list[Diagnostic]  # of the others


def definitions_of(knowledge: Knowledge) -> Definitions:
    """An item is defined once, and not by way of itself."""
    written = knowledge.of_type(Definition)
    if not written:
        return Definitions([], [])
    atoms = Atoms(Vocabulary.of(statement.defined for statement in written), knowledge)
    by_atom: dict[int, Definition] = {}
    errors = []
    for statement in written:
        first = by_atom.setdefault(atoms.of(statement.defined), statement)
        if first is not statement:
            errors.append(_error("defined-twice", f"{first.span} already defines {first.defined}", statement))
        elif statement.defined.key in knowledge.groups:
            errors.append(_error("defined-twice", f"{statement.defined} is already a group", statement))
    uses = {atom: atoms.matching(*statement.right) for atom, statement in by_atom.items()}
    while True:
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            errors.append(_cycle([by_atom[atom] for atom in cycle]))
            del uses[cycle[0]]
        else:
            return Definitions([by_atom[atom] for atom in order if atom in uses], errors)


def columns_behind(knowledge: Knowledge, vocabulary: Vocabulary) -> Iterator[tuple[int, list[int]]]:
    """Each defined item, with all values of the columns of which it takes in a range or several values."""
    for statement in knowledge.definitions.values():
        terms = (term for term in statement.right if term.attribute and not knowledge.is_plain(term))
        values = [item for term in terms if term.values for item in vocabulary.values_of(term.attribute)]
        if values and (defined := vocabulary.find(statement.defined)) is not None:
            yield defined, values


def _cycle(statements: list[Definition]) -> Diagnostic:
    names = [str(statement.defined) for statement in statements]
    if len(names) > _LONGEST_CYCLE_SHOWN:
        names[_LONGEST_CYCLE_SHOWN - 2 : -1] = ["..."]
    return _error("definition-cycle", f"the definitions form a cycle: {' uses '.join(names)}", statements[0])


def _error(code: str, message: str, statement: Definition) -> Diagnostic:
    return Diagnostic(code, "error", message, statement.left[0].span)
