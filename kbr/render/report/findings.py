"""The view of findings: an opening, a card for each finding, the map of links, and what was explained."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from kbr.core.items import Item
from kbr.discovery.records import Finding, Status
from kbr.messages.text import counted, printable
from kbr.render.findings import summary_lines, telling_variants
from kbr.render.plain import plain_item, plain_value, row_noun
from kbr.render.report.accounts import FindingAccount
from kbr.render.report.finding_marks import lines_for_finding
from kbr.render.report.marks import mark_context
from kbr.render.report.names import name_checksums
from kbr.render.report.opening import OpeningPart, opening_for_outcome, opening_without_target
from kbr.render.report.packing import Json, Numbering, packed_items, packed_outcome, packed_statements
from kbr.render.report.page import View
from kbr.render.report.pictures import AxisScale, ProfilePlot, profile_plot, shared_scale
from kbr.render.report.run_description import RunDescription
from kbr.render.report.templating import render
from kbr.render.report.wording import FINDING_OUTCOMES
from kbr.run import Run

MOST_DISMISSED = 2_000  # A page lists so many known rules, and so many explained ones.

_NEWS = ("finding", "variant")
_DISMISSED: tuple[Status, ...] = ("explained", "known")


class FindingCard(NamedTuple):
    number: int  # In the list of all findings, counted from 1.
    account: FindingAccount
    variants: list[FindingAccount]
    scale: AxisScale
    plot: ProfilePlot | None


def findings_view(run: Run, live: bool = False, reword: Callable[[str], str] = str) -> View:
    """The findings of a run.

    A `live` view is the workbench's, where a mark goes straight into the file. It can `reword` kbr's remarks,
    so that they name its controls.
    """
    discovery, noun = run.discovery, row_noun(run.discovery.data.reading.layout)
    description = RunDescription(run, run.options.reading.given() | discovery.options.given())
    cards = _cards(run, noun)
    fetched = [record for status in _DISMISSED for record in discovery.dismissed(status, MOST_DISMISSED)]
    dismissed = _selected(run, fetched)
    totals = {status: discovery.tally[status] for status in ("finding", *_DISMISSED)}
    withheld = len(discovery.findings) - len(cards) + len(fetched) - len(dismissed)
    unlisted = sum(totals[status] for status in _DISMISSED) - len(fetched)

    data = _payload(run, description, cards, [FindingAccount(record, noun) for record in dismissed])
    data["unlisted"] = _unlisted_answer(run, is_partial=unlisted > 0, has_withheld=withheld > 0)
    if not live:
        data["marks"] = mark_context(description.title, run.vocabulary, run.knowledge)
    citations = Counter(reason.label for record in dismissed for reason in record.because)
    html = render(
        "findings",
        live=live,
        description=description,
        opening=_opening(run, cards, noun),
        remarks=list(map(reword, _remarks(run))),
        cards=cards,
        noun=noun,
        plain_value=plain_value,
        totals=totals,
        withheld=withheld,
        unlisted=unlisted,
        accounted=[citations[statement.label] for statement in run.knowledge],
        # With a target, every link leads to the outcome, and a map shows nothing that the list does not.
        has_map=not run.mining.target and bool(cards or data["links"]),
    )
    return View(f"{description.title} · findings", html, data)


def _selected(run: Run, records: Sequence[Finding]) -> list[Finding]:
    """The records that `--only` and `--exclude` let the page spell out."""
    if not run.options.selection.given():
        return list(records)
    return list(compress(records, run.select_among(records, run.vocabulary)))


def _discreet(run: Run, finding: Finding) -> Finding:
    """A finding without the remarks that could name an item which `--only` or `--exclude` leaves out."""
    if not run.options.selection.given():
        return finding
    shows_all_variants = len(_selected(run, finding.variants)) == len(finding.variants)
    return replace(finding, among=None, members=finding.members if shows_all_variants else ())


def _cards(run: Run, noun: str) -> list[FindingCard]:
    """A card for each finding that may be shown. The bars of those that can be compared share a scale."""
    selected = set(_selected(run, run.discovery.findings))
    numbers = {str(finding): number for number, finding in enumerate(run.discovery.findings, 1)}
    accounts: dict[int, FindingAccount] = {}
    numbers_by_outcome: dict[tuple[Item, ...], list[int]] = {}
    for number, finding in enumerate(run.discovery.findings, 1):
        earlier_numbers = numbers_by_outcome.setdefault(finding.consequent, [])
        if finding in selected:
            accounts[number] = FindingAccount(_discreet(run, finding), noun, numbers, tuple(earlier_numbers))
        earlier_numbers.append(number)

    rate_scale = shared_scale(account for account in accounts.values() if not account.finding.is_numeric)
    cards = []
    for number, account in accounts.items():
        finding, scale = account.finding, rate_scale
        if finding.is_numeric:
            scale = shared_scale(a for a in accounts.values() if a.finding.consequent == finding.consequent)
        variants = [FindingAccount(variant, noun) for variant in _selected(run, telling_variants(finding))]
        plot = profile_plot(finding.profile, account) if finding.profile else None
        cards.append(FindingCard(number, account, variants, scale, plot))
    return cards


def _opening(run: Run, cards: list[FindingCard], noun: str) -> list[OpeningPart]:
    numbered = [(card.number, card.account) for card in cards]
    if outcomes := run.discovery.outcomes:
        return [opening_for_outcome(summary, numbered, noun) for summary in outcomes]
    rows = counted(run.discovery.data.size, noun)
    return [opening_without_target(numbered, len(run.discovery.findings), rows, len(run.knowledge))]


def _remarks(run: Run) -> list[str]:
    """The terminal's remarks on the search, such as that the rows are too few, or that it stopped short."""
    if run.options.selection.given():  # A remark may name what is left out.
        return []
    lines = list(summary_lines(run.discovery))
    # If there are any rules, the first line only counts them, as the page does itself.
    return lines[1:] if run.discovery.tally.total() else lines


def _unlisted_answer(run: Run, is_partial: bool, has_withheld: bool) -> str:
    """What is true of any rule whose items are in no rule that the page lists."""
    if has_withheld:
        return "It is no finding, or this report was asked to leave it out. Whoever ran kbr can ask it why."
    answer = "It is no finding: it could be chance, is too weak or too rare, or follows from other links."
    if outcomes := run.discovery.outcomes:
        asked = ", ".join(plain_item(summary.outcome) for summary in outcomes)
        answer = f"This run asked only what goes with {asked}, and this is none of the groups that stand out."
    elif is_partial:
        answer += " It may be among the weakest of the known and explained rules, which are not listed."
    return printable(f"{answer} Whoever has the data can get its figures from kbr why --discover.")


def _payload(
    run: Run, description: RunDescription, cards: list[FindingCard], dismissed: list[FindingAccount]
) -> Json:
    """The data for the scripts. The findings come first, in the order of their cards."""
    accounts = [card.account for card in cards]
    titles = [f"Finding {card.number}" for card in cards]
    for card in cards:
        for variant in _selected(run, card.account.finding.variants):
            accounts.append(FindingAccount(variant, card.account.noun))
            titles.append(f"A variant of finding {card.number}")
    accounts += dismissed
    titles += (FINDING_OUTCOMES[account.finding.status].title for account in dismissed)

    records = [account.finding for account in accounts]
    places = {str(record): place for place, record in enumerate(records)}
    statement_numbers = {statement.label: number for number, statement in enumerate(run.knowledge)}
    items, sets, statement_sets = (
        Numbering[Item](),
        Numbering[tuple[int, ...]](),
        Numbering[tuple[int, ...]](),
    )
    columns = {
        "x": sets.of(tuple(items.of(record.antecedent)) for record in records),
        "y": sets.of(tuple(items.of(record.consequent)) for record in records),
        "negated": [int(record.negated) for record in records],
        "outcome": [list(FINDING_OUTCOMES).index(record.status) for record in records],
        "because": statement_sets.of(
            tuple(statement_numbers[reason.label] for reason in record.because if reason.kind == "statement")
            for record in records
        ),
    }
    return {
        "kind": "findings",
        "rules": columns,
        "measures": {},
        "outcomes": [
            packed_outcome(name, name, name in _NEWS, words) for name, words in FINDING_OUTCOMES.items()
        ],
        "accounts": [
            _packed_account(account, title, places, statement_numbers)
            for account, title in zip(accounts, titles, strict=True)
        ],
        "markLines": [
            "\n".join(lines_for_finding(each, run)) if each.status in _NEWS else "" for each in records
        ],
        "links": [
            {"variables": list(map(printable, link.variables)), "statement": statement_numbers[link.label]}
            for link in run.discovery.links
            if link.kind == "known"
        ],
        "sets": list(sets),
        "statementSets": list(statement_sets),
        "statements": packed_statements(description.knowledge),
        "items": packed_items(items, plain_value),
        "nameChecksums": name_checksums(run, run.options.discovering.min_count),
    }


def _packed_account(
    account: FindingAccount, title: str, places: dict[str, int], statement_numbers: dict[str, int]
) -> Json:
    """What the dialog says of a rule. It refers to rules by their `places`, and to statements by number."""
    record = account.finding
    earlier = [reason.text for reason in record.because if reason.kind == "finding"]
    return {
        "title": title,
        "brief": account.brief,
        "sentences": list(map(printable, [account.comparison, " ".join(account.remarks), *account.cautions])),
        "figures": account.figures,
        "allowances": [
            printable(reason.text) for reason in record.because if reason.kind not in ("statement", "finding")
        ],
        "earlier": [places[text] for text in earlier if text in places],
        "variants": [places[text] for text in map(str, record.variants) if text in places],
        "opposed": [statement_numbers[reason.label] for reason in record.against],
    }
