"""The numbers or dates that a value stands for, so that a range in a statement can take it in."""

import re
from decimal import Decimal
from math import inf, nextafter
from typing import NamedTuple

from kbr.core.dates import date_span
from kbr.core.numbers import PLAIN_NUMBER, exact_number

_BRACKETED_BIN = re.compile(rf"[\[(]\s*({PLAIN_NUMBER})\s*,\s*({PLAIN_NUMBER})\s*[\])]")  # arules and pandas
_WEKA_BIN = re.compile(rf"'?\(({PLAIN_NUMBER})-({PLAIN_NUMBER})[\])]'?")
_INFINITY = Decimal("inf")


class Interval(NamedTuple):
    """All from `low` to `high`, each of which is inside unless it is open.

    The ends are decimals, since long codes differ in digits that a float drops. Dates are given as seconds,
    and no interval of dates has anything in common with one of numbers.
    """

    low: Decimal
    high: Decimal
    open_low: bool = False
    open_high: bool = False
    of_dates: bool = False

    def covers(self, other: "Interval") -> bool:
        """Whether all of `other` lies inside."""
        return self.of_dates == other.of_dates and self._start <= other._start and other._stop <= self._stop

    def meets(self, other: "Interval") -> bool:
        """Whether some of `other` lies inside."""
        return self.of_dates == other.of_dates and self._start <= other._stop and other._start <= self._stop

    @property
    def edges(self) -> tuple[float, float]:
        """Two floats, such that those inside are above the first and at most the second."""
        low, high = float(self.low), float(self.high)
        if not self.open_low:
            low = nextafter(low, -inf)
        if self.open_high and high < inf:
            high = nextafter(high, -inf)
        return low, high

    @property
    def _start(self) -> tuple[Decimal, int]:
        """The lower end as a sort key, in which an open end comes just after its number."""
        return self.low, self.open_low

    @property
    def _stop(self) -> tuple[Decimal, int]:
        """The upper end as a sort key, in which an open end comes just before its number."""
        return self.high, -self.open_high


def as_range(value: str) -> Interval | None:
    """The interval of `17..28`, `..17`, `65..` or `2024-06-01..2024-08-31`. None for any other value."""
    first, dots, last = (part.strip() for part in value.partition(".."))
    if not dots:
        return None
    lower, upper = _single(first), _single(last)
    if lower and upper and lower.of_dates == upper.of_dates:
        return lower._replace(high=upper.high)
    if lower and not last:
        return lower._replace(high=_INFINITY)
    if upper and not first:
        return upper._replace(low=-_INFINITY)
    return None


def extent(value: str) -> Interval | None:
    """The interval of a number, a date or a bin, also as other tools name one. None for any other value."""
    return _single(value) or as_range(value) or _foreign_bin(value)


def splits(interval: Interval, value: str) -> bool:
    """Whether the bin `value` lies partly inside. Other tools' bins share their ends, which do not count."""
    found = extent(value)
    if found is None or interval.covers(found):
        return False
    if _foreign_bin(value):
        found = found._replace(open_low=True, open_high=True)
    return interval.meets(found)


def _single(value: str) -> Interval | None:
    """The interval of one number or one date."""
    if (number := exact_number(value)) is not None:
        return Interval(number, number)
    if span := date_span(value):
        return Interval(Decimal(span[0]), Decimal(span[1]), of_dates=True)
    return None


def _foreign_bin(value: str) -> Interval | None:
    """The interval of `[17,31)`, as arules and pandas name a bin, or of Weka's `(17-31]`."""
    match = _BRACKETED_BIN.fullmatch(value) or _WEKA_BIN.fullmatch(value)
    if not match:
        return None
    low, high = exact_number(match[1]), exact_number(match[2])
    if low is None or high is None:
        return None
    return Interval(low, high, open_low="(" in value, open_high=")" in value)
