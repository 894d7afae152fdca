"""Verdicts as `Finding` records, with their figures and their reasons."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kbr.core.items import format_rule
from kbr.core.rules import Rule
from kbr.discovery.controls import Control, format_formula
from kbr.discovery.effects import p_value_of
from kbr.discovery.features import rows_of
from kbr.discovery.records import Among, Finding, Reason
from kbr.discovery.untargeted.candidates import CONFIRMING_EVIDENCE, Candidate
from kbr.discovery.untargeted.mantel_haenszel import NEGLIGIBLE
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.search import LinkSearch
from kbr.discovery.untargeted.tester import FourfoldTable
from kbr.discovery.untargeted.variables import rows_in
from kbr.discovery.untargeted.verdicts import Neighbour, Origin, Verdict
from kbr.knowledge.statements import Knowledge
from kbr.measures.significance import confidence_interval

_PARTS = Reason("parts", "the separate effects of its conditions")
_RANGE = Reason("parts", "the width of its range, since the conditions are unrelated in narrow bands of it")
_SIZE = Reason("size", "the size of the basket")
_WEAK = Reason("weak", "too weak")
_THIN = Reason("thin", "too few like rows to tell")


class _Estimate(NamedTuple):
    """How far a rule, as it is written, goes beyond like rows."""

    expected: float
    log_odds: float  # Infinite if there is no exception among like rows.
    finite_log_odds: float
    standard_error: float
    evidence: float
    controls: Sequence[Control]


class Recorder:
    """It makes the records of one search."""

    def __init__(self, search: LinkSearch, knowledge: Knowledge) -> None:
        self._search, self._knowledge, self._tabulation = search, knowledge, search.tabulation
        self._table, self._variables = search.tabulation.table, search.tabulation.variables

    def records(self, verdicts: Sequence[Verdict]) -> tuple[Finding, ...]:
        rules = [self.measured(verdict.rule) for verdict in verdicts]
        coverages = np.array([coverage for _, coverage in rules])
        confidences = np.array([rule.confidence for rule, _ in rules])
        intervals = np.transpose(confidence_interval(confidences * coverages, coverages)).tolist()
        return tuple(
            self._record(verdict, rule, coverage, (low, high))
            for verdict, (rule, coverage), (low, high) in zip(verdicts, rules, intervals, strict=True)
        )

    def measured(self, rule: Candidate) -> tuple[Rule, int]:
        """A rule with its usual measures, and its coverage. Rows with a blank conclusion do not count."""
        counted, weighted = (self.split_by(rule, 0, weighted=flag) for flag in (False, True))
        blank = self._variables.blanks.get(rule.conclusion.feature)
        rows = self._table.size - (0 if blank is None else int(np.count_nonzero(blank)))
        rate = self._table_rate(rule, rows)
        count, confidence = round(counted.both), weighted.both / max(weighted.first, NEGLIGIBLE)
        conditions = tuple(sorted((each.item for each in rule.conditions), key=lambda item: item.key))
        figures = count, count / rows, confidence, confidence / rate if rate else None
        return Rule(conditions, (rule.conclusion.item,), rule.negated, *figures), round(counted.first)

    def split_by(self, rule: Candidate, place: int, weighted: bool = False) -> FourfoldTable:
        """The table of one condition and the conclusion as written, within the other conditions."""
        others = rule.conditions[:place] + rule.conditions[place + 1 :]
        tester = self._tabulation.tester if weighted else self._tabulation.row_counter
        within = (self._variables.subset(others, True),) if others else ()
        return tester.table(rule._replace(conditions=(rule.conditions[place],)), within)

    def reasons(self, verdict: Verdict) -> tuple[Reason, ...]:
        """What a finding's expectation allows for. Of an explained rule, only what tipped the balance."""
        if verdict.statement is not None:
            return self.cited([verdict.statement])
        setting = (*self.cited(verdict.setting.statements), *(_SIZE for _ in verdict.setting.size))
        neighbours = self.cited(self._link_of(neighbour, verdict.rule) for neighbour in verdict.neighbours)
        parts = (_PARTS,) if verdict.regression and verdict.rule.length > 2 else ()
        match verdict.cause:
            case None:
                return (*parts, *setting) if parts else (*setting, *neighbours)
            case "neighbours":
                return neighbours
            case "parts":
                return (*parts, *self.cited(self._links_within(verdict.rule)))
            case "range":
                return (_RANGE, *self.cited(self._links_within(verdict.rule)))
            case "units":
                return (
                    Reason("units", f"rows that share their {self._table.data.reading.unit or 'weight'}"),
                )
            case "thin":
                return (*setting, _THIN)
            case "setting" if setting:
                return setting
        return (*parts, *setting, _WEAK)

    def cited(self, origins: Iterable[Origin]) -> tuple[Reason, ...]:
        """The statements and the findings behind some links."""
        return tuple(dict.fromkeys(reason for origin in origins for reason in self._behind(origin, set())))

    def _link_of(self, neighbour: Neighbour, rule: Candidate) -> Origin:
        """The link by which a neighbour bears on a rule. One that leads to the conclusion reads best."""
        if neighbour.feature and neighbour.is_linked_to_both:
            origin = self._search.graph.origin_of(rule.conclusion.feature, neighbour.feature)
            return neighbour.origin if origin is None else origin
        return neighbour.origin

    def _links_within(self, rule: Candidate) -> list[Origin]:
        """The links of each condition of a longer rule with its conclusion."""
        origins = (
            self._search.graph.origin_of(each.feature, rule.conclusion.feature) for each in rule.conditions
        )
        return [origin for origin in origins if origin is not None]

    def _behind(self, origin: Origin, seen: set[Origin]) -> Iterator[Reason]:
        """A finding that went later in the search is cited as whatever took its place."""
        if isinstance(origin, int):
            yield Reason("statement", str(self._knowledge[origin]), self._knowledge[origin].label)
            return
        verdict = (
            self._search.of_pairs[origin]
            if isinstance(origin, Pair)
            else self._search.longer.verdicts[origin]
        )
        successors = (
            [] if verdict.stands else [each.origin for each in verdict.neighbours if each.origin not in seen]
        )
        for successor in successors:
            yield from self._behind(successor, seen | {origin})
        if not successors:
            rule = verdict.rule
            conditions = sorted((each.item for each in rule.conditions), key=lambda item: item.key)
            yield Reason("finding", format_rule(conditions, [rule.conclusion.item], rule.negated))

    def _record(self, verdict: Verdict, rule: Rule, coverage: int, interval: tuple[float, float]) -> Finding:
        because = self.reasons(verdict)
        if verdict.status == "known":
            return Finding(
                **vars(rule), status="known", coverage=coverage, interval=interval, because=because
            )
        estimate = self._estimate(verdict, rule.confidence or 0.0)
        against = self._search.beliefs.contradicted_by(verdict.rule) if verdict.stands else ()
        return Finding(
            **vars(rule),
            status=verdict.status,
            coverage=coverage,
            interval=interval,
            expected=_rounded(estimate.expected),
            odds_ratio=_rounded(math.exp(estimate.log_odds)),
            p_value=_rounded(p_value_of(abs(estimate.evidence))),
            because=because,
            against=self.cited(against),
            adjusted_for=format_formula(dict.fromkeys(estimate.controls)),
            among=self._among(verdict.rule) if verdict.stands else None,
            effect=_rounded(estimate.finite_log_odds * verdict.rule.sign),
            standard_error=_rounded(estimate.standard_error),
            units=self._units_behind(verdict.rule),
            unit=self._table.data.reading.unit,
            reversed_by=self.cited(verdict.turned_by),
        )

    def _estimate(self, verdict: Verdict, confidence: float) -> _Estimate:
        """The figures of the regression, if there was one, or else of the trial that decided the verdict."""
        if (test := verdict.regression) is not None:
            evidence = verdict.evidence if verdict.stands else test.evidence
            log_odds = math.inf if test.observed == 1 and verdict.stands else test.log_odds
            return _Estimate(
                test.expected, log_odds, test.log_odds, test.standard_error, evidence, test.controls
            )
        tester, tested, strata = (
            self._tabulation.tester,
            verdict.tested or verdict.rule,
            verdict.trials[0].strata,
        )
        (effect,), table = tester.effects(tested, [strata]), tester.table(tested, ())
        # Woolf's variance is that of the plain table. Strata raise it by as much as they cost in information.
        information_lost = table.variance / effect.variance if effect.variance else math.inf
        variance = table.log_odds_variance * max(1.0, information_lost) * verdict.design_effect
        return _Estimate(
            min(1.0, max(0.0, confidence - effect.gain)),
            effect.log_odds,
            effect.log_odds if math.isfinite(effect.log_odds) else table.log_odds,
            math.sqrt(variance),
            verdict.evidence if verdict.stands else effect.evidence / verdict.design_effect,
            [control for factor in strata for control in factor.controls],
        )

    def _table_rate(self, rule: Candidate, rows: int) -> float:
        """The share of the filled rows that hold the conclusion as it is written."""
        if self._tabulation.crosstabs.weights is None:
            rate = rows_in(rule.conclusion) / rows
        else:
            factor = self._variables.factor((rule.conclusion,))
            holding, filled = factor.masks @ self._tabulation.crosstabs.table((factor,))
            rate = float(holding / filled)
        return 1 - rate if rule.negated else rate

    def _among(self, rule: Candidate) -> Among | None:
        """The rows of the other conditions, if one condition does nothing by itself."""
        if rule.length == 2 or rule.negated:
            return None
        alone = (rule._replace(conditions=(condition,)) for condition in rule.conditions)
        evidence = [self._tabulation.tester.effects(each, [()])[0].evidence for each in alone]
        if min(evidence) >= CONFIRMING_EVIDENCE:
            return None
        place = evidence.index(min(evidence))
        table, count = self.split_by(rule, place, weighted=True), round(self.split_by(rule, place).both)
        others = tuple(each.item for each in rule.conditions if each != rule.conditions[place])
        return Among(
            others, count, table.both / table.first, (table.second - table.both) / (table.rows - table.first)
        )

    def _units_behind(self, rule: Candidate) -> int | None:
        """The number of units among the rows that hold the conditions."""
        if (units := self._table.units) is None:
            return None
        rows = rows_of(rule.conditions, self._table.size) & ~self._table.unanswered(rule.conclusion.feature)
        return len(np.unique(units[rows]))


def _rounded(figure: float) -> float:
    """The last digits of a figure depend on the order of its sums."""
    return float(f"{figure:.6g}")
