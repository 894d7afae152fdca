"""Reading data as they were read for audits of formats 1 and 2, before columns had today's roles.

Those audits took dates, lists, texts and repeated ids for plain values, `NA` for an item, and a sentinel such
as 999 for a number like any other. Mined under today's roles, the same file would give other rules, and a
sound audit would seem false.
"""

from dataclasses import replace

from kbr.core.encoding import Role
from kbr.core.items import Item, fold
from kbr.io.data.answers import FILLERS
from kbr.io.data.binning import MOST_UNBINNED_VALUES
from kbr.io.data.hints import hint_of
from kbr.io.data.roles import MISTYPED_AMOUNTS, NAMED_AS_CODES
from kbr.io.data.summaries import ColumnSummary, summarize_columns
from kbr.io.data.two_headers import JOINED_NOTE
from kbr.run import Run

_FEWEST_ROWS_OF_AN_ID = 5


def as_formerly_read(run: Run) -> Run:
    """The run, with reading options under which its table gives the items that an old audit names.

    Audits of formats 1 and 2 were written before columns had today's roles. Data that are not a table are
    read now as they were then, so such a run is returned as it is.
    """
    data, reading = run.data, run.options.reading
    if data is None or data.reading.encoding is None or data.reading.layout != "table":
        return run
    columns = summarize_columns(data)
    cut_names = [cut.partition("=")[0] for cut in reading.cut]
    with_cut_option = {fold(name) for name in (*reading.no_cut, *cut_names)}

    changed_roles: list[str] = []
    cuts = list(reading.cut)
    fillers: set[Item] = set()
    for column in columns:
        former_role = _former_role(column, data.size, with_cut_option)
        if former_role:
            changed_roles.append(f"{column.name}={former_role}")
        role = former_role or column.role
        # A column on the left of a `*` law was binned like any other.
        has_many_values = column.items > MOST_UNBINNED_VALUES
        if role == "number" and has_many_values and fold(column.name) not in with_cut_option:
            cuts.append(column.name)
        # A filler such as `NA` was an item. It stays one if the run asks for it.
        if role in ("number", "category"):
            fillers.update(Item(column.name, filler) for filler in FILLERS)
    former = replace(reading, layout="table", columns=changed_roles, cut=cuts)
    return replace(run.using(former), asked=run.asked | fillers, isolates_sentinels=False)


def has_renamed_columns(run: Run) -> bool:
    """Whether the columns are named by a header of two lines. No option reads them by one line, as then."""
    return run.data is not None and JOINED_NOTE in run.data.reading.notes


def _former_role(column: ColumnSummary, rows: int, with_cut_option: set[str]) -> Role | None:
    """The role that reads a column as it was read then, or None if today's does."""
    if column.reason == MISTYPED_AMOUNTS.reason:
        return "category"
    if column.role in ("date", "list", "text", "unit"):
        filled = rows - (column.blanks or 0)
        is_unique = column.distinct == filled and 10 * filled >= 9 * rows and rows >= _FEWEST_ROWS_OF_AN_ID
        if is_unique and fold(column.name) not in with_cut_option:
            return "id"
    elif column.reason != NAMED_AS_CODES.reason:
        return None
    # Only a name such as `StoreID`, or a leading zero, made whole numbers codes.
    are_amounts = all(text.isdecimal() and not text.startswith("0") for text in column.examples)
    return "number" if column.examples and are_amounts and not hint_of(column.name).is_key else "category"
