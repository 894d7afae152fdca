"""A list of lists of integers, stored in two flat arrays, and NumPy operations on all its rows at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from kbr.runtime.arrays import Counts, Flags, Ids, Indices, Selection, Words
from kbr.runtime.kernels import inline_helper
from kbr.runtime.threads import batches, run_tasks

T = TypeVar("T")

_ENTRIES_A_BLOCK = 1 << 16  # NumPy's temporary arrays for this many entries stay in the processor's cache.


def offsets_of(lengths: Indices) -> Counts:
    """Where each row of these lengths starts, followed by where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def renumbered(ids: Indices, size: int) -> tuple[Ids, Ids]:
    """What `np.unique(ids, return_inverse=True)` gives, without sorting. The ids must be below `size`."""
    is_used = np.zeros(size, np.bool_)
    is_used[ids] = True
    distinct = np.flatnonzero(is_used).astype(np.int32)
    place_of = np.empty(size, np.int32)
    place_of[distinct] = np.arange(len(distinct), dtype=np.int32)
    return distinct, looked_up(place_of, ids)


def looked_up(table: Ids, ids: Indices) -> Ids:
    """`table[ids]` on every core. In one piece, NumPy would first copy all `ids` to wider integers."""
    found = np.empty(len(ids), table.dtype)

    def look_up(part: slice) -> None:
        found[part] = table.take(ids[part])

    run_tasks(look_up, batches(len(ids), _ENTRIES_A_BLOCK), "Numbering")
    return found


def value_counts(values: Ids, size: int) -> Counts:
    """How often each number below `size` occurs among `values`, which must hold no other number."""

    def count(part: slice) -> Counts:
        return np.bincount(values[part], minlength=size)

    parts = batches(len(values), max(4 * _ENTRIES_A_BLOCK, 8 * size))
    return reduce(np.add, run_tasks(count, parts, "Counting"))


def cut_by_entries(offsets: Counts, entries: int) -> list[slice]:
    """Cut the rows that have these `offsets` into runs of about so many entries each."""
    cuts = np.searchsorted(offsets, range(entries, offsets[-1], entries))
    ends = sorted({*cuts.tolist(), len(offsets) - 1})
    return [slice(start, stop) for start, stop in pairwise([0, *ends])]


def stable_order(keys: Indices) -> Counts:
    """A stable `np.argsort` of 32-bit keys. Sorting each key with its index below it is far quicker."""
    packed = keys.astype(np.int64) << 32
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= 0xFFFFFFFF
    return packed


class Ragged(NamedTuple):
    """Rows of integers, where row `r` is `values[offsets[r] : offsets[r + 1]]`.

    This is the layout of a sparse matrix in CSR form. An index into `values` is called an *entry*. A row is
    a *set* if its values ascend without repeats.

    It is a named tuple so that kernels can take it whole, and so has `size` and `row` for `len` and `[]`.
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
        """The rows of a two-dimensional array."""
        return cls(np.arange(len(matrix) + 1, dtype=np.int64) * matrix.shape[1], matrix.ravel())

    @classmethod
    def singles(cls, values: Indices) -> "Ragged":
        """Rows of one value each."""
        return cls(np.arange(len(values) + 1, dtype=np.int64), values.astype(np.int32))

    @classmethod
    def grouped(cls, owners: Indices, values: Indices, size: int) -> "Ragged":
        """`size` rows, where `values[i]` goes to row `owners[i]`. Within a row, values keep their order."""
        offsets = offsets_of(np.bincount(owners, minlength=size))
        return cls(offsets, values[stable_order(owners)].astype(np.int32, copy=False))

    @classmethod
    def stacked(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """The rows of one or more parts, one part after another."""
        if len(parts) == 1:
            return parts[0]
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(offsets_of(lengths), np.concatenate([part.values for part in parts]))

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Counts:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Ids:
        """For each entry, the row that it belongs to."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    def padded(self) -> np.ndarray:
        """A matrix of at least one line, whose columns are the rows, filled up with zeros."""
        table = np.zeros((int(self.lengths.max(initial=1)), self.size), self.values.dtype)
        table.T[np.arange(len(table)) < self.lengths[:, None]] = self.values
        return table

    def value_counts(self, size: int) -> Counts:
        """How often each value below `size` occurs. There must be no other value."""
        return value_counts(self.values, size)

    def row(self, index: int) -> list[int]:
        return self.values[self.offsets[index] : self.offsets[index + 1]].tolist()

    def rows(self) -> Iterator[list[int]]:
        values = self.values.tolist()
        return (values[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    def by_blocks(self, work: Callable[[slice], T], label: str) -> list[T]:
        """Cut the rows into blocks, run `work` on each on every core, and return the results in order."""
        return run_tasks(work, cut_by_entries(self.offsets, _ENTRIES_A_BLOCK), label)

    def entries_of(self, rows: slice) -> slice:
        """The part of `values` that a run of rows takes."""
        return slice(self.offsets[rows.start], self.offsets[rows.stop])

    def view(self, rows: slice) -> "Ragged":
        """A run of rows, which shares its values with the whole."""
        entries = self.entries_of(rows)
        return Ragged(self.offsets[rows.start : rows.stop + 1] - entries.start, self.values[entries])

    def take(self, rows: Selection) -> "Ragged":
        """A copy of the rows that are chosen by indices, by flags or by a slice."""
        if not isinstance(rows, slice):  # NumPy would otherwise convert them for each use.
            rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.int64, copy=False)
        starts = self.offsets[:-1][rows]
        lengths = self.offsets[1:][rows] - starts
        taken_offsets = offsets_of(lengths)
        taken = Ragged(taken_offsets, np.empty(taken_offsets[-1], np.int32))

        def copy(block: slice) -> None:
            entries = taken.entries_of(block)
            sources = np.repeat(starts[block] - taken_offsets[block], lengths[block])
            sources += np.arange(entries.start, entries.stop)
            taken.values[entries] = self.values.take(sources)

        taken.by_blocks(copy, "Copying")
        return taken

    def where(self, keep: Flags) -> "Ragged":
        """The same rows with only the entries that are flagged."""
        kept_before = offsets_of(keep.view(np.uint8))
        return Ragged(kept_before[self.offsets], self.values[keep])

    def spread(self, chosen: Flags) -> "Ragged":
        """The reverse of `take(chosen)`: these rows at the flagged places, and empty rows elsewhere."""
        chosen_before = offsets_of(chosen.view(np.uint8))
        return Ragged(self.offsets[chosen_before], self.values)

    def any(self, flags: Flags) -> Flags:
        """Whether each row has a flagged entry."""
        flagged_before = offsets_of(flags.view(np.uint8))
        return np.diff(flagged_before[self.offsets]) > 0

    def sums(self, words: Words) -> Words:
        """Given a word for each entry, the sum over each row, modulo 2⁶⁴."""
        totals = np.zeros(len(words) + 1, np.uint64)
        np.cumsum(words, out=totals[1:])
        return np.diff(totals[self.offsets])

    def numbered(self) -> "Ragged":
        """The same rows with each entry's own index in place of its value."""
        return Ragged(self.offsets, np.arange(len(self.values), dtype=np.int32))

    def mapped(self, new_values: Ids) -> "Ragged":
        """The same rows with `new_values[v]` in place of each value `v`."""
        return Ragged(self.offsets, new_values.take(self.values))

    def renamed(self, new_values: Ids) -> "Ragged":
        """`mapped`, but without negative values or repeats within a row. The order within a row is free."""
        renamed = Ragged(self.offsets, looked_up(new_values, self.values))._without_negatives()
        is_one_to_one = np.bincount(new_values[new_values >= 0]).max(initial=0) <= 1
        has_no_repeats = (is_one_to_one and self.are_sets()) or renamed.are_sets()
        return renamed if has_no_repeats else renamed.as_sets()  # Only sorting can find the repeats.

    def _without_negatives(self) -> "Ragged":
        return self.where(self.values >= 0) if self.values.min(initial=0) < 0 else self

    def are_sets(self) -> bool:
        """Whether the values of every row ascend without repeats."""
        rises = np.ones(len(self.values) + 1, np.bool_)
        np.greater(self.values[1:], self.values[:-1], out=rises[1:-1])
        rises[self.offsets] = True  # The first value of a row may be anything.
        return bool(rises.all())

    def united(self, rows: "Ragged") -> "Ragged":
        """Take each value as an index into `rows`, and give for each row the union of those that it names."""

        def unite(block: slice) -> Ragged:
            choices = self.view(block)
            chosen = rows.take(choices.values)
            return Ragged(chosen.offsets[choices.offsets], chosen.values).as_sets()

        return Ragged.stacked(self.by_blocks(unite, "Uniting"))

    def as_sets(self) -> "Ragged":
        """Each row sorted, without repeats and without negative values."""
        return _union_of(self._without_negatives())

    def union(self, other: "Ragged") -> "Ragged":
        """For each row, the set of the values that are in it or in the same row of `other`."""
        return _union_of(self, other)

    def difference(self, other: "Ragged") -> "Ragged":
        """Each row without the values in the same row of `other`. The rows of both must be sets."""
        bits = _bits_of_values(self, other)

        def stays(block: slice) -> Flags:
            own, others = _entry_keys(self.view(block), bits), _entry_keys(other.view(block), bits)
            nearest = np.append(others, -1)[np.searchsorted(others, own)]
            return nearest != own

        return self.where(np.concatenate(self.by_blocks(stays, "Comparing")))

    def transposed(self, size: int) -> "Ragged":
        """For each value below `size`, the rows that hold it, ascending."""
        return Ragged.grouped(self.values, self.owners, size)


def _bits_of_values(*parts: Ragged) -> int:
    """The number of bits that the largest value needs."""
    return max(int(part.values.max(initial=0)) for part in parts).bit_length()


def _entry_keys(rows: Ragged, bits: int) -> Indices:
    """For each entry, a number that sorts by its row and then by its value, which takes the low `bits`."""
    fits_32_bits = max(1, rows.size) << bits < 2**31
    width: type[np.signedinteger] = np.int32 if fits_32_bits else np.int64
    keys = np.repeat(np.arange(rows.size).astype(width) << bits, rows.lengths)
    keys |= rows.values
    return keys


def _union_of(*parts: Ragged) -> Ragged:
    """For each row, the set of its values in all `parts`. One sort orders all the rows of a block."""
    bits = _bits_of_values(*parts)

    def unite(block: slice) -> Ragged:
        views = [part.view(block) for part in parts]
        keys = np.concatenate([_entry_keys(view, bits) for view in views])
        keys.sort()
        values = (keys & ((1 << bits) - 1)).astype(np.int32, copy=False)
        rows = Ragged(np.sum([view.offsets for view in views], axis=0), values)
        is_new = keys[1:] != keys[:-1]
        return rows if is_new.all() else rows.where(np.append(True, is_new))

    largest = max(parts, key=lambda part: len(part.values))
    return Ragged.stacked(largest.by_blocks(unite, "Sorting"))


@inline_helper
def row_of(rows: Ragged, row: int) -> Ids:
    """A view of one row, for kernels."""
    return rows.values[rows.offsets[row] : rows.offsets[row + 1]]
