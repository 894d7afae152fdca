"""Rows rewritten for a depth-first search: frequent items only, the rarest first."""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import BLOCK
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import batches, run_tasks

END = -1  # closes each row

_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT = 1 << 18, 16
_LEAST_ROWS_TO_MERGE, _ROWS_FOR_ONE = 2048, 8  # weighing a row costs several times what counting it does
_MOST_DISTINCT_IN_A_SAMPLE = 0.5


class Weights(NamedTuple):
    """How many rows of the data each row stands for, as terms that weigh a bit set of one rank's rows.

    A term adds `popcount(bits[word] & mask) << shift`. Where each row stands for itself there are none.
    """

    offsets: Counts  # of each rank's terms
    words: Words
    masks: Words
    shifts: Counts

    @classmethod
    def of(cls, holders: Ragged, weights: Counts) -> "Weights":
        """`holders` has the rows of each rank. With the heavier rows first, few words need many terms."""
        shifts = np.arange(int(weights.max(initial=0)).bit_length())[:, None]
        planes = np.zeros((holders.size, len(shifts), 64 * (len(weights) // 64 + 1)), np.bool_)
        for rank in range(holders.size):
            own = weights[holders.row(rank)]
            planes[rank, :, : len(own)] = own >> shifts & 1
        masks = np.packbits(planes, axis=2, bitorder="little").view("<u8")
        ranks, shifts, words = map(np.ascontiguousarray, np.nonzero(masks))
        offsets = offsets_of(np.bincount(ranks, minlength=holders.size))
        return cls(offsets, words.astype(np.uint64), masks[ranks, shifts, words], shifts)

    @classmethod
    def none(cls, rank_count: int) -> "Weights":
        no_words = np.zeros(0, np.uint64)
        return cls(np.zeros(rank_count + 1, np.int64), no_words, no_words, np.zeros(0, np.int64))


class Occurrences(NamedTuple):
    """An item's *rank* is its place among the frequent items, by rising count.

    A rank's *suffix* in a row is what follows it. A *wide* one takes in the rank and all the dense ranks too.
    """

    items: Ids  # of each rank
    counts: Counts  # of each rank, in the data
    weights: Weights
    ranks: Ids  # every row's ranks, ascending, with END after each row
    offsets: Counts  # rank `r` occurs at `places[offsets[r] : offsets[r + 1]]`
    places: Counts  # in `ranks`, just before each suffix, in the order of the rows
    lengths: Ids  # of each suffix, with END
    sketches: Words  # if suffixes are wide: at each sparse rank in `ranks`, a bit for each of its row so far
    room: int  # the most that one rank's lengths add up to
    most_rows: int  # that one rank has

    @classmethod
    def of(cls, rows: Ragged, item_counts: Counts, min_count: int, dense_count: float = 0) -> "Occurrences":
        """With `dense_count`, suffixes are wide, and an item in so many rows is dense."""
        frequent = np.flatnonzero(item_counts >= min_count)
        items = frequent[np.argsort(item_counts[frequent], kind="stable")].astype(np.int32)
        rank_of = np.full(len(item_counts), -1, np.int32)
        rank_of[items] = np.arange(len(items))
        rows, weights = _merged(rows, items) or (rows, Weights.none(len(items)))
        is_weighted = len(weights.masks) > 0  # only a bit set can be weighed, so all are dense
        dense = 0 if is_weighted else int(np.searchsorted(item_counts[items], dense_count))

        # Blocks of rows are arranged side by side, each within the cache. Each needs a count for every item.
        size = max(_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT * len(item_counts))
        blocks = batches(rows.size, 1 + rows.size // (1 + len(rows.values) // size))
        arrange = _arrange.sized(2 * len(rows.values))

        def tally(block: slice) -> Counts:
            return np.bincount(rows.values[rows.entries_of(block)], minlength=len(item_counts))[items]

        counts = np.array(run_tasks(tally, blocks, "Arranging rows"))
        offsets = offsets_of(counts.sum(axis=0))
        cursors = offsets[:-1] + np.cumsum(counts, axis=0) - counts
        starts = offsets_of(counts.sum(axis=1))
        ranks = np.empty(offsets[-1] + rows.size + BLOCK, np.int32)
        places, lengths = np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int32)
        most_rows = int(np.diff(offsets).max(initial=0))
        sketches = np.zeros(len(ranks) if dense_count else 0, np.uint64)
        data = cls(
            items, item_counts[items], weights, ranks, offsets, places, lengths, sketches, 0, most_rows
        )

        def arrange_block(block: int) -> Counts:
            first, last = blocks[block].start, blocks[block].stop
            some = Ragged(rows.offsets[first : last + 1], rows.values)
            return arrange(
                some, rank_of, dense, np.ascontiguousarray(cursors[block]), starts[block] + first, data
            )

        totals = np.sum(run_tasks(arrange_block, range(len(blocks)), "Arranging rows"), axis=0)
        return data._replace(room=int(totals.max(initial=0)))


def _merged(rows: Ragged, items: Ids) -> tuple[Ragged, Weights] | None:
    """One row for all that hold the same `items`, if those fit a word and that leaves far fewer rows."""
    if not 0 < len(items) <= 64 or rows.size < _LEAST_ROWS_TO_MERGE:
        return None
    bits = np.uint64(1) << np.arange(len(items), dtype=np.uint64)
    bit_of = np.zeros(int(rows.values.max()) + 1, np.uint64)
    bit_of[items] = bits

    def masks_of(some: Ragged) -> Words:
        return some.sums(bit_of.take(some.values))

    sample = masks_of(rows.take(slice(None, None, rows.size // _LEAST_ROWS_TO_MERGE)))
    if len(np.unique(sample, return_counts=True)[0]) > len(sample) * _MOST_DISTINCT_IN_A_SAMPLE:
        return None
    masks = np.concatenate(rows.by_blocks(lambda block: masks_of(rows.view(block)), "Arranging rows"))
    masks, weights = np.unique(masks, return_counts=True)
    if len(masks) * _ROWS_FOR_ONE > rows.size:
        return None
    order = np.argsort(-weights, kind="stable")
    owners, ranks = np.nonzero(masks[order, None] & bits)
    merged = Ragged.grouped(owners, ranks, len(masks))
    return merged.mapped(items), Weights.of(merged.transposed(len(items)), weights[order])


@kernel
def _arrange(
    rows: Ragged, rank_of: Ids, dense: int, starts: Counts, filled: int, data: Occurrences
) -> Counts:
    """Deal the rows out to their ranks, then the ranks back to their rows, which sorts every row.

    They go to `data.ranks` from `filled` on, and to `data.places` from `starts` on. Returns what each rank's
    lengths add up to.
    """
    ranks, places, lengths, sketches = data.ranks, data.places, data.lengths, data.sketches
    row_count, cursors, totals = len(rows.offsets) - 1, starts.copy(), np.zeros(len(starts), np.int64)
    spans = np.empty(
        (row_count, 3), np.int64
    )  # of each row: the next place, the end, and the last sparse place
    for row in range(row_count):
        spans[row, 0], spans[row, 2] = filled, filled - 1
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
            ranks[np.uint64(place)], spans[holder, 0] = rank, place + 1
            if len(sketches):
                before = spans[holder, 2]
                if rank < dense:
                    sketches[np.uint64(place)], spans[holder, 2] = sketches[before] | sketch_of(rank), place
                place = before
            places[entry], lengths[entry] = place, end - place
            total += end - place
        totals[rank] = total
    return totals


@helper
def sketch_of(rank: int) -> np.uint64:
    return np.uint64(1) << np.uint64(rank & 63)
