"""What the roles of a table's columns give cause to say, ask or refuse."""

import re
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from kbr.core.encoding import DataLayout, Role
from kbr.core.items import Item
from kbr.io.data.arranging import weights_of
from kbr.io.data.numbers import Convention, numbers_of
from kbr.io.data.roles import MANY, Profile, Table, answer_of, is_filler, truth_of
from kbr.messages.errors import LimitError
from kbr.messages.questions import AmbiguityError, Choice, format_options
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions

MOST_WEIGHTED_CELLS = 200_000_000

_MOST_VERSIONS = 200
_VERSION = re.compile(r"\d+(\.(0|[1-9]\d*))?")
_ENDS_IN_ZERO = re.compile(r"\d+\.[1-9]0")
_LIKELY_VERSION = re.compile(r"\d+[.,][1-4]0+")  # few things reach a 50th release; many prices end in .50
_VERSION_NAME = re.compile("version|release|build|section|chapter|icd|code", re.IGNORECASE)


def advice_on(table: Table, roles: Sequence[Role], layout: DataLayout, options: ReadOptions) -> Iterator[str]:
    def cast_as(*wanted: Role) -> list[Profile]:
        return [column for column in table.profiles if roles[column.place] in wanted]

    if layout == "long" and not cast_as("quantity"):
        for column in filter(_has_returns, cast_as("unused")):
            option = format_options({"quantity_column": column.name})
            yield f"{column.name} has negative values. If those are returns, say {option}."
    if layout == "baskets":
        fillers = sorted({value for c in cast_as("item name") for value in c.sample if is_filler(value)})
        for filler in fillers:
            option = format_options({"missing": filler})
            yield f"{filler} is an item. If it marks an empty cell, say {option}."
    if layout == "table":
        if identifiers := [column.name for column in cast_as("identifier")]:
            yield f"Left out {listed(identifiers)}, in which no value repeats. --no-cut keeps a column."
        for column in [] if cast_as("weight") else cast_as("number"):
            if column.kind == "whole" and (column.hint.subject == "weight" or _counts_the_rest(column)):
                option = format_options({"weight_column": column.name})
                yield f"Each row counts once. If {column.name} says how many it stands for, say {option}."
        if not options.layout:
            yield from _on_absences(cast_as("flag", "number", "code", "date", "category"))


def check_weights(column: Profile, width: int) -> None:
    weights = weights_of(column.column, column.table.cells.convention)
    rows = float(weights @ column.column.counts)
    if rows * width > MOST_WEIGHTED_CELLS:
        raise LimitError(
            f"{column.name} adds up to {rows:,.0f} rows of {width} columns, and the limit is "
            f"{MOST_WEIGHTED_CELLS:,} cells. Divide the weights by a common factor."
        )


def reads_as_codes(column: Profile, is_uncut: bool, name: str, options: ReadOptions) -> bool:
    """Whether numbers are to stay as written. As versions, 3.1 and 3.10 differ."""
    values = column.sample
    if len(column.column.values) > _MOST_VERSIONS:
        return False
    are_codes = is_uncut or bool(_VERSION_NAME.search(column.name))
    are_versions = all(map(_VERSION.fullmatch, values)) and any(map(_ENDS_IN_ZERO.fullmatch, values))
    if is_uncut and are_versions and len({len(value.partition(".")[2]) for value in values}) > 1:
        return True
    numbers = numbers_of(column.name, values, Convention(column.table.cells.convention.decimal), forced=False)
    for pair in numbers.synonyms(values) if numbers else []:
        short, long = sorted(pair, key=len)
        if long == short + ".0":  # as pandas writes a whole number
            continue
        if is_uncut:
            return True
        if (are_codes or _LIKELY_VERSION.fullmatch(long)) and not options.decimal:
            choices = [
                Choice("they are different codes", {"no_cut": column.name}),
                Choice("they are one number", {"decimal": "comma" if "," in long else "point"}),
            ]
            raise AmbiguityError(f"In {name}, {column.name} holds both {short} and {long}.", choices)
    return False


def _counts_the_rest(column: Profile) -> bool:
    """Whether the other columns are words that meet once in every way, as in a table of frequencies."""
    others, size = [other for other in column.table.profiles if other is not column], column.table.cells.size
    if len(others) < 2 or not all(other.kind in ("text", "flag") for other in others):
        return False
    combinations = set(zip(*(other.head for other in others), strict=True))
    return prod(len(other.sample) for other in others) == size == len(combinations)


def _has_returns(column: Profile) -> bool:
    if column.kind not in ("whole", "number"):
        return False
    is_negative = np.array([value.startswith("-") for value in column.column.values])
    return bool(0 < 2 * column.column.counts[is_negative].sum() < column.column.counts.sum())


def _on_absences(columns: Sequence[Profile]) -> Iterator[str]:
    """A table of what was bought is read as an ordinary one if it has words, counts or a stray cell."""
    others = [column.name for column in columns if not column.is_binary]
    if len(columns) < 2 or not others:
        return
    if all(column.kind in ("flag", "empty") or _holds_counts(column) for column in columns):
        absences = (Item(c.name, value) for c in columns for value in c.sample if answer_of(value) is False)
        if absence := next(absences, None):
            yield f"Absences such as {absence} are items too. To leave them out, say --layout onehot."
    elif len(columns) > 2 and all(map(_is_mostly_binary, columns)):
        strays = {value for column in columns for value in column.sample if truth_of(value) is None}
        yield (
            f"Zeros are items too, as not every cell is 0/1: {listed(sorted(strays))}. "
            "--missing names cells that are no item, and --layout onehot takes counts."
        )
    elif 2 * len(others) < len(columns):
        yield f"Zeros are items too, as not every column is 0/1: {listed(others)}. --ignore drops a column."


def _holds_counts(column: Profile) -> bool:
    return column.kind == "whole" and min(map(float, column.sample)) == 0


def _is_mostly_binary(column: Profile) -> bool:
    values, counts = column.column.values, column.column.counts
    if len(values) > MANY:
        return False
    return bool(2 * counts[[truth_of(value) is not None for value in values]].sum() > counts.sum())
