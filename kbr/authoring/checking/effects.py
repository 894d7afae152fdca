"""What the data say of each statement, and what it does to the rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.items import Item, spell_items
from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Statement
from kbr.knowledge.theory import Implication, Theory
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import counted, percent
from kbr.pruning.premises import Premises
from kbr.runtime.arrays import Flags, Ids

_MOST_COUNTER_EXAMPLES = 3
_MOST_PARTS_SHOWN = 4


class CounterExample(NamedTuple):
    row: int  # counted from 1, without a header or blank lines
    has: tuple[Item, ...]  # its values of the attributes concluded

    def __str__(self) -> str:
        return f"row {self.row}" + (f" has {spell_items(self.has)}" if self.has else "")


@dataclass(frozen=True, eq=False)
class Part:
    """One direction, alternative and conclusion of a statement, as measured in the data."""

    claim: Claim
    set_aside: bool
    theory: Theory
    data: Dataset

    @property
    def support(self) -> float:
        return self.claim.hits / self.data.size

    @property
    def confidence(self) -> float:
        return self.claim.hits / self.claim.coverage

    @property
    def figure(self) -> str:
        return f"{percent(self.confidence)} ({self.claim.hits:,} of {counted(self.claim.coverage, 'row')})"

    def counter_examples(self) -> list[CounterExample]:
        """The first rows that have the left side and go against the right."""
        if self.claim.hits == self.claim.coverage:
            return []
        rows = np.flatnonzero(_against(self.claim.implication, self.theory, self.data))
        concluded = self.theory.items(self.claim.implication.right)
        values = [self.data.vocabulary.values_of(item.attribute) for item in concluded if item.attribute]
        examples = []
        for row in rows[:_MOST_COUNTER_EXAMPLES].tolist():
            held = sorted(item for item in self.data.rows.row(row) if any(item in ids for ids in values))
            examples.append(CounterExample(row + 1, self.theory.items(held)))
        return examples

    def __str__(self) -> str:
        return self.theory.spell(self.claim.implication)


@dataclass(frozen=True, eq=False)
class Effect:
    statement: Statement
    parts: tuple[Part, ...]  # those that can be measured, the weakest first
    removes: int | None = None  # the pruned rules whose proofs use it; None if there are no rules to count

    @property
    def weakest(self) -> tuple[Part, ...]:
        """As many parts as a reader wants to see."""
        return self.parts[:_MOST_PARTS_SHOWN]

    @property
    def set_aside(self) -> bool:
        return any(part.set_aside for part in self.weakest)


def effects_of(premises: Premises, data: Dataset | None) -> list[Effect]:
    knowledge, set_aside = premises.written.knowledge, set(premises.set_aside)
    parts: list[list[Part]] = [[] for _ in knowledge]
    measured = (claim for claim in premises.claims if claim.coverage)
    for claim in sorted(measured, key=lambda claim: claim.hits / claim.coverage):
        assert data is not None
        parts[claim.implication.statement].append(Part(claim, claim in set_aside, premises.written, data))
    return list(map(Effect, knowledge, map(tuple, parts)))


def set_aside_warning(effect: Effect, threshold: float) -> Diagnostic:
    weakest, *others = (part for part in effect.parts if part.set_aside)
    subject = "this" if len(effect.parts) == 1 else str(weakest)
    message = f"{subject} holds for {weakest.figure}, below confidence {threshold:g}, so it is set aside"
    advice = [f"against it: {'; '.join(map(str, weakest.counter_examples()))}"]
    advice += [f"{part} is set aside too, at {part.figure}" for part in others[:_MOST_PARTS_SHOWN]]
    if unshown := others[_MOST_PARTS_SHOWN:]:
        advice.append(f"and {counted(len(unshown), 'more part')}")
    return Diagnostic("set-aside", "warning", message, effect.statement.span, tuple(advice))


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
