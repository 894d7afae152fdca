"""An input's cells, before anything is decided about what they mean. This is the result of parsing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from kbr.core.items import Item
from kbr.core.numbers import Convention
from kbr.core.ragged import Ragged, offsets_of, value_counts
from kbr.core.texts import are_among, flagged
from kbr.messages.notes import Note
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.threads import batches, run_tasks

_LARGEST_EXACT_FLOAT = 2**53
_ROWS_A_BLOCK = 1 << 13


class Column(NamedTuple):
    """The values of a column, trimmed, and how many cells hold each. A value may be listed twice."""

    name: str
    values: Sequence[str]
    counts: Counts
    declared: Literal["category", "list"] | None = None  # What the input itself says that the values are.

    @classmethod
    def merged(cls, parts: Sequence["Column"]) -> "Column":
        """One column from its parts in several partitions, with each value listed once."""
        totals: Counter[str] = Counter()
        for part in parts:
            for value, count in zip(part.values, part.counts.tolist(), strict=True):
                totals[value] += count
        declared = next((part.declared for part in parts if part.declared), None)
        return cls(parts[0].name, list(totals), np.fromiter(totals.values(), np.int64), declared)


@dataclass(frozen=True, eq=False)
class Cells:
    """Rows of codes, in which `codes[c][v]` stands for `columns[c].values[v]`.

    In a table, the n-th cell of a row belongs to the n-th column. The cells of baskets are all one column.
    """

    columns: list[Column]
    codes: list[Ids]
    rows: Ragged
    notes: tuple[Note, ...] = ()
    convention: Convention = field(default_factory=Convention)
    lines: Counts | None = None  # Where each row starts in its text, counting from 1.
    row_names: Any = None  # In Arrow. They name the rows of a table that kbr made, which has no lines.
    headed: bool = True  # False for baskets, which have no header.
    beside: tuple[str, ...] = ()  # The columns of a table, if these are the baskets in one of them.

    @classmethod
    def numbered(cls, columns: list[Column], rows: Ragged, **fields: Any) -> Self:
        """Cells whose codes run through the values of one column after another."""
        ends = offsets_of(np.array([len(column.values) for column in columns], np.int64)).tolist()
        codes = np.arange(ends[-1], dtype=np.int32)
        return cls(columns, [codes[start:stop] for start, stop in pairwise(ends)], rows, **fields)

    @classmethod
    def of_baskets(cls, values: Sequence[str], rows: Ragged) -> Self:
        """Baskets, whose `rows` hold indices into `values`."""
        return cls.numbered([Column("", values, rows.value_counts(len(values)))], rows, headed=False)

    @classmethod
    def of_columns(cls, names: Sequence[str], coded: Iterable[tuple[Sequence[str], Ids]], size: int) -> Self:
        """A table of `size` rows, from each column's distinct values and each row's index into them."""
        columns, all_indices = [], []
        for name, (values, indices) in zip(names, coded, strict=True):
            columns.append(Column(name, values, value_counts(indices, len(values))))
            all_indices.append(indices)
        first_codes = offsets_of(np.array([len(column.values) for column in columns], np.int64))[:-1]
        codes = np.empty((size, len(names)), np.int32)

        def fill(rows: slice) -> None:
            """A run of rows is turned from columns into rows while it fits the processor's cache."""
            block = np.array([indices[rows] for indices in all_indices], np.int32)
            np.add(block.T, first_codes.astype(np.int32), out=codes[rows])

        run_tasks(fill, batches(size if names else 0, _ROWS_A_BLOCK), "Reading")
        return cls.numbered(columns, Ragged.of_matrix(codes))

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
        columns = list(map(Column.merged, zip(*(part.columns for part in parts), strict=True)))
        codes = cls.numbered(columns, Ragged.of([])).codes
        code_of = [dict(zip(c.values, own, strict=True)) for c, own in zip(columns, codes, strict=True)]

        def recoded(part: Cells) -> Ragged:
            pairs = zip(code_of, part.columns, strict=True)
            new_codes = [np.array([code[value] for value in column.values]) for code, column in pairs]
            return part.rows.mapped(part.by_code(new_codes))

        notes = tuple(note for part in parts for note in part.notes)
        rows = Ragged.stacked(list(map(recoded, parts)))
        return replace(parts[0], columns=columns, codes=codes, rows=rows, notes=notes, lines=None)

    @property
    def size(self) -> int:
        """The number of rows."""
        return self.rows.size

    @property
    def is_blank(self) -> bool:
        return not any(any(column.values) for column in self.columns)

    @cached_property
    def code_count(self) -> int:
        return max((int(codes.max()) + 1 for codes in self.codes if len(codes)), default=0)

    def noting(self, *notes: Note | str) -> Self:
        """The cells with more notes. A string is a remark, which counts nothing."""
        return replace(self, notes=(*self.notes, *(Note(n) if isinstance(n, str) else n for n in notes)))

    def by_code(self, numbers: Sequence[Ids | None]) -> Ids:
        """An array to index by code, from a number for each value of each column. A column of None has -1."""
        table = np.full(self.code_count, -1, np.int32)
        for codes, column_numbers in zip(self.codes, numbers, strict=True):
            if column_numbers is not None:
                table[codes] = column_numbers
        return table

    def holding(self, values: Sequence[str]) -> Flags:
        """For each code, whether it stands for the one of `values` that is given for its column."""
        flags = np.zeros(self.code_count, np.bool_)
        for column, codes, value in zip(self.columns, self.codes, values, strict=False):
            flags[codes[are_among(column.values, [value])]] = True
        return flags

    def indices_in(self, place: int, numbers: Ids | None = None) -> Ids:
        """For each code of one column, the index of its value or that entry of `numbers`. Others have -1."""
        indices = np.full(self.code_count, -1, np.int32)
        indices[self.codes[place]] = np.arange(len(self.codes[place])) if numbers is None else numbers
        return indices

    def of_each_row(self, place: int, numbers: Ids | None = None) -> Ids:
        """The index of each row's value in one column, or that entry of `numbers`. A short row has -1."""
        if self.width is not None and place < self.width:
            codes = self.rows.values[place :: self.width]
        else:  # A short row gives its last cell, which belongs to another column.
            codes = self.rows.values[np.minimum(self.rows.offsets[:-1] + place, self.rows.offsets[1:] - 1)]
        return self.indices_in(place, numbers).take(codes)

    @cached_property
    def width(self) -> int | None:
        """The number of cells in a row, if all rows have equally many."""
        lengths = self.rows.lengths
        return int(lengths[0]) if len(lengths) and (lengths == lengths[0]).all() else None

    def head(self, size: int) -> list[list[str]]:
        """The first rows as text."""
        rows = self.rows.view(slice(0, min(size, self.rows.size)))
        is_held = np.zeros(self.code_count, np.bool_)
        is_held[rows.values] = True
        texts: dict[int, str] = {}
        for column, codes in zip(self.columns, self.codes, strict=True):
            held = is_held[codes]
            texts.update(zip(codes[held].tolist(), flagged(column.values, held), strict=True))
        return [[texts[code] for code in row] for row in rows.rows()]

    def without(self, dropped: Flags) -> Self:
        """The cells without the flagged rows."""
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
        case _ if type(value).__name__ in ("NAType", "NaTType"):  # This spares importing pandas.
            return ""
        case datetime() if value.time() == time() and not value.tzinfo:
            return str(value.date())
        case bytes():
            return value.decode(errors="backslashreplace").strip()
        case Item():
            return value.label
        case _:
            return str(value).strip()
