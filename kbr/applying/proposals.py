"""Matching many rules against many rows, to find the best items that each row lacks."""

import math
from typing import NamedTuple

import numpy as np

from kbr.applying.antecedents import PrefixTree, TooManyMatchesError, expand
from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Flags, Ids, Indices, Ratios
from kbr.runtime.threads import batches, run_tasks, thread_count

# These bound what one thread holds at a time, however many rows and rules there are.
_CELLS_A_BLOCK = 1 << 24
_MOST_MATCHES = 1 << 20


class Proposals(NamedTuple):
    """Items proposed for rows, each with its rule. They are in order of row, and within a row of merit."""

    rows: Indices
    items: Ids
    rules: Ids


def proposals_for(
    rules: RuleTable, confidence: Ratios, lift: Ratios, data: LocalDataset, most: int
) -> Proposals:
    """Up to `most` proposals for each row of `data`, whose vocabulary the rules share.

    The best rule has the highest confidence, then the highest lift, then the fewest items.
    """
    matcher = _OfferMatcher(rules, np.nan_to_num(confidence), np.nan_to_num(lift), data, most)
    most_rows = _CELLS_A_BLOCK // max(1 << 10, len(data.vocabulary))
    blocks = batches(data.size, 1 + min(most_rows, data.size // thread_count()))
    rows, ranks = _joined(run_tasks(matcher.best_offers, blocks, "Recommending"))
    return Proposals(rows, matcher.items[ranks], matcher.rules[ranks])


class _OfferMatcher:
    """Finds the offers that rows get.

    An *offer* is one conclusion of one rule, and its *rank* is its place among all offers, the best first.
    A row that has one value of a column is offered no other, so all values of a column share one *slot*.
    """

    def __init__(
        self, rules: RuleTable, confidence: Ratios, lift: Ratios, data: LocalDataset, most: int
    ) -> None:
        self._data, self._most = data, most
        columns = data.vocabulary.single_valued_attribute
        self._slot_of = np.where(columns < 0, np.arange(len(columns), dtype=np.int32), columns)
        is_free_in_some_row = data.rows.renamed(self._slot_of).value_counts(len(columns)) < data.size
        self.items, self.rules = _ranked_offers(rules, confidence, lift, is_free_in_some_row[self._slot_of])

        antecedents, antecedent_of_offer = np.unique(rules.antecedent[self.rules], return_inverse=True)
        self._tree = PrefixTree.of(rules.sets.take(antecedents), data.item_counts)
        nodes = self._tree.ends[antecedent_of_offer]
        self._offers_at_node = Ragged.grouped(nodes, np.arange(len(nodes)), len(self._tree.items))

    def best_offers(self, block: slice) -> tuple[Indices, Indices]:
        """The rows of a block and the ranks of their best offers. A block with too many matches is halved."""
        rows = self._data.rows.take(block)
        try:
            owners, ranks = self._open_offers(rows)
        except TooManyMatchesError:
            middle = (block.start + block.stop) // 2
            halves = slice(block.start, middle), slice(middle, block.stop)
            return _joined([self.best_offers(half) for half in halves])
        owners, ranks = self._best_for_each_item(owners, ranks)
        starts = offsets_of(np.bincount(owners, minlength=rows.size))
        is_among_best = np.arange(len(owners)) - starts[owners] < self._most
        return owners[is_among_best] + block.start, ranks[is_among_best]

    def _open_offers(self, rows: Ragged) -> tuple[Indices, Indices]:
        """Each pair of a row and an offer whose conditions the row holds, and whose slot it has free."""
        most_matches = _MOST_MATCHES if rows.size > 1 else math.inf
        holds = np.zeros((rows.size, len(self._slot_of)), np.bool_)
        holds[rows.owners, rows.values] = True
        owners, nodes = self._tree.reached(rows, holds, most_matches)
        owners, entries = expand(owners, nodes, self._offers_at_node.offsets, most_matches)
        ranks = self._offers_at_node.values[entries]

        holds[rows.owners, self._slot_of[rows.values]] = True
        is_free = ~holds[owners, self._slot_of[self.items[ranks]]]
        return owners[is_free].astype(np.int64), ranks[is_free]

    def _best_for_each_item(self, owners: Indices, ranks: Indices) -> tuple[Indices, Indices]:
        """Keep a row's best offer of each item, and sort by row and rank.

        Sorting one integer key is far quicker than sorting by several, so the keys are packed into one.
        """
        item_count, offer_count = len(self._slot_of), max(1, len(self.items))
        cells = owners * item_count + self.items[ranks]
        cells, ranks = np.divmod(np.sort(cells * offer_count + ranks), offer_count)
        is_first_of_cell = np.diff(cells, prepend=-1) > 0
        owners, ranks = cells[is_first_of_cell] // item_count, ranks[is_first_of_cell]
        return np.divmod(np.sort(owners * offer_count + ranks), offer_count)


def _ranked_offers(rules: RuleTable, confidence: Ratios, lift: Ratios, is_wanted: Flags) -> tuple[Ids, Ids]:
    """The item and the rule of each offer that can win, by rank. `is_wanted` has a flag for each item.

    Rules of several conclusions offer one item for one antecedent many times, and only the best counts.
    """
    order = np.lexsort((rules.sets.lengths[rules.union], -lift, -confidence)).astype(np.int32)
    order = order[~rules.is_negated[order]]
    conclusions = rules.sets.take(rules.consequent[order])
    conclusions = conclusions.where(is_wanted[conclusions.values])
    items, offering_rules = conclusions.values, order[conclusions.owners]
    pairs = rules.antecedent[offering_rules].astype(np.int64) * len(is_wanted) + items
    firsts = np.sort(np.unique(pairs, return_index=True)[1])
    return items[firsts], offering_rules[firsts]


def _joined(parts: list[tuple[Indices, Indices]]) -> tuple[Indices, Indices]:
    return np.concatenate([rows for rows, _ in parts]), np.concatenate([ranks for _, ranks in parts])
