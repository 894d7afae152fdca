"""The names of a table's columns, and which columns are in use."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kbr.core.items import fold
from kbr.io.data.cells import Cells
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions

_NO_NAME = re.compile(r"(Unnamed: \d+)?")  # pandas puts this for a blank


def columns_in_use(cells: Cells, options: ReadOptions) -> tuple[Cells, list[bool]]:
    """The cells with every column named, and whether each column is neither ignored nor an index."""
    names = [column.name for column in cells.columns]
    ignored = ignored_columns(names, options)
    used = [place not in ignored for place in range(len(names))]
    columns, notes = list(cells.columns), []
    for place, column in enumerate(cells.columns):
        if used[place] and _NO_NAME.fullmatch(column.name):
            name = name_by_place(place)
            columns[place] = column._replace(name=name)
            if not column.distinct():
                used[place] = False
            elif cells.is_key(column) and not any(used[:place]):
                used[place] = False
                notes.append(f"Skipped {name}, which has no name and only tells the rows apart.")
            else:
                notes.append(f"A column has no name, so it is called {name!r}.")
    return replace(cells, columns=columns).noting(*notes), used


def ignored_columns(names: Sequence[str], options: ReadOptions) -> set[int]:
    return {place for name in options.ignore if (place := _place_of(names, name)) is not None}


def ignored_items(names: Sequence[str], options: ReadOptions) -> list[str]:
    """What `--ignore` names that is no column."""
    return [name for name in options.ignore if _place_of(names, name) is None]


def unique_names(names: Sequence[str]) -> list[str]:
    """A second `age` becomes `age.1`, as in pandas."""
    taken = set(map(fold, names))
    repeats: dict[str, int] = {}
    unique = []
    for name in names:
        key = fold(name)
        if key in repeats:
            while f"{key}.{repeats[key]}" in taken:
                repeats[key] += 1
            name = f"{name}.{repeats[key]}"
        taken.add(fold(name))
        repeats.setdefault(key, 1)
        unique.append(name)
    return unique


def find_column(names: Sequence[str], wanted: object, flag: str) -> int:
    """The place of the column that an option names."""
    if (place := _place_of(names, str(wanted))) is not None:
        return place
    shown = _shown(names)
    hint = did_you_mean(str(wanted), shown) or f" The columns are {listed(shown, 12)}."
    raise OptionError(f"{flag} names {wanted!r}, but there is no such column.{hint}")


def _place_of(names: Sequence[str], wanted: str) -> int | None:
    if wanted in names:
        return names.index(wanted)
    return next((place for place, name in enumerate(_shown(names)) if fold(name) == fold(wanted)), None)


def _shown(names: Sequence[str]) -> list[str]:
    return unique_names([name_by_place(p) if _NO_NAME.fullmatch(n) else n for p, n in enumerate(names)])


def name_by_place(place: int) -> str:
    return f"column {place + 1}"
