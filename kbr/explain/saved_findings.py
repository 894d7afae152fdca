"""Holding saved findings against the rows of the data, and against the findings of a fresh search."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from kbr.core.items import Item
from kbr.core.rules import Rule, RuleTable
from kbr.discovery.table import FeatureTable
from kbr.runtime.arrays import Flags, Ratios

# The columns that follow from the rows alone, whichever search found the rule.
COUNTED_COLUMNS = ("count", "support", "confidence", "lift", "mean", "exact")

_TOLERANCE = 1e-4  # Files keep six digits of most figures.
# A statement is cited by its file and line, and the auditor's copy of that file may have another name.
_CITATION = re.compile(r" \([^()]*:\d+\)")


class SavedFinding(NamedTuple):
    """One row of a table of findings."""

    rule: Rule
    cells: dict[str, Any]  # by the name of the column; a blank is None

    @classmethod
    def each_in(cls, findings: RuleTable) -> list["SavedFinding"]:
        assert findings.imported is not None
        rows = findings.imported.columns.take(pa.array(findings.imported.rows)).to_pylist()
        return list(map(cls, findings.rules(), rows))


def miscounts(finding: SavedFinding, table: FeatureTable, may_count_blanks: bool) -> list[str]:
    """How the counted columns of a finding differ from the rows of the data.

    Rows in which the outcome is blank are left out. With `may_count_blanks`, they may instead have been
    counted as rows without the outcome, as in files of Parquet format 2.
    """
    rule = finding.rule
    (outcome,) = rule.consequent
    values = table.outcome_values(outcome)
    lacked = [item for item in rule.antecedent if table.holding(item) is None]
    if values is None or lacked:
        return [f"{rule} names {lacked[0] if lacked else outcome}, which the data lack."]
    holds_conditions = table.holding_all(rule.antecedent)

    def differences(outcome_values: Ratios) -> list[str]:
        figures = _counted_figures(outcome_values, holds_conditions, outcome, rule.negated)
        if table.data.sampling_weights is not None:  # The other figures are weighted.
            figures = {"count": figures["count"]}
        return list(cell_differences(finding, figures, "in the data"))

    found = differences(values)
    if found and may_count_blanks and not differences(np.nan_to_num(values)):
        return []
    return found


def cell_differences(finding: SavedFinding, true_cells: dict[str, Any], where: str) -> Iterator[str]:
    """A sentence on the first of a finding's cells that differs from the `true_cells`, if any does."""
    for name, true_cell in true_cells.items():
        if name in finding.cells and not _is_same_cell(finding.cells[name], true_cell):
            saved, true = _format_cell(finding.cells[name]), _format_cell(true_cell)
            yield f"{finding.rule} has the {name} {saved}, but it is {true} {where}."
            return


def _counted_figures(values: Ratios, holds_conditions: Flags, outcome: Item, negated: bool) -> dict[str, Any]:
    """The counted columns of a rule, from each row's value of its outcome, which is NaN if that is blank."""
    is_answered = ~np.isnan(values)
    inside, overall = values[holds_conditions & is_answered], values[is_answered]
    if not len(inside):
        return {"count": 0}
    if outcome.is_wildcard:
        return {"count": len(inside), "support": len(inside) / len(overall), "mean": float(inside.mean())}
    if negated:
        inside, overall = 1 - inside, 1 - overall
    count = round(inside.sum())
    return {
        "count": count,
        "support": count / len(overall),
        "confidence": count / len(inside),
        "lift": float(inside.mean() / overall.mean()) if count else 0.0,
        "exact": count == len(inside),
    }


def _is_same_cell(saved: object, true: object) -> bool:
    """Whether a saved cell says what the true one does, in whichever way its format spells that."""
    if isinstance(true, bool):
        return str(saved).lower() == str(true).lower()
    if not isinstance(true, int | float):
        return _CITATION.sub("", str(saved or "")) == _CITATION.sub("", str(true or ""))
    if saved is None:
        return not math.isfinite(true)  # JSON has no infinity.
    try:
        number = float(str(saved))
    except ValueError:
        return False
    if isinstance(true, int):
        return number == true
    return math.isclose(number, true, rel_tol=_TOLERANCE, abs_tol=1e-300)


def _format_cell(cell: object) -> str:
    if cell is None or cell == "":
        return "blank"
    return f"{cell:.6g}" if isinstance(cell, float) else repr(cell)
