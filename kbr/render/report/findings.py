"""The view of findings: each beside its expectation, the map of links, and what was explained."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import TypeVar

import numpy as np

from kbr.core.items import Item
from kbr.core.rules import Rule
from kbr.discovery.discovery import Discovery
from kbr.discovery.records import Finding
from kbr.discovery.sifting import Verdict
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.text import printable
from kbr.render.findings import telling_variants
from kbr.render.report.marks import marks_of
from kbr.render.report.packing import Json, Numbering, packed_items, packed_measures, packed_statements
from kbr.render.report.page import View
from kbr.render.report.provenance import Provenance
from kbr.render.report.templating import render
from kbr.run import Run

ROOM = 2_000  # for each of the known and the explained
_OUTCOMES = ["finding", "variant", "combined", "explained", "known"]

R = TypeVar("R", bound=Rule)


def findings_view(run: Run, live: bool = False) -> View:
    discovery = run.discovery
    provenance = Provenance(run, run.options.reading.given() | discovery.options.given())
    findings = _selected(run, discovery.findings)
    variants = _selected(run, [variant for finding in findings for variant in telling_variants(finding)])
    explained, known = discovery.with_status("explained"), discovery.with_status("known")
    shown = [_selected_verdicts(run, explained), _selected_verdicts(run, known)]
    rest = discovery.records([verdict for verdicts in shown for verdict in verdicts[:ROOM]])
    combined = _selected(run, discovery.combined)
    data = _payload(discovery, provenance, [*findings, *variants, *rest], combined)
    totals = {"finding": len(discovery.findings), "explained": len(explained), "known": len(known)}
    labels = Counter(reason.label for each in explained + known for reason in discovery.reasons(each))
    html = render(
        "findings",
        live=live,
        provenance=provenance,
        totals=totals,
        withheld=sum(totals.values()) - len(findings) - sum(map(len, shown)),
        unlisted=sum(map(len, shown)) - len(rest),
        accounted=[labels[statement.label] for statement in run.knowledge],
        has_map=bool(findings or data["links"]),
        has_combined=bool(combined),
    )
    marks = None if live else marks_of(provenance.title, run.vocabulary, run.knowledge)
    return View(f"{provenance.title} · findings", html, data | {"marks": marks})


def _selected(run: Run, rules: Sequence[R]) -> list[R]:
    """Those that `--only` and `--exclude` let the page spell out."""
    if not run.options.selection.given():
        return list(rules)
    return list(compress(rules, run.select_among(rules, run.vocabulary)))


def _selected_verdicts(run: Run, verdicts: list[Verdict]) -> list[Verdict]:
    """Those whose rules are `_selected`."""
    if not run.options.selection.given():
        return verdicts
    rules = [run.discovery.rule(verdict.candidate) for verdict in verdicts]
    return list(compress(verdicts, run.select_among(rules, run.vocabulary)))


def _payload(
    discovery: Discovery, provenance: Provenance, records: list[Finding], combined: list[Rule]
) -> Json:
    rules: list[Rule] = [*records, *combined]
    items, sets, statement_sets = (
        Numbering[Item](),
        Numbering[tuple[int, ...]](),
        Numbering[tuple[int, ...]](),
    )
    items.of(sorted({z for rule in rules for z in rule.antecedent + rule.consequent}, key=lambda z: z.key))
    places = {str(record): place for place, record in enumerate(records)}
    numbers = {statement.label: number for number, statement in enumerate(discovery.knowledge)}
    because = [tuple(numbers[r.label] for r in each.because if r.kind == "statement") for each in records]
    columns = {
        "x": sets.of(tuple(items.of(rule.antecedent)) for rule in rules),
        "y": sets.of(tuple(items.of(rule.consequent)) for rule in rules),
        "outcome": [
            *(_OUTCOMES.index(each.status) for each in records),
            *[_OUTCOMES.index("combined")] * len(combined),
        ],
        "because": statement_sets.of([*because, *[()] * len(combined)]),
        "varied": [int(bool(each.variants)) for each in records],
        "surprise": [int(bool(each.against)) for each in records],
    }
    measures = {
        name: np.array([getattr(rule, name, None) for rule in rules], float)
        for name in (*USUAL_MEASURES, "expected", "odds_ratio")
    }
    intervals = [each.interval for each in records] + [(np.nan, np.nan)] * len(combined)
    measures["confidence_low"], measures["confidence_high"] = np.reshape(intervals, (-1, 2)).T

    def listed(texts: list[str]) -> list[int]:
        return [places[text] for text in texts if text in places]

    return {
        "kind": "findings",
        "rules": columns,
        "measures": packed_measures(measures),
        "outcomes": _OUTCOMES,
        "statuses": _OUTCOMES,
        "variants": [listed(list(map(str, each.variants))) for each in records],
        "earlier": [listed([r.text for r in each.because if r.kind == "finding"]) for each in records],
        "allowances": [
            [r.text for r in e.because if r.kind not in ("statement", "finding")] for e in records
        ],
        "among": [e.among and vars(e.among) | {"items": items.of(e.among.items)} for e in records],
        "opposed": [[numbers[reason.label] for reason in each.against] for each in records],
        "links": [
            {"variables": list(map(printable, link.variables)), "statement": numbers[link.label]}
            for link in discovery.links
            if link.kind == "known"
        ],
        "sets": list(sets),
        "statementSets": list(statement_sets),
        "statements": packed_statements(provenance.knowledge),
        "items": packed_items(items),
    }
