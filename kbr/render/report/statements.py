"""What the report says of each statement: how well the data bear it out, and how many rules it removes."""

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
    claims: list[Claim]  # The parts in which it was measured, the weakest first.
    set_aside: list[Claim]
    removes: int
    alone: int | None  # How many more rules a run without it keeps, if that run was made.

    @property
    def confidence(self) -> str:
        """The statement's confidence, or the range over its parts. It is empty if none was measured."""
        measured = [percent(claim.confidence) for claim in self.claims if claim.confidence is not None]
        if not measured:
            return ""
        lowest, highest = measured[0], measured[-1]
        return lowest if lowest == highest else f"{lowest} to {highest}"


def statement_rows(pruning: Pruning, knowledge: Knowledge, with_reruns: bool) -> list[StatementRow]:
    """A row for each statement of `knowledge`, which is that of the run under the names that the page shows.

    `with_reruns`, the pruning is repeated without each of the statements that remove most.
    """
    removed = pruning.removed_by.tolist()
    reruns = min(MOST_RERUNS, _MOST_RULES_RERUN // max(pruning.given, 1)) if with_reruns else 0
    busiest = sorted(range(len(removed)), key=lambda index: -removed[index])[:reruns]
    alone = {index: pruning.removed_only_by(index) for index in busiest}
    return [
        StatementRow(
            index + 1, knowledge[index], effect.claims, effect.set_aside, removed[index], alone.get(index)
        )
        for index, effect in enumerate(effects_of(pruning.premises))
    ]
