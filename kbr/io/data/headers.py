"""The names of a table's columns, and how options find a column by its name."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kbr.core.items import fold
from kbr.io.data.cells import Cells, Column
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions

_NO_NAME = re.compile(r"(Unnamed: \d+)?")  # pandas puts this for a blank.


class NamedColumns(NamedTuple):
    columns: list[Column]  # Each has a name.
    skipped: dict[int, str]  # The places of those that had none and say nothing, with the reason.
    notes: list[str]


def named_columns(cells: Cells, options: ReadOptions) -> NamedColumns:
    """Name the columns that have no name by their places. One that is empty, or a saved index, is skipped."""
    ignored = ignored_columns([column.name for column in cells.columns], options)
    named = NamedColumns(list(cells.columns), {}, [])
    for place, column in enumerate(cells.columns):
        if not _NO_NAME.fullmatch(column.name):
            continue
        name = name_by_place(place)
        named.columns[place] = column._replace(name=name)
        if place in ignored:
            continue
        values = set(column.values) - {""}
        is_first = all(earlier in ignored or earlier in named.skipped for earlier in range(place))
        if not values:
            named.skipped[place] = "it has no name and no values"
        elif is_first and len(values) == cells.size:
            named.skipped[place] = "it has no name, and only tells the rows apart"
            named.notes.append(f"Skipped {name}, which has no name and only tells the rows apart.")
        else:
            named.notes.append(f"A column has no name, so it is called {name!r}.")
    return named


def ignored_columns(names: Sequence[str], options: ReadOptions) -> set[int]:
    """The places of the columns that the options leave out."""
    places = (place_of(names, name) for name in options.named_as("ignore"))
    return {place for place in places if place is not None}


def ignored_items(names: Sequence[str], options: ReadOptions) -> list[str]:
    """What `--ignore` names that is no column."""
    return [name for name in options.ignore if place_of(names, name) is None]


def unique_names(names: Sequence[str]) -> list[str]:
    """The names with a number after each repeat: a second `age` becomes `age.1`, as in pandas."""
    taken = set(map(fold, names))
    next_number: dict[str, int] = {}
    unique = []
    for name in names:
        key = fold(name)
        if key in next_number:
            while f"{key}.{next_number[key]}" in taken:
                next_number[key] += 1
            name = f"{name}.{next_number[key]}"
        taken.add(fold(name))
        next_number.setdefault(key, 1)
        unique.append(name)
    return unique


def find_column(names: Sequence[str], wanted: object, flag: str) -> int:
    """The place of the column that the option `flag` names. An unknown name is refused."""
    if (place := place_of(names, str(wanted))) is not None:
        return place
    shown = _as_shown(names)
    hint = did_you_mean(str(wanted), shown) or f" The columns are {listed(shown, 12)}."
    raise OptionError(f"{flag} names {wanted!r}, but there is no such column.{hint}")


def place_of(names: Sequence[str], wanted: str) -> int | None:
    """The place of the column of just this name, or else of the one that kbr shows so, in any case."""
    if wanted in names:
        return names.index(wanted)
    return next((place for place, name in enumerate(_as_shown(names)) if fold(name) == fold(wanted)), None)


def _as_shown(names: Sequence[str]) -> list[str]:
    filled = [name_by_place(place) if _NO_NAME.fullmatch(name) else name for place, name in enumerate(names)]
    return unique_names(filled)


def name_by_place(place: int) -> str:
    return f"column {place + 1}"
