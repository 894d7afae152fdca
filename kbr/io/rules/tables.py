"""Rules that are the rows of a table: kbr's own, mlxtend's and arules'."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.io.rules.assembly import RawRules
from kbr.io.rules.cells import ParsedSides, parse_sides
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.figures import measure_name, parse_measure
from kbr.io.rules.itemsets import ITEM_SET_NAMES, rules_of_itemsets
from kbr.io.rules.parquet import COUNT_COLUMNS, KEY, Provenance
from kbr.io.rules.python_sets import item_of_object
from kbr.io.rules.sides import RawSides, distinct
from kbr.io.tables.parts import arrow_column
from kbr.measures.interest import Contingency
from kbr.runtime.arrays import Flags

if TYPE_CHECKING:
    import pandas as pd

SIDE_NAMES = (
    ("antecedent", "consequent"),
    ("antecedents", "consequents"),
    ("antecedants", "consequents"),  # mlxtend before 0.13
    ("lhs", "rhs"),
    ("rules",),
    ("rule",),
    *((name,) for name in ITEM_SET_NAMES),
)
_SET = re.compile(r"\s*(?:\[.*\]|\{.*\}|frozenset\(.*\))\s*", re.DOTALL | re.IGNORECASE)
_ARROW = "\\}[ \t\xa0]*[=-]>[ \t\xa0]*\\{"
_WHOLE_RULE = re.compile(rf"\s*\{{.*{_ARROW}", re.DOTALL)
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_0__")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False, "": False}


def side_columns(names: Sequence[object]) -> list[int]:
    """Where a header has the antecedent and the consequent, or the whole rule. Empty if it has neither."""
    folded = [str(name).strip().lower() for name in names]
    sides = next((sides for sides in SIDE_NAMES if set(sides) <= set(folded)), ())
    return list(map(folded.index, sides))


def is_rule_table(names: Sequence[object], first_row: Sequence[object] | None) -> bool:
    """Whether a table with this header and first row holds rules or item sets, and not data.

    Data may well have a column called `rule` or `antecedent`, so the table must also have a measure, or a
    first cell that looks like a set or a rule.
    """
    places = side_columns(names)
    if not places:
        return False
    measures = {"support", "confidence", "lift"}.intersection(measure_name(str(name)) for name in names)
    are_itemsets = _are_itemsets(names, places)
    if are_itemsets and "support" not in measures:
        return False
    if first_row is None or len(first_row) <= max(places):
        return bool(measures)
    cell = first_row[places[-1]]
    is_set = bool(_SET.fullmatch(cell)) if isinstance(cell, str) else isinstance(cell, Iterable)
    if are_itemsets:
        return is_set
    if len(places) == 1:
        return len(measures) > 1 or (isinstance(cell, str) and bool(_WHOLE_RULE.match(cell)))
    return bool(measures) or is_set


def _are_itemsets(names: Sequence[object], places: Sequence[int]) -> bool:
    """Whether the columns at `places`, as `side_columns` found them, are one column of item sets."""
    return len(places) == 1 and str(names[places[0]]).strip().lower() in ITEM_SET_NAMES


def read_table(table: pa.Table) -> RawRules:
    """The rules of an Arrow table, or those that follow from its item sets."""
    places = _required_sides(table.column_names)
    if _are_itemsets(table.column_names, places):
        return rules_of_itemsets(table, places[0])
    if len(places) == 2:
        left, right = map(table.column, places)
    else:
        left, right = _split_at_arrow(table.column(places[0]))
    others = [
        (name, table.column(place).combine_chunks())
        for place, name in enumerate(table.column_names)
        if place not in places
    ]
    raw = _with_columns(parse_sides(left, right, table.column_names), others)
    metadata = (table.schema.metadata or {}).get(KEY.encode())
    return _with_counts(raw, Provenance.loads(metadata) if metadata else None)


def read_frame(frame: "pd.DataFrame") -> RawRules:
    """The rules of a DataFrame. It is kept, so that `to_mlxtend` can give back the user's own rows."""
    frame = frame.copy()  # The user may go on to sort or change her own.
    places = _required_sides(list(frame.columns))
    names = list(map(str, frame.columns))
    columns = [frame.iloc[:, place] for place in range(len(names))]
    first_consequent = next(iter(columns[places[-1]]), None)
    # Arrow cannot hold mlxtend's frozensets. Every other frame is read as a table.
    if len(places) == 1 or isinstance(first_consequent, str) or names[places[0]] == "antecedent":
        raw = read_table(pa.Table.from_arrays(list(map(arrow_column, columns)), names))
        return raw if _are_itemsets(names, places) else replace(raw, frame=frame)
    left, right = (list(map(_as_frozenset, columns[place].tolist())) for place in places)
    parsed = ParsedSides("mlxtend", RawSides.of_objects(left, right, item_of_object))
    others = [(name, arrow_column(columns[place])) for place, name in enumerate(names) if place not in places]
    return replace(_with_columns(parsed, others), frame=frame)


def _required_sides(names: Sequence[object]) -> list[int]:
    if not (places := side_columns(names)):
        raise MalformedError(
            "it has no columns of rules. Name them antecedent and consequent, antecedents and consequents, "
            "or LHS and RHS; or have one called rules, with cells such as {a,b} => {c}."
        )
    return places


def _split_at_arrow(rules: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    """Split a column of rules such as `{a,b} => {c}` into one of `{a,b}` and one of `{c}`."""
    if pa.types.is_nested(rules.type):
        raise MalformedError("its rules must be text such as {a,b} => {c}.")
    halves = pc.split_pattern_regex(rules.cast(pa.string()).fill_null(""), _ARROW)
    if (wrong := np.flatnonzero(pc.list_value_length(halves).to_numpy() != 2)).size:
        raise MalformedError(
            f"rule {wrong[0] + 1:,} is {rules[wrong[0]].as_py() or ''!r}, not like {{a,b}} => {{c}}."
        )
    left, right = (pc.list_element(halves, half) for half in (0, 1))
    return [pc.binary_join_element_wise(left, "}", ""), pc.binary_join_element_wise("{", right, "")]


def _with_columns(parsed: ParsedSides, others: list[tuple[str, pa.Array]]) -> RawRules:
    """Raw rules from their sides and the table's other columns, each of which gets a name of its own."""
    columns: dict[str, pa.Array] = {}
    negated = None
    for heading, column in others:
        name = heading.strip()
        if name.lower() == "negated":
            negated = _parse_negated(column)
            continue
        if _UNNAMED.fullmatch(name):
            if column.null_count == len(column):
                continue
            name = "index"
        while name in columns:
            name += "_"
        columns[name] = column
    return RawRules(parsed.maker, parsed.sides, columns, negated=negated, notes=parsed.notes)


def _with_counts(raw: RawRules, provenance: Provenance | None) -> RawRules:
    """Add the metadata and the columns of counts that kbr's Parquet files have.

    If another tool dropped the metadata, the counts are left to be recovered from the measures.
    """
    raw = replace(raw, provenance=provenance, rows=provenance.rows if provenance else None)
    if not set(COUNT_COLUMNS) <= set(raw.columns):
        return raw
    x, y, xy = (parse_measure("count", raw.columns[name]) for name in COUNT_COLUMNS)
    columns = {name: column for name, column in raw.columns.items() if name not in COUNT_COLUMNS}
    counts = Contingency(xy, x, y, raw.rows or np.nan) if provenance else None
    return replace(raw, columns=columns, counts=counts)


def _parse_negated(column: pa.Array) -> Flags:
    """The truth values of the column `negated`, however they are spelled. An empty cell is false."""
    if pa.types.is_nested(column.type):
        raise MalformedError("the column negated must be true or false, not 'a list'.")
    texts, cells = distinct(column)
    words = [text.strip().lower() for text in texts.to_pylist()]
    if unknown := set(words) - set(_TRUTHS):
        raise MalformedError(f"the column negated must be true or false, not {min(unknown)!r}.")
    return np.array([_TRUTHS[word] for word in words], np.bool_)[cells]


def _as_frozenset(cell: Any) -> frozenset[Any]:
    try:
        return frozenset([cell] if isinstance(cell, str) else cell)
    except TypeError:
        raise MalformedError(f"{cell!r} stands where a set of items should.") from None
