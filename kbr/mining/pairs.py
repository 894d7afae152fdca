"""The frequent pairs of items in sparse data, from one product of sparse matrices.

If M has a one where a row holds an item, MᵀM has the count of every pair. The work follows the pairs that
occur, which in a shop's baskets are few of all that could.
"""

from collections.abc import Iterator

import numpy as np

from kbr.core.ragged import Ragged, cut_by_entries, offsets_of
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.threads import chunks

_STEPS_TO_IMPORT = 150_000
_PRODUCTS_A_STEP = 60
_CELLS_AT_ONCE = 1 << 19


def steps_of_pairing(rows: Ragged, wanted: Flags) -> float:
    """The steps that `pairs_in` would take for the `wanted` items, including the import of SciPy."""
    return _STEPS_TO_IMPORT + float((rows.where(wanted[rows.values]).lengths ** 2).sum()) / _PRODUCTS_A_STEP


def pairs_in(rows: Ragged, wanted: Flags, min_count: int) -> Iterator[Ids]:
    """The pairs of `wanted` items that `min_count` rows hold, one on each line, in lexicographic order.

    They come in chunks, so that the caller can give up before they fill its memory.
    """
    from scipy.sparse import csr_array

    offsets, items = rows.where(wanted[rows.values])
    matrix = csr_array((np.ones(len(items), np.int32), items, offsets), shape=(rows.size, len(wanted)))
    tidlists = matrix.T.tocsr()
    # An item has no more partners than there are entries in its rows.
    partners = np.minimum(tidlists @ np.diff(offsets), np.count_nonzero(wanted))

    def keys_from(part: slice) -> Counts:
        """The frequent pairs whose first item is in `part`, each as one number, ascending."""
        counts = (tidlists[part] @ matrix).tocoo()
        first, second = counts.row + np.int64(part.start), counts.col
        return np.sort((first * len(wanted) + second)[(counts.data >= min_count) & (first < second)])

    parts = cut_by_entries(offsets_of(partners), _CELLS_AT_ONCE)
    for keys in chunks(map(keys_from, parts), len, _CELLS_AT_ONCE):
        yield np.column_stack(np.divmod(np.concatenate(keys), len(wanted))).astype(np.int32)
