"""How far the data bear out the knowledge."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from kbr.core.dataset import MISSING, Dataset
from kbr.core.items import fold
from kbr.core.ragged import Ragged
from kbr.knowledge.statements import Definition, Statement
from kbr.knowledge.theory import Implication, Theory
from kbr.measures.share import Share
from kbr.messages.text import counted, percent


@dataclass(frozen=True, slots=True)
class Claim:
    """The smallest part of a statement that is measured: one direction, alternative and right-hand item."""

    implication: Implication
    coverage: int  # the rows that hold its left side; 0 if it cannot be measured
    hits: int  # those of them that bear it out
    theory: Theory = field(compare=False, repr=False)
    data: Dataset = field(compare=False, repr=False)
    set_aside: bool = False

    @property
    def statement(self) -> Statement:
        return self.theory.knowledge[self.implication.statement]

    @property
    def confidence(self) -> float | None:
        return self.hits / self.coverage if self.coverage else None

    @property
    def support(self) -> float:
        return self.hits / self.data.size

    @property
    def share(self) -> Share:
        """Of a claim that was measured."""
        return Share(self.hits, self.coverage)

    @property
    def figure(self) -> str:
        return f"{percent(self.share.confidence)} ({self.hits:,} of {counted(self.coverage, 'row')})"

    @property
    def base_rate(self) -> float:
        """How often a positive claim would hold without its left side."""
        (atom,) = self.implication.right
        item = self.theory.item(atom)
        ids = self.data.vocabulary.values_of(item.attribute) if item.is_wildcard else range(atom, atom + 1)
        return float(self.data.item_counts[ids.start : ids.stop].max(initial=0)) / self.data.size

    def is_below(self, confidence: float) -> bool:
        """What cannot be measured is not."""
        return bool(self.coverage) and self.share.confidence < confidence

    def __str__(self) -> str:
        return self.theory.spell(self.implication)


def measure_claims(theory: Theory, data: Dataset) -> list[Claim]:
    """Every claim of the theory, in its order."""
    parts = [part for implication in theory.implications for part in parts_of(implication)]
    measurer = _Measurer(theory, data)
    figures = {part: measurer.by_attributes(part) for part in parts if measurer.needs_tally(part)}
    figures |= measurer.by_counts(
        [part for part in parts if part not in figures and measurer.can_measure(part)]
    )
    return [Claim(part, *figures.get(part, (0, 0)), theory, data) for part in parts]


def parts_of(implication: Implication) -> Iterator[Implication]:
    if implication.negated:
        return iter([implication])
    return (implication._replace(right=(atom,)) for atom in implication.right)


class _Measurer:
    def __init__(self, theory: Theory, data: Dataset) -> None:
        self._theory, self._data = theory, data
        self._occurs = np.append(data.item_counts > 0, np.zeros(len(theory.extras), np.bool_))
        self._definitions = {index for index, _ in theory.knowledge.numbered(Definition)}
        attributes = theory.vocabulary.by_attribute.items()
        self._attributes = {
            name for name, ids in attributes if name and self._occurs[ids.start : ids.stop].any()
        }

    def can_measure(self, part: Implication) -> bool:
        """An unknown value of a known attribute can be measured: it never holds.

        Not so in a definition, whose number lies inside a bin.
        """
        if part.statement in self._definitions:
            return bool(self._occurs[[*part.left, *part.right]].all())
        known = all(
            self._occurs[atom] or fold(self._theory.item(atom).attribute) in self._attributes
            for atom in part.left + part.right
        )
        return known and all(self._occurs[atom] or self._is_wildcard(atom) for atom in part.left)

    def needs_tally(self, part: Implication) -> bool:
        return any(map(self._is_wildcard, part.left + part.right)) and self.can_measure(part)

    def by_counts(self, parts: list[Implication]) -> dict[Implication, tuple[int, int]]:
        """Coverage and hits of claims about plain items, in one pass over the data."""
        possible = [bool(self._occurs[list(part.right)].all()) for part in parts]
        wholes = (
            part.left + part.right if can else part.left for part, can in zip(parts, possible, strict=True)
        )
        counts = self._data.count(Ragged.of([*(part.left for part in parts), *wholes]).as_sets()).reshape(
            2, -1
        )
        return {
            part: _figures(part, coverage, together * can)
            for part, can, coverage, together in zip(parts, possible, *counts.tolist(), strict=True)
        }

    def by_attributes(self, part: Implication) -> tuple[int, int]:
        """Coverage and hits of a claim with a wildcard."""
        items = [atom for atom in part.left if not self._is_wildcard(atom)]
        attributes = [self._theory.item(atom).attribute for atom in part.left if self._is_wildcard(atom)]
        if not self._is_wildcard(part.right[0]):
            possible = self._occurs[list(part.right)].all()
            together = self._rows_with(attributes, sorted({*items, *part.right})) if possible else 0
            return _figures(part, self._rows_with(attributes, items), together)
        values, counts = self._data.tally([*attributes, self._theory.item(part.right[0]).attribute], items)
        covered = (values[:, :-1] != MISSING).all(axis=1)
        filled = (values >= 0).all(axis=1)  # a row with no value, or several, counts against a dependency
        commonest: dict[tuple[int, ...], int] = {}
        for left, count in zip(
            map(tuple, values[filled, :-1].tolist()), counts[filled].tolist(), strict=True
        ):
            commonest[left] = max(commonest.get(left, 0), count)
        return int(counts[covered].sum()), sum(commonest.values())

    def _rows_with(self, attributes: list[str], items: list[int]) -> int:
        values, counts = self._data.tally(attributes, items)
        return int(counts[(values != MISSING).all(axis=1)].sum())

    def _is_wildcard(self, atom: int) -> bool:
        return self._theory.wildcard_of[atom] == atom


def _figures(part: Implication, coverage: int, together: int) -> tuple[int, int]:
    return coverage, coverage - together if part.negated else together
