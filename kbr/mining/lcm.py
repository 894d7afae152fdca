"""Closed sets, maximal sets and generators, by one depth-first search that never lists the frequent sets.

It is Eclat with two changes. A later item that is in all of a set's rows joins its closure and is not
branched on. An earlier one shows that another branch finds that closure, which is the test of LCM
(Uno, Kiyomi and Arimura, 2004).
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged, offsets_of
from kbr.messages.errors import LimitError
from kbr.mining.apriori import apriori_if_small
from kbr.mining.budget import ENTRIES, SETS, Ledger, account
from kbr.mining.closing import Closure, Rows, begin_closure, can_grow, flip, join, join_earlier
from kbr.mining.counted_sets import CountedSets
from kbr.mining.occurrences import Occurrences
from kbr.mining.primitives import sort_in_place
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
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.intrinsics import BLOCK, copy_block, unsigned, wide
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

CLOSED, MAXIMAL, GENERATORS, LINKED = range(4)  # the last is each generator, followed by its closure
_NOUNS = ("closed item sets", "maximal item sets", "generators", "generators and closures")
_LONGEST_GENERATOR = 32  # it has more subsets than there are ids

# A level's next node, the end of those to visit and of all, and its parent's trail and place in the output.
_NEXT, _END, _TOP, _LENGTH, _WRITTEN = range(5)


class _Descent(NamedTuple):
    levels: Counts  # for each depth
    path: Ids  # the ranks branched on
    at: Counts  # the depth, and the length of the trail


class _Output(NamedTuple):
    items: Ids  # of each rank
    heads: Ids  # a length and a count for each set
    values: Ids
    filled: Counts  # of the last two


def sets_of_kind(data: LocalDataset, search: Search, kind: int) -> tuple[Ragged, Counts]:
    """The sets and their counts, in no set order. A generator may still have one item to spare."""
    with suppress(LimitError):  # the frequent sets may be too many where these are not
        every_set = search._replace(max_length=len(data.vocabulary) + 1, target=-1, constraint=None)
        if frequent := apriori_if_small(data, every_set, _explore):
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


def sets_by_lcm(data: LocalDataset, search: Search, kind: int) -> tuple[Ragged, Counts]:
    occurrences = Occurrences.of(data.rows, data.item_counts, search.min_count, sketched=True)
    rank_count = len(occurrences.items)
    steps = _steps_of_search(data.rows, rank_count)
    ledger = Ledger.of(search, len(shares(rank_count, steps)), fatal_length=rank_count + 1)
    explore = _explore.sized(steps)
    numbers, size = np.arange(occurrences.most_rows, dtype=np.int32), rank_count + BLOCK

    def explore_share(task: int) -> tuple[Ids, Ids]:
        descent = _Descent(np.empty((size, 5), np.int64), np.empty(size, np.int32), np.zeros(2, np.int64))
        closure, tally = Closure.of(size, occurrences.first_dense), np.zeros(size, np.int32)
        return explore(
            occurrences, *workspace(occurrences), descent, closure, numbers, tally, task, ledger, kind
        )

    parts = run_tasks(explore_share, ledger.tasks, "Mining item sets", ledger.stop)
    if ledger.is_overdrawn:
        raise search.refusal(f"there are at least {ledger.set_count:,} {_NOUNS[kind]}")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Ragged(offsets_of(heads[::2]), values), heads[1::2].astype(np.int64)


def _steps_of_search(rows: Ragged, rank_count: int) -> float:
    """Each rank reads the rows that hold it. Each branch is a subset of a row, and has rows of its own."""
    rows_of_length = np.bincount(rows.lengths)
    lengths = np.arange(float(len(rows_of_length)))
    branches = min(rows_of_length @ np.exp2(np.minimum(lengths, 30)), 2.0 ** min(rows.size, 40))
    return float(rows_of_length @ lengths**2 + (branches + len(rows.values)) * min(rank_count, 40))


@kernel
def _explore(
    data: Occurrences,
    under: Projection,
    suffixes: Suffixes,
    descent: _Descent,
    closure: Closure,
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
    output = _Output(data.items, heads, values, filled)
    for first in range(task, len(data.items), len(ledger.found)):
        under = projected(data, first, min(first, data.first_dense), ledger.min_count, under, suffixes)
        own = slice(data.offsets[first], data.offsets[first + 1])
        holders = data.holders[own]
        keys, ends, sketches = holders, data.ends, data.row_sketches
        if first < data.first_dense:
            keys, ends, sketches = numbers, data.places[own], data.sketches[own]
        rows = Rows(holders, data.masks, data.first_dense, keys, ends, sketches, data.ranks, data.ends, tally)
        begin_closure(closure, under, data.first_dense)
        top, levels = stack_slots(stack, under, wide(under.slot_of[first + 1]), 0), descent.levels
        levels[1, _NEXT], levels[1, _END], levels[1, _TOP], levels[1, _LENGTH] = 0, 1, top, 0
        descent.at[0] = 1
        while not _descend(rows, under, suffixes, stack, descent, closure, output, task, ledger, kind):
            heads = doubled(heads) if filled[0] + 4 > len(heads) else heads
            values = doubled(values) if filled[1] + 2 * size > len(values) else values
            output = _Output(data.items, heads, values, filled)
            if 2 * levels[descent.at[0], _TOP] > len(stack.slots):
                stack = Stack(doubled(stack.slots), doubled(stack.counts))
        if ledger.stop[0]:
            break
    return heads[: filled[0]], values[: filled[1]]


@helper
def _descend(
    rows: Rows,
    under: Projection,
    suffixes: Suffixes,
    stack: Stack,
    descent: _Descent,
    closure: Closure,
    output: _Output,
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
            flip(closure, wide(trail[length]))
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
            before, most = length, len(trail) if kind == LINKED else length + 1
            length = join_earlier(rows, under, suffixes, closure, depth, rank, length, most)
            if length > before and kind != LINKED:
                continue
        length = join(closure, rank, length)

        end = stack_children(stack, under, suffixes, depth, node, top, min_count)
        end, length = _absorb(under, stack, closure, count, top, end, length)

        members = path[:depth] if kind >= GENERATORS else trail[:length]
        if len(members) > ledger.max_length:
            continue
        written = output.filled[1]
        if kind != MAXIMAL or not (end > top or can_grow(rows, under, closure, depth, min_count)):
            known = 0 if kind == MAXIMAL else levels[depth, _LENGTH] if kind == CLOSED else depth - 1
            _write(members, count, output, levels[depth, _WRITTEN], known)
            account(ledger, task, len(members), 1)
            if kind == LINKED:
                _write(trail[:length], count, output, 0, 0)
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


@helper
def _is_hopeless(under: Projection, path: Ids, budget: int) -> bool:
    """Whether `path` proves too many sets: if each later rank is needed, each choice of them gives one."""
    later = len(path) - 1
    if later > _LONGEST_GENERATOR or budget >> later >= BYTES_A_SET + later // 2 * BYTES_AN_ENTRY:
        return False
    return _each_is_needed(under, path)


@helper
def _absorb(
    under: Projection, stack: Stack, closure: Closure, count: int, top: int, end: int, length: int
) -> tuple[int, int]:
    """Move the children that keep all `count` rows to the trail. Returns the new top and length."""
    kept = top
    for child in range(top, end):
        if stack.counts[child] == count:
            length = join(closure, wide(under.ranks[stack.slots[child]]), length)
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


@helper
def _is_full(output: _Output, longest: int) -> bool:
    return output.filled[0] + 4 > len(output.heads) or output.filled[1] + 2 * longest > len(output.values)


@helper
def _write(members: Ids, count: int, output: _Output, source: int, known: int) -> None:
    """The first `known` members make the set that was written at `source`."""
    head, start = output.filled[0], output.filled[1]
    spelled = output.values[start : start + len(members)]
    for done in range(0, known, BLOCK):
        copy_block(output.values, source + done, output.values, start + done)
    for position in range(unsigned(known), unsigned(len(members))):
        spelled[position] = output.items[unsigned(members[position])]
    sort_in_place(spelled, known)
    output.heads[head], output.heads[head + 1] = len(members), count
    output.filled[0], output.filled[1] = head + 2, start + len(members)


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
