"""Small routines that the kernels of Eclat and LCM share."""

import numpy as np

from kbr.runtime.arrays import Ids, Words
from kbr.runtime.kernels import helper

_FEW_TO_SORT = 20


@helper
def set_bit(bits: Words, position: int) -> None:
    bits[np.uint64(position >> 6)] |= np.uint64(1) << np.uint64(position & 63)


@helper
def sort_in_place(values: Ids, ordered: int) -> None:
    """Sort `values`, of which the first `ordered` ascend already.

    A few more values take an insertion sort that has no branch to mispredict. Many take Shell's sort with
    Knuth's gaps, which compiles far sooner than NumPy's.
    """
    if len(values) - ordered <= _FEW_TO_SORT:
        for entry in range(ordered, len(values)):
            carried = values[entry]
            for place in range(entry):
                values[place], carried = min(values[place], carried), max(values[place], carried)
            values[entry] = carried
        return
    gap = 1
    while 12 * gap < len(values):
        gap = 3 * gap + 1
    while gap:
        for entry in range(gap, len(values)):
            value, place = values[entry], entry
            while place >= gap and values[place - gap] > value:
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
        gap //= 3
