"""The way back from rows on the workers to the user's own records. The input is read again on first need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from kbr.cluster.arranging import on_whole_baskets
from kbr.cluster.connection import Remote
from kbr.cluster.parts import InputParts, Part
from kbr.core.encoding import Encoding
from kbr.core.ragged import Ragged, offsets_of
from kbr.io.data.arranging import arranged
from kbr.io.data.cells import Cells
from kbr.io.data.records import CellRecords
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Indices


@dataclass(frozen=True, eq=False)
class ClusterRecords:
    """The `Records` of a `ClusterDataset`. Only those that are asked for leave the workers."""

    read: Callable[[], InputParts]
    encoding: Encoding
    options: ReadOptions

    def of_rows(self, rows: Indices) -> Ragged:
        found, order = self._fetched(Ragged.take, *self._members, rows)
        return Ragged.stacked(found).take(order)

    def names(self, rows: Indices) -> pa.Array:
        members = self.of_rows(rows)
        found, order = self._fetched(CellRecords.names, *self._records, members.values[members.offsets[:-1]])
        return pa.concat_arrays(found).take(order)

    def lines(self, records: Indices) -> Counts:
        found, order = self._fetched(CellRecords.lines, *self._records, records)
        return np.concatenate(found)[order]

    def columns(self, records: Indices) -> dict[str, pa.Array]:
        found, order = self._fetched(CellRecords.columns, *self._records, records)
        return {name: pa.concat_arrays([part[name] for part in found]).take(order) for name in found[0]}

    @cached_property
    def _parts(self) -> InputParts:
        return self.read()

    @cached_property
    def _records(self) -> "tuple[list[Remote[CellRecords]], Counts]":
        """The records of each part, and the number of each part's first record."""
        return self._parts.with_starts(partial(_records_in, self.encoding, self.options)), self._parts.starts

    @cached_property
    def _members(self) -> "tuple[list[Remote[Ragged]], Counts]":
        """For each part of the rows, the records that make up each row; and each part's first row."""
        cluster = self._parts.cluster
        remotes = on_whole_baskets(partial(_members_in, options=self.options), self._parts, self.encoding)
        sizes = cluster.results(cluster.map(attrgetter("size"), remotes), "Finding rows")
        return remotes, offsets_of(np.fromiter(sizes, np.int64))

    def _fetched(
        self, work: Any, remotes: list[Any], starts: Counts, numbers: Indices
    ) -> tuple[list[Any], Counts]:
        """Run `work` on each part with those of `numbers` that fall in it, counted from the part's start.

        Returns the results, and the indices that put them, once joined, into the order of `numbers`.
        """
        distinct, order = np.unique(numbers, return_inverse=True)
        shares, cluster = np.split(distinct, np.searchsorted(distinct, starts[1:-1])), self._parts.cluster
        asked = [
            cluster.submit(work, remotes[place], cluster.share(share - starts[place]))
            for place, share in enumerate(shares)
            if len(share) or place == 0  # There must be one result, even if no number was asked for.
        ]
        return list(cluster.results(asked, "Finding rows")), order


def _records_in(encoding: Encoding, options: ReadOptions, part: Part, start: int) -> CellRecords:
    """The records of a part that begins with record `start`. Without lines, they count from `start + 1`."""
    cells = part.cells
    lines = start + 1 + np.arange(cells.size) if cells.lines is None else cells.lines
    return CellRecords(replace(cells, lines=lines), encoding, options, None, None)


def _members_in(cells: Cells, encoding: Encoding, options: ReadOptions) -> Ragged:
    """For each row that `cells` give, the numbers of its records in the whole input."""
    rows, groups, repeats = arranged(cells, encoding, options)
    records = CellRecords(cells, encoding, options, groups, repeats)
    members = records.of_rows(np.arange(rows.size))
    return Ragged(members.offsets, records.lines(members.values).astype(np.int32))
