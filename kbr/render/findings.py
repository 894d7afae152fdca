"""Findings in words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbr.core.items import format_items
from kbr.discovery.discovery import Discovery
from kbr.discovery.listing import Listing
from kbr.discovery.outcome.result import OutcomeDiscovery
from kbr.discovery.records import Finding
from kbr.messages.text import counted, listed
from kbr.render.figures import observed_and_expected, odds_of, rows_of, share
from kbr.render.outcomes import outcome_headline, outcome_summary_lines, story_lines

_MOST_VARIANTS = 2
_HARDLY_DETECTABLE = 0.75


def reading_of(finding: Finding) -> str:
    """`29%, where you would expect 8%`. A negative finding gives the rate of the outcome itself."""
    observed, expected = observed_and_expected(finding)
    if finding.is_numeric:
        observed = f"a mean of {observed}"
    elif finding.negated:
        rate = "never holds" if finding.exact else f"in {observed}"
        observed = f"{format_items(finding.consequent)} {rate}"
    elif finding.exact:
        observed = "always"
    if others := _rate_in_other_rows(finding):
        observed += f" against {share(others)} in the other rows"
    return f"{observed}, where you would expect {expected}" if expected else observed


def _rate_in_other_rows(finding: Finding) -> float | None:
    """Only for a condition that most rows hold, since that sets the expectation itself."""
    is_shown = finding.status in ("finding", "variant") and len(finding.antecedent) == 1
    is_shown = is_shown and finding.effect is None
    if not (is_shown and finding.count and finding.support and finding.lift):
        return None
    rows = finding.count / finding.support
    concluded = round(rows * finding.count / finding.coverage / finding.lift)
    return (concluded - finding.count) / (rows - finding.coverage) if finding.coverage > rows / 2 else None


def finding_lines(
    records: Sequence[Finding], all_variants: bool = False, as_stories: bool = False
) -> Iterator[str]:
    """Findings are numbered, with their variants beneath them. Those about a target are told `as_stories`."""
    width = len(str(sum(record.status == "finding" for record in records)))
    margin, number = " " * (width + 4), 0
    for record in records:
        if record.status == "finding":
            number += 1
            yield f"{number:>{width}}. {record if as_stories else sentence_of(record)}"
            remarks = _story(record) if as_stories else remark_lines(record)
            yield from (margin + line for line in remarks)
            yield from (margin + line for line in (() if all_variants else _variant_lines(record)))
        elif record.status == "variant":
            yield f"{margin}also {sentence_of(record)}"
        else:
            yield sentence_of(record)
            yield f"{margin}{verdict_of(record)}"


def _story(finding: Finding) -> Iterator[str]:
    """A finding in whole sentences. They have figures enough without the rates for single conditions."""
    yield from story_lines(finding)
    for remark in remark_lines(replace(finding, among=None)):
        yield f"{remark[0].upper()}{remark[1:]}."


def verdict_of(record: Finding) -> str:
    """Why a rule is no finding."""
    causes = "; ".join(str(reason) for reason in record.because if reason.kind != "weak")
    if record.status == "known":
        return f"known from {causes}"
    if any(reason.kind == "weak" for reason in record.because):
        return f"too weak, allowing for {causes}" if causes else "too weak"
    return f"explained by {causes}"


def headline(discovery: Listing) -> str:
    if isinstance(discovery, OutcomeDiscovery):
        return outcome_headline(discovery)
    findings = counted(discovery.tally["finding"], "finding") if discovery.findings else "No findings"
    return f"{findings} in {counted(discovery.data.size, 'row')}"


def summary_lines(discovery: Listing) -> Iterator[str]:
    if isinstance(discovery, OutcomeDiscovery):
        yield from outcome_summary_lines(discovery)
        return
    assert isinstance(discovery, Discovery)
    tally, total = discovery.tally, len(discovery.verdicts)
    if not total:
        yield f"{headline(discovery)}. {_why_nothing(discovery)}"
        return
    variants = "variant" if tally["variant"] == 1 else "variants"
    kinds = {variants: tally["variant"], "known": tally["known"], "explained or weak": tally["explained"]}
    others = ", ".join(f"{count:,} {words}" for words, count in kinds.items() if count)
    yield f"{headline(discovery)}." + f" Other rules beyond chance: {others}. --show all lists them." * bool(
        others
    )
    yield from _shape_lines(discovery)
    if discovery.survey.least_detectable > _HARDLY_DETECTABLE:
        yield f"These are few rows. {_detectable(discovery)}"


def change_lines(before: Listing, after: Listing) -> Iterator[str]:
    """The findings that went, and those that came."""
    old, new = set(before.findings), set(after.findings)
    yield from (f"- {finding}" for finding in before.findings if finding not in new)
    yield from (f"+ {sentence_of(finding)}" for finding in after.findings if finding not in old)
    if old == new:
        yield "The findings are the same."


def sentence_of(record: Finding) -> str:
    """A finding on one line, with its figures."""
    figures = ", ".join(filter(None, [rows_of(record), odds_of(record)]))
    return f"{record}: {reading_of(record)} ({figures})"


def remark_lines(finding: Finding) -> Iterator[str]:
    if among := finding.among:
        own = format_items(item for item in finding.antecedent if item not in among.items)
        rates = f"{share(among.confidence)} with {own}, {share(among.without)} without"
        yield f"among {format_items(among.items)}: {rates}"
    yield from (f"goes against {statement}" for statement in finding.against)
    if finding.reversed_by:
        controls = "; ".join(map(str, finding.reversed_by))
        yield f"the plain comparison points the other way: allowing for {controls} turns it"
    if finding.gives_away:
        yield "this all but gives the outcome away, so it is kept from explaining the other findings"


def telling_variants(finding: Finding) -> list[Finding]:
    """Not the same items turned round, nor `no -> no` beneath `yes -> yes`, which has the same odds."""
    seen = {frozenset(finding.antecedent + finding.consequent)}
    fresh = []
    for variant in finding.variants:
        items = frozenset(variant.antecedent + variant.consequent)
        is_mirror = len(finding.variants) == 1 and _have_same_odds(variant, finding)
        if items not in seen and not is_mirror:
            seen.add(items)
            fresh.append(variant)
    return fresh


def _variant_lines(finding: Finding) -> Iterator[str]:
    fresh = telling_variants(finding)
    yield from (f"also {sentence_of(variant)}" for variant in fresh[:_MOST_VARIANTS])
    if len(fresh) > _MOST_VARIANTS:
        yield f"and {len(fresh) - _MOST_VARIANTS:,} more on these columns"


def _have_same_odds(first: Finding, second: Finding) -> bool:
    odds = first.odds_ratio or 0, second.odds_ratio or 0
    return len(first.antecedent) == 1 and math.isclose(*odds, rel_tol=0.01) and not math.isinf(odds[0])


def _shape_lines(discovery: Discovery) -> Iterator[str]:
    """What the shape of the data explains is neither known nor in the list, so it is told here."""
    if by_size := discovery.explained_by_size:
        yield f"Big baskets hold more of everything, which helps to explain {counted(by_size, 'rule')}."
    if pairs := [" and ".join(columns) for columns in discovery.blank_together]:
        yield f"Columns that are blank in the same rows are compared where filled in: {listed(pairs, 3)}."


def _why_nothing(discovery: Discovery) -> str:
    options, survey = discovery.options, discovery.survey
    if survey.candidates.levels.item_count < 2:
        return f"That is too little data: no two items are in {options.min_count} rows each (--min-count)."
    if survey.least_detectable > _HARDLY_DETECTABLE:
        return f"That is too little data to tell. {_detectable(discovery)}"
    return f"Every rule could be chance. {_detectable(discovery)}"


def _detectable(discovery: Discovery) -> str:
    least = discovery.survey.least_detectable
    if least > 1:
        return "Even a rule without exceptions could be chance. `kbr mine` lists rules without testing them."
    return (
        f"A condition in half of the rows would have to raise a rate of 50% to {share(least)} to stand out."
    )
