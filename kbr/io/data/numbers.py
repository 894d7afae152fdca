"""Which of a column's values are numbers, however they are spelled."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import filterfalse, islice
from typing import NamedTuple

import numpy as np

from kbr.messages.errors import InputError
from kbr.options.reading import DecimalMark
from kbr.runtime.arrays import Ratios

_GAPS = " '’\u00a0\u202f"  # marks between thousands that are never a decimal mark
_UNITS = "$€£¥₹%"
_FEW_STRAYS = 5
_VALUES_AS_EVIDENCE = 500
_LONGEST_PLAIN_EXPONENT = 30


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    sign = rf"[-+−]?(?:[{_UNITS}]\s?)?|[{_UNITS}]\s?-"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"(?:{sign})(?:{digits})(?:[eE][-+]?\d{{1,3}})?(?:\s?[{_UNITS}])?|[-+]?[iI]nf")


_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_DROPPED = dict.fromkeys(_GAPS + _UNITS) | {"−": "-"}
_TO_PLAIN = {
    "point": str.maketrans(_DROPPED | {",": None}),
    "comma": str.maketrans(_DROPPED | {".": None, ",": "."}),
}
_PLAIN_CHARACTERS = b"-+.0123456789eE\n"
_HUGE_EXPONENT = re.compile(r"[eE][-+]?[0-9]{4}")
_LEADING_ZERO = re.compile(r"\n0[0-9]")


class Convention(NamedTuple):
    """How to take `1,234` and `1.234` in a column whose other numbers do not settle it."""

    decimal: DecimalMark = "point"
    doubtful: str = ""  # the marks that could as well mean the opposite

    @classmethod
    def of_text(cls, separator: str, given: DecimalMark | None) -> "Convention":
        """Semicolons are what a spreadsheet writes where the comma is the decimal mark."""
        return cls(given) if given else cls("point", {",": "", ";": ",."}.get(separator, ","))

    def settled_by(self, columns: Iterable[Sequence[str]]) -> "Convention":
        """Without doubt, if the columns that show a decimal mark agree."""
        shown = (_evident_mark(values[:_VALUES_AS_EVIDENCE]) for values in columns if self.doubtful)
        marks = set(filter(None, shown))
        return Convention(marks.pop()) if len(marks) == 1 else self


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
    return bool(_PATTERNS["point"].fullmatch(text) or _PATTERNS["comma"].fullmatch(text))


def are_codes(values: Sequence[str]) -> bool:
    """Whether all are digits, and a leading zero shows that they are not amounts."""
    return all(map(str.isdecimal, values)) and bool(_LEADING_ZERO.search("\n".join(["", *values])))


def numbers_of(name: str, values: Sequence[str], convention: Convention, forced: bool) -> Numbers | None:
    """The numbers among `values`, or None if these are names or codes. `forced` takes any number there is."""
    lines = "\n" + "\n".join(values)
    if not values or (not forced and _LEADING_ZERO.search(lines)):
        return None
    if _is_plain(lines) and not ("." in lines and _points_may_group(values, convention)):
        with suppress(ValueError):
            return Numbers(np.fromiter(map(float, values), np.float64, len(values)), values)

    most_strays = len(values) - 1 if forced else min(len(values) // 2, max(_FEW_STRAYS, len(values) // 10))
    if next(islice(filterfalse(is_number, values), most_strays, None), None) is not None:
        return None
    mark = _evident_mark(values) or _conventional_mark(name, values, convention)
    plain = [_plain(value, mark) for value in values]
    units = "".join(unit for unit in _UNITS if unit in lines)
    return Numbers(np.array(plain, np.float64), plain, units) if len(units) < 2 else None


def _is_plain(lines: str) -> bool:
    if not lines.isascii() or lines.encode().translate(None, _PLAIN_CHARACTERS):
        return False
    return not (("e" in lines or "E" in lines) and _HUGE_EXPONENT.search(lines))


def _points_may_group(values: Sequence[str], convention: Convention) -> bool:
    is_open = convention.decimal == "comma" or "." in convention.doubtful
    return is_open and _evident_mark(values[:_VALUES_AS_EVIDENCE]) != "point"


def _plain(value: str, likelier: DecimalMark) -> str:
    for mark in (likelier, *_PATTERNS):
        if _PATTERNS[mark].fullmatch(value):
            return "".join(value.translate(_TO_PLAIN[mark]).split())
    return "nan"


def _evident_mark(values: Sequence[str]) -> DecimalMark | None:
    """The mark under which more of `values` are numbers."""
    marked = [value for value in values if "," in value or "." in value]
    points, commas = (len(list(filter(pattern.fullmatch, marked))) for pattern in _PATTERNS.values())
    return "point" if points > commas else "comma" if commas > points else None


def _conventional_mark(name: str, values: Sequence[str], convention: Convention) -> DecimalMark:
    for value in values:
        is_doubtful = any(mark in value for mark in convention.doubtful)
        if is_doubtful and all(pattern.fullmatch(value) for pattern in _PATTERNS.values()):
            raise InputError(
                f"In the column {name!r}, the mark in {value} may set off decimals or thousands. "
                "Name the decimal mark: --decimal point or --decimal comma."
            )
    return convention.decimal
