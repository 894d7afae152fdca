"""The rows that go against a claim."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.items import Item, spell_items
from kbr.knowledge.theory import Implication, Theory
from kbr.runtime.arrays import Flags, Ids

_MOST_COUNTER_EXAMPLES = 3


class CounterExample(NamedTuple):
    row: int  # counted from 1, without a header or blank lines
    has: tuple[Item, ...]  # its values of the attributes concluded

    def __str__(self) -> str:
        return f"row {self.row}" + (f" has {spell_items(self.has)}" if self.has else "")


def counter_examples(claim: Implication, theory: Theory, data: Dataset) -> list[CounterExample]:
    """The first rows that have the left side and go against the right."""
    values = [
        data.vocabulary.values_of(item.attribute) for item in theory.items(claim.right) if item.attribute
    ]
    examples = []
    for row in np.flatnonzero(_against(claim, theory, data))[:_MOST_COUNTER_EXAMPLES].tolist():
        held = sorted(item for item in data.rows.row(row) if any(item in ids for ids in values))
        examples.append(CounterExample(row + 1, theory.items(held)))
    return examples


def _against(claim: Implication, theory: Theory, data: Dataset) -> Flags:
    def columns(atoms: tuple[int, ...]) -> Iterator[Ids]:
        return (data.column(item.attribute) for item in theory.items(atoms) if item.is_wildcard)

    keys = list(columns(claim.left))
    covered = data.holding([atom for atom in claim.left if not theory.item(atom).is_wildcard])
    for key in keys:
        covered &= key >= 0
    for values in columns(claim.right):
        return covered & ~_is_commonest(keys, np.where(covered, values, -1))
    possible = max(claim.right) < len(data.vocabulary)
    concluded = data.holding(claim.right) if possible else np.zeros(data.size, np.bool_)
    return covered & (concluded == claim.negated)


def _is_commonest(keys: list[Ids], values: Ids) -> Flags:
    """Whether each row has the commonest value, other than -1, among the rows with its keys."""
    group = np.zeros(len(values), np.int64)
    for key in keys:
        group = np.unique(group * (int(key.max()) + 2) + key, return_inverse=True)[1]
    width = int(values.max()) + 1
    pairs, counts = np.unique((group * width + values)[values >= 0], return_counts=True)
    pairs = pairs[np.argsort(counts, kind="stable")]
    commonest = np.full(len(values), -2)
    commonest[pairs // width] = pairs % width  # of several assignments, the last stays
    return commonest[group] == values
