"""Item sets as integers."""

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

_Speller = Callable[[Counts], Ragged]


class SetIndex(NamedTuple):
    """A hash table of item sets. A set's hash is the sum of its items' hashes.

    A set is in the slot that the high bits of its hash name or, if that was taken, in one of the next.
    """

    members: Ragged
    hashes: Words
    slots: Ids  # -1 where free, as the last always is
    shift: int  # from a hash to its slot
    has_equal_hashes: bool

    @classmethod
    def of(cls, members: Ragged) -> "SetIndex":
        hashes = np.concatenate(members.by_blocks(lambda block: _set_hashes(members.view(block)), "Linking"))
        ids, id_bits = np.arange(members.size), members.size.bit_length()
        keys = hashes >> id_bits << id_bits | ids.view(np.uint64)
        keys.sort()
        order, shift = (keys & (1 << id_bits) - 1).view(np.int64), 62 - id_bits
        places = np.maximum.accumulate((keys >> shift).view(np.int64) - ids) + ids
        slots = np.full(max(4 << id_bits, places[-1] + 1) + 1, -1, np.int32)
        slots[places] = order
        alike = np.flatnonzero(np.diff(keys >> id_bits) == 0)
        suspects = hashes[order[np.union1d(alike, alike + 1)]].tolist() if len(alike) else []
        return cls(members, hashes, slots, shift, len(set(suspects)) < len(suspects))

    def probe(self, hashes: Words, spell: _Speller | None) -> Ids:
        """The id of the set with each hash, or -1. `spell` gives the sets asked for, to compare items too."""
        ids = self.slots.take((hashes >> self.shift).view(np.int64))
        queries, step = self._misses(ids, hashes, spell), 0
        while len(queries):
            wanted, step = hashes[queries], step + 1
            ids[queries] = found = self.slots.take((wanted >> self.shift).view(np.int64) + step)
            queries = queries[self._misses(found, wanted, spell, queries)]
        return ids

    def _misses(
        self, found: Ids, hashes: Words, spell: _Speller | None, queries: Counts | None = None
    ) -> Counts:
        """Where a slot holds another set than the one asked for."""
        is_other, is_taken = self.hashes.take(found) != hashes, found >= 0
        if spell:
            hits = np.flatnonzero(is_taken & ~is_other)
            asked = spell(hits if queries is None else queries[hits])
            is_other[hits] = _differ(self.members.take(found[hits]), asked)
        return np.flatnonzero(is_other & is_taken)


@dataclass(frozen=True, eq=False)
class ItemSets:
    """Distinct item sets in lexicographic order, the empty set first. Comparing ids compares sets."""

    members: Ragged
    has_all_subsets: bool = False  # a promise, which saves comparing items in `subsets`
    known_subsets: Ids | None = None  # from a search that came upon them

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
        wanted = sorted(items)
        place = bisect_left(range(len(self)), wanted, key=self.__getitem__)
        return place if place < len(self) and self[place] == wanted else -1

    def entries(self, ids: Ids, items: Ids) -> Counts:
        """Where in `members` each set holds the item beside it."""
        sets = self.take(ids)
        return self.members.offsets[ids] + sets.where(sets.values < np.repeat(items, sets.lengths)).lengths

    @cached_property
    def index(self) -> SetIndex:
        return SetIndex.of(self.members)

    @cached_property
    def subsets(self) -> Ids:
        """For each entry of `members`, the id of its set less that item, or -1."""
        if self.known_subsets is not None:
            return self.known_subsets
        index, subsets = self.index, np.empty(len(self.members.values), np.int32)
        # A set that is known to be there, and whose hash no other shares, is found by its hash alone.
        is_sure = self.has_all_subsets and not index.has_equal_hashes

        def link(block: slice) -> None:
            sets = self.members.view(block)
            hashes = np.repeat(index.hashes[block], sets.lengths) - _item_hashes(sets.values)
            spell = None if is_sure else partial(_without, sets)
            subsets[self.members.entries_of(block)] = index.probe(hashes, spell)

        self.members.by_blocks(link, "Linking")
        return subsets


@helper
def item_hash(item: Any) -> Any:
    """SplitMix64's mixing step, of a number or of each in an array."""
    bits = (np.uint64(item) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(31))


def _item_hashes(items: Ids) -> Words:
    alphabet = int(items.max(initial=0)) + 1
    return item_hash(np.arange(alphabet)).take(items) if alphabet < len(items) else item_hash(items)


def _set_hashes(sets: Ragged) -> Words:
    return sets.sums(_item_hashes(sets.values))


def _without(sets: Ragged, entries: Counts) -> Ragged:
    """For each entry, the rest of its set."""
    whole = sets.take(sets.owners[entries])
    return whole.where(whole.values != np.repeat(sets.values[entries], whole.lengths))


def _differ(first: Ragged, second: Ragged) -> Flags:
    """Row by row."""
    differs = first.lengths != second.lengths
    if differs.any():
        first, second = first.take(~differs), second.take(~differs)
    differs[~differs] = first.any(first.values != second.values)
    return differs


@helper
def find_set(index: SetIndex, items: Ids) -> int:
    """The id of the set with these ascending items, or -1, for kernels."""
    code = np.uint64(0)
    for item in items:
        code += item_hash(item)
    slot = np.int64(code >> np.uint64(index.shift))
    while True:
        found = int(index.slots[slot])
        if found < 0 or (index.hashes[found] == code and _is_row(index.members, found, items)):
            return found
        slot += 1


@helper
def _is_row(rows: Ragged, row: int, items: Ids) -> bool:
    start, position = rows.offsets[row], 0
    if rows.offsets[row + 1] - start != len(items):
        return False
    while position < len(items) and rows.values[start + position] == items[position]:
        position += 1
    return position == len(items)
