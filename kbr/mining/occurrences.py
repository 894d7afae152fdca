"""Rows rewritten for a depth-first search: frequent items only, the rarest first."""

from typing import NamedTuple

import numpy as np

from kbr.model.arrays import Counts, Ids
from kbr.model.kernels import BLOCK, kernel
from kbr.model.ragged import Ragged, offsets_of

END = -1  # closes each row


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
        ranks, places, lengths, room = _arrange.sized(2 * len(rows.values))(rows, rank_of, offsets)
        return cls(items, ranks, offsets, places, lengths, int(room))


@kernel
def _arrange(rows: Ragged, rank_of: Ids, offsets: Counts) -> tuple[Ids, Counts, Ids, int]:
    """Deal the rows out to their ranks, then the ranks back to their rows, which sorts every row."""
    row_count = len(rows.offsets) - 1
    places, lengths, cursors = (
        np.empty(offsets[-1], np.int64),
        np.empty(offsets[-1], np.int32),
        offsets.copy(),
    )
    ranks = np.empty(offsets[-1] + row_count + BLOCK, np.int32)
    spans = np.empty((row_count, 2), np.int64)  # of what is still to fill in each row
    filled = room = 0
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
    for rank in range(len(offsets) - 1):
        total = 0
        for entry in range(np.uint64(offsets[rank]), np.uint64(offsets[rank + 1])):
            holder = np.uint64(places[entry])
            place, end = spans[holder, 0], spans[holder, 1]
            ranks[np.uint64(place)], places[entry], lengths[entry] = rank, place, end - place
            spans[holder, 0] = place + 1
            total += end - place
        room = max(room, total)
    return ranks, places, lengths, room
