"""Which statements the data can speak to."""

from collections.abc import Sequence
from typing import NamedTuple

from kbr.core.dataset import Evidence
from kbr.core.recounting import require_columns
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.names import unmatched
from kbr.knowledge.statements import Knowledge, Statement, Term
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import listed


class Measurable(NamedTuple):
    data: Evidence
    statements: list[Statement]
    notes: tuple[str, ...]
    warnings: list[Diagnostic]


def measurable(statements: Sequence[Statement], knowledge: Knowledge, data: Evidence) -> Measurable:
    """Less the statements that pass through a linking item. Any other column must be there."""
    concluded = {item.key for each in knowledge for term in each.right for item in term.items}
    links = concluded.intersection(
        item.key for each in knowledge for term in each.left for item in term.items
    )
    atoms = Atoms(data.vocabulary, knowledge)

    def is_lacking(term: Term) -> bool:
        return not (atoms.matching(term) or (term.attribute and data.vocabulary.values_of(term.attribute)))

    def is_link(term: Term) -> bool:
        return is_lacking(term) and any(item.key in links for item in term.items)

    usable = [each for each in statements if not any(map(is_link, each.left + each.right))]
    require_columns(
        data, (term.items[0] for each in usable for term in each.left + each.right if is_lacking(term))
    )
    notes, spans = data.reading.lines(), {(each.span.file, each.span.line) for each in usable}
    if skipped := [each.label for each in statements if (each.span.file, each.span.line) not in spans]:
        notes.append(f"Not measured, since the data lack an item that links them: {listed(skipped)}")
    doubts = unmatched(knowledge + Knowledge(tuple(usable)), data.vocabulary, from_data=True)
    warnings = [
        each for each in doubts if each.severity == "warning" and (each.span.file, each.span.line) in spans
    ]
    return Measurable(data, usable, tuple(notes), warnings)
