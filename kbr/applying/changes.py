"""What became of rules in new data, from their counts there and their figures before."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.measures.significance import passes_fisher
from kbr.runtime.arrays import Flags, Ratios

ALPHA = 0.05
_TESTS_A_RULE = 3  # of a rise, a fall, and a loss of lift
_LEVEL_OF_SOME_LIFT = 0.01
EXACTLY = 1e9  # the rows behind a confidence that is claimed, and was not measured


class Change(IntEnum):
    """In the order in which a reader wants to hear of them."""

    GONE = 0
    WEAKER = 1
    STRONGER = 2
    UNSEEN = 3
    HELD = 4

    def __str__(self) -> str:
        return self.name.lower()


class Figures(NamedTuple):
    """Of rules X → Y in one data set. NaN is unknown."""

    confidence: Ratios
    coverage: Ratios  # the rows that hold X
    expected: Ratios  # the confidence if X made no difference


class Sample(NamedTuple):
    """The rows that hold X and Y, and X."""

    hits: Ratios
    rows: Ratios

    @classmethod
    def at(cls, confidence: Ratios, rows: Ratios | float) -> "Sample":
        whole = np.broadcast_to(np.rint(rows), confidence.shape)
        return cls(np.rint(confidence * whole), whole)

    @np.errstate(divide="ignore", invalid="ignore")
    def exceeds(self, other: "Sample", level: float, among: Flags | bool = True) -> Flags:
        """By Fisher's test. A p-value is never far below exp(−χ²), which spares most rules the test."""
        hits, rows = self.hits + other.hits, self.rows + other.rows
        lead = self.hits * other.rows - other.hits * self.rows
        chi_squared = rows * lead * lead / (self.rows * other.rows * hits * (rows - hits))
        exceeds = among & (lead > 0) & (2 * chi_squared > -math.log(level))
        xy, x, y, n = (each[exceeds] for each in (self.hits, self.rows, hits, rows))
        exceeds[exceeds] = passes_fisher(xy, x, y, n, math.log(level))
        return exceeds


@np.errstate(divide="ignore", invalid="ignore")
def changes_of(old: Figures, new: Figures, by_expectation: Flags | bool = False) -> NDArray[np.int8]:
    """A `Change` for each rule. By chance alone, fewer than one run in twenty calls any.

    A rule is compared with its old confidence or, `by_expectation`, with its old edge over what is expected.
    """
    level = ALPHA / _TESTS_A_RULE / max(1, len(new.coverage))
    now = Sample.at(new.confidence, new.coverage)
    with_old_edge = _share(_odds(old.confidence) / _odds(old.expected) * _odds(new.expected))
    reference = np.where(by_expectation & ~np.isnan(with_old_edge), with_old_edge, old.confidence)
    before = Sample.at(reference, old.coverage)
    is_weaker = before.exceeds(now, level)
    is_stronger = now.exceeds(before, level) & (old.coverage < EXACTLY)  # a claim is only a floor
    fell = is_weaker | Sample.at(with_old_edge, old.coverage).exceeds(now, level)
    had_lift = np.where(np.isnan(old.expected), old.confidence > new.expected, old.confidence > old.expected)
    has_lift = now.exceeds(Sample.at(new.expected, EXACTLY), _LEVEL_OF_SOME_LIFT, among=fell)
    cases = {
        Change.UNSEEN: new.coverage == 0,
        Change.GONE: had_lift & ~has_lift & fell,
        Change.WEAKER: is_weaker,
        Change.STRONGER: is_stronger,
    }
    return np.select(list(cases.values()), list(cases), Change.HELD).astype(np.int8)


def _odds(share: Ratios) -> Ratios:
    return share / (1 - share)


def _share(odds: Ratios) -> Ratios:
    return 1 / (1 + 1 / odds)
