"""The rows in lines of text, with a note on each line that is left out."""

from dataclasses import replace

import numpy as np

from kbr.core.texts import are_among
from kbr.io.data.cells import Cells, Column
from kbr.io.data.splitting import UnclosedQuoteError, places_in_rows, split_lines, split_table
from kbr.messages.errors import InputError
from kbr.messages.notes import MOST_EXAMPLES, Note
from kbr.runtime.arrays import Flags


def basket_rows(text: str, separator: str, source: str, first_line: int) -> Cells:
    """A basket for each line that is not blank. The text starts at `first_line` of the file `source`."""
    cells = _split(text, separator, None, source, first_line)
    is_blank = _are_blank(cells)
    return cells.without(is_blank).noting(_note_on_blanks(is_blank))


def table_rows(text: str, separator: str, names: list[str], source: str, first_line: int) -> Cells:
    """A row for each line that fits the columns `names`.

    The text starts at `first_line` of the file `source`.
    """
    width = len(names)
    named_width = max((place + 1 for place in range(width) if names[place]), default=width)
    cells = _split(text, separator, width, source, first_line)
    is_blank, lengths = _are_blank(cells), cells.rows.lengths
    is_long = _are_filled_from(cells, width, lengths > width)
    is_lone = (lengths == 1) & ~is_blank & (width > 2)  # Such as a remark between the rows.
    is_short = (lengths < named_width) & ~is_blank & ~is_lone
    is_header = _repeat_header(cells, names)
    too_long = f"Skipped {{count}} with more cells than the header's {width}: {{examples}}."
    notes = [
        _note_on_blanks(is_blank),
        _note_on_lines(cells, is_long, too_long + " Quote a cell that holds {subject}.", repr(separator)),
        _note_on_lines(cells, is_lone, "Skipped {count} with a single cell: {examples}."),
        _note_on_lines(cells, is_header, "Skipped {count} repeating the header: {examples}."),
        _note_on_lines(
            cells, is_short, "Read {count} with too few cells as lacking the last values: {examples}."
        ),
    ]
    return _with_columns(cells.without(is_blank | is_long | is_lone | is_header), names).noting(*notes)


def _with_columns(cells: Cells, names: list[str]) -> Cells:
    """The cells with just the columns `names`.

    Any beyond those are empty, and any that no row reaches are added.
    """
    width, rows = len(names), cells.rows
    if len(cells.columns) > width:
        rows = rows.where(places_in_rows(rows) < width)
    lacking = width - len(cells.columns)
    columns = cells.columns[:width] + [Column("", [], np.zeros(0, np.int64))] * lacking
    codes = cells.codes[:width] + [np.zeros(0, np.int32)] * lacking
    named = [column._replace(name=name) for column, name in zip(columns, names, strict=True)]
    return replace(cells, columns=named, codes=codes, rows=rows)


def _split(text: str, separator: str, width: int | None, source: str, line: int) -> Cells:
    """The cells of a table of `width` columns, or of baskets if that is None."""
    try:
        return split_table(text, separator, width, line) if width else split_lines(text, separator, line)
    except UnclosedQuoteError as error:
        raise InputError(
            f"{source}:{error.line}: a cell opens a quote that is not closed. "
            'Close it, or write the cell as "say ""when""" if the mark belongs to it.'
        ) from None


def _are_blank(cells: Cells) -> Flags:
    """Whether each row has only empty cells."""
    starts_empty = cells.holding([""])[cells.rows.values[cells.rows.offsets[:-1]]]
    return starts_empty & ~_are_filled_from(cells, 0, starts_empty)


def _are_filled_from(cells: Cells, place: int, among: Flags) -> Flags:
    """Whether each row is flagged in `among`, and has a value at `place` or beyond."""
    is_filled = among.copy()
    if among.any():
        rows, is_empty = cells.rows.take(among), cells.holding([""] * len(cells.columns))
        is_filled[among] = rows.any(~is_empty[rows.values] & (places_in_rows(rows) >= place))
    return is_filled


def _repeat_header(cells: Cells, names: list[str]) -> Flags:
    """Whether each row repeats the header, as happens when files are joined."""
    rows, columns = cells.rows, zip(names, cells.columns, strict=False)
    if len(names) < 2 or not all(are_among(column.values, [name]).any() for name, column in columns):
        return np.zeros(rows.size, np.bool_)
    return (rows.lengths == len(names)) & ~rows.any(~cells.holding(names)[rows.values])


def _note_on_blanks(is_blank: Flags) -> Note:
    return Note("Skipped {count}.", int(is_blank.sum()), "blank line")


def _note_on_lines(cells: Cells, rows: Flags, wording: str, subject: str = "") -> Note:
    """A note that counts the flagged rows, and gives the lines of the first few."""
    assert cells.lines is not None
    lines = cells.lines[rows]
    examples = tuple(map(str, lines[:MOST_EXAMPLES]))
    return Note(wording, len(lines), subject=subject, examples=examples, example_noun="line")
