"""Frequent item sets by Eclat (Zaki, 2000).

Each frequent item starts a search of its own, over just the rows that hold it and the commoner items.
Those rows are the bits of a bit set, so extending an item set is an AND and a popcount.
"""

from typing import NamedTuple

import numpy as np

from kbr.mining.occurrences import END, Occurrences
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.mining.suffixes import Suffixes, copy_suffixes, count_rows, fill_bits, find_frequent, new_suffixes
from kbr.model.arrays import Counts, Flags, Ids, Words
from kbr.model.counting import intersect
from kbr.model.dataset import Dataset
from kbr.model.kernels import doubled, helper, kernel, lowest_bit
from kbr.model.ragged import Ragged, sort_in_place
from kbr.model.threads import run_tasks, shares, stop_signal
from kbr.native.prospects import Scout, has_prospects

# Tallying one item of a row takes about as long as intersecting this many words.
_WORDS_A_TALLY = 6
_TALLIES_A_ROW, _WORDS_A_SIBLING = 8, 16  # for starting on each


class _Limits(NamedTuple):
    min_count: int
    max_length: int
    fatal_length: int
    budget: int
    found: Counts  # for each task so far: its sets, their entries, and its longest set
    stop: Flags


class _Tally(NamedTuple):
    counts: Ids  # for each rank
    touched: Ids  # the ranks whose count is not zero


def frequent_sets(data: Dataset, search: Search) -> tuple[Ragged, Counts]:
    """Every frequent non-empty set that has prospects, in no set order, and its count."""
    rows, item_counts = data.rows, data.item_counts
    if search.target >= 0:
        rows = rows.take(data.holding([search.target]))
        item_counts = np.bincount(rows.values, minlength=len(item_counts))
        item_counts[search.target] = 0
    occurrences = Occurrences.of(rows, item_counts, search.min_count)
    steps = 4 * float(np.exp2(np.minimum(rows.lengths[:1000], 30)).sum()) + 8 * len(rows.values)
    task_count = len(shares(len(occurrences.items), steps, 16))
    found = np.zeros((task_count, 8), np.int64)  # a cache line each
    limits = _Limits(
        search.min_count, search.max_length, search.fatal_length, search.set_budget, found, stop_signal()
    )
    explore = _explore.sized(steps)

    def explore_share(task: int) -> Ids:
        scout = search.prospects.scout(search.target) if search.prospects else None
        return explore(occurrences, task, limits, scout)

    trees = run_tasks(explore_share, range(task_count), "Mining item sets", limits.stop)
    if limits.stop[0] or _spent(found) > limits.budget:
        raise search.refusal(_size_reached(found, limits.fatal_length))
    return _unfolded(trees, found)


def _size_reached(found: Counts, fatal_length: int) -> str:
    longest = int(found[:, 2].max())
    if longest >= fatal_length:
        return f"a set of {longest} items or more is frequent, and so are its {2**longest - 1:,} subsets"
    return f"there are over {found[:, 0].sum():,} frequent item sets, of up to {longest} items"


def _unfolded(trees: list[Ids], found: Counts) -> tuple[Ragged, Counts]:
    set_ends, entry_ends = np.cumsum(found[:, 0]), np.cumsum(found[:, 1])
    sets = Ragged(np.zeros(set_ends[-1] + 1, np.int64), np.empty(entry_ends[-1], np.int32))
    counts = np.empty(set_ends[-1], np.int64)
    unfold = _unfold.sized(entry_ends[-1])

    def unfold_share(part: slice) -> None:
        for task in range(part.start, part.stop):
            unfold(
                trees[task], set_ends[task] - found[task, 0], entry_ends[task] - found[task, 1], sets, counts
            )

    run_tasks(unfold_share, shares(len(trees), entry_ends[-1]), "Listing item sets")
    return sets, counts


@kernel
def _explore(data: Occurrences, task: int, limits: _Limits, scout: Scout | None) -> Ids:
    """The sets that start with this task's share of the ranks, depth first, as (length, item, count) triples.

    The stack holds the candidates of each level, one level after another: a rank, a count and a bit set each.
    """
    suffixes = new_suffixes(data)
    ranks, counts, bits = np.empty(64, np.int32), np.empty(64, np.int32), np.empty(1024, np.uint64)
    cursors, ends = np.empty(limits.fatal_length + 2, np.int64), np.empty(limits.fatal_length + 2, np.int64)
    path, tree, filled = np.empty(limits.fatal_length + 2, np.int32), np.empty(3 * 1024, np.int32), 0

    for first in range(task, len(data.items), len(limits.found)):
        rows = data.offsets[first + 1] - data.offsets[first]
        words = (rows + 63) >> 6
        ranks[0], counts[0], cursors[1], ends[1] = first, rows, 0, 1
        length, screened = 1, False
        while length and not limits.stop[0]:
            node, top = cursors[length], ends[length]
            if node == top:
                length -= 1
                continue
            cursors[length] += 1
            path[length - 1] = data.items[ranks[node]]
            if scout is not None and not has_prospects(scout, path[:length]):
                continue
            if filled == len(tree):
                tree = doubled(tree)
            tree[filled], tree[filled + 1], tree[filled + 2] = length, path[length - 1], counts[node]
            filled += 3
            if not _account(limits, task, length) or length == limits.max_length:
                continue

            room = top - node - 1
            if length == 1:
                room = find_frequent(suffixes, copy_suffixes(data, first, suffixes), limits.min_count)
            elif room == 0:
                continue
            while top + room > len(ranks):
                ranks, counts = doubled(ranks), doubled(counts)
            while (top + room) * words > len(bits):
                bits = doubled(bits)
            if length == 1:
                end = _stack_frequent(suffixes, rows, room, ranks, counts, bits)
            else:
                # In sparse rows, finding out which siblings are frequent beats trying them all.
                tallies = counts[node] * (_TALLIES_A_ROW + suffixes.starts[rows] / rows)
                screen = tallies * _WORDS_A_TALLY < room * (words + _WORDS_A_SIBLING)
                screened |= screen
                end = _stack_siblings(
                    suffixes, screen, words, node, top, ranks, counts, bits, limits.min_count
                )
            length += 1
            cursors[length], ends[length] = top, end
        if screened:
            fill_bits(suffixes, rows, 0, bits)
    return tree[:filled]


@helper
def _stack_frequent(suffixes: Suffixes, rows: int, found: int, ranks: Ids, counts: Ids, bits: Words) -> int:
    """Stack the frequent ranks above the first. Returns the new top."""
    for slot in range(found):
        ranks[slot + 1], counts[slot + 1] = (
            suffixes.frequent[slot],
            suffixes.counts[suffixes.frequent[slot] + 1],
        )
    fill_bits(suffixes, rows, found, bits)
    return found + 1


@helper
def _stack_siblings(
    suffixes: Suffixes,
    screen: bool,
    words: int,
    node: int,
    top: int,
    ranks: Ids,
    counts: Ids,
    bits: Words,
    min_count: int,
) -> int:
    """Stack the later siblings of `node` that are frequent with it. Returns the new top."""
    own, end = bits[node * words : (node + 1) * words], top
    if screen:
        for rank in ranks[node + 1 : top]:
            suffixes.counts[rank + 1] = 0
        count_rows(suffixes, own)
    for sibling in range(node + 1, top):
        if not screen or suffixes.counts[ranks[sibling] + 1] >= min_count:
            ranks[end] = ranks[sibling]
            counts[end] = intersect(own, bits[sibling * words :], bits[end * words : (end + 1) * words])
            end += int(counts[end] >= min_count)
    return end


@helper
def _account(limits: _Limits, task: int, length: int) -> bool:
    """Count one more set. Returns whether the search may go on."""
    limits.found[task, 0] += 1
    limits.found[task, 1] += length
    limits.found[task, 2] = max(limits.found[task, 2], length)
    if length >= limits.fatal_length or (
        limits.found[task, 0] % 4096 == 0 and _spent(limits.found) > limits.budget
    ):
        limits.stop[0] = True
    return not limits.stop[0]


@helper
def _spent(found: Counts) -> int:
    total = 0
    for task in range(len(found)):
        total += found[task, 0] * BYTES_A_SET + found[task, 1] * BYTES_AN_ENTRY
    return total


@helper
def _tally_row(row_ranks: Ids, place: int, tally: _Tally, touched: int) -> int:
    """Count the ranks that follow `place` in its row. Returns the new number of ranks touched."""
    place += 1
    while row_ranks[place] != END:
        rank = np.uint32(row_ranks[place])
        tally.touched[touched] = rank
        touched += tally.counts[rank] == 0
        tally.counts[rank] += 1
        place += 1
    return touched


@helper
def _tally_rows(row_ranks: Ids, places: Counts, tally: _Tally) -> tuple[int, float]:
    """Returns the number of ranks touched, and the mean cost of a row in tallies."""
    touched, total = 0, 0
    for place in places:
        touched = _tally_row(row_ranks, place, tally, touched)
    for rank in tally.touched[:touched]:
        total += int(tally.counts[rank])
    return touched, 4 + total / len(places)


@helper
def _keep_frequent(tally: _Tally, touched: int, min_count: int) -> int:
    """Forget the rare ranks and sort the rest. Returns their number."""
    kept = 0
    for rank in tally.touched[:touched]:
        if tally.counts[rank] >= min_count:
            tally.touched[kept] = rank
            kept += 1
        else:
            tally.counts[rank] = 0
    sort_in_place(tally.touched[:kept])
    return kept


@helper
def _extend(
    row_ranks: Ids,
    places: Counts,
    tally: _Tally,
    screen: bool,
    node: int,
    top: int,
    ranks: Ids,
    counts: Ids,
    bits: Words,
    min_count: int,
) -> int:
    """Stack the later siblings of `node` that are frequent with it. Returns the new top."""
    words, end, touched = (len(places) + 63) >> 6, top, 0
    own = bits[node * words : (node + 1) * words]
    for word in range(words if screen else 0):
        rest = own[word]
        while rest:
            touched = _tally_row(row_ranks, places[64 * word + lowest_bit(rest)], tally, touched)
            rest &= rest - np.uint64(1)
    for sibling in range(node + 1, top):
        if not screen or tally.counts[ranks[sibling]] >= min_count:
            ranks[end] = ranks[sibling]
            counts[end] = intersect(own, bits[sibling * words :], bits[end * words : (end + 1) * words])
            end += counts[end] >= min_count
    for rank in tally.touched[:touched]:
        tally.counts[rank] = 0
    return end


@kernel
def _unfold(tree: Ids, itemset: int, entry: int, sets: Ragged, counts: Counts) -> None:
    """Write out each set of a tree: its parent's items, with its own in place among them."""
    starts = np.zeros(len(tree) // 3 + 1, np.int64)  # of the latest set of each length
    for node in range(0, len(tree), 3):
        length, item = tree[node], tree[node + 1]
        parent, starts[length] = starts[length - 1], entry
        place = 0
        for position in range(length - 1):
            other = sets.values[parent + position]
            sets.values[entry + position + (other > item)] = other
            place += other < item
        sets.values[entry + place] = item
        entry += length
        counts[itemset], sets.offsets[itemset + 1] = tree[node + 2], entry
        itemset += 1
