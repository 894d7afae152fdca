"""A second reading of names and numbers, for the checker and for clingo's facts.

It shares no code with `kbr.core`, which the native engine reads them by, so a fault in either shows.
"""

import re
from calendar import monthrange
from datetime import datetime
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

from kbr.core.items import Item

Key = tuple[str, str]
# An end names its scale first, so that no range of numbers takes in a date, nor the other way round.
End = tuple[Literal["date", "number"], Decimal]
Bounds = tuple[End, End]

_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?|[iI]nf)")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ Tt]([01]\d|2[0-3]):\d\d(:\d\d)?)?)?", re.ASCII)
_COMMA_BIN = re.compile(r"[(\[]([^,]*),([^,]*)[)\]]")  # of arules and pandas
_DASH_BIN = re.compile(r"'?\((\S*?[\df])-(\S*)[)\]]'?")  # of Weka


@lru_cache(maxsize=1 << 16)
def folded(name: str) -> str:
    return spelling(normalize("NFD", name).casefold())


def spelling(name: str) -> str:
    """What tells two values apart under `--case keep`."""
    return re.sub(r"\s+", " ", normalize("NFC", name)).strip()


def key(item: Item) -> Key:
    return folded(item.attribute), folded(item.value)


def aliases(item: Item) -> list[Item]:
    """`[a].[v]` and the label `[a=v]` name each other, and so do their absences."""
    if item.absent:
        return [alias.absence for alias in aliases(item.absent)]
    if item.attribute:
        return [item, Item("", f"{item.attribute}={item.value}")] if item.value else [item]
    attribute, _, value = map(str.strip, item.value.partition("="))
    return [item, Item(attribute, value)] if attribute and value else [item]


def range_bounds(value: str) -> Bounds | None:
    """The ends of `17..28`, `..17`, `65..` or `2024-06-01..2024-08-31`."""
    low, dots, high = map(str.strip, value.partition(".."))
    if not (dots and (low or high)):
        return None
    return _number_bounds(low or "-inf", high or "inf") or _date_bounds(low, high)


def value_bounds(value: str) -> Bounds | None:
    """The ends of a number, a date or a bin. A range holds its ends, so open ends do not matter."""
    if ends := _COMMA_BIN.fullmatch(value) or _DASH_BIN.fullmatch(value):
        return _number_bounds(ends[1].strip(), ends[2].strip())
    if not value:
        return None
    return _number_bounds(value, value) or _date_bounds(value, value) or range_bounds(value)


def open_bounds(value: str) -> tuple[tuple[End, int], tuple[End, int]] | None:
    """As `value_bounds`, with 1 beside a lower end that is left out, and -1 beside such an upper end."""
    bounds = value_bounds(value)
    return bounds and ((bounds[0], int("(" in value)), (bounds[1], -int(")" in value)))


def lie_apart(one: str, other: str) -> bool:
    """Whether no cell can have both values: they are different names, or intervals that do not meet."""
    first, second = open_bounds(one), open_bounds(other)
    if first and second:
        return first[1] < second[0] or second[1] < first[0]
    return folded(one) != folded(other)


def _number_bounds(low: str, high: str) -> Bounds | None:
    if not (_NUMBER.fullmatch(low) and _NUMBER.fullmatch(high)):
        return None
    try:
        return ("number", Decimal(low)), ("number", Decimal(high))
    except InvalidOperation:  # The exponent has twenty digits.
        return None


def _date_bounds(low: str, high: str) -> Bounds | None:
    """From the first second of one date to the last second of another. An empty date leaves that end open.

    A second is written as the number YYYYMMDDhhmmss, in which later means larger.
    """
    if not all(_is_date(date) for date in (low, high) if date):
        return None
    first, last = re.sub(r"\D", "", low), re.sub(r"\D", "", high)
    if len(last) == len("YYYYMM"):
        last += str(monthrange(int(last[:4]), int(last[4:]))[1])
    start = Decimal(first + "00000101000000"[len(first) :]) if first else Decimal("-inf")
    stop = Decimal(last + "99991231235959"[len(last) :]) if last else Decimal("inf")
    return ("date", start), ("date", stop)


def _is_date(text: str) -> bool:
    """Whether `text` is a month, a day, a minute or a second that the calendar has."""
    if not _DATE.fullmatch(text):
        return False
    try:
        datetime.fromisoformat(f"{text}-01" if len(text) == len("YYYY-MM") else text)
    except ValueError:
        return False
    return True
