"""How a delimited text is read. That is settled once, from its first lines, and holds for all its parts."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import PurePath
from typing import Literal

from kbr.core.numbers import Convention
from kbr.io.data.cells import Cells
from kbr.io.data.dialects import (
    FILLED_LINE,
    SAMPLE_ROWS,
    Dialect,
    TextLine,
    commonest,
    sniff,
    unaligned,
    unwrapped,
)
from kbr.io.data.first_lines import heads_baskets, holds_table, lacks_header, start_with_ids
from kbr.io.data.headers import name_by_place
from kbr.io.data.hints import is_usual_name
from kbr.io.data.lists import is_printed_list, split_values
from kbr.io.data.objects import list_cells
from kbr.io.data.rows import basket_rows, table_rows
from kbr.io.data.splitting import Blocks, places_in_rows
from kbr.io.data.titles_and_totals import AboveFooter, holds_units, titles_of_baskets
from kbr.io.data.two_headers import JOINED_NOTE, joined_names, upper_header
from kbr.io.source import Source, blocks_of, with_line_feeds
from kbr.io.tables.parts import require_same_columns
from kbr.messages.errors import InputError
from kbr.messages.notes import Note, spelled
from kbr.messages.text import counted
from kbr.options.reading import ReadOptions

_SHOWN_CHARACTERS = 60
_PARTS_COMPARED = 20
_PREAMBLE = re.compile(r"(?:(?:[#%] |@CONVERTED_FROM|@ITEM=).*\n)+")  # Comments, and SPMF's names of items.
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)  # It stands around text that was copied from Markdown.
_LINE_OF_DATA = re.compile(r"^[ \t]*+[^\s#%@]", re.MULTILINE)
_SPMF_LABEL = re.compile(r"@ITEM=(\d+)=(.*)")

# A line may be one quoted cell that holds the row, have cells that spaces line up, or be a printed list.
Style = Literal["plain", "wrapped", "aligned", "printed"]


@dataclass(frozen=True)
class TextPlan:
    """All that it takes to turn any part of a text into cells."""

    separator: str
    names: list[str] | None = None  # Those of a table's columns. None for baskets.
    above: tuple[str, ...] = ()  # The lines above the rows that are not blank, trimmed.
    header: str = ""  # The one of those that every part must have.
    notes: tuple[str, ...] = ()
    style: Style = "plain"
    labels: Mapping[str, str] = field(default_factory=dict)  # The names of items that are written as numbers.
    convention: Convention = field(default_factory=Convention)
    has_parts: bool = False
    has_ids: bool = False  # Whether an id stands before the items of each basket.

    def noting(self, note: str) -> "TextPlan":
        return replace(self, notes=(note, *self.notes))

    def cells(
        self, text: str | Source, name: str, line: int = 1, earlier: Iterable[str] | None = ()
    ) -> Cells:
        """The cells in `text`, which starts at `line` of the file called `name`.

        `earlier` has the file's text before that. It is None if more text follows, so that there is no
        footer.
        """
        start = 0
        if line == 1:
            opening = opening_of(map(self._tidied, blocks_of(text)))
            start = self._first_row(opening, name)
            line += opening.count("\n", 0, start)

        def body() -> Iterator[str]:
            blocks = map(self._tidied, blocks_of(text))
            return chain([opening_of(blocks)[start:]], blocks)

        if self.style == "printed":
            lines = FILLED_LINE.findall("".join(body()))
            cells = list_cells([split_values(each.strip(), ",") for each in lines])
        elif self.names is None:
            cells = self._baskets("".join(body()), name, line)
        else:
            cells = self._table(self.names, body, name, line, earlier)
        notes = cells.notes
        if self.has_parts:  # A line is then known only by its file, which a note can name and a row cannot.
            file = PurePath(name).name
            notes = tuple(replace(n, examples=tuple(f"{at} of {file}" for at in n.examples)) for n in notes)
            cells = replace(cells, lines=None)
        return replace(cells, notes=(), convention=self.convention).noting(*self.notes, *notes)

    def _baskets(self, text: str, name: str, line: int) -> Cells:
        cells = basket_rows(text, self.separator, name, line)
        if self.has_ids:
            cells = replace(cells, baskets=cells.baskets.where(places_in_rows(cells.baskets) > 0)).recounted()
        if self.labels:
            named = [self.labels.get(value, value).strip() for value in cells.columns[0].values]
            cells = replace(cells, columns=[cells.columns[0]._replace(values=named)])
        return cells

    def _table(
        self, names: list[str], body: Blocks, name: str, line: int, earlier: Iterable[str] | None
    ) -> Cells:
        if earlier is None:
            return table_rows(body, self.separator, names, name, line)
        rows = AboveFooter(body, self.separator, len(names), map(self._tidied, earlier))
        cells = table_rows(rows, self.separator, names, name, line)
        return cells.noting(_skipped(rows.footer or [], "under the table"))

    def _tidied(self, text: str) -> str:
        """The text in the plain style, with as many lines as before."""
        text = _visible(text)
        if self.separator == " ":
            text = text.replace("\t", " ")
        if self.style == "wrapped":
            return unwrapped(text)
        return unaligned(text) if self.style == "aligned" else text

    def _first_row(self, text: str, name: str) -> int:
        """Where the rows of a part start. It may repeat any of the lines above the rows of the first part."""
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


def opening_of(blocks: Iterator[str]) -> str:
    """The next `blocks` joined, until they have enough lines to judge by below any comments."""
    taken, lacking = [], 2 * SAMPLE_ROWS
    for block in blocks:
        taken.append(block)
        lacking -= len(list(islice(_LINE_OF_DATA.finditer(block), lacking)))
        if not lacking:
            break
    return "".join(taken)


def plan_text(source: Source, texts: Iterable[str], options: ReadOptions, named: set[str]) -> TextPlan:
    """The plan for a file or a folder.

    `texts` has the start of each part, and is read no further than needed.

    `named` has the folded names of the columns that statements or targets speak of.
    """
    if any(part.folder_columns for part in source.parts):
        raise InputError(
            f"A folder in {source.name} holds a column in its name, which its files lack. Save the parts as "
            f"Parquet or JSON, or do without the column: {PurePath(source.name, '**', '*' + source.suffix)}"
        )
    dialect = sniff(
        opening_of(_without_repeated_header(texts)), source.suffix, source.separator(options.separator)
    )
    has_parts = len(source.parts) > 1
    if has_parts and options.layout != "baskets" and not options.no_header:
        _refuse_unlike_tables(source.parts[:_PARTS_COMPARED], dialect.separator)
    return replace(_planned(dialect, source.name, options, named), has_parts=has_parts)


def _refuse_unlike_tables(parts: Sequence[Source], separator: str) -> None:
    """Refuse parts whose first lines differ and are plainly headers, which no layout could rightly pool."""
    headers = {}
    for part in parts:
        dialect = sniff(part.glance(), separator=separator)
        first = dialect.sample[dialect.title_lines].cells if dialect.sample else []
        if len(first) > 1 and 2 * sum(map(is_usual_name, first)) > len(first):
            headers[part.name] = first
    if len(headers) == len(parts):
        for name, header in headers.items():
            require_same_columns(parts[0].name, headers[parts[0].name], name, header)


def _planned(dialect: Dialect, name: str, options: ReadOptions, named: set[str]) -> TextPlan:
    if not dialect.sample:
        raise InputError(f"{name} has no cells to read in its first lines.")
    first_lines = dialect.text[: dialect.sample[-1].stop]
    is_printed = all(is_printed_list(line.strip()) for line in FILLED_LINE.findall(first_lines))
    if is_printed and not (options.separator or options.names_columns):
        return TextPlan(",", style="printed").noting("Read each line as a list in brackets.")
    if dialect.is_wrapped and not (options.separator or options.layout):
        inner = sniff(unwrapped(first_lines), separator=",")
        plan = replace(_planned(inner, name, replace(options, separator=","), named), style="wrapped")
        return plan.noting("Each line is one cell that holds a list, and was split at its commas.")
    if not holds_table(dialect, name, options, named):
        plan = basket_plan(dialect, may_have_title=not options.no_header)
        if start_with_ids([line.cells for line in dialect.sample[len(plan.above) :]]):
            note = "Skipped the first cell of each line, which only tells the baskets apart."
            return replace(plan, has_ids=True).noting(note)
        return plan
    style: Style = "aligned" if dialect.separator == " " else "plain"
    if style == "aligned":
        dialect = sniff(unaligned(first_lines), separator=" ")
    plan = table_plan(dialect, has_header=not options.no_header)
    if options.names_columns and not options.no_header and lacks_header(dialect):
        plan = plan.noting("The header looks like data. If it is a row, say --no-header.")
    return replace(plan, style=style, convention=Convention.of_text(dialect.separator, options.decimal))


def basket_plan(dialect: Dialect, may_have_title: bool = True) -> TextPlan:
    """The plan for a text with a basket on each line, below any comments or title."""
    plan = TextPlan(dialect.separator, above=_above(dialect, dialect.start))
    if preamble := _PREAMBLE.match(dialect.text, dialect.sample[0].start):
        above, labels = _above(dialect, preamble.end()), dict(_SPMF_LABEL.findall(preamble[0]))
        return replace(plan, above=above, labels=labels).noting(
            f"Skipped {counted(len(above), 'comment line')}."
        )
    if all(line.filled == 1 for line in dialect.sample):
        plan = plan.noting(
            "The first baskets have one item each. If a line holds several, name the --separator."
        )
    if not may_have_title:
        return plan
    titles = titles_of_baskets(dialect)
    if heads_baskets([line.cells for line in dialect.sample[len(titles) :]]):
        titles = dialect.sample[: len(titles) + 1]
    if not titles:
        return plan
    header = ", ".join(map(_shown, titles))
    return replace(plan, above=_above(dialect, titles[-1].stop)).noting(f"Skipped the header {header}.")


def table_plan(dialect: Dialect, has_header: bool = True) -> TextPlan:
    """The plan for a text with columns, below any title, their header and a line of units."""
    if not has_header:
        return _plan_without_header(dialect)
    upper = upper_header(dialect)
    titles = dialect.sample[: dialect.title_lines if upper is None else upper]
    header, *rows = dialect.sample[len(titles) :]
    names, notes = header.cells, [_skipped(titles, "above the header")]
    if upper is not None:
        last_above = rows[0]
        names = joined_names(header.cells, last_above.cells)
        notes.append(Note(JOINED_NOTE))
    else:
        names = ["", *names] if _has_row_names(header, rows) else names
        units = rows[:1] if holds_units(rows) else []
        last_above = [header, *units][-1]
        notes.append(_skipped(units, "of units under the header"))
    above, header_line = _above(dialect, last_above.stop), _above(dialect, header.stop)[-1]
    return TextPlan(dialect.separator, names, above, header_line, spelled(notes))


def _plan_without_header(dialect: Dialect) -> TextPlan:
    """Without a header, a short first line is a row, and is a title only if a gap sets it apart."""
    titles, first_row = dialect.sample[: dialect.title_lines], dialect.sample[dialect.title_lines]
    if titles and titles[-1].stop == first_row.start:
        titles, first_row = [], dialect.sample[0]
    names = list(map(name_by_place, range(commonest([len(line.cells) for line in dialect.sample]))))
    notes = spelled([_skipped(titles, "above the table")])
    return TextPlan(dialect.separator, names, _above(dialect, first_row.start), notes=notes)


def _has_row_names(header: TextLine, rows: Sequence[TextLine]) -> bool:
    """Whether each row starts with a name of its own, above which R writes no cell in the header."""
    if len(rows) < 2 or commonest([row.filled for row in rows]) != len(header.cells) + 1:
        return False
    return len({row.cells[0] for row in rows}) == len(rows)


def _without_repeated_header(texts: Iterable[str]) -> Iterator[str]:
    """The visible lines of each part, less a first line that repeats that of the first part."""
    header = None
    for text in map(_visible, texts):
        first = FILLED_LINE.search(text)
        is_repeated = header and first and first[0].strip() == header[0].strip()
        lines = text[first.end() :] if first and is_repeated else text
        header = header or first
        if lines:
            yield lines.removesuffix("\n") + "\n"


def _visible(text: str) -> str:
    """The text without what a person does not see in it, and with line feeds for its line ends.

    Joined files keep their byte-order marks, the web has spaces of no width, and DOS ends a file in Ctrl-Z.
    """
    text = with_line_feeds(text).replace("\ufeff", "").replace("\u200b", "").removesuffix("\x1a")
    return _FENCE.sub("", text) if "`" in text else text


def _above(dialect: Dialect, stop: int) -> tuple[str, ...]:
    """The lines before the position `stop` that are not blank, trimmed."""
    return tuple(map(str.strip, FILLED_LINE.findall(dialect.text, 0, stop)))


def _skipped(lines: list[TextLine], where: str) -> Note:
    """The note that `lines` were skipped, which shows the first of them."""
    return Note(
        f"Skipped {{count}} {where}: {{subject}}.", len(lines), "line", _shown(lines[0]) if lines else ""
    )


def _shown(line: TextLine) -> str:
    text = ", ".join(filter(None, line.cells))
    return repr(text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…")
