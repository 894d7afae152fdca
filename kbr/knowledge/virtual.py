"""The virtual items that some knowledge names, and data in which they can be counted."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.items import ABSENCE, Item
from kbr.core.virtual_items import is_virtual
from kbr.knowledge.formulas import Rewriting, VirtualFormula
from kbr.knowledge.statements import Statement
from kbr.knowledge.theory import Theory

# The attribute of the extras in a vocabulary. No column has this name, and it sorts last.
_EXTRA = 2 * ABSENCE


def virtual_items_of(statements: Iterable[Statement], data: Dataset) -> list[Item]:
    """The blanks and parts of dates that some statements name, each once."""
    named = dict.fromkeys(item for each in statements for term in each.terms for item in term.items)
    return [item for item in named if is_virtual(item, data)]


def with_virtual_atoms(data: Dataset, theory: Theory) -> Dataset:
    """The data with an item for each atom of a theory, so that its virtual items count like any other.

    No row holds the other extras. The result is only for counting: the theory has the names of the atoms.
    """
    if not theory.virtual:
        return data
    vocabulary = replace(
        data.vocabulary,
        attributes=[*data.vocabulary.attributes, *[_EXTRA] * len(theory.extras)],
        values=[*data.vocabulary.values, *map(str, theory.extras)],
        multi_valued=data.vocabulary.multi_valued | {_EXTRA},
    )
    ids = np.arange(theory.atom_count, dtype=np.int32)
    formulas = [VirtualFormula(atom, theory.item(atom)) for atom in theory.virtual]
    return data.rewritten(vocabulary, Rewriting(ids, formulas, ids).apply)
