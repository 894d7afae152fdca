"""The role of each column, from its values first and its name second.

Only each column's distinct values and the first rows are looked at, so a cluster decides as one machine does.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice, zip_longest
from typing import Literal

import numpy as np

from kbr.core.encoding import Role
from kbr.io.data.cells import Cells, Column
from kbr.io.data.dialects import SAMPLE_ROWS
from kbr.io.data.hints import Hint, hint_of
from kbr.io.data.lists import split_baskets
from kbr.io.data.numbers import are_amounts, is_number

Rows = Sequence[Sequence[str]]
Kind = Literal["empty", "flag", "whole", "number", "date", "code", "text"]

MANY = 20  # values or rows, past which a likeness is no accident

_VALUES_SAMPLED = 200
_MOST_SPELLINGS_OF_A_FLAG = 24
_FEWEST_ROWS_OF_AN_IDENTIFIER = 5
_FEWEST_SCATTERED_IDS = 200
_TRUTH = re.compile(r"(true|1(?:[.,]0+)?(?:e\+?0+)?)|false|0(?:[.,]0+)?(?:e\+?0+)?", re.IGNORECASE)
_YES = "t|y|yes|x|✓|present|ja|j|oui|si|sí|sì|sim|tak|kyllä|да|是|wahr|vrai|vero|verdadero|verdadeiro|waar"
_NO = "f|n|no|absent|nein|non|nee|nej|nei|não|nie|ei|нет|否|falsch|faux|falso|onwaar"
_ANSWERS = dict.fromkeys(_YES.split("|"), True) | dict.fromkeys(_NO.split("|"), False)
_DAY = r"\d{4}[-./]\d\d?[-./]\d\d?|\d\d?[-./ ](\d\d?|[^\W\d]{3,})[-./ ]\d\d(\d\d)?|[^\W\d]{3,} \d\d?,? \d{4}"
_DATE = re.compile(rf"({_DAY})([ T,].*)?|(?P<clock>\d\d?:\d\d(:\d\d)?( ?[AaPp][Mm])?)")
_CODE = re.compile(r"(?=.*\d)[-\w#/]+")
_NO_AMOUNT = re.compile(r"0\d+|[A-Za-z]\d+")  # such as an invoice that was cancelled, `C5017`
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0)?")
_YEAR = re.compile(r"(19|20)\d\d")
_NUMBERED_NAME = re.compile(r"(\D*?)(\d+)")


def truth_of(value: str) -> bool | None:
    """What a cell of a 0/1 or true/false table says; None for any other."""
    match = _TRUTH.fullmatch(value)
    return bool(match[1]) if match else None


def answer_of(value: str) -> bool | None:
    """Like `truth_of`, but also of `yes`, `N` or `x`."""
    return _ANSWERS.get(value.lower(), truth_of(value))


def is_filler(value: str) -> bool:
    """Whether a cell is what R, SQL or a person writes where there is nothing."""
    return value.lower() in ("?", "-", "na", "n/a", "nan", "null")


def is_date(value: str) -> bool:
    return bool(_DATE.fullmatch(value))


@dataclass(frozen=True, eq=False)
class Profile:
    """What one column shows of itself."""

    place: int
    column: Column
    table: "Table"

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def hint(self) -> Hint:
        return hint_of(self.name)

    @cached_property
    def sample(self) -> list[str]:
        """Its first distinct values that are not missing."""
        present = (value for value in self.column.values if value not in self.table.absent)
        return list(dict.fromkeys(islice(present, _VALUES_SAMPLED)))

    @property
    def head(self) -> Sequence[str]:
        """Its cells in the first rows."""
        return self.table.head[self.place]

    @cached_property
    def kind(self) -> Kind:
        values = self.sample
        if not values:
            return "empty"
        if len(values) <= _MOST_SPELLINGS_OF_A_FLAG and None not in map(answer_of, values):
            return "flag"
        if all(map(_WHOLE.fullmatch, values)):
            return "whole"
        if 2 * sum(map(is_date, values)) > len(values):
            return "date"
        codes = [value for value in values if _CODE.fullmatch(value)]
        is_coded = 2 * len(codes) > len(values)
        if is_coded and self.hint.is_id and not all(map(_WHOLE.fullmatch, codes)):
            return "code"
        if len(codes) == len(values) and any(map(_NO_AMOUNT.fullmatch, codes)):
            return "code"
        return "number" if are_amounts(values) else "code" if is_coded else "text"

    @cached_property
    def is_binary(self) -> bool:
        return self.kind in ("flag", "empty") and None not in map(truth_of, self.sample)

    @cached_property
    def is_unique(self) -> bool:
        """Whether no value repeats, and few rows lack one."""
        values, counts = self.column.values, self.column.counts
        if 10 * len(values) < 9 * self.table.cells.size or len(self.sample) < 2:
            return False
        present = [value for value in values if value not in self.table.absent]
        repeated = {values[place] for place in np.flatnonzero(counts > 1).tolist()}
        return repeated <= self.table.absent and len(set(present)) == len(present)

    @cached_property
    def role(self) -> Role:
        """In a table whose rows stand by themselves."""
        if self.kind in ("flag", "empty"):
            return "flag"
        if self.kind == "code" or (self.kind == "whole" and self.hint.is_key):
            return "code"
        if self.kind in ("whole", "number"):
            return "number"
        return "date" if self.kind == "date" else "category"

    @property
    def is_identifier(self) -> bool:
        """Amounts seldom repeat either, so whole numbers need a name that says so."""
        if self.kind in ("flag", "empty", "number") or not self.is_unique:
            return False
        if self.hint.is_id or (self.kind != "date" and self.hint.subject == "basket" and not self.place):
            return True
        return self.kind != "whole" and self.table.cells.size >= _FEWEST_ROWS_OF_AN_IDENTIFIER

    @cached_property
    def holds_lists(self) -> bool:
        """Whether most cells hold several items, which turn up in any order."""
        texts = [value for value in self.sample[:SAMPLE_ROWS] if not is_number(value)]
        baskets = split_baskets(texts)
        several = sum(len(basket) > 1 for basket in baskets)
        return len(texts) > 2 and 2 * several > len(texts) and wanders(baskets)

    @property
    def tells_days(self) -> bool:
        match = _DATE.fullmatch(self.sample[0]) if self.kind == "date" else None
        return not match["clock"] if match else self.hint.subject == "date"

    @property
    def lines_a_value(self) -> float:
        return float(self.column.counts.mean())

    @cached_property
    def comes_in_runs(self) -> bool:
        """Whether equal values stand together, as the lines of an order do."""
        runs = [value for value, _ in groupby(filter(None, self.head))]
        return len(set(runs)) == len(runs) and 1 < len(runs) <= 0.8 * len(self.head)

    @property
    def looks_like_ids(self) -> bool:
        """Serial numbers or codes, each on a few lines. A table that is sorted by age or year has none."""
        distinct = len(self.column.values)
        if self.kind not in ("whole", "code", "text") or distinct < 3 or not 1.2 <= self.lines_a_value <= 200:
            return False
        if self.kind == "text":
            return self.comes_in_runs and distinct > MANY
        if self.kind == "code":
            return self.comes_in_runs or distinct > _FEWEST_SCATTERED_IDS
        if self.comes_in_runs:
            first, others = self.sample[0], [other for other in self.table.profiles if other is not self]
            is_no_age = len(first) > 2 or (distinct > MANY and len(others) == 1 and others[0].fills(self))
            return first in ("0", "1") or (is_no_age and not _YEAR.fullmatch(first))
        numbers = list(map(float, self.sample))
        return distinct > _FEWEST_SCATTERED_IDS and min(numbers) >= 0 and np.ptp(numbers) < 2 * distinct

    def settles(self, other: "Profile") -> bool:
        """Whether, in the first rows, equal values here come with equal values there."""
        return len(set(zip(self.head, other.head, strict=True))) == len(set(self.head))

    def fills(self, baskets: "Profile") -> bool:
        """Whether its values come back in other baskets, but seldom in the same one."""
        pairs = list(zip(baskets.head, self.head, strict=True))
        contents = defaultdict(set)
        for basket, item in pairs:
            contents[basket].add(item)
        are_alike = len(set(map(frozenset, list(contents.values())[:-1]))) == 1 and len(contents) > 3
        are_alike |= len(set(map(frozenset, contents.values()))) == 1
        return 4 * len(set(pairs)) >= 3 * len(pairs) and not (are_alike or self.is_unique)


@dataclass(frozen=True, eq=False)
class Table:
    """Cells under a header, of which only the columns and the first rows are read."""

    cells: Cells
    absent: set[str]

    @cached_property
    def profiles(self) -> list[Profile]:
        return [Profile(place, column, self) for place, column in enumerate(self.cells.columns)]

    @cached_property
    def head(self) -> list[Sequence[str]]:
        """Each column's cells in the first rows."""
        names = [column.name for column in self.cells.columns]
        return [cells[1:] for cells in zip_longest(names, *self.cells.head(SAMPLE_ROWS), fillvalue="")]


def numbered_places(names: Sequence[str]) -> list[int]:
    """The most names that only count their columns, as `0, 1, 2` or `Item 1, Item 2` do, in that order."""
    matches = {place: match for place, name in enumerate(names) if (match := _NUMBERED_NAME.fullmatch(name))}
    for stem, _ in Counter(match[1] for match in matches.values()).most_common(1):
        places = {match[2].lstrip("0") or "0": place for place, match in matches.items() if match[1] == stem}
        for first in 0, 1:
            numbers = list(map(str, range(first, first + len(places))))
            if len(places) > 1 and places.keys() == set(numbers):
                return [places[number] for number in numbers]
    return []


def are_sets(rows: Rows) -> bool:
    """Whether few rows hold a value twice."""
    filled = ([cell for cell in row if cell] for row in rows)
    return 4 * sum(len(set(row)) < len(row) for row in filled) <= len(rows)


def is_padded(rows: Rows) -> bool:
    """Whether rows differ in length, and have empty cells at their ends only."""
    lengths = [sum(map(bool, row)) for row in rows]
    return len(set(lengths)) > 1 and all(all(row[:size]) for row, size in zip(rows, lengths, strict=True))


def wanders(rows: Rows) -> bool:
    """Whether values turn up in several columns but seldom twice in a row, as items in baskets do."""
    places = {(cell, place) for row in rows for place, cell in enumerate(row) if cell}
    distinct = len({cell for cell, _ in places})
    return 5 * (len(places) - distinct) >= distinct and are_sets(rows)
