"""A list of lists of integers in two flat arrays."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ids, Indices, Selection
from kbr.runtime.kernels import filling_kernel, helper, inline_helper, kernel
from kbr.runtime.threads import fill_shares


def offsets_of(lengths: Indices) -> Counts:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


class Ragged(NamedTuple):
    """Row `r` is `values[offsets[r] : offsets[r + 1]]`. An index into `values` is an *entry*.

    A named tuple, so that kernels can take it whole. Hence `size` and `row`, not `len` and `[]`.
    """

    offsets: Counts
    values: Ids

    @classmethod
    def of(cls, rows: Iterable[Iterable[int]]) -> "Ragged":
        lists = [list(row) for row in rows]
        lengths = np.fromiter(map(len, lists), np.int64, len(lists))
        return cls(offsets_of(lengths), np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def singles(cls, values: Indices) -> "Ragged":
        """A row for each value."""
        return cls(np.arange(len(values) + 1, dtype=np.int64), values.astype(np.int32))

    @classmethod
    def grouped(cls, owners: Indices, values: Indices, size: int) -> "Ragged":
        """`size` rows, each with the values that it owns, in the order given."""
        order = np.argsort(owners, kind="stable")
        return cls(
            offsets_of(np.bincount(owners, minlength=size)), values[order].astype(np.int32, copy=False)
        )

    @classmethod
    def stacked(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """The rows of one or more parts, one part after another."""
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(offsets_of(lengths), np.concatenate([part.values for part in parts]))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Counts:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ids:
        """The row of each entry."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    def row(self, index: int) -> list[int]:
        return self.values[self.offsets[index] : self.offsets[index + 1]].tolist()

    def rows(self) -> Iterator[list[int]]:
        values = self.values.tolist()
        return (values[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def take(self, rows: Selection) -> "Ragged":
        starts = np.ascontiguousarray(self.offsets[:-1][rows])
        offsets = offsets_of(self.offsets[1:][rows] - starts)
        taken = Ragged(offsets, np.empty(offsets[-1], np.int32))
        copy = partial(_copy_rows.sized(offsets[-1]), self.values, starts, taken)
        fill_shares(copy, len(starts), offsets[-1] / 4, "Copying")
        return taken

    def where(self, keep: Flags) -> "Ragged":
        """The same rows with only the entries flagged."""
        return Ragged(offsets_of(keep.view(np.uint8))[self.offsets], self.values[keep])

    def any(self, flags: Flags) -> Flags:
        """Whether each row has a flagged entry."""
        return np.diff(offsets_of(flags.view(np.uint8))[self.offsets]) > 0

    def mapped(self, new_values: Ids) -> "Ragged":
        """With `new_values[v]` for each value `v`."""
        return Ragged(self.offsets, new_values[self.values])

    def united(self, rows: "Ragged") -> "Ragged":
        """For each row, the set of all that is in the `rows` that its values name."""
        room = int(rows.lengths.take(self.values).sum())
        sets = Ragged(np.zeros(self.size + 1, np.int64), np.empty(room + 1, np.int32))
        last_seen = np.full(int(rows.values.max(initial=0)) + 1, -1, np.int64)
        _unite_rows.sized(room + self.size)(self, rows, last_seen, sets)
        return Ragged(sets.offsets, sets.values[: sets.offsets[-1]])

    def as_sets(self) -> "Ragged":
        """Each row sorted, without repeats and without negative values."""
        offsets, values = np.zeros(self.size + 1, np.int64), self.values.copy()
        _sort_rows.sized(4 * len(values) + self.size)(self.offsets, offsets, values)
        return Ragged(offsets, values[: offsets[-1]])

    def union(self, other: "Ragged") -> "Ragged":
        """Row by row. Both must be sets, as is the result."""
        return Ragged(*_merge_rows.sized(len(self.values) + len(other.values))(self, other, True))

    def difference(self, other: "Ragged") -> "Ragged":
        """Row by row. Both must be sets, as is the result."""
        return Ragged(*_merge_rows.sized(len(self.values) + len(other.values))(self, other, False))

    def transposed(self, size: int) -> "Ragged":
        """For each value below `size`, the rows that hold it, ascending."""
        return Ragged(*_transpose.sized(2 * len(self.values) + size)(self, size))


@inline_helper
def row_of(rows: Ragged, row: int) -> Ids:
    """A view of one row, for kernels."""
    return rows.values[rows.offsets[row] : rows.offsets[row + 1]]


@filling_kernel
def _copy_rows(values: Ids, starts: Counts, taken: Ragged, first: int, last: int) -> None:
    for row in range(first, last):
        source, target = values[starts[row] :], row_of(taken, row)
        for step in range(len(target)):
            target[step] = source[step]


@helper
def sort_in_place(values: Ids) -> None:
    """Shell sort: an insertion sort on the usual short row, and quick to compile."""
    gap = 1
    while 12 * gap < len(values):
        gap = 3 * gap + 1
    while gap:
        for entry in range(gap, len(values)):
            value, place = values[entry], entry
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap //= 3


@filling_kernel
def _sort_rows(starts: Counts, offsets: Counts, values: Ids) -> None:
    filled = 0
    for row in range(len(starts) - 1):
        unsorted, last = values[starts[row] : starts[row + 1]], -1
        sort_in_place(unsorted)
        for value in unsorted:
            if value > last:
                last = values[filled] = value
                filled += 1
        offsets[row + 1] = filled


@filling_kernel
def _unite_rows(choices: Ragged, rows: Ragged, last_seen: Counts, sets: Ragged) -> None:
    filled = 0
    for row in range(len(choices.offsets) - 1):
        for choice in row_of(choices, row):
            for value in row_of(rows, choice):
                sets.values[filled] = value
                filled += int(last_seen[np.uint32(value)] != row)
                last_seen[np.uint32(value)] = row
        sets.offsets[row + 1] = filled
        sort_in_place(row_of(sets, row))


@kernel
def _merge_rows(first: Ragged, second: Ragged, unite: bool) -> tuple[Counts, Ids]:
    offsets = np.zeros(len(first.offsets), np.int64)
    values = np.empty(len(first.values) + unite * len(second.values), np.int32)
    filled = 0
    for row in range(len(offsets) - 1):
        a, a_stop = first.offsets[row], first.offsets[row + 1]
        b, b_stop = second.offsets[row], second.offsets[row + 1]
        while a < a_stop or b < b_stop:
            if b == b_stop or (a < a_stop and first.values[a] < second.values[b]):
                values[filled] = first.values[a]
                filled += 1
                a += 1
            else:
                if a < a_stop and first.values[a] == second.values[b]:
                    a += 1
                if unite:
                    values[filled] = second.values[b]
                    filled += 1
                b += 1
        offsets[row + 1] = filled
    return offsets, values[:filled]


@kernel
def _transpose(rows: Ragged, size: int) -> tuple[Counts, Ids]:
    offsets = np.zeros(size + 2, np.int64)  # shifted by one, so that filling leaves the true offsets
    for value in rows.values:
        offsets[value + 2] += 1
    for value in range(size):
        offsets[value + 2] += offsets[value + 1]
    holders = np.empty(len(rows.values), np.int32)
    for row in range(len(rows.offsets) - 1):
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            cursor = np.uint32(rows.values[entry] + 1)
            holders[offsets[cursor]] = row
            offsets[cursor] += 1
    return offsets[:-1], holders
