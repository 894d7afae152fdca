"""What the data say of each statement, and what it does to the rules."""

from dataclasses import dataclass

from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Statement
from kbr.pruning.premises import Premises
from kbr.runtime.arrays import Counts


@dataclass(frozen=True, eq=False)
class Effect:
    index: int  # of the statement in the knowledge
    statement: Statement
    claims: list[Claim]  # the weakest first, and last those that cannot be measured
    set_aside: list[Claim]
    removes: int | None  # the pruned rules whose proofs use it; None if there are no rules to count

    @property
    def measured(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.coverage]


def effects_of(premises: Premises, removed: Counts | None = None) -> list[Effect]:
    """One for each statement. `removed` is a pruning's `removed_by`."""
    knowledge, set_aside = premises.written.knowledge, set(premises.set_aside)
    counts = [None] * len(knowledge) if removed is None else removed.tolist()
    effects = [Effect(index, each, [], [], counts[index]) for index, each in enumerate(knowledge)]
    for claim in sorted(premises.claims, key=lambda claim: (claim.confidence is None, claim.confidence)):
        effects[claim.implication.statement].claims.append(claim)
        if claim in set_aside:
            effects[claim.implication.statement].set_aside.append(claim)
    return effects
