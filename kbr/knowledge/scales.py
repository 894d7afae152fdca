"""Intervals as pairs of small integers, which arrays and kernels can compare."""

from collections.abc import Sequence
from decimal import Decimal

from kbr.core.intervals import Interval


class NumberLine:
    """The number line, cut at the ends of some intervals.

    Its *places* are numbered from the left. Each end has an even place, and the numbers between two
    neighbouring ends share the odd place between theirs. So every one of the intervals is a run of places.
    """

    def __init__(self, intervals: Sequence[Interval]) -> None:
        # Each end is a pair of whether it is a date and its number, so that dates come after all numbers.
        ends = {(each.of_dates, end) for each in intervals for end in (each.low, each.high)}
        self.ends: list[tuple[bool, Decimal]] = sorted(ends)
        self._place_of = {end: 2 * rank for rank, end in enumerate(self.ends)}

    def __len__(self) -> int:
        return 2 * len(self.ends)

    def places(self, interval: Interval) -> tuple[int, int]:
        """The first and the last place of one of the intervals."""
        first = self._place_of[interval.of_dates, interval.low] + interval.open_low
        last = self._place_of[interval.of_dates, interval.high] - interval.open_high
        return first, last
