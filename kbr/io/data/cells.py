"""An input's cells, before anything is decided about what they mean. This is the result of parsing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from itertools import chain
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from kbr.core.items import Item
from kbr.core.numbers import Convention
from kbr.core.ragged import Ragged, looked_up, value_counts
from kbr.core.texts import flagged
from kbr.messages.notes import Note
from kbr.runtime.arrays import Counts, Flags, Ids, Selection
from kbr.runtime.threads import run_tasks

_LARGEST_EXACT_FLOAT = 2**53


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

    def only(self, kept: Flags) -> "Column":
        """The column with just the flagged values."""
        if kept.all():
            return self
        return self._replace(values=flagged(self.values, kept), counts=self.counts[kept])


@dataclass(frozen=True, eq=False)
class Cells:
    """The distinct values of some columns, and each cell as the index of its value.

    A column of a table has one cell in each row. The items of baskets are one column, with any number of
    cells in a row. It comes last, after any columns that describe the baskets. A 0/1 table without its zeros
    is baskets too, in which each column is one item.
    """

    columns: list[Column]
    indices: list[Ids]  # Those of each column of a table. A row that is too short to have the cell has -1.
    baskets: Ragged  # The cells of the other columns, numbered through one column's values after another's.
    notes: tuple[Note, ...] = ()
    convention: Convention = field(default_factory=Convention)
    lines: Counts | None = None  # Where each row starts in its text, counting from 1.
    row_names: Any = None  # In Arrow. They name the rows of a table that kbr made, which has no lines.
    headed: bool = True  # False for baskets, which have no header.
    beside: tuple[str, ...] = ()  # The columns of a table, if these are the baskets in one of them.

    @classmethod
    def of_baskets(cls, values: Sequence[str], baskets: Ragged) -> Self:
        """Baskets, which hold indices into `values`."""
        return cls([Column("", values, baskets.value_counts(len(values)))], [], baskets, headed=False)

    @classmethod
    def of_columns(cls, names: Sequence[str], coded: Iterable[tuple[Sequence[str], Ids]], size: int) -> Self:
        """A table of `size` rows, from each column's distinct values and each row's index into them."""

        def counted(place: int) -> Column:
            values, indices = parts[place]
            return Column(names[place], values, _counts(indices, len(values)))

        parts = list(coded)
        columns = run_tasks(counted, range(len(names)), "Reading")
        return cls.of_table(columns, [np.asarray(indices, np.int32) for _, indices in parts], size)

    @classmethod
    def of_table(cls, columns: list[Column], indices: list[Ids], size: int) -> Self:
        """A table of `size` rows, whose columns are counted already."""
        return cls(columns, indices, _empty_baskets(size))

    @classmethod
    def of_ones(cls, names: Sequence[str], ones: Ragged) -> Self:
        """A 0/1 table without its zeros, from the columns in which each row has a one."""
        counts = np.bincount(ones.values, minlength=len(names)).reshape(-1, 1)
        return cls([Column(name, ["1"], n) for name, n in zip(names, counts, strict=True)], [], ones)

    @classmethod
    def stacked(cls, parts: Sequence["Cells"]) -> "Cells":
        """The rows of parts that are all tables with the same columns or all baskets, one after another."""
        if len(parts) == 1:
            return parts[0]
        columns, indices, baskets = [], [], _empty_baskets(sum(part.size for part in parts))
        for place, pieces in enumerate(zip(*(part.columns for part in parts), strict=True)):
            columns.append(Column.merged(pieces))
            pairs = zip(
                parts, indices_among([piece.values for piece in pieces], columns[-1].values), strict=True
            )
            if place < len(parts[0].indices):
                indices.append(np.concatenate([part.of_each_row(place, new) for part, new in pairs]))
            else:
                baskets = Ragged.stacked([part.baskets.mapped(new) for part, new in pairs])
        notes = tuple(note for part in parts for note in part.notes)
        return replace(parts[0], columns=columns, indices=indices, baskets=baskets, notes=notes, lines=None)

    @property
    def size(self) -> int:
        """The number of rows."""
        return self.baskets.size

    @property
    def cell_count(self) -> int:
        return self.size * len(self.indices) + len(self.baskets.values)

    @property
    def is_blank(self) -> bool:
        return not any(any(column.values) for column in self.columns)

    def noting(self, *notes: Note | str) -> Self:
        """The cells with more notes. A string is a remark, which counts nothing."""
        return replace(self, notes=(*self.notes, *(Note(n) if isinstance(n, str) else n for n in notes)))

    def of_each_row(
        self, place: int, by_value: NDArray[Any] | None = None, missing: float = -1
    ) -> NDArray[Any]:
        """The index of each row's value in one column, or that entry of `by_value`.

        A row without the cell gets `missing`.
        """
        if place < len(self.indices):
            indices = self.indices[place]
        else:  # The column has only ones.
            indices = self.baskets.any(self.baskets.values == place).astype(np.int32) - 1
        if by_value is None:
            return indices
        return looked_up(np.append(by_value, np.array(missing, by_value.dtype)), indices)

    def head(self, size: int) -> list[list[str]]:
        """The first rows as text."""
        first = self.take(slice(size))
        items = list(chain.from_iterable(column.values for column in self.columns[len(self.indices) :]))
        rows: list[list[str]] = [[] for _ in range(first.size)]
        for column, indices in zip(self.columns, first.indices, strict=False):
            for row, index in zip(rows, indices.tolist(), strict=True):
                if index >= 0:
                    row.append(column.values[index])
        return [
            row + [items[i] for i in basket] for row, basket in zip(rows, first.baskets.rows(), strict=True)
        ]

    def take(self, rows: Selection) -> Self:
        """Some of the rows. The columns stay those of all rows, until they are `recounted`."""
        lines = None if self.lines is None else self.lines[rows]
        indices = [each[rows] for each in self.indices]
        return replace(self, indices=indices, baskets=self.baskets.take(rows), lines=lines)

    def without(self, dropped: Flags) -> Self:
        """The cells without the flagged rows."""
        return self.take(~dropped).recounted() if dropped.any() else self

    def recounted(self) -> Self:
        """The same cells, with columns that count them, and that list no value which no cell holds.

        This is not for a 0/1 table without its zeros, whose rows are never dropped or repeated.
        """
        columns, indices, baskets = [], [], self.baskets
        for place, column in enumerate(self.columns):
            is_of_table = place < len(self.indices)
            counts = _counts(self.indices[place] if is_of_table else baskets.values, len(column.values))
            is_held = counts > 0
            columns.append(column._replace(counts=counts).only(is_held))
            new_indices = np.cumsum(is_held, dtype=np.int32) - 1
            if is_of_table:
                indices.append(self.of_each_row(place, new_indices))
            else:
                baskets = baskets.mapped(new_indices)
        return replace(self, columns=columns, indices=indices, baskets=baskets)


def indices_among(parts: Iterable[Sequence[str]], values: Sequence[str]) -> list[Ids]:
    """For each of some parts of a column, the indices of its values among the `values` of the whole."""
    index_of = {value: index for index, value in enumerate(values)}
    return [np.fromiter(map(index_of.__getitem__, part), np.int32, len(part)) for part in parts]


def _counts(indices: Ids, size: int) -> Counts:
    """How often each index below `size` occurs. Those that are -1 do not count."""
    return value_counts(indices[indices >= 0] if indices.min(initial=0) < 0 else indices, size)


def _empty_baskets(size: int) -> Ragged:
    return Ragged(np.zeros(size + 1, np.int64), np.zeros(0, np.int32))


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
