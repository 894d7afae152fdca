"""The size of a basket, which makes all its items go together."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kbr.discovery.features import Feature
from kbr.discovery.untargeted.factors import SizeFactor
from kbr.discovery.untargeted.mantel_haenszel import correlation
from kbr.discovery.untargeted.pair_counts import PairCounts
from kbr.discovery.untargeted.variables import Variables

# Two items that are correlated so closely are parts of a set. It is they that make their baskets big.
CORRELATION_OF_A_SET = 0.5

_OTHER_PARTS_OF_A_LARGE_SET = 3


class BasketSizes(NamedTuple):
    """The two ways of comparing baskets of like size. A table has neither."""

    counted: frozenset[Feature] = frozenset()  # The items that make up the size.
    total: SizeFactor | None = None
    rest: SizeFactor | None = None  # The size without a rule's own items. None if sizes hardly vary.
    vary: bool = False  # Whether any two baskets differ in size.


def basket_sizes(variables: Variables, counts: PairCounts) -> BasketSizes:
    """The sizes leave out large sets that are sold whole, which say nothing of how much else is bought.

    Size makes items go together only if it varies more than it would among independent items.
    """
    counted = variables.basket_items and variables.basket_items.difference(_parts_of_large_sets(counts))
    if not counted:
        return BasketSizes()
    sizes = variables.table.count_of(counted)
    shares = np.sort([item.level_rows[1] for item in counted]) / len(sizes)
    varies = sizes.var() > shares @ (1 - shares)
    total = SizeFactor(sizes)
    return BasketSizes(counted, total, SizeFactor(sizes, total) if varies else None, bool(np.ptp(sizes)))


def _parts_of_large_sets(counts: PairCounts) -> Iterable[Feature]:
    close_partners = Counter[int]()
    for first, second, tables in counts.batches():
        is_close = correlation(tables) >= CORRELATION_OF_A_SET
        close_partners.update([*first[is_close].tolist(), *second[is_close].tolist()])
    splits = (split for split, number in close_partners.items() if number >= _OTHER_PARTS_OF_A_LARGE_SET)
    return [counts.layout.splits[split].feature for split in splits]
