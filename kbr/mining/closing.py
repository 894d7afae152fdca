"""The closure of LCM's current set: the other ranks that all its rows hold.

A later rank that is in all the rows shows itself when the set's children are counted. This module looks at
the earlier ranks, which the search never adds. Those with a slot have a bitmap to compare with the set's
cover. The *unslotted* ranks, which are the sparse ones before the projection's own, are looked up in the
rows themselves, once the rows' signatures show that one may be in all.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.occurrences import END, signature_of
from kbr.mining.projection import Projection, Suffixes, count_with
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import highest_bit, lowest_bit, unsigned, wide
from kbr.runtime.kernels import helper


class ProjectedRows(NamedTuple):
    """The way from the rows of a projection back to what `Occurrences` has of them."""

    tids: Ids  # of each row
    keys: Ids  # for each row, its index into the next two arrays
    unslotted_ends: Counts  # where a row's unslotted ranks end in `ranks`
    unslotted_signatures: Words
    tally: Ids  # scratch for each rank; all zero between uses
    # These are the fields of `Occurrences`.
    masks: Words
    first_dense: int
    ranks: Ids
    row_ends: Counts


class PathClosure(NamedTuple):
    """The closure of the set on the search's path. The search keeps its length."""

    members: Ids  # its ranks, in the order in which they joined
    settled: Words  # a bit for each rank that needs no test: the members, and the dense ranks without a slot
    shift: int  # from a rank to its bit in `settled`, chosen so that the dense ranks start a word
    hints: Ids  # for each slot, the word in which its bitmap last lacked a row of a cover

    @classmethod
    def of(cls, size: int, first_dense: int) -> "PathClosure":
        members, hints = np.zeros((2, size), np.int32)
        return cls(members, np.zeros(size // 64 + 3, np.uint64), -first_dense % 64, hints)


@helper
def begin_closure(closure: PathClosure, projection: Projection, first_dense: int) -> None:
    """Make a closure that has no members ready for a new projection."""
    for word in range((first_dense + closure.shift) >> 6, len(closure.settled)):
        closure.settled[word] = ~np.uint64(0)
    for slot in range(1, projection.slot_count):
        closure.hints[slot] = 0
        if slot >= projection.first_dense_slot:
            _toggle_settled(closure, wide(projection.ranks[slot]))


@helper
def add_member(closure: PathClosure, rank: int, length: int) -> int:
    """Add a rank to a closure of `length` members, and return the new length."""
    closure.members[length] = rank
    _toggle_settled(closure, rank)
    return length + 1


@helper
def drop_members(closure: PathClosure, length: int, kept: int) -> int:
    """Cut a closure of `length` members back to its first `kept`, and return the new length."""
    while length > kept:
        length -= 1
        _toggle_settled(closure, wide(closure.members[length]))
    return length


@helper
def _toggle_settled(closure: PathClosure, rank: int) -> None:
    bit = np.uint64(rank + closure.shift)
    closure.settled[bit >> np.uint64(6)] ^= np.uint64(1) << (bit & np.uint64(63))


@helper
def _is_settled(closure: PathClosure, rank: int) -> bool:
    bit = np.uint64(rank + closure.shift)
    return bool(closure.settled[bit >> np.uint64(6)] >> (bit & np.uint64(63)) & np.uint64(1))


@helper
def add_earlier_members(
    rows: ProjectedRows,
    projection: Projection,
    suffixes: Suffixes,
    closure: PathClosure,
    depth: int,
    below: int,
    length: int,
    most: int,
) -> int:
    """Add to the closure the ranks below `below` that are in all the rows of the cover at `depth`.

    It stops once the closure has `most` members, and returns the new length. Only the ranks that are in the
    cover's first row, and where possible in its last row too, need a test.
    """
    cover = projection.covers[
        depth * projection.cover_words : depth * projection.cover_words + projection.words
    ]
    first, last = _first_and_last_row(cover)

    # The dense ranks are read from the two rows' masks, 64 at a time.
    first_tid, last_tid = unsigned(rows.tids[first]), unsigned(rows.tids[last])
    first_dense_word = (rows.first_dense + closure.shift) >> 6
    for word in range((below - rows.first_dense + 63) >> 6):
        first_rank = rows.first_dense + 64 * word
        candidates = rows.masks[first_tid, word] & rows.masks[last_tid, word]
        candidates &= ~closure.settled[unsigned(first_dense_word + word)]
        candidates &= ~np.uint64(0) >> np.uint64(max(0, first_rank + 64 - below))
        while candidates and length < most:
            rank = first_rank + lowest_bit(candidates)
            if _bitmap_contains(projection, closure, cover, rank):
                length = add_member(closure, rank, length)
            candidates &= candidates - np.uint64(1)

    # The sparse ranks with a slot are read from the first row's suffix.
    if projection.first_dense_slot > 2:
        for entry in range(suffixes.starts[first], len(suffixes.ranks)):
            rank = wide(suffixes.ranks[entry])
            if rank == END or rank >= below or length == most:
                break
            needs_test = projection.slot_of[unsigned(rank + 1)] > 0 and not _is_settled(closure, rank)
            if needs_test and _bitmap_contains(projection, closure, cover, rank):
                length = add_member(closure, rank, length)

    first_key, last_key = unsigned(rows.keys[first]), unsigned(rows.keys[last])
    if length < most and rows.unslotted_signatures[first_key] & rows.unslotted_signatures[last_key]:
        length = _add_unslotted_members(rows, closure, cover, rows.unslotted_ends[first_key], length, most)
    return length


@helper
def _first_and_last_row(cover: Words) -> tuple[int, int]:
    """The positions of the lowest and the highest bit of a cover, which must have one."""
    low, high = 0, len(cover) - 1
    while not cover[unsigned(low)]:
        low += 1
    while not cover[unsigned(high)]:
        high -= 1
    first, last = 64 * low + lowest_bit(cover[unsigned(low)]), 64 * high + highest_bit(cover[unsigned(high)])
    return unsigned(first), unsigned(last)


@helper
def _bitmap_contains(projection: Projection, closure: PathClosure, cover: Words, rank: int) -> bool:
    """Whether a rank that has a slot is in all the rows of `cover`. It tries the slot's hint first."""
    slot = unsigned(projection.slot_of[unsigned(rank + 1)])
    bitmap, hint = slot * unsigned(projection.words), unsigned(closure.hints[slot])
    if cover[hint] & ~projection.bitmaps[bitmap + hint]:
        return False
    for word in range(len(cover)):
        if cover[word] & ~projection.bitmaps[bitmap + unsigned(word)]:
            closure.hints[slot] = word
            return False
    return True


@helper
def _add_unslotted_members(
    rows: ProjectedRows, closure: PathClosure, cover: Words, end: int, length: int, most: int
) -> int:
    """Do `add_earlier_members` for the unslotted ranks. Those of one row end at `end` in `rows.ranks`."""
    signature, place = _shared_signature(rows, cover), end - 1
    while signature and length < most and place >= 0 and rows.ranks[place] != END:
        rank = wide(rows.ranks[place])
        if signature & signature_of(rank) and not _is_settled(closure, rank) and _all_hold(rows, cover, rank):
            length = add_member(closure, rank, length)
        place -= 1
    return length


@helper
def _shared_signature(rows: ProjectedRows, cover: Words) -> np.uint64:
    """The bits that the signatures of the unslotted ranks have in every row of `cover`."""
    signature = ~np.uint64(0)
    for word in range(len(cover)):
        rows_left = cover[word]
        while rows_left:
            row = unsigned(64 * word + lowest_bit(rows_left))
            signature &= rows.unslotted_signatures[unsigned(rows.keys[row])]
            if not signature:
                return signature
            rows_left &= rows_left - np.uint64(1)
    return signature


@helper
def _all_hold(rows: ProjectedRows, cover: Words, rank: int) -> bool:
    """Whether every row of `cover` holds an unslotted rank, by a binary search in each."""
    for word in range(len(cover)):
        rows_left = cover[word]
        while rows_left:
            row = 64 * word + lowest_bit(rows_left)
            tid, end = rows.tids[row], rows.unslotted_ends[rows.keys[row]]
            start = rows.row_ends[tid - 1] + 1 if tid else 0
            while end - start > 1:
                middle = (start + end) >> 1
                start, end = (middle, end) if rows.ranks[middle] <= rank else (start, middle)
            if start == end or rows.ranks[start] != rank:
                return False
            rows_left &= rows_left - np.uint64(1)
    return True


@helper
def has_frequent_superset(
    rows: ProjectedRows, projection: Projection, closure: PathClosure, depth: int, min_count: int
) -> bool:
    """Whether some rank outside the closure is in `min_count` of the rows of the cover at `depth`."""
    for slot in range(projection.slot_count - 1, 0, -1):
        is_outside = not _is_settled(closure, wide(projection.ranks[slot]))
        if is_outside and count_with(projection, depth, slot) >= min_count:
            return True
    cover = projection.covers[
        depth * projection.cover_words : depth * projection.cover_words + projection.words
    ]
    highest_count = _tally_unslotted(rows, cover, 1)
    _tally_unslotted(rows, cover, -1)  # This resets the tally.
    return highest_count >= min_count


@helper
def _tally_unslotted(rows: ProjectedRows, cover: Words, step: int) -> int:
    """Add `step` to the tally of each unslotted rank in each row of `cover`, and return the highest tally."""
    highest = 0
    for word in range(len(cover)):
        rows_left = cover[word]
        while rows_left:
            place = rows.unslotted_ends[rows.keys[64 * word + lowest_bit(rows_left)]] - 1
            while place >= 0 and rows.ranks[place] != END:
                rows.tally[rows.ranks[place]] += step
                highest = max(highest, int(rows.tally[rows.ranks[place]]))
                place -= 1
            rows_left &= rows_left - np.uint64(1)
    return highest
