"""The figures of a group of rows: its counts, its expectation, and how the outcome runs along its cuts."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kbr.core.items import Item
from kbr.discovery.effects import AddedEffect
from kbr.discovery.features import BLANK, NumberFeature, rows_of
from kbr.discovery.glm import Response, sums_by
from kbr.discovery.outcome.question import Question
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.discovery.records import Among, Finding, OutcomeProfile, ProfileBand, Status
from kbr.measures.significance import confidence_interval
from kbr.runtime.arrays import Flags

_BANDS_OF_A_PROFILE = 10
_Z_OF_95_PERCENT = 1.959964


def counted_record(
    question: Question,
    items: Sequence[Item],
    sign: int,
    rows: Flags,
    status: Status,
    design_effect: float = 1.0,
) -> Finding:
    """The record of the rows that hold `items`, with the figures that need no regression."""
    response, coverage = question.response, int(np.count_nonzero(rows))
    observed, effective_rows = response.average(response.values, rows), coverage / design_effect
    record = Finding(
        tuple(items),
        (question.item,),
        question.is_negated(sign),
        status=status,
        coverage=coverage,
        interval=(0, 0),
        is_about_absence=bool(question.outcome.absent),
    )
    if response.mean > 0 and response.values.min() >= 0:
        weighted = response.weighted(response.values)
        record = replace(record, share=float(weighted @ rows / weighted.sum()))
    if response.units is not None:
        units = len(np.unique(response.units[rows]))
        record = replace(record, units=units, unit=question.table.data.reading.unit)
    if not response.is_binary:
        reach = _Z_OF_95_PERCENT * float(response.values[rows].std()) / math.sqrt(effective_rows)
        record = replace(record, mean=observed, interval=(observed - reach, observed + reach))
        return replace(record, count=coverage, support=coverage / response.size)
    count, confidence, base_rate = int(np.count_nonzero(response.values[rows])), observed, response.mean
    if record.lowers:
        count, confidence, base_rate = coverage - count, 1 - confidence, 1 - base_rate
    low, high = confidence_interval(confidence * effective_rows, effective_rows)
    record = replace(record, count=count, support=count / response.size, interval=(float(low), float(high)))
    return replace(record, confidence=confidence, lift=confidence / base_rate if base_rate else None)


def measured_record(
    question: Question, items: Sequence[Item], sign: int, effect: AddedEffect, status: Status
) -> Finding:
    """A record with its expectation, which is that of the fit with the group's own term switched off."""
    response, rows = question.response, effect.predictor.levels > 0
    record = counted_record(question, items, sign, rows, status, effect.design_effect)
    if status == "finding" or effect.degrees_of_freedom:
        expectations, coefficient = effect.fit.expected_without(effect.predictor), effect.coefficient
    else:  # The other terms already tell these rows apart, so no like rows lack the group.
        expectations, coefficient = effect.base.expected, 0.0
    if response.is_binary:
        is_infinite = record.exact and coefficient != 0
        record = replace(
            record, odds_ratio=math.inf if is_infinite else _rounded(math.exp(sign * coefficient))
        )
    return replace(
        expecting(record, response.average(expectations, rows)),
        p_value=_rounded(effect.p_value),
        effect=_rounded(-coefficient if record.is_about_absence else coefficient),
        standard_error=_rounded(effect.standard_error),
        excess=_rounded(float(response.weighted(response.values - expectations) @ rows)),
    )


def expecting(record: Finding, baseline: float) -> Finding:
    """The record with this rate or mean of the outcome itself in like rows."""
    is_turned = record.lowers and not record.is_numeric
    return replace(record, expected=_rounded(1 - baseline if is_turned else baseline))


def among_of(subgroup: Subgroup, response: Response) -> Among | None:
    """A group's confidence with and without the condition that matters most. A number has no confidence."""
    if subgroup.is_single or not response.is_binary:
        return None
    concluded = response.values if subgroup.sign > 0 else 1 - response.values
    rows, splits = subgroup.rows(), []
    count, confidence = int(np.count_nonzero(concluded[rows])), response.average(concluded, rows)
    for condition in subgroup.conditions:
        without = rows_of((each for each in subgroup.conditions if each != condition), response.size) & ~rows
        if without.any():
            others = tuple(item for item in subgroup.items if item != condition.item)
            splits.append(Among(others, count, confidence, response.average(concluded, without)))
    return max(splits, key=lambda each: abs(each.confidence - each.without), default=None)


def profile_of(subgroup: Subgroup, response: Response) -> OutcomeProfile | None:
    """The outcome in tenths of the numeric condition with the most values, with a break at each cut."""
    ranges = (
        each for each in subgroup.conditions if isinstance(each.feature, NumberFeature) and each.low != BLANK
    )
    condition = max(ranges, key=lambda each: each.feature.level_count, default=None)
    if condition is None:
        return None
    feature, low, high = condition
    if not isinstance(feature, NumberFeature) or feature.top <= 2:
        return None
    rows = rows_of((each for each in subgroup.conditions if each != condition), response.size)
    levels, ones = feature.levels[rows], np.ones(response.size)
    # Each is a running sum over the levels.
    counts, weights, totals = (
        np.cumsum(sums_by(levels, figures[rows], feature.level_count)[: feature.top + 1])
        for figures in (ones, response.weighted(ones), response.weighted(response.values))
    )
    tenths = counts.searchsorted(np.linspace(counts[0], counts[-1], _BANDS_OF_A_PROFILE + 1)[1:-1])
    ends = np.unique([0, *tenths, low - 1, high, feature.top]).tolist()
    bands = [
        ProfileBand(
            label=feature.item_for(before + 1, last).value,
            low=float(feature.spans.smallest[before]),
            high=float(feature.spans.largest[last - 1]),
            rows=int(counts[last] - counts[before]),
            observed=_rounded((totals[last] - totals[before]) / (weights[last] - weights[before])),
            is_inside=low <= last <= high,
        )
        for before, last in pairwise(ends)
        if weights[last] > weights[before]
    ]
    return OutcomeProfile(feature.name, tuple(bands))


def _rounded(figure: float) -> float:
    """Six digits, since the last digits of a fit depend on the order of its sums."""
    return float(f"{figure:.6g}")
