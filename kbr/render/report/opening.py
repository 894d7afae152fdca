"""The sentences that open a report of findings: what was asked, and what matters most in the answer."""

from collections.abc import Sequence
from typing import NamedTuple

from kbr.discovery.records import OutcomeSummary
from kbr.messages.text import counted
from kbr.render.figures import amount, share
from kbr.render.plain import plain_item
from kbr.render.report.accounts import FindingAccount

_MOST_HIGHLIGHTS = 3

NumberedAccounts = Sequence[tuple[int, FindingAccount]]  # Findings with their numbers in the list.


class Highlight(NamedTuple):
    number: int  # Of the finding.
    text: str


class OpeningPart(NamedTuple):
    """A few sentences on one question, with a short list of findings between them."""

    lead: str
    highlights: list[Highlight]
    close: str = ""


def opening_without_target(findings: NumberedAccounts, total: int, rows: str, statements: int) -> OpeningPart:
    """The opening of a search for any link. `total` also counts the findings that the page may not show."""
    beyond = f" and beyond your {counted(statements, 'statement')}" if statements else ""
    lead = f"You asked what goes together in these {rows}, beyond chance{beyond}."
    if not total:
        return OpeningPart(lead, [], "There are no findings.")
    highlights = _highlights(findings)
    lead += f" There {'is' if total == 1 else 'are'} {counted(total, 'finding')}."
    if total > len(highlights) > 0:
        lead += " These have the strongest evidence:"
    return OpeningPart(lead, highlights)


def _highlights(findings: NumberedAccounts) -> list[Highlight]:
    return [Highlight(number, account.comparison) for number, account in findings[:_MOST_HIGHLIGHTS]]


def opening_for_outcome(summary: OutcomeSummary, findings: NumberedAccounts, noun: str) -> OpeningPart:
    """The opening for one outcome: its overall rate, the groups with most excess, and what all cover."""
    own = [(number, account) for number, account in findings if account.finding.outcome == summary.outcome]
    lead = f"You asked what goes with {plain_item(summary.outcome)}. {_overall(summary, noun)}"
    groups = [(number, account) for number, account in own if not account.finding.gives_away]
    if not groups:
        return OpeningPart(lead, [], "No group that is listed differs by more than chance and what you know.")
    # The groups that raise the outcome come first, and among them those that add most to it.
    groups.sort(key=lambda pair: (pair[1].finding.lowers, -abs(pair[1].finding.excess or 0)))
    highlights = _highlights(groups)
    lead += " This group matters most:" if len(highlights) == 1 else " These groups matter most:"
    return OpeningPart(lead, highlights, _coverage(summary, noun))


def _overall(summary: OutcomeSummary, noun: str) -> str:
    """`In all, 1,869 of 7,043 rows have it (27%).`"""
    rows = counted(summary.rows, noun)
    if summary.outcome.is_wildcard:
        text = f"Over all {rows}, it averages {amount(summary.mean)}."
    else:
        text = f"In all, {round(summary.total):,} of {rows} have it ({share(summary.mean)})."
    if summary.blank_rows:
        text += f" That leaves out {counted(summary.blank_rows, noun)} in which it is blank."
    return text


def _coverage(summary: OutcomeSummary, noun: str) -> str:
    """How much of the rows, and of the outcome, lies in the groups that raise it."""
    if not summary.covered_rows:
        return ""
    rows = f"{share(summary.covered_rows / summary.rows)} of the {noun}s"
    # A number that can be negative has no total of which a share could be taken.
    if not 0 < summary.covered_total <= summary.total:
        return f"Together, the groups in which it is higher hold {rows}."
    whole = "the total" if summary.outcome.is_wildcard else "those that have it"
    covered = share(summary.covered_total / summary.total)
    return f"Together, the groups in which it is higher hold {rows} and {covered} of {whole}."
