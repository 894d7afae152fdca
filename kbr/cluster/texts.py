"""Text files as blocks that read just as they would if the files were joined.

The reader settles the separator, the header and the layout from the first lines. So each block is read
behind the same first lines, the *head*, whose rows only the first block keeps. The reader also takes totals
and footnotes off the end of a text, so all blocks but the last are read with a *gap* of blank lines below.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import IO, AnyStr, NamedTuple

import numpy as np

from kbr.cluster.notes import Notes
from kbr.cluster.parts import Part
from kbr.io.data.dialects import SAMPLE_ROWS, with_line_feeds
from kbr.io.data.readers import file_cells
from kbr.io.data.titles_and_totals import MOST_LINES_BELOW, TOTAL
from kbr.io.source import Source
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

_HEAD_LINES = 2 * SAMPLE_ROWS
_MOST_LINES_OF_A_CELL = 10_000
_GAP = "\n" * MOST_LINES_BELOW
_TOTAL_LINE = re.compile(rf"\n([^\w\n]*{TOTAL.pattern}).*", TOTAL.flags)


@dataclass(frozen=True, eq=False)
class Excerpt(Source):
    """Bytes in memory that go by the name of their file."""

    content: bytes = b""

    @cached_property
    def data(self) -> bytes:
        return self.content


class Block(NamedTuple):
    """Whole records of one file."""

    path: Path
    start: int = 0
    stop: int | None = None  # None for a file that cannot be cut
    line: int = 1
    skip: int = 0  # characters that the head has, or that repeat its header
    is_first: bool = False  # of the whole input
    is_last: bool = False

    @property
    def name(self) -> str:
        return self.path.name + (f" from line {self.line:,} on" if self.start else "")

    def text(self, encoding: str) -> str:
        if self.stop is None:
            text = Source.of(self.path, encoding).text
        else:
            with self.path.open("rb") as file:
                file.seek(self.start)
                content = file.read(self.stop - self.start)
            if not content or content.isspace():
                return with_line_feeds(content.decode())
            text = Excerpt(self.name, encoding, content).text
        text = text.removesuffix("\x1a")  # as the reader does, where no line end follows
        return with_line_feeds(text if text.endswith(("\n", "\r")) else text + "\n")


class Survey(NamedTuple):
    blocks: list[Block]
    opening: str  # enough first lines for a head
    length: int  # of the first block, in characters

    @property
    def first_line(self) -> str:
        """With any blank lines above it."""
        return self.opening[: self.opening.index("\n", len(self.opening) - len(self.opening.lstrip())) + 1]


class Head(NamedTuple):
    text: str
    file: str  # a name with the suffix of the files

    def read(self, options: ReadOptions, more: str = "") -> Part:
        source = Excerpt(self.file, content=(self.text + more).encode())
        return Part.of(self.file, *file_cells(source, options))


def survey(path: Path, encoding: str, block_bytes: int) -> Survey:
    try:
        blocks = _blocks_of(path, block_bytes) if can_cut(path, encoding) else [Block(path)]
    except OSError as error:
        raise InputError(f"A worker cannot read {path}: {error.strerror}. All must see the files.") from None
    text = blocks[0].text(encoding) if blocks else ""
    return Survey(blocks, opening_of(text), len(text))


def opening_of(text: str) -> str:
    lines, filled = StringIO(text), 0
    while filled < _HEAD_LINES and (line := lines.readline()):
        filled += not (line.isspace() or line.startswith(("# ", "% ", "@")))
    opening = text[: lines.tell()]
    return opening + _rest_of_record(lines, opening, '"')


def joined(surveys: Sequence[Survey], options: ReadOptions) -> tuple[Head, list[Block]]:
    """The head of the files, none of which is blank, and the blocks that follow it."""
    header = surveys[0].first_line
    strangers = [each for each in surveys if each.first_line.strip() != header.strip()]
    if len(surveys) > 1 and not strangers:
        head, blocks = _joined(surveys, has_header=True)
        part = head.read(options)
        if part.headed or any(note.kind.startswith("Skipped the header") for note in part.cells.notes):
            return head, blocks
    head, blocks = _joined(surveys, has_header=False)
    if strangers and head.read(options).headed:
        raise InputError(
            f"{strangers[0].blocks[0].name} does not start with the header of {head.file}. Give every part "
            "the same header or, if each line is a basket, say --layout baskets."
        )
    return head, blocks


def read_block(block: Block, head: Head, options: ReadOptions) -> Part:
    text = block.text(options.encoding)
    try:
        part = head.read(options, text[block.skip :] + ("" if block.is_last else _GAP))
    except InputError as error:
        shift = block.line - 1 + text.count("\n", 0, block.skip) - head.text.count("\n")
        place = re.compile(rf"^{re.escape(head.file)}:(\d+)")
        raise InputError(place.sub(lambda at: f"{block.path}:{int(at[1]) + shift}", str(error))) from None
    if block.is_first:
        return replace(part, notes=Notes.of(part.cells.notes, block.name))
    alone = head.read(options, _GAP)
    if part.cells.head(alone.cells.rows.size) != alone.cells.head(alone.cells.rows.size):
        raise InputError(f"{block.name} is not written like the first lines of {head.file}. Make them alike.")
    cells = part.cells.without(np.arange(part.cells.rows.size) < alone.cells.rows.size)
    # The first block counts a gap too many, and the last takes off one that it lacks.
    notes = Notes.of(cells.notes, block.name).less(alone.notes)
    return replace(part, name=block.name, cells=cells, notes=notes)


def totals_in(block: Block, encoding: str) -> dict[str, str]:
    """A line for each way in which lines start like a row of totals."""
    lines = _TOTAL_LINE.finditer("\n" + block.text(encoding))
    return {line[1]: line[0][1:] + "\n" for line in lines if line[0].count('"') % 2 == 0}


def _joined(surveys: Sequence[Survey], has_header: bool) -> tuple[Head, list[Block]]:
    text, blocks = "", []
    for each in surveys:
        skip = len(each.first_line) if has_header and text else 0
        if len(opening_of(text + "more\n")) > len(text):
            text, skip = text + each.opening[skip:], len(each.opening)
        blocks += [each.blocks[0]._replace(skip=skip), *each.blocks[1:]][skip == each.length :]
    first = surveys[0].blocks[0]
    blocks = blocks or [first._replace(skip=surveys[0].length)]
    blocks[0] = blocks[0]._replace(is_first=True)
    blocks[-1] = blocks[-1]._replace(is_last=True)
    return Head(text, first.path.stem if Source.of(first.path).compression else first.path.name), blocks


def _blocks_of(path: Path, block_bytes: int) -> list[Block]:
    blocks, start, line = list[Block](), 0, 1
    with path.open("rb") as file:
        while content := file.read(block_bytes) + file.readline():
            while not start and content.count(b"\n") < _HEAD_LINES and (more := file.readline()):
                content += more
            line_ends = content.count(b"\n") + _rest_of_record(file, content, b'"').count(b"\n")
            if blocks and line_ends <= MOST_LINES_BELOW and not file.peek(1):  # keep a footer in one piece
                blocks[-1] = blocks[-1]._replace(stop=file.tell())
            else:
                blocks.append(Block(path, start, file.tell(), line))
            start, line = file.tell(), line + line_ends
    return blocks


def _rest_of_record(file: IO[AnyStr], before: AnyStr, quote: AnyStr) -> AnyStr:
    """The lines that close a quote left open; none for a stray mark. The reader refuses a wrong cut."""
    position, quotes, lines = file.tell(), before.count(quote), list[AnyStr]()
    while quotes % 2 and len(lines) < _MOST_LINES_OF_A_CELL:
        lines.append(file.readline())
        quotes += lines[-1].count(quote)
    if quotes % 2:
        file.seek(position)
        lines.clear()
    return quote[:0].join(lines)


def can_cut(path: Path, encoding: str) -> bool:
    """Whether line ends and quotes can be found in the stored bytes."""
    try:
        return not Source.of(path).compression and b'\n"'.decode(encoding) == '\n"'
    except (LookupError, UnicodeError):
        return False
