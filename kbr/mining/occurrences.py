"""Rows rewritten for a depth-first search: frequent items only, the rarest first.

An item's *rank* is its place among the frequent items, by rising count. The commonest ranks are *dense*: each
row has a bit for each. A row lists the others, the *sparse* ones, so that memory follows the cells.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.mining.primitives import set_bit
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import BLOCK, unsigned
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import batches, run_tasks

END = -1  # closes each row

_LABEL = "Arranging rows"
# For 64 ranks to be dense, the mean of their ones: in a row, and in the rows of a rank that is no commoner.
_LEAST_ONES_IN_A_WORD, _LEAST_ONES_IN_A_PROJECTION = 1, 40
_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT = 1 << 16, 16
_LEAST_ROWS_TO_MERGE, _ROWS_FOR_ONE = 2048, 8  # weighing a row costs several times what counting it does
_MOST_DISTINCT_IN_A_SAMPLE = 0.5


class Weights(NamedTuple):
    """How many rows of the data each row stands for, as terms that weigh a bit set of one rank's rows.

    A term adds `popcount(bits[word] & mask) << shift`. Where each row stands for itself there are none.
    """

    offsets: Counts  # of each rank's terms
    terms: Words  # a line for each: the word, the mask and the shift

    @classmethod
    def of(cls, holders: Ragged, weights: Counts) -> "Weights":
        """`holders` has the rows of each rank. With the heavier rows first, few words need many terms."""
        shifts = np.arange(int(weights.max(initial=0)).bit_length())[:, None]
        planes = np.zeros((holders.size, len(shifts), 64 * (len(weights) // 64 + 1)), np.bool_)
        for rank in range(holders.size):
            own = weights[holders.row(rank)]
            planes[rank, :, : len(own)] = own >> shifts & 1
        masks = np.packbits(planes, axis=2, bitorder="little").view("<u8")
        ranks, shifts, words = np.nonzero(masks)
        terms = np.column_stack(
            [words.astype(np.uint64), masks[ranks, shifts, words], shifts.astype(np.uint64)]
        )
        return cls(offsets_of(np.bincount(ranks, minlength=holders.size)), terms)

    @classmethod
    def none(cls, rank_count: int) -> "Weights":
        return cls(np.zeros(rank_count + 1, np.int64), np.zeros((0, 3), np.uint64))


class Occurrences(NamedTuple):
    """A rank *occurs* once in each row that holds it. A sparse one's *suffix* is the sparse ranks after it.

    A *sketch* of some sparse ranks is the OR of their `sketch_of`. They are kept only if asked for.
    """

    items: Ids  # of each rank
    weights: Weights
    offsets: Counts  # of each rank's occurrences
    holders: Ids  # the row of each occurrence, ascending within a rank
    first_dense: int
    masks: Words  # for each row, the words of its dense ranks
    ranks: Ids  # every row's sparse ranks, ascending, with END after each row
    ends: Counts  # where each row's END is
    row_sketches: Words
    places: Counts  # of each sparse occurrence, in `ranks`
    lengths: Ids  # of its suffix, with END
    sketches: Words  # of the ranks before it
    room: int  # the most that one rank's lengths add up to
    most_rows: int  # that one rank has

    @classmethod
    def of(cls, rows: Ragged, item_counts: Counts, min_count: int, sketched: bool = False) -> "Occurrences":
        frequent = np.flatnonzero(item_counts >= min_count)
        items = frequent[np.argsort(item_counts[frequent], kind="stable")].astype(np.int32)
        rank_of = np.full(len(item_counts), -1, np.int32)
        rank_of[items] = np.arange(len(items))
        rows, weights = _merged(rows, items) or (rows, Weights.none(len(items)))
        is_weighted = len(weights.terms) > 0  # only a bit set can be weighed
        first_dense = 0 if is_weighted else _first_dense(item_counts[items], rows.size)

        # Blocks of rows are arranged side by side, each within the cache. Each needs a count for every item.
        size = max(_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT * len(item_counts))
        blocks = batches(rows.size, 1 + rows.size // (1 + len(rows.values) // size))
        counts = np.array(
            run_tasks(lambda block: rows.view(block).value_counts(len(item_counts))[items], blocks, _LABEL)
        )
        offsets = offsets_of(counts.sum(axis=0))
        cursors = offsets[:-1] + np.cumsum(counts, axis=0) - counts
        starts, sparse = offsets_of(counts[:, :first_dense].sum(axis=1)), offsets[first_dense]
        data = cls(
            items,
            weights,
            offsets,
            holders=np.empty(offsets[-1], np.int32),
            first_dense=first_dense,
            masks=np.zeros((rows.size, (len(items) - first_dense + 63) >> 6), np.uint64),
            ranks=np.empty(sparse + rows.size + BLOCK, np.int32),
            ends=np.empty(rows.size, np.int64),
            row_sketches=np.zeros(rows.size if sketched else 0, np.uint64),
            places=np.empty(sparse, np.int64),
            lengths=np.empty(sparse, np.int32),
            sketches=np.empty(sparse if sketched else 0, np.uint64),
            room=0,
            most_rows=int(np.diff(offsets).max(initial=0)),
        )
        arrange = _arrange.sized(2 * len(rows.values))

        def arrange_block(block: int) -> Counts:
            first, last = blocks[block].start, blocks[block].stop
            own_cursors = np.ascontiguousarray(cursors[block])
            return arrange(rows, first, last, rank_of, own_cursors, starts[block] + first, data)

        totals = np.sum(run_tasks(arrange_block, range(len(blocks)), _LABEL), axis=0)
        return data._replace(room=int(totals.max(initial=0)))


def _first_dense(counts: Counts, rows: int) -> int:
    """Ranks are dense a word at a time, from the commonest down."""
    ends, totals = np.arange(len(counts), 0, -64), offsets_of(counts)
    starts = np.maximum(ends - 64, 0)
    ones = 64 * (totals[ends] - totals[starts]) / (ends - starts) / max(1, rows)
    is_dense = (ones >= _LEAST_ONES_IN_A_WORD) & (ones * totals[ends] / ends >= _LEAST_ONES_IN_A_PROJECTION)
    return int(starts[is_dense].min(initial=len(counts)))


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
    masks = np.concatenate(rows.by_blocks(lambda block: masks_of(rows.view(block)), _LABEL))
    masks, weights = np.unique(masks, return_counts=True)
    if len(masks) * _ROWS_FOR_ONE > rows.size:
        return None
    order = np.argsort(-weights, kind="stable")
    owners, ranks = np.nonzero(masks[order, None] & bits)
    merged = Ragged.grouped(owners, ranks, len(masks))
    return merged.mapped(items), Weights.of(merged.transposed(len(items)), weights[order])


@kernel
def _arrange(
    rows: Ragged, first: int, last: int, rank_of: Ids, starts: Counts, filled: int, data: Occurrences
) -> Counts:
    """Deal some rows out to their ranks, then the sparse ranks back to their rows, which sorts every row.

    They go to `data.holders` from `starts` on, and to `data.ranks` from `filled` on. Returns what each sparse
    rank's lengths add up to.
    """
    cursors, places = starts.copy(), np.empty(last - first, np.int64)
    for row in range(first, last):
        places[row - first], mask = filled, data.masks[row]
        for entry in range(unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])):
            rank = rank_of[unsigned(rows.values[entry])]
            if rank >= 0:
                data.holders[unsigned(cursors[rank])] = row
                cursors[rank] += 1
                if rank < data.first_dense:
                    filled += 1
                else:
                    set_bit(mask, rank - data.first_dense)
        data.ends[row], data.ranks[filled] = filled, END
        filled += 1
    totals = np.zeros(data.first_dense, np.int64)
    for rank in range(data.first_dense):
        total = 0
        for occurrence in range(unsigned(starts[rank]), unsigned(cursors[rank])):
            holder = np.uint64(data.holders[occurrence])
            place, end = places[holder - np.uint64(first)], data.ends[holder]
            data.ranks[unsigned(place)], places[holder - np.uint64(first)] = rank, place + 1
            data.places[occurrence], data.lengths[occurrence] = place, end - place
            total += end - place
            if len(data.sketches):
                data.sketches[occurrence] = data.row_sketches[holder]
                data.row_sketches[holder] |= sketch_of(rank)
        totals[rank] = total
    return totals


@helper
def sketch_of(rank: int) -> np.uint64:
    return np.uint64(1) << np.uint64(rank & 63)
