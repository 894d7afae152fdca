"""The frequent pairs of sparse rows, from the product of their matrix with itself.

Its work follows the pairs that occur, which in a shop's baskets are few of all that could.
"""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.threads import batches

_STEPS_TO_IMPORT = 150_000
_PRODUCTS_A_STEP = 60
_CELLS_AT_ONCE = 1 << 23


def steps_of_pairing(rows: Ragged, wanted: Flags) -> float:
    """What `pairs_in` would cost."""
    return _STEPS_TO_IMPORT + float((rows.where(wanted[rows.values]).lengths ** 2).sum()) / _PRODUCTS_A_STEP


def pairs_in(rows: Ragged, wanted: Flags, min_count: int) -> Ids:
    """A line for each pair of `wanted` items that so many rows hold, in lexicographic order."""
    from scipy.sparse import csr_array

    offsets, items = rows.where(wanted[rows.values])
    matrix = csr_array((np.ones(len(items), np.int32), items, offsets), shape=(rows.size, len(wanted)))
    holders, keys = matrix.T.tocsr(), []
    for part in batches(len(wanted), 1 + _CELLS_AT_ONCE // max(1, int(wanted.sum()))):
        counts = (holders[part] @ matrix).tocoo()
        first, second = counts.row + np.int64(part.start), counts.col
        keys.append(np.sort((first * len(wanted) + second)[(counts.data >= min_count) & (first < second)]))
    return np.column_stack(np.divmod(np.concatenate(keys), len(wanted))).astype(np.int32)
