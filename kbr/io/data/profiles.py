"""The facts about a table's columns on which their roles and the layout are decided.

Only each column's distinct values and the first rows are looked at, so a cluster decides as one machine does.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, zip_longest
from typing import Literal

import numpy as np

from kbr.core.encoding import OWN_BINS, Binning, DateOrder
from kbr.core.items import fold
from kbr.core.numbers import count_amounts
from kbr.core.texts import are_among
from kbr.io.data.answers import FILLERS, answer_of, truth_of
from kbr.io.data.cells import Cells, Column
from kbr.io.data.dates import is_clock, looks_like_a_date, possible_orders
from kbr.io.data.dialects import SAMPLE_ROWS
from kbr.io.data.headers import find_column
from kbr.io.data.hints import Hint, hint_of
from kbr.options.reading import ReadOptions

# What most of a column's values look like. A code has digits, and is no amount: `A17`, `007`.
Form = Literal["empty", "answer", "whole", "number", "date", "clock", "code", "word"]

MANY = 20  # Past so many values or rows, a likeness is no accident.

_VALUES_SAMPLED = 200
_MOST_SPELLINGS_OF_AN_ANSWER = 24
_MOST_UNITS_OF_AMOUNTS = 4
_WHOLE = re.compile(r"-?(0|[1-9]\d*)(\.0)?")
_CODE = re.compile(r"(?=.*\d)[-\w#/]+")
_NO_AMOUNT = re.compile(r"0\d+|[A-Za-z]\d+")  # The number of an invoice that was cancelled may be `C5017`.


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """What one column shows of itself."""

    place: int
    column: Column
    table: "TableProfile"

    @property
    def name(self) -> str:
        return self.column.name

    @cached_property
    def hint(self) -> Hint:
        return hint_of(self.name)

    @property
    def is_named(self) -> bool:
        """Whether the user asks for its items, in a statement, a target, saved rules or `--no-cut`."""
        return self.is_uncut or fold(self.name) in self.table.named

    @property
    def is_uncut(self) -> bool:
        return self.place in self.table.uncut_places

    @cached_property
    def filled(self) -> Column:
        """The column without blank cells and fillers such as `NA`."""
        return self.column.only(~are_among(self.column.values, self.table.options.absent | FILLERS))

    @property
    def value_count(self) -> int:
        """The number of distinct values that are not blank."""
        return len(self.filled.values)

    @cached_property
    def sampled(self) -> Column:
        """Its first distinct values that are not blank, and as many more that are spread over the rest."""
        is_sampled = np.zeros(self.value_count, np.bool_)
        is_sampled[:_VALUES_SAMPLED] = is_sampled[:: max(1, self.value_count // _VALUES_SAMPLED)] = True
        return self.filled.only(is_sampled)

    @cached_property
    def sample(self) -> list[str]:
        """The `sampled` values, each listed once."""
        return list(dict.fromkeys(self.sampled.values))

    @cached_property
    def head(self) -> list[str]:
        """Its cells in the first rows, with an empty text for each blank."""
        blanks = self.table.options.absent | FILLERS
        return ["" if cell in blanks else cell for cell in self.table.head[self.place]]

    @cached_property
    def form(self) -> Form:
        """What most of its values look like."""
        values = self.sample
        if not values:
            return "empty"
        if len(values) <= _MOST_SPELLINGS_OF_AN_ANSWER and None not in map(answer_of, values):
            return "answer"
        if all(map(_WHOLE.fullmatch, values)):
            return "whole"
        if any("." in value for value in values) and self.amounts[0] == len(values):
            return "number"  # The tests below would say the same, and take longer.
        if 2 * sum(map(looks_like_a_date, values)) > len(values):
            return "date"
        if 2 * sum(map(is_clock, values)) > len(values):
            return "clock"
        codes = list(filter(_CODE.fullmatch, values))
        are_most_codes = 2 * len(codes) > len(values)
        if are_most_codes and self.hint.is_id and not all(map(_WHOLE.fullmatch, codes)):
            return "code"
        if len(codes) == len(values) and any(map(_NO_AMOUNT.fullmatch, codes)):
            return "code"
        amounts, units = self.amounts
        if 2 * amounts >= len(values) and units <= _MOST_UNITS_OF_AMOUNTS:
            return "number"
        return "code" if are_most_codes else "word"

    @cached_property
    def amounts(self) -> tuple[int, int]:
        """How many values of the sample are numbers, and in how many different units."""
        return count_amounts(self.sample)

    @cached_property
    def is_binary(self) -> bool:
        """Whether every value is 0, 1, true or false."""
        return self.form in ("answer", "empty") and None not in map(truth_of, self.sample)

    @cached_property
    def is_unique(self) -> bool:
        """Whether no value repeats, and few rows lack one."""
        values = self.filled.values
        if len(values) < 2 or 10 * len(values) < 9 * self.table.cells.size:
            return False
        return bool(np.all(self.filled.counts == 1)) and len(set(values)) == len(values)

    @cached_property
    def date_orders(self) -> list[DateOrder]:
        """The orders of day and month in which its dates can be read: one, unless that is in doubt."""
        if given := self.table.options.date_order:
            return [given] if possible_orders(self.sample) else []
        orders = possible_orders(self.sample)
        if len(orders) > 1:
            orders = possible_orders(self.filled.values)
        saved = self.table.binning.encoding
        for name, order in saved.date_orders.items() if saved else ():
            if fold(name) == fold(self.name) and order in orders:
                return [order]
        return orders

    @property
    def tells_days(self) -> bool:
        """Whether its values are dates, or else its name says that they are days."""
        return self.form == "date" or (self.form != "clock" and self.hint.subject == "date")

    @cached_property
    def comes_in_runs(self) -> bool:
        """Whether equal values stand together in the first rows, as the lines of an order do."""
        runs = [value for value, _ in groupby(filter(None, self.head))]
        return len(set(runs)) == len(runs) and 1 < len(runs) <= 0.8 * len(self.head)

    def determines(self, other: "ColumnProfile") -> bool:
        """Whether, in the first rows, equal values here come with equal values there. Blanks do not count."""
        pairs = {pair for pair in zip(self.head, other.head, strict=True) if all(pair)}
        return len(pairs) == len({own for own, _ in pairs})


@dataclass(frozen=True, eq=False)
class TableProfile:
    """Cells under a header, and what the user has said about them."""

    cells: Cells
    source: str  # The name of the input, for messages.
    options: ReadOptions
    binning: Binning = OWN_BINS

    @cached_property
    def columns(self) -> list[ColumnProfile]:
        return [ColumnProfile(place, column, self) for place, column in enumerate(self.cells.columns)]

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.cells.columns]

    def find(self, name: str, flag: str) -> ColumnProfile:
        """The column that the option `flag` names."""
        return self.columns[find_column(self.names, name, flag)]

    @cached_property
    def head(self) -> list[Sequence[str]]:
        """Each column's cells in the first rows."""
        rows = self.cells.head(SAMPLE_ROWS)
        return [cells[1:] for cells in zip_longest(self.names, *rows, fillvalue="")]

    @cached_property
    def named(self) -> set[str]:
        return self.binning.possible_columns

    @cached_property
    def uncut_places(self) -> set[int]:
        return {self.find(name, "--no-cut").place for name in self.options.no_cut}
