"""Numbers in text: the plain spelling of the language, and the many spellings that people's files have.

This is the one place where kbr turns text into numbers. Only the proof checker has a reading of its own.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

import numpy as np

from kbr.core.coding import coded
from kbr.core.encoding import DecimalMark
from kbr.messages.errors import InputError
from kbr.runtime.arrays import Ratios

# A number as the language and other programs write it. The pattern has no groups, so it can stand in others.
PLAIN_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?|[iI]nf)"

_GAPS = " '’\u00a0\u202f"  # These marks group thousands, and are never a decimal mark.
_SYMBOLS = "$€£¥₹₩₺₽₪₫₱₴₦฿%"
_CURRENCIES = (
    "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|RUB|KRW|TRY|HKD|SGD|HUF"
    r"|RON|ILS|AED|SAR|THB|IDR|MYR|PHP|NGN|KES|EGP|PKR|UAH|ARS|CLP|COP|[A-Z]{1,2}\$|kr\.?|R[sp]\.?|Fr\."
)
# A unit may be any short word after the number, but only a currency before it, since `Room 12` is no amount.
_WITH_UNIT = re.compile(
    rf"(?:(?P<before>{_CURRENCIES})\s?)?(?P<number>[-+−(]?[{_SYMBOLS}]?\d(?:[\d.,{_GAPS}]*\d)?[-)]?)"
    r"(?:\.[-–])?(?:\s?(?P<after>(?!(?:st|nd|rd|th)$)(?:(?:sq|cu|fl)\.? )?"
    r"(?:[^\W\d_]|°)(?:[^\W\d_]|[/²³.]){0,7}))?"
)
_VALUES_AS_EVIDENCE = 500  # So many values of a column are searched for its decimal mark.
_LONGEST_PLAIN_EXPONENT = 30
_SHARE_OF_THE_USUAL_UNIT = 0.8
_WORTH_ARROW = 5_000  # Fewer values are parsed before Arrow's functions could be imported.


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    """The pattern of a number with these two marks, and perhaps a sign and a symbol such as `$` or `%`."""
    sign = rf"[-+−]?(?:[{_SYMBOLS}]\s?)?|[{_SYMBOLS}]\s?-"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+"
    if thousands == ",":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # Lakhs and crores are written 1,20,000.
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"(?:{sign})(?:{digits})(?:[eE][-+]?\d{{1,3}})?(?:\s?[{_SYMBOLS}])?|[-+]?[iI]nf")


_SPELLINGS: dict[DecimalMark, re.Pattern[str]] = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}
_DROPPED = dict.fromkeys(_GAPS + _SYMBOLS) | {"−": "-"}
_TO_PLAIN = {
    "point": str.maketrans(_DROPPED | {",": None}),
    "comma": str.maketrans(_DROPPED | {".": None, ",": "."}),
}


class Convention(NamedTuple):
    """How to take `1,234` and `1.234` in a column whose other numbers do not settle it."""

    decimal: DecimalMark = "point"
    doubtful: str = ""  # The marks that could as well mean the opposite. kbr asks about those.

    @classmethod
    def of_text(cls, separator: str, given: DecimalMark | None) -> "Convention":
        """The convention of a delimited text, in which the user may have `given` the decimal mark."""
        if given or separator == ",":
            return cls(given or "point")
        # Semicolons are what a spreadsheet writes where the comma is the decimal mark.
        return cls("point", ",." if separator == ";" else ",")

    def settled_by(self, columns: Iterable[Sequence[str]]) -> "Convention":
        """The convention without its doubts, if all columns that show a decimal mark show the same."""
        if not self.doubtful:
            return self
        marks = {mark for values in columns if (mark := _evident_mark(values[:_VALUES_AS_EVIDENCE]))}
        return Convention(marks.pop()) if len(marks) == 1 else self


class Numbers(NamedTuple):
    """The distinct values of a column as numbers."""

    floats: Ratios  # NaN for a value that is text.
    plain: Sequence[str]  # Each number with a decimal point, and no other mark or unit.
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
        if "." in digits:
            digits = digits.rstrip("0").removesuffix(".")
        return digits + mark + exponent

    def synonyms(self, values: Sequence[str]) -> list[tuple[str, str]]:
        """The pairs of `values` that spell one number in two ways."""
        if len(set(self.floats.tolist())) == len(values):
            return []
        first_spelling: dict[str, str] = {}
        pairs = []
        for index in np.flatnonzero(~np.isnan(self.floats)).tolist():
            first = first_spelling.setdefault(self.spelled(index), values[index])
            if first != values[index]:
                pairs.append((first, values[index]))
        return list(dict.fromkeys(pairs))


def exact_number(text: str) -> Decimal | None:
    """The number that `text` spells plainly, with all its digits. None for any other text."""
    try:
        return Decimal(text) if re.fullmatch(PLAIN_NUMBER, text) else None
    except InvalidOperation:  # The exponent has twenty digits.
        return None


def is_number(text: str) -> bool:
    """Whether `text` is a number under either decimal mark. It may have a symbol, but no word as its unit."""
    return bool(_SPELLINGS["point"].fullmatch(text) or _SPELLINGS["comma"].fullmatch(text))


def parse_number(text: str, likelier: DecimalMark = "point") -> float:
    """One number in any spelling, or NaN. `likelier` decides only if both marks fit, as in `1,234`."""
    return float(_plain(text, likelier))


def count_amounts(values: Sequence[str]) -> tuple[int, int]:
    """How many of `values` are numbers, with a unit or without, and how many different units they have."""
    if _parse_plain(values) is not None:
        return len(values), 0
    bare, units = _without_units(values)
    return sum(map(is_number, bare)), len(units)


def parse_numbers(column: str, values: Sequence[str], convention: Convention) -> Numbers | None:
    """The numbers among a column's values. None if there is none, or if they are in several units.

    Where nearly all have one unit, the few in another are text.
    """
    if not _may_group_by_points(values, convention) and (floats := _parse_plain(values)) is not None:
        return Numbers(floats, values)
    distinct, indices = coded(values)  # A value may be listed many times, and is parsed once.
    bare, units = _without_units(distinct)
    if len(units) > 1:
        bare, units = _without_units(_without_odd_units(distinct))
    if len(units) > 1 or not any(map(is_number, bare)):
        return None
    mark = _evident_mark(bare) or _conventional_mark(column, bare, convention)
    plain = np.array([_plain(value, mark) for value in bare], object)
    return Numbers(plain.astype(np.float64)[indices], plain[indices].tolist(), "".join(units))


def _parse_plain(values: Sequence[str]) -> Ratios | None:
    """The values as floats if every one is a plain number, which takes no Python step for each."""
    with suppress(ValueError):
        if len(values) > _WORTH_ARROW:
            from kbr.core.texts import as_arrow_texts

            floats = np.asarray(np.from_dlpack(as_arrow_texts(values).cast("float64")), np.float64)
        elif values and "_" not in "".join(values):  # NumPy takes 1_0 for ten.
            floats = np.array(values, np.float64)
        else:
            return None
        # Both libraries take `nan` and `infinity`, and exponents that no float can hold.
        suspects = np.flatnonzero(~np.isfinite(floats) | (floats == 0)).tolist()
        if all(is_number(values[index]) for index in suspects):
            return floats
    return None


def _may_group_by_points(values: Sequence[str], convention: Convention) -> bool:
    """Whether a value such as `1.234` may mean over a thousand, so that the column is not plain."""
    if convention.decimal == "point" and "." not in convention.doubtful:
        return False
    has_points = any("." in value for value in values)
    return has_points and _evident_mark(values[:_VALUES_AS_EVIDENCE]) != "point"


def _without_units(values: Sequence[str]) -> tuple[Sequence[str], set[str]]:
    """The bare numbers, and their units. Where few have a word, as `65y` among ages, those stay text."""
    pairs = [(value, "") if is_number(value) else _split_unit(value) for value in values]
    symbols = set(_SYMBOLS).intersection("".join(number for number, _ in pairs if is_number(number)))
    words = [unit for _, unit in pairs if unit]
    if 2 * len(words) > len(pairs):
        return [number for number, _ in pairs], symbols.union(words)
    return [value if unit else number for value, (number, unit) in zip(values, pairs, strict=True)], symbols


def _without_odd_units(values: Sequence[str]) -> Sequence[str]:
    """The values with a blank for each one in an odd unit, such as `5 kf`, if nearly all share one unit."""
    units = [frozenset(_without_units([value])[1]) for value in values]
    tally = Counter(filter(None, units))
    [(usual, count)] = tally.most_common(1)
    if count < _SHARE_OF_THE_USUAL_UNIT * tally.total():
        return values
    return [value if unit in (usual, frozenset()) else "" for value, unit in zip(values, units, strict=True)]


def _split_unit(text: str) -> tuple[str, str]:
    """The number and the unit of `12 kg` or `CHF 5`. Accountants write -500 as `(500)` or `500-`."""
    match = _WITH_UNIT.fullmatch(text)
    if not match:
        return text, ""
    number = match["number"]
    is_bracketed = number.startswith("(") and number.endswith(")")
    if is_bracketed or (number[0].isdecimal() and number.endswith("-")):
        number = "-" + number.strip("()-")
    return number, (match["before"] or match["after"] or "").lower().removesuffix("s")


def _plain(value: str, likelier: DecimalMark) -> str:
    """`value` with a decimal point and no other mark, or `nan` if it is no number."""
    for mark in (likelier, *_SPELLINGS):
        if _SPELLINGS[mark].fullmatch(value):
            return "".join(value.translate(_TO_PLAIN[mark]).split())
    return "nan"


def _evident_mark(values: Sequence[str]) -> DecimalMark | None:
    """The decimal mark under which more of `values` are numbers, or None on a tie."""
    marked = [value for value in values if "," in value or "." in value]
    points = sum(bool(_SPELLINGS["point"].fullmatch(value)) for value in marked)
    commas = sum(bool(_SPELLINGS["comma"].fullmatch(value)) for value in marked)
    if points == commas:
        return None
    return "point" if points > commas else "comma"


def _conventional_mark(column: str, values: Sequence[str], convention: Convention) -> DecimalMark:
    """The file's decimal mark, for values that do not show it. A value that is in doubt is refused."""
    for value in values:
        has_doubtful_mark = any(mark in value for mark in convention.doubtful)
        if has_doubtful_mark and all(pattern.fullmatch(value) for pattern in _SPELLINGS.values()):
            raise InputError(
                f"In the column {column!r}, the mark in {value} may set off decimals or thousands. "
                "Name the decimal mark: --decimal point or --decimal comma."
            )
    return convention.decimal
