"""`kbr.suggest`: statements that are worth adding to the knowledge."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kbr.api.arguments import KnowledgeLike, as_knowledge, run_for
from kbr.api.keywords import takes_options
from kbr.authoring.process_laws import ProcessProposer
from kbr.authoring.proposing import Proposer, Remark
from kbr.authoring.suggestions import Suggestion
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.statements import Knowledge
from kbr.log_run import LogRun
from kbr.options.run import JUDGING, RunOptions
from kbr.options.suggesting import SuggestOptions
from kbr.run import Run


@dataclass(frozen=True)
class Suggestions:
    """Proposed statements, under their headings. They print as a knowledge file."""

    lines: tuple[Suggestion | Remark, ...]

    @classmethod
    def of(cls, run: Run, options: SuggestOptions) -> "Suggestions":
        """The proposals for a run, each made as if those before it had been accepted."""
        proposer, lines = proposer_for(run, options), []
        for line in proposer:
            lines.append(line)
            if isinstance(line, Suggestion):
                proposer.accept()
        return cls(tuple(lines))

    @property
    def proposals(self) -> tuple[Suggestion, ...]:
        return tuple(line for line in self.lines if isinstance(line, Suggestion))

    @property
    def heading(self) -> str:
        """All the remarks, one to a line."""
        return "\n".join(line.text for line in self.lines if isinstance(line, Remark))

    @property
    def knowledge(self) -> Knowledge:
        """All the proposals, as knowledge."""
        return parse_knowledge(str(self), "<suggestions>")

    def __len__(self) -> int:
        return len(self.proposals)

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.proposals)

    def __str__(self) -> str:
        return "\n".join(map(str, self.lines))


def proposer_for(run: Run, options: SuggestOptions) -> Proposer | ProcessProposer:
    """What proposes laws about order for a log, or else dependencies and the statements that remove rules."""
    on_log = LogRun.if_on_log(run)
    return ProcessProposer(on_log, options) if on_log else Proposer(run, options)


@takes_options(SuggestOptions, *JUDGING)
def suggest(
    source: object, knowledge: KnowledgeLike | None = None, *, data: object = None, **options: Any
) -> Suggestions:
    """Propose the dependencies between a table's columns, and then the statements that remove most rules.

    For an event log, propose the laws about order that it keeps.

    Args:
        source: Data, as a path, a table or a list of baskets; or rules.
        knowledge: What is known already. Nothing that follows from it is proposed.
        data: The data behind saved rules.

    Returns:
        The proposals, which print as a knowledge file. `.knowledge` takes them all.

    Example:
        >>> import kbr, pandas as pd
        >>> table = pd.DataFrame({"town": ["Lyon", "Nice", "Bonn"] * 20, "land": ["FR", "FR", "DE"] * 20})
        >>> print(kbr.suggest(table, n=1))
        # Dependencies between columns. Keep those that are meant to hold.
        [town].[*] -> [land].[*]  # confidence 100.0%, 0 exceptions
    """
    parsed = RunOptions.parse(options, *JUDGING, SuggestOptions)
    run = run_for(source, None, parsed, data).knowing(as_knowledge(knowledge, parsed.reading.encoding))
    return Suggestions.of(run, SuggestOptions.taken_from(options))
