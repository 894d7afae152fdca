"""What became of laws, sequential rules and patterns in a later period.

Each claims a share of cases: those that keep the law or the rule, of those to which it applies, or for a
pattern those that hold it, of all. The verdicts are those of association rules that claim only a confidence.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kbr.applying.measurements import Measurement, Proportion
from kbr.applying.verdicts import RetestVerdict, Verdicts, compare, judge_laws
from kbr.core.items import Item
from kbr.core.sequences import SequenceData
from kbr.io.sequences.saved import SavedSequences
from kbr.knowledge.statements import Knowledge, Statement
from kbr.mining.sequential.matching import match_patterns
from kbr.mining.sequential.rules import measure_rules
from kbr.temporal.conformance import LogChecker


class RetestedOrder(NamedTuple):
    texts: list[str]
    old: Proportion | None
    new: Proportion
    verdicts: Verdicts
    causes: list[str | None]  # why each was not measured


def retest_saved(saved: SavedSequences, new: SequenceData, old: SequenceData | None) -> RetestedOrder:
    """Compare saved patterns or rules with a new log. An `old` log replaces their saved figures."""
    if old is not None:
        before = _shares_of_saved(saved, old)
    elif saved.are_rules:
        counts = saved.measures["count"]
        before = Proportion(counts, np.rint(counts / saved.measures["confidence"]))
    else:
        before = Proportion(saved.measures["count"], np.full(len(saved), float(saved.case_count)))
    now = _shares_of_saved(saved, new)
    concluded = [
        [item for step in steps[-1 if saved.are_rules else 0 :] for item in step] for steps in saved.steps
    ]
    causes = [_absence_of([[item] for item in items], new) for items in concluded]
    texts = [str(saved[row]) for row in range(len(saved))]
    return _with_causes(texts, before, now, compare(_claiming(before), _claiming(now)), causes)


def retest_laws(
    statements: Sequence[Statement],
    knowledge: Knowledge,
    new: SequenceData,
    old: SequenceData | None,
    claimed: float,
) -> RetestedOrder:
    """Compare statements in two logs. With no `old` log, each is held to the share `claimed`."""
    now = _shares_of_statements(statements, knowledge, new)
    before = None if old is None else _shares_of_statements(statements, knowledge, old)
    verdicts = (
        judge_laws(_claiming(now), claimed) if before is None else compare(_claiming(before), _claiming(now))
    )
    causes = [_absence_of([term.items for term in each.right if term.values], new) for each in statements]
    return _with_causes(list(map(str, statements)), before, now, verdicts, causes)


def _shares_of_saved(saved: SavedSequences, log: SequenceData) -> Proportion:
    log = log.with_items(saved.items)
    edges = saved.edges(log.vocabulary)
    if saved.are_rules:
        rules = measure_rules(log, edges, saved.limit)
        return Proportion(rules.patterns.counts.astype(float), rules.earlier_counts.astype(float))
    counts = match_patterns(log, edges, saved.limit).counts
    return Proportion(counts.astype(float), np.full(len(saved), float(log.size)))


def _shares_of_statements(
    statements: Sequence[Statement], knowledge: Knowledge, log: SequenceData
) -> Proportion:
    checker = LogChecker(log, knowledge)
    hits, cases = np.array([checker.check(statement).share for statement in statements], float).T
    return Proportion(hits, cases)


def _claiming(shares: Proportion) -> Measurement:
    """A measurement with no cases outside the rule, which therefore claims its share and no effect."""
    return Measurement.of_counts(shares, shares)


def _with_causes(
    texts: list[str], old: Proportion | None, new: Proportion, verdicts: Verdicts, causes: list[str | None]
) -> RetestedOrder:
    is_unmeasured = np.array([cause is not None for cause in causes], np.bool_)
    verdicts = np.where(is_unmeasured, RetestVerdict.UNMEASURED, verdicts).astype(np.int8)
    return RetestedOrder(texts, old, new, verdicts, causes)


def _absence_of(terms: Sequence[Sequence[Item]], log: SequenceData) -> str | None:
    """Why a claim cannot be measured: the log has none of the alternatives of one of its terms."""
    counts = log.baskets.item_counts
    for alternatives in terms:
        found = (log.vocabulary.find(item) for item in alternatives)
        if not any(item is not None and counts[item] for item in found):
            return log.absence_of(alternatives[0])
    return None
