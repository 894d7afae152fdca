"""The rows that hold one item, as bit sets, and what the search for closed sets asks of them.

Every item that is commoner than the first and frequent with it has a bit set, in a *slot*. So has every
rarer item that is dense in the data. The sparse ones are looked up in the rows, which keeps memory in
proportion to the filled cells.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.occurrences import END
from kbr.model.arrays import Counts, Flags, Ids, Words
from kbr.model.counting import set_bit
from kbr.model.kernels import helper, lowest_bit, popcount


class Projection(NamedTuple):
    ranks: Ids  # of all rows, as in `Occurrences`
    places: Counts  # of the first item in `ranks`; a bit stands for each
    slot_of: Ids  # for each rank; slot 0 takes the bits of those that have none
    inside: Flags  # for each rank: whether it is known to be in the closure at hand
    sparse: int  # ranks below this are looked up in the rows
    words: int  # in a bit set


@helper
def fill_slots(rows: Projection, slots: int, bits: Words) -> None:
    for word in range(slots * rows.words):
        bits[word] = 0
    for row in range(len(rows.places)):
        place = rows.places[row]
        while place and rows.ranks[place - 1] >= rows.sparse:
            place -= 1
        while rows.ranks[place] != END:
            set_bit(bits, 64 * rows.words * int(rows.slot_of[np.uint32(rows.ranks[place])]) + row)
            place += 1


@helper
def first_row(rows: Projection, own: Words) -> int:
    """Where in `ranks` the first of the rows `own` starts. It holds all that they share."""
    word = 0
    while not own[word]:
        word += 1
    place = rows.places[64 * word + lowest_bit(own[word])]
    while place and rows.ranks[place - 1] != END:
        place -= 1
    return place


@helper
def next_shared(rows: Projection, bits: Words, own: Words, place: int, below: int) -> int:
    """The next place in a row whose rank is below `below`, not `inside`, and in all the rows `own`; or -1."""
    while rows.ranks[place] < below:
        rank = rows.ranks[place]
        slot = rows.slot_of[np.uint32(rank)]
        if rank < rows.sparse:
            if not rows.inside[rank] and _all_hold(rows, own, rank):
                return place
        elif slot and not rows.inside[np.uint32(rank)] and _is_within(own, bits, slot * rows.words):
            return place
        place += 1
    return -1


@helper
def _is_within(own: Words, bits: Words, start: int) -> bool:
    word = 0
    while word < len(own) and not own[np.uint64(word)] & ~bits[np.uint64(start + word)]:
        word += 1
    return word == len(own)


@helper
def _all_hold(rows: Projection, own: Words, rank: int) -> bool:
    for word in range(len(own)):
        rest = own[word]
        while rest:
            place = rows.places[64 * word + lowest_bit(rest)]
            while place and rows.ranks[place] > rank:
                place -= 1
            if rows.ranks[place] != rank:
                return False
            rest &= rest - np.uint64(1)
    return True


@helper
def can_grow(rows: Projection, bits: Words, own: Words, slotted: Ids, min_count: int, tally: Ids) -> bool:
    """Whether `min_count` of the rows `own` share an item that is not `inside`. `tally` is left all zero."""
    for slot in range(len(slotted) - 1, 0, -1):
        if not rows.inside[slotted[slot]]:
            column, count = bits[slot * rows.words :], 0
            for word in range(len(own)):
                count += popcount(own[word] & column[word])
            if count >= min_count:
                return True
    if not rows.sparse:
        return False
    most = _tally_sparse(rows, own, tally, 1)
    _tally_sparse(rows, own, tally, -1)
    return most >= min_count


@helper
def _tally_sparse(rows: Projection, own: Words, tally: Ids, step: int) -> int:
    """Add `step` for each sparse item of the rows `own`. Returns the highest tally."""
    most = 0
    for word in range(len(own)):
        rest = own[word]
        while rest:
            place = rows.places[64 * word + lowest_bit(rest)]
            while place and rows.ranks[place - 1] != END:
                rank = rows.ranks[place - 1]
                if rank < rows.sparse:
                    tally[rank] += step
                    most = max(most, int(tally[rank]))
                place -= 1
            rest &= rest - np.uint64(1)
    return most


@helper
def each_is_needed(rows: Projection, bits: Words, path: Ids) -> bool:
    """Whether, for each rank of `path` after the first, some row lacks that one and none of the others."""
    unproven = (1 << len(path)) - 2
    for word in range(rows.words):
        lack_one = lack_two = np.uint64(0)
        for step in range(1, len(path)):
            lacking = ~bits[rows.slot_of[path[step]] * rows.words + word]
            lack_two |= lack_one & lacking
            lack_one |= lacking
        near_misses = lack_one & ~lack_two & bits[rows.slot_of[path[0]] * rows.words + word]
        for step in range(1, len(path)):
            is_needed = near_misses & ~bits[rows.slot_of[path[step]] * rows.words + word] != 0
            unproven &= ~(int(is_needed) << step)
        if not unproven:
            return True
    return False
