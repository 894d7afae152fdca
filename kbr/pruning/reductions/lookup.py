"""Finding rules by one of their item sets and a number."""

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Counts, Ids, Indices, Ratios
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares

_GOLDEN_RATIO = 0x4F1BBCDCBFA53E0B  # of 2**63, for Knuth's multiplicative hash


class Lookup:
    """Of the entries that share a set and a key it finds the one with the best score, and then the first.

    Each set has a small hash table of its own, so that work on one set stays in the cache.
    """

    def __init__(self, set_count: int, sets: Ids, keys: Indices, scores: Ratios | None = None) -> None:
        offsets = offsets_of(2 * np.bincount(sets, minlength=set_count))
        self._tables = Ragged(offsets, np.full(offsets[-1], -1, np.int32))
        self._keys = keys.astype(np.int64, copy=False)
        ranks = np.zeros(len(sets)) if scores is None else scores
        _insert.sized(len(sets))(self._tables, self._keys, sets, ranks)

    def find(self, sets: Ids, keys: Indices) -> Ids:
        """The entry for each pair, or -1."""
        found, wanted = np.empty(len(sets), np.int32), keys.astype(np.int64, copy=False)
        search = _search.sized(len(sets))
        run_tasks(
            lambda part: search(self._tables, self._keys, sets[part], wanted[part], found[part]),
            shares(len(sets), 4 * len(sets)),
            "Reducing",
        )
        return found


def best_alike(set_count: int, sets: Ids, keys: Indices, scores: Ratios | None = None) -> Ids:
    """For each entry, the best of those with its set and key."""
    return Lookup(set_count, sets, keys, scores).find(sets, keys)


@on_views
@kernel
def _insert(tables: Ragged, keys: Counts, sets: Ids, scores: Ratios) -> None:
    for entry in range(len(sets)):
        slot = _slot(tables, keys, sets[entry], keys[entry])
        if tables.values[slot] < 0 or scores[entry] > scores[tables.values[slot]]:
            tables.values[slot] = entry


@on_views
@kernel
def _search(tables: Ragged, keys: Counts, sets: Ids, wanted: Counts, found: Ids) -> None:
    for query in range(len(sets)):
        is_empty = tables.offsets[sets[query]] == tables.offsets[sets[query] + 1]
        found[query] = -1 if is_empty else tables.values[_slot(tables, keys, sets[query], wanted[query])]


@helper
def _slot(tables: Ragged, keys: Counts, itemset: int, key: int) -> int:
    """Where a key is in a set's table, or else would go."""
    start, stop = int(tables.offsets[itemset]), int(tables.offsets[itemset + 1])
    slot = start + ((((int(key) * _GOLDEN_RATIO) >> 32) & 0x7FFFFFFF) * (stop - start) >> 31)
    while tables.values[slot] >= 0 and keys[tables.values[slot]] != key:
        slot = slot + 1 if slot + 1 < stop else start
    return slot
