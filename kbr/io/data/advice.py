"""What the roles of a table's columns give cause to say or to ask."""

import re
from collections.abc import Iterator, Mapping, Sequence
from math import prod

import numpy as np

from kbr.core.encoding import VALUE_ROLES, Role, values_in
from kbr.core.intervals import extent
from kbr.core.items import Item
from kbr.io.data.answers import FILLERS, answer_of
from kbr.io.data.headers import unique_names
from kbr.io.data.layouts import TableShape
from kbr.io.data.long import finer_key
from kbr.io.data.profiles import MANY, ColumnProfile, TableProfile
from kbr.io.data.roles import Assignment, rival_spellings
from kbr.messages.errors import OptionError
from kbr.messages.questions import AmbiguityError, Choice, format_options
from kbr.messages.text import listed

_LIKELY_VERSION = re.compile(r"\d+[.,][1-4]0+")  # Few things reach a 50th release; many prices end in .50.
_VERSION_NAME = re.compile("version|release|build|section|chapter|icd|code", re.IGNORECASE)


def ask_about_dates(column: ColumnProfile, assignment: Assignment) -> None:
    """Ask if the day or the month comes first, where that is in doubt and the user needs the dates."""
    binning = column.table.binning
    intervals = map(extent, values_in(column.name, binning.ranges | binning.exact | binning.items))
    is_ranged = assignment.role == "category" and any(each and each.of_dates for each in intervals)
    if (assignment.role == "date" or is_ranged) and len(column.date_orders) > 1:
        choices = [Choice(f"dates are {o.replace('-', ' ')}", {"date_order": o}) for o in column.date_orders]
        finding = f"In {column.table.source}, {column.name} has dates such as {column.sample[0]}."
        raise AmbiguityError(finding, choices)
    is_told = column.name in column.table.options.named_as("date")
    if is_told and column.sample and not column.date_orders:
        raise OptionError(f"The column {column.name!r} holds no dates that kbr can read: {column.sample[0]}.")


def ask_about_versions(column: ColumnProfile, assignment: Assignment) -> None:
    """Ask whether 3.1 and 3.10 are one number, if a column has both and they may be versions."""
    options = column.table.options
    if assignment.role != "number" or column.form != "number" or options.decimal:
        return
    for short, long in rival_spellings(column):
        if _VERSION_NAME.search(column.name) or _LIKELY_VERSION.fullmatch(long):
            choices = [
                Choice("they are different codes", options.with_role(column.name, "category")),
                Choice("they are one number", options.with_role(column.name, "number")),
            ]
            finding = f"In {column.table.source}, {column.name} holds both {short} and {long}."
            raise AmbiguityError(finding, choices)


def advice_on(
    table: TableProfile,
    shape: TableShape,
    assignments: Mapping[ColumnProfile, Assignment],
    given: Mapping[ColumnProfile, Assignment],
) -> Iterator[str]:
    """The notes on what kbr guessed, each with the option that says otherwise."""

    def having(*roles: Role) -> list[ColumnProfile]:
        return [column for column, assignment in assignments.items() if assignment.role in roles]

    guessed = {column: assignment for column, assignment in assignments.items() if column not in given}
    names = unique_names(table.names)
    if renamed := [names[c.place] for c in having(*VALUE_ROLES) if names[c.place] != c.name]:
        yield f"Renamed columns that repeat an earlier name: {listed(renamed)}."
    if shape.layout == "long":
        yield from _on_lines(shape, [column for column in guessed if column in having("ignore", "unit")])
    if shape.layout == "baskets":
        yield from _on_fillers(shape.items)
    if shape.layout == "table":
        yield from _on_guesses(guessed)
        if not having("weight"):
            yield from _on_counts(having("number"))
        if not table.options.layout:
            yield from _on_absences(having(*VALUE_ROLES))
    for column in having("sampling-weight"):
        yield f"{column.name} weights the rates of findings. The counts of rules are of rows."


def _on_lines(shape: TableShape, unused: Sequence[ColumnProfile]) -> Iterator[str]:
    """Notes on `unused` columns of the long layout that may split the baskets, or mark returns."""
    if finer := [column.name for column in finer_key(shape.key, unused)]:
        option = format_options({"id_column": finer})
        yield f"A basket holds all lines of a {shape.key[0].name}. Add {option} to split it."
    if not shape.quantity:
        for column in filter(_has_some_negatives, unused):
            option = format_options({"quantity_column": column.name})
            yield f"{column.name} has negative values. If those are returns, say {option}."


def _has_some_negatives(column: ColumnProfile) -> bool:
    """Whether some rows, but under half, have a negative number."""
    if column.form not in ("whole", "number"):
        return False
    values, counts = column.filled.values, column.filled.counts
    is_negative = np.array([value.startswith("-") for value in values])
    return bool(0 < 2 * counts[is_negative].sum() < counts.sum())


def _on_fillers(slots: Sequence[ColumnProfile]) -> Iterator[str]:
    """Notes on items such as `NA`, which may only pad the baskets."""
    values = {value for column in slots for value in column.column.values}
    for filler in sorted((values & FILLERS) - slots[0].table.options.absent):
        yield f"{filler} is an item. If it marks an empty cell, say {format_options({'missing': filler})}."


def _on_guesses(guessed: Mapping[ColumnProfile, Assignment]) -> Iterator[str]:
    """Notes on the columns of a table that were left out, split into lists or not binned."""
    names: dict[Role, list[str]] = {"id": [], "unit": [], "text": [], "list": []}
    for column, assignment in guessed.items():
        names.get(assignment.role, []).append(column.name)
        if column.value_count <= MANY or assignment.role != "category":
            continue
        if assignment.is_surprising:
            option = format_options({"columns": f"{column.name}=number"})
            remedy = f" {option} would bin it." if all(map(str.isdecimal, column.sample)) else ""
            yield f"Kept {column.name} as a category, since {assignment.reason}.{remedy}"
        elif column.form == "date" and len(column.date_orders) > 1:
            yield f"Kept {column.name} as a category, since {assignment.reason}. Say --date-order."
    if names["id"]:
        yield f"Left out {listed(names['id'])}, in which no value repeats. --no-cut keeps a column."
    if names["unit"]:
        yield f"Made no items of {listed(names['unit'])}, which groups the rows. --no-cut keeps a column."
    if names["text"]:
        yield f"Left out {listed(names['text'])} as free text. --no-cut keeps a column."
    if names["list"]:
        yield f"Split the cells of {listed(names['list'])} into their values."


def _on_counts(numbers: Sequence[ColumnProfile]) -> Iterator[str]:
    """Notes on columns that seem to say how many rows each row stands for."""
    for column in numbers:
        if column.form == "whole" and (column.hint.subject == "weight" or _counts_the_rest(column)):
            option = format_options({"weight_column": column.name})
            yield f"Each row counts once. If {column.name} says how many it stands for, say {option}."


def _counts_the_rest(column: ColumnProfile) -> bool:
    """Whether the other columns are words that meet once in every way, as in a table of frequencies."""
    others = [other for other in column.table.columns if other is not column]
    if len(others) < 2 or not all(other.form in ("word", "answer") for other in others):
        return False
    combinations = set(zip(*(other.head for other in others), strict=True))
    return prod(len(other.sample) for other in others) == column.table.cells.size == len(combinations)


def _on_absences(columns: Sequence[ColumnProfile]) -> Iterator[str]:
    """A note on a table that would be one-hot but for its words, its counts or a stray cell."""
    not_binary = [column.name for column in columns if not column.is_binary]
    if len(columns) < 2 or not not_binary or any(column.is_named for column in columns):
        return
    if all(column.form in ("answer", "empty") or _holds_counts(column) for column in columns):
        absences = (Item(c.name, value) for c in columns for value in c.sample if answer_of(value) is False)
        if absence := next(absences, None):
            yield f"Absences such as {absence} are items too. To leave them out, say --layout onehot."
    elif 2 * len(not_binary) < len(columns):
        strays = listed(not_binary)
        yield f"Zeros are items too, as not every column is 0/1: {strays}. --ignore drops a column."


def _holds_counts(column: ColumnProfile) -> bool:
    return column.form == "whole" and min(map(float, column.sample)) == 0
