"""The cells of an input, in parts that the workers hold."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from kbr.cluster.connection import Cluster, Remote
from kbr.core.ragged import offsets_of
from kbr.io.data.cells import Cells
from kbr.io.data.frames import frame_cells
from kbr.io.data.numbers import Convention
from kbr.io.tables.parts import require_same_columns
from kbr.messages.notes import Note, merged
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts

_BYTES_A_VALUE = 80

Reader = Callable[[ReadOptions], "list[Remote[Part]]"]  # starts reading all parts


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
    convention: Convention
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, part: Part) -> "Shape":
        columns, rows = part.cells.columns, part.cells.rows
        names = tuple(column.name for column in columns) if part.headed else None
        only_ones = part.headed and all(
            len(column.values) == 1 and "1" in column.values for column in columns
        )
        is_blank = not any(any(column.values) for column in columns)
        return cls(
            part.name,
            rows.size,
            len(rows.values),
            names,
            only_ones,
            is_blank,
            part.cells.convention,
            part.cells.notes,
        )


class Parts(NamedTuple):
    """The parts that have rows, in order, and the notes of all."""

    cluster: Cluster
    remotes: "list[Remote[Part]]"
    shapes: list[Shape]
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, cluster: Cluster, remotes: "list[Remote[Part]]") -> "Parts":
        shapes = list(cluster.results(cluster.map(Shape.of, remotes), "Reading"))
        notes = merged(note for shape in shapes for note in shape.notes)
        filled = [remote for remote, shape in zip(remotes, shapes, strict=True) if shape.rows]
        return cls(cluster, filled, [shape for shape in shapes if shape.rows], notes)

    @classmethod
    def read(cls, cluster: Cluster, reader: Reader, options: ReadOptions) -> "Parts":
        parts = cls.of(cluster, reader(options))
        if options.allows_onehot and len({shape.only_ones for shape in parts.shapes}) > 1:
            # Some frames took themselves for a 0/1 table and left out their zeros, which may be items.
            return cls.of(cluster, reader(replace(options, layout="table")))
        return parts

    @property
    def starts(self) -> Counts:
        """The first row of each part, and then the number of rows."""
        return offsets_of(np.array([shape.rows for shape in self.shapes], np.int64))

    @property
    def headed(self) -> bool:
        """Whether they are a table. A blank part cannot show that its column is for lists."""
        first = next((shape for shape in self.shapes if shape.columns is None), self.shapes[0])
        for shape in self.shapes:
            if first.columns is not None or not shape.is_blank:
                ours, theirs = (each.columns or ("baskets",) for each in (first, shape))
                require_same_columns(first.name, ours, shape.name, theirs)
        return first.columns is not None
