"""Closed sets, maximal sets and generators, by one depth-first search that never lists the frequent sets.

It is Eclat with two changes. A later item that is in all of a set's rows joins its closure and is not
branched on. An earlier one shows that another branch finds that closure, which is the test of LCM
(Uno, Kiyomi and Arimura, 2004).

So unlike Eclat, it must see the items that are rarer than the first. Those that are dense in the data get
bit sets too. The sparse ones are looked up in the rows, which keeps memory in proportion to the cells.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kbr.core.counting import intersect
from kbr.core.dataset import Dataset
from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged, offsets_of, sort_in_place
from kbr.messages.errors import LimitError
from kbr.mining.budget import ENTRIES, SETS, Ledger, account
from kbr.mining.counted_sets import CountedSets, counted_sets
from kbr.mining.levels import frequent_unless_slow
from kbr.mining.occurrences import END, Occurrences, sketch_of
from kbr.mining.projection import (
    Stack,
    Suffixes,
    has_room,
    load_rank,
    new_suffixes,
    stack_children,
    stack_frequent,
    support,
    with_room,
)
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.runtime.arrays import Counts, Flags, Ids, Words
from kbr.runtime.intrinsics import lowest_bit
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

CLOSED, MAXIMAL, GENERATORS, LINKED = range(4)  # the last is each generator, followed by its closure
_NOUNS = ("closed item sets", "maximal item sets", "generators", "generators and closures")
_LONGEST_GENERATOR = 32  # it has more subsets than there are ids
_DENSE = 16  # an item in one row of this many costs two bytes of bit set for each time it occurs


class _Rows(NamedTuple):
    """The rows that hold one rank. Each is cut in two: its sparse ranks before that one, and its suffix."""

    ranks: Ids  # of all rows, as in `Occurrences`
    sketches: Words  # likewise
    places: Counts  # just before the suffix of each row here
    slot_of: Ids  # for each rank, which bit set is its own; 0 if it is not frequent here
    inside: Flags  # for each rank, whether it is known to be in the closure at hand
    hints: Ids  # for each rank, the word in which it last lacked a row
    tally: Ids  # for each rank; zero between uses
    slots: int  # the bit sets, of which the first is spare
    words: int  # in a bit set


class _Descent(NamedTuple):
    levels: Counts  # for each depth: the next node, the last to visit, the top, and the length of the trail
    path: Ids  # the ranks branched on
    trail: Ids  # those, and the rest of their closure
    at: Counts  # the depth, and the length of the trail


class _Output(NamedTuple):
    heads: Ids  # a length and a count for each set
    values: Ids
    filled: Counts  # of those two


def sets_of_kind(data: Dataset, search: Search, kind: int) -> tuple[Ragged, Counts]:
    """The sets and their counts, in no set order. A generator may still have one item to spare."""
    with suppress(LimitError):  # the frequent sets may be too many where these are not
        every_set = search._replace(max_length=len(data.vocabulary) + 1, target=-1, constraint=None)
        if frequent := frequent_unless_slow(data, every_set, _explore):
            return _sifted(counted_sets(data, frequent), kind, search.max_length)
    return sets_by_lcm(data, search, kind)


def _sifted(frequent: CountedSets, kind: int, max_length: int) -> tuple[Ragged, Counts]:
    """Those of a kind among all frequent sets, which spares a small job the wait for compiled code."""
    sets, counts = frequent.sets, frequent.counts
    owners, ids = sets.members.owners, np.arange(len(sets))
    same_rows = counts[sets.subsets] == counts[owners]
    closure = ids.copy()
    closure[sets.subsets[same_rows]] = owners[same_rows]
    while (closure[closure] != closure).any():
        closure = closure[closure]
    if kind >= GENERATORS:
        wanted = frequent.is_generator()
    else:
        wanted = closure == ids if kind == CLOSED else ~sets.used_by(sets.subsets)
    chosen = ids[wanted & (ids != EMPTY) & (sets.lengths <= max_length)]
    if kind == LINKED:
        chosen = np.column_stack([chosen, closure[chosen]]).ravel()
    return sets.take(chosen), counts[chosen]


def sets_by_lcm(data: Dataset, search: Search, kind: int) -> tuple[Ragged, Counts]:
    occurrences = Occurrences.of(
        data.rows, data.item_counts, search.min_count, dense_count=data.size / _DENSE
    )
    rank_count = len(occurrences.items)
    branches = min(float(np.exp2(np.minimum(data.rows.lengths[:1000], 30)).sum()), 2.0 ** min(data.size, 40))
    steps = (branches + len(data.rows.values)) * min(rank_count, 40)
    ledger = Ledger.of(search, len(shares(rank_count, steps, 16)), fatal_length=rank_count + 1)
    explore = _explore.sized(steps)
    parts = run_tasks(
        lambda task: explore(occurrences, task, ledger, kind), ledger.tasks, "Mining item sets", ledger.stop
    )
    if ledger.is_overdrawn:
        raise search.refusal(f"there are at least {ledger.set_count:,} {_NOUNS[kind]}")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Ragged(offsets_of(heads[::2]), values), heads[1::2].astype(np.int64)


@kernel
def _explore(data: Occurrences, task: int, ledger: Ledger, kind: int) -> tuple[Ids, Ids]:
    """The sets that start with this task's share of the ranks. Only this function makes room for them."""
    size, suffixes = len(data.items) + 2, new_suffixes(data)
    slot_of, hints, tally = np.zeros(size, np.int32), np.zeros(size, np.int32), np.zeros(size, np.int32)
    stack = Stack(np.empty(size, np.int32), np.empty(size, np.int32), np.empty(1024, np.uint64))
    heads, values, filled = np.empty(1024, np.int32), np.empty(4 * size, np.int32), np.zeros(2, np.int64)
    levels, at, inside = np.empty((size, 4), np.int64), np.zeros(2, np.int64), np.zeros(size, np.bool_)
    descent = _Descent(levels, np.empty(size, np.int32), np.empty(size, np.int32), at)

    for first in range(task, len(data.items), len(ledger.found)):
        places = data.places[data.offsets[first] : data.offsets[first + 1]]
        words = (len(places) + 63) >> 6
        slots = 1 + load_rank(suffixes, data, first, ledger.min_count)
        rows = _Rows(data.ranks, data.sketches, places, slot_of, inside, hints, tally, slots, words)
        stack = with_room(stack, slots, words)
        stack_frequent(stack, suffixes, slots - 1)
        for slot in range(1, slots):
            slot_of[stack.ranks[slot]], hints[stack.ranks[slot]] = slot, 0
        levels[1, 0], levels[1, 1], levels[1, 2], levels[1, 3] = slot_of[first], slot_of[first] + 1, slots, 0
        at[0], room = 1, slots
        while room:
            heads = doubled(heads) if filled[0] + 4 > len(heads) else heads
            values = doubled(values) if filled[1] + 2 * size > len(values) else values
            stack, output = with_room(stack, room, words), _Output(heads, values, filled)
            room = _descend(rows, suffixes, stack, descent, output, data.items, task, ledger, kind)
        if ledger.stop[0]:
            break
        for slot in range(1, slots):
            slot_of[stack.ranks[slot]] = 0
    return heads[: filled[0]], values[: filled[1]]


@helper
def _descend(
    rows: _Rows,
    suffixes: Suffixes,
    stack: Stack,
    descent: _Descent,
    output: _Output,
    items: Ids,
    task: int,
    ledger: Ledger,
    kind: int,
) -> int:
    """Search on in one projection. Returns 0 when done, or the stack's next height if an array is full."""
    ranks, counts, bits = stack
    levels, path, trail, at = descent
    depth, length, words, min_count = at[0], at[1], rows.words, ledger.min_count
    while depth and not ledger.stop[0]:
        node, top = levels[depth, 0], levels[depth, 2]
        while length > levels[depth, 3]:
            length -= 1
            rows.inside[trail[length]] = False
        if node == levels[depth, 1]:
            depth -= 1
            continue
        room = 2 * top - node
        if not has_room(stack, room, words) or _is_full(output, len(trail)):
            at[0], at[1] = depth, length
            return room
        levels[depth, 0] += 1
        path[depth - 1], own = ranks[node], bits[node * words : (node + 1) * words]

        if kind >= GENERATORS and depth > 2 and not _each_is_needed(rows, bits, path[:depth]):
            continue
        if kind != GENERATORS:
            known, most = length, len(trail) if kind == LINKED else length + 1
            length = _join_earlier(rows, suffixes, bits, own, ranks[node], trail, length, most)
            if length > known and kind != LINKED:
                continue
        length = _join(ranks[node], rows.inside, trail, length)

        end = stack_children(stack, suffixes, node, top, min_count)
        end, length = _absorb(rows, stack, node, top, end, trail, length)

        members = path[:depth] if kind >= GENERATORS else trail[:length]
        if len(members) > ledger.max_length:
            continue
        if kind != MAXIMAL or not (end > top or _can_grow(rows, suffixes, bits, own, ranks, min_count)):
            _write(members, items, counts[node], output)
            account(ledger, task, len(members))
            if kind == LINKED:
                _write(trail[:length], items, counts[node], output)
                ledger.found[task, ENTRIES] += length
        if kind != MAXIMAL and _is_hopeless(rows, bits, path[:depth], ledger.budget):
            ledger.found[task, SETS], ledger.stop[0] = max(ledger.found[task, SETS], 1 << (depth - 1)), True
        if end > top and len(members) < ledger.max_length:
            leaps = kind == MAXIMAL and _leap(suffixes, stack, top, end, words, min_count)
            depth += 1
            levels[depth, 0], levels[depth, 1] = top, top + 1 if leaps else end
            levels[depth, 2], levels[depth, 3] = end, length
    at[1] = 0
    return 0


@helper
def _is_hopeless(rows: _Rows, bits: Words, path: Ids, budget: int) -> bool:
    """Whether `path` proves too many sets: if each later rank is needed, each choice of them gives one."""
    later = len(path) - 1
    if later > _LONGEST_GENERATOR or budget >> later >= BYTES_A_SET + later // 2 * BYTES_AN_ENTRY:
        return False
    return _each_is_needed(rows, bits, path)


@helper
def _absorb(
    rows: _Rows, stack: Stack, node: int, top: int, end: int, trail: Ids, length: int
) -> tuple[int, int]:
    """Move the children that keep all the rows of `node` to the trail. Returns the new top and length."""
    ranks, counts, bits = stack
    kept = top
    for child in range(top, end):
        if counts[child] == counts[node]:
            length = _join(ranks[child], rows.inside, trail, length)
            continue
        if kept < child:
            ranks[kept], counts[kept] = ranks[child], counts[child]
            for word in range(rows.words):
                bits[np.uint64(kept * rows.words + word)] = bits[np.uint64(child * rows.words + word)]
        kept += 1
    return kept, length


@helper
def _leap(suffixes: Suffixes, stack: Stack, top: int, end: int, words: int, min_count: int) -> bool:
    """If all the children are frequent together, only that set can be maximal: give the first its rows."""
    first, shared = stack.bits[top * words : (top + 1) * words], stack.bits[:words]
    intersect(first, first, shared)
    for child in range(top + 1, end):
        if support(suffixes, shared, intersect(shared, stack.bits[child * words :], shared)) < min_count:
            return False
    stack.counts[top] = support(suffixes, first, intersect(shared, shared, first))
    return True


@helper
def _is_full(output: _Output, longest: int) -> bool:
    return output.filled[0] + 4 > len(output.heads) or output.filled[1] + 2 * longest > len(output.values)


@helper
def _write(members: Ids, items: Ids, count: int, output: _Output) -> None:
    head, start = output.filled[0], output.filled[1]
    spelled = output.values[start : start + len(members)]
    for position in range(len(members)):
        spelled[position] = items[np.uint32(members[position])]
    sort_in_place(spelled)
    output.heads[head], output.heads[head + 1] = len(members), count
    output.filled[0], output.filled[1] = head + 2, start + len(members)


@helper
def _join(rank: int, inside: Flags, trail: Ids, length: int) -> int:
    """Put a rank into the closure at hand. Returns the new length of `trail`."""
    trail[length], inside[rank] = rank, True
    return length + 1


@helper
def _join_earlier(
    rows: _Rows,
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
                    length = _join(rank, rows.inside, trail, length)
    sketch, place = _shared_sketch(rows, own) if length < most else np.uint64(0), rows.places[row]
    while sketch and length < most and place >= 0 and rows.ranks[place] != END:
        rank = rows.ranks[place]
        if sketch & sketch_of(rank) and not rows.inside[rank] and _all_hold(rows, own, rank):
            length = _join(rank, rows.inside, trail, length)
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
def _shared_sketch(rows: _Rows, own: Words) -> np.uint64:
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
def _all_hold(rows: _Rows, own: Words, rank: int) -> bool:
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
def _can_grow(rows: _Rows, suffixes: Suffixes, bits: Words, own: Words, slotted: Ids, min_count: int) -> bool:
    """Whether `min_count` of the rows `own` share an item that is not `inside`."""
    for slot in range(rows.slots - 1, 0, -1):
        if not rows.inside[slotted[slot]]:
            shared = bits[: rows.words]
            if support(suffixes, shared, intersect(own, bits[slot * rows.words :], shared)) >= min_count:
                return True
    most = _tally_sparse(rows, own, 1)
    _tally_sparse(rows, own, -1)
    return most >= min_count


@helper
def _tally_sparse(rows: _Rows, own: Words, step: int) -> int:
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
def _each_is_needed(rows: _Rows, bits: Words, path: Ids) -> bool:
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
