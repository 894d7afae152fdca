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
    cells = [[name, *map(_cell, values)] for name, values in columns.items()]
    is_text = [any(isinstance(value, str) for value in values) for values in columns.values()]
    return aligned(zip(*cells, strict=True), [place for place, text in enumerate(is_text) if not text])


def rule_columns(rules: RuleTable, extra_measure: str | None = None) -> dict[str, list[Any]]:
    known = {name: column.to_pylist() for name, column in measure_columns(rules).items()}
    columns = {name: known[name] for name in USUAL_MEASURES}
    if extra_measure and extra_measure not in columns:
        columns[extra_measure] = rules.measure(extra_measure).tolist()
    if rules.annotations:
        columns["note"] = [
            _note({name: values[row] for name, values in known.items()}) for row in range(len(rules))
        ]
    columns = {name: values for name, values in columns.items() if any(value is not None for value in values)}
    return columns | {"rule": rule_texts(rules).to_pylist()}


def _note(verdict: Mapping[str, Any]) -> str | None:
    notes = [
        verdict["safeguard"] if verdict["status"] == "spared" else None,
        verdict.get("reduced_by") or ("pruned" if verdict["status"] == "pruned" else None),
        "no proof" if verdict["redundant"] and verdict["core"] is None else None,
        "surprise" if verdict["surprise"] else None,
        "core" if verdict.get("added") else None,
    ]
    return ", ".join(filter(None, notes)) or None


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
