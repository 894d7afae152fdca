"""What the report says of each statement."""

from typing import NamedTuple

from kbr.knowledge.claims import Claim
from kbr.knowledge.statements import Knowledge, Statement
from kbr.messages.text import percent
from kbr.pruning.effects import effects_of
from kbr.pruning.verdicts import Pruning

# Each rerun is a whole pruning, so one for every statement would take quadratic time.
MOST_RERUNS = 30
_MOST_RULES_RERUN = 20_000_000


class StatementRow(NamedTuple):
    number: int
    statement: Statement
    claims: list[Claim]
    set_aside: list[Claim]
    removes: int
    alone: int | None  # how many more rules a run without it keeps, if that was tried

    @property
    def confidence(self) -> str:
        """`97.2%`, or the range over its parts; empty if none was measured."""
        shares = [claim.confidence for claim in self.claims if claim.confidence is not None]
        return " to ".join(dict.fromkeys(map(percent, shares[:1] + shares[-1:])))


def statement_rows(pruning: Pruning, knowledge: Knowledge, with_reruns: bool) -> list[StatementRow]:
    """`knowledge` is that of the run, under the file names that the page shows."""
    removed = pruning.removed_by.tolist()
    reruns = min(MOST_RERUNS, _MOST_RULES_RERUN // max(pruning.given, 1)) if with_reruns else 0
    busiest = sorted(range(len(removed)), key=lambda index: -removed[index])[:reruns]
    alone = {index: pruning.removed_only_by(index) for index in busiest}
    return [
        StatementRow(n + 1, knowledge[n], effect.claims, effect.set_aside, removed[n], alone.get(n))
        for n, effect in enumerate(effects_of(pruning.premises))
    ]
