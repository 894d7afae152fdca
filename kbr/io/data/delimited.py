"""The cells of a delimited text, as a table or as baskets, with a note on each line that is left out."""

import re
from dataclasses import replace

import numpy as np

from kbr.io.data.cells import Cells, Column
from kbr.io.data.dialects import Dialect, commonest
from kbr.io.data.joined import is_printed_list, or_baskets, split_baskets
from kbr.io.data.layouts import heads_baskets, holds_table, lacks_header, refuse_other_spmf
from kbr.io.data.lists import list_cells
from kbr.io.data.numbers import Convention
from kbr.io.data.splitting import UnclosedQuoteError, split_lines, split_table
from kbr.io.data.titles_and_totals import footer_of, holds_units, titles_baskets
from kbr.messages.errors import InputError
from kbr.messages.text import counted, listed
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Flags, Ids

_SHOWN_CHARACTERS = 60
_PREAMBLE = re.compile(r"(?:(?:[#%] |@CONVERTED_FROM|@ITEM=).*\n)+")  # comments, and SPMF's names of items
_SPMF_LABEL = re.compile(r"@ITEM=(\d+)=(.*)")


def delimited_cells(dialect: Dialect, name: str, options: ReadOptions) -> tuple[Cells, bool]:
    """The cells, and whether they form a table with a header."""
    if not dialect.sample:
        raise InputError(f"{name} has no cells to read in its first lines.")
    if not (options.separator or options.names_columns) and (lines := _printed_lists(dialect)):
        return list_cells(split_baskets(lines)).noting("Read each line as a list in brackets."), False
    if dialect.is_wrapped and not (options.separator or options.layout):
        cells, headed = delimited_cells(dialect.unwrapped(), name, replace(options, separator=","))
        return cells.noting("Each line is one cell that holds a list, and was split at its commas."), headed
    if not options.names_columns and (options.layout == "baskets" or not holds_table(dialect, name)):
        if not options.layout:
            refuse_other_spmf(dialect, name)
        return basket_cells(dialect, name), False
    cells = table_cells(dialect.aligned(), name)
    if options.names_columns and lacks_header(dialect):
        cells = cells.noting("The header looks like data. If it is a row, put a line of names above it.")
    return or_baskets(
        replace(cells, convention=Convention.of_text(dialect.separator, options.decimal)), options
    )


def _printed_lists(dialect: Dialect) -> list[str]:
    """The lines, if each is like `['tea', 'jam']`."""
    if not is_printed_list(dialect.text[dialect.sample[0].start : dialect.sample[0].stop].strip()):
        return []
    lines = list(filter(None, map(str.strip, dialect.text.split("\n"))))
    return lines if all(map(is_printed_list, lines)) else []


def basket_cells(dialect: Dialect, name: str) -> Cells:
    start, notes = 0, []
    preamble = _PREAMBLE.match(dialect.text, dialect.sample[0].start)
    if preamble:
        start, notes = preamble.end(), [f"Skipped {counted(preamble[0].count(chr(10)), 'comment line')}."]
    elif heads_baskets([line.cells for line in dialect.sample]) or titles_baskets(dialect):
        start, notes = dialect.sample[0].stop, [f"Skipped the header {_shown(dialect.sample[0].cells)}."]
    body = _Body(dialect.text, max(start, dialect.start), dialect.separator, name, None)
    cells = body.less(body.blank).noting(*notes)
    if preamble and (labels := dict(_SPMF_LABEL.findall(preamble[0]))):
        named = [c._replace(values=[labels.get(v, v).strip() for v in c.values]) for c in cells.columns]
        cells = replace(cells, columns=named)
    if len(cells.rows.values) == cells.rows.size:
        cells = cells.noting("Every basket has one item. If a line holds several, name the --separator.")
    return cells


def table_cells(dialect: Dialect, name: str) -> Cells:
    titles = dialect.sample[: dialect.title_lines]
    header, *sample = dialect.sample[len(titles) :]
    names = header.cells
    if sample and commonest([line.filled for line in sample]) == len(names) + 1:
        first_cells = [line.cells[0] for line in sample]
        if len(set(first_cells)) == len(first_cells) > 1:  # R writes no name above its row names
            names = ["", *names]
    units = sample[:1] if holds_units(sample) else []
    start = (units[0] if units else header).stop
    footer = footer_of(dialect, start, len(names))
    text = dialect.text[: footer[0].start] if footer else dialect.text
    cells = headed_cells(text, start, dialect.separator, names, name)
    margins = {"above the header": titles, "of units under the header": units, "under the table": footer}
    notes = [
        f"Skipped {counted(len(lines), 'line')} {where}: {_shown(lines[0].cells)}."
        for where, lines in margins.items()
        if lines
    ]
    return replace(cells, notes=()).noting(*notes, *cells.notes)


def headed_cells(text: str, start: int, separator: str, names: list[str], name: str) -> Cells:
    """The table that starts at `start` in `text`, whose columns have these `names`."""
    body = _Body(text, start, separator, name, len(names))
    width, lengths = len(names), body.cells.rows.lengths
    long = body.filled_from(width, lengths > width)
    lone = (lengths == 1) & ~body.blank & (width > 2)
    short = (lengths < len(names) - _trailing_blanks(names)) & ~body.blank & ~lone
    repeated = body.equal_to(names)
    reports = [
        (long, f"Skipped {{}} with more cells than the header's {width}: {{}}. Quote a cell that holds "
         f"{separator!r}."),
        (lone, "Skipped {} with a single cell: {}."),
        (repeated, "Skipped {} repeating the header: {}."),
        (short, "Read {} with too few cells as lacking the last values: {}."),
    ]  # fmt: skip
    notes = [body.report(rows, wording) for rows, wording in reports if rows.any()]
    cells = body.less(body.blank | long | lone | repeated).noting(*notes)
    absent = width - len(cells.columns)
    columns = cells.columns[:width] + [Column("", [], np.zeros(0, np.int64))] * absent
    codes = cells.codes[:width] + [np.zeros(0, np.int32)] * absent
    rows = cells.rows
    if (rows.lengths > width).any():  # empty cells beyond the last column
        rows = rows.where(np.arange(len(rows.values)) - rows.offsets[rows.owners] < width)
    named = [column._replace(name=name) for column, name in zip(columns, names, strict=True)]
    return replace(cells, columns=named, codes=codes, rows=rows)


class _Body:
    """The lines of a text from some point on, split into cells."""

    def __init__(self, text: str, start: int, separator: str, name: str, width: int | None) -> None:
        line, text = text.count("\n", 0, start) + 1, text[start:]
        try:
            self.cells = (
                split_table(text, separator, width, line) if width else split_lines(text, separator, line)
            )
        except UnclosedQuoteError as error:
            raise InputError(
                f"{name}:{error.line}: a cell opens a quote that is not closed. "
                'Close it, or write the cell as "say ""when""" if the mark belongs to it.'
            ) from None
        self._empty = self._holding([""] * len(self.cells.columns))
        starts_empty = self._empty[self._firsts]
        self.blank = starts_empty & ~self.filled_from(0, starts_empty)

    def filled_from(self, column: int, among: Flags) -> Flags:
        """Which of the flagged rows have a value in `column` or beyond."""
        filled = among.copy()
        if among.any():
            rows = self.cells.rows.take(among)
            places = np.arange(len(rows.values)) - rows.offsets[rows.owners]
            filled[among] = rows.any(~self._empty[rows.values] & (places >= column))
        return filled

    def equal_to(self, names: list[str]) -> Flags:
        """Which rows repeat the header, as when files were joined."""
        columns = self.cells.columns
        if len(names) < 2 or not all(n in c.values for n, c in zip(names, columns, strict=False)):
            return np.zeros(self.cells.rows.size, np.bool_)
        rows = self.cells.rows
        return (rows.lengths == len(names)) & ~rows.any(~self._holding(names)[rows.values])

    def less(self, dropped: Flags) -> Cells:
        blanks = int(self.blank.sum())
        cells = self.cells.without(dropped)
        return cells.noting(f"Skipped {counted(blanks, 'blank line')}.") if blanks else cells

    def report(self, rows: Flags, wording: str) -> str:
        assert self.cells.lines is not None
        lines = self.cells.lines[rows].tolist()
        where = f"{'line' if len(lines) == 1 else 'lines'} {listed(list(map(str, lines)))}"
        return wording.replace("{}", counted(len(lines), "row"), 1).replace("{}", where, 1)

    @property
    def _firsts(self) -> Ids:
        return self.cells.rows.values[self.cells.rows.offsets[:-1]]

    def _holding(self, values: list[str]) -> Flags:
        """For each code, whether it stands for the value given for its column."""
        flags = np.zeros(self.cells.code_count, np.bool_)
        for column, codes, value in zip(self.cells.columns, self.cells.codes, values, strict=False):
            flags[codes[column.places_of(value)]] = True
        return flags


def _trailing_blanks(names: list[str]) -> int:
    return next((count for count, name in enumerate(reversed(names)) if name), 0)


def _shown(cells: list[str]) -> str:
    text = ", ".join(filter(None, cells))
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…")
