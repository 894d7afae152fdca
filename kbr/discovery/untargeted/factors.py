"""Factors: the ways of sorting rows into a few levels, from which cross-tables and strata are made."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from kbr.core.items import format_items
from kbr.discovery.controls import Control, CountControl, JointControl, SizeControl
from kbr.discovery.features import Feature, ItemFeature, NumberFeature, Selector
from kbr.runtime.arrays import Counts, Flags, Indices, Ratios

_MOST_COUNTED = 3  # More members of a group than this count as this many.
_SHARE_OF_STRAYS = 0.02
_LARGEST_SIZE = 255  # Larger baskets count as this large.
# The smallest size of each band. Sizes are exact up to 8, and then each band is a fifth wider than the last.
_SIZE_BANDS = np.unique(np.concatenate([np.arange(8), np.round(8 * 1.2 ** np.arange(24))]).astype(np.int64))


class Factor(ABC):
    """It gives each row a level. Factors compare by identity, so that tables of them are quick to look up."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of levels."""

    @cached_property
    def stratum_count(self) -> int:
        """The number of strata that it makes in a test."""
        return self.width

    @abstractmethod
    def encode(self) -> Indices:
        """The level of each row."""

    @abstractmethod
    def describe(self, level: int) -> str:
        """What the rows of a level have in common, in a few words."""

    @property
    @abstractmethod
    def controls(self) -> tuple[Control, ...]:
        """The terms by which a regression allows for the same thing."""

    @cached_property
    def holders(self) -> Indices | None:
        """The rows whose level is not 0, if they are known without a pass over all rows."""
        return None

    @cached_property
    def compared(self) -> slice:
        """The levels whose rows take part in a test that allows for this factor."""
        return slice(None)


@dataclass(frozen=True, eq=False)
class FeatureFactor(Factor):
    """The coarsest levels of one feature that tell some selectors apart. Blank rows have the last level."""

    feature: Feature
    selectors: tuple[Selector, ...]
    is_blank: Flags | None  # None if no row is blank.
    is_whole: bool = False  # Whether it stands for the whole feature, and not only for the selectors.
    keeps_blanks: bool = False  # Whether a test compares the blank rows with each other, however few.

    @cached_property
    def width(self) -> int:
        return len(self._first_levels) + (self.is_blank is not None)

    def encode(self) -> Indices:
        if isinstance(self.feature, ItemFeature):
            codes = self.feature.levels
        else:
            codes = self._code_of_level.astype(np.min_scalar_type(self.width)).take(self.feature.levels)
        if self.is_blank is not None:
            codes[self.is_blank] = self.width - 1
        return codes

    @cached_property
    def masks(self) -> Ratios:
        """A line for each selector, with 1 at the levels that meet it. The last is for filled levels."""
        firsts = self._first_levels
        blank = [False] * (self.is_blank is not None)
        lines = [[each.low <= first <= each.high for first in firsts] + blank for each in self.selectors]
        return np.array([*lines, [True] * len(firsts) + blank], np.float64)

    def describe(self, level: int) -> str:
        firsts = self._first_levels
        if level == len(firsts):
            return f"no {self.feature.pattern}"
        if isinstance(self.feature, NumberFeature):
            ends = [*firsts[1:], self.feature.top + 1]
            return str(self.feature.item_for(firsts[level], ends[level] - 1))
        if level == 0:
            return "not " + " or ".join(str(selector.item) for selector in self.selectors)
        return str(self.selectors[level - 1].item)

    @property
    def controls(self) -> tuple[Control, ...]:
        if self.is_whole:
            return (JointControl((self.feature.pattern,)),)
        return tuple(JointControl((selector.item,)) for selector in self.selectors)

    @cached_property
    def holders(self) -> Indices | None:
        if isinstance(self.feature, ItemFeature) and self.is_blank is None:
            return self.feature.holders.astype(np.intp)  # NumPy would convert them at each use.
        return None

    @cached_property
    def compared(self) -> slice:
        """Like cannot be compared with like where the feature is blank, so such rows are left out.

        They stay if they are the greater part, since the test would then fail for mere lack of rows.
        """
        return slice(-1) if self.leaves_out_blanks else slice(None)

    @cached_property
    def leaves_out_blanks(self) -> bool:
        return self.is_blank is not None and not self.keeps_blanks and bool(self.is_blank.mean() < 0.5)

    @cached_property
    def _first_levels(self) -> list[int]:
        """For each of this factor's levels but the blank one, the lowest level of the feature in it."""
        if not isinstance(self.feature, NumberFeature):
            return [0, *(selector.low for selector in self.selectors)]
        starts = {start for each in self.selectors for start in (each.low, each.high + 1)}
        return sorted((starts | {1}) - {self.feature.top + 1})

    @property
    def _code_of_level(self) -> Counts:
        if isinstance(self.feature, NumberFeature):
            return np.searchsorted(self._first_levels[1:], np.arange(self.feature.level_count), side="right")
        codes = np.zeros(self.feature.level_count, np.int64)
        codes[self._first_levels] = np.arange(len(self._first_levels))
        return codes


@dataclass(frozen=True, eq=False)
class FilledFactor(Factor):
    """It confines a test to the rows in which a feature is filled."""

    is_blank: Flags

    @property
    def width(self) -> int:
        return 2

    def encode(self) -> Indices:
        return self.is_blank.view(np.uint8)

    def describe(self, level: int) -> str:
        return "blank" if level else "filled"

    @property
    def controls(self) -> tuple[Control, ...]:
        return ()

    @cached_property
    def compared(self) -> slice:
        return slice(1)


@dataclass(frozen=True, eq=False)
class CountFactor(Factor):
    """How many items of a group a row holds."""

    members: tuple[Selector, ...]
    size: int  # The number of rows.

    @property
    def width(self) -> int:
        return min(len(self.members), _MOST_COUNTED) + 1

    def encode(self) -> Indices:
        counts = np.bincount(self._entries(), minlength=self.size)
        return np.minimum(counts, _MOST_COUNTED).astype(np.uint8)

    def describe(self, level: int) -> str:
        return f"{level} or more of the group" if level == _MOST_COUNTED else f"{level} of the group"

    @property
    def controls(self) -> tuple[Control, ...]:
        return (CountControl(tuple(member.item for member in self.members)),)

    def _entries(self) -> Indices:
        """The rows that hold each member, one member after another."""
        return np.concatenate([rows_holding(member) for member in self.members])


@dataclass(frozen=True, eq=False)
class SubsetFactor(Factor):
    """It confines a test to the rows that meet all of some selectors, or to the rows that do not."""

    selectors: tuple[Selector, ...]
    is_inside: bool

    @cached_property
    def width(self) -> int:
        """A row has level 1 if it meets all the selectors, and level 0 if not."""
        return 2

    def encode(self) -> Indices:
        return np.logical_and.reduce([selector.rows() for selector in self.selectors]).view(np.uint8)

    def describe(self, level: int) -> str:
        items = format_items(selector.item for selector in self.selectors)
        if level == 1:
            return items
        return f"not {items}" if len(self.selectors) == 1 else f"not all of {items}"

    @property
    def controls(self) -> tuple[Control, ...]:
        return (JointControl(tuple(selector.item for selector in self.selectors)),)

    @cached_property
    def holders(self) -> Indices | None:
        has_item = any(isinstance(selector.feature, ItemFeature) for selector in self.selectors)
        return np.flatnonzero(self.encode()) if self.is_inside or has_item else None

    @cached_property
    def compared(self) -> slice:
        return slice(1, 2) if self.is_inside else slice(1)


@dataclass(frozen=True, eq=False)
class SizeFactor(Factor):
    """The size of each basket. A test gathers its levels into bands, with or without a rule's own items."""

    sizes: Counts
    # A factor that leaves a rule's own items out of the size shares the counts of this one, which has them.
    total: "SizeFactor | None" = None

    @property
    def excludes_rule_items(self) -> bool:
        return self.total is not None

    @cached_property
    def width(self) -> int:
        return min(int(self.sizes.max()), _LARGEST_SIZE) + 1

    @cached_property
    def stratum_count(self) -> int:
        return int(self.bands.max()) + 1

    def encode(self) -> Indices:
        return np.minimum(self.sizes, _LARGEST_SIZE).astype(np.uint8)

    def describe(self, level: int) -> str:
        """What the baskets of a band have in common."""
        least, most = _SIZE_BANDS[level], _SIZE_BANDS[level + 1] - 1
        number = f"{least}" if least == most else f"{least} to {most}"
        noun = "item" if most == 1 else "items"
        return f"{number} other {noun}" if self.excludes_rule_items else f"{number} {noun}"

    @property
    def controls(self) -> tuple[Control, ...]:
        return (SizeControl(),)

    @cached_property
    def bands(self) -> Counts:
        """The band of each size, with a line each for the baskets that hold 0, 1 and 2 of a rule's items."""
        left_out = np.array([0, 1, 2] if self.excludes_rule_items else [0, 0, 0])
        sizes = np.arange(self.width) - left_out[:, None]
        return _SIZE_BANDS.searchsorted(np.maximum(sizes, 0), side="right") - 1

    @cached_property
    def banding(self) -> Ratios:
        """`bands` as three matrices, each of which sums counts by size to counts by band."""
        return np.eye(self.stratum_count)[self.bands]

    @cached_property
    def banding_for(self) -> Callable[[int, bool, int, bool], Ratios]:
        """The matrix for each two levels of a rule's sides, given their widths and which are items."""

        @cache
        def banding_for(left_width: int, is_left_item: bool, right_width: int, is_right_item: bool) -> Ratios:
            left, right = (
                (np.arange(left_width) == 1) * is_left_item,
                (np.arange(right_width) == 1) * is_right_item,
            )
            return self.banding[left[:, None].astype(np.int64) + right]

        return banding_for

    @cached_property
    def least_size(self) -> int:
        """The size below which baskets go unrecorded, but for a few strays. It is mostly 1."""
        return int(np.quantile(self.sizes, _SHARE_OF_STRAYS))

    @cached_property
    def chance_odds(self) -> Ratios:
        """For each band, the odds ratio of two unrelated items.

        A basket of k items in all that holds one of them has only k − 1 places left for the other. Where
        the other items alone would be too few to be recorded, a basket must hold one of the two, and so
        tells nothing.
        """
        sizes = _SIZE_BANDS[: self.stratum_count]
        if self.excludes_rule_items:
            return (sizes >= self.least_size).astype(np.float64)
        return np.maximum(sizes - 1, 0) / np.maximum(sizes, 1)


@dataclass(frozen=True, eq=False)
class JointFactor(Factor):
    """The combinations of levels of several factors that occur in the data."""

    parts: tuple[Factor, ...]
    levels: Indices
    examples: Sequence[tuple[int, ...]]  # For each combination, the level of each part.

    @property
    def width(self) -> int:
        return len(self.examples)

    def encode(self) -> Indices:
        return self.levels

    def describe(self, level: int) -> str:
        return ", ".join(
            part.describe(own) for part, own in zip(self.parts, self.examples[level], strict=True)
        )

    @property
    def controls(self) -> tuple[Control, ...]:
        return tuple(control for part in self.parts for control in part.controls)


@dataclass(frozen=True, eq=False)
class UnitFactor(Factor):
    """The customer, patient or branch to which each row belongs."""

    units: Indices

    @cached_property
    def width(self) -> int:
        return int(self.units.max()) + 1

    def encode(self) -> Indices:
        return self.units.astype(np.min_scalar_type(self.width))

    def describe(self, level: int) -> str:
        return "one unit"  # An output names no customer.

    @property
    def controls(self) -> tuple[Control, ...]:
        return ()


def rows_holding(selector: Selector) -> Indices:
    """The numbers of the rows that meet a selector."""
    if isinstance(selector.feature, ItemFeature):
        return selector.feature.holders
    return np.flatnonzero(selector.rows())
