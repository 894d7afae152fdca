"""Closed sets, maximal sets and generators. Sets with one closure are a *class*, and share their rows."""

from typing import NamedTuple

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.mining.counted_sets import CountedSets, counted_sets
from kbr.mining.lcm import GENERATORS, LINKED, sets_of_kind
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts, Ids


class Classes(NamedTuple):
    """Generators and their closures."""

    generators: ItemSets  # minimal among non-empty sets, so an item that is in every row is one
    closed: CountedSets
    closure: Ids  # of each generator; the empty set stands for itself

    @property
    def counts(self) -> Counts:
        return self.closed.counts[self.closure]


def generator_sets(data: LocalDataset, search: Search) -> CountedSets:
    """The frequent sets that have fewer rows than each of their subsets."""
    sets = antecedent_sets(data, search)
    return sets.where(sets.counts < data.size)


def antecedent_sets(data: LocalDataset, search: Search) -> CountedSets:
    """The generators that are minimal among non-empty sets."""
    candidates = counted_sets(data, *sets_of_kind(data, search, GENERATORS))
    return candidates.where(candidates.is_generator())


def classes_of(data: LocalDataset, search: Search) -> Classes:
    """The generators of up to `search.max_length` items, with their closures of any length."""
    rows, counts = sets_of_kind(data, search, LINKED)
    sets, (ids,) = ItemSets.intern(rows.take(slice(0, None, 2)))
    row_of = np.zeros(len(sets), np.int64)
    row_of[ids] = np.arange(0, rows.size, 2)
    wanted = CountedSets(sets, np.append(data.size, counts[row_of[1:]])).is_generator()
    row_of = row_of[wanted][1:]
    closed, (closure,) = ItemSets.intern(rows.take(row_of + 1))
    closed_counts = np.full(len(closed), data.size, np.int64)
    closed_counts[closure] = counts[row_of]
    closure = np.insert(closure, 0, EMPTY)
    return Classes(ItemSets(sets.take(wanted)), CountedSets(closed, closed_counts), closure)
