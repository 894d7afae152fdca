"""What a check of the data found, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from kbr.applying.acceptance import Acceptance
from kbr.applying.checking import CheckedData
from kbr.messages.text import aligned, counted, listed

_LONGEST_CELL = 40
_LONGEST_STATEMENT = 90
_MOST_STATEMENTS_FOR_A_CELL = 2


def breach_columns(rows: pa.Table) -> dict[str, list[Any]]:
    """A line for each wrong cell of some rows, which start with `row` and end with `breaches`."""
    statements_of: dict[tuple[str, ...], list[str]] = {}
    for row, breaches in zip(rows.column(0).to_pylist(), rows.columns[-1].to_pylist(), strict=True):
        for breach in breaches:
            found, expected = _told_apart(breach["found"] or "", breach["expected"] or "")
            cell = (
                str(row),
                breach["column"] or "",
                found + (" (new)" if breach["unseen"] else ""),
                expected,
            )
            labels = statements_of.setdefault(cell, [])
            if breach["statement"] not in labels:
                labels.append(breach["statement"])
    names = "row", "column", "found", "expected"
    columns: dict[str, list[Any]] = {
        name: [cell[at] for cell in statements_of] for at, name in enumerate(names)
    }
    return columns | {
        "breaks": [listed(labels, _MOST_STATEMENTS_FOR_A_CELL) for labels in statements_of.values()]
    }


def check_lines(checked: CheckedData, acceptance: Acceptance) -> Iterator[str]:
    """The total, a count for each statement, the highest first, and why the check fails if it does."""
    found = checked.found
    yield f"{found.weights.sum():,} of {counted(found.data.size, 'row')} break a statement"
    totals, table = found.totals, []
    for place in np.argsort(-totals, kind="stable").tolist():
        statement = found.statements[place]
        text = _shortened(str(statement), _LONGEST_STATEMENT)
        remark = "" if checked.tested[place] or totals[place] else "  (no row to test)"
        table.append((f"{totals[place]:,}", statement.label, text + remark))
    yield from (f"  {line}" for line in aligned(table, right=[0]))
    yield from _verdict_lines(acceptance)


def _verdict_lines(acceptance: Acceptance) -> Iterator[str]:
    if acceptance.empty_columns:
        yield f"The check fails: no row has a value in {listed(acceptance.empty_columns)}."
    elif acceptance.tested_nothing:
        yield "The check fails: no statement had a row to test."
    if acceptance.unmeasured:
        labels = listed([statement.label for statement in acceptance.unmeasured])
        yield f"The check fails: the data lack a column or an item of {labels}."
    if acceptance.is_over_limit:
        yield f"The check fails: that is more than --fail-above {acceptance.limit}."
    if acceptance.passed and acceptance.limit is not None:
        yield f"The check passes: that is within --fail-above {acceptance.limit}."


def _told_apart(found: str, expected: str) -> tuple[str, str]:
    """Two cells, shortened so that the place at which they first differ still shows."""
    are_alike = list(map(str.__eq__, found, expected))
    shared = [*are_alike, False].index(False)
    if max(len(found), len(expected)) > _LONGEST_CELL and shared > _LONGEST_CELL // 2:
        start = shared - _LONGEST_CELL // 4
        found, expected = f"...{found[start:]}", f"...{expected[start:]}"
    return _shortened(found, _LONGEST_CELL), _shortened(expected, _LONGEST_CELL)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
