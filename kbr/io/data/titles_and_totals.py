"""What people write around their data: a title above baskets, and a table's units, totals and footnotes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from kbr.core.numbers import is_number
from kbr.io.data.dialects import Dialect, TextLine, sniff
from kbr.io.data.splitting import Blocks

_FEWEST_ROWS = 5  # It takes so many to show that a line is unlike the others.
_MOST_TITLES = 3
MOST_LINES_BELOW = 12
_IN_PLACE_OF_A_NUMBER = re.compile(r"[?.*-]|n/?a|nan|null|none|missing|unknown|[<>].*|\d.*", re.IGNORECASE)
_DASHES = re.compile(r"[-–—=:+]+")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_BASKETS = re.compile(r"(item|product|basket|transaction)s?([ _]?(list|name)s?)?", re.IGNORECASE)


def titles_of_baskets(dialect: Dialect) -> list[TextLine]:
    """The first lines, if they share no cell with any basket, and something marks them as a title.

    That may be a gap under them, padding that no basket has, or a word such as `items`.
    """
    lines, has_spaces = dialect.sample, dialect.separator == " "
    gaps = [place for place in range(1, len(lines)) if lines[place].start > lines[place - 1].stop]
    is_set_apart = len(gaps) == 1 and gaps[0] <= _MOST_TITLES
    count = gaps[0] if is_set_apart else 1
    titles, baskets = lines[:count], lines[count:]
    words = {cell for line in titles for cell in line.cells if cell}
    if len(baskets) < _FEWEST_ROWS or all(map(is_number, words)):
        return []
    if not has_spaces and any(line.filled > 1 for line in titles):
        return []
    is_padded_alone = not has_spaces and [line for line in lines if line.filled < len(line.cells)] == titles
    is_marked = is_set_apart or is_padded_alone or _BASKETS.fullmatch(" ".join(words))
    return titles if is_marked and all(words.isdisjoint(line.cells) for line in baskets) else []


def holds_units(rows: Sequence[TextLine]) -> bool:
    """Whether the first line under a header has only dashes, or only words that each stand above numbers."""
    if len(rows) < 2:
        return False
    first, *others = (line.cells for line in rows)
    if _DASHES.fullmatch("".join(first)):
        return not any(_DASHES.fullmatch(cell) for row in others for cell in row)  # + and - may be values.
    words = {place: cell for place, cell in enumerate(first) if cell and cell != "-"}
    if not words or any(is_number(word) or _IN_PLACE_OF_A_NUMBER.fullmatch(word) for word in words.values()):
        return False
    columns = ([row[place] for row in others if len(row) > place and row[place]] for place in words)
    return all(len(column) >= _FEWEST_ROWS and all(map(is_number, column)) for column in columns)


@dataclass
class AboveFooter:
    """The `Blocks` of a table without its footer, which is known once they have all been given."""

    blocks: Blocks
    separator: str
    width: int
    earlier: Iterable[str]  # Any parts of the file before these blocks.
    footer: list[TextLine] | None = None

    def __call__(self) -> Iterator[str]:
        held, blocks_above = "", 0
        for index, block in enumerate(self.blocks()):
            if _start_of_last_lines(block):  # Then no line that is held back can be in the footer.
                yield held
                held, blocks_above = "", index
            held += block
        if self.footer is None:
            above = chain(islice(self.blocks(), blocks_above), self.earlier)
            self.footer = _footer_of(held, self.separator, self.width, above)
        yield held[: self.footer[0].start] if self.footer else held


def _footer_of(text: str, separator: str, width: int, earlier: Iterable[str]) -> list[TextLine]:
    """The last lines of a table's `text`, if they are a total, footnotes or both.

    `earlier` has any parts of the file before `text`.
    """
    top = _start_of_last_lines(text)
    if any(line.count('"') % 2 for line in text[top:].split("\n")):  # Then lines are not rows.
        return []
    tail = sniff(text[top:], separator=separator).sample
    lines = [line._replace(start=top + line.start, stop=top + line.stop) for line in tail]
    rows = len(lines) - (_footnotes(lines) if width > 2 else 0)
    if rows > 2 and _is_total(lines[rows - 1], text, earlier):
        rows -= 1
    return lines[rows:]


def _start_of_last_lines(text: str) -> int:
    """Where the lines start that may be a footer. It is 0 if the text has no others."""
    top = len(text)
    for _ in range(MOST_LINES_BELOW):
        top = text.rfind("\n", 0, max(0, top - 1)) + 1
    return top


def _footnotes(lines: Sequence[TextLine]) -> int:
    """How many lines at the end are each a phrase in the first column, with a gap above them all."""
    for count, (line, above) in enumerate(zip(lines[::-1], lines[-2::-1], strict=False), 1):
        if line.filled > 1 or " " not in line.cells[0]:
            break
        if line.start > above.stop and above.filled > 1:
            return count
    return 0


def _is_total(line: TextLine, text: str, earlier: Iterable[str]) -> bool:
    """Whether a line is a word such as `Total` and numbers, and no earlier line starts with that word."""
    label, *amounts = filter(None, line.cells)
    if not (_TOTAL.fullmatch(label) and amounts and all(map(is_number, amounts))):
        return False
    opening = text[line.start : text.index(label, line.start) + len(label)]
    return not any("\n" + opening in "\n" + rows for rows in chain([text[: line.start]], earlier))
