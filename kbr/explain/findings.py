"""Why one rule is a finding of a search without a target, or is not."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from kbr.core.items import Item, format_items
from kbr.core.rules import Rule
from kbr.discovery.effects import p_value_of
from kbr.discovery.features import Selector
from kbr.discovery.records import Finding, Status
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.inquiry import verdict_on
from kbr.discovery.untargeted.results import UntargetedDiscovery
from kbr.discovery.untargeted.verdicts import Verdict
from kbr.messages.errors import OptionError, did_you_mean

# Why a rule has no record. One that is `passed-over` stands out, but the search did not come to it.
Obstacle = Literal["chance", "padded", "rare", "long", "passed-over"]

_MOST_STRATA = 8


class Split(NamedTuple):
    """How often the conclusion holds in some rows, with the condition at issue and without it."""

    hits: int
    rows: int
    other_hits: int
    other_rows: int


class ConditionTest(NamedTuple):
    """One condition, among the rows that hold the others."""

    item: Item
    split: Split
    p_value: float
    passes: bool


@dataclass(frozen=True)
class FindingFacts:
    """All that `why --discover` says of a rule."""

    rule: Rule
    status: Status | Obstacle
    level: float  # The p-value that a rule of its length must beat.
    conditions: tuple[ConditionTest, ...]
    record: Finding | None = None  # For a pair, it may be the rule turned round.
    place: int | None = None  # In the list, of the finding that it is or is a variant of.
    tested: Rule | None = None  # The condition and the conclusion that `strata` count.
    strata: tuple[tuple[str, Split], ...] = ()  # The rows that are alike in what the expectation allows for.


def inquire(discovery: UntargetedDiscovery, asked: Rule) -> FindingFacts:
    """The facts about any rule with conditions and one conclusion. Its ranges may have any ends."""
    candidate, options = _candidate_for(asked, discovery), discovery.options
    rule, coverage = discovery.recorder.measured(candidate)
    if not coverage:
        raise OptionError(f"No row holds {format_items(asked.antecedent)}.")
    tests = tuple(_condition_test(candidate, place, discovery) for place in range(len(candidate.conditions)))
    # A range is shown with the ends that were asked for.
    rule = replace(rule, antecedent=asked.antecedent, consequent=asked.consequent)
    facts = FindingFacts(rule, "chance", discovery.tabulation.levels.p_value(candidate.length), tests)
    if candidate.length > options.most_items:
        return replace(facts, status="long")
    if (rule.count or 0) < options.min_count:
        return replace(facts, status="rare")

    place: int | None
    if listed := discovery.listed_as(candidate):
        place, verdict, record = listed
    else:
        verdict = verdict_on(candidate, discovery.search)
        place = discovery.place_of(candidate.features) if verdict.stands else None
        if verdict.cause == "chance":
            is_padded = candidate.length > 2 and any(test.passes for test in tests)
            return replace(facts, status="padded" if is_padded else "chance")
        if verdict.stands and place is None:
            return replace(facts, status="passed-over")
        (record,) = discovery.recorder.records([replace(verdict, status="variant") if place else verdict])
    facts = replace(facts, status=record.status, record=record, place=place)
    if not verdict.trials:
        return facts
    tested = verdict.tested or verdict.rule
    compared = Rule((tested.conditions[0].item,), (tested.conclusion.item,), tested.negated)
    return replace(facts, tested=compared, strata=_strata(tested, verdict, discovery))


def _candidate_for(asked: Rule, discovery: UntargetedDiscovery) -> Candidate:
    *conditions, conclusion = (_selector_for(item, discovery) for item in asked.antecedent + asked.consequent)
    candidate = Candidate(tuple(conditions), conclusion, asked.negated)
    if len(candidate.features) < candidate.length:
        raise OptionError(f"A finding names each column once, which {asked} does not.")
    return candidate


def _selector_for(item: Item, discovery: UntargetedDiscovery) -> Selector:
    if (selector := discovery.tabulation.variables.selector_for(item)) is None:
        if item.is_wildcard:
            raise OptionError(f"A finding has values, and no whole column such as {item}.")
        raise OptionError(
            f"No row holds {item}.{did_you_mean(str(item), discovery.data.vocabulary.spellings)}"
        )
    return selector


def _condition_test(rule: Candidate, place: int, discovery: UntargetedDiscovery) -> ConditionTest:
    """The plain comparison of one condition, among the rows that hold the others."""
    condition, tabulation = rule.conditions[place], discovery.tabulation
    within = discovery.search.settings.of_condition(rule, condition).within if rule.length > 2 else ()
    (effect,) = tabulation.tester.effects(rule._replace(conditions=(condition,)), [within])
    both, first, second, rows = map(round, discovery.recorder.split_by(rule, place))
    passes = effect.evidence >= tabulation.levels.evidence(rule.length)
    p_value = p_value_of(max(0.0, effect.evidence))
    return ConditionTest(condition.item, Split(both, first, second - both, rows - first), p_value, passes)


def _strata(
    rule: Candidate, verdict: Verdict, discovery: UntargetedDiscovery
) -> tuple[tuple[str, Split], ...]:
    """The strata that hold most of a rule's rows, by the deciding neighbours, or else by its setting."""
    trial = verdict.trials[0]
    shown = trial.strata[: len(trial.neighbours)] or trial.strata
    if not shown:
        return ()
    rows, levels = discovery.tabulation.tester.strata_of_rows(rule, trial.strata)
    combinations, stratum = np.unique(levels[: len(shown)], axis=1, return_inverse=True)
    inside, hit = rule.conditions[0].rows()[rows], rule.conclusion.rows()[rows] != rule.negated
    parts = inside & hit, inside, ~inside & hit, ~inside
    counts = np.array([np.bincount(stratum.ravel(), flags) for flags in parts], np.int64)
    strata = []
    for number in np.sort(np.argsort(-counts[1], kind="stable")[:_MOST_STRATA]):
        if counts[1, number]:
            labels = (
                each.describe(int(level)) for each, level in zip(shown, combinations[:, number], strict=True)
            )
            strata.append((", ".join(labels), Split(*counts[:, number].tolist())))
    return tuple(strata)
