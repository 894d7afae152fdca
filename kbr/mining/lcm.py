"""Closed sets, maximal sets and generators, by one depth-first search that never lists the frequent sets.

It is Eclat with two changes. A later item that is in all of a set's rows joins its closure and is not
branched on. An earlier one shows that another branch finds that closure, which is the test of LCM
(Uno, Kiyomi and Arimura, 2004).
"""

from typing import NamedTuple

import numpy as np

from kbr.core.counting import intersect
from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged, offsets_of, sort_in_place
from kbr.mining.budget import ENTRIES, SETS, Ledger, account
from kbr.mining.occurrences import Occurrences
from kbr.mining.projection import Projection, can_grow, each_is_needed, join, join_earlier, widened
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.mining.stack import Stack, has_room, stack_children, stack_frequent, with_room
from kbr.mining.suffixes import Suffixes, load_rank, new_suffixes
from kbr.runtime.arrays import Counts, Ids, Words
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

CLOSED, MAXIMAL, GENERATORS, LINKED = range(4)  # the last is each generator, followed by its closure
_NOUNS = ("closed item sets", "maximal item sets", "generators", "generators and closures")
_LONGEST_GENERATOR = 32  # it has more subsets than there are ids
_DENSE = 16  # an item in one row of this many costs two bytes of bit set for each time it occurs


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
    occurrences = Occurrences.of(data.rows, data.item_counts, search.min_count)
    rank_count = len(occurrences.items)
    dense = int(np.searchsorted(np.diff(occurrences.offsets), data.size / _DENSE))
    occurrences, sketches = widened(occurrences, dense)
    branches = min(float(np.exp2(np.minimum(data.rows.lengths[:1000], 30)).sum()), 2.0 ** min(data.size, 40))
    steps = (branches + len(data.rows.values)) * min(rank_count, 40)
    ledger = Ledger.of(search, len(shares(rank_count, steps, 16)), fatal_length=rank_count + 1)
    explore = _explore.sized(steps)
    parts = run_tasks(
        lambda task: explore(occurrences, sketches, task, ledger, kind),
        ledger.tasks,
        "Mining item sets",
        ledger.stop,
    )
    if ledger.is_overdrawn:
        raise search.refusal(f"there are at least {ledger.set_count:,} {_NOUNS[kind]}")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Ragged(offsets_of(heads[::2]), values), heads[1::2].astype(np.int64)


@kernel
def _explore(data: Occurrences, sketches: Words, task: int, ledger: Ledger, kind: int) -> tuple[Ids, Ids]:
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
        rows = Projection(data.ranks, sketches, places, slot_of, inside, hints, tally, slots, words)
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
    rows: Projection,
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

        if kind >= GENERATORS and depth > 2 and not each_is_needed(rows, bits, path[:depth]):
            continue
        if kind != GENERATORS:
            known, most = length, len(trail) if kind == LINKED else length + 1
            length = join_earlier(rows, suffixes, bits, own, ranks[node], trail, length, most)
            if length > known and kind != LINKED:
                continue
        length = join(ranks[node], rows.inside, trail, length)

        end = stack_children(stack, suffixes, node, top, min_count)
        end, length = _absorb(rows, stack, node, top, end, trail, length)

        members = path[:depth] if kind >= GENERATORS else trail[:length]
        if len(members) > ledger.max_length:
            continue
        if kind != MAXIMAL or not (end > top or can_grow(rows, bits, own, ranks, min_count)):
            _write(members, items, counts[node], output)
            account(ledger, task, len(members))
            if kind == LINKED:
                _write(trail[:length], items, counts[node], output)
                ledger.found[task, ENTRIES] += length
        if kind != MAXIMAL and _is_hopeless(rows, bits, path[:depth], ledger.budget):
            ledger.found[task, SETS], ledger.stop[0] = max(ledger.found[task, SETS], 1 << (depth - 1)), True
        if end > top and len(members) < ledger.max_length:
            leaps = kind == MAXIMAL and _leap(top, end, counts, bits, words, min_count)
            depth += 1
            levels[depth, 0], levels[depth, 1] = top, top + 1 if leaps else end
            levels[depth, 2], levels[depth, 3] = end, length
    at[1] = 0
    return 0


@helper
def _is_hopeless(rows: Projection, bits: Words, path: Ids, budget: int) -> bool:
    """Whether `path` proves too many sets: if each later rank is needed, each choice of them gives one."""
    later = len(path) - 1
    if later > _LONGEST_GENERATOR or budget >> later >= BYTES_A_SET + later // 2 * BYTES_AN_ENTRY:
        return False
    return each_is_needed(rows, bits, path)


@helper
def _absorb(
    rows: Projection, stack: Stack, node: int, top: int, end: int, trail: Ids, length: int
) -> tuple[int, int]:
    """Move the children that keep all the rows of `node` to the trail. Returns the new top and length."""
    ranks, counts, bits = stack
    kept = top
    for child in range(top, end):
        if counts[child] == counts[node]:
            length = join(ranks[child], rows.inside, trail, length)
            continue
        if kept < child:
            ranks[kept], counts[kept] = ranks[child], counts[child]
            for word in range(rows.words):
                bits[np.uint64(kept * rows.words + word)] = bits[np.uint64(child * rows.words + word)]
        kept += 1
    return kept, length


@helper
def _leap(top: int, end: int, counts: Ids, bits: Words, words: int, min_count: int) -> bool:
    """If all the children are frequent together, only that set can be maximal: give the first its rows."""
    first, shared = bits[top * words : (top + 1) * words], bits[:words]
    count = intersect(first, first, shared)
    for child in range(top + 1, end):
        count = intersect(shared, bits[child * words :], shared)
        if count < min_count:
            return False
    counts[top] = intersect(shared, shared, first)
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
