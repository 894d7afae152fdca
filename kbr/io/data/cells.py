"""An input's cells, before anything is decided about what they mean."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import cached_property
from itertools import compress, pairwise
from typing import NamedTuple, Self

import numpy as np

from kbr.core.items import Item
from kbr.core.ragged import Ragged, offsets_of
from kbr.io.data.numbers import Convention
from kbr.messages.notes import Note
from kbr.runtime.arrays import Counts, Flags, Ids

_LARGEST_EXACT_FLOAT = 2**53


class Column(NamedTuple):
    """The values of a column, trimmed, and the cells that hold each. A value may be listed twice."""

    name: str
    values: Sequence[str]
    counts: Counts
    nominal: bool = False  # the file declares that its values are names, even if they look like numbers

    @classmethod
    def merged(cls, parts: Sequence["Column"]) -> "Column":
        """One column from its parts in several partitions."""
        totals: Counter[str] = Counter()
        for part in parts:
            for value, count in zip(part.values, part.counts.tolist(), strict=True):
                totals[value] += count
        return parts[0]._replace(values=list(totals), counts=np.fromiter(totals.values(), np.int64))

    def places_of(self, value: str) -> list[int]:
        places = [-1]
        with suppress(ValueError):
            while True:
                places.append(self.values.index(value, places[-1] + 1))
        return places[1:]

    def distinct(self) -> set[str]:
        return set(self.values) - {""}


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of codes. `codes[c][v]` stands for `columns[c].values[v]`; baskets are all one column."""

    columns: list[Column]
    codes: list[Ids]
    rows: Ragged
    notes: tuple[Note, ...] = ()
    convention: Convention = field(default_factory=Convention)
    lines: Counts | None = None  # where each row starts in its text, counting from 1
    headed: bool = True  # False for baskets, which have no columns of their own
    beside: tuple[str, ...] = ()  # the columns of a table, if these are the baskets in one of them

    @classmethod
    def numbered(cls, columns: list[Column], rows: Ragged) -> Self:
        """Cells whose codes run through the values of one column after another."""
        ends = offsets_of(np.array([len(column.values) for column in columns], np.int64)).tolist()
        codes = np.arange(ends[-1], dtype=np.int32)
        return cls(columns, [codes[start:stop] for start, stop in pairwise(ends)], rows)

    @classmethod
    def of_baskets(cls, values: Sequence[str], rows: Ragged) -> Self:
        """`rows` hold indices into `values`."""
        column = Column("", values, rows.value_counts(len(values)))
        return cls([column], [np.arange(len(values), dtype=np.int32)], rows, headed=False)

    @classmethod
    def of_columns(cls, names: Sequence[str], coded: Iterable[tuple[Sequence[str], Ids]], size: int) -> Self:
        """A table of `size` rows, from each column's distinct values and each row's index into them."""
        codes, columns, first_code = np.empty((len(names), size), np.int32), [], 0
        for name, own_codes, (values, indices) in zip(names, codes, coded, strict=True):
            columns.append(Column(name, values, np.bincount(indices, minlength=len(values))))
            own_codes[:] = indices + first_code
            first_code += len(values)
        return cls.numbered(columns, Ragged.of_matrix(codes.T))

    @classmethod
    def of_ones(cls, names: Sequence[str], ones: Ragged) -> Self:
        """A 0/1 table without its zeros, from the columns in which each row has a one."""
        counts = np.bincount(ones.values, minlength=len(names)).reshape(-1, 1)
        return cls.numbered([Column(name, ["1"], n) for name, n in zip(names, counts, strict=True)], ones)

    @classmethod
    def stacked(cls, parts: Sequence["Cells"]) -> "Cells":
        """The rows of parts that have the same columns, one part after another."""
        if len(parts) == 1:
            return parts[0]
        whole = cls.numbered(
            list(map(Column.merged, zip(*(p.columns for p in parts), strict=True))), parts[0].rows
        )
        codes = [
            dict(zip(c.values, own, strict=True)) for c, own in zip(whole.columns, whole.codes, strict=True)
        ]

        def recoded(part: Cells) -> Ragged:
            pairs = zip(codes, part.columns, strict=True)
            return part.rows.mapped(part.by_code([np.array([of[v] for v in c.values]) for of, c in pairs]))

        notes = tuple(note for part in parts for note in part.notes)
        rows = Ragged.stacked(list(map(recoded, parts)))
        return replace(parts[0], columns=whole.columns, codes=whole.codes, rows=rows, notes=notes, lines=None)

    @property
    def size(self) -> int:
        return self.rows.size

    @property
    def is_blank(self) -> bool:
        return not any(any(column.values) for column in self.columns)

    @cached_property
    def code_count(self) -> int:
        return max((int(codes.max()) + 1 for codes in self.codes if len(codes)), default=0)

    def is_key(self, column: Column) -> bool:
        """Whether every row has a value of its own."""
        return len(column.values) == self.size == len(column.distinct())

    def noting(self, *notes: Note | str) -> Self:
        """A string is a remark, which counts nothing."""
        return replace(self, notes=(*self.notes, *(Note(n) if isinstance(n, str) else n for n in notes)))

    def by_code(self, numbers: Sequence[Ids | None]) -> Ids:
        """A number for each value of each column, as an array to index by code; -1 for a column of None."""
        table = np.full(self.code_count, -1, np.int32)
        for codes, column_numbers in zip(self.codes, numbers, strict=True):
            if column_numbers is not None:
                table[codes] = column_numbers
        return table

    def holding(self, values: Sequence[str]) -> Flags:
        """For each code, whether it stands for the one of `values` that is given for its column."""
        flags = np.zeros(self.code_count, np.bool_)
        for column, codes, value in zip(self.columns, self.codes, values, strict=False):
            flags[codes[column.places_of(value)]] = True
        return flags

    def places_in(self, place: int) -> Ids:
        """For each code, the index of its value in one column; -1 for the codes of the others."""
        places = np.full(self.code_count, -1, np.int32)
        places[self.codes[place]] = np.arange(len(self.codes[place]))
        return places

    def of_each_row(self, place: int, numbers: Ids | None = None) -> Ids:
        """The index of each row's value in one column, or its entry of `numbers`; -1 if the row is short."""
        by_code, offsets = self.places_in(place), self.rows.offsets
        if numbers is not None:
            by_code[self.codes[place]] = numbers
        return by_code[self.rows.values[np.minimum(offsets[:-1] + place, offsets[1:] - 1)]]

    def head(self, size: int) -> list[list[str]]:
        """The first rows as text."""
        first = self.with_rows(self.rows.view(slice(0, min(size, self.rows.size))))
        texts: dict[int, str] = {}
        for column, codes in zip(first.columns, first.codes, strict=True):
            texts.update(zip(codes.tolist(), column.values, strict=True))
        return [[texts[code] for code in row] for row in first.rows.rows()]

    def without(self, dropped: Flags) -> Self:
        if not dropped.any():
            return self
        lines = None if self.lines is None else self.lines[~dropped]
        return replace(self.with_rows(self.rows.take(~dropped)), lines=lines)

    def with_rows(self, rows: Ragged) -> Self:
        """Other rows of the same codes. The columns keep only the values that those hold."""
        totals, columns, all_codes = rows.value_counts(self.code_count), [], []
        for column, codes in zip(self.columns, self.codes, strict=True):
            held = totals[codes] > 0
            columns.append(column._replace(values=flagged(column.values, held), counts=totals[codes[held]]))
            all_codes.append(codes[held])
        return replace(self, columns=columns, codes=all_codes, rows=rows)


def flagged(values: Sequence[str], kept: Flags) -> Sequence[str]:
    return values if kept.all() else list(compress(values, kept.tolist()))


def format_cell(value: object) -> str:
    """A typed value as a CSV file would hold it, so that every format gives the same items."""
    match value:
        case str():
            return value.strip()
        case None:
            return ""
        case float() | np.floating():
            if value.is_integer() and abs(float(value)) <= _LARGEST_EXACT_FLOAT:
                return str(int(value))
            return "" if np.isnan(value) else str(value)
        case _ if type(value).__name__ in ("NAType", "NaTType"):  # without importing pandas
            return ""
        case datetime() if value.time() == time() and not value.tzinfo:
            return str(value.date())
        case bytes():
            return value.decode(errors="backslashreplace").strip()
        case Item():
            return value.label
        case _:
            return str(value).strip()
