"""Whether a text is a table or baskets, and whether its first line is a header, from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from math import prod
from typing import Any

import numpy as np

from kbr.core.coding import coded
from kbr.core.items import fold
from kbr.core.numbers import is_number
from kbr.io.data.answers import answer_of, truth_of
from kbr.io.data.cells import Cells, format_cell
from kbr.io.data.dates import is_clock, looks_like_a_date
from kbr.io.data.dialects import SAMPLE_ROWS, Dialect, commonest
from kbr.io.data.headers import name_by_place
from kbr.io.data.hints import is_usual_name
from kbr.io.data.lists import Rows, are_sets, wanders
from kbr.io.data.long import evident_groupings, groupings_with, possible_groupings
from kbr.io.data.profiles import MANY, TableProfile
from kbr.io.data.slots import is_padded, numbered_places
from kbr.messages.questions import AmbiguityError, Choice
from kbr.options.reading import ReadOptions

_SPMF_SEQUENCE = re.compile(r"[-\d ]* -1 -2 *")
_DIGITS = re.compile(r"\d+")
_FEW_ROWS = 4
_LIKELY = 1 / 6  # the chance from which a first line may be one more row

AS_BASKETS = Choice("each line is a basket", {"layout": "baskets"})
_UNDER_A_HEADER = Choice("the first line names the columns", {"layout": "table"})
_WITHOUT_A_HEADER = Choice("each line is a row, the first too", {"no_header": True, "layout": "table"})


def holds_table(dialect: Dialect, name: str, options: ReadOptions) -> bool:
    """Whether a text has columns, as opposed to a basket on each line."""
    header, *body = (line.cells for line in dialect.sample[dialect.title_lines :])
    if options.layout == "long" and not (options.no_header or options.id_column or options.item_column):
        _refuse_row_as_header([header, *body], dialect.separator, name)
    if options.names_columns:
        return True
    if options.no_header:
        widths = {len(line.cells) for line in dialect.sample}
        return not options.layout and dialect.separator != " " and len(widths) == 1 and widths != {1}
    if _heads_slots(header, body):
        return True
    if options.layout == "baskets":
        return False
    try:
        is_table = _looks_like_a_table(dialect, header, body, name)
    except AmbiguityError:
        ignored = set(map(fold, options.ignore))
        if ignored and ignored <= set(map(fold, header)) - set(map(fold, chain(*body))):
            return True  # a column was named
        raise
    if not is_table:
        _refuse_other_spmf(dialect, name)
    return is_table


def _looks_like_a_table(dialect: Dialect, header: list[str], body: list[list[str]], name: str) -> bool:
    rows = [header, *body]
    if dialect.separator == " ":
        rows = [[cell for cell in row if cell] for row in rows]
        if _has_words_above_numbers(*rows):
            finding = f"{name} has a line of words above columns of numbers."
            raise AmbiguityError(finding, [_UNDER_A_HEADER, AS_BASKETS])
        if _are_numbered_pairs(rows):
            finding = f"{name} may list a basket's number and one item on each line."
            raise AmbiguityError(finding, [*_long_choices(rows), AS_BASKETS])
        return False
    if not body and len(header) > 1:
        raise AmbiguityError(f"{name} has one line, a header with no rows or else one basket.", [AS_BASKETS])
    widths = [len(row) for row in body]
    width = commonest(widths or [1])
    if width == 1:
        return False
    if 4 * widths.count(width) < 3 * len(widths) or abs(width - len(header)) > 1:
        overflows = min(widths) >= len(header) > 2  # as a table does whose commas are not quoted
        is_ragged = not overflows and (max(widths) > len(header) or wanders(body))
        if is_ragged or _is_numbered(header) or not _is_header(header, body):
            return False
        finding = f"{name} has lines of unequal length under what may be a header."
        raise AmbiguityError(finding, [AS_BASKETS, _UNDER_A_HEADER])
    if _is_binary(body) and not _is_binary([header]):
        return True
    if _is_header(header, body):
        if not (_repeats_nothing(body) or _may_be_a_row(header, body)):
            return True
        finding = f"Nothing in {name} shows whether its first line is a header."
        raise AmbiguityError(finding, [_UNDER_A_HEADER, *_long_choices(rows), _WITHOUT_A_HEADER, AS_BASKETS])
    every_row = [line.cells for line in dialect.sample]
    if is_padded(every_row) and are_sets(every_row):
        return False
    finding = f"{name} starts with lines of equal length, and its first looks like data, not like a header."
    raise AmbiguityError(finding, [*_long_choices(rows), _WITHOUT_A_HEADER, AS_BASKETS, _UNDER_A_HEADER])


def _refuse_row_as_header(rows: Rows, separator: str, name: str) -> None:
    header, *body = rows = [list(filter(None, row)) for row in rows] if separator == " " else rows
    if len(header) > 1 and body and (not _is_header(header, body) or _may_be_a_row(header, body)):
        headed = groupings_with((), (), _table_of(header, body).columns)[0].as_choice()
        choices = [*_long_choices(rows, sure=True), headed._replace(meaning=_UNDER_A_HEADER.meaning)]
        raise AmbiguityError(f"The first line of {name} looks like data, not like a header.", choices)


def _long_choices(rows: Rows, sure: bool = False) -> list[Choice]:
    """The ways to read lines without a header in the long layout."""
    columns = _table_of([name_by_place(place) for place in range(len(rows[0]))], rows).columns
    if sure or len(columns) == 2:
        groupings = groupings_with((), (), columns)
    else:
        groupings = evident_groupings(columns) or possible_groupings(columns)
    return [grouping.as_choice(no_header=True) for grouping in groupings]


def _table_of(names: Sequence[str], rows: Rows) -> TableProfile:
    columns = (coded(row[place] if place < len(row) else "" for row in rows) for place in range(len(names)))
    return TableProfile(Cells.of_columns(names, columns, len(rows)), "", ReadOptions())


def _heads_slots(header: Sequence[str], body: Rows) -> bool:
    """Whether the first line is like `TID, Item 1, Item 2`."""
    slots = numbered_places(header)
    is_wide_enough = all(len(row) <= len(header) for row in body)
    if not (slots and 0 not in slots and len(body) > 1 and is_wide_enough):
        return False
    return set(filter(None, header)).isdisjoint(chain(*body)) and not _looks_like([header[slots[0]]], body)


def heads_baskets(rows: Rows) -> bool:
    """Whether the first row only numbers the places in a basket, as `item1, item2` does, or heads its ids."""
    first, *body = rows
    if start_with_ids(body) and not _form(first[0]):
        return set(filter(None, first)).isdisjoint(chain(*body))
    if not body or not _is_numbered(first) or not set(first).isdisjoint(set().union(*body)):
        return False
    is_grid = all(len(row) == len(first) for row in body) and is_padded(rows)
    return is_grid or (len(body) > MANY and not first[0].isdecimal() and not _looks_like(first, body))


def start_with_ids(rows: Rows) -> bool:
    """Whether each basket starts with a number or a code of its own, and no item is spelled like those."""
    ids, items = {row[0] for row in rows}, {cell for row in rows for cell in row[1:]} - {""}
    forms = set(map(_form, ids))
    if len(ids) < max(len(rows), _FEW_ROWS) or len(forms) > 1 or not (items and all(forms)):
        return False
    return forms.isdisjoint(map(_form, items))


def lacks_header(dialect: Dialect) -> bool:
    """Whether the line that is taken for a header looks like the many under it."""
    header, *body = (line.cells for line in dialect.sample[dialect.title_lines :])
    return len(body) >= MANY and not (_is_numbered(header) or _is_header(header, body))


def _refuse_other_spmf(dialect: Dialect, name: str) -> None:
    """SPMF's sequences and utilities would pass for baskets with a few odd items."""
    lines = [line for line in dialect.text[: dialect.sample[-1].stop].split("\n") if line[:1].isdecimal()]
    if lines and all(_SPMF_SEQUENCE.fullmatch(line) for line in lines):
        raise AmbiguityError(f"{name} holds sequences, which kbr sequences mines.", [AS_BASKETS])
    if dialect.separator == " " and any(" " in line for line in lines) and all(map(_has_utilities, lines)):
        raise AmbiguityError(f"{name} has utilities after colons, which you may cut off.", [AS_BASKETS])


def refuse_matrix(rows: Sequence[Any]) -> None:
    """Lists of one length that repeat their values, or hold fractions, are likelier rows than baskets."""
    sample = rows[:SAMPLE_ROWS]
    if not all(isinstance(row, list | tuple | np.ndarray) and np.iterable(row) for row in sample):
        return
    if len(sample) < _FEW_ROWS or len(set(map(len, sample))) > 1 or len(sample[0]) < 3:
        return
    as_baskets = Choice("each list is a basket", {"layout": "baskets"})
    if None not in map(truth_of, map(format_cell, chain.from_iterable(sample))):
        as_onehot = Choice("each place is an item", {"layout": "onehot"})
        raise AmbiguityError("The list holds rows of 0 and 1, or of true and false.", [as_onehot, as_baskets])
    has_fractions = any(isinstance(value, float | np.floating) and value % 1 > 0 for value in sample[0])
    cells = (list(map(format_cell, row)) for row in sample)
    if len(sample) >= MANY and (has_fractions or not any(are_sets([row]) for row in cells)):
        as_table = Choice("each place is a column", {"layout": "table"})
        finding = "The list has rows of one length that do not look like baskets."
        raise AmbiguityError(finding, [as_table, as_baskets])


def _is_numbered(names: Sequence[str]) -> bool:
    return bool(names) and numbered_places(names) == list(range(len(names)))


def _is_header(first: Sequence[str], body: Rows) -> bool:
    """Whether most of the first row is words that the other rows do not use."""
    others = [row for row in body if row != first]
    copies = len(body) - len(others)  # joined files have a few
    if copies > max(1, len(body) // 10) or 4 * copies > len(body):
        return False
    below = set(chain.from_iterable(others))
    names = [name for name in first if name]
    if names == list(map(str, range(len(names)))) and not all(map(is_number, below - {""})):
        return True  # as pandas numbers its columns
    columns = [column for column in zip(first, *others, strict=False) if column[0] and len(column) > 1]
    typed = [(_form(top), form) for top, *cells in columns if (form := _form(cells[0])) == _form(cells[-1])]
    if {top == form for top, form in typed if form} == {True} and not _is_numbered(names):
        return False  # numbers, dates, answers and codes stand under their like, and never under a word
    return 2 * sum(name in below or is_number(name) for name in names) < len(names)


def _form(cell: str) -> str:
    """What numbers have in common, and dates, answers, and codes such as `T17`. Nothing for a word."""
    if cell.lower() in ("yes", "no", "true", "false"):
        return "answer"
    if is_number(cell) or looks_like_a_date(cell) or is_clock(cell):
        return "number" if is_number(cell) else "date"
    return _DIGITS.sub("9", cell) if _DIGITS.search(cell) else ""


def _may_be_a_row(first: Sequence[str], body: Rows) -> bool:
    """Whether a line of new words may head a few rows of such words by chance."""
    cells = list(chain(first, *body))
    if len(body) >= MANY or any(len(row) != len(first) for row in body):
        return False
    if any(len(cell) < 2 or _form(cell) or answer_of(cell) is not None for cell in cells):
        return False
    columns = list(zip(*body, strict=True))
    styles = [{cell[0].isupper() for cell in column} for column in columns]
    if any(map(is_usual_name, first)) or any(
        c[0].isupper() not in s for c, s in zip(first, styles, strict=True)
    ):
        return False
    if len(first) < 3:  # two words show too little, unless they differ in their capitals as the rows do
        return len({cell[0].isupper() for cell in first}) > 1
    # Good and Turing's chance of a new value. Columns that part the rows alike are one piece of evidence.
    partitions = {tuple(map(column.index, column)) for column in columns}
    singles = (list(Counter(partition).values()).count(1) for partition in partitions)
    return prod((count + 1) / (len(body) + 1) for count in singles) >= _LIKELY


def _is_binary(rows: Rows) -> bool:
    """All but a first column, which may name the rows."""
    return None not in map(truth_of, set().union(*(row[len(row) > 2 :] for row in rows)) - {""})


def _has_words_above_numbers(header: Sequence[str], *body: Sequence[str]) -> bool:
    if any(map(is_number, header)) or {len(row) for row in body} != {len(header)}:
        return False
    return _is_header(header, body) and any(all(map(is_number, column)) for column in zip(*body, strict=True))


def _are_numbered_pairs(rows: Rows) -> bool:
    firsts = [row[0] for row in rows]
    are_pairs = len(rows) > MANY and all(len(row) - row.count("") == 2 for row in rows)
    return are_pairs and _FEW_ROWS < len(set(firsts)) < len(rows) and _is_serial(firsts)


def _looks_like(numbered: Sequence[str], body: Rows) -> bool:
    """Whether the body has items with the same stem, as `i40` has below `i1, i2`."""
    stem = numbered[0].rstrip("0123456789")
    return any(cell.rstrip("0123456789") == stem for row in body for cell in row)


def _repeats_nothing(rows: Rows) -> bool:
    cells = list(filter(None, chain.from_iterable(rows)))
    return len(set(cells)) == len(cells) and not any(map(is_number, cells))


def _has_utilities(line: str) -> bool:
    """As in `1 2:30:10 20`: the items, their total, and the utility of each."""
    parts = line.split(":")
    return len(parts) == 3 and len(parts[0].split()) == len(parts[2].split()) and parts[1].isdecimal()


def _is_serial(values: Sequence[str]) -> bool:
    """Whether the values, in the order met, are serial numbers."""
    first = list(values[:SAMPLE_ROWS])
    return all(map(str.isdecimal, first)) and first == sorted(first, key=lambda value: (len(value), value))
