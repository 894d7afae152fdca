"""Small helpers for the words that kbr shows."""

import re
from collections.abc import Sequence
from typing import SupportsIndex

# C0 and C1 controls but the line feed, and the marks that reorder text or break a line.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with every character that could steer a terminal spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(count: SupportsIndex, noun: str, plural: str = "") -> str:
    """`1 rule`, `1,200 rules`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """`a, b, c and 4 more`."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def percent(share: float, places: int = 1) -> str:
    """`18.5%`. What falls short of all is never rounded up to it."""
    return f"{min(share, 1 - 10 ** -(places + 2)) if share < 1 else share:.{places}%}"
