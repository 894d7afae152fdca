"""The figures of rules in one data set, in the form in which `retest` compares them."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_counts, arrow_ratios
from kbr.measures.significance import passes_fisher
from kbr.runtime.arrays import Flags, Indices, Ratios
from kbr.runtime.threads import batches, run_tasks

# The one-sided level at which a data set shows an effect. It bounds the share of rules that are called held
# after their effect has been removed.
EFFECT_LEVEL = 0.025

# So many rows stand behind a share that is claimed and not measured, which leaves it no sampling error.
EXACTLY = 1e9

_TESTS_AT_ONCE = 1 << 14  # Their arrays stay in the processor's cache.


def critical_z(level: float) -> float:
    """The value that a standard normal variable exceeds with probability `level`."""
    return -NormalDist().inv_cdf(level)


class Proportion(NamedTuple):
    """For each rule, `hits` out of `rows`. NaN is unknown."""

    hits: Ratios
    rows: Ratios
    design_effect: Ratios = np.ones(1)  # So many rows say only as much as one independent row (`units.py`).

    @classmethod
    def at(cls, share: Ratios, rows: Ratios | float) -> "Proportion":
        """The whole numbers that come nearest to a share of some rows."""
        whole_rows = np.broadcast_to(np.rint(rows), share.shape)
        return cls(np.rint(share * whole_rows), whole_rows)

    @property
    def share(self) -> Ratios:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.hits / self.rows

    def take(self, rules: Indices) -> "Proportion":
        return Proportion(*(np.broadcast_to(column, self.rows.shape)[rules] for column in self))

    def effective(self) -> tuple[Ratios, Ratios]:
        """The hits and rows of an independent sample that would say as much."""
        return self.hits / self.design_effect, self.rows / self.design_effect

    def minus(self, part: "Proportion") -> "Proportion":
        """The rows that are left without `part`. Rounded figures may overshoot, so counts stop at 0."""
        rows = np.maximum(self.rows - part.rows, 0)
        return Proportion(np.clip(self.hits - part.hits, 0, rows), rows, self.design_effect)

    def exceeds(self, other: "Proportion", level: float, among: Flags | bool = True) -> Flags:
        """Whether each share is above the other's, by Fisher's exact test at the one-sided `level`.

        The answer is False for the rules that `among` does not flag.
        """
        is_above = np.zeros(len(self.rows), np.bool_)
        asked = np.flatnonzero(np.broadcast_to(among, is_above.shape))

        def test(batch: slice) -> None:
            rules = asked[batch]
            is_above[rules] = self.take(rules)._exceeds(other.take(rules), level)

        run_tasks(test, batches(len(asked), _TESTS_AT_ONCE), "Testing")
        return is_above

    @np.errstate(divide="ignore", invalid="ignore")
    def _exceeds(self, other: "Proportion", level: float) -> Flags:
        """Fisher's p-value is never far below exp(−χ²), so a small χ² spares most rules the exact test."""
        own_hits, own_rows, other_hits, other_rows = np.rint([*self.effective(), *other.effective()])
        hits, rows = own_hits + other_hits, own_rows + other_rows
        lead = own_hits * other_rows - other_hits * own_rows
        chi_squared = rows * lead * lead / (own_rows * other_rows * hits * (rows - hits))
        is_above: Flags = (lead > 0) & (2 * chi_squared > -math.log(level))
        xy, x, y, n = (counts[is_above] for counts in (own_hits, own_rows, hits, rows))
        is_above[is_above] = passes_fisher(xy, x, y, n, math.log(level))
        return is_above

    def log_odds(self) -> tuple[Ratios, Ratios]:
        """The log of the odds, and its variance 1/hits + 1/misses (Woolf, 1955).

        Half a row is added to each count, so that both stay finite (the Haldane-Anscombe correction).
        """
        hits, rows = self.effective()
        hits, misses = hits + 0.5, rows - hits + 0.5
        return np.log(hits / misses), 1 / hits + 1 / misses


class Effects(NamedTuple):
    """How much the conditions of each rule favour its conclusion: a log odds ratio, or a shift in a mean."""

    estimate: Ratios
    error: Ratios  # the standard error of `estimate`
    is_shown: Flags  # whether the estimate is above 0 at `EFFECT_LEVEL`


@dataclass(frozen=True, eq=False)
class Measurement:
    """Rules X → Y as one data set shows them."""

    inside: Proportion  # the rows with Y, among those with X
    overall: Proportion  # the base rate: the rows with Y, among all rows
    effects: Effects
    mean: Ratios  # in the rows with X, where Y is a number; otherwise NaN
    expected: Ratios  # the confidence or the mean if X made no difference
    is_adjusted: Flags  # whether the effect comes from a regression that allows for other columns

    @classmethod
    def of_counts(cls, inside: Proportion, overall: Proportion) -> "Measurement":
        """Measure rules by their 2 × 2 tables."""
        outside = overall.minus(inside)
        log_odds_inside, variance_inside = inside.log_odds()
        log_odds_outside, variance_outside = outside.log_odds()
        has_both_groups = (inside.rows > 0) & (outside.rows > 0)
        effects = Effects(
            estimate=np.where(has_both_groups, log_odds_inside - log_odds_outside, np.nan),
            error=np.sqrt(variance_inside + variance_outside),
            is_shown=inside.exceeds(outside, EFFECT_LEVEL),
        )
        no_mean = np.full(len(inside.rows), np.nan)
        return cls(inside, overall, effects, no_mean, overall.share, np.zeros(len(inside.rows), np.bool_))

    @property
    def confidence(self) -> Ratios:
        return self.inside.share

    @property
    def observed(self) -> Ratios:
        """The mean of a numeric outcome, and the confidence of any other rule."""
        return np.where(np.isnan(self.mean), self.confidence, self.mean)

    @property
    def outside(self) -> Proportion:
        """The rows with Y, among those without X."""
        return self.overall.minus(self.inside)

    @np.errstate(divide="ignore", invalid="ignore")
    def usual_columns(self) -> dict[str, pa.Array]:
        """The count, support, confidence and lift of each rule."""
        return {
            "count": arrow_counts(self.inside.hits),
            "support": arrow_ratios(self.inside.hits / self.overall.rows),
            "confidence": arrow_ratios(self.confidence),
            "lift": arrow_ratios(self.confidence / self.overall.share),
        }

    def adjusted(self, chosen: Flags, effects: Effects, expected: Ratios) -> "Measurement":
        """The same, with the figures of a regression for the `chosen` rules."""
        merged = (np.where(chosen, new, old) for new, old in zip(effects, self.effects, strict=True))
        return replace(
            self,
            effects=Effects(*merged),
            expected=np.where(chosen, expected, self.expected),
            is_adjusted=self.is_adjusted | chosen,
        )
