"""The cells of an input, in parts that the workers hold, and the outline that is gathered from them all."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from kbr.cluster.connection import Cluster, Remote
from kbr.core.ragged import Ragged, offsets_of
from kbr.io.data.cells import Cells, Column
from kbr.io.data.dialects import SAMPLE_ROWS
from kbr.io.data.frames import frame_cells
from kbr.io.data.headers import ignored_columns
from kbr.io.tables.parts import require_same_columns
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts

T = TypeVar("T")

_BYTES_A_VALUE = 80
_VALUES_OF_AN_IDLE_COLUMN = 500  # they may still show the file's decimal mark
_MAY_BE_AN_INDEX = re.compile("|Unnamed: .*")

Reader = Callable[[ReadOptions], "list[Remote[Part]]"]  # starts reading all parts, one or more


@dataclass(frozen=True, eq=False)
class Part:
    name: str
    cells: Cells

    @classmethod
    def of_frame(cls, frame: Any, name: str, options: ReadOptions) -> "Part":
        return cls(name, frame_cells(frame, options))

    def __sizeof__(self) -> int:
        """Dask goes by this when it moves data to disk."""
        values = sum(len(column.values) for column in self.cells.columns)
        return self.cells.rows.offsets.nbytes + self.cells.rows.values.nbytes + values * _BYTES_A_VALUE


@dataclass(frozen=True, eq=False, kw_only=True)
class Outline(Cells):
    """The columns, notes and first rows of some parts. The other rows are only counted."""

    name: str  # of the first part
    first_rows: list[list[str]]
    sizes: list[tuple[int, int]]  # the rows and the entries of each part
    only_ones: set[bool]  # whether a part looks like a 0/1 table whose zeros the reader has left out

    @classmethod
    def of(cls, part: Part, options: ReadOptions) -> "Outline":
        """Columns that give no items may have a value for each row, so most of theirs stay behind."""
        cells, names = part.cells, [column.name for column in part.cells.columns]
        idle = ignored_columns(names, options) if cells.headed else set()
        if cells.headed and options.id_column and options.item_column and not options.weight_column:
            idle |= {place for place, name in enumerate(names) if not _MAY_BE_AN_INDEX.fullmatch(name)}
        few = slice(_VALUES_OF_AN_IDLE_COLUMN)
        columns = [
            column._replace(values=column.values[few], counts=column.counts[few]) if place in idle else column
            for place, column in enumerate(cells.columns)
        ]
        return cls(
            **vars(replace(cells, columns=columns, codes=[], rows=Ragged.of([]), lines=None)),
            name=part.name,
            first_rows=cells.head(SAMPLE_ROWS),
            sizes=[(cells.size, len(cells.rows.values))],
            only_ones={cells.headed and all(column.values == ["1"] for column in columns)},
        )

    @classmethod
    def merged(cls, parts: Sequence["Outline"]) -> "Outline":
        filled = [part for part in parts if part.size] or list(parts[:1])
        if not all(part.headed for part in filled):  # a blank part cannot show that its column is for lists
            filled = [part for part in filled if not (part.headed and part.is_blank)]
        names = [[column.name for column in part.columns] if part.headed else ["baskets"] for part in filled]
        for part, own in zip(filled, names, strict=True):
            require_same_columns(filled[0].name, names[0], part.name, own)
        return replace(
            filled[0],
            columns=list(map(Column.merged, zip(*(part.columns for part in filled), strict=True))),
            notes=tuple(note for part in parts for note in part.notes),
            first_rows=[row for part in filled for row in part.first_rows][:SAMPLE_ROWS],
            sizes=[size for part in parts for size in part.sizes],
            only_ones=set().union(*(part.only_ones for part in filled)),
        )

    @property
    def size(self) -> int:
        return sum(rows for rows, _ in self.sizes)

    def head(self, size: int) -> list[list[str]]:
        return self.first_rows[:size]


class Parts(NamedTuple):
    """The parts that have rows, in order."""

    cluster: Cluster
    remotes: "list[Remote[Part]]"
    outline: Outline

    @classmethod
    def of(cls, cluster: Cluster, remotes: "list[Remote[Part]]", options: ReadOptions) -> "Parts":
        outlines = cluster.map(partial(Outline.of, options=options), remotes)
        outline = cluster.merged(outlines, Outline.merged, "Reading")
        filled = [place for place, (rows, _) in enumerate(outline.sizes) if rows] or [0]
        outline = replace(outline, sizes=[outline.sizes[place] for place in filled])
        return cls(cluster, [remotes[place] for place in filled], outline)

    @classmethod
    def read(cls, cluster: Cluster, reader: Reader, options: ReadOptions) -> "Parts":
        parts = cls.of(cluster, reader(options), options)
        if options.allows_onehot and len(parts.outline.only_ones) > 1:
            # Some frames took themselves for a 0/1 table and left out their zeros, which may be items.
            return cls.of(cluster, reader(replace(options, layout="table")), options)
        return parts

    def with_starts(self, work: Callable[[Part, int], T]) -> "list[Remote[T]]":
        """`work` on each part and the number of its first row."""
        return list(map(partial(self.cluster.submit, work), self.remotes, self.starts.tolist()))

    @property
    def starts(self) -> Counts:
        """The first row of each part, and then the number of rows."""
        return offsets_of(np.array([rows for rows, _ in self.outline.sizes], np.int64))
