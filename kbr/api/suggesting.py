"""Statements worth adding."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge
from kbr.api.inputs import load_input, load_rules
from kbr.api.mining import mine_and_prune
from kbr.authoring.suggestions import Suggester, Suggestion
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.messages.errors import LimitError, OptionError
from kbr.messages.text import counted
from kbr.options.base import reject_unknown
from kbr.options.mining import MineOptions
from kbr.options.pruning import JudgeOptions, PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.suggesting import SuggestOptions
from kbr.pruning.verdicts import Pruning, prune_rules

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


def suggest(
    source: object, knowledge: KnowledgeLike | None = None, *, data: object = None, **options: Any
) -> Suggestions:
    """Up to `n` short statements, true at `min_confidence`, that remove most of what `knowledge` keeps."""
    return Session(source, as_knowledge(knowledge), data, **options).accept_all()


class Session:
    """A suggester, set up on an input."""

    def __init__(self, source: object, knowledge: Knowledge, data: object, **options: Any) -> None:
        reject_unknown(options, ReadOptions, MineOptions, JudgeOptions, SuggestOptions)
        asked, judging = SuggestOptions.taken_from(options), PruneOptions.taken_from(options)
        self.is_flooded = False
        if data is None:
            pruning = self._mine(
                load_input(source, ReadOptions.taken_from(options)), knowledge, judging, options
            )
        else:
            pruning = prune_rules(load_rules(source, data=data, **options), knowledge, judging)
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

    def _mine(
        self, loaded: object, knowledge: Knowledge, judging: PruneOptions, options: dict[str, Any]
    ) -> Pruning:
        try:
            return mine_and_prune(loaded, knowledge, judging, **options)
        except LimitError:
            self.is_flooded = True
        return mine_and_prune(loaded, knowledge, judging, **options | {"max_length": _SHORT_RULES})
