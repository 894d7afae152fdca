"""Statements worth adding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for
from kbr.api.keywords import takes_options
from kbr.authoring.suggestions import Suggester, Suggestion
from kbr.core.rules import RuleTable
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import LimitError, OptionError
from kbr.messages.text import counted
from kbr.options.run import JUDGING, RunOptions
from kbr.options.suggesting import SuggestOptions
from kbr.run import Run

_USUAL_NUMBER, _NUMBER_FOR_A_FLOOD = 10, 30
_SHORT_RULES = 3
_FLOOD = f"There are too many rules to list, so only those of up to {_SHORT_RULES} items are counted."


@dataclass(frozen=True)
class Suggestions:
    """Proposals in the order of their effect. They print as a knowledge file."""

    proposals: tuple[Suggestion, ...]
    heading: str

    @property
    def knowledge(self) -> Knowledge:
        return parse_knowledge(str(self), "<suggestions>")

    def __len__(self) -> int:
        return len(self.proposals)

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.proposals)

    def __str__(self) -> str:
        return "\n".join([*(f"# {line}" for line in self.heading.splitlines()), *map(str, self)])


@takes_options(SuggestOptions, *JUDGING)
def suggest(
    source: object,
    knowledge: KnowledgeLike | None = None,
    *,
    data: object = None,
    **options: Any,
) -> Suggestions:
    """Up to `n` short statements, true at `min_confidence`, that remove most of what `knowledge` keeps."""
    parsed = RunOptions.parse(options, *JUDGING, SuggestOptions)
    run = run_for(source, None, parsed, data).knowing(as_knowledge(knowledge))
    return Session(run, SuggestOptions.taken_from(options)).accept_all()


class Session:
    """A suggester, set up on an input."""

    def __init__(self, run: Run, asked: SuggestOptions) -> None:
        self.is_flooded = _is_flooded(run)
        if self.is_flooded:
            run = run.using(replace(run.options.mining, max_length=_SHORT_RULES))
        pruning = run.constrained_pruning
        if (
            pruning.rules.data is None
            and len(pruning.rules)
            and not (pruning.rules.measure("confidence") >= 0).any()
        ):
            raise OptionError("These rules have no confidence to choose statements by. Add --data.")
        self.suggester = Suggester(pruning, asked.min_confidence)
        self.most = asked.n or (_NUMBER_FOR_A_FLOOD if self.is_flooded else _USUAL_NUMBER)

    def accept_all(self) -> Suggestions:
        heading, proposals = self.heading(), list[Suggestion]()
        while len(proposals) < self.most and (proposal := self.suggester.propose()):
            self.suggester.accept()
            proposals.append(proposal)
        if not proposals and self.suggester.pruning.kept.any():
            heading += "\nNo short statement removes any. A lower --min-confidence may find some."
        return Suggestions(tuple(proposals), heading)

    def heading(self) -> str:
        if not (kept := int(self.suggester.pruning.kept.sum())):
            return "No rule is kept, so there is nothing to propose."
        heading = f"Proposals for the {counted(kept, 'rule')} still kept. Keep those that you knew."
        return f"{heading}\n{_FLOOD}" if self.is_flooded else heading


def _is_flooded(run: Run) -> bool:
    try:
        return run.constrained_pruning is None
    except LimitError:
        return not isinstance(run.input, RuleTable)
