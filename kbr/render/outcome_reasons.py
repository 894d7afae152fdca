"""The answer of `why --discover --target`, in words and as a record."""

import math
from collections.abc import Iterator
from typing import Any

from kbr.core.items import format_items
from kbr.discovery.outcome.criteria import LEAST_SHIFT
from kbr.discovery.records import Finding
from kbr.explain.outcomes import ConditionEffect, OutcomeFacts
from kbr.messages.text import aligned, counted
from kbr.options.discovery import DiscoverOptions
from kbr.render.figures import amount, share
from kbr.render.findings import remark_lines, sentence_of, verdict_of


def headline(facts: OutcomeFacts, options: DiscoverOptions) -> str:
    rule, record = facts.rule, facts.record
    if record and facts.status in ("finding", "variant"):
        what = (
            f"finding {facts.place}" if facts.status == "finding" else f"a variant of finding {facts.place}"
        )
        is_as_asked = rule.negated == (record.negated == (rule.consequent[0].key == record.consequent[0].key))
        return f"{rule} is {what}." if is_as_asked else f"{rule} goes against {what}."
    if record and facts.status in ("explained", "known"):
        return f"{rule} is no finding: it is {verdict_of(record)}."
    padding = [each.item for each in facts.conditions if not each.passes]
    causes = {
        "off-target": "its conclusion is no --target",
        "excluded": "a condition is part of the outcome, is made from it, or is stated to come after it",
        "long": f"it has more than {options.most_items} items (--max-length)",
        "rare": f"fewer than {options.min_count} rows hold its conditions (--min-count)",
        "chance": "it could be chance",
        "padded": f"{format_items(padding)} {'is' if len(padding) == 1 else 'are'} padding",
        "passed-over": "it would pass its test, but the search tries only some groups, and missed it",
    }
    return f"{rule} is no finding: {causes[facts.status]}."


def reason_lines(facts: OutcomeFacts, options: DiscoverOptions) -> Iterator[str]:
    yield headline(facts, options)
    if (record := facts.record) is None:
        return
    yield from ("", sentence_of(record), *remark_lines(record), _interval_line(record))
    if record.status == "finding" and record.because:
        yield f"The expectation allows for {'; '.join(map(str, record.because))}."
    if record.p_value is not None:
        strength = f"a shift of {LEAST_SHIFT:g} standard deviations"
        if not record.is_numeric:
            strength = f"an odds ratio of at least {options.min_odds:g} either way"
        needed = f"p below {facts.level:.1g} and {strength}"
        yield f"Beyond that expectation, p {_p(record.p_value)}. A finding needs {needed}."
    subject = (
        f"The mean of {record.consequent[0].attribute}"
        if record.is_numeric
        else f"How often {record.outcome} holds"
    )
    among = ", among the rows that hold the others" if len(facts.conditions) > 1 else ""
    yield from ("", f"{subject} with each condition{among}:")
    rows = [_table_row(each, record.is_numeric) for each in facts.conditions]
    yield from (f"  {line}" for line in aligned([("condition", "with", "without", "p", ""), *rows], (1, 2)))


def record_of(facts: OutcomeFacts) -> dict[str, Any]:
    """The figures are those of the rule in the direction that the data show, which `tested` spells out."""
    record = facts.record
    names = ("count", "support", "confidence", "lift", "mean", "expected", "odds_ratio", "p_value", "effect")
    figures = {name: getattr(record, name, None) for name in names}
    return {
        "antecedent": list(map(str, facts.rule.antecedent)),
        "consequent": list(map(str, facts.rule.consequent)),
        "negated": facts.rule.negated,
        "status": facts.status,
        "finding": facts.place,
        "tested": record and str(record),
        **{name: None if figure == math.inf else figure for name, figure in figures.items()},
        "level": facts.level,
        "because": [reason._asdict() for reason in (record.because if record else ())],
        "conditions": [each._asdict() | {"item": str(each.item)} for each in facts.conditions],
    }


def _interval_line(record: Finding) -> str:
    low, high = record.interval
    if record.is_numeric:
        return f"The mean lies between {amount(low)} and {amount(high)} (95% interval)."
    if record.lowers:
        low, high = 1 - high, 1 - low
    return f"The rate lies between {share(low)} and {share(high)} (95% interval)."


def _table_row(condition: ConditionEffect, is_numeric: bool) -> tuple[str, ...]:
    def cell(observed: float | None, rows: int) -> str:
        if observed is None:
            return "no rows"
        return (
            f"{amount(observed)} in {counted(rows, 'row')}"
            if is_numeric
            else f"{share(observed)} of {rows:,}"
        )

    cells = cell(condition.observed, condition.rows), cell(condition.other_observed, condition.other_rows)
    return (
        str(condition.item),
        *cells,
        _p(condition.p_value).removeprefix("= "),
        "counts" if condition.passes else "",
    )


def _p(p_value: float) -> str:
    return f"= {p_value:.1g}" if p_value > 1e-300 else "< 1e-300"
