"""The variables that a search can put conditions on, and the conditions themselves.

A *feature* gives each row a level: a value of a category, a rank among numbers, or whether it holds an item.
A *selector* picks the rows with one level of a feature or, if the feature is ordered, with a range of levels.
The words are those of subgroup discovery.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbr.core.date_parts import LABELS, DatePart
from kbr.core.dates import SECONDS_A_DAY, format_date
from kbr.core.intervals import extent
from kbr.core.items import Item, fold
from kbr.core.virtual_items import BLANK_VALUE
from kbr.discovery.cuts import LevelSpans, candidate_cuts, levels_of, shortest_between
from kbr.runtime.arrays import Counts, Flags, Indices, Ratios

BLANK = 0  # The level of a blank cell, and of a row that lacks an item.


@dataclass(frozen=True, eq=False)
class Feature(ABC):
    """Something known of each row, as a level from 0 up."""

    name: str  # The attribute of its items.
    column: str  # The column that it is read from. A date and its month share one, and a basket item has "".

    @property
    @abstractmethod
    def levels(self) -> Indices:
        """The level of each row."""

    @property
    @abstractmethod
    def level_count(self) -> int:
        """One more than the highest level."""

    @abstractmethod
    def item_for(self, low: int, high: int) -> Item:
        """The item that stands for the levels from `low` to `high`."""

    @abstractmethod
    def holding(self, value: str) -> Flags | None:
        """The rows that hold the item with this value. None if it is no value that the feature can have."""

    @property
    def pattern(self) -> Item:
        """What stands for the whole feature in the language."""
        return Item.wildcard(self.name)

    def can_select(self, level: int) -> bool:
        """Whether an item can name the rows at a level."""
        return True

    @cached_property
    def level_rows(self) -> Counts:
        """The number of rows at each level."""
        return np.bincount(self.levels, minlength=self.level_count)


@dataclass(frozen=True, eq=False)
class CategoryFeature(Feature):
    """A column with at most one of some unordered values in each row."""

    codes: Indices  # Each row's index into `labels`, or -1 for a blank.
    labels: Sequence[str]

    @cached_property
    def levels(self) -> Indices:
        return (self.codes + 1).astype(np.min_scalar_type(self.level_count))

    @property
    def level_count(self) -> int:
        return len(self.labels) + 1

    def can_select(self, level: int) -> bool:
        return level != BLANK or BLANK_VALUE not in self.labels

    def item_for(self, low: int, high: int) -> Item:
        return Item(self.name, BLANK_VALUE if low == BLANK else self.labels[low - 1])

    def holding(self, value: str) -> Flags | None:
        if value in self.labels:
            return self.codes == self.labels.index(value)
        if fold(value) in (folded := [fold(label) for label in self.labels]):
            return self.codes == folded.index(fold(value))
        if value == BLANK_VALUE:
            return self.codes < 0
        if interval := extent(value):
            spans = enumerate(map(extent, self.labels))
            return np.isin(self.codes, [code for code, span in spans if span and interval.covers(span)])
        return None


@dataclass(frozen=True, eq=False)
class ItemFeature(Feature):
    """An item of a basket or of a list, or one that the knowledge defines. Level 1 holds it."""

    value: str
    holders: Indices  # The rows that hold it. Levels are not kept, since there may be thousands of items.
    size: int

    @property
    def levels(self) -> Indices:
        levels = np.zeros(self.size, np.uint8)
        levels[self.holders] = 1
        return levels

    @property
    def level_count(self) -> int:
        return 2

    @property
    def pattern(self) -> Item:
        return Item(self.name, self.value)

    @cached_property
    def level_rows(self) -> Counts:
        return np.array([self.size - len(self.holders), len(self.holders)])

    def can_select(self, level: int) -> bool:
        return level == 1

    def item_for(self, low: int, high: int) -> Item:
        return self.pattern

    def holding(self, value: str) -> Flags | None:
        return self.levels > 0 if fold(value) == fold(self.value) else None


@dataclass(frozen=True, eq=False)
class NumberFeature(Feature):
    """A column of numbers. Levels 1 to `top` are in ascending order, and one more is for stray text."""

    values: Ratios  # NaN where the row has no number.
    is_blank: Flags
    edges: Ratios | None = None  # The only places where it may be cut, if the user has fixed them.

    @cached_property
    def spans(self) -> LevelSpans:
        """The numbers in each level, from level 1 on."""
        return levels_of(self.values[~np.isnan(self.values)], self.edges)

    @property
    def top(self) -> int:
        """The level of the largest numbers."""
        return len(self.spans.rows)

    @cached_property
    def cuts(self) -> Counts:
        """The candidate cuts, each as the last level below it."""
        return np.arange(1, self.top) if self.edges is not None else candidate_cuts(self.spans.rows)

    @cached_property
    def levels(self) -> Indices:
        levels = self.spans.largest.searchsorted(self.values) + 1  # NaN sorts last.
        levels[self.is_blank] = BLANK
        return levels.astype(np.min_scalar_type(self.level_count))

    @property
    def level_count(self) -> int:
        return self.top + 2

    def can_select(self, level: int) -> bool:
        return level <= self.top

    def item_for(self, low: int, high: int) -> Item:
        if low == BLANK:
            return Item(self.name, BLANK_VALUE)
        least, most = self.spans.smallest[low - 1], self.spans.largest[high - 1]
        is_at_an_end = low == 1 or high == self.top
        if least == most and (self.top <= 2 or least == 0 or not is_at_an_end):
            return Item(self.name, self.format_number(least))
        start = self._format_cut(least, self.spans.largest[low - 2]) if low > 1 else ""
        end = self._format_cut(most, self.spans.smallest[high]) if high < self.top else ""
        return Item(self.name, f"{start}..{end}" if start or end else f"{self.format_number(least)}..")

    def holding(self, value: str) -> Flags | None:
        if value == BLANK_VALUE:
            return self.is_blank
        if (ends := self._parse_range(value)) is None:
            return None
        return (self.values >= ends[0]) & (self.values <= ends[1])

    def format_number(self, number: float) -> str:
        return np.format_float_positional(number + 0.0, trim="-")

    def _format_cut(self, included: float, excluded: float) -> str:
        """The end of a range that takes in one number and leaves out its neighbour."""
        return shortest_between(included, excluded)

    def _parse_range(self, value: str) -> tuple[float, float] | None:
        """The least and the greatest number that a value takes in."""
        if (interval := extent(value)) is None or interval.of_dates:
            return None
        above, most = interval.edges
        return float(np.nextafter(above, np.inf)), most


@dataclass(frozen=True, eq=False)
class DateFeature(NumberFeature):
    """A column of dates, in seconds since 1970. Cuts part whole days, unless there are very few days."""

    @cached_property
    def spans(self) -> LevelSpans:
        seconds = self.values[~np.isnan(self.values)]
        days = np.unique(seconds // SECONDS_A_DAY)
        if self.edges is not None or len(days) < 4:
            return levels_of(seconds, self.edges)
        return levels_of(seconds, np.nextafter((days + 1) * SECONDS_A_DAY, -np.inf))

    def format_number(self, number: float) -> str:
        return format_date(number, with_time=None if self._has_whole_days else True)

    @cached_property
    def _has_whole_days(self) -> bool:
        """Whether no day is parted between two levels, so that a day alone can name a level."""
        return bool(
            np.all(self.spans.largest[:-1] // SECONDS_A_DAY < self.spans.smallest[1:] // SECONDS_A_DAY)
        )

    def _format_cut(self, included: float, excluded: float) -> str:
        return format_date(included, with_time=included // SECONDS_A_DAY == excluded // SECONDS_A_DAY)

    def _parse_range(self, value: str) -> tuple[float, float] | None:
        """The last second is taken in whole, with its fractions."""
        if (interval := extent(value)) is None or not interval.of_dates:
            return None
        return float(interval.low), float(np.nextafter(float(interval.high) + 1, -np.inf))


@dataclass(frozen=True, eq=False)
class CalendarFeature(NumberFeature):
    """The month, the weekday or the hour of a date. Its values number the labels of the `part` from 0."""

    part: DatePart = field(kw_only=True)

    @cached_property
    def cuts(self) -> Counts:
        return np.arange(1, self.top)

    def item_for(self, low: int, high: int) -> Item:
        """Both ends are named, since a calendar has no first month: `[day (month)].[Jun..Aug]`."""
        ends = self.spans.smallest[low - 1], self.spans.largest[high - 1]
        return Item(self.name, "..".join(dict.fromkeys(map(self.format_number, ends))))

    def format_number(self, number: float) -> str:
        return self.part.labels[int(number)]

    def holding(self, value: str) -> Flags | None:
        numbers = self.part.numbers_in(value)
        return np.isin(self.values, numbers) if numbers else None


def calendar_features(date: DateFeature) -> list[CalendarFeature]:
    """The month, the weekday and the hour of a date, each as a feature named like `day (month)`."""
    never_blank = np.zeros_like(date.is_blank)  # The date itself offers its blank as a condition.
    parts = (DatePart(date.name, unit) for unit in LABELS)
    return [
        CalendarFeature(part.attribute, date.column, part.numbers_of(date.values), never_blank, part=part)
        for part in parts
    ]


class Selector(NamedTuple):
    """A condition: the rows whose level of a feature lies between `low` and `high`, both included."""

    feature: Feature
    low: int
    high: int

    @property
    def item(self) -> Item:
        return self.feature.item_for(self.low, self.high)

    def rows(self) -> Flags:
        levels = self.feature.levels
        return levels == self.low if self.low == self.high else (levels >= self.low) & (levels <= self.high)


def rows_of(selectors: Iterable[Selector], size: int) -> Flags:
    """The rows that meet every one of the selectors."""
    rows = np.ones(size, np.bool_)
    for selector in selectors:
        rows &= selector.rows()
    return rows
