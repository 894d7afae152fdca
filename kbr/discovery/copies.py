"""Rows that are exact copies of others, where chance could not have made them. They inflate evidence."""

import math

import numpy as np

from kbr.discovery.features import CalendarFeature, ItemFeature
from kbr.discovery.table import FeatureTable
from kbr.runtime.arrays import Words

_LEAST_SHARE = 0.01
_LEAST_COPIES = 10
_TIMES_CHANCE = 20


def copied_rows(table: FeatureTable) -> int:
    """The number of rows that repeat an earlier one, or 0 if they are few or may be coincidences.

    Copies are no coincidence if independent columns would give far fewer, and if far fewer rows differ from
    another in just one column. Related columns give many copies, but many more such near misses. Baskets are
    often the same, and the rows of one unit are known to be alike, so neither is looked at.
    """
    features = [each for each in table.features if not isinstance(each, CalendarFeature)]
    if table.units is not None or any(
        isinstance(each, ItemFeature) and not each.name for each in table.basket_features
    ):
        return 0
    random = np.random.default_rng(0)
    words = [random.integers(2**64, size=each.level_count, dtype=np.uint64) for each in features]
    hashes = np.zeros(table.size, np.uint64)
    for feature, own in zip(features, words, strict=True):
        hashes += own.take(feature.levels)
    copies = _repeats(hashes)
    chances_of_a_match = [float(np.sum((each.level_rows / table.size) ** 2)) for each in features]
    by_chance = math.prod(chances_of_a_match) * math.comb(table.size, 2)
    if copies < max(_LEAST_COPIES, _LEAST_SHARE * table.size, _TIMES_CHANCE * by_chance):
        return 0
    near_misses = 0
    for feature, own, chance in zip(features, words, chances_of_a_match, strict=True):
        if by_chance / chance < copies / _TIMES_CHANCE:  # Otherwise chance alone gives many near misses.
            near_misses += _repeats(hashes - own.take(feature.levels)) - copies
    return copies if near_misses < copies / 2 else 0


def _repeats(hashes: Words) -> int:
    ordered = np.sort(hashes)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))
