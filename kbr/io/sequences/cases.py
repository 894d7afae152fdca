"""The columns of an event log that describe a whole case, such as a patient's age."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.encoding import Binning
from kbr.io.data.answers import FILLERS
from kbr.io.data.arranging import VARIES, shared_values
from kbr.io.data.cells import Cells
from kbr.io.data.cuts import parse_cut
from kbr.io.data.datasets import dataset_of
from kbr.io.data.headers import ignored_columns
from kbr.io.data.naming import Naming
from kbr.io.data.profiles import ColumnProfile, TableProfile
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Ids


def read_case_columns(columns: Sequence[ColumnProfile], cases: Ids, binning: Binning) -> LocalDataset | None:
    """A table with a row for each case, of the `columns` that have one value in every case. None if none has.

    `cases` has the case of each row of the log, or -1. Blank cells do not count, and nor does `NA`, with
    which R fills the rows of other activities.
    """
    if not columns:
        return None
    log = columns[0].table
    ignored = ignored_columns(log.names, log.options)
    constant = {}
    for column in columns:
        if column.sample and column.place not in ignored:
            values, indices = shared_values(log.cells, column.place, cases, log.options.absent | FILLERS)
            if not (indices == values.index(VARIES)).any():
                constant[column] = values, indices
    options = _options_for(list(constant), log)
    if not constant:
        return None
    cells = Cells.of_columns([column.name for column in constant], constant.values(), int(cases.max()) + 1)
    cells = replace(cells.recounted(), convention=log.cells.convention)
    return dataset_of(cells, log.source, options, binning)


def first_steps_with(
    columns: Sequence[ColumnProfile], events: Counts, step_starts: Counts, case_starts: Counts, name: str
) -> Counts:
    """For each case, the first step with a value in the column `name`, or else a number past its last step.

    `events` has the rows of the log in order of time. `step_starts` says where in it each step starts, and
    `case_starts` has the first step of each case.
    """
    column = next(column for column in columns if column.name == name)
    table = column.table
    choices = Naming.of(column.column, table.options.absent | FILLERS).choices
    is_filled = table.cells.of_each_row(column.place, choices)[events] >= 0
    steps = np.flatnonzero(np.logical_or.reduceat(is_filled, step_starts))
    return np.append(steps, len(step_starts))[np.searchsorted(steps, case_starts[:-1])]


def _options_for(columns: list[ColumnProfile], log: TableProfile) -> ReadOptions:
    """The options of the log that bear on the table of its cases, which has only `columns`."""
    options = log.options
    if options.names_unit and log.find(str(options.unit), "--unit") not in columns:
        raise InputError(f"The events of one case differ in {options.unit!r}, so it is no unit of cases.")
    roles = options.roles_by_column.items()
    return replace(
        options,
        layout="table",
        columns=[f"{name}={role}" for name, role in roles if log.find(name, "--column") in columns],
        cut=[cut for cut in options.cut if log.columns[parse_cut(log.names, cut).place] in columns],
        no_cut=[name for name in options.no_cut if log.find(name, "--no-cut") in columns],
        ignore=(),
        id_column=(),
        time_column=(),
        item_column=(),
        quantity_column=None,
    )
