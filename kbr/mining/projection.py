"""The rows that hold one item, and what the search for closed sets asks of them.

Unlike Eclat, that search must see the items that are rarer than the first. Those that are dense in the data
get bit sets too. The sparse ones are looked up in the rows, which keeps memory in proportion to the cells.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.occurrences import END, Occurrences
from kbr.mining.suffixes import Suffixes
from kbr.runtime.arrays import Counts, Flags, Ids, Words
from kbr.runtime.kernels import helper, kernel, lowest_bit, popcount


class Projection(NamedTuple):
    """A row is cut in two: its sparse ranks before the first, and its suffix."""

    ranks: Ids  # of all rows, as in `Occurrences`
    sketches: Words  # for each place in `ranks`, a bit for each sparse rank of its row so far
    places: Counts  # just before the suffix of each row here
    slot_of: Ids  # for each rank, which bit set is its own; 0 if it is not frequent here
    inside: Flags  # for each rank, whether it is known to be in the closure at hand
    hints: Ids  # for each rank, the word in which it last lacked a row
    tally: Ids  # for each rank; zero between uses
    slots: int  # the bit sets, of which the first is spare
    words: int  # in a bit set


def widened(data: Occurrences, dense: int) -> tuple[Occurrences, Words]:
    """`data` with suffixes that take in their own rank and all from `dense` up, and the sketches."""
    places, lengths, sketches, room = _widen.sized(2 * len(data.ranks))(data, dense)
    return data._replace(places=places, lengths=lengths, room=int(room)), sketches


@kernel
def _widen(data: Occurrences, dense: int) -> tuple[Counts, Ids, Words, int]:
    """The last sketch is empty, for the place before the first row."""
    sketches, steps_back = np.empty(len(data.ranks) + 1, np.uint64), np.empty(len(data.ranks), np.int32)
    sketch, run = np.uint64(0), 0
    sketches[-1] = sketch
    for place, rank in enumerate(data.ranks):
        sketch = (sketch | _bit_of(rank)) * np.uint64(rank != END)
        run = (run + 1) * int(rank >= dense)
        sketches[place], steps_back[place] = sketch, max(run, 1)
    places, lengths, room = data.places.copy(), data.lengths.copy(), 0
    for rank in range(len(data.items)):
        total = 0
        for entry in range(data.offsets[rank], data.offsets[rank + 1]):
            step = int(steps_back[places[entry]]) if rank > dense else 1
            places[entry] -= step
            lengths[entry] += step
            total += int(lengths[entry])
        room = max(room, total)
    return places, lengths, sketches, room


@helper
def _bit_of(rank: int) -> np.uint64:
    return np.uint64(1) << np.uint64(rank & 63)


@helper
def join(rank: int, inside: Flags, trail: Ids, length: int) -> int:
    """Put a rank into the closure at hand. Returns the new length of `trail`."""
    trail[length], inside[rank] = rank, True
    return length + 1


@helper
def join_earlier(
    rows: Projection,
    suffixes: Suffixes,
    bits: Words,
    own: Words,
    below: int,
    trail: Ids,
    length: int,
    most: int,
) -> int:
    """Join the ranks below `below` that are in all the rows `own`, until `trail` has `most`.

    The first of those rows holds them all. Returns the new length.
    """
    word = 0
    while not own[word]:
        word += 1
    row = 64 * word + lowest_bit(own[word])
    for rank in suffixes.ranks[suffixes.starts[row] :]:
        if rank >= below or length == most:
            break
        index = np.uint32(rank)
        if rows.slot_of[index] and not rows.inside[index]:
            start, hint = int(rows.slot_of[index]) * rows.words, int(rows.hints[index])
            if not own[np.uint64(hint)] & ~bits[np.uint64(start + hint)]:
                hint = _first_lacking(own, bits, start)
                rows.hints[index] = max(hint, 0)
                if hint < 0:
                    length = join(rank, rows.inside, trail, length)
    sketch, place = _shared_sketch(rows, own) if length < most else np.uint64(0), rows.places[row]
    while sketch and length < most and place >= 0 and rows.ranks[place] != END:
        rank = rows.ranks[place]
        if sketch & _bit_of(rank) and not rows.inside[rank] and _all_hold(rows, own, rank):
            length = join(rank, rows.inside, trail, length)
        place -= 1
    return length


@helper
def _first_lacking(own: Words, bits: Words, start: int) -> int:
    """The first word of `own` with a row that the bit set at `start` lacks, or -1."""
    for word in range(len(own)):
        if own[word] & ~bits[np.uint64(start + word)]:
            return word
    return -1


@helper
def _shared_sketch(rows: Projection, own: Words) -> np.uint64:
    sketch = ~np.uint64(0)
    for word in range(len(own)):
        rest = own[word]
        while rest:
            sketch &= rows.sketches[rows.places[64 * word + lowest_bit(rest)]]
            if not sketch:
                return sketch
            rest &= rest - np.uint64(1)
    return sketch


@helper
def _all_hold(rows: Projection, own: Words, rank: int) -> bool:
    for word in range(len(own)):
        rest = own[word]
        while rest:
            place = rows.places[64 * word + lowest_bit(rest)]
            while place >= 0 and rows.ranks[place] > rank:
                place -= 1
            if place < 0 or rows.ranks[place] != rank:
                return False
            rest &= rest - np.uint64(1)
    return True


@helper
def can_grow(rows: Projection, bits: Words, own: Words, slotted: Ids, min_count: int) -> bool:
    """Whether `min_count` of the rows `own` share an item that is not `inside`."""
    for slot in range(rows.slots - 1, 0, -1):
        if not rows.inside[slotted[slot]]:
            column, count = bits[slot * rows.words :], 0
            for word in range(len(own)):
                count += popcount(own[word] & column[word])
            if count >= min_count:
                return True
    most = _tally_sparse(rows, own, 1)
    _tally_sparse(rows, own, -1)
    return most >= min_count


@helper
def _tally_sparse(rows: Projection, own: Words, step: int) -> int:
    """Add `step` for each rank before the suffixes of the rows `own`. Returns the highest tally."""
    most = 0
    for word in range(len(own)):
        rest = own[word]
        while rest:
            place = rows.places[64 * word + lowest_bit(rest)]
            while place >= 0 and rows.ranks[place] != END:
                rows.tally[rows.ranks[place]] += step
                most = max(most, int(rows.tally[rows.ranks[place]]))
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
