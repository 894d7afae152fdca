"""Which of a column's values are numbers, however they are spelled."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import filterfalse, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from kbr.core.arrow import arrow_file, numpy_array
from kbr.messages.errors import InputError
from kbr.options.reading import DecimalMark
from kbr.runtime.arrays import Ratios

_GAPS = " '’\u00a0\u202f"  # marks between thousands that are never a decimal mark
_UNITS = "$€£¥₹₩₺₽₪₫₱₴₦฿%"
_FEW_STRAYS = 5
_FEW_UNITS = 4
_VALUES_AS_EVIDENCE = 500
_LONGEST_PLAIN_EXPONENT = 30
_WORTH_ARROW = 5_000  # values


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    sign = rf"[-+−]?(?:[{_UNITS}]\s?)?|[{_UNITS}]\s?-"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+"
    whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (thousands == ",")  # lakhs and crores
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"(?:{sign})(?:{digits})(?:[eE][-+]?\d{{1,3}})?(?:\s?[{_UNITS}])?|[-+]?[iI]nf")


_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_DROPPED = dict.fromkeys(_GAPS + _UNITS) | {"−": "-"}
_TO_PLAIN = {
    "point": str.maketrans(_DROPPED | {",": None}),
    "comma": str.maketrans(_DROPPED | {".": None, ",": "."}),
}
_PLAIN_CHARACTERS = b"-+.0123456789eE\n"
_CURRENCIES = (
    "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|RUB|KRW|TRY|HKD|SGD|HUF"
    r"|RON|ILS|AED|SAR|THB|IDR|MYR|PHP|NGN|KES|EGP|PKR|UAH|ARS|CLP|COP|[A-Z]{1,2}\$|kr\.?|R[sp]\.?|Fr\."
)
# A unit may be any short word after the number, but only a currency before it, since `Room 12` is no amount.
_WITH_UNIT = re.compile(
    rf"(?:(?P<before>{_CURRENCIES})\s?)?(?P<number>[-+−(]?[{_UNITS}]?\d(?:[\d.,{_GAPS}]*\d)?[-)]?)"
    r"(?:\.[-–])?(?:\s?(?P<after>(?!(?:st|nd|rd|th)$)(?:(?:sq|cu|fl)\.? )?"
    r"(?:[^\W\d_]|°)(?:[^\W\d_]|[/²³.]){0,7}))?"
)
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

    def synonyms(self, values: Sequence[str]) -> list[tuple[str, str]]:
        """The pairs of `values` that spell one number in two ways."""
        if len(set(self.floats.tolist())) == len(values):
            return []
        first: dict[str, str] = {}
        numbers = np.flatnonzero(~np.isnan(self.floats)).tolist()
        pairs = ((first.setdefault(self.spelled(index), values[index]), values[index]) for index in numbers)
        return [(one, other) for one, other in dict.fromkeys(pairs) if one != other]


def is_number(text: str) -> bool:
    return bool(_PATTERNS["point"].fullmatch(text) or _PATTERNS["comma"].fullmatch(text))


def are_amounts(values: Sequence[str]) -> bool:
    """Whether at least half are numbers, bare or in a few units."""
    bare, units = _without_units(values)
    return len(units) <= _FEW_UNITS and 2 * sum(map(is_number, bare)) >= len(values)


def are_codes(values: Sequence[str]) -> bool:
    """Whether all are digits, and a leading zero shows that they are not amounts."""
    return all(map(str.isdecimal, values)) and bool(_LEADING_ZERO.search("\n".join(["", *values])))


def numbers_of(name: str, values: Sequence[str], convention: Convention, forced: bool) -> Numbers | None:
    """The numbers among `values`, or None if these are names or codes. `forced` takes any number there is."""
    lines = "\n".join(values)
    if not values or (not forced and _LEADING_ZERO.search("\n" + lines)):
        return None
    if _is_plain(lines) and not ("." in lines and _points_may_group(values, convention)):
        with suppress(ValueError):
            floats = _parsed(lines) if len(values) > _WORTH_ARROW else np.array(values, np.float64)
            extremes = np.flatnonzero(np.isinf(floats) | (floats == 0)).tolist()
            # A cell may hold a line break, or an exponent that no float can.
            if len(floats) == len(values) and all(is_number(values[place]) for place in extremes):
                return Numbers(floats, values)

    values, words = _without_units(values)
    most_strays = len(values) - 1 if forced else min(len(values) // 2, max(_FEW_STRAYS, len(values) // 10))
    if next(islice(filterfalse(is_number, values), most_strays, None), None) is not None:
        return None
    mark = _evident_mark(values) or _conventional_mark(name, values, convention)
    plain = [_plain(value, mark) for value in values]
    units = words | {unit for unit in _UNITS if unit in lines}
    return Numbers(np.array(plain, np.float64), plain, "".join(units)) if len(units) < 2 else None


def _without_units(values: Sequence[str]) -> tuple[Sequence[str], set[str]]:
    """The bare numbers and their units. Where few have one, as in `65y` among ages, those stay text."""
    pairs = [(value, "") if is_number(value) else _bare(value) for value in values]
    if 2 * sum(bool(unit) for _, unit in pairs) > len(pairs):
        return [number for number, _ in pairs], {unit for _, unit in pairs} - {""}
    return [value if unit else number for value, (number, unit) in zip(values, pairs, strict=True)], set()


def _bare(text: str) -> tuple[str, str]:
    """The number and the unit of `12 kg` or `CHF 5`. Accountants write -500 as `(500)` or `500-`."""
    if not (match := _WITH_UNIT.fullmatch(text)):
        return text, ""
    number = match["number"]
    if number[0] + number[-1] == "()" or (number[0].isdecimal() and number[-1] == "-"):
        number = "-" + number.strip("()-")
    return number, (match["before"] or match["after"] or "").lower().removesuffix("s")


def _is_plain(lines: str) -> bool:
    return lines.isascii() and not lines.encode().translate(None, _PLAIN_CHARACTERS)


def _parsed(lines: str) -> Ratios:
    """Arrow parses many times faster than `float`."""
    table = csv.read_csv(
        arrow_file(f"{lines}\n".encode()),
        csv.ReadOptions(column_names=["number"], use_threads=False),
        csv.ParseOptions(ignore_empty_lines=False),
        csv.ConvertOptions(column_types={"number": pa.float64()}, null_values=[]),
    )
    return numpy_array(table["number"].combine_chunks())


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
