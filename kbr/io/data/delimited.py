"""How a delimited text is read. That is settled once, from its first lines, and holds for all its parts."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Literal

from kbr.core.numbers import Convention
from kbr.io.data.cells import Cells
from kbr.io.data.dialects import (
    FILLED_LINE,
    SAMPLE_ROWS,
    Dialect,
    Line,
    commonest,
    sniff,
    unaligned,
    unwrapped,
)
from kbr.io.data.first_lines import heads_baskets, holds_table, lacks_header, start_with_ids
from kbr.io.data.headers import name_by_place
from kbr.io.data.lists import is_printed_list, split_values
from kbr.io.data.objects import list_cells
from kbr.io.data.rows import basket_rows, table_rows
from kbr.io.data.splitting import places_in_rows
from kbr.io.data.titles_and_totals import footer_of, holds_units, titles_of_baskets
from kbr.io.source import Source, with_line_feeds
from kbr.messages.errors import InputError
from kbr.messages.notes import Note, spelled
from kbr.messages.text import counted
from kbr.options.reading import ReadOptions

_SHOWN_CHARACTERS = 60
_PREAMBLE = re.compile(r"(?:(?:[#%] |@CONVERTED_FROM|@ITEM=).*\n)+")  # comments, and SPMF's names of items
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # around text that was copied from Markdown
_ENOUGH_LINES = re.compile(rf"(?:.*+\n){{{2 * SAMPLE_ROWS}}}")
_SPMF_LABEL = re.compile(r"@ITEM=(\d+)=(.*)")


@dataclass(frozen=True)
class TextPlan:
    separator: str
    names: list[str] | None = None  # of a table's columns; None for baskets
    above: tuple[str, ...] = ()  # the lines above the rows that are not blank, trimmed
    header: str = ""  # the one of them that every part must have
    notes: tuple[str, ...] = ()
    style: Literal["plain", "wrapped", "aligned", "printed"] = "plain"
    labels: Mapping[str, str] = field(default_factory=dict)  # of items that are written as numbers
    convention: Convention = field(default_factory=Convention)
    has_parts: bool = False
    has_ids: bool = False  # before the items of each basket

    def noting(self, note: str) -> "TextPlan":
        return replace(self, notes=(note, *self.notes))

    def cells(self, text: str, name: str, line: int = 1, earlier: Iterable[str] | None = ()) -> Cells:
        """Of a file's records from `line` on. `earlier` has those before, and is None if more follow."""
        text = self._tidied(text)
        if line == 1:
            start = self._first_row(text, name)
            text, line = text[start:], 1 + text.count("\n", 0, start)
        if self.style == "printed":
            cells = list_cells([split_values(each.strip(), ",") for each in FILLED_LINE.findall(text)])
        elif self.names is None:
            cells = basket_rows(text, self.separator, name, line)
            if self.has_ids:
                cells = cells.with_rows(cells.rows.where(places_in_rows(cells.rows) > 0))
            if self.labels:
                named = [self.labels.get(value, value).strip() for value in cells.columns[0].values]
                cells = replace(cells, columns=[cells.columns[0]._replace(values=named)])
        else:
            width = len(self.names)
            footer = (
                [] if earlier is None else footer_of(text, self.separator, width, map(self._tidied, earlier))
            )
            cells = table_rows(
                text[: footer[0].start] if footer else text, self.separator, self.names, name, line
            )
            cells = cells.noting(_skipped(footer, "under the table"))
        file = f" of {PurePath(name).name}" * self.has_parts
        notes = (replace(note, examples=tuple(at + file for at in note.examples)) for note in cells.notes)
        lines = None if self.has_parts else cells.lines
        return replace(cells, notes=(), convention=self.convention, lines=lines).noting(*self.notes, *notes)

    def _tidied(self, text: str) -> str:
        """With as many lines as before."""
        text = _visible(text).replace("\t", " ") if self.separator == " " else _visible(text)
        return {"wrapped": unwrapped, "aligned": unaligned}.get(self.style, str)(text)

    def _first_row(self, text: str, name: str) -> int:
        """A later part may repeat any of the lines above the first part's rows."""
        start, has_header, above = 0, not self.header, set(self.above)
        for _, line in zip(self.above, FILLED_LINE.finditer(text), strict=False):
            if line[0].strip() not in above:
                break
            start, has_header = line.end(), has_header or line[0].strip() == self.header
        if not has_header:
            raise InputError(
                f"{name} does not start with the header of the first part. Give every part the same header, "
                "or say --no-header if none has one, or --layout baskets if each line is a basket."
            )
        return start


def plan_text(source: Source, texts: Iterable[str], options: ReadOptions) -> TextPlan:
    """`texts` has the start of each part, and is read no further than needed."""
    if any(part.folder_columns for part in source.parts):
        raise InputError(
            f"A folder in {source.name} holds a column in its name, which its files lack. Save the parts as "
            f"Parquet or JSON, or do without the column: {PurePath(source.name, '**', '*' + source.suffix)}"
        )
    dialect = sniff(_opening(texts), source.suffix, source.separator(options.separator))
    return replace(_planned(dialect, source.name, options), has_parts=len(source.parts) > 1)


def _planned(dialect: Dialect, name: str, options: ReadOptions) -> TextPlan:
    if not dialect.sample:
        raise InputError(f"{name} has no cells to read in its first lines.")
    first_lines = dialect.text[: dialect.sample[-1].stop]
    is_printed = all(is_printed_list(line.strip()) for line in FILLED_LINE.findall(first_lines))
    if is_printed and not (options.separator or options.names_columns):
        return TextPlan(",", style="printed").noting("Read each line as a list in brackets.")
    if dialect.is_wrapped and not (options.separator or options.layout):
        plan = _planned(sniff(unwrapped(first_lines), separator=","), name, replace(options, separator=","))
        note = "Each line is one cell that holds a list, and was split at its commas."
        return replace(plan, style="wrapped").noting(note)
    if not holds_table(dialect, name, options):
        plan = basket_plan(dialect, may_have_title=not options.no_header)
        if start_with_ids([line.cells for line in dialect.sample[len(plan.above) :]]):
            note = "Skipped the first cell of each line, which only tells the baskets apart."
            return replace(plan, has_ids=True).noting(note)
        return plan
    if is_aligned := dialect.separator == " ":
        dialect = sniff(unaligned(first_lines), separator=" ")
    plan = table_plan(dialect, has_header=not options.no_header)
    if options.names_columns and not options.no_header and lacks_header(dialect):
        plan = plan.noting("The header looks like data. If it is a row, say --no-header.")
    convention = Convention.of_text(dialect.separator, options.decimal)
    return replace(plan, style="aligned" if is_aligned else "plain", convention=convention)


def basket_plan(dialect: Dialect, may_have_title: bool = True) -> TextPlan:
    first, plan = dialect.sample[0], TextPlan(dialect.separator, above=_above(dialect, dialect.start))
    if all(line.filled == 1 for line in dialect.sample) and not _PREAMBLE.match(dialect.text, first.start):
        plan = plan.noting(
            "The first baskets have one item each. If a line holds several, name the --separator."
        )
    if preamble := _PREAMBLE.match(dialect.text, first.start):
        above, labels = _above(dialect, preamble.end()), dict(_SPMF_LABEL.findall(preamble[0]))
        return replace(plan, above=above, labels=labels).noting(
            f"Skipped {counted(len(above), 'comment line')}."
        )
    if not may_have_title:
        return plan
    titles = titles_of_baskets(dialect)
    if heads_baskets([line.cells for line in dialect.sample[len(titles) :]]):
        titles = dialect.sample[: len(titles) + 1]
    if titles:
        header = ", ".join(map(_shown, titles))
        return replace(plan, above=_above(dialect, titles[-1].stop)).noting(f"Skipped the header {header}.")
    return plan


def table_plan(dialect: Dialect, has_header: bool = True) -> TextPlan:
    titles = dialect.sample[: dialect.title_lines]
    header, *sample = dialect.sample[len(titles) :]
    if not has_header:  # then a short first line is a row, unless a gap sets it apart
        titles = titles if titles and titles[-1].stop < header.start else []
        names = list(map(name_by_place, range(commonest([len(line.cells) for line in dialect.sample]))))
        above = _above(dialect, header.start if titles else dialect.sample[0].start)
        return TextPlan(dialect.separator, names, above, notes=spelled([_skipped(titles, "above the table")]))
    names = header.cells
    if sample and commonest([line.filled for line in sample]) == len(names) + 1:
        first_cells = [line.cells[0] for line in sample]
        if len(set(first_cells)) == len(first_cells) > 1:  # R writes no name above its row names
            names = ["", *names]
    units = sample[:1] if holds_units(sample) else []
    notes = spelled([_skipped(titles, "above the header"), _skipped(units, "of units under the header")])
    above, name_line = _above(dialect, [header, *units][-1].stop), _above(dialect, header.stop)[-1]
    return TextPlan(dialect.separator, names, above, name_line, notes)


def _opening(texts: Iterable[str]) -> str:
    """The parts joined, less a first line that they repeat, until there are enough lines to judge by."""
    opening = ""
    for text in map(_visible, texts):
        header, first = FILLED_LINE.search(opening), FILLED_LINE.search(text)
        repeats = header and first and header[0].strip() == first[0].strip()
        opening += text[first.end() :] if first and repeats else text
        if _ENOUGH_LINES.match(opening):
            break
        opening += "\n" * (not opening.endswith("\n"))
    return opening


def _visible(text: str) -> str:
    """Joined files keep their byte-order marks, the web has spaces of no width, and DOS ends in Ctrl-Z."""
    text = with_line_feeds(text).replace("\ufeff", "").replace("\u200b", "").removesuffix("\x1a")
    return _FENCE.sub("", text) if "`" in text else text


def _above(dialect: Dialect, stop: int) -> tuple[str, ...]:
    return tuple(map(str.strip, FILLED_LINE.findall(dialect.text, 0, stop)))


def _skipped(lines: list[Line], where: str) -> Note:
    return Note(
        f"Skipped {{count}} {where}: {{subject}}.", len(lines), "line", "".join(map(_shown, lines[:1]))
    )


def _shown(line: Line) -> str:
    text = ", ".join(filter(None, line.cells))
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…")
