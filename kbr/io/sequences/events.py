"""An event log: a row for each event, with its sequence, its time and its item."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.vocabulary import fold_all
from kbr.io.data.cells import Cells
from kbr.io.data.headers import columns_in_use
from kbr.io.data.plans import Naming
from kbr.io.sequences.columns import event_columns
from kbr.io.sequences.steps import Steps
from kbr.io.sequences.times import BadTimeError, time_ranks
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.messages.questions import AmbiguityError
from kbr.messages.text import counted
from kbr.options.sequences import SequenceReadOptions
from kbr.runtime.arrays import Counts, Ids, Indices

Locator = Callable[[int], str]  # says where a row is


def event_steps(cells: Cells, name: str, options: SequenceReadOptions, locate: Locator) -> Steps:
    if not cells.rows.size:
        raise InputError(" ".join([f"{name} has no events.", *spelled(cells.notes)]))
    cells, used = columns_in_use(cells, options.for_cells)
    ids, times, items = event_columns(cells, used, name, options)
    cells, rows = _complete_rows(cells, (*ids, items), options.for_cells.absent)
    if not len(rows):
        raise InputError(" ".join([f"{name} has no events.", *spelled(cells.notes)]))
    ranks = _time_of_rows(cells, times, rows, options, locate) if times else rows

    owners: list[Indices] = []
    for place in ids:
        cells, numbers = _owners(cells, place, options.case)
        owners.append(numbers[rows])
    moments = reduce(_paired, owners).astype(np.int64) << 32 | ranks
    order = np.argsort(moments)
    moments, events = moments[order], cells.rows.values[cells.rows.offsets[rows[order]] + items]
    firsts = np.flatnonzero(np.diff(moments, prepend=-1))
    starts = np.flatnonzero(np.diff(moments[firsts] >> 32, prepend=-1, append=-1))
    names = [column.name for column in cells.columns]
    when = " and ".join(names[place] for place in times) or "the order of the rows"
    whose = " and ".join(names[place] for place in ids)
    description = f" in an event log (sequence: {whose}; time: {when}; item: {names[items]})"
    cells = cells.with_rows(Ragged(np.append(firsts, len(events)), events))
    steps = Cells([cells.columns[items]], [cells.codes[items]], cells.rows, cells.notes)
    return Steps(steps, starts, "events", description)


def _complete_rows(cells: Cells, places: Sequence[int], absent: set[str]) -> tuple[Cells, Counts]:
    """The rows that have a value in each of some columns. The cells gain a note on the others."""
    complete = np.ones(cells.rows.size, np.bool_)
    for place in places:
        column = cells.columns[place]
        lacking = complete & (cells.of_each_row(place, Naming.of(column, absent).choices) < 0)
        if lacking.any():
            cells = cells.noting(f"Skipped {counted(int(lacking.sum()), 'row')} with no {column.name}.")
        complete &= ~lacking
    return cells, np.flatnonzero(complete)


def _owners(cells: Cells, place: int, case: str | None) -> tuple[Cells, Ids]:
    """A number for each row's sequence. Ids are often codes, so their case counts by default."""
    column = cells.columns[place]
    folded = fold_all(column.values)
    keys = folded if case == "fold" else column.values
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    if case is None and len(set(folded)) < len(numbers):
        cells = cells.noting(
            f"Some values of {column.name} differ only in case or in how an accent is stored, and were kept "
            "apart. --case fold merges them."
        )
    return cells, cells.of_each_row(place, np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys)))


def _time_of_rows(
    cells: Cells, places: list[int], rows: Counts, options: SequenceReadOptions, locate: Locator
) -> Counts:
    """The rank in time of each of `rows`. A later column breaks ties; a clock is read with its date."""
    starts = ["".join(cells.columns[place].values[:2]) for place in places]
    is_joined = len(places) > 1 and ":" in starts[-1] and not starts[-2].isdecimal()
    split = len(places) - 1 - is_joined
    groups = [*([place] for place in places[:split]), places[split:]]
    return reduce(_paired, (_ranks_by(cells, group, rows, options, locate) for group in groups))


def _ranks_by(
    cells: Cells, places: list[int], rows: Counts, options: SequenceReadOptions, locate: Locator
) -> Counts:
    """The cells of several columns are read as one text."""
    values = [[*cells.columns[place].values, ""] for place in places]
    indices: list[Indices] = [
        cells.of_each_row(place, np.arange(len(each) - 1, dtype=np.int32))[rows]
        for place, each in zip(places, values, strict=True)
    ]
    pairs = reduce(_paired, indices)
    _, firsts, spelling = np.unique(pairs, return_index=True, return_inverse=True)
    columns = [[each[i] for i in held[firsts].tolist()] for each, held in zip(values, indices, strict=True)]
    texts = [" ".join(parts) if all(parts) else "" for parts in zip(*columns, strict=True)]
    try:
        return time_ranks(cells.columns[places[0]].name, texts, options, cells.convention)[spelling]
    except BadTimeError as error:
        finding = f"{locate(int(rows[firsts[error.value]]))}: {error.problem}"
        raise (AmbiguityError(finding, error.choices) if error.choices else InputError(finding)) from None


def _paired(first: Indices, second: Indices) -> Counts:
    """The rank of each pair of numbers, which are -1 or more."""
    return np.unique(first.astype(np.int64) * (int(second.max()) + 2) + second, return_inverse=True)[1]
