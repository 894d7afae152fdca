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
_QUOTED = re.compile(r'"[^"]*"')
_WRAPPED_LINE = re.compile(r'^"(.*)" *$', re.MULTILINE)
_SPARE_SPACES = re.compile(r'("[^"]*")|^ +|(?<= ) +| ++$', re.MULTILINE)
_NUMBERS_AND_SPACES = re.compile(r"[-\d\s]*")


class Line(NamedTuple):
    """A record that is not blank."""

    cells: list[str]  # trimmed
    start: int  # in the text
    stop: int
    filled: int  # cells that are not empty


class Dialect(NamedTuple):
    text: str  # with every line ending in a line feed
    separator: str
    sample: list[Line]  # the first records
    start: int = 0  # past a line that only names the separator

    @property
    def is_wrapped(self) -> bool:
        """Whether whole lines stand in quotes, as when a spreadsheet held each in one cell."""
        lists = sum("," in line.cells[0] and not is_number(line.cells[0]) for line in self.sample[:20])
        return 2 * lists > len(self.sample[:20]) and all(len(line.cells) == 1 for line in self.sample)

    @property
    def title_lines(self) -> int:
        """How many lines of the sample stand above the header, if this is a table."""
        width = commonest([len(line.cells) for line in self.sample])
        fullest = max(min(line.filled, width) for line in self.sample)
        for index, line in enumerate(self.sample[: min(_MOST_TITLE_LINES + 1, len(self.sample) - 1)]):
            lacks_index_name = len(line.cells) == width == line.filled + 1 and not line.cells[0]
            is_set_apart = line.filled < fullest and self.text.startswith("\n", line.stop)
            if lacks_index_name or (2 * line.filled > fullest and not (is_set_apart or self._yields(index))):
                return index
        return 0

    def _yields(self, index: int) -> bool:
        """Whether a line is a comment or is short, and the next has only words that no row repeats."""
        line, below, *rows = self.sample[index:]
        if line.filled >= below.filled and not line.cells[0].startswith("#"):
            return False
        cells = [cell for row in rows for cell in row.cells if cell]
        is_fresh = set(below.cells).isdisjoint(cells) and not any(map(is_number, below.cells))
        return is_fresh and len(rows) >= _FEWEST_SAMPLE_LINES and len(set(cells)) < len(cells)


def sniff(text: str, suffix: str = "", separator: str | None = None) -> Dialect:
    """The dialect of `text`, from a file whose name ends in `suffix`."""
    text = with_line_feeds(text)
    hint = _EXCEL_HINT.match(text)
    start = hint.end() if hint else 0
    head = _head(text, start)
    separator = _named(separator) if separator else hint[1] if hint else _likeliest_separator(head, suffix)
    if separator == " " and "\t" in text:
        text, head = text.replace("\t", " "), head.replace("\t", " ")
    return Dialect(text, separator, _records(head, separator, start), start)


def unwrapped(text: str) -> str:
    """Without the quotes around whole lines."""
    return _WRAPPED_LINE.sub(lambda line: line[1].replace('""', '"'), text)


def unaligned(text: str) -> str:
    """With one space between the cells of a table that spaces line up."""
    return _SPARE_SPACES.sub(lambda match: match[1] or "", text)


def commonest(numbers: Sequence[int]) -> int:
    """The largest of the commonest."""
    return max((count, number) for number, count in Counter(numbers).items())[1]


def _named(separator: str) -> str:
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
    """The mark that most lines hold equally often; failing that, the one in most lines."""
    if " " in head and _NUMBERS_AND_SPACES.fullmatch(head):
        return " "
    bare = _QUOTED.sub("_", head)
    lines = [line for line in bare.split("\n") if line.strip()]
    scores = {}
    for rank, mark in enumerate("\t;,|"):
        if mark in bare:
            counts = [line.count(mark) for line in lines]
            usual = commonest(counts)
            steady = counts.count(usual) if usual else 0
            # On a tie a bar loses, as it more often joins values within a cell.
            spread = (len(lines) - counts.count(0)) * (2 if mark in "\t;" else 1)  # names seldom hold these
            scores[mark] = (steady if 4 * steady > 3 * len(lines) else 0, spread, -rank)
    is_tabular = suffix in (".csv", ".tsv")
    best = max(scores, key=scores.__getitem__, default="\t" if suffix == ".tsv" else ",")
    is_rare = not scores or 10 * scores[best][1] < sum(" " in line.strip() for line in lines)
    return " " if is_rare and not is_tabular else best


def _records(head: str, separator: str, start: int) -> list[Line]:
    stream = StringIO(head)
    lines, position = [], start
    try:
        for record in csv.reader(stream, delimiter=separator, skipinitialspace=separator != " "):
            cells = list(map(str.strip, record))
            if filled := len(cells) - cells.count(""):
                lines.append(Line(cells, position, start + stream.tell(), filled))
            position = start + stream.tell()
    except csv.Error:  # a huge cell; the lines before it will do
        pass
    return lines
