"""The cells of an input, in parts that the workers hold, and an outline of them all for the client."""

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

_BYTES_A_CELL, _BYTES_A_VALUE = 4, 80
_VALUES_OF_AN_UNUSED_COLUMN = 500  # These may still show the file's decimal mark.
_MAY_BE_AN_INDEX = re.compile("|Unnamed: .*")

Reader = Callable[[ReadOptions], "list[Remote[Part]]"]  # It starts reading every part. There is at least one.


@dataclass(frozen=True, eq=False)
class Part:
    """The cells of one block of a file, one row group or one partition of a frame."""

    name: str
    cells: Cells

    @classmethod
    def of_frame(cls, frame: Any, name: str, options: ReadOptions) -> "Part":
        return cls(name, frame_cells(frame, options))

    def __sizeof__(self) -> int:
        """An estimate of the part's bytes, by which Dask decides when to move data to disk."""
        values = sum(len(column.values) for column in self.cells.columns)
        return (
            self.cells.baskets.offsets.nbytes
            + self.cells.cell_count * _BYTES_A_CELL
            + values * _BYTES_A_VALUE
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Outline(Cells):
    """What the client needs to settle how some parts are read: their columns, notes and first rows."""

    name: str  # of the first part
    first_rows: list[list[str]]
    sizes: list[tuple[int, int]]  # the rows and the entries of each part
    only_ones: set[bool]  # for each part, whether it looks like a 0/1 table without its zeros

    @classmethod
    def of(cls, part: Part, options: ReadOptions) -> "Outline":
        """The outline of one part.

        A column that gives no items may have a different value in each row, so only its first few are taken.
        """
        cells, names = part.cells, [column.name for column in part.cells.columns]
        unused = ignored_columns(names, options) if cells.headed else set()
        if cells.headed and options.id_column and options.item_column and not options.named_as("weight"):
            unused |= {place for place, name in enumerate(names) if not _MAY_BE_AN_INDEX.fullmatch(name)}
        few = slice(_VALUES_OF_AN_UNUSED_COLUMN)
        columns = [
            column._replace(values=column.values[few], counts=column.counts[few])
            if place in unused
            else column
            for place, column in enumerate(cells.columns)
        ]
        return cls(
            **vars(replace(cells, columns=columns, indices=[], baskets=Ragged.of([]), lines=None)),
            name=part.name,
            first_rows=cells.head(SAMPLE_ROWS),
            sizes=[(cells.size, cells.cell_count)],
            only_ones={cells.headed and all(column.values == ["1"] for column in columns)},
        )

    @classmethod
    def merged(cls, parts: Sequence["Outline"]) -> "Outline":
        """One outline of several parts, in order. Refuses parts that differ in their columns."""
        filled = [part for part in parts if part.size] or list(parts[:1])
        if not all(part.headed for part in filled):  # A blank part cannot show that its column has lists.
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


class InputParts(NamedTuple):
    """The parts of an input that have rows, in order, and their outline."""

    cluster: Cluster
    remotes: "list[Remote[Part]]"
    outline: Outline

    @classmethod
    def of(cls, cluster: Cluster, remotes: "list[Remote[Part]]", options: ReadOptions) -> "InputParts":
        """Gather the outline of the parts on the workers, and drop the parts without rows."""
        outlines = cluster.map(partial(Outline.of, options=options), remotes)
        outline = cluster.merged(outlines, Outline.merged, "Reading")
        filled = [place for place, (rows, _) in enumerate(outline.sizes) if rows] or [0]
        outline = replace(outline, sizes=[outline.sizes[place] for place in filled])
        return cls(cluster, [remotes[place] for place in filled], outline)

    @classmethod
    def read(cls, cluster: Cluster, reader: Reader, options: ReadOptions) -> "InputParts":
        """Have the workers read an input, and read it again as a table if the parts disagree on that."""
        parts = cls.of(cluster, reader(options), options)
        if options.allows_onehot and len(parts.outline.only_ones) > 1:
            # Some frames took themselves for a 0/1 table and left out their zeros, which may be items.
            return cls.of(cluster, reader(replace(options, layout="table")), options)
        return parts

    def with_starts(self, work: Callable[[Part, int], T]) -> "list[Remote[T]]":
        """Start `work` on each part, with the number of that part's first row."""
        return list(map(partial(self.cluster.submit, work), self.remotes, self.starts.tolist()))

    @property
    def starts(self) -> Counts:
        """The first row of each part, and then the number of rows."""
        return offsets_of(np.array([rows for rows, _ in self.outline.sizes], np.int64))
