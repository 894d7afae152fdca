"""The result of `discover --target`: a search for each outcome, and their findings in one list."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.dataset import Dataset
from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.discovery.controls import JointControl
from kbr.discovery.copies import copied_rows
from kbr.discovery.effects import AddedEffect
from kbr.discovery.glm import Predictor
from kbr.discovery.listing import Listing
from kbr.discovery.outcome.criteria import SearchLimits
from kbr.discovery.outcome.describing import Describer
from kbr.discovery.outcome.question import Question
from kbr.discovery.outcome.search import OutcomeSearch
from kbr.discovery.outcome.targets import outcomes_named
from kbr.discovery.records import Connection, Finding, OutcomeSummary, Reason, Show, Status
from kbr.discovery.table import FeatureTable
from kbr.knowledge.links import links_of
from kbr.knowledge.theory import Theory
from kbr.options.discovery import DiscoverOptions
from kbr.runtime.arrays import Flags

LANDMARK_COLUMN = "until"  # Of saved findings about the cases of a log.


class Landmark(NamedTuple):
    """The point at which the cases of a log were described."""

    until: str  # As `--until` takes it.
    undated_columns: tuple[str, ...]  # The log has these from the start, whenever they were settled.


class _PlainRule(NamedTuple):
    """A rule that is more than chance by itself, and yet no finding."""

    search: OutcomeSearch
    items: tuple[Item, ...]
    sign: int
    statement: Reason | None  # The statement that makes it known.

    @property
    def rows(self) -> Flags:
        return self.search.question.table.holding_all(self.items)


class OutcomeDiscovery(Listing):
    """What is news about some outcomes, given some knowledge."""

    def __init__(
        self,
        data: Dataset,
        table: FeatureTable,
        targets: Sequence[str],
        theory: Theory,
        options: DiscoverOptions,
        landmark: Landmark | None = None,
    ) -> None:
        """`table` has the features of `data`, and `targets` the patterns of `--target`.

        A `landmark` says that the rows are the cases of a log.
        """
        self.landmark = landmark
        data.reading.require_answers()
        self.data, self.options, self.knowledge, self._table = data, options, theory.knowledge, table
        outcomes, links = outcomes_named(targets, table), links_of(theory, with_virtual_items=True)
        # Alpha is the risk of any false finding, so the outcomes share it.
        limits = SearchLimits(
            options.alpha / len(outcomes), options.min_odds, options.most_items - 1, options.min_count
        )
        # The matrices are small or come in blocks, and on a busy machine BLAS's threads wait for each other.
        with threadpool_limits(1, "blas"):
            self.searches = [
                OutcomeSearch(Question.about(each, table, theory, links), limits) for each in outcomes
            ]
            self._found = [Describer(search).findings() for search in self.searches]

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """Those of each outcome in turn."""
        return tuple(record for record, _ in chain.from_iterable(self._found))

    @cached_property
    def explained(self) -> tuple[Finding, ...]:
        with threadpool_limits(1, "blas"):
            return tuple(
                Describer(rule.search).explained(
                    rule.items, rule.sign, AddedEffect(rule.search.fit, Predictor(rule.rows))
                )
                for rule in self._plain_rules
                if rule.statement is None
            )

    @cached_property
    def known(self) -> tuple[Finding, ...]:
        rules = self._plain_rules
        return tuple(
            Describer(each.search).known(each.items, each.sign, each.rows, each.statement)
            for each in rules
            if each.statement
        )

    @cached_property
    def tally(self) -> Counter[Status]:
        tally: Counter[Status] = Counter(
            "known" if rule.statement else "explained" for rule in self._plain_rules
        )
        tally["finding"], tally["variant"] = (
            len(self.findings),
            sum(len(each.variants) for each in self.findings),
        )
        return tally

    @cached_property
    def links(self) -> tuple[Connection, ...]:
        links = []
        for search in self.searches:
            for control, reason, *_ in search.allowances:
                if reason.kind == "statement":
                    variables = self._variables([*control.items, search.question.item])
                    links.append(Connection(variables, "known", reason.label, reason.text))
        for each in self.findings:
            links.append(
                Connection(self._variables([*each.antecedent, *each.consequent]), "new", str(each), str(each))
            )
        return tuple(dict.fromkeys(links))

    @cached_property
    def outcomes(self) -> tuple[OutcomeSummary, ...]:
        return tuple(map(_summary, self.searches, self._found))

    @cached_property
    def copied_rows(self) -> int:
        """The rows that are exact copies of others, where chance could not have made them."""
        are_cases = self.landmark is not None  # Different cases of a log often have the same short history.
        return 0 if are_cases else copied_rows(self._table)

    def table(self, show: Show = "findings") -> RuleTable:
        """The rules of `listed`, with their landmark, and with the fitted models that `kbr score` needs."""
        models = [search.model().to_json() for search in self.searches if search.response.standard_deviation]
        rules = replace(super().table(show), model={"unit": self.data.reading.unit, "outcomes": models})
        return with_landmark(rules, self.landmark)

    @cached_property
    def _plain_rules(self) -> list[_PlainRule]:
        return [rule for search in self.searches for rule in _plain_rules_of(search)]

    def _variables(self, items: Sequence[Item]) -> tuple[str, ...]:
        """The name of each item's column, or its label if it is in no column with several values."""
        features = map(self._table.feature_of, items)
        is_column = [
            each is not None and each.pattern.is_wildcard and each.level_count > 2 for each in features
        ]
        names = (item.attribute if flag else item.label for item, flag in zip(items, is_column, strict=True))
        return tuple(dict.fromkeys(names))


def with_landmark(findings: RuleTable, landmark: Landmark | None) -> RuleTable:
    """Findings with their landmark as a column, so that any format of tables keeps it."""
    if landmark is None or findings.imported is None:
        return findings
    columns = findings.imported.columns
    columns = columns.append_column(LANDMARK_COLUMN, arrow_strings([landmark.until] * len(columns)))
    return replace(findings, imported=findings.imported._replace(columns=columns))


def landmarks_of(findings: RuleTable) -> list[str]:
    """The distinct values of `--until` that findings were saved with."""
    if findings.imported is None or LANDMARK_COLUMN not in findings.imported.columns.column_names:
        return []
    cells = findings.imported.columns[LANDMARK_COLUMN].take(arrow_array(findings.imported.rows))
    return list(filter(None, cells.cast("string").unique().to_pylist()))


def _plain_rules_of(search: OutcomeSearch) -> Iterator[_PlainRule]:
    """The stated rules that the data bear out, and the best condition of each feature that stands out."""
    describer, told = Describer(search), set()
    if not search.response.standard_deviation:
        return
    beam = search.selection.beam(search.plain_fit)
    for control, reason, regressor, features, *_ in search.allowances:
        if isinstance(control, JointControl) and not any(item.is_wildcard for item in control.items):
            score = beam.residuals.score_of(regressor.predictor.levels > 0)
            if abs(score) >= search.criteria.needed_by_one:
                told.add(features)
                items = tuple(sorted(control.items, key=lambda item: item.key))
                yield _PlainRule(search, items, 1 if score > 0 else -1, reason)
    for subgroup in (*search.giveaways, *search.plain_rules):
        statement = describer.stating(subgroup.items, subgroup.sign, subgroup.rows())
        is_listed = subgroup in search.giveaways and statement is None
        if not is_listed and frozenset(subgroup.features) not in told:
            yield _PlainRule(search, subgroup.items, subgroup.sign, statement)


def _summary(search: OutcomeSearch, found: Sequence[tuple[Finding, Flags]]) -> OutcomeSummary:
    question, response = search.question, search.response
    covered = np.zeros(response.size, np.bool_)
    has_others = any(not record.gives_away for record, _ in found)
    for record, rows in found:
        if not record.lowers and not (record.gives_away and has_others):
            covered |= rows
    return OutcomeSummary(
        question.outcome,
        response.size,
        question.blank_rows,
        total=float(response.values.sum()),
        mean=response.mean,
        covered_rows=int(np.count_nonzero(covered)),
        covered_total=float(response.values @ covered),
        units=None if response.units is None else int(response.units.max()) + 1,
    )
