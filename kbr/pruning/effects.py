"""What the data say of each statement, and what it does to the rules."""

from dataclasses import dataclass

from kbr.core.dataset import Dataset, Evidence
from kbr.knowledge.claims import Claim
from kbr.knowledge.counter_examples import CounterExample, counter_examples
from kbr.knowledge.statements import Statement
from kbr.knowledge.theory import Theory
from kbr.messages.text import counted, percent
from kbr.pruning.premises import Premises
from kbr.runtime.arrays import Counts

_MOST_PARTS_SHOWN = 4


@dataclass(frozen=True, eq=False)
class Part:
    """One direction, alternative and conclusion of a statement, as measured in the data."""

    claim: Claim
    set_aside: bool
    theory: Theory
    data: Evidence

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
        """The first few, where the rows are in this process."""
        if self.claim.hits == self.claim.coverage or not isinstance(self.data, Dataset):
            return []
        return counter_examples(self.claim.implication, self.theory, self.data)

    def __str__(self) -> str:
        return self.theory.spell(self.claim.implication)


@dataclass(frozen=True, eq=False)
class Effect:
    statement: Statement
    claims: list[Claim]  # the weakest first, and last those that cannot be measured
    parts: list[Part]  # those of them that can
    removes: int | None  # the pruned rules whose proofs use it; None if there are no rules to count

    @property
    def weakest(self) -> list[Part]:
        """As many parts as a reader wants to see."""
        return self.parts[:_MOST_PARTS_SHOWN]

    @property
    def set_aside(self) -> list[Claim]:
        return [part.claim for part in self.parts if part.set_aside]


def effects_of(premises: Premises, removed: Counts | None = None) -> list[Effect]:
    """One for each statement. `removed` is a pruning's `removed_by`."""
    theory, set_aside = premises.written, set(premises.set_aside)
    counts = [None] * len(theory.knowledge) if removed is None else removed.tolist()
    effects = [Effect(each, [], [], count) for each, count in zip(theory.knowledge, counts, strict=True)]
    for claim in sorted(premises.claims, key=lambda claim: (claim.confidence is None, claim.confidence)):
        effect = effects[claim.implication.statement]
        effect.claims.append(claim)
        if claim.coverage and premises.data:
            effect.parts.append(Part(claim, claim in set_aside, theory, premises.data))
    return effects
