"""The names of a table's columns, and which columns are in use."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kbr.formats.data.cells import Cells, Column
from kbr.formats.data.layouts import is_key
from kbr.model.errors import OptionError, did_you_mean
from kbr.model.items import fold
from kbr.model.read_options import ReadOptions
from kbr.model.text import listed

_NO_NAME = re.compile(r"(Unnamed: \d+)?")  # pandas puts this for a blank


def columns_in_use(cells: Cells, options: ReadOptions) -> tuple[Cells, list[bool]]:
    """The cells with every column named, and whether each column is neither ignored nor an index."""
    columns, used, notes = [], [], []
    for place, column in enumerate(cells.columns, 1):
        is_nameless = bool(_NO_NAME.fullmatch(column.name))
        is_void = is_nameless and not column.distinct()
        is_index = is_nameless and not is_void and not any(used) and is_key(column, cells)
        columns.append(column._replace(name=f"column {place}") if is_nameless else column)
        used.append(not (is_void or is_index))
        if is_index:
            notes.append(f"Skipped column {place}, which has no name and only tells the rows apart.")
        elif is_nameless and not is_void:
            notes.append(f"Column {place} has no name, so it is called 'column {place}'.")
    for name in options.ignore:
        used[find_column(uniquely_named(columns)[0], name, "--ignore")] = False
    return replace(cells, columns=columns).noting(*notes), used


def uniquely_named(columns: Sequence[Column]) -> tuple[list[Column], list[str]]:
    """A second `age` becomes `age.1`, as in pandas; and a note if that happened."""
    taken = {fold(column.name) for column in columns}
    repeats: dict[str, int] = {}
    unique, renamed = [], []
    for column in columns:
        key = fold(column.name)
        if key in repeats:
            while f"{key}.{repeats[key]}" in taken:
                repeats[key] += 1
            column = column._replace(name=f"{column.name}.{repeats[key]}")
            renamed.append(column.name)
        taken.add(fold(column.name))
        repeats.setdefault(key, 1)
        unique.append(column)
    return unique, [f"Renamed columns that repeat an earlier name: {listed(renamed)}."] if renamed else []


def find_column(columns: Sequence[Column], name: object, flag: str) -> int:
    names = [column.name for column in columns]
    keys = list(map(fold, names))
    if str(name) in names:
        return names.index(str(name))
    if fold(str(name)) in keys:
        return keys.index(fold(str(name)))
    hint = did_you_mean(str(name), names) or f" The columns are {listed(names, 12)}."
    raise OptionError(f"{flag} names {name!r}, but there is no such column.{hint}")
