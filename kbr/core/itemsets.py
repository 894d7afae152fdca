"""Item sets as integers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from kbr.core.ordering import first_of_equals, lexicographic_order
from kbr.core.ragged import Ragged, offsets_of, row_of
from kbr.runtime.arrays import Counts, Flags, Ids, Selection, Words
from kbr.runtime.kernels import filling_kernel, helper, kernel
from kbr.runtime.threads import fill_shares

EMPTY = 0  # the id of the empty set


class SetIndex(NamedTuple):
    """A hash table of item sets, for kernels. A set's hash is the sum of its items' hashes."""

    members: Ragged
    hashes: Words
    slots: Ids
    has_twin_hashes: bool


@dataclass(frozen=True, eq=False)
class ItemSets:
    """Distinct item sets in lexicographic order, the empty set first. Comparing ids compares sets."""

    members: Ragged
    has_all_subsets: bool = False  # a promise, which saves comparing items in `subsets`

    @classmethod
    def intern(cls, *parts: Ragged) -> tuple["ItemSets", list[Ids]]:
        """The distinct rows of `parts`, which must be sets, and the id of each row of each part."""
        rows = Ragged.stacked([Ragged.of([[]]), *parts])
        order = lexicographic_order(rows)
        is_new = first_of_equals(rows, order)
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

    def find(self, sets: Ragged) -> Ids:
        """The id of each set, or -1."""
        return _find_all.sized(len(sets.values) + sets.size)(self.index, sets)

    def find_one(self, items: Sequence[int]) -> int:
        return int(self.find(Ragged.of([sorted(items)]))[0])

    def entries(self, ids: Ids, items: Ids) -> Counts:
        """Where in `members` each set holds the item beside it."""
        return _find_entries.sized(4 * len(ids))(self.members, ids, items)

    @cached_property
    def index(self) -> SetIndex:
        hashes, slots = (
            np.empty(len(self), np.uint64),
            np.full(2 << (2 * len(self)).bit_length(), -1, np.int32),
        )
        steps = len(self.members.values)
        fill_shares(partial(_hash_sets.sized(steps), self.members, hashes), len(self), steps / 4, "Linking")
        return SetIndex(self.members, hashes, slots, bool(_fill_slots.sized(steps)(hashes, slots)))

    @cached_property
    def subsets(self) -> Ids:
        """For each entry of `members`, the id of its set less that item, or -1."""
        subsets = np.empty(len(self.members.values), np.int32)
        # A set that is known to be there, and whose hash no other shares, is found by its hash alone.
        verify = self.index.has_twin_hashes or not self.has_all_subsets
        find = partial(_find_subsets.sized(4 * len(subsets)), self.index, verify, subsets)
        fill_shares(find, len(self), 2 * len(subsets), "Linking")
        return subsets


@helper
def item_hash(item: int) -> np.uint64:
    """SplitMix64's mixing step."""
    bits = (np.uint64(item) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ (bits >> np.uint64(31))


@helper
def set_hash(items: Ids) -> np.uint64:
    total = np.uint64(0)
    for item in items:
        total += item_hash(item)
    return total


@helper
def find_set(index: SetIndex, items: Ids) -> int:
    """The id of the set with these ascending items, or -1."""
    return _probe(index, set_hash(items), items, len(items), True)


@helper
def _probe(index: SetIndex, code: np.uint64, items: Ids, skipped: int, verify: bool) -> int:
    mask = np.uint64(len(index.slots) - 1)
    slot = (code >> np.uint64(32)) & mask
    while True:
        found = int(index.slots[slot])
        if found < 0 or (
            index.hashes[found] == code and (not verify or _is_row(index.members, found, items, skipped))
        ):
            return found
        slot = (slot + np.uint64(1)) & mask


@helper
def _is_row(rows: Ragged, row: int, items: Ids, skipped: int) -> bool:
    """Whether a row holds just `items`, but for the one at position `skipped`."""
    start, length = rows.offsets[row], len(items) - (skipped < len(items))
    if rows.offsets[row + 1] - start != length:
        return False
    position = 0
    while position < length and rows.values[start + position] == items[position + (position >= skipped)]:
        position += 1
    return position == length


@filling_kernel
def _hash_sets(members: Ragged, hashes: Words, first: int, last: int) -> None:
    for itemset in range(first, last):
        hashes[itemset] = set_hash(row_of(members, itemset))


@filling_kernel
def _fill_slots(hashes: Words, slots: Ids) -> bool:
    """Returns whether two sets share a hash."""
    mask, has_twins = len(slots) - 1, False
    for itemset in range(len(hashes)):
        slot = int(hashes[itemset] >> np.uint64(32)) & mask
        while slots[slot] >= 0:
            has_twins |= hashes[slots[slot]] == hashes[itemset]
            slot = (slot + 1) & mask
        slots[slot] = itemset
    return has_twins


@kernel
def _find_all(index: SetIndex, sets: Ragged) -> Ids:
    ids = np.empty(len(sets.offsets) - 1, np.int32)
    for row in range(len(ids)):
        ids[row] = find_set(index, row_of(sets, row))
    return ids


@filling_kernel
def _find_subsets(index: SetIndex, verify: bool, subsets: Ids, first: int, last: int) -> None:
    for itemset in range(first, last):
        start = index.members.offsets[itemset]
        items = index.members.values[start : index.members.offsets[itemset + 1]]
        for position in range(len(items)):
            code = index.hashes[itemset] - item_hash(items[position])
            subsets[start + position] = _probe(index, code, items, position, verify)


@kernel
def _find_entries(members: Ragged, ids: Ids, items: Ids) -> Counts:
    entries = np.empty(len(ids), np.int64)
    for query in range(len(ids)):
        entries[query] = members.offsets[ids[query]]
        for entry in range(members.offsets[ids[query]], members.offsets[ids[query] + 1]):
            entries[query] += members.values[entry] < items[query]
    return entries
