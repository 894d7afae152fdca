"""The rows in lines of text, with a note on each line that is left out."""

from dataclasses import replace

import numpy as np

from kbr.io.data.cells import Cells, Column
from kbr.io.data.splitting import UnclosedQuoteError, places_in_rows, split_lines, split_table
from kbr.messages.errors import InputError
from kbr.messages.notes import MOST_EXAMPLES, Note
from kbr.runtime.arrays import Flags


def basket_rows(text: str, separator: str, name: str, first_line: int) -> Cells:
    cells = _split(text, separator, None, name, first_line)
    blank = _blank(cells)
    return cells.without(blank).noting(_on_blanks(blank))


def table_rows(text: str, separator: str, names: list[str], name: str, first_line: int) -> Cells:
    width = len(names)
    cells = _split(text, separator, width, name, first_line)
    blank, lengths = _blank(cells), cells.rows.lengths
    long = _filled_from(cells, width, lengths > width)
    lone = (lengths == 1) & ~blank & (width > 2)
    short = (lengths < max((n + 1 for n in range(width) if names[n]), default=width)) & ~blank & ~lone
    repeated = _equal_to(cells, names)
    too_long = f"Skipped {{count}} with more cells than the header's {width}: {{examples}}."
    cells = cells.without(blank | long | lone | repeated).noting(
        _on_blanks(blank),
        replace(
            _on_lines(cells, long, too_long + " Quote a cell that holds {subject}."), subject=repr(separator)
        ),
        _on_lines(cells, lone, "Skipped {count} with a single cell: {examples}."),
        _on_lines(cells, repeated, "Skipped {count} repeating the header: {examples}."),
        _on_lines(cells, short, "Read {count} with too few cells as lacking the last values: {examples}."),
    )
    absent, rows = width - len(cells.columns), cells.rows
    columns = cells.columns[:width] + [Column("", [], np.zeros(0, np.int64))] * absent
    codes = cells.codes[:width] + [np.zeros(0, np.int32)] * absent
    if absent < 0:  # empty cells beyond the last column
        rows = rows.where(places_in_rows(rows) < width)
    named = [column._replace(name=name) for column, name in zip(columns, names, strict=True)]
    return replace(cells, columns=named, codes=codes, rows=rows)


def _split(text: str, separator: str, width: int | None, name: str, line: int) -> Cells:
    try:
        return split_table(text, separator, width, line) if width else split_lines(text, separator, line)
    except UnclosedQuoteError as error:
        raise InputError(
            f"{name}:{error.line}: a cell opens a quote that is not closed. "
            'Close it, or write the cell as "say ""when""" if the mark belongs to it.'
        ) from None


def _blank(cells: Cells) -> Flags:
    starts_empty = cells.holding([""])[cells.rows.values[cells.rows.offsets[:-1]]]
    return starts_empty & ~_filled_from(cells, 0, starts_empty)


def _filled_from(cells: Cells, place: int, among: Flags) -> Flags:
    """Which of the flagged rows have a value at `place` or beyond."""
    filled = among.copy()
    if among.any():
        rows, empty = cells.rows.take(among), cells.holding([""] * len(cells.columns))
        places = places_in_rows(rows)
        filled[among] = rows.any(~empty[rows.values] & (places >= place))
    return filled


def _equal_to(cells: Cells, names: list[str]) -> Flags:
    """Which rows repeat the header, as when files were joined."""
    rows = cells.rows
    if len(names) < 2 or not all(n in c.values for n, c in zip(names, cells.columns, strict=False)):
        return np.zeros(rows.size, np.bool_)
    return (rows.lengths == len(names)) & ~rows.any(~cells.holding(names)[rows.values])


def _on_blanks(blank: Flags) -> Note:
    return Note("Skipped {count}.", int(blank.sum()), "blank line")


def _on_lines(cells: Cells, rows: Flags, kind: str) -> Note:
    assert cells.lines is not None
    lines = cells.lines[rows]
    return Note(kind, len(lines), examples=tuple(map(str, lines[:MOST_EXAMPLES])), example_noun="line")
