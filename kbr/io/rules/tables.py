"""Rules that are the rows of a table: kbr's own, mlxtend's and arules'."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.io.rules.assembly import Draft
from kbr.io.rules.cells import Parsed, item_of_object, parse_sides
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.figures import measure_name, parse_measure
from kbr.io.rules.itemsets import ITEM_SET_NAMES, rules_of_itemsets
from kbr.io.rules.parquet import COUNT_COLUMNS, KEY, Provenance
from kbr.io.rules.sides import Sides, distinct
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
    """Data may well have a column called `rule` or `antecedent`, so a name alone is not enough."""
    places = side_columns(names)
    measured = {"support", "confidence", "lift"}.intersection(measure_name(str(name)) for name in names)
    if _are_itemsets(names, places) and "support" not in measured:
        return False
    if not places or first_row is None or len(first_row) <= max(places):
        return bool(places and measured)
    cell = first_row[places[-1]]
    is_set = bool(_SET.fullmatch(cell)) if isinstance(cell, str) else isinstance(cell, Iterable)
    if _are_itemsets(names, places):
        return is_set
    if len(places) == 1:
        return len(measured) > 1 or (isinstance(cell, str) and bool(_WHOLE_RULE.match(cell)))
    return bool(measured) or is_set


def _are_itemsets(names: Sequence[object], places: Sequence[int]) -> bool:
    return len(places) == 1 and str(names[places[0]]).strip().lower() in ITEM_SET_NAMES


def read_table(table: pa.Table) -> Draft:
    places = _required_sides(table.column_names)
    if _are_itemsets(table.column_names, places):
        return rules_of_itemsets(table, places[0])
    sides = (
        [table.column(place) for place in places] if len(places) == 2 else _halves(table.column(places[0]))
    )
    parsed = parse_sides(sides[0], sides[1], table.column_names)
    others = [place for place in range(table.num_columns) if place not in places]
    draft = _draft(
        parsed, [(table.column_names[place], table.column(place).combine_chunks()) for place in others]
    )
    metadata = (table.schema.metadata or {}).get(KEY.encode())
    return _with_counts(draft, Provenance.loads(metadata) if metadata else None)


def read_frame(frame: "pd.DataFrame") -> Draft:
    frame = frame.copy()  # the user may go on to sort or change her own
    places = _required_sides(list(frame.columns))
    columns = [(str(name), frame.iloc[:, place]) for place, name in enumerate(frame.columns)]
    cells = [columns[place][1] for place in places]
    first = next(iter(cells[-1]), None)
    if len(places) == 1 or isinstance(first, str) or columns[places[0]][0] == "antecedent":
        table = pa.Table.from_arrays(
            [arrow_column(series) for _, series in columns], [name for name, _ in columns]
        )
        return replace(read_table(table), frame=None if _are_itemsets(table.column_names, places) else frame)
    left, right = (
        [cell if type(cell) is frozenset else _hashable(cell) for cell in side.tolist()] for side in cells
    )
    others = [
        (name, arrow_column(series)) for place, (name, series) in enumerate(columns) if place not in places
    ]
    return replace(
        _draft(Parsed("mlxtend", Sides.of_objects(left, right, item_of_object)), others), frame=frame
    )


def _required_sides(names: Sequence[object]) -> list[int]:
    if not (places := side_columns(names)):
        raise MalformedError(
            "it has no columns of rules. Name them antecedent and consequent, antecedents and consequents, "
            "or LHS and RHS; or have one called rules, with cells such as {a,b} => {c}."
        )
    return places


def _halves(rules: pa.ChunkedArray) -> list[pa.ChunkedArray]:
    """`{a,b} => {c}` as `{a,b}` and `{c}`."""
    if pa.types.is_nested(rules.type):
        raise MalformedError("its rules must be text such as {a,b} => {c}.")
    halves = pc.split_pattern_regex(rules.cast(pa.string()).fill_null(""), _ARROW)
    if (wrong := np.flatnonzero(pc.list_value_length(halves).to_numpy() != 2)).size:
        raise MalformedError(
            f"rule {wrong[0] + 1:,} is {rules[wrong[0]].as_py() or ''!r}, not like {{a,b}} => {{c}}."
        )
    left, right = (pc.list_element(halves, half) for half in (0, 1))
    return [pc.binary_join_element_wise(left, "}", ""), pc.binary_join_element_wise("{", right, "")]


def _draft(parsed: Parsed, others: list[tuple[str, pa.Array]]) -> Draft:
    columns: dict[str, pa.Array] = {}
    negated = None
    for heading, column in others:
        name = heading.strip()
        if name.lower() == "negated":
            negated = _truths(column)
        elif not (unnamed := _UNNAMED.fullmatch(name)) or column.null_count < len(column):
            name = "index" if unnamed else name
            while name in columns:
                name += "_"
            columns[name] = column
    return Draft(parsed.maker, parsed.sides, columns, negated=negated, notes=parsed.notes)


def _with_counts(draft: Draft, provenance: Provenance | None) -> Draft:
    """With what kbr's Parquet adds. If a tool dropped the metadata, the measures imply the counts."""
    draft = replace(draft, provenance=provenance, rows=provenance.rows if provenance else None)
    if not set(COUNT_COLUMNS) <= set(draft.columns):
        return draft
    x, y, xy = (parse_measure("count", draft.columns[name]) for name in COUNT_COLUMNS)
    columns = {name: column for name, column in draft.columns.items() if name not in COUNT_COLUMNS}
    counts = Contingency(xy, x, y, draft.rows or np.nan) if provenance else None
    return replace(draft, columns=columns, counts=counts)


def _truths(column: pa.Array) -> Flags:
    texts, cells = distinct(column) if not pa.types.is_nested(column.type) else (pa.array(["a list"]), [0])
    words = [text.strip().lower() for text in texts.to_pylist()]
    for word in set(words) - set(_TRUTHS):
        raise MalformedError(f"the column negated must be true or false, not {word!r}.")
    return np.array([_TRUTHS[word] for word in words], np.bool_)[cells]


def _hashable(cell: Any) -> frozenset[Any]:
    try:
        return frozenset([cell] if isinstance(cell, str) else cell)
    except TypeError:
        raise MalformedError(f"{cell!r} stands where a set of items should.") from None
