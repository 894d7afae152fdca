"""What else the rows of a set hold, among the ranks that the search will not add to it.

The dense ranks, and the sparse ones after the first of the set, have slots, and so bit sets to compare. The
sparse ranks before it are looked up in the rows, once a sketch has shown that they may be in all.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.occurrences import END, sketch_of
from kbr.mining.projection import Projection, Suffixes, count_with
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import highest_bit, lowest_bit, unsigned, wide
from kbr.runtime.kernels import helper


class Rows(NamedTuple):
    """The rows of a projection, each with its ranks. Its *key* leads to the sparse ones before the first."""

    holders: Ids
    masks: Words  # by holder, as in `Occurrences`
    first_dense: int
    keys: Ids
    ends: Counts  # by key: where those ranks end in `ranks`
    sketches: Words  # by key
    ranks: Ids  # of all rows, as in `Occurrences`
    row_ends: Counts  # likewise
    tally: Ids  # for each rank; zero between uses


class Closure(NamedTuple):
    """That of the set at hand."""

    trail: Ids  # its ranks, as they joined
    settled: Words  # a bit for each of those, and for each dense rank without a slot
    shift: int  # from a rank to its bit, so that the dense ranks start a word
    hints: Ids  # for each slot, the word in which it last lacked a row

    @classmethod
    def of(cls, size: int, first_dense: int) -> "Closure":
        trail, hints = np.zeros((2, size), np.int32)
        return cls(trail, np.zeros(size // 64 + 3, np.uint64), -first_dense % 64, hints)


@helper
def begin_closure(closure: Closure, under: Projection, first_dense: int) -> None:
    """Make an empty one ready for a projection."""
    for word in range((first_dense + closure.shift) >> 6, len(closure.settled)):
        closure.settled[word] = ~np.uint64(0)
    for slot in range(1, under.slots):
        closure.hints[slot] = 0
        if slot >= under.sparse_slots:
            flip(closure, wide(under.ranks[slot]))


@helper
def flip(closure: Closure, rank: int) -> None:
    bit = np.uint64(rank + closure.shift)
    closure.settled[bit >> np.uint64(6)] ^= np.uint64(1) << (bit & np.uint64(63))


@helper
def _is_settled(closure: Closure, rank: int) -> bool:
    bit = np.uint64(rank + closure.shift)
    return bool(closure.settled[bit >> np.uint64(6)] >> (bit & np.uint64(63)) & np.uint64(1))


@helper
def join(closure: Closure, rank: int, length: int) -> int:
    """Returns the new length of the trail."""
    closure.trail[length] = rank
    flip(closure, rank)
    return length + 1


@helper
def join_earlier(
    rows: Rows,
    under: Projection,
    suffixes: Suffixes,
    closure: Closure,
    depth: int,
    below: int,
    length: int,
    most: int,
) -> int:
    """Join the ranks below `below` that are in all the rows held at `depth`, until the trail has `most`.

    The first of those rows and the last both hold them all. Returns the new length.
    """
    own = under.held[depth * under.span : depth * under.span + under.words]
    low, high = 0, len(own) - 1
    while not own[unsigned(low)]:
        low += 1
    while not own[unsigned(high)]:
        high -= 1
    first = unsigned(64 * low + lowest_bit(own[unsigned(low)]))
    last = unsigned(64 * high + highest_bit(own[unsigned(high)]))

    one, other = unsigned(rows.holders[first]), unsigned(rows.holders[last])
    first_word = (rows.first_dense + closure.shift) >> 6
    for block in range((below - rows.first_dense + 63) >> 6):
        first_rank = rows.first_dense + 64 * block
        suspects = rows.masks[one, block] & rows.masks[other, block]
        suspects &= ~closure.settled[unsigned(first_word + block)]
        suspects &= ~np.uint64(0) >> np.uint64(max(0, first_rank + 64 - below))
        while suspects and length < most:
            rank = first_rank + lowest_bit(suspects)
            if _is_in_all(under, closure, own, rank):
                length = join(closure, rank, length)
            suspects &= suspects - np.uint64(1)
    if under.sparse_slots > 2:
        for entry in range(suffixes.starts[first], len(suffixes.ranks)):
            rank = wide(suffixes.ranks[entry])
            if not 0 <= rank < below or length == most:
                break
            if (
                under.slot_of[unsigned(rank + 1)]
                and not _is_settled(closure, rank)
                and _is_in_all(under, closure, own, rank)
            ):
                length = join(closure, rank, length)
    if length < most and rows.sketches[unsigned(rows.keys[first])] & rows.sketches[unsigned(rows.keys[last])]:
        length = _join_unslotted(rows, closure, own, rows.ends[rows.keys[first]], length, most)
    return length


@helper
def _is_in_all(under: Projection, closure: Closure, own: Words, rank: int) -> bool:
    """Whether a rank that has a slot is in all the rows `own`."""
    slot = unsigned(under.slot_of[unsigned(rank + 1)])
    start, hint = slot * unsigned(under.words), unsigned(closure.hints[slot])
    if own[hint] & ~under.bits[start + hint]:
        return False
    for word in range(len(own)):
        if own[word] & ~under.bits[start + unsigned(word)]:
            closure.hints[slot] = word
            return False
    return True


@helper
def _join_unslotted(rows: Rows, closure: Closure, own: Words, end: int, length: int, most: int) -> int:
    """As `join_earlier`, for the sparse ranks before the first. One of the rows has them up to `end`."""
    sketch, place = _shared_sketch(rows, own), end - 1
    while sketch and length < most and place >= 0 and rows.ranks[place] != END:
        rank = wide(rows.ranks[place])
        if sketch & sketch_of(rank) and not _is_settled(closure, rank) and _all_list(rows, own, rank):
            length = join(closure, rank, length)
        place -= 1
    return length


@helper
def _shared_sketch(rows: Rows, own: Words) -> np.uint64:
    sketch = ~np.uint64(0)
    for word in range(len(own)):
        rest = own[word]
        while rest:
            sketch &= rows.sketches[unsigned(rows.keys[unsigned(64 * word + lowest_bit(rest))])]
            if not sketch:
                return sketch
            rest &= rest - np.uint64(1)
    return sketch


@helper
def _all_list(rows: Rows, own: Words, rank: int) -> bool:
    for word in range(len(own)):
        rest = own[word]
        while rest:
            row = 64 * word + lowest_bit(rest)
            holder, end = rows.holders[row], rows.ends[rows.keys[row]]
            place = rows.row_ends[holder - 1] + 1 if holder else 0
            while end - place > 1:
                middle = (place + end) >> 1
                place, end = (middle, end) if rows.ranks[middle] <= rank else (place, middle)
            if place == end or rows.ranks[place] != rank:
                return False
            rest &= rest - np.uint64(1)
    return True


@helper
def can_grow(rows: Rows, under: Projection, closure: Closure, depth: int, min_count: int) -> bool:
    """Whether `min_count` of the rows held at `depth` share an item outside the closure."""
    for slot in range(under.slots - 1, 0, -1):
        if not _is_settled(closure, wide(under.ranks[slot])) and count_with(under, depth, slot) >= min_count:
            return True
    own = under.held[depth * under.span : depth * under.span + under.words]
    most = _tally_unslotted(rows, own, 1)
    _tally_unslotted(rows, own, -1)
    return most >= min_count


@helper
def _tally_unslotted(rows: Rows, own: Words, step: int) -> int:
    """Add `step` for each sparse rank before the first, in the rows `own`. Returns the highest tally."""
    most = 0
    for word in range(len(own)):
        rest = own[word]
        while rest:
            place = rows.ends[rows.keys[64 * word + lowest_bit(rest)]] - 1
            while place >= 0 and rows.ranks[place] != END:
                rows.tally[rows.ranks[place]] += step
                most = max(most, int(rows.tally[rows.ranks[place]]))
                place -= 1
            rest &= rest - np.uint64(1)
    return most
