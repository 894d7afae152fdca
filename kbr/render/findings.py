"""Findings in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kbr.core.items import format_items
from kbr.discovery.listing import Listing
from kbr.discovery.outcome.result import OutcomeDiscovery
from kbr.discovery.records import Finding
from kbr.discovery.untargeted.results import UntargetedDiscovery
from kbr.render.figures import observed_and_expected, odds_of, rows_of, share
from kbr.render.outcomes import outcome_headline, outcome_summary_lines, story_lines
from kbr.render.untargeted import untargeted_headline, untargeted_summary_lines

_MOST_VARIANTS = 2


def reading_of(finding: Finding) -> str:
    """`29%, where you would expect 8%`. A negative finding gives the rate of the outcome itself."""
    observed, expected = observed_and_expected(finding)
    if finding.is_numeric:
        observed = f"a mean of {observed}"
    elif finding.lowers:
        rate = "never holds" if finding.exact else f"in {observed}"
        observed = f"{finding.outcome} {rate}"
    elif finding.exact:
        observed = "always"
    return f"{observed}, where you would expect {expected}" if expected else observed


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
    if any(reason.kind == "thin" for reason in record.because):
        given = "; ".join(str(reason) for reason in record.because if reason.kind != "thin")
        return f"not to be told from chance: {given} leaves too few like rows"
    if any(reason.kind == "weak" for reason in record.because):
        return f"too weak, allowing for {causes}" if causes else "too weak"
    return f"explained by {causes}"


def headline(discovery: Listing) -> str:
    if isinstance(discovery, OutcomeDiscovery):
        return outcome_headline(discovery)
    assert isinstance(discovery, UntargetedDiscovery)
    return untargeted_headline(discovery)


def summary_lines(discovery: Listing) -> Iterator[str]:
    if isinstance(discovery, OutcomeDiscovery):
        yield from outcome_summary_lines(discovery)
    else:
        assert isinstance(discovery, UntargetedDiscovery)
        yield from untargeted_summary_lines(discovery)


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
    if finding.members:
        yield f"these all go together: {format_items(finding.members)}"
    if among := finding.among:
        own = format_items(item for item in finding.antecedent if item not in among.items)
        with_own, without = among.confidence, among.without
        if finding.lowers:  # The record holds the rates of the conclusion, and words give the outcome's.
            with_own, without = 1 - with_own, 1 - without
        rates = f"{share(with_own)} with {own}, {share(without)} without"
        yield f"among {format_items(among.items)}: {rates}"
    yield from (f"goes against {statement}" for statement in finding.against)
    if finding.reversed_by:
        controls = "; ".join(map(str, finding.reversed_by))
        yield f"the plain comparison points the other way: allowing for {controls} turns it"
    if finding.gives_away:
        yield "this all but gives the outcome away, so it is kept from explaining the other findings"


def telling_variants(finding: Finding) -> list[Finding]:
    """The variants of a finding, but for any that has the same items as an earlier one."""
    distinct = {frozenset(finding.antecedent + finding.consequent): finding}
    for variant in finding.variants:
        distinct.setdefault(frozenset(variant.antecedent + variant.consequent), variant)
    return list(distinct.values())[1:]


def _variant_lines(finding: Finding) -> Iterator[str]:
    variants = telling_variants(finding)
    yield from (f"also {sentence_of(variant)}" for variant in variants[:_MOST_VARIANTS])
    if len(variants) > _MOST_VARIANTS:
        where = "among these items" if finding.members else "on these columns"
        yield f"and {len(variants) - _MOST_VARIANTS:,} more {where}"
