"""Columns of weights: counts of the rows that a row stands for, and sampling weights."""

import re
from math import prod

import numpy as np

from kbr.core.dataset import OpenQuestion
from kbr.core.encoding import DataLayout, Role
from kbr.core.numbers import Convention, parse_numbers
from kbr.io.data.cells import Column
from kbr.io.data.profiles import ColumnProfile
from kbr.messages.errors import InputError, LimitError
from kbr.messages.questions import Choice, format_options
from kbr.runtime.arrays import Ratios
from kbr.runtime.memory import format_size, memory_budget

MOST_WEIGHTED_CELLS = 200_000_000

# What a repeated row takes at the peak of reading: its offsets and indices, and its cells as codes and items.
_BYTES_A_ROW, _BYTES_A_CELL = 48, 16
_NAME_OF_A_SAMPLING_WEIGHT = re.compile(r"weight|wgt|wght|(?<![a-z])wt|wt$|gewicht|poids|peso", re.IGNORECASE)


def weights_of(column: Column, role: Role, convention: Convention) -> Ratios:
    """The weight that each value of a column spells. A value that is no weight of this kind is refused."""
    numbers = parse_numbers(column.name, column.values, convention)
    weights = numbers.floats if numbers else np.full(len(column.values), np.nan)
    is_weight = np.isfinite(weights) & (weights >= 0)
    rule = "A sampling weight is a number, 0 or more."
    if role == "weight":
        rule = "A weight is a number of rows: a whole number, 0 or more."
        if is_weight.all():
            rule += f" For a survey, say {format_options({'columns': f'{column.name}=sampling-weight'})}."
        is_weight &= weights == np.floor(weights)
    if not is_weight.all():
        value = column.values[int(is_weight.argmin())]
        raise InputError(f"The weight column {column.name!r} holds {value!r}. {rule}")
    return weights


def check_weights(column: ColumnProfile, role: Role) -> None:
    """Refuse counts that add up to more rows than would fit, before any row is repeated."""
    weights = weights_of(column.column, role, column.table.cells.convention)
    if role != "weight":
        return
    rows, width = float(weights @ column.column.counts), len(column.table.columns)
    total = f"{column.name} adds up to {rows:,.0f} rows of {width} columns"
    as_sampling = format_options({"columns": f"{column.name}=sampling-weight"})
    remedy = f"Divide the weights by a common factor. If they are a survey's weights, say {as_sampling}."
    if rows * width > MOST_WEIGHTED_CELLS:
        raise LimitError(f"{total}, and the limit is {MOST_WEIGHTED_CELLS:,} cells. {remedy}")
    needed, budget = rows * (_BYTES_A_ROW + _BYTES_A_CELL * width), memory_budget()
    if needed > budget:
        sizes = f"which would take {format_size(needed)}, and kbr may use {format_size(budget)}"
        raise LimitError(f"{total}, {sizes}. {remedy}")


def question_on_weights(column: ColumnProfile, layout: DataLayout) -> OpenQuestion | None:
    """What `--weight-column` means, if the table is plainly not one of counts.

    Taken as counts, sampling weights would multiply the evidence and make findings out of chance.
    """
    options = column.table.options
    if not options.weight_column or "weight" in options.roles_by_column.values():
        return None
    others = [other for other in column.table.columns if other is not column]
    if _NAME_OF_A_SAMPLING_WEIGHT.search(column.name):
        sign = "its name suggests otherwise"
    elif layout != "long" and _repeat_a_line(others):
        sign = "the table repeats lines, which a table of counts does not"
    elif any(other.is_unique and other.hint.is_key and other.hint.subject != "item" for other in others):
        sign = "each line has an id of its own"
    else:
        return None
    choices = (
        Choice("each line is one case, weighted in rates", options.with_role(column.name, "sampling-weight")),
        Choice("each line stands for so many cases", options.with_role(column.name, "weight")),
    )
    return OpenQuestion(f"--weight-column takes {column.name} as a count of rows, but {sign}.", choices)


def _repeat_a_line(columns: list[ColumnProfile]) -> bool:
    """Whether two of the first rows are alike in `columns`, or there are too many rows for all to differ."""
    if not columns:
        return False
    table = columns[0].table
    lines = list(zip(*(table.head[column.place] for column in columns), strict=True))
    combinations = prod(len(column.column.values) for column in columns)
    return len(set(lines)) < len(lines) or combinations < table.cells.size
