"""Distinct item sets, each known by an integer id, and a hash table that finds the id of a set."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from kbr.core.ordering import sort_rows
from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Counts, Flags, Ids, Selection, Words
from kbr.runtime.kernels import helper

EMPTY = 0  # the id of the empty set

# Gives the items of the sets that are being looked up, by their places in the query.
_QueriedSets = Callable[[Counts], Ragged]


class SetIndex(NamedTuple):
    """A hash table of item sets, with linear probing. The high bits of a hash name its first slot.

    A set's hash is the sum of its items' hashes, so the hash of a set without one item is a subtraction.
    """

    members: Ragged
    hashes: Words
    slots: Ids  # the id of the set in each slot, or -1. The last is always free.
    shift: int  # from a hash to its first slot
    has_equal_hashes: bool  # whether two of the sets have the same hash

    @classmethod
    def of(cls, members: Ragged) -> "SetIndex":
        """Build the table for all the sets at once, by inserting them in the order of their hashes."""
        hashes = np.concatenate(members.by_blocks(lambda block: _set_hashes(members.view(block)), "Linking"))
        ids, id_bits = np.arange(members.size), members.size.bit_length()
        keys = hashes >> id_bits << id_bits | ids.view(np.uint64)  # The id takes the place of the low bits.
        keys.sort()
        order = (keys & ((1 << id_bits) - 1)).view(np.int64)

        # There are four or more slots for each set. Each set takes its first slot or, if the set before it
        # has come that far, the slot after that set's.
        shift = 62 - id_bits
        first_slots = (keys >> shift).view(np.int64)
        places = np.maximum.accumulate(first_slots - ids) + ids
        slots = np.full(max(4 << id_bits, places[-1] + 1) + 1, -1, np.int32)
        slots[places] = order

        same_high_bits = np.flatnonzero(np.diff(keys >> id_bits) == 0)
        has_equal_hashes = False
        if len(same_high_bits):
            suspects = hashes[order[np.union1d(same_high_bits, same_high_bits + 1)]].tolist()
            has_equal_hashes = len(set(suspects)) < len(suspects)
        return cls(members, hashes, slots, shift, has_equal_hashes)

    def probe(self, hashes: Words, queried: _QueriedSets | None) -> Ids:
        """The id of the set with each hash, or -1. With `queried`, the items are compared too."""
        ids = self.slots.take((hashes >> self.shift).view(np.int64))
        unsettled, step = self._collisions(ids, hashes, queried), 0
        while len(unsettled):
            wanted, step = hashes[unsettled], step + 1
            found = self.slots.take((wanted >> self.shift).view(np.int64) + step)
            ids[unsettled] = found
            unsettled = unsettled[self._collisions(found, wanted, queried, unsettled)]
        return ids

    def _collisions(
        self, found: Ids, hashes: Words, queried: _QueriedSets | None, places: Counts | None = None
    ) -> Counts:
        """The indices at which a slot held another set than the one wanted, so that probing must go on.

        `places` tells where each of `found` is in the query, if they are only a part of it.
        """
        is_other, is_taken = self.hashes.take(found) != hashes, found >= 0
        if queried:
            hits = np.flatnonzero(is_taken & ~is_other)
            wanted = queried(hits if places is None else places[hits])
            is_other[hits] = _rows_differ(self.members.take(found[hits]), wanted)
        return np.flatnonzero(is_other & is_taken)


@dataclass(frozen=True, eq=False)
class ItemSets:
    """Distinct item sets in lexicographic order, the empty set first. Comparing ids compares sets."""

    members: Ragged
    has_all_subsets: bool = False  # If this is known, `subsets` need not compare items.
    known_subsets: Ids | None = None  # `subsets`, where the search has found them already

    @classmethod
    def intern(cls, *parts: Ragged) -> tuple["ItemSets", list[Ids]]:
        """The distinct rows of `parts`, which must be sets, and the id of each row of each part."""
        rows = Ragged.stacked([Ragged.of([[]]), *parts])
        order, is_new = sort_rows(rows)
        ids = np.empty(rows.size, np.int32)
        ids[order] = np.cumsum(is_new) - 1
        starts = 1 + offsets_of(np.array([part.size for part in parts]))
        return cls(rows.take(order[is_new])), np.split(ids, starts)[1:-1]

    def __len__(self) -> int:
        return self.members.size

    def __getitem__(self, itemset: int) -> list[int]:
        return self.members.row(itemset)

    @cached_property
    def lengths(self) -> Counts:
        return self.members.lengths

    def take(self, ids: Selection) -> Ragged:
        return self.members.take(ids)

    def used_by(self, *ids: Ids) -> Flags:
        """Whether each set is among `ids`."""
        used = np.zeros(len(self), np.bool_)
        for column in ids:
            used[column] = True
        return used

    def items_in(self, ids: Ids) -> list[int]:
        """The items that any of these sets holds, ascending."""
        return np.flatnonzero(np.bincount(self.take(self.used_by(ids)).values)).tolist()

    def find(self, sets: Ragged) -> Ids:
        """The id of each set, or -1."""
        index = self.index

        def find_block(block: slice) -> Ids:
            some = sets.view(block)
            return index.probe(_set_hashes(some), some.take)

        return np.concatenate(sets.by_blocks(find_block, "Linking"))

    def find_one(self, items: Sequence[int]) -> int:
        """The id of one set, or -1. This is a binary search, so it does not build the hash table."""
        wanted = sorted(items)
        place = bisect_left(range(len(self)), wanted, key=self.__getitem__)
        return place if place < len(self) and self[place] == wanted else -1

    def entries(self, ids: Ids, items: Ids) -> Counts:
        """For each `i`, the entry of `members` at which the set `ids[i]` has the item `items[i]`."""
        sets = self.take(ids)
        smaller_items = sets.where(sets.values < np.repeat(items, sets.lengths))
        return self.members.offsets[ids] + smaller_items.lengths

    @cached_property
    def index(self) -> SetIndex:
        return SetIndex.of(self.members)

    @cached_property
    def subsets(self) -> Ids:
        """For each entry of `members`, the id of its set without that item, or -1 if that is not here."""
        if self.known_subsets is not None:
            return self.known_subsets
        index, subsets = self.index, np.empty(len(self.members.values), np.int32)
        # A set that is known to be there, and whose hash no other shares, is found by its hash alone.
        is_sure = self.has_all_subsets and not index.has_equal_hashes

        def link(block: slice) -> None:
            sets = self.members.view(block)
            hashes = np.repeat(index.hashes[block], sets.lengths) - _item_hashes(sets.values)
            queried = None if is_sure else partial(_sets_without, sets)
            subsets[self.members.entries_of(block)] = index.probe(hashes, queried)

        self.members.by_blocks(link, "Linking")
        return subsets


@helper
def item_hash(item: Any) -> Any:
    """The hash of an item, or of each in an array, by the mixing step of SplitMix64."""
    bits = (np.uint64(item) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(31))


def _item_hashes(items: Ids) -> Words:
    """`item_hash` of each item, through a table if items repeat enough for that to be quicker."""
    alphabet = int(items.max(initial=0)) + 1
    return item_hash(np.arange(alphabet)).take(items) if alphabet < len(items) else item_hash(items)


def _set_hashes(sets: Ragged) -> Words:
    return sets.sums(_item_hashes(sets.values))


def _sets_without(sets: Ragged, entries: Counts) -> Ragged:
    """For each of these `entries`, the set that it is in, without its item."""
    whole = sets.take(sets.owners[entries])
    return whole.where(whole.values != np.repeat(sets.values[entries], whole.lengths))


def _rows_differ(first: Ragged, second: Ragged) -> Flags:
    """Whether each row of `first` differs from the same row of `second`."""
    differs = first.lengths != second.lengths
    if differs.any():
        first, second = first.take(~differs), second.take(~differs)
    differs[~differs] = first.any(first.values != second.values)
    return differs


@helper
def find_set(index: SetIndex, items: Ids) -> int:
    """The id of the set with these ascending items, or -1, for kernels."""
    set_hash = np.uint64(0)
    for item in items:
        set_hash += item_hash(item)
    slot = np.int64(set_hash >> np.uint64(index.shift))
    while True:
        found = int(index.slots[slot])
        if found < 0 or (index.hashes[found] == set_hash and _is_row(index.members, found, items)):
            return found
        slot += 1


@helper
def _is_row(rows: Ragged, row: int, items: Ids) -> bool:
    """Whether one of `rows` has exactly these `items`."""
    start, position = rows.offsets[row], 0
    if rows.offsets[row + 1] - start != len(items):
        return False
    while position < len(items) and rows.values[start + position] == items[position]:
        position += 1
    return position == len(items)
