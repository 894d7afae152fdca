"""The measures that came with some rules: their names, their values, and the counts that they imply."""

from contextlib import suppress
from decimal import Decimal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.encoding import DecimalMark
from kbr.core.itemsets import EMPTY
from kbr.core.numbers import parse_number
from kbr.core.rules import RuleTable
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.sides import distinct
from kbr.measures.interest import MEASURES, Contingency
from kbr.runtime.arrays import Counts, Flags, Ratios

_ALIASES = {"antecedent_support": "coverage"}
_SHARES = ("support", "coverage", "confidence", "consequent_support")
_WANTED = {"count": "a whole number"} | dict.fromkeys(_SHARES, "a number from 0 to 1")
_UNKNOWN = ("", "na", "nan", "n/a", "null", "none", "<na>")
_SLACK = 1e-11  # what printing a ratio to 15 digits and dividing by it may lose, with room to spare


def measure_name(column: str) -> str | None:
    """kbr's name for the measure in a column, if it is one."""
    name = "_".join(column.lower().split())
    name = _ALIASES.get(name, name)
    return name if name in MEASURES else None


def parse_measure(name: str, column: pa.Array) -> Ratios:
    """The values of the measure `name`, from numbers or from text as programs and spreadsheets print it."""
    if pa.types.is_nested(column.type):
        raise MalformedError(f"the column {name} must hold numbers.")
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        values = column.to_numpy(zero_copy_only=False).astype(np.float64)
    else:
        texts, cells = distinct(column)
        values = _numbers(texts, name)[cells]
    if (wrong := np.flatnonzero(_impossible(name, values))).size:
        wanted = _WANTED.get(name, "a number")
        raise MalformedError(
            f"the {name} of rule {wrong[0] + 1:,} is {column[wrong[0]].as_py()!r}, not {wanted}."
        )
    return values


def _numbers(texts: pa.Array, name: str) -> Ratios:
    """Parse texts as values of a measure: all at once if Arrow can, or else one by one."""
    if name != "count":  # As a count, 1.000 is a thousand, where Arrow would read 1.
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.float64()).to_numpy()
    return np.array([_number(text, name) for text in texts.to_pylist()], np.float64)


def _number(text: str, name: str) -> float:
    """One value of a measure. It is NaN if unknown, and minus infinity if the text is no number."""
    text = normalize("NFKC", text).strip().lower()
    if text in _UNKNOWN or text.startswith("#"):  # a spreadsheet's errors
        return np.nan
    # Where one mark has two readings, a count has thousands, and any other measure has decimals.
    has_comma = "," in text
    mark: DecimalMark = "comma" if has_comma != (name == "count") else "point"
    text = text.replace("∞", "inf").replace("infinity", "inf")
    number = parse_number(text, mark)
    if np.isnan(number):
        return -np.inf
    return float(Decimal(repr(number)) / 100) if text.endswith("%") else number


def _impossible(name: str, values: Ratios) -> Flags:
    """Whether each value lies outside what the measure `name` can be."""
    if name == "count":
        return (values < 0) | (values > 2**53) | (values > np.floor(values))
    return (values < 0) | (values > 1 + _SLACK) if name in _SHARES else values == -np.inf


def typed(column: pa.Array) -> pa.Array:
    """A column of text as numbers or truth values, if it is just that. Codes such as `007` stay text."""
    if pa.types.is_dictionary(column.type):
        return typed(column.dictionary).take(column.indices)
    if not pa.types.is_string(column.type):
        return column
    cells = pc.if_else(pc.equal(column, ""), None, column)
    for kind, pattern in (
        (pa.int64(), r"0|-?[1-9]\d{0,17}"),
        (pa.float64(), r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,3})?|-?[iI]nf"),
        (pa.bool_(), "(?i)true|false"),
    ):
        if pc.all(pc.match_substring_regex(pc.unique(cells), f"^({pattern})$")).as_py():
            return cells.cast(kind)
    return cells


def implied_counts(printed: dict[str, Ratios], size: int, rows: int | None) -> Contingency:
    """Recover the counts behind the measures of `size` rules, where the measures fix them as whole numbers.

    With n rows, of which x hold the antecedent, y the consequent and xy both:

        n = count / support         x = coverage · n = xy / confidence
        xy = support · n            y = consequent_support · n = confidence · n / lift

    Measures that were rounded give no whole numbers, and the count is then NaN.
    """
    unknown = np.full(size, np.nan)
    count, support, coverage, confidence, lift, share_of_y = (
        printed.get(name, unknown)
        for name in ("count", "support", "coverage", "confidence", "lift", "consequent_support")
    )

    def whole(*candidates: Ratios) -> Ratios:
        """The first of the candidates whose known values are all whole numbers, rounded to them."""
        for values in candidates:
            nearest = np.rint(values)
            if np.isfinite(values).any() and not (np.abs(values - nearest) > _SLACK * nearest).any():
                return np.where(np.isfinite(nearest), nearest, np.nan)
        return unknown

    with np.errstate(divide="ignore", invalid="ignore"):
        totals = whole(count / support)
        least, most = np.fmin.reduce(totals, initial=np.nan), np.fmax.reduce(totals, initial=np.nan)
        n = float(rows or (least if least == most else np.nan))
        xy = whole(count, support * n)
        x = whole(coverage * n, xy / confidence)
        y = whole(share_of_y * n, confidence * n / lift)
    return Contingency(xy, x, y, n)


def counts_of_sets(rules: RuleTable, counts: Contingency) -> Counts | None:
    """The count of each of the rules' item sets, or -1, given the counts of X ∪ Y, X and Y of each rule.

    It is None if no count is known, or if two rules give one set different counts.
    """
    sets = np.concatenate([[EMPTY], rules.union, rules.antecedent, rules.consequent], dtype=np.int32)
    stated = np.concatenate([[counts.n], counts.xy, counts.x, counts.y])
    is_known = stated >= 0
    sets, stated = sets[is_known], stated[is_known]
    set_counts = np.full(len(rules.sets), -1, np.int64)
    set_counts[sets] = stated
    return set_counts if len(sets) and (set_counts[sets] == stated).all() else None
