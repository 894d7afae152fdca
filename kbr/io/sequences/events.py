"""An event log: a row for each event, with its case, its time and its activity."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.dataset import OpenQuestion
from kbr.core.items import fold
from kbr.core.ragged import Ragged
from kbr.core.texts import are_among, as_arrow_texts, flagged
from kbr.core.vocabulary import fold_all
from kbr.io.data.arranging import KeptLines
from kbr.io.data.cells import Cells
from kbr.io.data.headers import named_columns
from kbr.io.data.naming import Naming
from kbr.io.data.profiles import ColumnProfile, TableProfile
from kbr.io.sequences.cases import first_steps_with, read_case_columns
from kbr.io.sequences.columns import CALENDAR, EventColumns, event_columns
from kbr.io.sequences.steps import Steps
from kbr.io.sequences.times import BadTimeError, Times, read_times
from kbr.messages.errors import InputError
from kbr.messages.notes import Note, spelled
from kbr.messages.questions import AmbiguityError, format_options
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Flags, Ids, Indices

Locator = Callable[[int], str]  # It says where in the input a row is.


def event_steps(cells: Cells, source: str, options: ReadOptions, locate: Locator) -> Steps:
    """The sequence of each case, in the order in which the cases are met. Events of one time are one step."""
    if not cells.size:
        raise InputError(" ".join([f"{source} has no events.", *spelled(cells.notes)]))
    named, skipped, remarks = named_columns(cells, options)
    cells = replace(cells, columns=named).noting(*remarks)
    table = TableProfile(cells, source, options)
    columns = event_columns(table, skipped)
    rows, notes = _rows_of_events(columns, table)
    if not len(rows):
        raise InputError(" ".join([f"{source} has no events.", *spelled([*cells.notes, *notes])]))
    times = _times_of(columns.times, rows, locate) if columns.times else Times(rows, None)
    all_cases = _cases_of_rows(columns.ids, rows)
    notes += [Note(note) for column in columns.ids for note in _note_on_letter_case(column)]

    # One number holds the case in its upper half and the time in its lower, so one sort orders the events.
    moments = all_cases[rows].astype(np.int64) << 32 | times.ranks
    order = np.argsort(moments, kind="stable")  # That is quickest for a log that is mostly in order.
    moments, events = moments[order], rows[order]
    firsts = np.flatnonzero(np.diff(moments, prepend=-1))  # The first event of each step.
    starts = np.flatnonzero(np.diff(moments[firsts] >> 32, prepend=-1, append=-1))
    item = columns.item
    steps = Ragged(np.append(firsts, len(events)), cells.of_each_row(item.place)[events])
    activities = Cells.of_baskets(item.column.values, steps).recounted()

    used = {column.place for column in (*columns.ids, *columns.times, item, columns.lifecycle) if column}
    others = [column for column in table.columns if column.place not in used.union(skipped)]
    doubt = OpenQuestion(f"The dates of {source} can be read in several ways.", tuple(times.choices))
    return Steps(
        replace(activities, beside=tuple(table.names)).noting(*cells.notes, *notes),
        starts,
        "events",
        _description(columns),
        open_questions=(doubt,) if times.choices else (),
        times=None if times.values is None else times.values[order[firsts]],
        has_clock=times.has_clock,
        case_ids=_ids_in(columns.ids, events[firsts[starts[:-1]]]),
        read_case_columns=partial(read_case_columns, others, all_cases),
        first_steps_with=partial(first_steps_with, others, events, firsts, starts),
    )


def _description(columns: EventColumns) -> str:
    whose = " and ".join(column.name for column in columns.ids)
    when = " and ".join(column.name for column in columns.times) or "the order of the rows"
    return f" in an event log (sequence: {whose}; time: {when}; item: {columns.item.name})"


def _rows_of_events(columns: EventColumns, table: TableProfile) -> tuple[Counts, list[Note]]:
    """The rows that are events, and notes on the others: those that lack a cell, returns, and mere starts."""
    kept = KeptLines(table.cells)
    for column in (*columns.ids, columns.item):
        present = Naming.of(column.column, table.options.absent)
        kept.skip_blanks(table.cells.of_each_row(column.place, present.choices), column.name)
    if columns.quantity:
        kept.skip_returns(columns.quantity.place, columns.quantity.name)
    if columns.lifecycle:
        wording = "Skipped {count} that do not complete their activity. {subject} keeps them."
        option = format_options({"ignore": columns.lifecycle.name})
        kept.skip(_is_other_transition(columns.lifecycle, columns.item), wording, option)
    return np.flatnonzero(kept.flags), kept.notes


def _is_other_transition(lifecycle: ColumnProfile, item: ColumnProfile) -> Flags:
    """Whether each row is a transition other than `complete`, of an activity that the log also completes."""
    cells = lifecycle.table.cells
    transitions = fold_all(list(lifecycle.column.values))

    def rows_with(*wanted: str) -> Flags:
        return cells.of_each_row(lifecycle.place, are_among(transitions, wanted), missing=False)

    activities = cells.of_each_row(item.place, Naming.of(item.column, ()).merged().choices)
    is_completed = np.isin(activities, np.unique(activities[rows_with("complete")]))
    return is_completed & ~rows_with("complete", "")


def _cases_of_rows(ids: Sequence[ColumnProfile], events: Counts) -> Ids:
    """The case of every row, numbered from 0 without gaps. A case with no row among `events` has -1."""
    table = ids[0].table
    codes: list[Indices] = []
    for column in ids:
        values = list(column.column.values)
        # Ids are often codes, so their letter case counts by default.
        keys = fold_all(values) if table.options.case == "fold" else values
        naming = Naming(keys, np.arange(len(keys), dtype=np.int32)).merged()
        codes.append(table.cells.of_each_row(column.place, naming.choices))
    keys_of_rows = reduce(_paired, codes) + 1  # A row that is too short to have an id has -1.
    has_event = np.bincount(keys_of_rows[events], minlength=keys_of_rows.max() + 1) > 0
    return np.where(has_event, np.cumsum(has_event) - 1, -1).astype(np.int32)[keys_of_rows]


def _note_on_letter_case(column: ColumnProfile) -> list[str]:
    values = list(column.column.values)
    if column.table.options.case or len(set(fold_all(values))) == len(set(values)):
        return []
    return [
        f"Some values of {column.name} differ only in case or in how an accent is stored, and were kept "
        "apart. --case fold merges them."
    ]


def _ids_in(ids: Sequence[ColumnProfile], rows: Counts) -> pa.Array:
    """The id that each of `rows` has. Those of several columns are joined by commas."""
    if len(ids) == 1:
        cells = arrow_array(ids[0].table.cells.of_each_row(ids[0].place)[rows])
        return as_arrow_texts(ids[0].column.values).take(cells).cast(pa.large_string())
    return arrow_strings([", ".join(cells) for cells in zip(*(_cells_in(c, rows) for c in ids), strict=True)])


def _cells_in(column: ColumnProfile, rows: Counts) -> list[str]:
    values = [*column.column.values, ""]  # A row that is too short has the index -1.
    return [values[index] for index in column.table.cells.of_each_row(column.place)[rows].tolist()]


def _times_of(columns: Sequence[ColumnProfile], rows: Counts, locate: Locator) -> Times:
    """The time of each of `rows`. A later column breaks ties, but a time of day is read with its date."""
    names = tuple(fold(column.name) for column in columns if column.form != "clock")
    is_calendar = len(names) >= len(("year", "month", "day")) and names == CALENDAR[: len(names)]
    if is_calendar and all(all(map(str.isdecimal, column.sample)) for column in columns[: len(names)]):
        return _read_together(columns, rows, locate, _spell_calendar)
    groups = [[column] for column in columns]
    if len(columns) > 1 and columns[-1].form == "clock" and columns[-2].form != "whole":
        groups[-2:] = [list(columns[-2:])]
    first, *others = (_read_together(group, rows, locate, " ".join) for group in groups)
    ranks = reduce(_paired, (other.ranks for other in others), first.ranks)
    # A plain number that needs others to break its ties, such as a year, measures no time between events.
    return (
        first._replace(ranks=ranks)
        if first.has_clock or not others
        else Times(ranks, None, choices=first.choices)
    )


def _spell_calendar(parts: Sequence[str]) -> str:
    """`2024-3-31 14:05` from a year, a month, a day, and perhaps a time of day in one column or several."""
    clock = [part.zfill(2) for part in parts[3:]]
    if len(clock) == 1 and ":" not in clock[0]:
        clock.append("00")
    return f"{'-'.join(parts[:3])} {':'.join(clock)}".strip()


def _read_together(
    columns: Sequence[ColumnProfile], rows: Counts, locate: Locator, join: Callable[[Sequence[str]], str]
) -> Times:
    """The time of each of `rows`, for which `join` makes one text of their cells in `columns`."""
    table = columns[0].table
    indices: list[Indices] = [table.cells.of_each_row(column.place)[rows] for column in columns]
    if len(columns) == 1 and indices[0].min() >= 0:  # The values then serve as they are, however many.
        is_used = np.bincount(indices[0], minlength=len(columns[0].column.values)) > 0
        texts, text_of_row = flagged(columns[0].column.values, is_used), (np.cumsum(is_used) - 1)[indices[0]]
    else:
        _, firsts, text_of_row = np.unique(reduce(_paired, indices), return_index=True, return_inverse=True)
        distinct = zip(*(_cells_in(column, rows[firsts]) for column in columns), strict=True)
        texts = [join(parts) if all(parts) else "" for parts in distinct]
    try:
        times = read_times(columns[0].name, texts, table.options, table.cells.convention)
    except BadTimeError as error:
        finding = f"{locate(int(rows[np.argmax(text_of_row == error.index)]))}: {error.problem}"
        raise (AmbiguityError(finding, error.choices) if error.choices else InputError(finding)) from None
    values = None if times.values is None else times.values[text_of_row]
    return times._replace(ranks=times.ranks[text_of_row], values=values)


def _paired(first: Indices, second: Indices) -> Counts:
    """The rank of each pair of numbers, which are -1 or more."""
    return np.unique(first.astype(np.int64) * (int(second.max()) + 2) + second, return_inverse=True)[1]
