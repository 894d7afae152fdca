"""Tables as text. The long text comes last and is never cut, so that it can be copied."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from kbr.core.rules import RuleTable
from kbr.io.columns import measure_columns, rule_texts
from kbr.measures.interest import USUAL_MEASURES
from kbr.messages.text import aligned


def table_lines(columns: Mapping[str, Sequence[Any]]) -> list[str]:
    """The header, and a line for each row. Numbers align right, and text left."""
    cells = [[name, *map(_format_cell, values)] for name, values in columns.items()]
    numeric_places = [
        place
        for place, values in enumerate(columns.values())
        if not any(isinstance(value, str) for value in values)
    ]
    return aligned(zip(*cells, strict=True), numeric_places)


def rule_columns(rules: RuleTable, extra_measure: str | None = None) -> dict[str, list[Any]]:
    """The columns that a terminal shows of some rules: their measures, a note on each verdict, and the rule.

    A column that is empty for every rule is left out.
    """
    fields = {name: column.to_pylist() for name, column in measure_columns(rules).items()}
    columns = {name: fields[name] for name in USUAL_MEASURES}
    if extra_measure and extra_measure not in columns:
        columns[extra_measure] = rules.measure(extra_measure).tolist()
    if rules.annotations:
        records = ({name: values[row] for name, values in fields.items()} for row in range(len(rules)))
        columns["note"] = list(map(_note_on_verdict, records))
    filled = {name: values for name, values in columns.items() if any(value is not None for value in values)}
    return filled | {"rule": rule_texts(rules).to_pylist()}


def _note_on_verdict(record: Mapping[str, Any]) -> str | None:
    """A few words on what became of a rule, or None for one that was simply kept."""
    notes = []
    if record["status"] == "spared":
        notes.append(record["safeguard"])
    if record.get("reduced_by"):
        notes.append(record["reduced_by"])
    elif record["status"] == "pruned":
        notes.append("pruned")
    if record["redundant"] and record["core"] is None:
        notes.append("no proof")
    if record["surprise"]:
        notes.append("surprise")
    if record.get("added"):
        notes.append("core")
    return ", ".join(filter(None, notes)) or None


def _format_cell(value: Any) -> str:
    """A value as text. A fraction has three decimals, or two significant digits if it is smaller."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return str(value)
