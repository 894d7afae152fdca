"""Rows rewritten for a depth-first search: frequent items only, the rarest first."""

from typing import NamedTuple

import numpy as np

from kbr.model.arrays import Counts, Ids
from kbr.model.kernels import kernel
from kbr.model.ragged import Ragged, offsets_of

END = -1  # closes each row


class Occurrences(NamedTuple):
    """An item's *rank* is its place among the frequent items, by rising count."""

    items: Ids  # of each rank
    ranks: Ids  # every row's ranks, ascending, with END after each row
    offsets: Counts  # rank `r` occurs at `places[offsets[r] : offsets[r + 1]]`
    places: Counts  # in `ranks`, in the order of the rows

    @classmethod
    def of(cls, rows: Ragged, item_counts: Counts, min_count: int) -> "Occurrences":
        frequent = np.flatnonzero(item_counts >= min_count)
        items = frequent[np.argsort(item_counts[frequent], kind="stable")].astype(np.int32)
        rank_of = np.full(len(item_counts), -1, np.int32)
        rank_of[items] = np.arange(len(items))
        offsets = offsets_of(item_counts[items])
        ranks, places = _arrange.sized(2 * len(rows.values))(rows, rank_of, offsets)
        return cls(items, ranks, offsets, places)


@kernel
def _arrange(rows: Ragged, rank_of: Ids, offsets: Counts) -> tuple[Ids, Counts]:
    """Deal the rows out to their ranks, then the ranks back to their rows, which sorts every row."""
    row_count = len(rows.offsets) - 1
    places, cursors = np.empty(offsets[-1], np.int64), offsets.copy()
    ranks, next_place = np.empty(offsets[-1] + row_count, np.int32), np.empty(row_count, np.int64)
    filled = 0
    for row in range(row_count):
        next_place[row] = filled
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            rank = rank_of[rows.values[entry]]
            if rank >= 0:
                places[cursors[rank]] = row
                cursors[rank] += 1
                filled += 1
        ranks[filled] = END
        filled += 1
    for rank in range(len(offsets) - 1):
        for entry in range(offsets[rank], offsets[rank + 1]):
            row = places[entry]
            ranks[next_place[row]] = rank
            places[entry] = next_place[row]
            next_place[row] += 1
    return ranks, places
