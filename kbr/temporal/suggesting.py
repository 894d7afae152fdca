"""Proposing the laws about order that a log keeps."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbr.core.gaps import NO_GAP_LIMIT, Duration, GapLimit
from kbr.core.sequences import SequenceData
from kbr.engines.native.temporal import TemporalEngine
from kbr.knowledge.sequence_text import format_law
from kbr.knowledge.temporal_theory import OrderLaw, TemporalTheory
from kbr.measures.share import Share
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.threads import batches
from kbr.temporal.conformance import LogChecker

MOST_ACTIVITIES = 100  # Only the commonest are paired.

_NEXT = GapLimit(steps=1)
_CASES_AT_ONCE = 1 << 14
_PROPOSED = -1  # in place of the index of a statement


class ProposedLaw(NamedTuple):
    """A law that a log keeps. It prints as a line of knowledge, with its figures in a comment."""

    text: str
    share: Share  # of the cases with its left side
    typical: Duration | None  # the median time between its two sides, where it holds
    nearly_all: Duration | None  # the time that nineteen in twenty of those waits stay under

    def __str__(self) -> str:
        figures = f"{self.share.hits:,} of {self.share.rows:,} cases"
        if self.typical:
            figures += f"; typically {self.typical}, and 95% within about {self.nearly_all}"
        return f"{self.text}  # {figures}"


def propose_laws(
    log: SequenceData, known: TemporalTheory, confidence: float, min_cases: int
) -> list[ProposedLaw]:
    """The laws of `later`, `next` and `earlier` that hold and follow from no others, the commonest first.

    A law holds if at least `min_cases` cases have its left side, and `confidence` of them keep it.
    """
    checker = LogChecker(log, known.knowledge)
    shares = dict(laws_that_hold(log, confidence, min_cases))
    for law in [law for law in shares if not law.looks_back]:
        stricter = law._replace(limit=_NEXT)
        if (share := checker.check_ground(stricter).share).confidence >= confidence:
            del shares[law]
            shares[stricter] = share

    # Of laws that follow from each other, the weakest goes first, so that the surest stay.
    kept = dict.fromkeys(shares)
    for law in sorted(shares, key=lambda law: (shares[law].confidence, shares[law].rows)):
        others = (*known.laws, *(other for other in kept if other != law))
        engine = TemporalEngine(replace(known, laws=others, limit=law.limit))
        if law.right in engine.neighbours((law.left,), law.looks_back):
            del kept[law]
    ranked = sorted(kept, key=lambda law: (-shares[law].hits, law.looks_back, law.left, law.right))
    return [_with_figures(law, checker, log) for law in ranked]


def laws_that_hold(log: SequenceData, confidence: float, min_cases: int) -> Iterator[tuple[OrderLaw, Share]]:
    """Every law of `later` or `earlier` between two common activities that enough cases keep.

    In one case, each a has a later b just if the last b comes after the last a, and an earlier b just if the
    first b comes before the first a. So the first and the last step of each activity settle all pairs.
    """
    case_counts = log.baskets.item_counts
    commonest = np.argsort(-case_counts, kind="stable")[:MOST_ACTIVITIES]
    items = np.sort(commonest[case_counts[commonest] >= max(1, confidence * min_cases)]).astype(np.int32)
    later, earlier = np.zeros((2, len(items), len(items)), np.int64)
    for cases in batches(log.size, _CASES_AT_ONCE):
        firsts, lasts = first_and_last_steps(log, items, cases)
        for column in range(len(items)):
            rows = np.flatnonzero(lasts[:, column] >= 0)
            later[column] += np.count_nonzero(lasts[rows] > lasts[rows, column, None], axis=0)
            earlier[column] += np.count_nonzero(firsts[rows] < firsts[rows, column, None], axis=0)
    applies = case_counts[items][:, None]
    for looks_back, keeping in ((False, later), (True, earlier)):
        for left, right in np.argwhere((keeping / applies >= confidence) & (applies >= min_cases)).tolist():
            law = OrderLaw(int(items[left]), int(items[right]), looks_back, NO_GAP_LIMIT, _PROPOSED)
            if left != right:
                yield law, Share(int(keeping[left, right]), int(applies[left, 0]))


def first_and_last_steps(log: SequenceData, items: Ids, cases: slice) -> tuple[Counts, Counts]:
    """The first and the last step of each item, as two matrices with a row for each of some cases.

    Where a case lacks an item, its first step is past the end of the log, and its last step is -1.
    """
    start, stop = int(log.starts[cases.start]), int(log.starts[cases.stop])
    columns = np.full(len(log.vocabulary), -1, np.int32)
    columns[items] = np.arange(len(items))
    events = log.steps.view(slice(start, stop)).mapped(columns)
    events = events.where(events.values >= 0)
    steps = events.owners.astype(np.int64) + start
    cells = (log.owners[steps] - cases.start) * np.int64(len(items)) + events.values
    shape = cases.stop - cases.start, len(items)
    firsts, lasts = np.full(shape, log.steps.size), np.full(shape, -1)
    np.minimum.at(firsts.ravel(), cells, steps)
    np.maximum.at(lasts.ravel(), cells, steps)
    return firsts, lasts


def _with_figures(law: OrderLaw, checker: LogChecker, log: SequenceData) -> ProposedLaw:
    checked = checker.check_ground(law)
    text = format_law(log.vocabulary[law.left], log.vocabulary[law.right], law.looks_back, law.limit)
    waits = checked.waits[~checked.is_broken]
    if log.times is None or not len(waits):
        return ProposedLaw(text, checked.share, None, None)
    median, high = (Duration.about(wait, log.has_clock) for wait in np.quantile(waits, [0.5, 0.95]).tolist())
    return ProposedLaw(text, checked.share, median, high)
