"""What people write around their data: a title above baskets, and a table's units, totals and footnotes."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain

from kbr.io.data.dialects import Dialect, Line, sniff
from kbr.io.data.numbers import is_number

_FEWEST_ROWS = 5  # to show that a line is unlike the others
MOST_LINES_BELOW = 12
_NO_NUMBER = re.compile(r"[?.*-]|n/?a|nan|null|none|missing|unknown|[<>].*|\d.*", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_BASKETS = re.compile(r"(item|product|basket|transaction)s?([ _]?(list|name)s?)?", re.IGNORECASE)


def titles_baskets(dialect: Dialect) -> bool:
    """Whether the first line is unlike any basket, and is a word such as `items` or set apart by a gap."""
    first, *others = dialect.sample
    words = set(filter(None, first.cells))
    if len(others) < _FEWEST_ROWS or all(map(is_number, words)):
        return False
    if first.filled > 1 and dialect.separator != " ":
        return False
    gaps = [below.start > above.stop for above, below in zip(dialect.sample, others, strict=False)]
    is_marked = (gaps[0] and not any(gaps[1:])) or bool(_BASKETS.fullmatch(" ".join(words)))
    return is_marked and all(words.isdisjoint(line.cells) for line in others)


def holds_units(sample: Sequence[Line]) -> bool:
    """Whether the first line under a header has only words, and each stands above numbers."""
    if len(sample) <= _FEWEST_ROWS:
        return False
    first, *others = (line.cells for line in sample)
    words = {place: cell for place, cell in enumerate(first) if cell and cell != "-"}
    if not words or any(is_number(word) or _NO_NUMBER.fullmatch(word) for word in words.values()):
        return False
    columns = ([row[place] for row in others if len(row) > place and row[place]] for place in words)
    return all(len(column) >= _FEWEST_ROWS and all(map(is_number, column)) for column in columns)


def footer_of(text: str, separator: str, width: int, earlier: Iterable[str]) -> list[Line]:
    """The last lines of a table's rows, if they are totals, footnotes or both. `earlier` has the rest."""
    top = len(text)
    for _ in range(MOST_LINES_BELOW):
        top = text.rfind("\n", 0, max(0, top - 1)) + 1
    if any(line.count('"') % 2 for line in text[top:].split("\n")):  # then lines are not rows
        return []
    tail = sniff(text[top:], separator=separator).sample
    lines = [line._replace(start=top + line.start, stop=top + line.stop) for line in tail]
    rows = len(lines) - (_footnotes(lines) if width > 2 else 0)
    if rows > 2 and _is_total(lines[rows - 1], text, earlier):
        rows -= 1
    return lines[rows:]


def _footnotes(lines: Sequence[Line]) -> int:
    """How many lines at the end are each a phrase in the first column, with a gap above them all."""
    for count, (line, above) in enumerate(zip(lines[::-1], lines[-2::-1], strict=False), 1):
        if line.filled > 1 or " " not in line.cells[0]:
            break
        if line.start > above.stop and above.filled > 1:
            return count
    return 0


def _is_total(line: Line, text: str, earlier: Iterable[str]) -> bool:
    """A `Total` that also starts an earlier line is a value like any other."""
    label, *amounts = filter(None, line.cells)
    if not (_TOTAL.fullmatch(label) and amounts and all(map(is_number, amounts))):
        return False
    opening = text[line.start : text.index(label, line.start) + len(label)]
    return not any("\n" + opening in "\n" + rows for rows in chain([text[: line.start]], earlier))
