"""Deciding what became of rules, from their old and their new measurements.

A verdict claims only what the new data show. A change must be significant at a level that all the rules share
(Bonferroni's correction), and `held` needs evidence of its own. Whatever has neither is `unclear`.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.applying.measurements import EFFECT_LEVEL, EXACTLY, Measurement, Proportion, critical_z
from kbr.runtime.arrays import Flags, Indices, Ratios

# Where nothing has changed, these are the chances that a run reports some rule as changed, and some base rate
# as moved. Together they stay below 1 in 20.
RULE_ALARM_LEVEL = 0.04
BASE_RATE_ALARM_LEVEL = 0.01

# Each rule is tested for a rise and a fall, in its odds ratio and in its confidence.
_TESTS_PER_RULE = 4

# The level at which the rows without the conditions count as having moved along with the rule.
_BACKGROUND_LEVEL = 0.05

_LEAST_EXCEPTIONS = 5

# Confidences within this share of each other count as much the same.
_CONFIDENCE_MARGIN = 0.1

# The least odds ratio that a `~` statement is taken to claim, where there are no old data.
_ODDS_RATIO_OF_A_TENDENCY = 1.5

Verdicts = NDArray[np.int8]


class RetestVerdict(IntEnum):
    """What became of one rule, in the order in which a reader wants to hear of it."""

    GONE = 0
    WEAKER = 1
    STRONGER = 2
    UNMEASURED = 3
    UNSEEN = 4
    UNCLEAR = 5
    HELD = 6

    def __str__(self) -> str:
        return self.name.lower()


class Shifts(NamedTuple):
    """Whether each figure fell or rose by more than chance."""

    fell: Flags
    rose: Flags

    @classmethod
    def between(cls, old: Proportion, new: Proportion, level: float, among: Flags | bool = True) -> "Shifts":
        return cls(fell=old.exceeds(new, level, among), rose=new.exceeds(old, level, among))

    def confirmed_by(self, other: "Shifts") -> "Shifts":
        """Only the shifts that both comparisons show."""
        return Shifts(self.fell & other.fell, self.rose & other.rose)


def compare(old: Measurement, new: Measurement, new_with_blanks: Measurement | None = None) -> Verdicts:
    """The verdict on each rule that was measured in two data sets.

    A rule that had an effect is judged by its odds ratio. One that had none claims only its confidence.

    `new_with_blanks` counts a blank conclusion as a no. It is given where the old figures may have done the
    same, and a change must then show both ways.
    """
    had_effect = _had_effect(old, new)
    shifts = _shifts(old, new, had_effect)
    if new_with_blanks is not None:
        shifts = shifts.confirmed_by(_shifts(old, new_with_blanks, had_effect))

    # A rule may have had lift in too few rows to prove it. Its confidence alone cannot confirm such a rule.
    lowest_confidence = old.confidence * (1 - _CONFIDENCE_MARGIN)
    had_lift = had_effect | (lowest_confidence > old.outside.share)
    has_effect = new.effects.is_shown
    floor = Proportion.at(lowest_confidence, EXACTLY)
    is_as_confident = new.inside.exceeds(floor, EFFECT_LEVEL, among=~had_lift & ~has_effect)
    return _first_that_applies(
        {
            RetestVerdict.UNSEEN: new.inside.rows == 0,
            RetestVerdict.GONE: shifts.fell & had_effect & ~has_effect,
            RetestVerdict.WEAKER: shifts.fell,
            RetestVerdict.STRONGER: shifts.rose,
            RetestVerdict.HELD: has_effect | is_as_confident,
        }
    )


def judge_laws(new: Measurement, claimed: float) -> Verdicts:
    """The verdict on each rule that has no old figures, and claims a confidence of at least `claimed`."""
    claim = Proportion.at(np.full(len(new.confidence), claimed), EXACTLY)
    falls_short = claim.exceeds(new.inside, _level_of_one_test(new))
    claims_lift = claimed > new.expected
    # No test can show that a confidence is above 1, and none is needed to show that it is at least 0.
    needs_no_test = (claimed in (0, 1)) & (new.confidence >= claimed)
    return _first_that_applies(
        {
            RetestVerdict.UNSEEN: new.inside.rows == 0,
            RetestVerdict.GONE: falls_short & claims_lift & (new.outside.rows > 0) & ~new.effects.is_shown,
            RetestVerdict.WEAKER: falls_short,
            RetestVerdict.HELD: new.inside.exceeds(claim, EFFECT_LEVEL) | needs_no_test,
        }
    )


def judge_tendencies(new: Measurement, candidates: Ratios) -> Verdicts:
    """The verdict on each `~` statement that has no old figures.

    A tendency between whole columns was measured on the clearest of several `candidates`, its pairs of
    values. The evidence that it holds must pay for that choice.
    """
    estimate, error, is_shown = new.effects
    is_shown_among_candidates = is_shown.copy()
    for count in np.unique(candidates[candidates > 1]).tolist():
        passes = new.inside.exceeds(new.outside, EFFECT_LEVEL / count)
        is_shown_among_candidates[candidates == count] &= passes[candidates == count]
    highest_plausible = estimate + critical_z(_level_of_one_test(new)) * error
    return _first_that_applies(
        {
            RetestVerdict.UNSEEN: new.inside.rows == 0,
            RetestVerdict.HELD: is_shown_among_candidates,
            RetestVerdict.GONE: highest_plausible < math.log(_ODDS_RATIO_OF_A_TENDENCY),
        }
    )


def moved_base_rates(
    old: Measurement, new: Measurement, rules: Indices, new_with_blanks: Measurement | None = None
) -> Indices:
    """Those of `rules`, one for each conclusion, whose base rate moved. The greatest move comes first."""
    level = BASE_RATE_ALARM_LEVEL / 2 / max(1, len(rules))
    before, now = old.overall.take(rules), new.overall.take(rules)
    shifts = Shifts.between(before, now, level)
    if new_with_blanks is not None:
        shifts = shifts.confirmed_by(Shifts.between(before, new_with_blanks.overall.take(rules), level))
    order = np.argsort(-np.abs(now.share - before.share), kind="stable")
    return rules[order[(shifts.fell | shifts.rose)[order]]]


def _had_effect(old: Measurement, new: Measurement) -> Flags:
    """Whether each rule had an effect. One saved without its lift is set against the new base rate."""
    lacks_lift = np.isnan(old.outside.hits) & ~old.is_adjusted
    return old.effects.is_shown | old.inside.exceeds(new.outside, EFFECT_LEVEL, among=lacks_lift)


def _shifts(old: Measurement, new: Measurement, had_effect: Flags) -> Shifts:
    """Which rules changed by more than chance.

    Odds ratios are compared by z = (new − old) / √(new error² + old error²), on the log scale (Altman and
    Bland, 2003). That test is blind where a cell of the 2 × 2 table is nearly empty, as for an exact rule. So
    a rule has also changed if its confidence moved while the rate in the other rows did not.
    """
    level = _level_of_one_test(new)
    with np.errstate(invalid="ignore"):
        z = (new.effects.estimate - old.effects.estimate) / np.hypot(new.effects.error, old.effects.error)
    confidence = Shifts.between(old.inside, new.inside, level)
    background = Shifts.between(
        old.outside, new.outside, _BACKGROUND_LEVEL, among=confidence.fell | confidence.rose
    )
    # The confidence of a finding also moves with the mix of the columns that it allows for.
    by_regression = new.is_adjusted & np.isfinite(z) & ~_is_nearly_exact(old) & ~_is_nearly_exact(new)
    effect_fell = (z < -critical_z(level)) | (confidence.fell & ~background.fell & ~by_regression)
    effect_rose = (z > critical_z(level)) | (confidence.rose & ~background.rose & ~by_regression)
    return Shifts(
        fell=np.where(had_effect, effect_fell, confidence.fell),
        rose=np.where(had_effect, effect_rose, confidence.rose),
    )


def _is_nearly_exact(measurement: Measurement) -> Flags:
    """Whether a rule has too few exceptions for its odds ratio to have a useful standard error."""
    hits, rows, _ = measurement.inside
    return rows - hits < _LEAST_EXCEPTIONS


def _level_of_one_test(measurement: Measurement) -> float:
    return RULE_ALARM_LEVEL / _TESTS_PER_RULE / max(1, len(measurement.confidence))


def _first_that_applies(cases: dict[RetestVerdict, Flags]) -> Verdicts:
    """For each rule the first verdict whose flag is set, or else `unclear`."""
    return np.select(list(cases.values()), list(cases), RetestVerdict.UNCLEAR).astype(np.int8)
