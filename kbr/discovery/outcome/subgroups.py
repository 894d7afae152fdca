"""A group of rows, described by the conditions that they all meet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbr.core.items import Item
from kbr.discovery.features import Feature, NumberFeature, Selector, rows_of
from kbr.discovery.glm import Response
from kbr.runtime.arrays import Flags

_ALLOWANCE_FOR_RAISING = 0.07  # As a share of all rows.


@dataclass(frozen=True)
class Subgroup:
    """Some selectors, and whether their rows lie above the expectation or below it.

    A selector of numbers is open at one end, so a window such as `[age].[30..39]` is two selectors, and each
    of its cuts has to prove itself. `conditions` joins them.
    """

    selectors: tuple[Selector, ...]
    sign: int  # 1 for above, and -1 for below.

    @cached_property
    def conditions(self) -> tuple[Selector, ...]:
        """One selector for each feature."""
        joined: dict[Feature, Selector] = {}
        for selector in self.selectors:
            feature, low, high = joined.get(selector.feature, selector)
            joined[feature] = Selector(feature, max(low, selector.low), min(high, selector.high))
        return tuple(joined.values())

    @property
    def features(self) -> tuple[Feature, ...]:
        return tuple(condition.feature for condition in self.conditions)

    @property
    def items(self) -> tuple[Item, ...]:
        """The conditions as the language writes them, in sort order."""
        return tuple(sorted((condition.item for condition in self.conditions), key=lambda item: item.key))

    @property
    def is_single(self) -> bool:
        """Whether it is about one feature."""
        return len(self.conditions) == 1

    @property
    def key(self) -> tuple[frozenset[Selector], int]:
        """What two subgroups share if they differ only in the order of their selectors."""
        return frozenset(self.selectors), self.sign

    def rows(self) -> Flags:
        first, *others = self.conditions
        rows = first.rows()
        return rows & rows_of(others, len(rows)) if others else rows

    def oriented(self, response: Response) -> "Subgroup":
        """Of the two sides of one cut, or of a column with two values, the one that makes the better finding.

        That is the side that raises the outcome, unless it holds most of the rows, and more than it takes
        to hold a common outcome.
        """
        if len(self.selectors) > 1 or not (other := _complement(self.selectors[0])):
            return self
        turned = Subgroup((other,), -self.sign)
        raising, lowering = (self, turned) if self.sign > 0 else (turned, self)
        feature, low, high = raising.selectors[0]
        share = feature.level_rows[low : high + 1].sum() / feature.level_rows.sum()
        largest = max(0.5, response.mean if response.is_binary else 0.0) + _ALLOWANCE_FOR_RAISING
        return lowering if share > largest else raising

    def without(self, selector: Selector) -> "Subgroup":
        return Subgroup(tuple(each for each in self.selectors if each != selector), self.sign)

    def narrowed(self, selector: Selector) -> "Subgroup":
        """With one more selector. It replaces a wider one that is open at the same end."""
        kept = (
            each
            for each in self.selectors
            if not (
                each.feature is selector.feature and (each.low == selector.low or each.high == selector.high)
            )
        )
        return Subgroup((*kept, selector), self.sign)


def _complement(selector: Selector) -> Selector | None:
    """The selector of all other rows, if there is one."""
    feature, low, high = selector
    others = np.flatnonzero(feature.level_rows)
    others = others[(others < low) | (others > high)]
    if not len(others):
        return None
    first, last = int(others[0]), int(others[-1])
    is_one_range = isinstance(feature, NumberFeature) and first > 0 and (first > high or last < low)
    if feature.can_select(first) and feature.can_select(last) and (first == last or is_one_range):
        return Selector(feature, first, last)
    return None
