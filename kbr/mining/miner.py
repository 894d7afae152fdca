"""From data to every rule that meets the thresholds."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.mining.counted_sets import CountedSets, counted_sets
from kbr.mining.eclat import frequent_sets
from kbr.mining.rule_walk import rules_among
from kbr.mining.search import Search
from kbr.options.mining import MineOptions, SearchOptions
from kbr.runtime.memory import memory_budget

# A function from a data set and a search to the sets that it finds, such as `frequent_sets`.
Finder = Callable[[Any, Search], CountedSets]


def search_for(data: Dataset, options: SearchOptions) -> Search:
    """The search that `options` ask for in `data`, with its defaults filled in."""
    max_length = options.max_length or len(data.vocabulary) + 1
    min_count, budget = options.least_rows(data.size), memory_budget(options.max_memory)
    return Search(int(min_count), int(max_length), budget, options=options)


def positive_rules(
    data: Dataset, options: MineOptions, search: Search, find: Finder = frequent_sets
) -> RuleTable:
    """The rules that meet the support, the confidence and the length limits, in sort order."""
    if search.target >= 0:
        frequent, sides = _rules_toward_target(data, options.least_confidence, search, find)
    else:
        frequent = find(data, search)
        longest = int(options.max_consequent or search.max_length)
        sides = rules_among(frequent, options.least_confidence, longest, search)
    x, y, xy = sides
    return RuleTable(
        data.vocabulary,
        frequent.sets,
        x,
        y,
        xy,
        set_counts=frequent.counts,
        reading=data.reading,
        data=data,
        min_confidence=options.least_confidence,
        complete=True,
    )


def _rules_toward_target(
    data: Dataset, confidence: float, search: Search, find: Finder
) -> tuple[CountedSets, list[Any]]:
    """The counted sets of the confident rules X → target, and the ids of X, Y and X ∪ Y of each rule.

    Antecedents are searched for only in the rows that hold the target, and are then counted in all rows.
    """
    # Each antecedent is stored twice, with the target and without, so it gets half the memory.
    for_antecedents = search._replace(max_length=search.max_length - 1, budget=search.budget // 2)
    if for_antecedents.max_length:
        found = find(data, for_antecedents)
    else:
        found = counted_sets(data, Ragged.of([]), np.zeros(0, int))
    antecedents, hits = found.sets.members, found.counts
    hits[EMPTY] = data.item_counts[search.target]
    coverage = data.count(antecedents)

    unions = antecedents.union(Ragged.singles(np.full(antecedents.size, search.target)))
    sets, (x, xy) = ItemSets.intern(antecedents, unions)
    counts = np.empty(len(sets), np.int64)
    counts[x], counts[xy] = coverage, hits
    confident = 1 + np.flatnonzero(hits[1:] / coverage[1:] >= confidence)  # The empty set gives no rule.
    target_alone = xy[EMPTY]
    return CountedSets(sets, counts), [x[confident], np.full(len(confident), target_alone), xy[confident]]
