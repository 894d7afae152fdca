"""The answer of `why --discover`, in words and as a record."""

import math
from collections.abc import Iterator
from typing import Any

from kbr.core.items import format_items
from kbr.core.rules import Rule
from kbr.explain.findings import ConditionTest, FindingFacts, Split
from kbr.messages.text import aligned, counted
from kbr.options.discovery import DiscoverOptions
from kbr.render.figures import share
from kbr.render.findings import remark_lines, sentence_of, verdict_of


def headline(facts: FindingFacts, options: DiscoverOptions) -> str:
    rule = facts.rule
    turned = ", turned round" * (facts.record is not None and facts.record.consequent != rule.consequent)
    if facts.status == "finding":
        return f"{rule} is finding {facts.place}{turned}."
    if facts.status == "variant":
        return f"{rule} is a variant of finding {facts.place}."
    return f"{rule} is no finding: {_cause(facts, options)}."


def _cause(facts: FindingFacts, options: DiscoverOptions) -> str:
    """Why a rule is no finding."""
    padding = [test.item for test in facts.conditions if not test.passes]
    match facts.status:
        case "explained" | "known":
            assert facts.record
            return f"it is {verdict_of(facts.record)}"
        case "long":
            return f"it has more than {options.most_items} items (--max-length)"
        case "passed-over":
            return "it stands out, but the search did not come to these cuts or to this combination"
        case "rare":
            rows = counted(facts.rule.count or 0, "row")
            return f"it holds in {rows}, fewer than {options.min_count} (--min-count)"
        case "padded" if not padding:
            return "among like rows, one of its conditions adds nothing"
        case "padded":
            return f"{format_items(padding)} {'is' if len(padding) == 1 else 'are'} padding"
    return _chance_in_words(facts.rule, len(padding))


def _chance_in_words(rule: Rule, idle_conditions: int) -> str:
    if (rule.lift or 0) <= 1:
        change = "rarer" if rule.negated else "commoner"
        return f"{format_items(rule.consequent)} is no {change} there than in other rows"
    if idle_conditions > 1:
        return "what each condition adds to the rest could be chance"
    return "it could be chance"


def reason_lines(facts: FindingFacts, options: DiscoverOptions) -> Iterator[str]:
    yield headline(facts, options)
    if record := facts.record:
        yield from ("", sentence_of(record), *remark_lines(record))
        low, high = record.interval
        yield f"The confidence lies between {share(low)} and {share(high)} (95% interval)."
        allowed = [str(reason) for reason in record.because if reason.kind != "weak"]
        if record.status in ("finding", "variant") and allowed:
            yield f"The expectation allows for {'; '.join(allowed)}."
        if record.p_value is not None:
            needed = f"p below {facts.level:.1g} and an odds ratio of at least {options.min_odds:g}"
            yield f"Beyond that expectation, p {_p(record.p_value)}. A finding needs {needed}."
            if record.status in ("finding", "variant") and record.p_value > facts.level:
                yield "It met that level by itself, and has only to be confirmed beside other links."
    if facts.strata and facts.tested:
        left = format_items(facts.tested.antecedent)
        yield from ("", f"How often {_conclusion_holds(facts.tested)} among like rows:")
        rows = [(label, *_rates(split)) for label, split in facts.strata]
        yield from (f"  {line}" for line in aligned([("rows", f"with {left}", "without"), *rows], (1, 2)))
    if not facts.strata:
        among = ", among the rows that hold the others" * (len(facts.conditions) > 1)
        yield from ("", f"How often {_conclusion_holds(facts.rule)} with each condition{among}:")
        header = "condition", "with", "without", "p", ""
        yield from (f"  {line}" for line in aligned([header, *map(_test_row, facts.conditions)], (1, 2)))
        if record is None:
            yield f"So many rules are tried that a condition needs p below {facts.level:.1g}."


def record_of(facts: FindingFacts) -> dict[str, Any]:
    rule, record = facts.rule, facts.record
    finite = record and record.odds_ratio is not None and math.isfinite(record.odds_ratio)
    return {
        "antecedent": list(map(str, rule.antecedent)),
        "consequent": list(map(str, rule.consequent)),
        "negated": rule.negated,
        **{name: getattr(rule, name) for name in ("count", "support", "confidence", "lift")},
        "status": facts.status,
        "finding": facts.place,
        "expected": _expected(facts),
        "odds_ratio": record.odds_ratio if record and finite else None,
        "p_value": record and record.p_value,
        "level": facts.level,
        "because": [reason._asdict() for reason in (record.because if record else ())],
        "conditions": [
            {"item": str(test.item), **test.split._asdict(), "p_value": test.p_value, "passes": test.passes}
            for test in facts.conditions
        ],
        "tested": facts.tested and str(facts.tested),
        "strata": [{"stratum": label, **split._asdict()} for label, split in facts.strata],
    }


def _conclusion_holds(rule: Rule) -> str:
    return f"{format_items(rule.consequent)} {'is absent' if rule.negated else 'holds'}"


def _expected(facts: FindingFacts) -> float | None:
    """Of the rule as it was asked. The expected count of a pair is the same both ways."""
    record = facts.record
    if record is None or record.expected is None:
        return None
    coverage = facts.conditions[0].split.rows
    expected = (record.baseline or 0.0) * record.coverage / coverage
    return 1 - expected if record.negated else expected


def _test_row(test: ConditionTest) -> tuple[str, ...]:
    return str(test.item), *_rates(test.split), _p(test.p_value).removeprefix("= "), "counts" * test.passes


def _rates(split: Split) -> tuple[str, ...]:
    return tuple(
        f"{hits:,} of {rows:,} ({share(hits / rows)})" if rows else "no rows"
        for hits, rows in (split[:2], split[2:])
    )


def _p(p_value: float) -> str:
    return f"= {p_value:.1g}" if p_value > 1e-300 else "< 1e-300"
