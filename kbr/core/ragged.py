"""A list of lists of integers in two flat arrays.

Three steps are common and costly enough to have a kernel beside NumPy's way: counting values, taking rows and
renaming values. NumPy serves until a kernel repays loading.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ids, Indices, Selection, Words, plain
from kbr.runtime.intrinsics import BLOCK, copy_block, prefetch, unsigned
from kbr.runtime.kernels import helper, inline_helper, kernel
from kbr.runtime.threads import batches, run_tasks, shares

T = TypeVar("T")

_ENTRIES_A_STEP = 500  # NumPy counts so many in the time of one step of Python
_ROWS_AHEAD = 8
_FEW_TO_SORT = 20
_ENTRIES_A_BLOCK = 1 << 16  # what NumPy makes of so many stays in the cache


def offsets_of(lengths: Indices) -> Counts:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def renumbered(ids: Indices, size: int) -> tuple[Ids, Ids]:
    """The distinct `ids`, which are below `size`, ascending; and the place of each id among them."""
    is_used = np.zeros(size, np.bool_)
    run_tasks(lambda part: is_used.put(ids[part], True), batches(len(ids), _ENTRIES_A_BLOCK), "Numbering")
    used, place_of = np.flatnonzero(is_used).astype(np.int32), np.empty(size, np.int32)
    place_of[used] = np.arange(len(used), dtype=np.int32)
    return used, looked_up(place_of, ids)


def looked_up(table: Ids, ids: Indices) -> Ids:
    """`table[ids]` on every core. In one piece, NumPy would first copy all `ids` to wider integers."""
    found = np.empty(len(ids), table.dtype)

    def look_up(part: slice) -> None:
        found[part] = table.take(ids[part])

    run_tasks(look_up, batches(len(ids), _ENTRIES_A_BLOCK), "Numbering")
    return found


def value_counts(values: Ids, size: int) -> Counts:
    """How often each number below `size` is among `values`, which must hold no other."""
    values, is_long = plain(values, np.int32), not _count.stays_small(len(values) / _ENTRIES_A_STEP)

    def count(part: slice) -> Counts:
        if not is_long:
            return np.bincount(values[part], minlength=size)
        _count.compiled(values[part], counts := np.zeros(size, np.int64))
        return counts

    parts = batches(len(values), max(8 * _ENTRIES_A_BLOCK, 32 * size))
    return np.sum(run_tasks(count, parts, "Counting"), axis=0)


def cut_by_entries(offsets: Counts, entries: int) -> list[slice]:
    """Runs of rows that cover them all, each with about so many entries."""
    cuts = np.searchsorted(offsets, range(entries, offsets[-1], entries))
    return [slice(*pair) for pair in pairwise([0, *sorted({*cuts.tolist(), len(offsets) - 1})])]


def stable_order(keys: Indices) -> Counts:
    """`np.argsort` of ids, with ties in their order. Sorting plain numbers is several times quicker."""
    packed = keys.astype(np.int64) << 32
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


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
    def of_matrix(cls, matrix: Ids) -> "Ragged":
        """A row for each line."""
        return cls(np.arange(len(matrix) + 1, dtype=np.int64) * matrix.shape[1], matrix.ravel())

    @classmethod
    def singles(cls, values: Indices) -> "Ragged":
        """A row for each value."""
        return cls(np.arange(len(values) + 1, dtype=np.int64), values.astype(np.int32))

    @classmethod
    def grouped(cls, owners: Indices, values: Indices, size: int) -> "Ragged":
        """`size` rows, each with the values that it owns, in the order given."""
        order = stable_order(owners)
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

    def for_kernels(self) -> "Ragged":
        """With arrays of the one type that kernels are compiled for."""
        return Ragged(plain(self.offsets, np.int64), plain(self.values, np.int32))

    def padded(self) -> np.ndarray:
        """A column for each row, with zeros after its end. There is at least one line."""
        table = np.zeros((int(self.lengths.max(initial=1)), self.size), self.values.dtype)
        table.T[np.arange(len(table)) < self.lengths[:, None]] = self.values
        return table

    def value_counts(self, size: int) -> Counts:
        return value_counts(self.values, size)

    def row(self, index: int) -> list[int]:
        return self.values[self.offsets[index] : self.offsets[index + 1]].tolist()

    def rows(self) -> Iterator[list[int]]:
        values = self.values.tolist()
        return (values[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def by_blocks(self, work: Callable[[slice], T], label: str) -> list[T]:
        """`work` on each of some runs of rows that cover them all, on every core."""
        return run_tasks(work, cut_by_entries(self.offsets, _ENTRIES_A_BLOCK), label)

    def entries_of(self, rows: slice) -> slice:
        return slice(self.offsets[rows.start], self.offsets[rows.stop])

    def view(self, rows: slice) -> "Ragged":
        """A run of rows, which shares its values with the whole."""
        entries = self.entries_of(rows)
        return Ragged(self.offsets[rows.start : rows.stop + 1] - entries.start, self.values[entries])

    def take(self, rows: Selection) -> "Ragged":
        if not isinstance(rows, slice):  # NumPy would widen the indices for each use
            rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.int64, copy=False)
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        offsets = offsets_of(lengths)
        taken = Ragged(offsets, np.empty(offsets[-1], np.int32))
        values = self.for_kernels().values
        is_long = not _copy_rows.stays_small(2 * len(taken.values) / _ENTRIES_A_STEP)

        def copy(block: slice) -> None:
            entries = taken.entries_of(block)
            if is_long:
                _copy_rows.compiled(values, plain(starts[block], np.int64), taken.view(block))
            else:
                sources = np.repeat(starts[block] - offsets[block], lengths[block])
                taken.values[entries] = values.take(sources + np.arange(entries.start, entries.stop))

        taken.by_blocks(copy, "Copying")
        return taken

    def where(self, keep: Flags) -> "Ragged":
        """The same rows with only the entries flagged."""
        return Ragged(offsets_of(keep.view(np.uint8))[self.offsets], self.values[keep])

    def spread(self, chosen: Flags) -> "Ragged":
        """The rows at the `chosen` places, with empty rows between."""
        return Ragged(self.offsets[offsets_of(chosen.view(np.uint8))], self.values)

    def any(self, flags: Flags) -> Flags:
        """Whether each row has a flagged entry."""
        return np.diff(offsets_of(flags.view(np.uint8))[self.offsets]) > 0

    def sums(self, words: Words) -> Words:
        """For each row, the sum of a word for each of its entries. It wraps around."""
        totals = np.zeros(len(words) + 1, np.uint64)
        np.cumsum(words, out=totals[1:])
        return np.diff(totals[self.offsets])

    def numbered(self) -> "Ragged":
        """With each entry's own number in place of its value."""
        return Ragged(self.offsets, np.arange(len(self.values), dtype=np.int32))

    def mapped(self, new_values: Ids) -> "Ragged":
        """With `new_values[v]` for each value `v`."""
        return Ragged(self.offsets, new_values[self.values])

    def renamed(self, new_values: Ids) -> "Ragged":
        """`mapped`, but with each new value once in a row, in any order, and without negative ones."""
        if _rename.stays_small(4 * len(self.values) / _ENTRIES_A_STEP):
            return self.mapped(new_values).as_sets()
        rows, table = self.for_kernels(), plain(new_values, np.int32)
        renamed, size = Ragged(rows.offsets, np.empty_like(rows.values)), int(table.max(initial=0)) + 2

        def rename(block: slice) -> Ragged:
            own = renamed.view(block)
            _rename.compiled(rows.values[rows.entries_of(block)], table, np.full(size, -1, np.int32), own)
            return Ragged(own.offsets, own.values[: own.offsets[-1]])

        parts = run_tasks(rename, shares(self.size, len(self.values) - size, 1), "Reading")
        has_no_gap = sum(len(part.values) for part in parts) == len(self.values)
        return renamed if has_no_gap else Ragged.stacked(parts)

    def united(self, rows: "Ragged") -> "Ragged":
        """For each row, the set of all that is in the `rows` that its values name."""

        def unite(block: slice) -> Ragged:
            choices = self.view(block)
            chosen = rows.take(choices.values)
            return Ragged(chosen.offsets[choices.offsets], chosen.values).as_sets()

        return Ragged.stacked(self.by_blocks(unite, "Uniting"))

    def as_sets(self) -> "Ragged":
        """Each row sorted, without repeats and without negative values."""
        rows = self.where(self.values >= 0) if self.values.min(initial=0) < 0 else self
        return _sets_of(rows)

    def union(self, other: "Ragged") -> "Ragged":
        """Row by row, as sets."""
        return _sets_of(self, other)

    def difference(self, other: "Ragged") -> "Ragged":
        """Row by row. Both must be sets, as is the result."""
        bits = _bits_of_values(self, other)

        def stays(block: slice) -> Flags:
            own, others = _entry_keys(self.view(block), bits), _entry_keys(other.view(block), bits)
            return np.append(others, -1)[np.searchsorted(others, own)] != own

        return self.where(np.concatenate(self.by_blocks(stays, "Comparing")))

    def transposed(self, size: int) -> "Ragged":
        """For each value below `size`, the rows that hold it, ascending."""
        return Ragged.grouped(self.values, self.owners, size)


def _bits_of_values(*parts: Ragged) -> int:
    return max(int(part.values.max(initial=0)) for part in parts).bit_length()


def _entry_keys(rows: Ragged, bits: int) -> Indices:
    """For each entry, a number that sorts by its row and then by its value, which takes the low `bits`."""
    width: type[np.signedinteger] = np.int32 if max(1, rows.size) << bits < 2**31 else np.int64
    keys = np.repeat(np.arange(rows.size).astype(width) << bits, rows.lengths)
    keys |= rows.values
    return keys


def _sets_of(*parts: Ragged) -> Ragged:
    """For each row, the set of its values in all `parts`."""
    bits = _bits_of_values(*parts)

    def sort(block: slice) -> Ragged:
        some = [part.view(block) for part in parts]
        keys = np.concatenate([_entry_keys(rows, bits) for rows in some])
        keys.sort()
        values = (keys & ((1 << bits) - 1)).astype(np.int32, copy=False)
        rows = Ragged(np.sum([rows.offsets for rows in some], axis=0), values)
        is_new = keys[1:] != keys[:-1]
        return rows if is_new.all() else rows.where(np.append(True, is_new))

    return Ragged.stacked(max(parts, key=lambda part: len(part.values)).by_blocks(sort, "Sorting"))


@kernel
def _count(values: Ids, counts: Counts) -> None:
    for value in values:
        counts[unsigned(value)] += 1


@kernel
def _copy_rows(values: Ids, starts: Counts, taken: Ragged) -> None:
    for row in range(len(starts)):
        prefetch(values, starts[min(row + _ROWS_AHEAD, len(starts) - 1)])
        source, place, end = starts[row], taken.offsets[row], taken.offsets[row + 1]
        while place < end and place + BLOCK <= len(taken.values) and source + BLOCK <= len(values):
            copy_block(values, source, taken.values, place)
            source, place = source + BLOCK, place + BLOCK
        for rest in range(end - place):
            taken.values[place + rest] = values[source + rest]


@kernel
def _rename(values: Ids, new_values: Ids, last_rows: Ids, renamed: Ragged) -> None:
    """`renamed` comes with the offsets of `values`. `last_rows` is indexed by a new value plus one."""
    start = filled = 0
    for row in range(len(renamed.offsets) - 1):
        last_rows[0], end = row, renamed.offsets[row + 1]
        for entry in range(unsigned(start), unsigned(end)):
            value = max(-1, new_values[unsigned(values[entry])])
            renamed.values[unsigned(filled)] = value
            filled += last_rows[unsigned(value + 1)] != row
            last_rows[unsigned(value + 1)] = row
        start, renamed.offsets[row + 1] = end, filled


@inline_helper
def row_of(rows: Ragged, row: int) -> Ids:
    """A view of one row, for kernels."""
    return rows.values[rows.offsets[row] : rows.offsets[row + 1]]


@helper
def sort_in_place(values: Ids, ordered: int) -> None:
    """The first `ordered` ascend already. A few more are carried into place, with no branch to mispredict.

    Many take a Shell sort, which is quick to compile.
    """
    if len(values) - ordered <= _FEW_TO_SORT:
        for entry in range(ordered, len(values)):
            carried = values[entry]
            for place in range(entry):
                values[place], carried = min(values[place], carried), max(values[place], carried)
            values[entry] = carried
        return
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
