"""A hash table that finds rules by one of their item sets and a number, such as the id of the other side."""

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Counts, Ids, Indices, Ratios
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares

# 2**63 divided by the golden ratio, for multiplicative hashing (Knuth, TAOCP volume 3, section 6.4).
_HASH_MULTIPLIER = 0x4F1BBCDCBFA53E0B
_EMPTY_SLOT = -1


class RuleLookup:
    """Holds an entry for each pair of an item set in `sets` and a number in `keys`.

    Of entries with the same pair it keeps the one with the highest score, and then the first. Each item set
    has a small table of its own, with linear probing, so that work on one set stays in the cache.
    """

    def __init__(self, set_count: int, sets: Ids, keys: Indices, scores: Ratios | None = None) -> None:
        offsets = offsets_of(2 * np.bincount(sets, minlength=set_count))
        self._tables = Ragged(offsets, np.full(offsets[-1], _EMPTY_SLOT, np.int32))
        self._keys = keys.astype(np.int64, copy=False)
        scores = np.zeros(len(sets)) if scores is None else scores
        _insert_entries.sized(len(sets))(self._tables, self._keys, sets, scores)

    def find(self, sets: Ids, keys: Indices) -> Ids:
        """The entry that is kept for each pair of a set and a key, or -1 if there is none."""
        found, wanted = np.empty(len(sets), np.int32), keys.astype(np.int64, copy=False)
        find_entries = _find_entries.sized(len(sets))
        run_tasks(
            lambda part: find_entries(self._tables, self._keys, sets[part], wanted[part], found[part]),
            shares(len(sets), 4 * len(sets)),
            "Reducing",
        )
        return found


def best_with_same_key(set_count: int, sets: Ids, keys: Indices, scores: Ratios | None = None) -> Ids:
    """For each entry, the one with the highest score, and then the first, that has its set and its key."""
    return RuleLookup(set_count, sets, keys, scores).find(sets, keys)


@on_views
@kernel
def _insert_entries(tables: Ragged, keys: Counts, sets: Ids, scores: Ratios) -> None:
    """Put each entry in the table of its set, unless one with its key and no lower score is there."""
    for entry in range(len(sets)):
        slot = _slot_of(tables, keys, sets[entry], keys[entry])
        rival = tables.values[slot]
        if rival == _EMPTY_SLOT or scores[entry] > scores[rival]:
            tables.values[slot] = entry


@on_views
@kernel
def _find_entries(tables: Ragged, keys: Counts, sets: Ids, wanted: Counts, found: Ids) -> None:
    """Fill `found` with the entry for each of the `sets` and the `wanted` key beside it, or -1."""
    for query in range(len(sets)):
        itemset = sets[query]
        if tables.offsets[itemset] == tables.offsets[itemset + 1]:
            found[query] = _EMPTY_SLOT
        else:
            found[query] = tables.values[_slot_of(tables, keys, itemset, wanted[query])]


@helper
def _slot_of(tables: Ragged, keys: Counts, itemset: int, key: int) -> int:
    """The slot of an item set's table that holds `key`, or else the free slot where it would go."""
    offsets, slots = tables
    start, stop = offsets[itemset], offsets[itemset + 1]
    hash_of_31_bits = ((key * _HASH_MULTIPLIER) >> 32) & 0x7FFFFFFF
    slot = start + (hash_of_31_bits * (stop - start) >> 31)
    while slots[slot] != _EMPTY_SLOT and keys[slots[slot]] != key:
        slot = slot + 1 if slot + 1 < stop else start
    return slot
