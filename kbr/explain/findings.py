"""Why one rule is a finding, or is not."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from kbr.core.items import Item, format_items
from kbr.core.ragged import Ragged
from kbr.core.rules import Rule
from kbr.discovery.candidates import Candidate
from kbr.discovery.cells import grouped
from kbr.discovery.discovery import Discovery
from kbr.discovery.models import MOST_COUNTED, Crosstab
from kbr.discovery.records import Finding, Status
from kbr.discovery.sifting import Trial, Verdict
from kbr.discovery.terms import Blank, Count, Joint, Size, Term
from kbr.measures.significance import log_fisher_p
from kbr.messages.errors import OptionError
from kbr.runtime.arrays import Counts

# Why a rule is no candidate.
Obstacle = Literal["chance", "padded", "rare", "long", "off-target"]

_MOST_TERMS = 2
_MOST_STRATA = 8


class Split(NamedTuple):
    """How often the conclusion holds in some rows, with the conditions at issue and without them."""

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
    rule: Rule
    status: Status | Obstacle
    level: float  # the p-value that a rule of its length must beat
    conditions: tuple[ConditionTest, ...]
    record: Finding | None = None  # of a candidate. For a pair it may be the rule turned round
    place: int | None = None  # in the list, of the finding that it is or is a variant of
    tested: Rule | None = None  # the conditions and the conclusion that `strata` count
    strata: tuple[tuple[str, Split], ...] = ()  # the rows that are alike in what the expectation allows for


def inquire(discovery: Discovery, conditions: tuple[int, ...], conclusion: int) -> FindingFacts:
    data, options, levels = discovery.data, discovery.options, discovery.survey.candidates.levels
    rests = [[x for x in conditions if x != left_out] for left_out in (None, *conditions)]
    sets = Ragged.of(sorted(part) for rest in rests for part in ([*rest, conclusion], rest))
    (count, coverage), *wider = data.count(sets).reshape(-1, 2).tolist()
    if not coverage or not data.item_counts[conclusion]:
        side = conditions if not coverage else [conclusion]
        raise OptionError(f"No row holds {format_items(data.vocabulary.items(side))}.")
    asked = Candidate(conditions, conclusion, count, coverage)
    log_level = levels.log_p(asked.length)
    log_p = log_fisher_p(count, coverage, *np.transpose(wider)).tolist()
    tests = tuple(
        ConditionTest(
            data.vocabulary[x],
            Split(count, coverage, hits - count, rows - coverage),
            float(np.exp(p)),
            p < log_level,
        )
        for x, (hits, rows), p in zip(conditions, wider, log_p, strict=True)
    )
    rule, level = discovery.rule(asked), float(np.exp(log_level))
    if (verdict := _verdict_on(asked, discovery)) is None:
        status: Obstacle = (
            "long" if asked.length > options.most_items
            else "off-target" if discovery.survey.targets and conclusion not in discovery.survey.targets
            else "rare" if count < options.min_count
            else "padded" if any(test.passes for test in tests)
            else "chance"
        )  # fmt: skip
        return FindingFacts(rule, status, level, tests)
    (record,), place = discovery.records([verdict]), None
    for number, finding in enumerate(discovery.findings, 1):
        if record == finding or record in finding.variants:
            record, place = finding if record == finding else record, number
    if (trial := verdict.trial) is None:
        return FindingFacts(rule, verdict.status, level, tests, record)
    tested, terms = _comparison(trial)
    strata = tuple(_strata(tested, terms, discovery)) if terms else ()
    compared = Rule(data.vocabulary.items(tested.conditions), data.vocabulary.items([tested.conclusion]))
    return FindingFacts(rule, verdict.status, level, tests, record, place, compared, strata)


def _verdict_on(asked: Candidate, discovery: Discovery) -> Verdict | None:
    either_way = asked.length == 2 and not discovery.survey.targets
    same = (verdict for verdict in discovery.verdicts if verdict.candidate.items == asked.items)
    return next((each for each in same if either_way or each.candidate.conclusion == asked.conclusion), None)


def _comparison(trial: Trial) -> tuple[Candidate, list[Term]]:
    """The terms that decided a trial. If those are the rule's parts, its first condition beside the rest."""
    rule = trial.rule
    terms = [each.term for each in trial.links or trial.always if not each.is_part][:_MOST_TERMS]
    if rule.length > 2 and not trial.links:
        return rule._replace(conditions=rule.conditions[:1]), [Joint(frozenset(rule.conditions[1:]))]
    return rule, terms


def _strata(rule: Candidate, terms: list[Term], discovery: Discovery) -> list[tuple[str, Split]]:
    """The biggest groups of rows that are alike in the terms."""
    variables = discovery.survey.variables
    own = variables.of(rule.conditions)
    table = Crosstab(discovery.survey.models, own, variables.of_item[rule.conclusion], terms)
    levels = [
        _size_band(table.levels(term)) if isinstance(term, Size) else table.levels(term) for term in terms
    ]
    inside, hits = np.all(list(map(table.holds, rule.conditions)), axis=0), table.holds(rule.conclusion)
    weights = [table.counts * flags for flags in (inside & hits, inside, ~inside & hits, ~inside)]
    codes, (_, *sums) = grouped(levels, table.counts, *weights)
    splits = np.transpose(sums).astype(int)
    strata = []
    for stratum in np.sort(np.argsort(-splits[:, 1], kind="stable")[:_MOST_STRATA]):
        cell = int((np.transpose(levels) == codes[:, stratum]).all(axis=1).argmax())
        # Empty baskets go unrecorded, so those with no other item say nothing.
        is_bare = any(
            isinstance(term, Size) and not code for term, code in zip(terms, codes[:, stratum], strict=True)
        )
        if splits[stratum, 1] and not is_bare:
            label = ", ".join(_label(term, table, cell, discovery) for term in terms)
            strata.append((label, Split(*splits[stratum].tolist())))
    return strata


def _size_band(sizes: Counts) -> Counts:
    """0, 1, 2 to 3, 4 to 7, and so on."""
    return np.frexp(sizes)[1]


def _label(term: Term, table: Crosstab, cell: int, discovery: Discovery) -> str:
    """What the rows of a cell have in common under a term."""
    variables, level = discovery.survey.variables, int(table.levels(term)[cell])
    match term:
        case Count():
            return f"{level}{' or more' * (level == MOST_COUNTED)} of the group"
        case Blank():
            return "not blank" if level else "blank"
        case Size():
            low = 1 << (level.bit_length() - 1)
            return f"{low} to {2 * low - 1} other items" if low > 1 else "1 other item"
    assert isinstance(term, Joint)
    items = format_items(variables.vocabulary.items(sorted(term.items)))
    if term.items and not level:
        return f"not {items}" if len(term.items) == 1 else f"not all of {items}"
    values = []
    for variable in sorted(term.variables):
        code, pattern = int(table.codes(variable)[cell]), variables.pattern(variable)
        values.append(variables.vocabulary[variable + code - 1] if code else f"no {pattern}")
    return format_items(filter(None, [*values, items]))
