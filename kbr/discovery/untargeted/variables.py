"""The variables of a search without a target, and the ways in which each can split the rows in two."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from kbr.core.items import Item
from kbr.discovery.features import (
    CalendarFeature,
    CategoryFeature,
    Feature,
    ItemFeature,
    NumberFeature,
    Selector,
)
from kbr.discovery.table import FeatureTable
from kbr.discovery.untargeted.blanks import blanks_of
from kbr.discovery.untargeted.factors import (
    CountFactor,
    FeatureFactor,
    FilledFactor,
    SubsetFactor,
    UnitFactor,
)

# The shares of the rows below the cuts at which a number is first tried. A finding then gets its own cut.
_TRIAL_SHARES = np.array([0.015, 0.08, 0.25, 0.5, 0.75, 0.92, 0.985])
_LEAST_ITEMS_OF_BASKETS = 10  # With fewer, the rest of a basket is a few particular items, and not a size.


class Variables:
    """Each column of a table, and each item of baskets, as a feature with its splits and its factors.

    A *split* is a selector that stands for a yes-or-no question about a row. A column of two values has one
    split, a column of more has one for each value, and a number has a few cuts. Each names its rarer side.
    """

    def __init__(self, table: FeatureTable, min_count: int) -> None:
        self.table = table
        features = [feature for feature in table.features if self._is_searched(feature)]
        self.place = {feature: place for place, feature in enumerate(features)}
        self.blanks, self.skipped = blanks_of(table, features, min_count)
        every_split = ((feature, _splits_of(feature, min_count)) for feature in features)
        self.splits = {feature: splits for feature, splits in every_split if splits}
        self.basket_items = self._basket_items()
        self.unit = None if table.units is None else UnitFactor(table.units)
        # Equal requests give the same factor, and so share their counts.
        self.factor, self._whole_factor = cache(self._factor), cache(self._whole)
        self.subset, self.count = cache(SubsetFactor), cache(self._count)
        self.filled, self.keeping_blanks = cache(self._filled), cache(self._keeping_blanks)

    def ordered(self, features: Iterable[Feature]) -> tuple[Feature, ...]:
        """The features in the order of the table, which does not depend on how they were collected."""
        return tuple(sorted(features, key=self.place.__getitem__))

    def selector_for(self, item: Item) -> Selector | None:
        """The levels that an item or a range stands for. None if no row of a searched feature holds it."""
        feature = self.table.feature_of(item)
        if feature is None or feature not in self.place:
            return None
        if isinstance(feature, ItemFeature):
            return Selector(feature, 1, 1)
        rows = self.table.holding(item)
        if rows is None or not rows.any() or self.table.unanswered(feature)[rows].any():
            return None
        levels = feature.levels[rows]
        if levels.min() < levels.max() and not isinstance(feature, NumberFeature):
            return None
        return Selector(feature, int(levels.min()), int(levels.max()))

    def split_factor(self, feature: Feature) -> FeatureFactor:
        """The factor that tells all the splits of a feature apart."""
        return self.factor(self.splits[feature])

    def whole(self, feature: Feature, bands: int) -> FeatureFactor:
        """The factor with a level for each value of a feature, or for about `bands` bands of a number."""
        return self._whole_factor(feature, bands if isinstance(feature, NumberFeature) else 0)

    def _factor(self, selectors: tuple[Selector, ...]) -> FeatureFactor:
        feature = selectors[0].feature
        return FeatureFactor(feature, selectors, self.blanks.get(feature))

    def _whole(self, feature: Feature, bands: int) -> FeatureFactor:
        if isinstance(feature, ItemFeature):
            return self.factor((Selector(feature, 1, 1),))
        if isinstance(feature, NumberFeature):
            # These shares crowd towards the two ends, where a band of average rows would be wide.
            shares = (1 - np.cos(np.pi * np.arange(1, bands) / bands)) / 2
            selectors = [Selector(feature, 1, cut) for cut in [*cuts_at(feature, shares), feature.top]]
        else:
            selectors = [Selector(feature, level, level) for level in range(1, feature.level_count)]
        return FeatureFactor(feature, tuple(selectors), self.blanks.get(feature), is_whole=True)

    def _count(self, members: tuple[Selector, ...]) -> CountFactor:
        return CountFactor(members, self.table.size)

    def _filled(self, feature: Feature) -> FilledFactor:
        return FilledFactor(self.blanks[feature])

    def _keeping_blanks(self, factor: FeatureFactor) -> FeatureFactor:
        return replace(factor, keeps_blanks=True)

    def _is_searched(self, feature: Feature) -> bool:
        """Calendar parts serve a target alone, as does a column of a long file that no statement names."""
        if isinstance(feature, CalendarFeature):
            return False
        return isinstance(feature, ItemFeature) or bool(self.table.data.vocabulary.values_of(feature.name))

    def _basket_items(self) -> frozenset[Feature]:
        """The items that make up the size of a basket. There are none unless most items are of that kind."""
        items = [each for each in self.table.basket_features if each in self.place and each.level_rows[1]]
        vocabulary_size = np.count_nonzero(self.table.data.item_counts) - len(self.table.derived)
        if len(items) < _LEAST_ITEMS_OF_BASKETS or 2 * len(items) <= vocabulary_size:
            return frozenset()
        return frozenset(items)


def complement_of(selector: Selector) -> Selector | None:
    """The selector of the other filled rows, if the language has one item for them."""
    feature, low, high = selector
    if isinstance(feature, NumberFeature):
        if low == 1 and high < feature.top:
            return Selector(feature, high + 1, feature.top)
        return Selector(feature, 1, low - 1) if low > 1 and high == feature.top else None
    if isinstance(feature, CategoryFeature) and len(feature.labels) == 2:
        return Selector(feature, 3 - low, 3 - low)
    return None


def rows_in(selector: Selector) -> int:
    """The number of rows that meet a selector."""
    return int(selector.feature.level_rows[selector.low : selector.high + 1].sum())


def cuts_at(feature: NumberFeature, shares: Sequence[float] | np.ndarray) -> list[int]:
    """The cuts with nearest to those shares of the rows below them, each as the last level below it.

    A feature with few levels, or with edges that the user has fixed, is cut after every level.
    """
    if feature.top <= len(shares) + 1 or feature.edges is not None:
        return list(range(1, feature.top))
    rows_below = np.cumsum(feature.spans.rows)
    midpoints = (rows_below[:-2] + rows_below[1:-1]) / 2
    return np.unique(midpoints.searchsorted(np.multiply(shares, rows_below[-1])) + 1).tolist()


def _splits_of(feature: Feature, min_count: int) -> tuple[Selector, ...]:
    """The splits of a feature that hold at least `min_count` rows, but not all rows."""
    if isinstance(feature, ItemFeature):
        return (Selector(feature, 1, 1),) if min_count <= len(feature.holders) < feature.size else ()
    if isinstance(feature, NumberFeature):
        selectors = [Selector(feature, 1, cut) for cut in cuts_at(feature, _TRIAL_SHARES)]
    else:
        selectors = [Selector(feature, level, level) for level in range(1, feature.level_count)]
    rarer_sides = dict.fromkeys(map(_rarer_side, selectors))
    return tuple(each for each in rarer_sides if min_count <= rows_in(each) < len(feature.levels))


def _rarer_side(selector: Selector) -> Selector:
    """The selector or its complement. Of two equal sides the later is taken, so that `yes` beats `no`."""
    sides = [selector, complement_of(selector) or selector]
    return min(sides, key=lambda side: (rows_in(side), -side.low))
