"""Every rule that a basis stands for, worked out from the counts of the basis alone.

An item set that lies between a generator and its closure has the same count as both. So the basis fixes the
count of each such set, and a rule follows from it if the counts of X and of X ∪ Y are both fixed.
"""

import numpy as np

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.rules import RuleTable
from kbr.messages.errors import InputError, LimitError
from kbr.mining.counted_sets import CountedSets
from kbr.mining.eclat import frequent_sets
from kbr.mining.rule_walk import rules_among
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts
from kbr.runtime.memory import format_size


def expanded(basis: RuleTable, budget: int) -> RuleTable:
    """The rules whose counts follow from `basis` and that are as confident as one of it, in sort order."""
    if not len(basis):
        return basis
    try:
        return _derive_rules(basis, Search(1, int(basis.sets.lengths.max()), budget))
    except LimitError as error:
        raise LimitError(
            f"The rules that this basis stands for would not fit in {format_size(budget)} of memory. "
            "Mine it with a higher support or a max_length, or raise max_memory."
        ) from error


def _derive_rules(basis: RuleTable, search: Search) -> RuleTable:
    """Do the work of `expanded`. Throughout, the count -1 stands for one that is not known."""
    stated = _stated_counts(basis)
    sets = _subsets_of_rules(basis, search)
    ids = sets.find(basis.sets.members)
    counts = np.full(len(sets), -1, np.int64)
    counts[ids[ids >= 0]] = stated[ids >= 0]
    least = _lower_bounds(sets, counts)
    _fill_in_counts(sets, counts, least)

    confidence = float((stated[basis.union] / stated[basis.antecedent]).min())
    x, y, xy = rules_among(CountedSets(sets, least), confidence, search.max_length, search)
    follows = (counts[x] >= 0) & (counts[xy] >= 0)
    if basis.data:  # The counts of the consequents are needed for lift.
        counts[counts < 0] = basis.data.count(sets.take(counts < 0))
    return RuleTable(
        basis.vocabulary,
        sets,
        x[follows],
        y[follows],
        xy[follows],
        set_counts=counts,
        reading=basis.reading,
        data=basis.data,
        min_confidence=basis.min_confidence,
    )


def _stated_counts(basis: RuleTable) -> Counts:
    """The count of each set that a rule of `basis` speaks of, or -1."""
    if basis.is_negated.any():
        raise InputError("A basis holds only positive rules, and these include negative ones.")
    counts = basis.set_counts
    if counts is None or (counts[basis.antecedent] < 1).any() or (counts[basis.union] < 1).any():
        raise InputError(
            "To expand a basis, each rule needs its count and its unrounded confidence. "
            "Save the basis as csv, jsonl or parquet."
        )
    used = basis.sets.used_by(basis.antecedent, basis.consequent, basis.union)
    used[EMPTY] = True
    return np.where(used, counts, -1)


def _subsets_of_rules(basis: RuleTable, search: Search) -> ItemSets:
    """Every subset of the items of any one rule. These are mined, with the largest unions as the rows."""
    is_row = basis.sets.used_by(basis.union)
    smaller = basis.sets.subsets[is_row[basis.sets.members.owners]]
    is_row[smaller[smaller >= 0]] = False
    rows = LocalDataset(basis.vocabulary, basis.sets.take(is_row), Reading("a basis", "baskets", "rules"))
    return frequent_sets(rows, search).sets


def _sets_and_subsets(sets: ItemSets, length: int) -> tuple[Counts, Counts]:
    """The ids of the sets of one length, as a column, and a matrix with the immediate subsets of each."""
    ids = np.flatnonzero(sets.lengths == length)[:, None]
    return ids, sets.subsets[sets.members.offsets[ids] + np.arange(length)].astype(np.int64)


def _lower_bounds(sets: ItemSets, counts: Counts) -> Counts:
    """For each set, the highest known count of itself or of any superset, which its own is at least."""
    least = counts.copy()
    for length in range(int(sets.lengths.max()), 0, -1):
        ids, subsets = _sets_and_subsets(sets, length)
        np.maximum.at(least, subsets.ravel(), np.repeat(least[ids], length))
    if (least > counts)[counts >= 0].any():
        raise InputError(
            "These rules contradict each other: an item set has more rows than one of its parts."
        )
    return least


def _fill_in_counts(sets: ItemSets, counts: Counts, least: Counts) -> None:
    """Fill in the count of each set that lies between a subset and a superset with equal counts."""
    for length in range(1, int(sets.lengths.max()) + 1):
        ids, subsets = _sets_and_subsets(sets, length)
        between = ids[(counts[subsets] == least[ids]).any(axis=1)]
        counts[between] = least[between]
