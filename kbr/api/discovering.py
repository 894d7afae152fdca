"""Finding what is news in some data."""

from typing import TYPE_CHECKING, Any

from kbr.api.arguments import KnowledgeLike, run_for, warn
from kbr.api.keywords import takes_options
from kbr.api.results import Answer, Printed
from kbr.api.rules import Rules
from kbr.core.rules import Rule
from kbr.discovery.outcome.result import OutcomeDiscovery
from kbr.discovery.records import Finding, OutcomeSummary, Reason, Show
from kbr.discovery.untargeted.results import UntargetedDiscovery
from kbr.explain.findings import FindingFacts, inquire
from kbr.explain.outcomes import OutcomeFacts, inquire_about_outcome
from kbr.explain.why.naming import rule_in
from kbr.knowledge.statements import Statement
from kbr.log_run import run_to_discover
from kbr.messages.errors import OptionError
from kbr.messages.text import printable
from kbr.options.run import DISCOVERING, RunOptions
from kbr.render import finding_reasons, outcome_reasons
from kbr.render.findings import finding_lines, headline, summary_lines
from kbr.run import Run
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd


@takes_options(*DISCOVERING)
def discover(data: object, knowledge: KnowledgeLike | None = None, **options: Any) -> "DiscoverResult":
    """Find the few rules that are news, given what is known, as `kbr discover` does.

    Args:
        data: The path of a data file, a table or a list of baskets.
        knowledge: A `Knowledge`, the path of a knowledge file, or several paths.

    Returns:
        The `findings`, best first, and the rules that are `explained` or `known` instead.

    Example:
        >>> baskets = [["tea", "jam"]] * 40 + [["tea"], ["jam"]] * 5 + [["bun"]] * 50
        >>> len(kbr.discover(baskets, target="[jam]").findings)
        1
    """
    run = run_to_discover(run_for(data, knowledge, RunOptions.parse(options, *DISCOVERING)))
    warn(run.premises.warnings)
    return DiscoverResult(run)


class DiscoverResult(Printed):
    """The findings, and what became of the other rules. It prints as `kbr discover` does."""

    def __init__(self, run: Run) -> None:
        self.run, self.discovery = run, run.discovery

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The best first. Each has its `variants`."""
        return self.discovery.findings

    @property
    def explained(self) -> tuple[Finding, ...]:
        """The rules that are more than chance, but weak or no more than expected. Each says `because`."""
        return self.discovery.explained

    @property
    def known(self) -> tuple[Finding, ...]:
        """The rules that say what a statement says."""
        return self.discovery.known

    @property
    def combined(self) -> tuple[Rule, ...]:
        """For each target, the finding in whose rows the outcome is highest."""
        best = []
        for summary in self.outcomes:
            raising = (each for each in self.findings if each.outcome == summary.outcome and not each.lowers)
            best += sorted(raising, key=lambda finding: -finding.observed)[:1]
        return tuple(best)

    @property
    def outcomes(self) -> tuple[OutcomeSummary, ...]:
        """For each target, its rows and cases, and how many of them the findings that raise it cover."""
        return self.discovery.outcomes

    def rules(self, show: Show = "findings") -> Rules:
        """The findings, or the `explained` and known rules, or `all`, to save, prune or retest."""
        if show not in ("findings", "explained", "all"):
            raise OptionError(f"show must be one of findings, explained, all, not {show!r}.")
        return Rules(self.discovery.table(show), knowledge=self.run.knowledge)

    def why(self, rule: str | Rule) -> "FindingExplanation":
        """As `kbr.why(..., discover=True)`, without doing the work again."""
        return FindingExplanation(rule, self.run)

    def to_frame(self, show: Show = "findings") -> "pd.DataFrame":
        return self.rules(show).to_frame()

    def to_html(self, path: PathLike) -> None:
        """Write the report."""
        from kbr.render.report.findings import findings_view
        from kbr.render.report.page import write_view

        write_view(findings_view(self.run), path)

    def __str__(self) -> str:
        lines = finding_lines(self.findings, as_stories=bool(self.outcomes))
        return printable("\n".join([*lines, *summary_lines(self.discovery)]))

    def __repr__(self) -> str:
        return f"<DiscoverResult: {headline(self.discovery)}>"


class FindingExplanation(Answer):
    """Why one rule is a finding, or is not. It prints as `kbr why --discover` does."""

    def __init__(self, rule: str | Rule | Statement, run: Run) -> None:
        asked = rule_in(str(rule))
        if run.source is None:
            raise OptionError("--discover needs the --data.")
        if len(asked.consequent) != 1 or not asked.antecedent:
            raise OptionError("A finding has conditions and one conclusion.")
        if absence := next((item for item in asked.antecedent if item.absent), None):
            raise OptionError(
                f"No finding has a condition with `not`. "
                f"To have it tried, define an item, as in `[without] := {absence}`."
            )
        discovery, reading = run.discovery, run.discovery.data.reading
        self.facts: FindingFacts | OutcomeFacts
        if isinstance(discovery, OutcomeDiscovery):
            self.facts = inquire_about_outcome(discovery, asked)
            self._lines = list(outcome_reasons.reason_lines(self.facts, discovery.options))
            self._record = outcome_reasons.record_of(self.facts)
        else:
            assert isinstance(discovery, UntargetedDiscovery)
            self.facts = inquire(discovery, asked)
            self._lines = list(finding_reasons.reason_lines(self.facts, discovery.options))
            self._record = finding_reasons.record_of(self.facts)
        self.notes, self.warnings = tuple(reading.lines()), tuple(run.premises.warnings)

    @property
    def rule(self) -> Rule:
        return self.facts.rule

    @property
    def status(self) -> str:
        """That of a `Finding`, or else `chance`, `padded`, `rare`, `long` or `off-target`.

        With a target it may also be `excluded`, where a condition is part of the outcome, or
        `passed-over`.
        """
        return self.facts.status

    @property
    def because(self) -> tuple[Reason, ...]:
        return self.facts.record.because if self.facts.record else ()

    def to_dict(self) -> dict[str, Any]:
        return self._record

    def __str__(self) -> str:
        return printable("\n".join(self._lines))

    def __repr__(self) -> str:
        return printable(f"<FindingExplanation: {self._lines[0]}>")
