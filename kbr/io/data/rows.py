"""The rows in lines of text, with a note on each line that is left out."""

from dataclasses import replace

import numpy as np

from kbr.core.texts import are_among
from kbr.io.data.cells import Cells
from kbr.io.data.splitting import Blocks, split_lines, split_table
from kbr.messages.notes import MOST_EXAMPLES, Note
from kbr.runtime.arrays import Flags


def basket_rows(text: str, separator: str, source: str, first_line: int) -> Cells:
    """A basket for each line that is not blank. The text starts at `first_line` of the file `source`."""
    cells = split_lines(text, separator, source, first_line)
    is_blank = ~_have_items(cells)
    return cells.without(is_blank).noting(_note_on_blanks(is_blank))


def table_rows(text: Blocks, separator: str, names: list[str], source: str, first_line: int) -> Cells:
    """A row for each line that fits the columns `names`.

    The text starts at `first_line` of the file `source`.
    """
    width = len(names)
    named_width = max((place + 1 for place in range(width) if names[place]), default=width)
    cells = split_table(text, separator, width, source, first_line)
    is_long = _have_items(cells)
    is_blank = _are_spelled(cells, [""] * width, if_short=True) & ~is_long
    is_lone = (
        (cells.indices[1] < 0) & ~is_blank if width > 2 else np.zeros_like(is_blank)
    )  # Such as a remark.
    is_short = (cells.indices[named_width - 1] < 0) & ~is_blank & ~is_lone
    is_header = _are_spelled(cells, names, if_short=False) & (width > 1)  # Files that were joined repeat it.
    is_header[is_header] = cells.baskets.take(is_header).lengths == 0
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
    columns = [column._replace(name=name) for column, name in zip(cells.columns, names, strict=False)]
    table = replace(Cells.of_table(columns, cells.indices, cells.size), lines=cells.lines)
    return table.without(is_blank | is_long | is_lone | is_header).noting(*notes)


def _have_items(cells: Cells) -> Flags:
    """Whether each of the baskets has a cell that is not empty."""
    baskets = cells.baskets
    if not len(baskets.values):
        return np.zeros(cells.size, np.bool_)
    is_filled = ~are_among(cells.columns[-1].values, [""])
    return baskets.lengths > 0 if is_filled.all() else baskets.any(is_filled[baskets.values])


def _are_spelled(cells: Cells, texts: list[str], if_short: bool) -> Flags:
    """Whether each row has these `texts` in its columns. `if_short` says whether a missing cell matches."""
    matches = np.ones(cells.size, np.bool_)
    for place, text in enumerate(texts):
        is_text = are_among(cells.columns[place].values, [text])
        if place == 0 and not is_text.any():  # Every row has a first cell.
            return ~matches
        matches &= cells.of_each_row(place, is_text, if_short)
        if not matches.any():
            break
    return matches


def _note_on_blanks(is_blank: Flags) -> Note:
    return Note("Skipped {count}.", int(is_blank.sum()), "blank line")


def _note_on_lines(cells: Cells, rows: Flags, wording: str, subject: str = "") -> Note:
    """A note that counts the flagged rows, and gives the lines of the first few."""
    assert cells.lines is not None
    lines = cells.lines[rows]
    examples = tuple(map(str, lines[:MOST_EXAMPLES]))
    return Note(wording, len(lines), subject=subject, examples=examples, example_noun="line")
