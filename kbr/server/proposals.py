"""Statements to propose for the view that the reader is in: those that account for most of what it lists."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from kbr.api.suggesting import Suggestions
from kbr.core.items import Item
from kbr.discovery.records import Finding
from kbr.messages.text import counted, percent
from kbr.options.suggesting import SuggestOptions
from kbr.render.report.finding_marks import lines_for_finding
from kbr.render.report.marks import column_of
from kbr.render.report.packing import Json
from kbr.run import Run

_MOST_PROPOSALS = 10
_LEAST_FINDINGS_FOR_GIVEN = 3


class _Proposal(NamedTuple):
    lines: list[str]
    effect: str

    def to_json(self) -> Json:
        statements = "; ".join(line.split("  # ")[0] for line in self.lines)
        return {"lines": self.lines, "statement": statements, "effect": self.effect}


def proposals_for_rules(run: Run) -> Json:
    """What `kbr suggest` proposes: dependencies between columns, and the laws that remove most rules."""
    suggestions = Suggestions.of(run, SuggestOptions())
    proposals = []
    for suggestion in suggestions:
        confidence = percent(suggestion.confidence)
        effect = f"It holds for {confidence}, and removes {counted(suggestion.removes, 'rule')}."
        if suggestion.exceptions is not None:
            effect = f"It holds for {confidence}, with {suggestion.effect}."
        proposals.append(_Proposal([f"{suggestion.statement}  # confidence {confidence}"], effect))
    heading = suggestions.heading if proposals else "No short statement would remove any of the kept rules."
    return {"heading": heading, "proposals": [each.to_json() for each in proposals]}


def proposals_for_findings(run: Run) -> Json:
    """Statements that would change many findings, and then the marks of the strongest ones."""
    findings = run.discovery.findings
    if not findings:
        return {"heading": "There are no findings, so there is nothing to propose.", "proposals": []}
    proposals = _consequences(findings)
    if not run.mining.target:
        proposals += _common_causes(findings)
    proposals += (
        _Proposal(lines_for_finding(finding, run), f"It states finding {number}.")
        for number, finding in enumerate(findings, 1)
    )
    heading = f"Proposals for the {counted(len(findings), 'finding')}. Accept only what you knew already."
    return {"heading": heading, "proposals": [each.to_json() for each in proposals[:_MOST_PROPOSALS]]}


def _variables(finding: Finding) -> set[Item]:
    """The columns and the basket items that a finding is about."""
    return set(map(column_of, finding.antecedent + finding.consequent))


def _consequences(findings: Sequence[Finding]) -> list[_Proposal]:
    """For each column that gives the outcome away, the statement that it comes later."""
    return [
        _Proposal(
            [f"{column_of(finding.antecedent[0])} after {column_of(finding.consequent[0])}"],
            f"Finding {number} all but gives the outcome away, as something that comes after it would.",
        )
        for number, finding in enumerate(findings, 1)
        if finding.gives_away
    ]


def _common_causes(findings: Sequence[Finding]) -> list[_Proposal]:
    """`given` for the column that is in most findings, as a store or a season may be."""
    uses = Counter(
        variable for each in findings for variable in sorted(_variables(each)) if variable.attribute
    )
    return [
        _Proposal(
            [f"given {column}"],
            f"{column.attribute} is in {count:,} findings. This says that differences by it are no news.",
        )
        for column, count in uses.most_common(1)
        if count >= _LEAST_FINDINGS_FOR_GIVEN
    ]
