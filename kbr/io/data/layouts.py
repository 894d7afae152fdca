"""Telling the layouts apart by their cells, and asking where the cells do not tell."""

import re
import shlex
from collections.abc import Sequence
from itertools import chain
from typing import Any, Literal

import numpy as np

from kbr.core.items import fold
from kbr.io.data.cells import Cells, Column, spell_cell
from kbr.io.data.dialects import SAMPLE_ROWS, Dialect, commonest
from kbr.io.data.joined import split_baskets
from kbr.io.data.numbers import is_number
from kbr.messages.errors import InputError

Rows = Sequence[Sequence[str]]

_TRUTH = re.compile(r"(true|1(?:[.,]0+)?(?:e\+?0+)?)|false|0(?:[.,]0+)?(?:e\+?0+)?", re.IGNORECASE)
_BASKET_WORDS = "transaction|trans|txn|order|invoice|basket|receipt|ticket|bill|cart|session|visit"
_OWNER_WORDS = "customer|member|user|patient|case"
_ID_NAME = re.compile(rf"(t?id|({_BASKET_WORDS}|{_OWNER_WORDS})s?(id|no|nr|num|number|key|code)?)")
_ITEM_NAME = re.compile(
    r"(item|product|article|sku|stock|movie|page)s?(id|no|name|code|desc|description)?|code|description"
)
_NUMBERED_NAME = re.compile(r"(\D*?)(\d+)")
_SPMF_SEQUENCE = re.compile(r"[-\d ]* -1 -2 *")
_FEW_ROWS = 4
_MOST_SPELLINGS_OF_TRUTH = 24
_MANY_BASKETS = 20


def holds_table(dialect: Dialect, name: str) -> bool:
    """Whether a text is a table under a header, as opposed to a basket on each line."""
    header, *body = (line.cells for line in dialect.sample[dialect.title_lines :])
    if dialect.separator == " ":
        if _has_words_above_numbers(*([cell for cell in row if cell] for row in [header, *body])):
            raise _ambiguous(name, "has a line of words above columns of numbers", "table", "baskets")
        if _are_numbered_pairs([header, *body]):
            raise InputError(
                f"{name} may list a basket's number and one item on each line. If so, put a line such as "
                "'id item' above them and say --layout long. If each line is a basket, say --layout baskets."
            )
        return False
    if not body and len(header) > 1:
        raise _ambiguous(name, "has one line, a header with no rows or else one basket", "baskets")
    widths = [len(row) for row in body]
    width = commonest(widths or [1])
    if width == 1:
        return False
    if 4 * widths.count(width) < 3 * len(widths) or abs(width - len(header)) > 1:
        overflows = min(widths) >= len(header) > 2  # as a table does whose commas are not quoted
        is_ragged = not overflows and (max(widths) > len(header) or _wanders(body))
        if is_ragged or is_numbered(header) or not _is_header(header, body):
            return False
        raise _ambiguous(name, "has lines of unequal length under what may be a header", "baskets", "table")
    if _is_binary(body) and not _is_binary([header]):
        return True
    if _is_header(header, body):
        if _repeats_nothing(body):
            raise _ambiguous(name, "repeats no value, so it may lack a header", "table", "baskets")
        return True
    rows = [line.cells for line in dialect.sample]
    if _is_padded(rows) and _are_sets(rows):
        return False
    raise InputError(
        f"{name} has lines of equal length, and its first looks like data, not like a header. Say "
        "--layout baskets if each line is a basket, or --layout table if the first line names the columns."
    )


def heads_baskets(rows: Rows) -> bool:
    """Whether the first row only numbers the places in a basket, as `item1, item2` does."""
    first, *body = rows
    if not body or not is_numbered(first) or not set(first).isdisjoint(set().union(*body)):
        return False
    is_grid = all(len(row) == len(first) for row in body) and _is_padded(rows)
    return is_grid or (
        len(body) > _MANY_BASKETS and not first[0].isdecimal() and not _looks_like(first, body)
    )


def lacks_header(dialect: Dialect) -> bool:
    """Whether the line that is taken for a header looks like the many under it."""
    header, *body = (line.cells for line in dialect.sample[dialect.title_lines :])
    return len(body) >= _MANY_BASKETS and not (is_numbered(header) or _is_header(header, body))


def refuse_other_spmf(dialect: Dialect, name: str) -> None:
    """SPMF's sequences and utilities would pass for baskets with a few odd items."""
    lines = [line for line in dialect.text[: dialect.sample[-1].stop].split("\n") if line[:1].isdecimal()]
    if lines and all(_SPMF_SEQUENCE.fullmatch(line) for line in lines):
        raise InputError(f"{name} holds sequences. Mine it with kbr sequences, or say --layout baskets.")
    if dialect.separator == " " and any(" " in line for line in lines) and all(map(_has_utilities, lines)):
        raise InputError(f"{name} has utilities after colons. Cut them off, or say --layout baskets.")


def refuse_matrix(rows: Sequence[Any]) -> None:
    """Lists of one length that repeat their values, or hold fractions, are likelier rows than baskets."""
    sample = rows[:SAMPLE_ROWS]
    if not all(isinstance(row, list | tuple | np.ndarray) and np.iterable(row) for row in sample):
        return
    if len(sample) < _FEW_ROWS or len(set(map(len, sample))) > 1 or len(sample[0]) < 3:
        return
    cells = [list(map(spell_cell, row)) for row in sample]
    if all(_TRUTH.fullmatch(cell) for cell in set(chain.from_iterable(cells))):
        raise _ambiguous("The list", "holds rows of 0 and 1, or of true and false", "onehot", "baskets")
    has_fractions = any(isinstance(value, float | np.floating) and value % 1 > 0 for value in sample[0])
    if len(sample) >= _MANY_BASKETS and (has_fractions or not any(_are_sets([row]) for row in cells)):
        raise _ambiguous(
            "The list", "has rows of one length that do not look like baskets", "table", "baskets"
        )


def truth_of(value: str) -> bool | None:
    """What a cell of a 0/1 or true/false table says; None for any other."""
    match = _TRUTH.fullmatch(value)
    return bool(match[1]) if match else None


def layout_of(
    cells: Cells, columns: Sequence[Column], absent: set[str], name: str
) -> Literal["table", "baskets", "onehot"]:
    """The layout of cells with a header, of which `columns` are in use."""
    others = [column for column in columns if not is_binary(column, absent)]
    if not others and any(column.distinct() - absent for column in columns):
        return "onehot"
    if len(others) == 1 and others[0] is columns[0] and len(columns) > 2 and cells.is_key(columns[0]):
        raise InputError(
            f"{name} is all 0 and 1 but for the column {columns[0].name!r}. Say --ignore "
            f"{shlex.quote(columns[0].name)} if it only names the rows, or else --layout table."
        )
    if pair := _long_columns(columns, cells.rows.size):
        ids, items = (shlex.quote(column.name) for column in pair)
        raise InputError(
            f"{name} may list one item of a basket on each row. If so, say --layout long --id-column {ids} "
            f"--item-column {items}. If each row stands by itself, say --layout table."
        )
    if lists := next((column for column in columns if holds_lists(column, len(columns))), None):
        raise InputError(
            f"{name} may hold a basket in each cell of {lists.name!r}. If so, say --layout baskets "
            f"--item-column {shlex.quote(lists.name)}. If each cell is one value, say --layout table."
        )
    return "baskets" if _holds_padded_baskets(cells, name) else "table"


def is_binary(column: Column, absent: set[str]) -> bool:
    return len(column.values) <= _MOST_SPELLINGS_OF_TRUTH and all(
        value in absent or _TRUTH.fullmatch(value) for value in column.values
    )


def is_numbered(names: Sequence[str]) -> bool:
    """Whether names only count their columns: `0, 1, 2` or `item1, item2`."""
    matches = [_NUMBERED_NAME.fullmatch(name) for name in names]
    parts = [(match[1], match[2].lstrip("0") or "0") for match in matches if match]
    return len(parts) == len(names) > 1 and any(
        parts == [(parts[0][0], str(first + step)) for step in range(len(parts))] for first in (0, 1)
    )


def _ambiguous(name: str, finding: str, *layouts: str) -> InputError:
    return InputError(f"{name} {finding}. Say {' or '.join(f'--layout {layout}' for layout in layouts)}.")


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
    return 2 * sum(name in below or is_number(name) for name in names) < len(names)


def _is_binary(rows: Rows) -> bool:
    """All but a first column, which may name the rows."""
    return all(map(_TRUTH.fullmatch, set().union(*(row[len(row) > 2 :] for row in rows)) - {""}))


def _has_words_above_numbers(header: Sequence[str], *body: Sequence[str]) -> bool:
    if any(map(is_number, header)) or {len(row) for row in body} != {len(header)}:
        return False
    return _is_header(header, body) and any(all(map(is_number, column)) for column in zip(*body, strict=True))


def _are_numbered_pairs(rows: Rows) -> bool:
    firsts = [row[0] for row in rows]
    are_pairs = len(rows) > _MANY_BASKETS and all(len(row) - row.count("") == 2 for row in rows)
    return are_pairs and _FEW_ROWS < len(set(firsts)) < len(rows) and _is_serial(firsts)


def _looks_like(numbered: Sequence[str], body: Rows) -> bool:
    """Whether the body has items with the same stem, as `i40` has below `i1, i2`."""
    stem = numbered[0].rstrip("0123456789")
    return any(cell.rstrip("0123456789") == stem for row in body for cell in row)


def _repeats_nothing(rows: Rows) -> bool:
    cells = list(filter(None, chain.from_iterable(rows)))
    return len(set(cells)) == len(cells) and not any(map(is_number, cells))


def _are_sets(rows: Rows) -> bool:
    """Whether few rows hold a value twice."""
    filled = ([cell for cell in row if cell] for row in rows)
    return 4 * sum(len(set(row)) < len(row) for row in filled) <= len(rows)


def _is_padded(rows: Rows) -> bool:
    """Whether rows differ in length, and have empty cells at their ends only."""
    lengths = [sum(map(bool, row)) for row in rows]
    return len(set(lengths)) > 1 and all(all(row[:size]) for row, size in zip(rows, lengths, strict=True))


def _wanders(rows: Rows) -> bool:
    """Whether values turn up in several columns but seldom twice in a row, as items in baskets do."""
    places = {(cell, place) for row in rows for place, cell in enumerate(row) if cell}
    distinct = len({cell for cell, _ in places})
    return 5 * (len(places) - distinct) >= distinct and _are_sets(rows)


def holds_lists(column: Column, width: int) -> bool:
    """Whether a column that stands nearly alone, or is named for items, has several in most cells."""
    if width > 2 and not _ITEM_NAME.fullmatch(_bare(column.name)):
        return False
    texts = [value for value in column.values[:SAMPLE_ROWS] if not is_number(value)]
    baskets = split_baskets(texts)
    return (
        len(texts) > 2 and 2 * sum(len(basket) > 1 for basket in baskets) > len(texts) and _wanders(baskets)
    )


def _holds_padded_baskets(cells: Cells, name: str) -> bool:
    numbered = is_numbered([column.name for column in cells.columns])
    if len(cells.columns) < 2 or not (numbered or "" in cells.columns[-1].values):
        return False
    rows = cells.head(SAMPLE_ROWS)
    wanders, are_words = _wanders(rows), not any(is_number(row[0]) for row in rows if row)
    if not _is_padded(rows):
        if numbered and wanders and are_words and len(rows) >= _MANY_BASKETS and len(cells.columns) > 2:
            raise _ambiguous(name, "may be baskets of one size, or a table", "baskets", "table")
        return False
    is_ragged = len({row.count("") for row in rows}) > 2
    if numbered and (wanders or is_ragged) and (are_words or cells.columns[0].name == "0"):
        return True
    if cells.columns[0].name == "0" or (wanders and (numbered or are_words)):
        raise _ambiguous(name, "may be baskets padded with empty cells, or a table", "baskets", "table")
    return False


def _long_columns(columns: Sequence[Column], rows: int) -> tuple[Column, Column] | None:
    """The columns that look like a basket's id and its item."""

    def named(pattern: re.Pattern[str]) -> list[Column]:
        return [c for c in columns if pattern.fullmatch(_bare(c.name))]

    ids = [column for column in named(_ID_NAME) if len(column.values) < rows]
    if len(columns) == 2:
        ids += [
            column
            for column in columns[:1]
            if _MANY_BASKETS < len(column.values) < rows and _is_serial(column.values)
        ]
        return (ids[0], columns[ids[0] is columns[0]]) if ids else None
    items = named(_ITEM_NAME)
    return (ids[0], items[0]) if ids and items else None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", fold(name))


def _has_utilities(line: str) -> bool:
    """As in `1 2:30:10 20`: the items, their total, and the utility of each."""
    parts = line.split(":")
    return len(parts) == 3 and len(parts[0].split()) == len(parts[2].split()) and parts[1].isdecimal()


def _is_serial(values: Sequence[str]) -> bool:
    """Whether the values, in the order met, are serial numbers."""
    first = list(values[:SAMPLE_ROWS])
    return all(map(str.isdecimal, first)) and first == sorted(first, key=lambda value: (len(value), value))
