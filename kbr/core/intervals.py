"""The numbers that a value stands for, so that a range in a statement can take it in."""

import re
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|[-+]?[iI]nf"
_RANGE = re.compile(rf"({_NUMBER})?\s*\.\.\s*({_NUMBER})?")
_FOREIGN_BIN = re.compile(rf"[\[(]\s*({_NUMBER})\s*,\s*({_NUMBER})\s*[\])]")  # from arules or pandas
_POINT = re.compile(f"(({_NUMBER}))")


class Interval(NamedTuple):
    """Both ends are inside. Decimals, because long codes differ in digits that a float drops."""

    low: Decimal
    high: Decimal

    def covers(self, other: "Interval") -> bool:
        return self.low <= other.low and other.high <= self.high

    def meets(self, other: "Interval") -> bool:
        return self.low <= other.high and other.low <= self.high


def as_range(value: str) -> Interval | None:
    """The interval of `17..28`, `..17` or `65..`."""
    return _interval(_RANGE.fullmatch(value))


def extent(value: str) -> Interval | None:
    """The interval of a number or a bin."""
    return _interval(_POINT.fullmatch(value) or _RANGE.fullmatch(value) or _FOREIGN_BIN.fullmatch(value))


def _interval(match: re.Match[str] | None) -> Interval | None:
    if not match or not (match[1] or match[2]):
        return None
    try:
        return Interval(Decimal(match[1] or "-inf"), Decimal(match[2] or "inf"))
    except InvalidOperation:  # an exponent of twenty digits
        return None
