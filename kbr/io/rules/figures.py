"""The measures that came with some rules: their names, their values, and the counts that they imply."""

from contextlib import suppress
from decimal import Decimal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.encoding import DecimalMark
from kbr.core.numbers import parse_number
from kbr.core.rules import RuleTable
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.sides import distinct
from kbr.measures.interest import MEASURES, Contingency
from kbr.runtime.arrays import Counts, Flags, Ratios

_ALIASES = {"antecedent_support": "coverage"}
_SHARES = ("support", "coverage", "confidence", "consequent_support")
_UNKNOWN = ("", "na", "nan", "n/a", "null", "none", "<na>")
_SLACK = 1e-11  # what printing a ratio to 15 digits and dividing by it may lose, with room to spare


def measure_name(column: str) -> str | None:
    """kbr's name for the measure in a column, if it is one."""
    name = "_".join(column.lower().split())
    name = _ALIASES.get(name, name)
    return name if name in MEASURES else None


def parse_measure(name: str, column: pa.Array) -> Ratios:
    """A column of numbers, or of numbers as programs and spreadsheets print them."""
    if pa.types.is_nested(column.type):
        raise MalformedError(f"the column {name} must hold numbers.")
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        values = column.to_numpy(zero_copy_only=False).astype(np.float64)
    else:
        texts, cells = distinct(column)
        values = _numbers(texts, name)[cells]
    if (wrong := np.flatnonzero(_impossible(name, values))).size:
        wanted = "a whole number" if name == "count" else "a number" + " from 0 to 1" * (name in _SHARES)
        raise MalformedError(
            f"the {name} of rule {wrong[0] + 1:,} is {column[wrong[0]].as_py()!r}, not {wanted}."
        )
    return values


def _numbers(texts: pa.Array, name: str) -> Ratios:
    if name != "count":  # in which 1.000 is a thousand
        with suppress(pa.ArrowInvalid):
            return texts.cast(pa.float64()).to_numpy()
    return np.array([_number(text, name) for text in texts.to_pylist()], np.float64)


def _number(text: str, name: str) -> float:
    """Minus infinity, which no measure takes, for text that is no number."""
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
    """Each count that the measures fix as a whole number for every rule. Rounded measures fix none."""
    unknown = np.full(size, np.nan)
    count, support, coverage, confidence, lift, share_of_y = (
        printed.get(name, unknown)
        for name in ("count", "support", "coverage", "confidence", "lift", "consequent_support")
    )

    def whole(*candidates: Ratios) -> Ratios:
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
        return Contingency(
            xy, whole(coverage * n, xy / confidence), whole(share_of_y * n, confidence * n / lift), n
        )


def counts_of_sets(rules: RuleTable, counts: Contingency) -> Counts | None:
    """The count of each set, given those of X ∪ Y, X and Y. None if the rules contradict each other."""
    known = np.full(len(rules.sets), -1, np.int64)
    facts = [(np.zeros(1, np.int32), np.array([counts.n]))]
    facts += zip((rules.union, rules.antecedent, rules.consequent), counts[:3], strict=True)
    facts = [(sets[is_known], values[is_known]) for sets, values in facts if (is_known := values >= 0).any()]
    for sets, values in facts:
        known[sets] = values
    return known if facts and all((known[sets] == values).all() for sets, values in facts) else None
