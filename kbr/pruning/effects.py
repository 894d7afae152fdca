"""What the data say of each statement, and what it does to the rules."""

from dataclasses import dataclass
from functools import cached_property

from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Statement
from kbr.pruning.premises import Premises
from kbr.runtime.arrays import Counts

_MOST_PARTS_SHOWN = 4


@dataclass(frozen=True, eq=False)
class StatementEffect:
    """One statement, with its claims as they were measured and the number of rules that it removes."""

    statement: Statement
    claims: list[Claim]  # the weakest first, and last those that cannot be measured
    removes: int | None  # the pruned rules whose proofs use it; None if there are no rules to count

    @cached_property
    def parts(self) -> list[Claim]:
        """The claims that were measured."""
        return [claim for claim in self.claims if claim.coverage]

    @property
    def weakest(self) -> list[Claim]:
        """The few measured claims with the lowest confidence, for a display."""
        return self.parts[:_MOST_PARTS_SHOWN]

    @cached_property
    def set_aside(self) -> list[Claim]:
        """The claims that are not used, since the data hold them below the run's confidence."""
        return [claim for claim in self.claims if claim.set_aside]


def effects_of(premises: Premises, removed: Counts | None = None) -> list[StatementEffect]:
    """The effect of each statement. `removed` is a pruning's `removed_by`, if rules were pruned."""
    knowledge = premises.written.knowledge
    counts = [None] * len(knowledge) if removed is None else removed.tolist()
    effects = [
        StatementEffect(statement, [], count) for statement, count in zip(knowledge, counts, strict=True)
    ]
    for claim in sorted(premises.claims, key=lambda claim: (claim.confidence is None, claim.confidence)):
        effects[claim.implication.statement].claims.append(claim)
    return effects
