"""Findings about an outcome, in sentences for a reader who knows no notation."""

from collections.abc import Iterator, Sequence

from kbr.core.date_parts import source_column
from kbr.core.items import Item
from kbr.discovery.outcome.result import OutcomeDiscovery
from kbr.discovery.outcome.search import OutcomeSearch
from kbr.discovery.records import Finding, OutcomeSummary
from kbr.messages.text import counted
from kbr.render.figures import amount, observed_and_expected, odds_of, share, units_of
from kbr.render.plain import plain_value

_HARDLY_DETECTABLE = 0.75  # A rate that a condition in half of the rows would need.


def story_lines(finding: Finding) -> Iterator[str]:
    """Who, how many of how many, against what in like rows, and what share of the whole outcome that is."""
    outcome, (observed, expected) = finding.outcome, observed_and_expected(finding)
    who, rows = _and(list(map(in_words, finding.antecedent))), counted(finding.coverage, "row")
    if finding.units is not None:
        rows += f" from {units_of(finding.units, finding.unit or 'unit')}"
    like = "the other rows" if finding.gives_away else "like rows"
    if finding.is_numeric:
        yield f"Where {who}, {outcome.attribute} averages {observed} in {rows}, against {expected} in {like}."
        if finding.share is not None:
            yield f"That is {share(finding.share)} of the total."
        return
    how_many = f"{finding.cases:,} of {rows} ({observed})"
    yield f"Where {who}, {in_words(outcome)} in {how_many}, against {expected} in {like}."
    excess, odds = round(finding.excess or 0), odds_of(finding)
    beyond = f", and {abs(excess):,} {'more' if excess > 0 else 'fewer'} than expected" if excess else ""
    remark = f" ({odds})" if odds.startswith("odds") else ""
    yield f"That is {share(finding.share or 0.0)} of all rows with this outcome{beyond}{remark}."


def in_words(item: Item) -> str:
    """`age is 40 or more`, `income is blank`, `plan is not pro`, `tea is present` or `there is no tea`."""
    if absent := item.absent:
        return (
            f"{absent.attribute} is not {plain_value(absent)}"
            if absent.attribute
            else f"there is no {absent.value}"
        )
    return f"{item.attribute} is {plain_value(item)}" if item.attribute else f"{item.value} is present"


def outcome_headline(discovery: OutcomeDiscovery) -> str:
    findings = counted(len(discovery.findings), "finding") if discovery.findings else "No findings"
    return f"{findings} in {counted(max(each.rows for each in discovery.outcomes), 'row')}"


def outcome_summary_lines(discovery: OutcomeDiscovery) -> Iterator[str]:
    """How much the findings cover together, what was left out, and what could have been missed."""
    tally = discovery.tally
    kinds = {"variant" if tally["variant"] == 1 else "variants": tally["variant"]}
    kinds |= {"known": tally["known"], "explained or weak": tally["explained"]}
    others = ", ".join(f"{count:,} {words}" for words, count in kinds.items() if count)
    yield f"{outcome_headline(discovery)}." + (
        f" Other rules beyond chance: {others}. --show all lists them." if others else ""
    )
    for search, summary in zip(discovery.searches, discovery.outcomes, strict=True):
        findings = [each for each in discovery.findings if each.outcome == summary.outcome]
        yield _coverage(summary, findings)
        yield from _limit_lines(search, summary, bool(findings), discovery.options.min_count)
    questions = (search.question for search in discovery.searches)
    blanks = {each.item.attribute or each.item.value: each.blank_rows for each in questions}
    yield from (
        f"Left out {counted(rows, 'row')} in which {name} is blank." for name, rows in blanks.items() if rows
    )
    yield from _undated_lines(discovery)
    if units := discovery.outcomes[0].units:
        lost = sum(len(search.selection.lost_to_units) for search in discovery.searches)
        cost = f" If rows were counted, {counted(lost, 'more rule')} would seem to be news." if lost else ""
        all_units = units_of(units, discovery.data.reading.unit or "unit")
        yield f"Evidence is counted in {all_units}, and not in rows.{cost}"
    if copies := discovery.copied_rows:
        yield f"{copies:,} rows are exact copies of others. They count as evidence: remove any mistakes."


def _undated_lines(discovery: OutcomeDiscovery) -> Iterator[str]:
    """A caution for findings on columns that a log has from the start, but may have gained later."""
    if (landmark := discovery.landmark) is None:
        return
    used = {source_column(item).attribute for each in discovery.findings for item in each.antecedent}
    if columns := [name for name in landmark.undated_columns if name in used]:
        verb, subject = ("were", "any") if columns[1:] else ("was", "it")
        yield (
            f"The log does not say when {_and(columns)} {verb} settled. "
            f"If {subject} was filled in afterwards, its findings are hindsight: leave it out with --ignore."
        )


def _coverage(summary: OutcomeSummary, findings: Sequence[Finding]) -> str:
    """The outcome in all rows, and in those of the findings that raise it."""
    outcome, rows = summary.outcome, counted(summary.rows, "row")
    if outcome.is_wildcard:
        whole = f"In all, {outcome.attribute} averages {amount(summary.mean)}."
    else:
        how_many = f"{summary.total:,.0f} of {rows} ({share(summary.mean)})"
        whole = f"In all, {in_words(outcome)} in {how_many}."
    if not summary.covered_rows:
        return whole
    raising = [each for each in findings if not each.lowers]
    ordinary = [each for each in raising if not each.gives_away]
    subject = (
        "The findings that raise it cover"
        if len(ordinary or raising) > 1
        else "The finding that raises it covers"
    )
    if ordinary and len(ordinary) < len(raising):
        subject = subject.replace("The", "The other")
    covered_rows = f"{share(summary.covered_rows / summary.rows)} of the rows"
    if not outcome.is_wildcard:
        cases = f"{summary.covered_total:,.0f} of these ({share(summary.covered_total / summary.total)})"
        return f"{whole} {subject} {cases}, in {covered_rows}."
    if raising[0].share is None:
        return f"{whole} {subject} {covered_rows}."
    return (
        f"{whole} {subject} {share(summary.covered_total / summary.total)} of the total, in {covered_rows}."
    )


def _limit_lines(
    search: OutcomeSearch, summary: OutcomeSummary, has_findings: bool, min_count: int
) -> Iterator[str]:
    """Where the search stopped short or found nothing: what it tried, and what it could have missed."""
    if search.selection.is_cut_short:
        yield "The search stopped at its limit. State some of these findings as known to see the rest."
    for each in search.thin_controls if has_findings else ():
        yield f"{each.control} has few rows for each value, so the odds ratios may be far too large."
    if not search.response.standard_deviation:
        yield "It is the same in every row, so no group can differ."
        return
    if search.response.is_binary and summary.total < min_count and not has_findings:
        yield f"That is too little data: the target is in {counted(round(summary.total), 'row')}."
        return
    grid = search.selection.grid
    if not grid.features:
        if not has_findings:
            yield f"That is too little data: no condition parts off {min_count} rows (--min-count)."
        return
    in_half, in_tenth = search.detectable(0.5), search.detectable(0.1)
    are_few = in_half is None or (
        search.response.is_binary and summary.mean < 0.5 < _HARDLY_DETECTABLE < in_half
    )
    if not has_findings:
        longest = search.criteria.limits.most_conditions
        together = f", alone and up to {longest} at a time" if longest > 1 and len(grid.features) > 1 else ""
        columns = {feature.column or feature for feature in grid.features}
        noun = "column" if all(feature.column for feature in grid.features) else "item"
        conditions = counted(len(grid.plain.features), "condition")
        yield f"Tried {conditions} on {counted(len(columns), noun)}{together}."
    if not has_findings or are_few:
        yield _detectable(in_half, in_tenth, summary)


def _detectable(in_half: float | None, in_tenth: float | None, summary: OutcomeSummary) -> str:
    if in_half is None:
        return "These are so few rows that even a group without exceptions could be missed."
    noun, spelled = ("mean", amount) if summary.outcome.is_wildcard else ("rate", share)
    side = "under" if in_half > summary.mean else "over"
    tenth = "" if in_tenth is None else f", or {side} {spelled(in_tenth)} in a tenth of them,"
    return f"A {noun} {side} {spelled(in_half)} in half of the rows{tenth} could have been missed."


def _and(phrases: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
