"""Rows rewritten for a depth-first search: frequent items only, the rarest first."""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.kernels import BLOCK, filling_kernel, kernel
from kbr.runtime.threads import batches, run_tasks

END = -1  # closes each row

_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT = 1 << 18, 32


class Occurrences(NamedTuple):
    """An item's *rank* is its place among the frequent items, by rising count."""

    items: Ids  # of each rank
    ranks: Ids  # every row's ranks, ascending, with END after each row
    offsets: Counts  # rank `r` occurs at `places[offsets[r] : offsets[r + 1]]`
    places: Counts  # in `ranks`, in the order of the rows
    lengths: Ids  # for each place, the ranks after it in its row, and END
    room: int  # the most that one rank's lengths add up to

    @classmethod
    def of(cls, rows: Ragged, item_counts: Counts, min_count: int) -> "Occurrences":
        frequent = np.flatnonzero(item_counts >= min_count)
        items = frequent[np.argsort(item_counts[frequent], kind="stable")].astype(np.int32)
        rank_of = np.full(len(item_counts), -1, np.int32)
        rank_of[items] = np.arange(len(items))
        offsets = offsets_of(item_counts[items])

        # Blocks of rows are arranged side by side, each within the cache. Each needs a count for every rank.
        size = max(_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT * len(items))
        blocks = batches(rows.size, 1 + rows.size // (1 + len(rows.values) // size))
        counts = np.zeros((len(blocks), len(items) + 1), np.int64)  # the last column is for the rare items
        tally, arrange = _tally.sized(len(rows.values)), _arrange.sized(2 * len(rows.values))

        def tally_block(block: int) -> None:
            tally(
                rows.values[slice(*rows.offsets[[blocks[block].start, blocks[block].stop]])],
                rank_of,
                counts[block],
            )

        run_tasks(tally_block, range(len(blocks)), "Arranging rows")
        counts = counts[:, :-1]
        cursors = offsets[:-1] + np.cumsum(counts, axis=0) - counts
        starts = offsets_of(counts.sum(axis=1))
        ranks = np.empty(offsets[-1] + rows.size + BLOCK, np.int32)
        data = cls(items, ranks, offsets, np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int32), 0)

        def arrange_block(block: int) -> Counts:
            first, last = blocks[block].start, blocks[block].stop
            some = Ragged(rows.offsets[first : last + 1], rows.values)
            return arrange(some, rank_of, np.ascontiguousarray(cursors[block]), starts[block] + first, data)

        totals = np.sum(run_tasks(arrange_block, range(len(blocks)), "Arranging rows"), axis=0)
        return data._replace(room=int(totals.max(initial=0)))


@filling_kernel
def _tally(items: Ids, rank_of: Ids, counts: Counts) -> None:
    for item in items:
        counts[rank_of[np.uint32(item)]] += 1


@kernel
def _arrange(rows: Ragged, rank_of: Ids, starts: Counts, filled: int, data: Occurrences) -> Counts:
    """Deal the rows out to their ranks, then the ranks back to their rows, which sorts every row.

    They go to `data.ranks` from `filled` on, and to `data.places` from `starts` on. Returns what each rank's
    lengths add up to.
    """
    ranks, places, lengths = data.ranks, data.places, data.lengths
    row_count, cursors, totals = len(rows.offsets) - 1, starts.copy(), np.zeros(len(starts), np.int64)
    spans = np.empty((row_count, 2), np.int64)  # of what is still to fill in each row
    for row in range(row_count):
        spans[row, 0] = filled
        for entry in range(np.uint64(rows.offsets[row]), np.uint64(rows.offsets[row + 1])):
            rank = rank_of[np.uint32(rows.values[entry])]
            if rank >= 0:
                places[np.uint64(cursors[rank])] = row
                cursors[rank] += 1
                filled += 1
        spans[row, 1], ranks[filled] = filled, END
        filled += 1
    for rank in range(len(starts)):
        total = 0
        for entry in range(np.uint64(starts[rank]), np.uint64(cursors[rank])):
            holder = np.uint64(places[entry])
            place, end = spans[holder, 0], spans[holder, 1]
            ranks[np.uint64(place)], places[entry], lengths[entry] = rank, place, end - place
            spans[holder, 0] = place + 1
            total += end - place
        totals[rank] = total
    return totals
