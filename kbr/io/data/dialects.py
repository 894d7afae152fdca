"""How a delimited text is written: its separator, and where its table starts."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from io import StringIO
from itertools import islice
from typing import NamedTuple

from kbr.core.numbers import is_number
from kbr.io.source import with_line_feeds
from kbr.messages.errors import OptionError

SAMPLE_ROWS = 100
FILLED_LINE = re.compile(r"\S.*\n?")
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "bar", " ": "space"}

_SAMPLE_CHARACTERS = 1 << 16
_FEWEST_SAMPLE_LINES = 12
_MOST_TITLE_LINES = 10
_EXCEL_HINT = re.compile(r'"?sep=([\t -~])"?\n', re.IGNORECASE)
_COMMENTS = re.compile(r"\A(?:\s*[#%] .*\n)+")
_QUOTED = re.compile(r'"[^"]*"')
_WRAPPED_LINE = re.compile(r'^"(.*)" *$', re.MULTILINE)
_SPARE_SPACES = re.compile(r'("[^"]*")|^ +|(?<= ) +| ++$', re.MULTILINE)
_NUMBERS_AND_SPACES = re.compile(r"[-\d\s]*")


class TextLine(NamedTuple):
    """A record that is not blank."""

    cells: list[str]  # They are trimmed.
    start: int  # Its position in the text.
    stop: int
    filled: int  # How many cells are not empty.


class Dialect(NamedTuple):
    """A text, what parts its cells, and its first records."""

    text: str  # Every line ends in a line feed.
    separator: str
    sample: list[TextLine]  # The first records.
    start: int = 0  # The position past a first line that only names the separator.

    @property
    def is_wrapped(self) -> bool:
        """Whether whole lines stand in quotes, as when a spreadsheet held each in one cell."""
        lists = sum("," in line.cells[0] and not is_number(line.cells[0]) for line in self.sample[:20])
        return 2 * lists > len(self.sample[:20]) and all(len(line.cells) == 1 for line in self.sample)

    @property
    def title_lines(self) -> int:
        """How many lines of the sample stand above the header, if this is a table.

        The header is the first line that is more than half as full as the fullest, unless it is plainly a
        title.
        """
        width = commonest([len(line.cells) for line in self.sample])
        fullest = max(min(line.filled, width) for line in self.sample)
        for index, line in enumerate(self.sample[: min(_MOST_TITLE_LINES + 1, len(self.sample) - 1)]):
            lacks_only_index_name = len(line.cells) == width == line.filled + 1 and not line.cells[0]
            if lacks_only_index_name:
                return index
            is_set_apart = line.filled < fullest and self.text.startswith("\n", line.stop)
            if 2 * line.filled > fullest and not (is_set_apart or self._precedes_header(index)):
                return index
        return 0

    def _precedes_header(self, index: int) -> bool:
        """Whether a line is a comment or is short, and the next has only words that no row repeats."""
        line, below, *rows = self.sample[index:]
        if line.filled >= below.filled and not line.cells[0].startswith("#"):
            return False
        cells = [cell for row in rows for cell in row.cells if cell]
        has_new_words = set(below.cells).isdisjoint(cells) and not any(map(is_number, below.cells))
        return has_new_words and len(rows) >= _FEWEST_SAMPLE_LINES and len(set(cells)) < len(cells)


def sniff(text: str, suffix: str = "", separator: str | None = None) -> Dialect:
    """The dialect of `text`, from a file whose name ends in `suffix`.

    The user may have named its `separator`.
    """
    text = with_line_feeds(text)
    hint = _EXCEL_HINT.match(text)
    start = hint.end() if hint else 0
    head = _head(text, start)
    if separator:
        separator = _mark_called(separator)
    else:
        separator = hint[1] if hint else _likeliest_separator(_COMMENTS.sub("", head) or head, suffix)
    if separator == " " and "\t" in text:
        text, head = text.replace("\t", " "), head.replace("\t", " ")
    return Dialect(text, separator, _records(head, separator, start), start)


def unwrapped(text: str) -> str:
    """The text without the quotes around whole lines."""
    return _WRAPPED_LINE.sub(lambda line: line[1].replace('""', '"'), text)


def unaligned(text: str) -> str:
    """The text of a table that spaces line up, with one space between its cells."""
    return _SPARE_SPACES.sub(lambda match: match[1] or "", text)


def commonest(numbers: Sequence[int]) -> int:
    """The number that occurs most often, or the largest of several such."""
    return max((count, number) for number, count in Counter(numbers).items())[1]


def _mark_called(separator: str) -> str:
    """The character that `--separator` gives, as itself or by its name."""
    mark = ({name: mark for mark, name in SEPARATORS.items()} | {"\\t": "\t"}).get(separator, separator)
    if len(mark) != 1 or not mark.isascii() or mark in '"\n\r\0':
        raise OptionError(f"--separator takes one ASCII character, tab or space, not {separator!r}.")
    return mark


def _head(text: str, start: int) -> str:
    """Whole lines from `start` on: enough to judge by, however long or blank they are."""
    stop = start
    for index, line in enumerate(islice(FILLED_LINE.finditer(text, start), SAMPLE_ROWS)):
        stop = line.end()
        if index >= _FEWEST_SAMPLE_LINES and stop > _SAMPLE_CHARACTERS:
            break
    return text[start:stop]


def _likeliest_separator(head: str, suffix: str) -> str:
    """The mark that most lines hold equally often, or else the one in most lines, or else the space."""
    if " " in head and _NUMBERS_AND_SPACES.fullmatch(head):
        return " "
    lines = [line for line in _QUOTED.sub("_", head).split("\n") if line.strip()]
    # On a tie the earlier mark wins. A bar comes last, since it more often joins values within a cell.
    scores = {mark: _score(mark, lines) for mark in "\t;,|" if any(mark in line for line in lines)}
    best = max(scores, key=scores.__getitem__, default="\t" if suffix == ".tsv" else ",")
    is_rare = not scores or 10 * scores[best][1] < sum(" " in line.strip() for line in lines)
    return " " if is_rare and suffix not in (".csv", ".tsv") else best


def _score(mark: str, lines: Sequence[str]) -> tuple[int, int]:
    """How many lines hold a mark equally often, if over three quarters do, and how many hold it at all.

    The latter count twice for a tab or a semicolon, which names seldom hold.
    """
    counts = [line.count(mark) for line in lines]
    usual = commonest(counts)
    steady = counts.count(usual) if usual else 0
    holding = len(lines) - counts.count(0)
    return steady if 4 * steady > 3 * len(lines) else 0, 2 * holding if mark in "\t;" else holding


def _records(head: str, separator: str, start: int) -> list[TextLine]:
    """The records of `head` that are not blank. It stands at `start` in its text."""
    stream = StringIO(head)
    lines, position = [], start
    try:
        for record in csv.reader(stream, delimiter=separator, skipinitialspace=separator != " "):
            cells = list(map(str.strip, record))
            if filled := len(cells) - cells.count(""):
                lines.append(TextLine(cells, position, start + stream.tell(), filled))
            position = start + stream.tell()
    except csv.Error:  # A cell is huge, and the lines before it will do.
        pass
    return lines
