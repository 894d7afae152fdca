"""Counting the rows in each cell of a cross-table. It is all that a regression needs of the data."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from kbr.core.counting import count_sets
from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Indices

# What gives each row a code. A range is the values of a variable, and the code says which of them the
# row holds, from 1. For a set, the code is how many of its items the row holds.
Factor = range | frozenset[int]

_BYTES_OF_KEPT_CODES = 1 << 27
_LEAST_KEYS_TO_RENUMBER = 1 << 14


class Cells(NamedTuple):
    """The combinations of codes that occur, in sort order, and the rows that have each."""

    codes: Counts  # a line for each factor
    counts: Counts

    @classmethod
    def merged(cls, parts: Sequence["Cells"]) -> "Cells":
        codes, (counts,) = grouped(
            list(np.hstack([part.codes for part in parts])), np.concatenate([part.counts for part in parts])
        )
        return cls(codes, counts.astype(np.int64))


class Counter(Protocol):
    """Rows that can be cross-tabulated, in this process or on a cluster."""

    def cells(self, factors: tuple[Factor, ...]) -> Cells: ...

    def count_by_size(self, sets: Ragged, items: frozenset[int], edges: Counts) -> Counts:
        """A line for each band of sizes, which starts at its edge: its rows that hold each set.

        A row's size is how many of `items` it holds.
        """


def grouped(columns: Sequence[Indices], *weights: Indices) -> tuple[Counts, list[NDArray[Any]]]:
    """The distinct combinations in `columns`, and for each the sum of each of `weights`, or else its rows.

    A combination whose first sum is 0 is left out.
    """
    widths = [int(column.max(initial=0)) + 1 for column in columns]
    most_keys = max(_LEAST_KEYS_TO_RENUMBER, 4 * len(columns[0]))
    key_type = np.min_scalar_type(prod(widths)) if prod(widths) < 2**32 else np.int64  # narrow is quick
    keys, key_count, is_renumbered = columns[0].astype(key_type), widths[0], False
    for column, width in zip(columns[1:], widths[1:], strict=True):
        if key_count * width >= 2**63:
            keys, key_count, is_renumbered = *_renumbered(keys), True
        keys *= width
        np.add(keys, column, out=keys, casting="unsafe")  # the type was chosen to hold the sum
        key_count *= width
    if key_count > most_keys:
        keys, key_count, is_renumbered = *_renumbered(keys), True
    sums = [np.bincount(keys, weight) for weight in weights] or [np.bincount(keys)]
    used = sums[0].nonzero()[0]
    if is_renumbered:
        example = np.empty(key_count, np.intp)
        example[keys] = np.arange(len(keys))
        codes = np.array([column[example[used]] for column in columns], np.int64)
    else:
        codes = np.array(np.unravel_index(used, widths))
    return codes, [each[used] for each in sums]


def _renumbered(keys: Counts) -> tuple[Counts, int]:
    distinct, places = np.unique(keys, return_inverse=True)
    return places, len(distinct)


class RowCounter:
    """A `Counter` for rows in memory. Rare items cost only the rows that hold them."""

    def __init__(self, rows: Ragged, item_count: int) -> None:
        self._rows, self._size, self._holders = rows, rows.size, rows.transposed(item_count)
        self._coded = lru_cache(max(32, _BYTES_OF_KEPT_CODES // max(1, rows.size)))(self._code)
        self._whole = lru_cache(64)(self._count_whole)

    def __reduce__(self) -> tuple[type["RowCounter"], tuple[Ragged, int]]:
        return RowCounter, (self._rows, self._holders.size)

    def cells(self, factors: tuple[Factor, ...]) -> Cells:
        columns, held = zip(*map(self._coded, factors), strict=True)
        is_rare = np.array(held) < self._size / 4
        if np.array(held) @ is_rare > self._size / 2 or not is_rare.any():
            return self._count_whole(factors)
        touched = np.zeros(self._size, np.bool_)
        for place in is_rare.nonzero()[0]:
            np.logical_or(touched, columns[place], out=touched)
        rows = touched.nonzero()[0]
        codes, (counts,) = grouped([column.take(rows) for column in columns])
        # The other rows are all rows less these, with code 0 for every rare factor.
        common = tuple(
            frozenset() if rare else factor for factor, rare in zip(factors, is_rare.tolist(), strict=True)
        )
        return Cells.merged(
            [Cells(codes, counts), self._whole(common), Cells(codes * ~is_rare[:, None], -counts)]
        )

    def count_by_size(self, sets: Ragged, items: frozenset[int], edges: Counts) -> Counts:
        bands = edges.searchsorted(self._coded(items)[0], side="right") - 1
        parts = (self._rows.take(bands == band) for band in range(len(edges)))
        return np.array([count_sets(rows, sets, self._holders.size) for rows in parts])

    def _count_whole(self, factors: tuple[Factor, ...]) -> Cells:
        codes, (counts,) = grouped([self._coded(factor)[0] for factor in factors])
        return Cells(codes, counts)

    def _code(self, factor: Factor) -> tuple[Indices, int]:
        """Each row's code, and the rows in which it is not 0."""
        offsets, rows = self._holders
        codes = np.zeros(self._size, np.min_scalar_type(len(factor)))
        for code, item in enumerate(factor, 1):
            holders = rows[offsets[item] : offsets[item + 1]]
            codes[holders] = code if isinstance(factor, range) else codes[holders] + 1
        return codes, int(np.count_nonzero(codes))
