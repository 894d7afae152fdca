"""For each row, the items that it lacks, each with the best rule that proposes it."""

import math
from typing import NamedTuple

import numpy as np

from kbr.applying.antecedents import PrefixTree, TooManyMatchesError, spread
from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Counts, Flags, Ids, Indices, Ratios
from kbr.runtime.threads import batches, run_tasks, thread_count

# What one thread holds at a time, however many rows and rules there are.
_CELLS_A_BLOCK = 1 << 24
_MOST_MATCHES = 1 << 20


class Proposals(NamedTuple):
    """By row, and within a row the best first."""

    rows: Counts
    items: Ids
    rules: Ids


def proposals_for(
    rules: RuleTable, confidence: Ratios, lift: Ratios, data: LocalDataset, most: int
) -> Proposals:
    """`rules` share the vocabulary of `data`. The best has most confidence, then lift, then fewest items."""
    recommender = _Recommender(rules, np.nan_to_num(confidence), np.nan_to_num(lift), data, most)
    most_rows = _CELLS_A_BLOCK // max(1 << 10, len(data.vocabulary))
    blocks = batches(data.size, 1 + min(most_rows, data.size // thread_count()))
    rows, ranks = map(np.concatenate, zip(*run_tasks(recommender.best, blocks, "Recommending"), strict=True))
    return Proposals(rows, recommender.items[ranks], recommender.rules[ranks])


class _Recommender:
    """An *offer* is one conclusion of one rule. Offers are numbered by their rank, the best first."""

    def __init__(
        self, rules: RuleTable, confidence: Ratios, lift: Ratios, data: LocalDataset, most: int
    ) -> None:
        self._data, self._most = data, most
        # A row that has one value of a column is offered no other, so a column takes one place.
        columns = data.vocabulary.single_valued_attribute
        self._place_of = np.where(columns < 0, np.arange(len(columns), dtype=np.int32), columns)
        is_vacant = data.rows.renamed(self._place_of).value_counts(len(columns)) < data.size  # in some row
        self.items, self.rules = _offers_of(rules, confidence, lift, is_lacked=is_vacant[self._place_of])

        antecedents, which = np.unique(rules.antecedent[self.rules], return_inverse=True)
        self._tree = PrefixTree.of(rules.sets.take(antecedents), data.item_counts)
        self._offers = Ragged.grouped(self._tree.ends[which], np.arange(len(which)), len(self._tree.items))

    def best(self, block: slice) -> tuple[Indices, Indices]:
        """The rows and ranks of the offers that some rows get."""
        try:
            owners, ranks = self._best(self._data.rows.take(block))
        except TooManyMatchesError:
            middle = (block.start + block.stop) // 2
            halves = self.best(slice(block.start, middle)), self.best(slice(middle, block.stop))
            rows, ranks = map(np.concatenate, zip(*halves, strict=True))
            return rows, ranks
        return owners + block.start, ranks

    def _best(self, rows: Ragged) -> tuple[Indices, Indices]:
        room, width = _MOST_MATCHES if rows.size > 1 else math.inf, len(self._place_of)
        holds = np.zeros((rows.size, width), np.bool_)
        holds[rows.owners, rows.values] = True
        owners, entries = spread(*self._tree.reached(rows, holds, room), self._offers.offsets, room)
        ranks = self._offers.values[entries]
        holds[rows.owners, self._place_of[rows.values]] = True
        lacked = np.flatnonzero(~holds[owners, self._place_of[self.items[ranks]]])

        offers = max(1, len(self.items))
        owners, ranks = owners[lacked].astype(np.int64), ranks[lacked]
        cells, ranks = np.divmod(np.sort((owners * width + self.items[ranks]) * offers + ranks), offers)
        is_best = np.diff(cells, prepend=-1) > 0
        owners, ranks = np.divmod(np.sort(cells[is_best] // width * offers + ranks[is_best]), offers)
        starts = offsets_of(np.bincount(owners, minlength=rows.size))
        is_shown = np.arange(len(owners)) - starts[owners] < self._most
        return owners[is_shown], ranks[is_shown]


def _offers_of(rules: RuleTable, confidence: Ratios, lift: Ratios, is_lacked: Flags) -> tuple[Ids, Ids]:
    """The items and rules of the offers that can win, by rank.

    Rules of several conclusions offer one item for one antecedent many times, and only the best counts.
    """
    order = np.lexsort((rules.sets.lengths[rules.union], -lift, -confidence)).astype(np.int32)
    order = order[~rules.is_negated[order]]
    conclusions = rules.sets.take(rules.consequent[order])
    conclusions = conclusions.where(is_lacked[conclusions.values])
    items, makers = conclusions.values, order[conclusions.owners]
    pairs = rules.antecedent[makers].astype(np.int64) * len(is_lacked) + items
    firsts = np.sort(np.unique(pairs, return_index=True)[1])
    return items[firsts], makers[firsts]
