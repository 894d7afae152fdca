"""Proposals for an event log: the laws of its process."""

from collections.abc import Iterator
from dataclasses import dataclass

from kbr.authoring.proposing import Remark
from kbr.authoring.suggestions import Suggestion
from kbr.knowledge.reading import parse_statement
from kbr.log_run import LogRun
from kbr.messages.text import counted, percent
from kbr.options.suggesting import SuggestOptions
from kbr.temporal.suggesting import MOST_ACTIVITIES, ProposedLaw, propose_laws

_USUAL_CONFIDENCE = 0.95
_USUAL_CASES = 50  # A log of under 500 cases needs only a tenth of them.


@dataclass(frozen=True, kw_only=True)
class LawSuggestion(Suggestion):
    """A proposed law about order, with the typical time between its two sides."""

    law: ProposedLaw

    def __str__(self) -> str:
        return str(self.law)


class ProcessProposer:
    """Iterate over it for proposals and remarks, as over a `Proposer`."""

    def __init__(self, run: LogRun, options: SuggestOptions) -> None:
        self._run, self._options = run, options
        self.accepted = 0

    def accept(self) -> None:
        self.accepted += 1

    def __iter__(self) -> Iterator[Suggestion | Remark]:
        log, search = self._run.log, self._run.options.mining
        confidence = (
            _USUAL_CONFIDENCE if self._options.min_confidence is None else self._options.min_confidence
        )
        if search.support is None and search.min_count is None:
            min_cases = max(2, min(_USUAL_CASES, log.size // 10))
        else:
            min_cases = search.least_rows(log.size)
        laws = propose_laws(log, self._run.temporal_premises.theory, confidence, min_cases)
        bar = f"{percent(confidence, 0)} of at least {counted(min_cases, 'case')}"
        if not laws:
            yield Remark(
                f"No new law holds for {bar}. A lower --min-confidence or --min-count may find some."
            )
            return
        yield Remark(
            f"Laws that hold for {bar}, and follow from no others. Keep those that are meant to hold."
        )
        if len(log.vocabulary) > MOST_ACTIVITIES:
            yield Remark(f"Only the {MOST_ACTIVITIES} commonest activities were paired.")
        for law in laws[: self._options.n]:
            statement, exceptions = parse_statement(law.text, "<suggestion>"), law.share.rows - law.share.hits
            yield LawSuggestion(statement, law.share.confidence, exceptions=exceptions, law=law)
