"""The numbers that a value stands for, so that a range in a statement can take it in."""

import re
from decimal import Decimal, InvalidOperation
from math import inf, nextafter
from typing import NamedTuple

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|[-+]?[iI]nf"
_RANGE = re.compile(rf"({_NUMBER})?\s*\.\.\s*({_NUMBER})?")
_FOREIGN_BIN = re.compile(rf"[\[(]\s*({_NUMBER})\s*,\s*({_NUMBER})\s*[\])]")  # from arules or pandas
_WEKA_BIN = re.compile(rf"'?\(({_NUMBER})-({_NUMBER})[\])]'?")
_POINT = re.compile(f"(({_NUMBER}))")


class Interval(NamedTuple):
    """An end is inside unless it is open. Decimals, as long codes differ in digits that a float drops."""

    low: Decimal
    high: Decimal
    open_low: bool = False
    open_high: bool = False

    def covers(self, other: "Interval") -> bool:
        return self._start <= other._start and other._stop <= self._stop

    def meets(self, other: "Interval") -> bool:
        return self._start <= other._stop and other._start <= self._stop

    @property
    def edges(self) -> tuple[float, float]:
        """The floats inside are above the first edge, and at most the second."""
        low, high = float(self.low), float(self.high)
        return (
            low if self.open_low else nextafter(low, -inf),
            nextafter(high, -inf) if self.open_high and high < inf else high,
        )

    @property
    def _start(self) -> tuple[Decimal, int]:
        return self.low, self.open_low

    @property
    def _stop(self) -> tuple[Decimal, int]:
        return self.high, -self.open_high


def as_range(value: str) -> Interval | None:
    """The interval of `17..28`, `..17` or `65..`."""
    return _interval(_RANGE.fullmatch(value))


def extent(value: str) -> Interval | None:
    """The interval of a number or a bin."""
    return _interval(_POINT.fullmatch(value) or _RANGE.fullmatch(value) or _foreign(value))


def splits(interval: Interval, value: str) -> bool:
    """Whether the bin `value` lies partly inside. Other tools' bins share their ends, which do not count."""
    found = extent(value)
    if found is None or interval.covers(found):
        return False
    return interval.meets(found._replace(open_low=True, open_high=True) if _foreign(value) else found)


def _foreign(value: str) -> re.Match[str] | None:
    return _FOREIGN_BIN.fullmatch(value) or _WEKA_BIN.fullmatch(value)


def _interval(match: re.Match[str] | None) -> Interval | None:
    if not match or not (match[1] or match[2]):
        return None
    try:
        return Interval(
            Decimal(match[1] or "-inf"), Decimal(match[2] or "inf"), "(" in match[0], ")" in match[0]
        )
    except InvalidOperation:  # an exponent of twenty digits
        return None
