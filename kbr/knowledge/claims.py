"""How far the data bear out the knowledge: the coverage and confidence of each claim of a law."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np

from kbr.core.dataset import MISSING, Dataset, LocalDataset, Tally
from kbr.core.items import fold
from kbr.core.ragged import Ragged
from kbr.knowledge.atoms import Atoms
from kbr.knowledge.statements import Definition, Statement, Term
from kbr.knowledge.theory import Implication, Theory
from kbr.knowledge.virtual import with_virtual_atoms
from kbr.measures.share import Share
from kbr.messages.text import counted, percent
from kbr.runtime.arrays import Counts

T = TypeVar("T")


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
        """None if the claim cannot be measured."""
        return self.hits / self.coverage if self.coverage else None

    @property
    def support(self) -> float:
        return self.hits / self.data.size

    @property
    def share(self) -> Share:
        """The rows that bear the claim out, among those that it covers. It must have been measured."""
        return Share(self.hits, self.coverage)

    @property
    def lacking(self) -> tuple[int, ...]:
        """The items that its negated conditions stand for. A row meets those if it holds none of them."""
        return _lacking(self.implication, self.theory, Atoms(self.theory.vocabulary, self.theory.knowledge))

    @property
    def figure(self) -> str:
        """The confidence with its counts, as in `75.0% (3 of 4 rows)`."""
        return f"{percent(self.share.confidence)} ({self.hits:,} of {counted(self.coverage, 'row')})"

    @property
    def base_rate(self) -> float:
        """How often a positive claim would hold without its left side."""
        (atom,) = self.implication.right
        item = self.theory.item(atom)
        ids = self.data.vocabulary.values_of(item.attribute) if item.is_wildcard else range(atom, atom + 1)
        return float(self.data.item_counts[ids.start : ids.stop].max(initial=0)) / self.data.size

    def is_below(self, confidence: float) -> bool:
        """Whether the data hold the claim below this confidence. False if it cannot be measured."""
        return bool(self.coverage) and self.share.confidence < confidence

    def __str__(self) -> str:
        return self.theory.spell(self.implication)


class _Counts(NamedTuple):
    """The rows that hold the left side of a claim, and those of them that bear it out."""

    coverage: int = 0
    hits: int = 0

    @classmethod
    def of(cls, part: Implication, coverage: int, holding_both_sides: int) -> "_Counts":
        return cls(coverage, coverage - holding_both_sides if part.negated else holding_both_sides)


def measure_claims(theory: Theory, data: Dataset) -> list[Claim]:
    """Every claim of the theory, in its order.

    Claims with the same negated conditions are measured together, on the rows that meet those conditions.
    """
    parts = [part for implication in theory.implications for part in parts_of(implication)]
    data = with_virtual_atoms(data, theory)
    measurer = _Measurer(theory, data)
    by_lacking = defaultdict(list)
    for part in parts:
        if measurer.can_measure(part):
            by_lacking[measurer.lacking(part)].append(part)
    counts: dict[Implication, _Counts] = {}
    for lacking, alike in by_lacking.items():
        counts |= measurer.measure(alike, _RowsLacking(data, lacking) if lacking else data)
    return [Claim(part, *counts.get(part, _Counts()), theory, data) for part in parts]


def parts_of(implication: Implication) -> Iterator[Implication]:
    """An implication for each atom on the right. A negated one denies its right side only as a whole."""
    if implication.negated:
        return iter([implication])
    return (implication._replace(right=(atom,)) for atom in implication.right)


def _lacking(part: Implication, theory: Theory, atoms: Atoms) -> tuple[int, ...]:
    """The items of the data that the negated conditions of a claim stand for."""
    span = theory.knowledge[part.statement].span
    absent = (item.absent for item in theory.items(part.left))
    terms = [Term.of(item, span) for item in absent if item]
    return (*atoms.matching(*terms), *theory.virtual_in(*terms))


@dataclass(frozen=True)
class _RowsLacking:
    """The rows of a data set that hold none of some items. They are counted as a `Dataset` is."""

    data: Dataset
    items: tuple[int, ...]

    def count(self, sets: Ragged) -> Counts:
        counts = self._each_part(partial(LocalDataset.count, sets=sets))
        return np.stack(counts).sum(axis=0, dtype=np.int64)

    def tally(self, attributes: Sequence[str], within: Sequence[int] = ()) -> Tally:
        return Tally.merged(
            self._each_part(partial(LocalDataset.tally, attributes=attributes, within=within))
        )

    def _each_part(self, work: Callable[[LocalDataset], T]) -> list[T]:
        return self.data.each_part(partial(_on_rows_lacking, self.items, work))


def _on_rows_lacking(items: tuple[int, ...], work: Callable[[LocalDataset], T], part: LocalDataset) -> T:
    return work(part.take(np.flatnonzero(~part.holding_any(items))))


class _Measurer:
    """Counts the claims of one theory in one data set."""

    def __init__(self, theory: Theory, data: Dataset) -> None:
        self._theory = theory
        self._occurs = np.pad(data.item_counts > 0, (0, theory.atom_count - len(data.vocabulary)))
        self._definitions = {index for index, _ in theory.knowledge.numbered(Definition)}
        self._absent = {absence: atom for atom, absence in theory.absences.items()}
        self._attributes = {
            name
            for name, ids in theory.vocabulary.by_attribute.items()
            if name and self._occurs[ids.start : ids.stop].any()
        }

    def can_measure(self, part: Implication) -> bool:
        """Whether the data can speak to a claim.

        Each of its conditions must occur, and each conclusion must be known to the data. In a definition
        every atom must occur, since a number that it names may lie inside a bin.
        """
        if part.statement in self._definitions:
            return bool(self._occurs[[*part.left, *part.right]].all())
        return all(map(self._is_known, part.right)) and all(map(self._can_be_met, part.left))

    def lacking(self, part: Implication) -> tuple[int, ...]:
        """The items of the data that the negated conditions of a claim stand for."""
        has_negation = any(atom in self._absent for atom in part.left)
        return _lacking(part, self._theory, self._atoms) if has_negation else ()

    def measure(self, parts: list[Implication], rows: Dataset | _RowsLacking) -> dict[Implication, _Counts]:
        """The counts of some claims among `rows`, all of which meet their negated conditions."""
        counts = {part: self._by_tally(part, rows) for part in parts if self._has_wildcard(part)}
        return counts | self._by_counting([part for part in parts if part not in counts], rows)

    def _by_counting(
        self, parts: list[Implication], rows: Dataset | _RowsLacking
    ) -> dict[Implication, _Counts]:
        """The counts of claims about plain items, in one pass over the data."""
        lefts = [self._required_items(part) for part in parts]
        possible = [bool(self._occurs[list(part.right)].all()) for part in parts]
        wholes = [
            [*left, *part.right] if is_possible else left
            for part, left, is_possible in zip(parts, lefts, possible, strict=True)
        ]
        coverages, togethers = rows.count(Ragged.of([*lefts, *wholes]).as_sets()).reshape(2, -1).tolist()
        return {
            part: _Counts.of(part, coverage, together if is_possible else 0)
            for part, is_possible, coverage, together in zip(
                parts, possible, coverages, togethers, strict=True
            )
        }

    def _by_tally(self, part: Implication, rows: Dataset | _RowsLacking) -> _Counts:
        """The counts of a claim with a wildcard."""
        items = self._required_items(part)
        attributes = [self._theory.item(atom).attribute for atom in part.left if self._is_wildcard(atom)]
        if self._is_wildcard(part.right[0]):
            determined = self._theory.item(part.right[0]).attribute
            return _counts_of_dependency(rows.tally([*attributes, determined], items))
        together = 0
        if self._occurs[list(part.right)].all():
            together = _filled_rows(rows.tally(attributes, sorted({*items, *part.right})))
        return _Counts.of(part, _filled_rows(rows.tally(attributes, items)), together)

    def _is_known(self, atom: int) -> bool:
        """Whether the data say which rows hold an atom.

        They do for a virtual item. They also do for an unknown value of a known attribute, and for a defined
        item without rows: none does.
        """
        if self._occurs[atom] or atom in self._theory.virtual:
            return True
        item = self._theory.item(atom)
        is_defined = atom < len(self._theory.vocabulary) and item.key in self._theory.knowledge.definitions
        return is_defined or fold(item.attribute) in self._attributes

    def _can_be_met(self, condition: int) -> bool:
        """Whether a condition is an item that occurs, or a wildcard or an absence that the data can test."""
        if condition in self._absent:
            absent = self._absent[condition]
            return self._is_known(absent) or bool(self._atoms.members(self._theory.item(absent)))
        return bool(self._occurs[condition]) or (self._is_wildcard(condition) and self._is_known(condition))

    def _required_items(self, part: Implication) -> list[int]:
        """The conditions of a claim that are neither wildcards nor absences."""
        return [atom for atom in part.left if atom not in self._absent and not self._is_wildcard(atom)]

    def _has_wildcard(self, part: Implication) -> bool:
        return any(map(self._is_wildcard, part.left + part.right))

    def _is_wildcard(self, atom: int) -> bool:
        return bool(self._theory.wildcard_of[atom] == atom)

    @cached_property
    def _atoms(self) -> Atoms:
        return Atoms(self._theory.vocabulary, self._theory.knowledge)


def _filled_rows(tally: Tally) -> int:
    """The number of rows that have a value in each attribute of a tally."""
    return int(tally.counts[(tally.combinations != MISSING).all(axis=1)].sum())


def _counts_of_dependency(tally: Tally) -> _Counts:
    """The counts of the claim that all attributes of a tally but the last determine the last.

    A row bears it out if it has the commonest value for its left side. The share of the other rows is the
    error g3 of Kivinen and Mannila (1995). A row with no such value, or with several, counts against it.
    """
    combinations, counts = tally
    coverage = _filled_rows(Tally(combinations[:, :-1], counts))
    is_single = (combinations >= 0).all(axis=1)
    lefts = combinations[is_single, :-1]
    starts_a_left_side = np.ones(len(lefts), np.bool_)  # A tally is sorted, so equal left sides are adjacent.
    starts_a_left_side[1:] = (lefts[1:] != lefts[:-1]).any(axis=1)
    commonest = np.maximum.reduceat(counts[is_single], np.flatnonzero(starts_a_left_side))
    return _Counts(coverage, int(commonest.sum()))
