"""Which of a column's values are numbers, however they are spelled."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from kbr.formats.data.cells import Column
from kbr.model.arrays import Ratios
from kbr.model.errors import InputError
from kbr.model.read_options import DecimalMark

_GAPS = " '’\u00a0\u202f"  # marks between thousands that are never a decimal mark
_UNITS = "$€£¥₹%"
_FEW_STRAYS = 5
_LONGEST_PLAIN_EXPONENT = 30


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_GAPS}][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+"
    unit = rf"(?:[{_UNITS}]\s?)?"
    return re.compile(
        rf"[-+−]?{unit}-?(?:{digits})(?:[eE][-+]?[0-9]{{1,3}})?(?:\s?[{_UNITS}])?|[-+]?[iI]nf".replace(
            f"{unit}-?", rf"(?:(?<![-+−])[{_UNITS}]\s?-|{unit})"
        )
    )


_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_DROPPED = dict.fromkeys(_GAPS + _UNITS) | {"−": "-"}
_TO_PLAIN = {
    "point": str.maketrans(_DROPPED | {",": None}),
    "comma": str.maketrans(_DROPPED | {".": None, ",": "."}),
}
_PLAIN_LINES = re.compile(r"[-+.0-9eE\n]*")
_HUGE_EXPONENT = re.compile(r"[eE][-+]?[0-9]{4}")
_LEADING_ZERO = re.compile(r"\n0[0-9]")
_DIGIT_OR_INFINITY = re.compile(r"[0-9]|\n[-+]?[iI]nf\n")


class Numbers(NamedTuple):
    """A column's values as numbers."""

    floats: Ratios  # NaN for a value that is text
    plain: Sequence[str]  # with a decimal point and nothing else
    unit: str = ""

    def spelled(self, index: int) -> str:
        """The one spelling of a value: `1` for `1.0`, `1,0` and `+1`. It keeps digits that a float drops."""
        number = Decimal(self.plain[index])
        if not number.is_finite():
            return str(float(number))
        if not number:
            return "0"
        is_extreme = abs(number.adjusted()) > _LONGEST_PLAIN_EXPONENT
        digits, mark, exponent = format(number, "e" if is_extreme else "f").partition("e")
        return (digits.rstrip("0").removesuffix(".") if "." in digits else digits) + mark + exponent


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _PATTERNS.values())


def decimal_mark_of(columns: Sequence[Column]) -> DecimalMark | None:
    """The mark that the columns show, if those that show one agree."""
    marks = {_evident_mark(column.values) for column in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def numbers_of(
    name: str, values: Sequence[str], decimal: DecimalMark | None, forced: bool = False
) -> Numbers | None:
    """The numbers among `values`, or None if these are names or codes. `forced` takes any number there is."""
    lines = "\n".join(["", *values, ""])
    if not _DIGIT_OR_INFINITY.search(lines) or (_LEADING_ZERO.search(lines) and not forced):
        return None
    may_group = decimal == "comma" and "." in lines
    has_exponents = "e" in lines or "E" in lines
    if (
        not may_group
        and _PLAIN_LINES.fullmatch(lines)
        and not (has_exponents and _HUGE_EXPONENT.search(lines))
    ):
        with suppress(ValueError):
            return Numbers(np.array(values, np.float64), values)

    most_strays = len(values) - 1 if forced else min(len(values) // 2, max(_FEW_STRAYS, len(values) // 10))
    strays = (value for value in values if not is_number(value))
    if any(count > most_strays for count, _ in enumerate(strays, 1)):
        return None
    mark = _evident_mark(values) or decimal or _only_mark(name, values)
    matches = _PATTERNS[mark].fullmatch
    plain = [
        "".join(value.translate(_TO_PLAIN[mark]).split()) if matches(value) else "nan" for value in values
    ]
    units = [unit for unit in _UNITS if unit in lines]
    return Numbers(np.array(plain, np.float64), plain, "".join(units)) if len(units) < 2 else None


def _evident_mark(values: Sequence[str]) -> DecimalMark | None:
    """The mark under which more of `values` are numbers."""
    marked = [value for value in values if "," in value or "." in value]
    points, commas = (sum(1 for _ in filter(p.fullmatch, marked)) for p in _PATTERNS.values())
    return "point" if points > commas else "comma" if commas > points else None


def _only_mark(name: str, values: Sequence[str]) -> DecimalMark:
    for value in values:
        if "," in value and is_number(value):
            raise InputError(
                f"In the column {name!r}, {value} can be read in two ways. "
                "Say --decimal comma, or --decimal point if the comma marks thousands."
            )
    return "point"
