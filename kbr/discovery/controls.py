"""What a regression allows for, and how each such control becomes a predictor in some data.

A control names items and columns, so it means the same in any data. A saved finding lists its controls as a
formula, such as `[age].[*] + [smoker].[yes], [bmi].[30..] + count([butter], [curd]) + size`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item, format_items
from kbr.discovery.cuts import candidate_cuts
from kbr.discovery.features import BLANK, CalendarFeature, Feature, NumberFeature, Selector
from kbr.discovery.fitted import CountTerm, CurveTerm, GroupTerm, ModelTerm, count_items
from kbr.discovery.glm import Predictor, number_cells
from kbr.discovery.table import FeatureTable
from kbr.knowledge.reading import parse_terms
from kbr.runtime.arrays import Counts, Ratios

MOST_KNOTS = 7

_KNOTS_OF_A_COUNT = np.array([0, 1, 2, 3, 5, 8, 13, 21, 40, 100, 400])
_SUMMAND = re.compile(r"(?:\[(?:\\.|[^\\\]])*\]|[^+\[])+")


@dataclass(frozen=True)
class JointControl:
    """Whether a row holds all of `items`. A wildcard among them tells apart all the values of its column."""

    items: tuple[Item, ...]

    def __str__(self) -> str:
        return format_items(self.items)


@dataclass(frozen=True)
class CountControl:
    """How many of `items` a row holds."""

    items: tuple[Item, ...]

    def __str__(self) -> str:
        return f"count({format_items(self.items)})"


@dataclass(frozen=True)
class SizeControl:
    """The size of the basket, without the outcome and without `items`."""

    items: tuple[Item, ...] = ()

    def __str__(self) -> str:
        return f"size({format_items(self.items)})" if self.items else "size"


Control = JointControl | CountControl | SizeControl


def format_formula(controls: Iterable[Control]) -> str:
    return " + ".join(map(str, controls))


def parse_formula(formula: str) -> Iterator[Control]:
    """The controls of a saved finding.

    Formulas in Parquet 2 may also say `size with conditions`, and `blank`. The latter is dropped, since rows
    with a blank outcome are now left out.
    """
    for text in filter(None, map(str.strip, _SUMMAND.findall(formula))):
        word, _, inside = text.partition("(")
        if text in ("size", "size with conditions"):
            yield SizeControl()
        elif word in ("size", "count"):
            yield (SizeControl if word == "size" else CountControl)(_items_in(inside.removesuffix(")")))
        elif text != "blank":
            yield JointControl(_items_in(text))


def _items_in(text: str) -> tuple[Item, ...]:
    return tuple(term.items[0] for term in parse_terms(text))


class Regressor(NamedTuple):
    """A control in some data."""

    predictor: Predictor
    model_terms: Callable[[Ratios], Iterable[ModelTerm]]  # Given what each level adds, the terms to save.


def regressor_of(control: Control, table: FeatureTable, outcome: Item) -> Regressor:
    """The predictor of a control. What the data lack tells no rows apart."""
    if isinstance(control, SizeControl):
        return _count_regressor(table, (outcome, *control.items), of_the_rest=True)
    if isinstance(control, CountControl):
        return _count_regressor(table, control.items, of_the_rest=False)
    items = tuple(item for item in control.items if not item.is_wildcard)
    wildcards = (item for item in control.items if item.is_wildcard)
    features = [feature for feature in map(table.feature_of, wildcards) if feature]
    if len(features) == 1 and not items:
        return feature_regressor(features[0])
    return _joint_regressor(table, items, features)


def feature_regressor(feature: Feature, most_knots: int = MOST_KNOTS, least_rows: int = 1) -> Regressor:
    """Any effect of a feature: a smooth curve for numbers and dates, and a factor for anything else.

    The values of a factor that have fewer than `least_rows` share one level.
    """
    if isinstance(feature, NumberFeature) and not isinstance(feature, CalendarFeature):
        return _curve_regressor(feature, most_knots)
    own = np.flatnonzero(feature.level_rows >= least_rows)
    is_rest_empty = feature.level_rows[own].sum() == feature.level_rows.sum()
    renumbering = np.zeros(feature.level_count, np.min_scalar_type(len(own)))
    renumbering[own] = np.arange(len(own)) + (not is_rest_empty)

    def model_terms(effects: Ratios) -> Iterator[ModelTerm]:
        for level in own.tolist():
            if feature.can_select(level):
                yield GroupTerm((feature.item_for(level, level),), float(effects[renumbering[level]]))

    return Regressor(Predictor(renumbering.take(feature.levels), int(renumbering.max()) + 1), model_terms)


def knot_levels(feature: NumberFeature, most_knots: int = MOST_KNOTS) -> Counts:
    """The levels at which the curve of a feature may bend: its two ends, and evenly among its candidate cuts.

    Those cuts are close together in the tails, so the knots follow a skewed column and fence off outliers.
    """
    places = np.unique([1, *candidate_cuts(feature.spans.rows), feature.top])
    return places[np.linspace(0, len(places) - 1, min(most_knots, len(places))).round().astype(np.int64)]


def _ramps(positions: Ratios | Counts, knots: Ratios | Counts) -> Ratios:
    """The basis of a linear spline, a line for each column. Each rises from 0 to 1 between two knots."""
    return np.clip((positions - knots[:-1, None]) / np.diff(knots)[:, None], 0, 1)


def _curve_regressor(feature: NumberFeature, most_knots: int) -> Regressor:
    positions = feature.spans.largest
    levels = knot_levels(feature, most_knots) if feature.top else np.zeros(0, np.int64)
    levels = levels[np.isfinite(positions[levels - 1])]
    if not len(levels):
        return Regressor(
            Predictor(feature.levels, feature.level_count, np.zeros((0, feature.level_count))), lambda _: ()
        )
    knots, no_number = positions[levels - 1], [BLANK, -1]
    basis = np.zeros((len(knots), feature.level_count))
    basis[:-1, 1:-1], basis[-1, no_number] = _ramps(positions, knots), 1
    has_blanks = feature.level_rows[no_number].any()

    def model_terms(effects: Ratios) -> Iterator[ModelTerm]:
        blank = effects[BLANK] if has_blanks else np.average(effects, weights=feature.level_rows)
        yield CurveTerm(
            (feature.pattern,), tuple(knots.tolist()), tuple(effects[levels].tolist()), float(blank)
        )

    return Regressor(
        Predictor(feature.levels, feature.level_count, basis if has_blanks else basis[:-1]), model_terms
    )


def _count_regressor(table: FeatureTable, items: tuple[Item, ...], of_the_rest: bool) -> Regressor:
    counts = count_items(table, items, of_the_rest)
    least, most = int(counts.min()), int(counts.max())
    knots = np.unique(np.clip(_KNOTS_OF_A_COUNT, least, most))

    def model_terms(effects: Ratios) -> Iterator[ModelTerm]:
        yield CountTerm(items, of_the_rest, tuple(knots.tolist()), tuple(effects[knots].tolist()))

    return Regressor(Predictor(counts, most + 1, _ramps(np.arange(most + 1), knots)), model_terms)


def bands_of(feature: Feature, most_knots: int = MOST_KNOTS) -> list[Selector]:
    """Selectors that part the rows: each value of a category, or the stretches between knots of a number."""
    if not isinstance(feature, NumberFeature) or feature.top <= most_knots:
        levels = np.flatnonzero(feature.level_rows).tolist()
        return [Selector(feature, level, level) for level in levels if feature.can_select(level)]
    ends = knot_levels(feature, most_knots).tolist()
    ends = ends if feature.level_rows[1] > feature.level_rows.sum() / 16 else ends[1:]
    bands = [Selector(feature, before + 1, end) for before, end in zip([0, *ends], ends, strict=False)]
    return [*bands, Selector(feature, BLANK, BLANK)] if feature.level_rows[BLANK] else bands


def _joint_regressor(table: FeatureTable, items: tuple[Item, ...], features: Sequence[Feature]) -> Regressor:
    """A factor with a level for each combination of the features' bands among the rows that hold `items`."""
    holders = table.holding_all(items)
    if not features:
        return Regressor(Predictor(holders), lambda effects: [GroupTerm(items, float(effects[1]))])
    bands, factors = [bands_of(feature) for feature in features], []
    for feature, own in zip(features, bands, strict=True):
        band_of_level = np.zeros(feature.level_count, np.int64)
        for number, band in enumerate(own, 1):
            band_of_level[band.low : band.high + 1] = number
        factors.append(Predictor(band_of_level.take(feature.levels) * holders, len(own) + 1))
    levels, examples = number_cells(factors, table.size)

    def model_terms(effects: Ratios) -> Iterator[ModelTerm]:
        for effect, row in zip(effects.tolist(), examples.tolist(), strict=True):
            numbers = [int(factor.levels[row]) for factor in factors]
            if all(numbers):
                named = (own[number - 1].item for own, number in zip(bands, numbers, strict=True))
                yield GroupTerm((*named, *items), effect)

    return Regressor(Predictor(levels, len(examples)), model_terms)
