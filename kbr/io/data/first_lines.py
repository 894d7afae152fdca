"""What the first lines of a text show: whether it is a table or baskets, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from math import prod

from kbr.core.coding import coded
from kbr.core.items import fold
from kbr.core.numbers import is_number
from kbr.io.data.answers import answer_of, truth_of
from kbr.io.data.cells import Cells
from kbr.io.data.dates import is_clock, looks_like_a_date
from kbr.io.data.dialects import Dialect, commonest
from kbr.io.data.headers import name_by_place
from kbr.io.data.hints import is_usual_name
from kbr.io.data.lists import Rows, are_sets, wanders
from kbr.io.data.long import evident_groupings, groupings_with, possible_groupings
from kbr.io.data.profiles import MANY, ColumnProfile, TableProfile
from kbr.io.data.slots import is_padded, numbered_places
from kbr.io.data.two_headers import upper_header
from kbr.messages.questions import AmbiguityError, Choice
from kbr.options.reading import ReadOptions

_SPMF_SEQUENCE = re.compile(r"[-<>\d ]* -1 -2 *")
_DIGITS = re.compile(r"\d+")
_FEW_ROWS = 4
_LIKELY = 1 / 6  # From this chance up, a first line may be one more row.

AS_BASKETS = Choice("each line is a basket", {"layout": "baskets"})
_UNDER_A_HEADER = Choice("the first line names the columns", {"layout": "table"})
_WITHOUT_A_HEADER = Choice("each line is a row, the first too", {"no_header": True, "layout": "table"})


def holds_table(dialect: Dialect, name: str, options: ReadOptions, named: set[str]) -> bool:
    """Whether a text has columns, as opposed to a basket on each line. In doubt it asks.

    `named` has the folded names of the columns that statements or targets speak of.
    """
    first, *body = (line.cells for line in dialect.sample[dialect.title_lines :])
    if options.layout == "long" and not (options.no_header or options.roles_by_shorthand or options.columns):
        _ask_if_header_is_a_row([first, *body], dialect.separator, name)
    if options.names_columns:
        return True
    if options.no_header:
        widths = {len(line.cells) for line in dialect.sample}
        return not options.layout and dialect.separator != " " and len(widths) == 1 and widths != {1}
    if _heads_slots(first, body):
        return True
    if options.layout == "baskets":
        return False
    if upper_header(dialect) is not None:
        return True
    try:
        is_table = _looks_like_a_table(dialect, first, body, name)
    except AmbiguityError:
        only_in_first = set(map(fold, first)) - set(map(fold, chain(*body)))
        if not only_in_first.isdisjoint(named.union(map(fold, options.ignore))):
            return True  # The user has named a column.
        raise
    if not is_table:
        _ask_about_other_spmf_formats(dialect, name)
    return is_table


def _looks_like_a_table(dialect: Dialect, first: list[str], body: list[list[str]], name: str) -> bool:
    """Whether the lines are a header and rows. This asks wherever they could as well be something else."""
    if dialect.separator == " ":
        _ask_if_spaces_part_columns([list(filter(None, row)) for row in (first, *body)], name)
        return False
    if not body and len(first) > 1:
        raise AmbiguityError(f"{name} has one line, a header with no rows or else one basket.", [AS_BASKETS])
    widths = [len(row) for row in body]
    width = commonest(widths or [1])
    if width == 1:
        return False
    if 4 * widths.count(width) < 3 * len(widths) or abs(width - len(first)) > 1:
        _ask_if_ragged_table(first, body, name)
        return False
    if _is_binary(body) and not _is_binary([first]):
        return True
    rows = [first, *body]
    if _is_header(first, body):
        if not (_repeats_nothing(body) or _may_be_a_row(first, body)):
            return True
        finding = f"Nothing in {name} shows whether its first line is a header."
        headed = [*_headed_long_choices(first, body), _UNDER_A_HEADER]
        raise AmbiguityError(finding, [*headed, *_long_choices(rows), _WITHOUT_A_HEADER, AS_BASKETS])
    every_line = [line.cells for line in dialect.sample]
    if is_padded(every_line) and are_sets(every_line):
        return False
    finding = f"{name} starts with lines of equal length, and its first looks like data, not like a header."
    raise AmbiguityError(finding, [*_long_choices(rows), _WITHOUT_A_HEADER, AS_BASKETS, _UNDER_A_HEADER])


def _ask_if_spaces_part_columns(rows: Rows, name: str) -> None:
    """Spaces usually part the items of baskets. Ask about words above numbers, and about numbered pairs."""
    first, *body = rows
    is_grid = {len(row) for row in body} == {len(first)}
    has_numbers = is_grid and any(all(map(is_number, column)) for column in zip(*body, strict=True))
    if has_numbers and not any(map(is_number, first)) and _is_header(first, body):
        finding = f"{name} has a line of words above columns of numbers."
        raise AmbiguityError(finding, [_UNDER_A_HEADER, AS_BASKETS])
    ids = [row[0] for row in rows]
    are_pairs = is_grid and len(first) == 2 and len(rows) > MANY
    if are_pairs and _FEW_ROWS < len(set(ids)) < len(ids) and _are_rising_numbers(ids):
        finding = f"{name} may list a basket's number and one item on each line."
        raise AmbiguityError(finding, [*_long_choices(rows), AS_BASKETS])


def _are_rising_numbers(values: list[str]) -> bool:
    return all(map(str.isdecimal, values)) and values == sorted(values, key=lambda value: (len(value), value))


def _ask_if_ragged_table(first: Sequence[str], body: Rows, name: str) -> None:
    """Lines of unequal length are usually baskets. Ask if the first looks like a header all the same."""
    widths = [len(row) for row in body]
    overflows = min(widths) >= len(first) > 2  # So does a table whose commas are not quoted.
    are_baskets = not overflows and (max(widths) > len(first) or wanders(body))
    if not are_baskets and not _is_numbered(first) and _is_header(first, body):
        finding = f"{name} has lines of unequal length under what may be a header."
        raise AmbiguityError(finding, [AS_BASKETS, _UNDER_A_HEADER])


def _ask_if_header_is_a_row(rows: Rows, separator: str, name: str) -> None:
    """In the long layout, ask before a first line that looks like the others is lost as a header."""
    if separator == " ":
        rows = [list(filter(None, row)) for row in rows]
    first, *body = rows
    if len(first) > 1 and body and (not _is_header(first, body) or _may_be_a_row(first, body)):
        headed = groupings_with((), (), _profiles(first, body))[0].as_choice()
        choices = [*_long_choices(rows, is_long=True), headed._replace(meaning=_UNDER_A_HEADER.meaning)]
        raise AmbiguityError(f"The first line of {name} looks like data, not like a header.", choices)


def _ask_about_other_spmf_formats(dialect: Dialect, name: str) -> None:
    """SPMF's sequences and utilities would pass for baskets with a few odd items."""
    lines = dialect.text[: dialect.sample[-1].stop].split("\n")
    lines = [line for line in lines if line.lstrip("<")[:1].isdecimal()]
    if lines and all(map(_SPMF_SEQUENCE.fullmatch, lines)):
        raise AmbiguityError(f"{name} holds sequences, which kbr sequences mines.", [AS_BASKETS])
    if dialect.separator == " " and any(" " in line for line in lines) and all(map(_has_utilities, lines)):
        raise AmbiguityError(f"{name} has utilities after colons, which you may cut off.", [AS_BASKETS])


def _has_utilities(line: str) -> bool:
    """Whether a line is like `1 2:30:10 20`: the items, their total utility, and the utility of each."""
    parts = line.split(":")
    return len(parts) == 3 and len(parts[0].split()) == len(parts[2].split()) and parts[1].isdecimal()


def _long_choices(rows: Rows, is_long: bool = False) -> list[Choice]:
    """The ways to read lines without a header in the long layout. There is one for sure if `is_long`."""
    columns = _profiles([name_by_place(place) for place in range(len(rows[0]))], rows)
    if is_long or len(columns) == 2:
        groupings = groupings_with((), (), columns)
    else:
        groupings = evident_groupings(columns) or possible_groupings(columns)
    return [grouping.as_choice(no_header=True) for grouping in groupings]


def _headed_long_choices(first: Sequence[str], body: Rows) -> list[Choice]:
    """The ways to read two columns in the long layout, if their first line is like `customer,item`."""
    if len(first) != 2 or not all(map(is_usual_name, first)):
        return []
    return [grouping.as_choice() for grouping in groupings_with((), (), _profiles(first, body))]


def _profiles(names: Sequence[str], rows: Rows) -> list[ColumnProfile]:
    """The columns of a table that has just these rows."""
    columns = (coded(row[place] if place < len(row) else "" for row in rows) for place in range(len(names)))
    return TableProfile(Cells.of_columns(names, columns, len(rows)), "", ReadOptions()).columns


def _heads_slots(first: Sequence[str], body: Rows) -> bool:
    """Whether the first line is like `TID, Item 1, Item 2`."""
    slots = numbered_places(first)
    if not slots or 0 in slots or len(body) < 2 or any(len(row) > len(first) for row in body):
        return False
    return _is_new(first, body) and not _shares_stem(first[slots[0]], body)


def heads_baskets(rows: Rows) -> bool:
    """Whether the first row only numbers the places in a basket, as `item1, item2` does, or heads its ids."""
    first, *body = rows
    if start_with_ids(body) and not _pattern(first[0]):
        return _is_new(first, body)
    if not (body and _is_numbered(first) and _is_new(first, body)):
        return False
    is_grid = all(len(row) == len(first) for row in body) and is_padded(rows)
    return is_grid or (len(body) > MANY and not first[0].isdecimal() and not _shares_stem(first[0], body))


def start_with_ids(rows: Rows) -> bool:
    """Whether each basket starts with a number or a code of its own, and no item is spelled like those."""
    ids, items = {row[0] for row in rows}, {cell for row in rows for cell in row[1:]} - {""}
    patterns = set(map(_pattern, ids))
    are_distinct = len(ids) == len(rows) >= _FEW_ROWS
    are_alike = len(patterns) == 1 and "" not in patterns
    return are_distinct and are_alike and bool(items) and patterns.isdisjoint(map(_pattern, items))


def lacks_header(dialect: Dialect) -> bool:
    """Whether the line that is taken for a header looks like the many under it."""
    first, *body = (line.cells for line in dialect.sample[dialect.title_lines :])
    if len(body) < MANY or upper_header(dialect) is not None:
        return False
    return not (_is_numbered(first) or _is_header(first, body))


def _is_header(first: Sequence[str], body: Rows) -> bool:
    """Whether most of the first row is words that the other rows do not use."""
    others = [row for row in body if row != first]
    copies = len(body) - len(others)  # Files that were joined have a few.
    if copies > max(1, len(body) // 10) or 4 * copies > len(body):
        return False
    below = set(chain.from_iterable(others))
    names = [name for name in first if name]
    if names == list(map(str, range(len(names)))) and not all(map(is_number, below - {""})):
        return True  # So pandas numbers its columns.
    if _continues_every_pattern(first, others) and not _is_numbered(names):
        return False
    return 2 * sum(name in below or is_number(name) for name in names) < len(names)


def _continues_every_pattern(first: Sequence[str], body: Rows) -> bool:
    """Whether some columns hold numbers, dates, answers or codes, and `first` has one more of each."""
    agreements = []
    for top, *cells in zip(first, *body, strict=False):
        if top and cells and (pattern := _pattern(cells[0])) and pattern == _pattern(cells[-1]):
            agreements.append(_pattern(top) == pattern)
    return bool(agreements) and all(agreements)


def _pattern(cell: str) -> str:
    """What all numbers have in common, or all dates, answers, or codes such as `T17`. A word has nothing."""
    if cell.lower() in ("yes", "no", "true", "false"):
        return "answer"
    if is_number(cell):
        return "number"
    if looks_like_a_date(cell) or is_clock(cell):
        return "date"
    return _DIGITS.sub("9", cell) if _DIGITS.search(cell) else ""


def _may_be_a_row(first: Sequence[str], body: Rows) -> bool:
    """Whether a line of new words may head a few rows of such words by chance."""
    if len(body) >= MANY or any(len(row) != len(first) for row in body) or any(map(is_usual_name, first)):
        return False
    if any(len(cell) < 2 or _pattern(cell) or answer_of(cell) is not None for cell in chain(first, *body)):
        return False
    columns = list(zip(*body, strict=True))
    for top, column in zip(first, columns, strict=True):
        if all(cell[0].isupper() != top[0].isupper() for cell in column):
            return False
    if len(first) < 3:  # Two words show too little, unless they differ in their capitals as the rows do.
        return len({cell[0].isupper() for cell in first}) > 1
    # The Good-Turing estimate of the chance of a new value is the share of values that were seen once.
    # Columns that part the rows alike are one piece of evidence.
    partitions = {tuple(map(column.index, column)) for column in columns}
    seen_once = (list(Counter(partition).values()).count(1) for partition in partitions)
    return prod((count + 1) / (len(body) + 1) for count in seen_once) >= _LIKELY


def _is_binary(rows: Rows) -> bool:
    """Whether all cells are 0/1, but for a first column of several, which may name the rows."""
    cells = {cell for row in rows for cell in (row[1:] if len(row) > 2 else row) if cell}
    return None not in map(truth_of, cells)


def _is_numbered(names: Sequence[str]) -> bool:
    return bool(names) and numbered_places(names) == list(range(len(names)))


def _is_new(first: Sequence[str], body: Rows) -> bool:
    """Whether no cell of `first` occurs in `body`."""
    return set(filter(None, first)).isdisjoint(chain(*body))


def _shares_stem(numbered: str, body: Rows) -> bool:
    """Whether the body has items with the stem of a numbered name, as `i40` has that of `i1`."""
    stem = numbered.rstrip("0123456789")
    return any(cell.rstrip("0123456789") == stem for row in body for cell in row)


def _repeats_nothing(rows: Rows) -> bool:
    """Whether all cells are different words, so that one more line of such shows nothing."""
    cells = list(filter(None, chain.from_iterable(rows)))
    return len(set(cells)) == len(cells) and not any(map(is_number, cells))
