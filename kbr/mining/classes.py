"""Generators and their closures.

The item sets that the same rows hold form an *equivalence class*. Its one largest set is closed, and its
minimal sets are its generators (Bastide et al., 2000).
"""

from typing import NamedTuple

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.mining.counted_sets import CountedSets, counted_sets
from kbr.mining.lcm import GENERATORS, GENERATORS_AND_CLOSURES, sets_of_kind
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts, Ids


class EquivalenceClasses(NamedTuple):
    """Generators and their closures."""

    generators: ItemSets  # These are minimal among non-empty sets, so an item that is in every row is one.
    closed: CountedSets
    closure: Ids  # of each generator; the empty set stands for itself

    @property
    def counts(self) -> Counts:
        """The count of each generator."""
        return self.closed.counts[self.closure]


def generator_sets(data: LocalDataset, search: Search) -> CountedSets:
    """The frequent sets that have fewer rows than each of their subsets."""
    sets = antecedent_sets(data, search)
    return sets.where(sets.counts < data.size)


def antecedent_sets(data: LocalDataset, search: Search) -> CountedSets:
    """The generators, and also each item that is in every row, since an antecedent cannot be empty."""
    candidates = counted_sets(data, *sets_of_kind(data, search, GENERATORS))
    return candidates.where(candidates.is_generator())


def classes_of(data: LocalDataset, search: Search) -> EquivalenceClasses:
    """The generators of up to `search.max_length` items, with their closures of any length."""
    # The search lists each candidate for a generator, and then its closure.
    listed, counts = sets_of_kind(data, search, GENERATORS_AND_CLOSURES)
    candidates, (ids,) = ItemSets.intern(listed.take(slice(0, None, 2)))
    place_of = np.zeros(len(candidates), np.int64)
    place_of[ids] = np.arange(0, listed.size, 2)
    is_generator = CountedSets(candidates, np.append(data.size, counts[place_of[1:]])).is_generator()
    places = place_of[is_generator][1:]

    closed, (closure,) = ItemSets.intern(listed.take(places + 1))
    closed_counts = np.full(len(closed), data.size, np.int64)
    closed_counts[closure] = counts[places]
    generators = ItemSets(candidates.take(is_generator))
    return EquivalenceClasses(generators, CountedSets(closed, closed_counts), np.insert(closure, 0, EMPTY))
