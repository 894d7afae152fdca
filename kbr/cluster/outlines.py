"""What is gathered from all parts of an input to settle its layout and plan its items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from kbr.cluster.parts import Part, Parts
from kbr.core.ragged import Ragged
from kbr.io.data.cells import Cells, Column
from kbr.io.data.dialects import SAMPLE_ROWS
from kbr.io.data.headers import ignored_columns
from kbr.options.reading import ReadOptions

_VALUES_OF_AN_IDLE_COLUMN = 500  # they may still show the file's decimal mark
_MAY_BE_AN_INDEX = re.compile("|Unnamed: .*")


@dataclass(frozen=True, eq=False)
class Outline(Cells):
    """An input's columns, number of rows and first rows. The rows themselves take no memory."""

    first_rows: list[list[str]] = field(default_factory=list)

    def head(self, size: int) -> list[list[str]]:
        return self.first_rows[:size]


def outline_of(parts: Parts, options: ReadOptions) -> Outline:
    headed = parts.headed
    remotes = [
        remote
        for remote, shape in zip(parts.remotes, parts.shapes, strict=True)
        if headed or not shape.columns
    ]
    whole = parts.cluster.merged(
        parts.cluster.map(partial(_outline, options=options), remotes), _merged, "Gathering values"
    )
    rows = Ragged(np.broadcast_to(np.int64(0), parts.starts[-1] + 1), whole.rows.values)
    return replace(whole, rows=rows, notes=parts.notes)


def _outline(part: Part, options: ReadOptions) -> Outline:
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
    return Outline(
        columns,
        [],
        Ragged.of([]),
        convention=cells.convention,
        beside=cells.beside,
        first_rows=cells.head(SAMPLE_ROWS),
    )


def _merged(parts: Sequence[Outline]) -> Outline:
    columns = list(map(Column.merged, zip(*(part.columns for part in parts), strict=True)))
    first_rows = [row for part in parts for row in part.first_rows][:SAMPLE_ROWS]
    return replace(parts[0], columns=columns, first_rows=first_rows)
