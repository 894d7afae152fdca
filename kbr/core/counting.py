"""Which rows hold which items: the one place where rows are counted and matched.

Both ways of asking use the *vertical* layout, which lists the rows of each item (Zaki, 2000):

- `Tidlists` has the numbers of each item's rows. It tells which rows meet one condition.
- `count_sets` and `common_items` intersect bitmaps of rows. They answer for many item sets at once.

No row may hold an item twice.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Counts, Flags, Ids, Words
from kbr.runtime.intrinsics import popcount
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import batches, run_tasks, shares

WORDS_A_STEP = 1000  # NumPy intersects this many words in the time of one step of Python.

_ROWS_A_BLOCK = 64 * 256  # Rows go by in blocks, so that memory follows the items and not items × rows.
_WORDS_AT_ONCE = 1 << 15  # The bitmaps of one batch of sets stay in the processor's cache.
_SETS_A_TASK = 1 << 15


@dataclass(frozen=True, eq=False)
class Tidlists:
    """For each item its *tidlist*: the ascending numbers of the rows that hold it."""

    lists: Ragged
    row_count: int

    @classmethod
    def of(cls, rows: Ragged, item_count: int) -> "Tidlists":
        return cls(rows.transposed(item_count), rows.size)

    def __getitem__(self, item: int) -> Ids:
        return self.lists.values[self.lists.offsets[item] : self.lists.offsets[item + 1]]

    def holding_any(self, items: Iterable[int]) -> Flags:
        """Whether each row holds at least one of `items`."""
        holds = np.zeros(self.row_count, np.bool_)
        for item in items:
            holds[self[item]] = True
        return holds

    def holding_all(self, items: Iterable[int]) -> Flags:
        """Whether each row holds every one of `items`."""
        return self.matching([item] for item in items)

    def matching(self, clauses: Iterable[Iterable[int]]) -> Flags:
        """Whether each row holds at least one item of every clause, as in `[a|b], [c]`."""
        matches = np.ones(self.row_count, np.bool_)
        for clause in clauses:
            matches &= self.holding_any(clause)
        return matches


def count_sets(rows: Ragged, sets: Ragged, item_count: int, *, absent: bool = False) -> Counts:
    """The number of rows that hold each set or, if `absent`, that hold none of its items.

    This is quickest when neighbouring sets share a prefix, as they do in sort order.
    """
    counts = np.zeros(sets.size, np.int64)
    if not sets.size:
        return counts
    line_of = _bitmap_lines(sets, item_count)
    lines = sets.mapped(line_of)
    words = len(sets.values) * (1 + rows.size / 64)
    is_small = _count_by_prefixes.stays_small(words / WORDS_A_STEP)
    count = _count_in_numpy if is_small else _count_by_prefixes.compiled
    steps_a_block = len(sets.values) * (1 + min(rows.size, _ROWS_A_BLOCK) / 512)
    tasks = shares(sets.size, steps_a_block, per_thread=4 + sets.size // _SETS_A_TASK)

    def count_task(bitmaps: Words, task: slice) -> None:
        count(bitmaps, lines.view(task), counts[task])

    for bitmaps in _bitmaps_by_block(rows, line_of):
        if absent:
            bitmaps[1:] ^= bitmaps[0]
        run_tasks(partial(count_task, bitmaps), tasks, "Counting")
    return counts


def common_items(rows: Ragged, sets: Ragged, item_count: int) -> list[list[int] | None]:
    """For each set, the other items that are in every row that holds it, or None if no row does.

    Only the items of `sets` are considered. The first row that holds a set names the candidates. Later rows
    soon refute most of them, and a set that has none left costs nothing more.
    """
    line_of = _bitmap_lines(sets, item_count)
    item_of = np.append(-1, np.flatnonzero(line_of)).tolist()
    lines = rows.mapped(line_of)
    lines = lines.where(lines.values > 0)
    set_lines = list(sets.mapped(line_of).rows())
    common: list[list[int] | None] = [None] * sets.size

    for block, words in enumerate(_bitmaps_by_block(rows, line_of)):
        bitmaps = [int.from_bytes(line, "little") for line in words.astype("<u8")]
        for index, (members, candidates) in enumerate(zip(set_lines, common, strict=True)):
            if candidates == []:
                continue
            cover = _intersection(bitmaps, members)
            if not cover:
                continue
            if candidates is None:
                first_row = block * _ROWS_A_BLOCK + (cover & -cover).bit_length() - 1
                candidates = [line for line in lines.row(first_row) if line not in members]
            common[index] = [line for line in candidates if cover & bitmaps[line] == cover]
    return [None if found is None else [item_of[line] for line in found] for found in common]


def _intersection(bitmaps: Sequence[int], lines: Iterable[int]) -> int:
    cover = bitmaps[0]
    for line in lines:
        cover &= bitmaps[line]
    return cover


def _bitmap_lines(sets: Ragged, item_count: int) -> Ids:
    """For each item, the line of its bitmap. The items of `sets` count from 1, and all others have 0."""
    is_needed = np.zeros(item_count, np.bool_)
    is_needed[sets.values] = True
    return np.where(is_needed, np.cumsum(is_needed), 0).astype(np.int32)


def _bitmaps_by_block(rows: Ragged, line_of: Ids) -> Iterator[Words]:
    """For each block of rows, a matrix of bitmaps with one bit for each row.

    Line 0 has every row of the block. Line `line_of[item]` has the rows that hold the item.
    """
    line_count = int(line_of.max(initial=0)) + 1
    for block in batches(rows.size, _ROWS_A_BLOCK):
        lines = rows.view(block).mapped(line_of)
        numbers, lengths = np.arange(lines.size), lines.lengths
        words, bits = numbers // 64, np.uint64(1) << (numbers % 64).view(np.uint64)
        bitmaps = np.zeros((line_count, (lines.size + 63) // 64), np.uint64)
        # No bit of an item is set twice, so adding does what OR would, and NumPy adds far more quickly.
        cells = lines.values * np.int64(bitmaps.shape[1]) + np.repeat(words, lengths)
        np.add.at(bitmaps.ravel(), cells, np.repeat(bits, lengths))
        bitmaps[0] = 0
        np.add.at(bitmaps[0], words, bits)
        yield bitmaps


def _count_in_numpy(bitmaps: Words, sets: Ragged, counts: Counts) -> None:
    """Add to `counts` the bits that each set's `bitmaps` share, for many sets side by side.

    This stands in for `_count_by_prefixes`, whose loops over words are too slow to run uncompiled.
    """
    longest = int(sets.lengths.max(initial=1))
    for batch in batches(sets.size, 1 + _WORDS_AT_ONCE // (longest + bitmaps.shape[1])):
        table = sets.view(batch).padded()  # A short set is padded with line 0, which has every row.
        covers = bitmaps.take(table[0], axis=0)
        for lines in table[1:]:
            covers &= bitmaps.take(lines, axis=0)
        counts[batch] += np.bitwise_count(covers).sum(axis=1, dtype=np.uint16)


@kernel
def _count_by_prefixes(bitmaps: Words, sets: Ragged, counts: Counts) -> None:
    """Add to `counts` the bits that each set's `bitmaps` share, one set after another.

    The intersections for the prefixes of one set are kept, so the next set starts where the two differ.
    """
    longest = 0
    for index in range(len(counts)):
        longest = max(longest, sets.offsets[index + 1] - sets.offsets[index])
    prefix, prefix_length = np.empty(longest, np.int32), 0
    covers = np.empty((longest + 1, bitmaps.shape[1]), np.uint64)  # by the length of the prefix
    cover_sizes = np.empty(longest + 1, np.int64)
    cover_sizes[0] = _intersect(bitmaps[0], bitmaps[0], covers[0])
    for index in range(len(counts)):
        depth = 0
        for line in sets.values[sets.offsets[index] : sets.offsets[index + 1]]:
            if cover_sizes[depth] == 0:
                break
            if depth == prefix_length or prefix[depth] != line:
                prefix[depth], prefix_length = line, depth + 1
                cover_sizes[depth + 1] = _intersect(covers[depth], bitmaps[line], covers[depth + 1])
            depth += 1
        counts[index] += cover_sizes[depth]


@helper
def _intersect(first: Words, second: Words, both: Words) -> int:
    """Put the bits that two bitmaps share into `both`, and count them."""
    count = 0
    for word in range(len(both)):
        both[word] = first[word] & second[word]
        count += popcount(first[word] & second[word])
    return count
