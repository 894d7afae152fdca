"""The size of a basket, which makes all its items go together."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged, offsets_of
from kbr.discovery.cells import Counter
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios

LEAST_ITEMS = 10  # with fewer, the rest of a basket is a few particular items, not a size

_CORRELATION_OF_COMPANIONS = 0.3
_COMPANIONS_OF_A_SET = 3
_EXACT_SIZES = 14  # larger baskets are alike within a band
_BAND_RATIO = 1.3


@dataclass(frozen=True, eq=False)
class Baskets:
    """The items that make up the size. None do in a table."""

    items: frozenset[int] = frozenset()
    largest: int = 0
    # A set that is sold whole makes its baskets big, and its other parts must not explain it away.
    companions: Mapping[int, frozenset[int]] = field(default_factory=dict)

    def may_exceed_size(self, conditions: Ids, conclusions: Ids, counter: Counter, needed: float) -> Flags:
        """Whether every condition of a rule shows any sign of mattering among baskets of like size.

        This is Mantel and Haenszel's test, for all rules at once. It asks for half the standard score
        of the evidence `needed`, and passes the parts of a set.
        """
        members = np.column_stack([conditions, conclusions])
        in_sets = (item for item, others in self.companions.items() if len(others) >= _COMPANIONS_OF_A_SET)
        passes: Flags = np.logical_not(np.isin(members, list(self.items.difference(in_sets))).all(axis=1))
        if not passes.all():
            passes[~passes] = self._weakest_scores(members[~passes], counter) >= np.sqrt(needed) / 2
        return passes

    def _weakest_scores(self, members: Ids, counter: Counter) -> Ratios:
        length = members.shape[1]
        left_out = [(), (-1,), *(each for x in range(length - 1) for each in ((x,), (x, -1)))]
        parts = (np.sort(np.delete(members, places, axis=1)) for places in left_out)
        sets, ids = ItemSets.intern(*map(Ragged.of_matrix, parts))
        bands = np.ceil(_EXACT_SIZES * _BAND_RATIO ** np.arange(1, 60)).astype(np.int64)
        edges = np.concatenate([np.arange(_EXACT_SIZES), bands[bands <= self.largest]])
        by_size = counter.count_by_size(sets.members, self.items, edges).astype(float)

        def by_others(counts: Ratios, held: int) -> Ratios:
            """From the size of a basket to its size without the conclusion, which is `held` or not."""
            return np.add.reduceat(
                counts[held:], np.r_[: _EXACT_SIZES - 1, _EXACT_SIZES - held : len(edges) - held]
            )

        whole, but_y, *others = (by_size.take(each, axis=1) for each in ids)
        scores = []
        for but_x, but_both in zip(others[::2], others[1::2], strict=True):
            both, only_y = by_others(whole, 1), by_others(but_x - whole, 1)
            only_x = by_others(but_y - whole, 0)
            rows = both + only_x + only_y + by_others(but_both - but_x - but_y + whole, 0)
            x, y = ((both + only) / np.maximum(rows, 1) for only in (only_x, only_y))
            variance = (x * (1 - x) * y * (1 - y) * rows * rows / np.maximum(rows - 1, 1)).sum(axis=0)
            scores.append((both - x * y * rows).sum(axis=0) / np.sqrt(variance + 1e-6))
        return np.min(scores, axis=0)


def companions_among(pairs: Ids, both: Ratios, shares: Ratios) -> dict[int, frozenset[int]]:
    """For each item, those that it is correlated with closely, and far more than with items at large.

    `both` and `shares` are shares of the rows, of each frequent pair and of each item.
    """
    x, y = shares[pairs.T]
    correlations = (both - x * y) / np.sqrt(x * (1 - x) * y * (1 - y) + 1e-12)
    owners, values = pairs.ravel(), correlations.repeat(2)
    order, partners = np.lexsort((-values, owners)), np.bincount(owners, minlength=len(shares))
    place = 3 * np.count_nonzero(partners) // 4
    lower_quartiles = np.zeros(len(shares))
    lower_quartiles[partners > place] = values[order[offsets_of(partners)[:-1][partners > place] + place]]
    is_close = correlations > np.maximum(
        _CORRELATION_OF_COMPANIONS, 3 * lower_quartiles[pairs].max(axis=1, initial=0)
    )
    companions = defaultdict(set)
    for first, second in pairs[is_close].tolist():
        companions[first].add(second)
        companions[second].add(first)
    return {item: frozenset(others) for item, others in companions.items()}


def sizes_vary(sizes: Counts, rows: Counts, shares: Ratios) -> bool:
    """Whether they vary more than they would if items with these `shares` of the rows were independent.

    Where every row has one size, as in a table that is written as baskets, the size of the rest would
    give the conclusion away, and so explain everything.
    """
    return bool(rows @ (sizes - shares.sum()) ** 2 > rows.sum() * (shares @ (1 - shares)))
