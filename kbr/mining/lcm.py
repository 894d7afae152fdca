"""Closed sets, maximal sets and generators, by one depth-first search that never lists the frequent sets.

It is Eclat with two changes. A later item that is in all of a set's rows joins its closure and is not
branched on. An earlier one shows that another branch finds that closure, which is the test of LCM
(Uno, Kiyomi and Arimura, 2004).

So unlike Eclat, it must see the items that are rarer than the first. The dense ones get slots too. The sparse
ones are looked up in the rows.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged, offsets_of, sort_in_place
from kbr.messages.errors import LimitError
from kbr.mining.budget import ENTRIES, SETS, Ledger, account
from kbr.mining.counted_sets import CountedSets
from kbr.mining.levels import frequent_unless_slow
from kbr.mining.occurrences import END, Occurrences, sketch_of
from kbr.mining.projection import (
    Projection,
    Stack,
    Suffixes,
    count_with,
    narrow,
    projected,
    stack_children,
    stack_slots,
    workspace,
)
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.intrinsics import BLOCK, copy_block, highest_bit, lowest_bit, wide
from kbr.runtime.kernels import doubled, helper, hot_helper, kernel
from kbr.runtime.threads import run_tasks, shares

CLOSED, MAXIMAL, GENERATORS, LINKED = range(4)  # the last is each generator, followed by its closure
_NOUNS = ("closed item sets", "maximal item sets", "generators", "generators and closures")
_LONGEST_GENERATOR = 32  # it has more subsets than there are ids

# A level's next node, the end of those to visit and of all, and its parent's trail and place in the output.
_NEXT, _END, _TOP, _LENGTH, _WRITTEN = range(5)


class _Rows(NamedTuple):
    """The rows that hold one rank, across. A row's *key* tells of its sparse ranks before that one."""

    holders: Ids
    masks: Words  # by holder, as in `Occurrences`
    first_dense: int
    keys: Ids
    ends: Counts  # by key: where those ranks end in `ranks`
    sketches: Words  # by key
    ranks: Ids  # of all rows, as in `Occurrences`
    tally: Ids  # for each rank; zero between uses


class _Closure(NamedTuple):
    """That of the set at hand."""

    trail: Ids  # its ranks, as they joined
    settled: Words  # a bit for each of those, and for each dense rank without a slot
    shift: int  # from a rank to its bit, so that the dense ranks start a word
    hints: Ids  # for each slot, the word in which it last lacked a row


class _Descent(NamedTuple):
    levels: Counts  # for each depth
    path: Ids  # the ranks branched on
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
            return _sifted(frequent, kind, search.max_length)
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
    occurrences = Occurrences.of(data.rows, data.item_counts, search.min_count, sketched=True)
    rank_count = len(occurrences.items)
    branches = min(float(np.exp2(np.minimum(data.rows.lengths[:1000], 30)).sum()), 2.0 ** min(data.size, 40))
    steps = (branches + len(data.rows.values)) * min(rank_count, 40)
    ledger = Ledger.of(search, len(shares(rank_count, steps)), fatal_length=rank_count + 1)
    explore = _explore.sized(steps)
    numbers, size = np.arange(occurrences.most_rows, dtype=np.int32), rank_count + BLOCK

    def explore_share(task: int) -> tuple[Ids, Ids]:
        path, trail, hints, tally = np.zeros((4, size), np.int32)
        closure = _Closure(trail, np.zeros(size // 64 + 3, np.uint64), -occurrences.first_dense % 64, hints)
        descent = _Descent(np.empty((size, 5), np.int64), path, np.zeros(2, np.int64))
        return explore(
            occurrences, *workspace(occurrences), descent, closure, numbers, tally, task, ledger, kind
        )

    parts = run_tasks(explore_share, ledger.tasks, "Mining item sets", ledger.stop)
    if ledger.is_overdrawn:
        raise search.refusal(f"there are at least {ledger.set_count:,} {_NOUNS[kind]}")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Ragged(offsets_of(heads[::2]), values), heads[1::2].astype(np.int64)


@kernel
def _explore(
    data: Occurrences,
    under: Projection,
    suffixes: Suffixes,
    descent: _Descent,
    closure: _Closure,
    numbers: Ids,
    tally: Ids,
    task: int,
    ledger: Ledger,
    kind: int,
) -> tuple[Ids, Ids]:
    """The sets that start with this task's share of the ranks. Only this function makes room for them."""
    size = len(closure.trail)
    stack = Stack(np.empty(2 * size, np.int32), np.empty(2 * size, np.int32))
    heads, values, filled = np.empty(1024, np.int32), np.empty(4 * size, np.int32), np.empty(2, np.int64)
    filled[0] = filled[1] = 0
    for first in range(task, len(data.items), len(ledger.found)):
        under = projected(data, first, min(first, data.first_dense), ledger.min_count, under, suffixes)
        own = slice(data.offsets[first], data.offsets[first + 1])
        holders = data.holders[own]
        keys, ends, sketches = holders, data.ends, data.row_sketches
        if first < data.first_dense:
            keys, ends, sketches = numbers, data.places[own], data.sketches[own]
        rows = _Rows(holders, data.masks, data.first_dense, keys, ends, sketches, data.ranks, tally)
        _begin(data.first_dense, under, stack, descent, closure)
        while not _descend(
            rows,
            under,
            suffixes,
            stack,
            descent,
            closure,
            _Output(heads, values, filled),
            data.items,
            task,
            ledger,
            kind,
        ):
            heads = doubled(heads) if filled[0] + 4 > len(heads) else heads
            values = doubled(values) if filled[1] + 2 * size > len(values) else values
            if 2 * descent.levels[descent.at[0], _TOP] > len(stack.slots):
                stack = Stack(doubled(stack.slots), doubled(stack.counts))
        if ledger.stop[0]:
            break
    return heads[: filled[0]], values[: filled[1]]


@helper
def _begin(first_dense: int, under: Projection, stack: Stack, descent: _Descent, closure: _Closure) -> None:
    for word in range((first_dense + closure.shift) >> 6, len(closure.settled)):
        closure.settled[word] = ~np.uint64(0)
    for slot in range(1, under.slots):
        closure.hints[slot] = 0
        if slot >= under.sparse_slots:
            _flip(closure, wide(under.ranks[slot]))
    top, levels = stack_slots(stack, under, wide(under.slot_of[under.rank + 1]), 0), descent.levels
    levels[1, _NEXT], levels[1, _END], levels[1, _TOP], levels[1, _LENGTH], descent.at[0] = 0, 1, top, 0, 1


@helper
def _descend(
    rows: _Rows,
    under: Projection,
    suffixes: Suffixes,
    stack: Stack,
    descent: _Descent,
    closure: _Closure,
    output: _Output,
    items: Ids,
    task: int,
    ledger: Ledger,
    kind: int,
) -> bool:
    """Search on in one projection. Returns whether it is done, which it is not if an array is full."""
    levels, path, at = descent
    depth, length, trail, min_count = at[0], at[1], closure.trail, ledger.min_count
    while depth and not ledger.stop[0]:
        node, top = levels[depth, _NEXT], levels[depth, _TOP]
        while length > levels[depth, _LENGTH]:
            length -= 1
            _flip(closure, wide(trail[length]))
        if node == levels[depth, _END]:
            depth -= 1
            continue
        if 2 * top > len(stack.slots) or _is_full(output, len(trail)):
            at[0], at[1] = depth, length
            return False
        levels[depth, _NEXT] += 1
        slot, count = wide(stack.slots[node]), stack.counts[node]
        path[depth - 1] = rank = wide(under.ranks[slot])
        narrow(under, depth - 1, depth, slot)

        if kind >= GENERATORS and depth > 2 and not _each_is_needed(under, path[:depth]):
            continue
        if kind != GENERATORS:
            known, most = length, len(trail) if kind == LINKED else length + 1
            length = _join_earlier(rows, under, suffixes, closure, depth, rank, length, most)
            if length > known and kind != LINKED:
                continue
        length = _join(closure, rank, length)

        end = stack_children(stack, under, suffixes, depth, node, top, min_count)
        end, length = _absorb(under, stack, closure, count, top, end, length)

        members = path[:depth] if kind >= GENERATORS else trail[:length]
        if len(members) > ledger.max_length:
            continue
        written = output.filled[1]
        if kind != MAXIMAL or not (end > top or _can_grow(rows, under, closure, depth, min_count)):
            known = 0 if kind == MAXIMAL else levels[depth, _LENGTH] if kind == CLOSED else depth - 1
            _write(members, items, count, output, levels[depth, _WRITTEN], known)
            account(ledger, task, len(members), 1)
            if kind == LINKED:
                _write(trail[:length], items, count, output, 0, 0)
                ledger.found[task, ENTRIES] += length
        if kind != MAXIMAL and _is_hopeless(under, path[:depth], ledger.budget):
            ledger.found[task, SETS], ledger.stop[0] = max(ledger.found[task, SETS], 1 << (depth - 1)), True
        if end > top and len(members) < ledger.max_length:
            leaps = kind == MAXIMAL and _leap(under, stack, depth, top, end, min_count)
            depth += 1
            levels[depth, _NEXT], levels[depth, _END] = top, top + 1 if leaps else end
            levels[depth, _TOP], levels[depth, _LENGTH], levels[depth, _WRITTEN] = end, length, written
    at[1] = 0
    return True


@hot_helper
def _is_hopeless(under: Projection, path: Ids, budget: int) -> bool:
    """Whether `path` proves too many sets: if each later rank is needed, each choice of them gives one."""
    later = len(path) - 1
    if later > _LONGEST_GENERATOR or budget >> later >= BYTES_A_SET + later // 2 * BYTES_AN_ENTRY:
        return False
    return _each_is_needed(under, path)


@hot_helper
def _absorb(
    under: Projection, stack: Stack, closure: _Closure, count: int, top: int, end: int, length: int
) -> tuple[int, int]:
    """Move the children that keep all `count` rows to the trail. Returns the new top and length."""
    kept = top
    for child in range(top, end):
        if stack.counts[child] == count:
            length = _join(closure, wide(under.ranks[stack.slots[child]]), length)
        else:
            stack.slots[kept], stack.counts[kept] = stack.slots[child], stack.counts[child]
            kept += 1
    return kept, length


@helper
def _leap(under: Projection, stack: Stack, depth: int, top: int, end: int, min_count: int) -> bool:
    """If all the children are frequent together, only that set can be maximal: give the first its rows."""
    source, count = depth, 0
    for slot in stack.slots[top:end]:
        count = count_with(under, source, wide(slot))
        if count < min_count:
            return False
        narrow(under, source, depth + 1, wide(slot))
        source = depth + 1
    narrow(under, source, depth, wide(stack.slots[top]))
    stack.counts[top] = count
    return True


@hot_helper
def _is_full(output: _Output, longest: int) -> bool:
    return output.filled[0] + 4 > len(output.heads) or output.filled[1] + 2 * longest > len(output.values)


@hot_helper
def _write(members: Ids, items: Ids, count: int, output: _Output, source: int, known: int) -> None:
    """The first `known` members make the set that was written at `source`."""
    head, start = output.filled[0], output.filled[1]
    spelled = output.values[start : start + len(members)]
    for done in range(0, known, BLOCK):
        copy_block(output.values, source + done, output.values, start + done)
    for position in range(np.uint64(known), np.uint64(len(members))):
        spelled[position] = items[np.uint32(members[position])]
    sort_in_place(spelled, known)
    output.heads[head], output.heads[head + 1] = len(members), count
    output.filled[0], output.filled[1] = head + 2, start + len(members)


@hot_helper
def _flip(closure: _Closure, rank: int) -> None:
    bit = np.uint64(rank + closure.shift)
    closure.settled[bit >> np.uint64(6)] ^= np.uint64(1) << (bit & np.uint64(63))


@hot_helper
def _is_settled(closure: _Closure, rank: int) -> bool:
    bit = np.uint64(rank + closure.shift)
    return bool(closure.settled[bit >> np.uint64(6)] >> (bit & np.uint64(63)) & np.uint64(1))


@hot_helper
def _join(closure: _Closure, rank: int, length: int) -> int:
    """Returns the new length of the trail."""
    closure.trail[length] = rank
    _flip(closure, rank)
    return length + 1


@hot_helper
def _join_earlier(
    rows: _Rows,
    under: Projection,
    suffixes: Suffixes,
    closure: _Closure,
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
    while not own[np.uint64(low)]:
        low += 1
    while not own[np.uint64(high)]:
        high -= 1
    first = np.uint64(64 * low + lowest_bit(own[np.uint64(low)]))
    last = np.uint64(64 * high + highest_bit(own[np.uint64(high)]))

    one, other = np.uint32(rows.holders[first]), np.uint32(rows.holders[last])
    first_word = (rows.first_dense + closure.shift) >> 6
    for block in range((below - rows.first_dense + 63) >> 6):
        suspects = (
            rows.masks[one, block]
            & rows.masks[other, block]
            & ~closure.settled[np.uint64(first_word + block)]
        )
        first_rank = rows.first_dense + 64 * block
        suspects &= ~np.uint64(0) >> np.uint64(max(0, first_rank + 64 - below))
        while suspects and length < most:
            rank = first_rank + lowest_bit(suspects)
            if _is_in_all(under, closure, own, rank):
                length = _join(closure, rank, length)
            suspects &= suspects - np.uint64(1)
    if under.sparse_slots > 2:
        for entry in range(suffixes.starts[first], len(suffixes.ranks)):
            rank = wide(suffixes.ranks[entry])
            if not 0 <= rank < below or length == most:
                break
            if (
                under.slot_of[np.uint32(rank + 1)]
                and not _is_settled(closure, rank)
                and _is_in_all(under, closure, own, rank)
            ):
                length = _join(closure, rank, length)
    if (
        length < most
        and rows.sketches[np.uint32(rows.keys[first])] & rows.sketches[np.uint32(rows.keys[last])]
    ):
        length = _join_unslotted(rows, closure, own, rows.ends[rows.keys[first]], length, most)
    return length


@hot_helper
def _is_in_all(under: Projection, closure: _Closure, own: Words, rank: int) -> bool:
    """Whether a rank that has a slot is in all the rows `own`."""
    slot = np.uint64(under.slot_of[np.uint32(rank + 1)])
    start, hint = slot * np.uint64(under.words), np.uint64(closure.hints[slot])
    if own[hint] & ~under.bits[start + hint]:
        return False
    for word in range(len(own)):
        if own[word] & ~under.bits[start + np.uint64(word)]:
            closure.hints[slot] = word
            return False
    return True


@helper
def _join_unslotted(rows: _Rows, closure: _Closure, own: Words, end: int, length: int, most: int) -> int:
    """As `_join_earlier`, for the sparse ranks before the first. One of the rows has them up to `end`."""
    sketch, place = _shared_sketch(rows, own), end - 1
    while sketch and length < most and place >= 0 and rows.ranks[place] != END:
        rank = wide(rows.ranks[place])
        if sketch & sketch_of(rank) and not _is_settled(closure, rank) and _all_list(rows, own, rank):
            length = _join(closure, rank, length)
        place -= 1
    return length


@hot_helper
def _shared_sketch(rows: _Rows, own: Words) -> np.uint64:
    sketch = ~np.uint64(0)
    for word in range(len(own)):
        rest = own[word]
        while rest:
            sketch &= rows.sketches[np.uint32(rows.keys[np.uint64(64 * word + lowest_bit(rest))])]
            if not sketch:
                return sketch
            rest &= rest - np.uint64(1)
    return sketch


@helper
def _all_list(rows: _Rows, own: Words, rank: int) -> bool:
    for word in range(len(own)):
        rest = own[word]
        while rest:
            place = rows.ends[rows.keys[64 * word + lowest_bit(rest)]] - 1
            while place >= 0 and rows.ranks[place] > rank:
                place -= 1
            if place < 0 or rows.ranks[place] != rank:
                return False
            rest &= rest - np.uint64(1)
    return True


@helper
def _can_grow(rows: _Rows, under: Projection, closure: _Closure, depth: int, min_count: int) -> bool:
    """Whether `min_count` of the rows held at `depth` share an item outside the closure."""
    for slot in range(under.slots - 1, 0, -1):
        if not _is_settled(closure, wide(under.ranks[slot])) and count_with(under, depth, slot) >= min_count:
            return True
    own = under.held[depth * under.span : depth * under.span + under.words]
    most = _tally_unslotted(rows, own, 1)
    _tally_unslotted(rows, own, -1)
    return most >= min_count


@helper
def _tally_unslotted(rows: _Rows, own: Words, step: int) -> int:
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


@helper
def _each_is_needed(under: Projection, path: Ids) -> bool:
    """Whether, for each rank of `path` after the first, some row lacks that one and none of the others."""
    unproven = (1 << len(path)) - 2
    for word in range(under.words):
        lack_one = lack_two = np.uint64(0)
        for step in range(1, len(path)):
            lacking = ~under.bits[under.slot_of[path[step] + 1] * under.words + word]
            lack_two |= lack_one & lacking
            lack_one |= lacking
        near_misses = lack_one & ~lack_two & under.held[word]
        for step in range(1, len(path)):
            is_needed = near_misses & ~under.bits[under.slot_of[path[step] + 1] * under.words + word] != 0
            unproven &= ~(int(is_needed) << step)
        if not unproven:
            return True
    return False
