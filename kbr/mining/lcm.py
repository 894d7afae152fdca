"""Closed sets, maximal sets and generators, by one depth-first search that never lists the frequent sets.

It is Eclat with two changes. A later item that is in all of a set's rows joins its closure and is not
branched on. An earlier one shows that another branch finds that closure, which is the test of LCM
(Uno, Kiyomi and Arimura, 2004).
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.eclat import (
    _WORDS_A_TALLY,
    _account,
    _extend,
    _keep_frequent,
    _Limits,
    _spent,
    _Tally,
    _tally_rows,
)
from kbr.mining.miner import counted_sets
from kbr.mining.occurrences import Occurrences
from kbr.mining.projection import Projection, can_grow, each_is_needed, fill_slots, first_row, next_shared
from kbr.mining.search import Search
from kbr.model.arrays import Counts, Flags, Ids, Words
from kbr.model.counting import intersect
from kbr.model.dataset import Dataset
from kbr.model.itemsets import EMPTY, ItemSets
from kbr.model.kernels import doubled, helper, kernel
from kbr.model.patterns import CountedSets
from kbr.model.ragged import Ragged, offsets_of, sort_in_place
from kbr.model.threads import run_tasks, shares, stop_signal

_CLOSED, _MAXIMAL, _GENERATORS, _LINKED = range(4)
_NOUNS = ("closed item sets", "maximal item sets", "generators", "generators and closures")
_DENSE = 64  # an item in one row of this many costs a word of bit set for each time it occurs


class Classes(NamedTuple):
    """Generators and their closures. Those that share a closure are held by the same rows."""

    generators: ItemSets  # minimal among non-empty sets, so an item that is in every row is one
    closed: CountedSets
    closure: Ids  # of each generator; the empty set stands for itself

    @property
    def counts(self) -> Counts:
        return self.closed.counts[self.closure]


def closed_sets(data: Dataset, search: Search) -> tuple[Ragged, Counts]:
    """The frequent non-empty sets that lose rows by any further item, in no set order, and their counts."""
    return _found(data, search, _CLOSED)


def maximal_sets(data: Dataset, search: Search) -> tuple[Ragged, Counts]:
    """The frequent non-empty sets that any further item makes infrequent."""
    return _found(data, search, _MAXIMAL)


def generator_sets(data: Dataset, search: Search) -> tuple[Ragged, Counts]:
    """The frequent sets that have fewer rows than each of their subsets, but for the empty set itself."""
    candidates = counted_sets(data, _found(data, search, _GENERATORS))
    wanted = _is_generator(candidates) & (candidates.counts < data.size)
    return candidates.sets.take(wanted), candidates.counts[wanted]


def classes_of(data: Dataset, search: Search) -> Classes:
    """The generators of up to `search.max_length` items, with their closures of any length."""
    rows, counts = _found(data, search, _LINKED)
    sets, (ids,) = ItemSets.intern(rows.take(slice(0, None, 2)))
    row_of = np.zeros(len(sets), np.int64)
    row_of[ids] = np.arange(0, rows.size, 2)
    wanted = _is_generator(CountedSets(sets, np.append(data.size, counts[row_of[1:]])))
    row_of = row_of[wanted][1:]
    closed, (closure,) = ItemSets.intern(rows.take(row_of + 1))
    closed_counts = np.full(len(closed), data.size, np.int64)
    closed_counts[closure] = counts[row_of]
    closure = np.insert(closure, 0, EMPTY)
    return Classes(ItemSets(sets.take(wanted)), CountedSets(closed, closed_counts), closure)


def _is_generator(candidates: CountedSets) -> Flags:
    """The search sees only the rows of a set's first item, so it cannot tell whether that one is needed."""
    members, subsets = candidates.sets.members, candidates.sets.subsets
    same_rows = candidates.counts[subsets] == np.repeat(candidates.counts, members.lengths)
    return ~members.any(same_rows & (subsets != EMPTY))


def _found(data: Dataset, search: Search, kind: int) -> tuple[Ragged, Counts]:
    occurrences = Occurrences.of(data.rows, data.item_counts, search.min_count)
    rank_count = len(occurrences.items)
    dense = int(np.searchsorted(np.diff(occurrences.offsets), data.size / _DENSE))
    branches = min(float(np.exp2(np.minimum(data.rows.lengths[:1000], 30)).sum()), 2.0 ** min(data.size, 40))
    steps = (branches + len(data.rows.values)) * min(rank_count, 40)
    found = np.zeros((len(shares(rank_count, steps, 16)), 8), np.int64)  # a cache line each
    # Every subset of a generator is one too. A long closed set says nothing about the number of others.
    fatal_length = search.fatal_length + 1 if kind >= _GENERATORS else rank_count + 1
    limits = _Limits(
        search.min_count, search.max_length, fatal_length, search.set_budget, found, stop_signal()
    )
    explore = _explore.sized(steps)
    parts = run_tasks(
        lambda task: explore(occurrences, task, limits, kind, dense),
        range(len(found)),
        "Mining item sets",
        limits.stop,
    )
    if limits.stop[0] or _spent(found) > limits.budget:
        longest = int(found[:, 2].max())
        least = max(int(found[:, 0].sum()), 2 ** (longest - 1) if longest >= fatal_length else 0)
        raise search.refusal(f"there are at least {least:,} {_NOUNS[kind]}")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Ragged(offsets_of(heads[::2]), values), heads[1::2].astype(np.int64)


@kernel
def _explore(data: Occurrences, task: int, limits: _Limits, kind: int, dense: int) -> tuple[Ids, Ids]:
    """The sets that start with this task's share of the ranks: (length, count) pairs, and their items.

    The stack is Eclat's, on top of the slots of the projection. `path` holds the ranks branched on, and
    `trail` those and the rest of their closure. With `_LINKED`, each generator is followed by its closure.
    """
    rank_count = len(data.items)
    tally = _Tally(np.zeros(rank_count, np.int32), np.empty(rank_count + 1, np.int32))
    slot_of, inside = np.zeros(rank_count, np.int32), np.zeros(rank_count, np.bool_)
    ranks, counts, bits = np.empty(64, np.int32), np.empty(64, np.int32), np.empty(1024, np.uint64)
    levels = np.empty((rank_count + 2, 4), np.int64)  # next node, last to visit, top, length of the trail
    path, trail = np.empty(rank_count + 1, np.int32), np.empty(rank_count + 1, np.int32)
    heads, values, head, filled = np.empty(1024, np.int32), np.empty(1024, np.int32), 0, 0

    for first in range(task, rank_count, len(limits.found)):
        places = data.places[data.offsets[first] : data.offsets[first + 1]]
        words = (len(places) + 63) >> 6
        rows = Projection(data.ranks, places, slot_of, inside, min(first, dense), words)
        touched, row_length = _tally_rows(data.ranks, places, tally)
        root = 1 + first - rows.sparse
        slots = root + 1 + _keep_frequent(tally, touched, limits.min_count)
        while slots > len(ranks):
            ranks, counts = doubled(ranks), doubled(counts)
        while slots * words > len(bits):
            bits = doubled(bits)
        for slot in range(1, slots):
            ranks[slot] = first - root + slot if slot <= root else tally.touched[slot - root - 1]
            slot_of[ranks[slot]], tally.counts[ranks[slot]] = slot, 0
        fill_slots(rows, slots, bits)
        counts[root], depth, length = len(places), 1, 0
        levels[1, 0], levels[1, 1], levels[1, 2], levels[1, 3] = root, root + 1, slots, 0

        while depth and not limits.stop[0]:
            node, top = levels[depth, 0], levels[depth, 2]
            while length > levels[depth, 3]:
                length -= 1
                inside[trail[length]] = False
            if node == levels[depth, 1]:
                depth -= 1
                continue
            levels[depth, 0] += 1
            path[depth - 1] = ranks[node]
            own = bits[node * words : (node + 1) * words]
            if kind >= _GENERATORS and depth > 2 and not each_is_needed(rows, bits, path[:depth]):
                continue
            place = (
                -1 if kind == _GENERATORS else next_shared(rows, bits, own, first_row(rows, own), ranks[node])
            )
            if place >= 0 and kind != _LINKED:
                continue
            while place >= 0:
                length = _join(trail, length, inside, data.ranks[place])
                place = next_shared(rows, bits, own, place + 1, ranks[node])
            length = _join(trail, length, inside, ranks[node])

            room = top - node
            while top + room > len(ranks):
                ranks, counts = doubled(ranks), doubled(counts)
            while (top + room) * words > len(bits):
                bits = doubled(bits)
            screen = counts[node] * row_length * _WORDS_A_TALLY < (room - 1) * (words + 8)
            end = _extend(data.ranks, places, tally, screen, node, top, ranks, counts, bits, limits.min_count)
            end, length = _absorb(counts[node], top, end, ranks, counts, bits, rows, trail, length)

            size = depth if kind >= _GENERATORS else length
            if size > limits.max_length:
                continue
            if kind != _MAXIMAL or not (
                end > top or can_grow(rows, bits, own, ranks[:slots], limits.min_count, tally.counts)
            ):
                if head + 4 > len(heads):
                    heads = doubled(heads)
                while filled + 2 * length > len(values):
                    values = doubled(values)
                for part in range(1 + (kind == _LINKED)):
                    members = path[:depth] if kind >= _GENERATORS and not part else trail[:length]
                    _spell(members, data.items, values[filled : filled + len(members)])
                    heads[head], heads[head + 1] = len(members), counts[node]
                    head, filled = head + 2, filled + len(members)
                _account(limits, task, size)
                limits.found[task, 1] += length * (kind == _LINKED)
            if end > top and size < limits.max_length:
                leaps = kind == _MAXIMAL and _leap(top, end, counts, bits, words, limits.min_count)
                depth += 1
                levels[depth, 0], levels[depth, 1] = top, top + 1 if leaps else end
                levels[depth, 2], levels[depth, 3] = end, length

        if limits.stop[0]:
            break
        for slot in range(1, slots):
            slot_of[ranks[slot]] = 0
    return heads[:head], values[:filled]


@helper
def _join(trail: Ids, length: int, inside: Flags, rank: int) -> int:
    trail[length], inside[rank] = rank, True
    return length + 1


@helper
def _absorb(
    count: int,
    top: int,
    end: int,
    ranks: Ids,
    counts: Ids,
    bits: Words,
    rows: Projection,
    trail: Ids,
    length: int,
) -> tuple[int, int]:
    """Move the children that keep all `count` rows to the trail. Returns the new top and trail length."""
    kept = top
    for child in range(top, end):
        if counts[child] == count:
            length = _join(trail, length, rows.inside, ranks[child])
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
def _spell(members: Ids, items: Ids, spelled: Ids) -> None:
    for position in range(len(members)):
        spelled[position] = items[members[position]]
    sort_in_place(spelled)
