"""The user's own rows behind a rule, to look at in the page or to download."""

import io
from typing import Literal

from kbr.api.rows import RowList
from kbr.core.items import format_items, format_rule
from kbr.knowledge.reading import parse_template
from kbr.messages.text import counted
from kbr.render.report.packing import Json
from kbr.run import Run

# All rows that meet a rule's conditions, or those of them that have its conclusion, or that do not.
RowChoice = Literal["group", "holding", "breaking"]

_MOST_SHOWN = 50


def rows_behind(run: Run, rule: str, which: RowChoice) -> RowList:
    """The chosen rows of a rule. A `not` in it is ignored, so "holding" means having the outcome."""
    asked = parse_template(rule)
    if which == "group":
        conditions = format_items(asked.left)
        return RowList(run, f"{conditions} ~ {conditions}")
    return RowList(run, format_rule(asked.left, asked.right), broken=which == "breaking")


def as_table(rows: RowList) -> Json:
    """The first rows as text, under a caption that counts them all."""
    columns = rows.columns(_MOST_SHOWN)
    cells = [
        ["" if cell is None else str(cell) for cell in row] for row in zip(*columns.values(), strict=True)
    ]
    caption = counted(len(rows), "row")
    if len(rows) > _MOST_SHOWN:
        caption += f", of which these are the first {_MOST_SHOWN}"
    return {"caption": caption, "header": list(columns), "rows": cells}


def as_csv(rows: RowList) -> str:
    stream = io.BytesIO()
    rows.write(stream, "csv")
    return stream.getvalue().decode()
