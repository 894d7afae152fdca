"""The panel "Columns": the role that each column has and why, and the roles that the reader can give it."""

from kbr.core.encoding import Role
from kbr.io.data.summaries import ColumnSummary, summarize_columns
from kbr.messages.text import counted
from kbr.render.report.packing import Json
from kbr.run import Run
from kbr.server.wording import naming_controls

ROLE_TITLES: dict[Role, str] = {
    "category": "Categories",
    "number": "Numbers",
    "date": "Dates",
    "list": "Several values in a cell",
    "id": "Id of the row or basket",
    "unit": "Customer or case",
    "text": "Free text, left out",
    "ignore": "Left out",
    "item": "Items of a basket",
    "quantity": "Quantity bought",
    "weight": "Count of rows",
    "sampling-weight": "Sampling weight",
    "time": "Time of an event",
}


def columns_panel(run: Run) -> Json:
    summaries = [] if run.data is None else summarize_columns(run.data)
    columns = [
        {
            "name": each.name,
            "role": each.role,
            "reason": _reason(each),
            "figures": _figures(each),
        }
        for each in summaries
    ]
    return {"columns": columns, "roles": list(ROLE_TITLES.items())}


def _reason(summary: ColumnSummary) -> str:
    """Why a column has its role. A reason that opens with a flag says that the user gave the role."""
    return "you chose it" if summary.reason.startswith("--") else naming_controls(summary.reason)


def _figures(summary: ColumnSummary) -> str:
    """A column in a few words, such as `3 values, 12 blanks: basic, plus, pro`."""
    if summary.distinct is None:
        return ""
    counts = counted(summary.distinct, "value")
    if summary.blanks:
        counts += f", {counted(summary.blanks, 'blank')}"
    return f"{counts}: {', '.join(summary.examples)}" if summary.examples else counts
