"""What the report says of each statement."""

from collections import defaultdict
from typing import NamedTuple

from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Knowledge, Statement
from kbr.messages.text import percent
from kbr.pruning.verdicts import Pruning


class StatementRow(NamedTuple):
    number: int
    statement: Statement
    claims: list[Claim]  # the weakest first, and last those that cannot be measured
    set_aside: list[Claim]
    removes: int
    alone: int

    @property
    def source(self) -> str:
        """As it was written, without its comment."""
        span = self.statement.span
        return span.source[span.column - 1 : span.end_column - 1].expandtabs(1) or str(self.statement)

    @property
    def confidence(self) -> str:
        """`97.2%`, or the range over its parts; empty if none was measured."""
        shares = [claim.confidence for claim in self.claims if claim.confidence is not None]
        return " to ".join(dict.fromkeys(map(percent, shares[:1] + shares[-1:])))


def statement_rows(pruning: Pruning, knowledge: Knowledge) -> list[StatementRow]:
    claims, set_aside = _by_statement(pruning.premises.claims), _by_statement(pruning.premises.set_aside)
    alone = [
        count and pruning.removed_only_by(index) for index, count in enumerate(pruning.removed_by.tolist())
    ]
    removals = zip(knowledge, pruning.removed_by.tolist(), alone, strict=True)
    return [
        StatementRow(index + 1, statement, claims[index], set_aside[index], removes, alone)
        for index, (statement, removes, alone) in enumerate(removals)
    ]


def _by_statement(claims: list[Claim]) -> dict[int, list[Claim]]:
    groups = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: (claim.confidence is None, claim.confidence)):
        groups[claim.implication.statement].append(claim)
    return groups
