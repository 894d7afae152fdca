"""An event log: a row for each event, with its sequence, its time and its item."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from kbr.core.items import fold
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import fold_all
from kbr.io.data.cells import Cells
from kbr.io.data.headers import columns_in_use, find_column
from kbr.io.data.plans import Naming
from kbr.io.sequences.steps import Steps, with_rows
from kbr.io.sequences.times import BadTimeError, looks_like_a_time, time_ranks
from kbr.messages.errors import InputError, OptionError
from kbr.messages.notes import spelled
from kbr.messages.text import counted, listed
from kbr.options.sequences import SequenceReadOptions
from kbr.runtime.arrays import Counts, Ids

# Says where a row is, from its number and some of its cells by their places.
Locator = Callable[[int, dict[int, str]], str]

_ID = re.compile(
    r"s?id|(seq|sequence|case|session|customer|user|member|patient|trace)(id|no|number|conceptname)?"
)
_TIME = re.compile(r"(event|time|order)?(time|timestamp|date|datetime)|t|ts|eid|step|day|when|position")
_ITEM = re.compile(r"(item|activity|event|action|product|page)s?(name|type|description)?|itemid|conceptname")


def names_a_role(name: str) -> bool:
    return any(role.fullmatch(_letters(name)) for role in (_ID, _TIME, _ITEM))


def names_a_time(name: str) -> bool:
    return bool(_TIME.fullmatch(_letters(name)))


def event_steps(cells: Cells, name: str, options: SequenceReadOptions, locate: Locator) -> Steps:
    if not cells.rows.size:
        raise InputError(" ".join([f"{name} has no events.", *spelled(cells.notes)]))
    cells, used = columns_in_use(cells, options.for_cells)
    ids, times, items = _roles(cells, used, name, options)
    cells, rows = _complete_rows(cells, (ids, items), options.for_cells.absent)
    if not len(rows):
        raise InputError(" ".join([f"{name} has no events.", *spelled(cells.notes)]))
    ranks = _time_of_rows(cells, times, rows, options, locate) if times else rows

    cells, owners = _owners(cells, ids, options.case)
    moments = owners[rows].astype(np.int64) << 32 | ranks
    order = np.argsort(moments)
    moments, events = moments[order], cells.rows.values[cells.rows.offsets[rows[order]] + items]
    firsts = np.flatnonzero(np.diff(moments, prepend=-1))
    starts = np.flatnonzero(np.diff(moments[firsts] >> 32, prepend=-1, append=-1))
    names = [column.name for column in cells.columns]
    when = " and ".join(names[place] for place in times) or "the order of the rows"
    description = f" in an event log (sequence: {names[ids]}; time: {when}; item: {names[items]})"
    return Steps(
        with_rows(cells, items, Ragged(np.append(firsts, len(events)), events)), starts, "events", description
    )


def _roles(
    cells: Cells, used: Sequence[bool], name: str, options: SequenceReadOptions
) -> tuple[int, list[int], int]:
    """The places of the id, the times and the item: as given, or by their names, or by their order."""
    names = [column.name for column in cells.columns]
    given = {
        "--id-column": [] if options.id_column is None else [options.id_column],
        "--time-column": options.time_column,
        "--item-column": [] if options.item_column is None else [options.item_column],
    }
    ids, times, items = roles = [[find_column(names, n, flag) for n in given[flag]] for flag in given]
    if len({*ids, *times, *items}) < len(ids + times + items):
        raise OptionError("--id-column, --time-column and --item-column name the same column twice.")

    def free() -> list[int]:
        return [place for place, use in enumerate(used) if use and place not in ids + times + items]

    for role, usual in zip(roles, (_ID, _TIME, _ITEM), strict=True):
        named = [place for place in free() if usual.fullmatch(_letters(names[place]))]
        is_date_and_time = [_letters(names[place]) for place in named] == ["date", "time"]
        role += named if not role and (len(named) == 1 or is_date_and_time) else []
    needed = roles if sum(used) > 2 else [ids, items]
    if not times and sum(used) > 2 and len(timed := [p for p in free() if _holds_times(cells, p)]) == 1:
        times += timed if len(free()) == sum(not role for role in roles) else []
    if len(free()) == sum(not role for role in needed):
        for role in needed:
            role += [] if role else free()[:1]
    if not all(needed):
        flags = " and ".join(flag for flag, role in zip(given, roles, strict=True) if not role)
        raise OptionError(
            f"To read {name} as an event log, give {flags}. The columns are "
            f"{listed(names, 12)}. If each line is a sequence, say --layout lines."
        )
    return ids[0], times, items[0]


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, fold(name)))


def _holds_times(cells: Cells, place: int) -> bool:
    sample = cells.columns[place].values[:100]
    return 2 * sum(map(looks_like_a_time, sample)) > len(sample)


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
    """The rank in time of each of `rows`. The cells of several columns are read as one text."""
    spelling, parts = np.zeros(len(rows), np.int64), []
    for place in places:
        values = cells.columns[place].values
        indices = cells.of_each_row(place, np.arange(len(values), dtype=np.int32))[rows]
        _, firsts, spelling = np.unique(spelling * (len(values) + 1) + indices, True, True)
        parts.append(([*values, ""], indices))
    columns = [[values[index] for index in indices[firsts].tolist()] for values, indices in parts]
    texts = columns[0]
    for column in columns[1:]:
        texts = [left and right and f"{left} {right}" for left, right in zip(texts, column, strict=True)]
    try:
        name = cells.columns[places[0]].name
        return time_ranks(name, texts, options.date_order, cells.convention)[spelling]
    except BadTimeError as error:
        held = {place: column[error.value] for place, column in zip(places, columns, strict=True)}
        raise InputError(f"{locate(int(rows[firsts[error.value]]), held)}: {error.problem}") from None
