"""The rows, arranged once for Eclat and LCM: only the frequent items, the rarest first, with their tidlists.

These words have one meaning in the modules of both searches:

- The *rank* of a frequent item is its place among the frequent items, by rising count.
- A *tid* is the number of a row, and the *tidlist* of a rank lists the rows that hold it. Each element of a
  tidlist is an *occurrence*.
- The commonest ranks are *dense*: every row has a bit for each of them, in its *mask*.
- The other ranks are *sparse*: a row lists those that it holds, so that memory follows the size of the data.
- The *suffix* of an occurrence of a sparse rank is the sparse ranks after it in its row.
- The *signature* of some sparse ranks is one word with the bit `rank % 64` set for each. Rows whose
  signatures share no bit share no rank.

Holding a row partly as bits and partly as a list follows LCM version 3 (Uno, Kiyomi and Arimura, 2005).
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.mining.primitives import set_bit
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import BLOCK, unsigned
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import batches, run_tasks, shares

END = -1  # It follows the sparse ranks of each row.

_LABEL = "Arranging rows"

# Arranging an entry takes 2 steps. It counts for more since the search that follows starts Numba anyway.
_STEPS_AN_ENTRY = 20

# For 64 ranks to be dense, their bits must hold this many ones on average: in one row, and in all the rows
# of one rank that is no commoner than they are.
_LEAST_ONES_IN_A_WORD, _LEAST_ONES_IN_A_PROJECTION = 1, 40

# A block of rows fits in the processor's cache, yet has enough entries to be worth a count for every item.
_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT = 1 << 16, 16

# Weighing a row costs several times as much as counting it, so equal rows are merged only if they are many.
_LEAST_ROWS_TO_MERGE, _ROWS_FOR_ONE = 2048, 8
_MOST_DISTINCT_IN_A_SAMPLE = 0.5


class RowWeights(NamedTuple):
    """How many rows of the data each merged row stands for, in a form that can weigh a bitmap of rows.

    The weights are split into their binary digits. The weight of a bitmap over one rank's rows is then the
    sum of `popcount(bitmap[word] & mask) << shift` over that rank's terms. Unmerged rows have no terms.
    """

    offsets: Counts  # of each rank's terms
    terms: Words  # a line for each term: the word, the mask and the shift

    @classmethod
    def of(cls, tidlists: Ragged, weights: Counts) -> "RowWeights":
        """The terms for each rank's tidlist. They are fewest if the heavier rows come first."""
        shifts = np.arange(int(weights.max(initial=0)).bit_length())[:, None]
        digits = np.zeros((tidlists.size, len(shifts), 64 * (len(weights) // 64 + 1)), np.bool_)
        for rank in range(tidlists.size):
            weights_of_rank = weights[tidlists.row(rank)]
            digits[rank, :, : len(weights_of_rank)] = weights_of_rank >> shifts & 1
        masks = np.packbits(digits, axis=2, bitorder="little").view("<u8")
        ranks, shifts, words = np.nonzero(masks)
        terms = np.column_stack(
            [words.astype(np.uint64), masks[ranks, shifts, words], shifts.astype(np.uint64)]
        )
        return cls(offsets_of(np.bincount(ranks, minlength=tidlists.size)), terms)

    @classmethod
    def none(cls, rank_count: int) -> "RowWeights":
        """The weights of rows that each stand for themselves."""
        return cls(np.zeros(rank_count + 1, np.int64), np.zeros((0, 3), np.uint64))


class Occurrences(NamedTuple):
    """The frequent items of the data, both by rank and by row."""

    items: Ids  # of each rank
    weights: RowWeights
    offsets: Counts  # where each rank's tidlist starts in `tids`
    tids: Ids  # the row of each occurrence
    first_dense: int  # the first dense rank
    masks: Words  # a line for each row, with a bit for each dense rank
    ranks: Ids  # the sparse ranks of every row, ascending, with END after each row
    row_ends: Counts  # where each row's END is in `ranks`
    row_signatures: Words  # of each row's sparse ranks
    places: Counts  # where each sparse occurrence is in `ranks`
    suffix_lengths: Ids  # of each sparse occurrence, counting the END
    prefix_signatures: Words  # for each sparse occurrence, of the ranks before it in its row
    most_suffix_entries: int  # the most that the suffix lengths of one rank add up to
    longest_tidlist: int

    @classmethod
    def of(
        cls, rows: Ragged, item_counts: Counts, min_count: int, with_signatures: bool = False
    ) -> "Occurrences":
        """Arrange `rows`, in blocks on every core. Only LCM needs the signatures."""
        frequent = np.flatnonzero(item_counts >= min_count)
        items = frequent[np.argsort(item_counts[frequent], kind="stable")].astype(np.int32)
        rank_of = np.full(len(item_counts), -1, np.int32)
        rank_of[items] = np.arange(len(items))
        merged = _merge_equal_rows(rows, items, len(item_counts))
        rows, weights = merged or (rows, RowWeights.none(len(items)))
        is_weighted = len(weights.terms) > 0  # Only a bitmap can be weighed, so every rank is then dense.
        first_dense = 0 if is_weighted else _first_dense(item_counts[items], rows.size)

        # Counting each block first tells it where to write, in the tidlists and in the sparse ranks.
        block_count = 1 + len(rows.values) // max(_ENTRIES_A_BLOCK, _ENTRIES_A_COUNT * len(item_counts))
        blocks = batches(rows.size, 1 + rows.size // block_count)
        block_counts = np.array(
            run_tasks(lambda block: rows.view(block).value_counts(len(item_counts))[items], blocks, _LABEL)
        )
        offsets = offsets_of(block_counts.sum(axis=0))
        tid_starts = offsets[:-1] + np.cumsum(block_counts, axis=0) - block_counts
        sparse_before = offsets_of(block_counts[:, :first_dense].sum(axis=1))
        sparse_count = offsets[first_dense]
        data = cls(
            items,
            weights,
            offsets,
            tids=np.empty(offsets[-1], np.int32),
            first_dense=first_dense,
            masks=np.zeros((rows.size, (len(items) - first_dense + 63) // 64), np.uint64),
            ranks=np.empty(sparse_count + rows.size + BLOCK, np.int32),
            row_ends=np.empty(rows.size, np.int64),
            row_signatures=np.zeros(rows.size if with_signatures else 0, np.uint64),
            places=np.empty(sparse_count, np.int64),
            suffix_lengths=np.empty(sparse_count, np.int32),
            prefix_signatures=np.empty(sparse_count if with_signatures else 0, np.uint64),
            most_suffix_entries=0,
            longest_tidlist=int(np.diff(offsets).max(initial=0)),
        )
        arrange = _arrange.sized(_STEPS_AN_ENTRY * len(rows.values))

        def arrange_block(block: int) -> Counts:
            first, last = blocks[block].start, blocks[block].stop
            starts = np.ascontiguousarray(tid_starts[block])
            return arrange(rows, first, last, rank_of, starts, sparse_before[block] + first, data)

        suffix_entries = np.sum(run_tasks(arrange_block, range(len(blocks)), _LABEL), axis=0)
        return data._replace(most_suffix_entries=int(suffix_entries.max(initial=0)))


def _first_dense(counts: Counts, rows: int) -> int:
    """The first rank that is worth a bit in every row, given the count of each rank.

    Ranks become dense 64 at a time, from the commonest down.
    """
    ends = np.arange(len(counts), 0, -64)
    starts, totals = np.maximum(ends - 64, 0), offsets_of(counts)
    ones_in_a_word = 64 * (totals[ends] - totals[starts]) / (ends - starts) / max(1, rows)
    ones_in_a_projection = ones_in_a_word * totals[ends] / ends
    is_dense = (ones_in_a_word >= _LEAST_ONES_IN_A_WORD) & (
        ones_in_a_projection >= _LEAST_ONES_IN_A_PROJECTION
    )
    return int(starts[is_dense].min(initial=len(counts)))


def _merge_equal_rows(rows: Ragged, items: Ids, item_count: int) -> tuple[Ragged, RowWeights] | None:
    """Merge the rows that hold the same `items` into one weighted row, which is LCM's database reduction.

    Returns None unless the items fit in one word and merging leaves far fewer rows.
    """
    if not 0 < len(items) <= 64 or rows.size < _LEAST_ROWS_TO_MERGE:
        return None
    bits = np.uint64(1) << np.arange(len(items), dtype=np.uint64)
    bit_of = np.zeros(item_count, np.uint64)
    bit_of[items] = bits
    sample = _masks_of(rows.take(slice(None, None, rows.size // _LEAST_ROWS_TO_MERGE)), bit_of)
    if len(np.unique(sample, return_counts=True)[0]) > len(sample) * _MOST_DISTINCT_IN_A_SAMPLE:
        return None
    masks, weights = np.unique(_masks_of(rows, bit_of), return_counts=True)
    if len(masks) * _ROWS_FOR_ONE > rows.size:
        return None
    heaviest_first = np.argsort(-weights, kind="stable")
    tids, ranks = np.nonzero(masks[heaviest_first, None] & bits)
    merged = Ragged.grouped(tids, ranks, len(masks))
    return merged.mapped(items), RowWeights.of(merged.transposed(len(items)), weights[heaviest_first])


def _masks_of(rows: Ragged, bit_of: Words) -> Words:
    """For each row, one word with the bits of all its items."""
    masks, fill = np.empty(rows.size, np.uint64), _fill_masks.sized(len(rows.values))
    parts = shares(rows.size, len(rows.values), per_thread=1)
    run_tasks(lambda part: fill(rows.view(part), bit_of, masks[part]), parts, _LABEL)
    return masks


@kernel
def _fill_masks(rows: Ragged, bit_of: Words, masks: Words) -> None:
    """Set the mask of each row to the OR of its items' bits."""
    for row in range(len(masks)):
        mask = np.uint64(0)
        for entry in range(unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])):
            mask |= bit_of[unsigned(rows.values[entry])]
        masks[row] = mask


@kernel
def _arrange(
    rows: Ragged, first: int, last: int, rank_of: Ids, tid_starts: Counts, filled: int, data: Occurrences
) -> Counts:
    """Fill `data` for the rows from `first` up to `last`, and return each sparse rank's total suffix length.

    Their part of each tidlist begins at `tid_starts`, and their part of `data.ranks` at `filled`.
    """
    tid_ends, row_cursors = tid_starts.copy(), np.empty(last - first, np.int64)
    _fill_tidlists(rows, first, rank_of, filled, data, tid_ends, row_cursors)
    suffix_entries = np.zeros(data.first_dense, np.int64)
    for rank in range(data.first_dense):
        suffix_entries[rank] = _append_rank(rank, tid_starts[rank], tid_ends[rank], first, data, row_cursors)
    return suffix_entries


@helper
def _fill_tidlists(
    rows: Ragged,
    first: int,
    rank_of: Ids,
    filled: int,
    data: Occurrences,
    tid_ends: Counts,
    row_cursors: Counts,
) -> None:
    """Add a block of rows to the tidlists and the masks, and leave room for each row's sparse ranks.

    This moves `tid_ends` on, and sets `row_cursors` to where each row's room begins.
    """
    for row in range(first, first + len(row_cursors)):
        row_cursors[row - first], mask = filled, data.masks[row]
        for entry in range(unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])):
            rank = rank_of[unsigned(rows.values[entry])]
            if rank < 0:
                continue
            data.tids[unsigned(tid_ends[unsigned(rank)])] = row
            tid_ends[unsigned(rank)] += 1
            if rank < data.first_dense:
                filled += 1
            else:
                set_bit(mask, rank - data.first_dense)
        data.row_ends[row], data.ranks[filled] = filled, END
        filled += 1


@helper
def _append_rank(rank: int, start: int, end: int, first: int, data: Occurrences, row_cursors: Counts) -> int:
    """Append a sparse rank to the rows of its occurrences from `start` up to `end`.

    Done for one rank after another, this sorts every row. Returns the total length of those suffixes.
    """
    total = 0
    for occurrence in range(unsigned(start), unsigned(end)):
        tid = np.uint64(data.tids[occurrence])
        place = row_cursors[tid - np.uint64(first)]
        row_cursors[tid - np.uint64(first)] = place + 1
        suffix_length = data.row_ends[tid] - place
        data.ranks[unsigned(place)] = rank
        data.places[occurrence], data.suffix_lengths[occurrence] = place, suffix_length
        total += suffix_length
        if len(data.prefix_signatures):
            data.prefix_signatures[occurrence] = data.row_signatures[tid]
            data.row_signatures[tid] |= signature_of(rank)
    return total


@helper
def signature_of(rank: int) -> np.uint64:
    return np.uint64(1) << np.uint64(rank & 63)
