"""Small helpers for the words that kbr shows."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import SupportsIndex

_WIDEST_COLUMN = 100

# C0 and C1 controls but the line feed, and the marks that reorder text or break a line.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` with every character that could steer a terminal spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def counted(count: SupportsIndex, noun: str, plural: str = "") -> str:
    """A number with its noun, as in `1 rule` or `1,200 rules`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first `most` names and a count of the rest, as in `a, b, c and 4 more`."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def aligned(rows: Iterable[Sequence[str]], right: Collection[int] = (), gap: str = "  ") -> list[str]:
    """Pad rows of cells into the lines of a table. The columns numbered in `right` align to the right.

    A very long cell widens only its own row.
    """
    rows = list(rows)
    widths = [
        max((len(cell) for cell in column if len(cell) <= _WIDEST_COLUMN), default=0)
        for column in zip(*rows, strict=True)
    ]
    pads = [str.rjust if column in right else str.ljust for column in range(len(widths))]
    return [
        gap.join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)).rstrip()
        for row in rows
    ]


def percent(share: float, places: int = 1) -> str:
    """A share as a percentage, such as `18.5%`. What falls short of 100% is never rounded up to it."""
    if share < 1:
        highest_below_all = 1 - 10 ** -(places + 2)
        share = min(share, highest_below_all)
    return f"{share:.{places}%}"
