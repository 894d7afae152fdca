"""The rows that go against a claim."""

from typing import NamedTuple

import numpy as np

from kbr.applying.cells import ItemCells
from kbr.applying.clauses import Clause, ItemChoices
from kbr.core.dataset import LocalDataset
from kbr.core.items import Item, format_items
from kbr.knowledge.claims import Claim

_MOST_COUNTER_EXAMPLES = 3


class CounterExample(NamedTuple):
    row: int  # counted from 1, without a header or blank lines
    name: int | str  # as `kbr rows` gives it: its line, or its id in the long layout
    has: tuple[Item, ...]  # its values of the attributes concluded

    def __str__(self) -> str:
        return f"row {self.name}" + (f" has {format_items(self.has)}" if self.has else "")


def counter_examples(claim: Claim) -> list[CounterExample]:
    """The first rows that have the left side and go against the right, if they are in this process."""
    data, clause = claim.data, _clause_of(claim)
    if claim.hits == claim.coverage or not isinstance(data, LocalDataset):
        return []
    cells = ItemCells(data)
    rows = np.flatnonzero(clause.covers(cells) & ~clause.fitted(data).concludes(cells))[
        :_MOST_COUNTER_EXAMPLES
    ]
    attributes = (item.attribute for item in claim.theory.items(claim.implication.right) if item.attribute)
    values = {value for attribute in attributes for value in data.vocabulary.values_of(attribute)}
    held = (claim.theory.items(sorted(values.intersection(items))) for items in data.rows.take(rows).rows())
    numbers = (rows + 1).tolist()
    names = data.records.names(rows).to_pylist() if data.records else numbers
    return list(map(CounterExample, numbers, names, held))


def _clause_of(claim: Claim) -> Clause:
    (left, right, _, negated), theory = claim.implication, claim.theory
    wildcards = {atom: item.attribute for atom in left + right if (item := theory.item(atom)).is_wildcard}

    def side(atoms: tuple[int, ...]) -> ItemChoices:
        items = (
            theory.vocabulary.values_of(wildcards[z]) if z in wildcards else [z]
            for z in atoms
            if not theory.item(z).absent
        )
        return tuple(tuple(z for z in each if z < len(claim.data.vocabulary)) for each in items)

    dependency = [wildcards[z] for z in left + right if z in wildcards] if right[0] in wildcards else ()
    return Clause(side(left), side(right), negated, tuple(dependency), lacking=claim.lacking)
