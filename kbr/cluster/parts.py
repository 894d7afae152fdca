"""The cells of one part of the input, and what is gathered from all parts to plan the items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.io.arrow_tables import require_same_columns
from kbr.io.data.cells import Cells, Column
from kbr.io.data.dialects import SAMPLE_ROWS
from kbr.io.data.frames import frame_cells
from kbr.io.data.headers import ignored_columns
from kbr.io.data.numbers import Convention
from kbr.messages.notes import Note
from kbr.options.reading import ReadOptions

_BYTES_A_VALUE = 80
_VALUES_OF_AN_IDLE_COLUMN = 500  # they may still show the file's decimal mark
_MAY_BE_AN_INDEX = re.compile("|Unnamed: .*")


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    cells: Cells
    headed: bool

    @classmethod
    def of_frame(cls, frame: Any, name: str, options: ReadOptions) -> "Part":
        return cls(name, *frame_cells(frame, options))

    def __sizeof__(self) -> int:
        """Dask goes by this when it moves data to disk."""
        values = sum(len(column.values) for column in self.cells.columns)
        return self.cells.rows.offsets.nbytes + self.cells.rows.values.nbytes + values * _BYTES_A_VALUE


class Shape(NamedTuple):
    name: str
    rows: int
    entries: int
    columns: tuple[str, ...] | None  # None for baskets
    only_ones: bool  # as when the reader has left out the zeros of a 0/1 table
    is_blank: bool
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, part: Part) -> "Shape":
        columns, rows = part.cells.columns, part.cells.rows
        names = tuple(column.name for column in columns) if part.headed else None
        only_ones = part.headed and all(
            len(column.values) == 1 and "1" in column.values for column in columns
        )
        is_blank = not any(any(column.values) for column in columns)
        return cls(part.name, rows.size, len(rows.values), names, only_ones, is_blank, part.cells.notes)


def common_columns(shapes: Sequence[Shape]) -> tuple[str, ...] | None:
    """The header of every part that has rows. A blank part cannot show that its column is for lists."""
    first = next((shape for shape in shapes if shape.columns is None), shapes[0])
    for shape in shapes:
        if first.columns is not None or not shape.is_blank:
            require_same_columns(
                first.name, first.columns or ("baskets",), shape.name, shape.columns or ("baskets",)
            )
    return first.columns


class Profile(NamedTuple):
    """What planning needs to know of one part, or of several."""

    columns: list[Column]
    first_rows: list[list[str]]
    convention: Convention
    beside: tuple[str, ...]

    @classmethod
    def of(cls, part: Part, options: ReadOptions) -> "Profile":
        """Columns that give no items may have a value for each row, so most of theirs stay behind."""
        cells = part.cells
        names = [column.name for column in cells.columns]
        idle = ignored_columns(names, options) if part.headed else set()
        if part.headed and options.id_column and options.item_column and not options.weight_column:
            idle |= {place for place, name in enumerate(names) if not _MAY_BE_AN_INDEX.fullmatch(name)}
        few = slice(_VALUES_OF_AN_IDLE_COLUMN)
        columns = [
            column._replace(values=column.values[few], counts=column.counts[few]) if place in idle else column
            for place, column in enumerate(cells.columns)
        ]
        return cls(columns, cells.head(SAMPLE_ROWS), cells.convention, cells.beside)

    @classmethod
    def merged(cls, parts: Sequence["Profile"]) -> "Profile":
        columns = list(map(Column.merged, zip(*(part.columns for part in parts), strict=True)))
        first_rows = [row for part in parts for row in part.first_rows][:SAMPLE_ROWS]
        return parts[0]._replace(columns=columns, first_rows=first_rows)

    def outline(self, size: int) -> Cells:
        rows = Ragged(np.broadcast_to(np.int64(0), size + 1), np.zeros(0, np.int32))
        return _Outline(
            self.columns, [], rows, convention=self.convention, beside=self.beside, first_rows=self.first_rows
        )


@dataclass(frozen=True, eq=False)
class _Outline(Cells):
    """The whole input's columns, number of rows and first rows. The rows themselves take no memory."""

    first_rows: list[list[str]] = field(default_factory=list)

    def head(self, size: int) -> list[list[str]]:
        return self.first_rows[:size]
