"""A second reading of names and numbers, for the checker and for clingo's facts.

It shares no code with `kbr.core`, which the native engine reads them by, so a fault in either shows.
"""

import re
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from unicodedata import normalize

from kbr.core.items import Item

Key = tuple[str, str]
Bounds = tuple[Decimal, Decimal]

_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?|[iI]nf)")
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
    """`[a].[v]` and the label `[a=v]` name each other."""
    if item.attribute:
        return [item, Item("", f"{item.attribute}={item.value}")] if item.value else [item]
    attribute, _, value = map(str.strip, item.value.partition("="))
    return [item, Item(attribute, value)] if attribute and value else [item]


def range_bounds(value: str) -> Bounds | None:
    """The ends of `17..28`, `..17` or `65..`."""
    low, dots, high = map(str.strip, value.partition(".."))
    return _bounds(low or "-inf", high or "inf") if dots and (low or high) else None


def value_bounds(value: str) -> Bounds | None:
    """The ends of a number or a bin. A range holds its ends, so it is no matter whether a bin does."""
    if ends := _COMMA_BIN.fullmatch(value) or _DASH_BIN.fullmatch(value):
        return _bounds(ends[1].strip(), ends[2].strip())
    return _bounds(value, value) or range_bounds(value)


def _bounds(low: str, high: str) -> Bounds | None:
    try:
        return (Decimal(low), Decimal(high)) if _NUMBER.fullmatch(low) and _NUMBER.fullmatch(high) else None
    except InvalidOperation:  # an exponent of twenty digits
        return None
