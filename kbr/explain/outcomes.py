"""Why one rule about an outcome is a finding, or is not."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from kbr.core.intervals import as_range
from kbr.core.items import Item, format_items
from kbr.core.rules import Rule
from kbr.discovery.effects import AddedEffect, evidence_for
from kbr.discovery.glm import Predictor
from kbr.discovery.outcome.describing import Describer
from kbr.discovery.outcome.measuring import measured_record
from kbr.discovery.outcome.result import OutcomeDiscovery
from kbr.discovery.outcome.search import OutcomeSearch
from kbr.discovery.records import Finding, Reason, Status
from kbr.messages.errors import OptionError, did_you_mean
from kbr.runtime.arrays import Flags

# Why a rule was never weighed against the findings. One that is `passed-over` would pass its own test.
Hindrance = Literal["chance", "padded", "rare", "long", "off-target", "excluded", "passed-over"]

_PARTS = Reason("parts", "the separate effects of its conditions")


class ConditionEffect(NamedTuple):
    """The outcome with and without one condition, among the rows that meet the others."""

    item: Item
    rows: int
    observed: float
    other_rows: int
    other_observed: float | None
    p_value: float  # Beyond what the knowledge predicts.
    passes: bool


@dataclass(frozen=True)
class OutcomeFacts:
    rule: Rule  # As it was asked.
    status: Status | Hindrance
    level: float | None = None  # The p-value that a rule of its length must beat.
    record: Finding | None = None  # Its figures, in the direction that the data show.
    place: int | None = None  # In the list, of the finding that it is or is a variant of.
    conditions: tuple[ConditionEffect, ...] = ()


def inquire_about_outcome(discovery: OutcomeDiscovery, asked: Rule) -> OutcomeFacts:
    """The standing of a rule with one conclusion. Its conditions may be any items, ranges or blanks."""
    search = next((each for each in discovery.searches if _concludes(each, asked.consequent[0])), None)
    if search is None:
        return OutcomeFacts(asked, "off-target")
    items = asked.antecedent
    rows = _rows_holding(items, search)
    response, describer = search.response, Describer(search)
    sign = 1 if response.average(response.values, rows) >= response.mean else -1
    windows = sum(bool(as_range(item.value)) and all(item.value.split("..")) for item in items)
    level = search.criteria.level(len(items), len(items) + windows)
    facts = OutcomeFacts(
        asked, "chance", level, conditions=tuple(_condition_effect(item, items, search) for item in items)
    )
    if listed := _among_findings(facts, discovery, search, rows):
        return listed
    if statement := describer.stating(items, sign, rows):
        return replace(facts, status="known", record=describer.known(items, sign, rows, statement))

    return _unlisted(facts, search, rows, sign, evidence_for(level))


def _unlisted(
    facts: OutcomeFacts, search: OutcomeSearch, rows: Flags, sign: int, needed: float
) -> OutcomeFacts:
    """The facts of a rule that is neither listed nor known. `sign` is the way in which its rows differ."""
    items, effect = facts.rule.antecedent, AddedEffect(search.fit, Predictor(rows))
    beyond_expectation = 1 if effect.coefficient > 0 else -1
    is_news = search.criteria.passes(effect, beyond_expectation, needed)
    record = Describer(search).explained(items, beyond_expectation if is_news else sign, effect)
    status: Hindrance
    if barred := _outside_the_search(items, record.coverage, search):
        status = barred
    elif not is_news and AddedEffect(search.plain_fit, effect.predictor).evidence < needed:
        status = "chance"
    elif len(items) > 1 and not all(each.passes for each in facts.conditions):
        status = "padded"
    elif not is_news:
        return replace(facts, status="explained", record=record)
    elif len(items) > 1 and _is_told_by_parts(items, search, effect, needed):
        return replace(facts, status="explained", record=replace(record, because=(_PARTS,)))
    else:
        status = "passed-over"
    return replace(facts, status=status, record=replace(record, because=()))


def _outside_the_search(items: tuple[Item, ...], coverage: int, search: OutcomeSearch) -> Hindrance | None:
    """Why the search may not even try a group with these conditions, which `coverage` rows meet."""
    question, limits = search.question, search.criteria.limits
    if any(question.table.feature_of(item) in question.excluded for item in items):
        return "excluded"
    if len(items) > limits.most_conditions:
        return "long"
    return "rare" if coverage < limits.least_rows else None


def _concludes(search: OutcomeSearch, conclusion: Item) -> bool:
    """Whether an item is the outcome of a search, or its exact opposite."""
    question, values = search.question, search.response.values
    if conclusion.is_wildcard or question.outcome.is_wildcard:
        return conclusion.key == question.outcome.key
    rows = question.table.holding(conclusion)
    is_of_its_column = question.table.feature_of(conclusion) is question.table.feature_of(question.item)
    return rows is not None and is_of_its_column and len(np.unique(rows == (values > 0))) == 1


def _rows_holding(items: tuple[Item, ...], search: OutcomeSearch) -> Flags:
    table = search.question.table
    for item in items:
        if item.is_wildcard:
            raise OptionError(f"A condition is a value or a range, and {item} is a whole column.")
        if table.holding(item) is None:
            hint = did_you_mean(str(item), table.data.vocabulary.spellings)
            raise OptionError(f"{item} is not an item of {table.data.reading.source}.{hint}")
    if not (rows := table.holding_all(items)).any():
        raise OptionError(f"No row holds {format_items(items)}.")
    return rows


def _among_findings(
    facts: OutcomeFacts, discovery: OutcomeDiscovery, search: OutcomeSearch, rows: Flags
) -> OutcomeFacts | None:
    """The facts of a rule that is a finding, or that could stand in for one on the same columns."""
    table, items = search.question.table, facts.rule.antecedent
    features = set(map(table.feature_of, items))
    alike = [
        (place, finding)
        for place, finding in enumerate(discovery.findings, 1)
        if finding.outcome == search.question.outcome
        and set(map(table.feature_of, finding.antecedent)) == features
    ]
    for place, finding in alike:
        for record in (finding, *finding.variants):
            if np.array_equal(table.holding_all(record.antecedent), rows):
                return replace(facts, status=record.status, record=record, place=place)
    for place, finding in alike:
        own = table.holding_all(finding.antecedent)
        if len(features) == 1 or 2 * np.count_nonzero(own & rows) > np.count_nonzero(own | rows):
            others = [each for each in search.found if not features <= set(each.features)]
            effect = AddedEffect(search.expectation.fit(others), Predictor(rows))
            sign = 1 if effect.coefficient >= 0 else -1
            if search.criteria.passes(effect, sign, search.criteria.needed_by_one):
                record = measured_record(search.question, items, sign, effect, "variant")
                return replace(facts, status="variant", record=record, place=place)
    return None


def _condition_effect(item: Item, items: tuple[Item, ...], search: OutcomeSearch) -> ConditionEffect:
    table, response = search.question.table, search.response
    rest, rows = table.holding_all(each for each in items if each != item), table.holding_all(items)
    base = search.expectation.fit([])
    effect = AddedEffect(base if rest.all() else base.adding(Predictor(rest)), Predictor(rows))
    without = rest & ~rows
    return ConditionEffect(
        item,
        int(rows.sum()),
        response.average(response.values, rows),
        int(without.sum()),
        response.average(response.values, without) if without.any() else None,
        effect.p_value,
        effect.evidence >= search.criteria.needed_by_one,
    )


def _is_told_by_parts(
    items: tuple[Item, ...], search: OutcomeSearch, effect: AddedEffect, needed: float
) -> bool:
    """Whether a group stands out no more once each of its conditions has an effect of its own."""
    fit = search.fit
    for item in items:
        fit = fit.adding(Predictor(search.question.table.holding_all([item])))
    return AddedEffect(fit, effect.predictor).evidence < needed
