"""Reading data as they were read for audits of formats 1 and 2, before columns had today's roles.

Those audits took dates, lists, texts and repeated ids for plain values, and `NA` for an item. Mined under
today's roles, the same file would give other rules, and a sound audit would seem false.
"""

from dataclasses import replace

from kbr.core.encoding import Role
from kbr.core.items import Item, fold
from kbr.io.data.answers import FILLERS
from kbr.io.data.binning import MOST_UNBINNED_VALUES
from kbr.io.data.hints import hint_of
from kbr.io.data.roles import LEADING_ZEROS
from kbr.io.data.summaries import ColumnSummary, summarize_columns
from kbr.run import Run

_FEWEST_ROWS_OF_AN_ID = 5


def as_formerly_read(run: Run) -> Run:
    """The run with the options under which its table gives the items that it gave then."""
    data, reading = run.data, run.options.reading
    if data is None or data.reading.encoding is None or data.reading.layout != "table":
        return run
    columns = summarize_columns(data)
    said = {fold(name) for name in (*reading.no_cut, *(cut.partition("=")[0] for cut in reading.cut))}
    roles = {column.name: role for column in columns if (role := _former_role(column, data.size, said))}
    numbers = [column for column in columns if roles.get(column.name, column.role) == "number"]
    # A column on the left of a `*` law was binned like any other.
    cuts = [c.name for c in numbers if c.items > MOST_UNBINNED_VALUES and fold(c.name) not in said]
    # A filler stays an item if it is asked for.
    valued = [
        column.name for column in columns if roles.get(column.name, column.role) in ("number", "category")
    ]
    fillers = {Item(name, filler) for name in valued for filler in FILLERS}
    given = [f"{name}={role}" for name, role in roles.items()]
    former = replace(reading, layout="table", columns=given, cut=[*reading.cut, *cuts])
    return replace(run.using(former), asked=run.asked | fillers)


def _former_role(column: ColumnSummary, rows: int, said: set[str]) -> Role | None:
    """The role that reads a column as it was read then, or None if today's does."""
    if column.role in ("date", "list", "text", "unit"):
        filled = rows - (column.blanks or 0)
        is_unique = column.distinct == filled and 10 * filled >= 9 * rows and rows >= _FEWEST_ROWS_OF_AN_ID
        if is_unique and fold(column.name) not in said:
            return "id"
    elif column.role != "category" or not hint_of(column.name).is_id:
        return None
    # Only a name such as `StoreID`, or a leading zero, made whole numbers codes.
    are_amounts = all(text.isdecimal() and not text.startswith("0") for text in column.examples)
    is_code = hint_of(column.name).is_key or column.reason == LEADING_ZEROS.reason
    return "number" if column.examples and are_amounts and not is_code else "category"
