"""Dictionary encoding of Python objects: each becomes the number of its distinct value."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from operator import itemgetter
from typing import TypeVar

import numpy as np

from kbr.runtime.arrays import Ids

T = TypeVar("T")


def coded(cells: Iterable[T]) -> tuple[list[T], Ids]:
    """The distinct values in the order met, and each cell's index into them."""
    return coded_in_blocks([list(cells)])


def coded_in_blocks(blocks: Iterable[Sequence[T]]) -> tuple[list[T], Ids]:
    """`coded` for cells that come in blocks, which are taken as one list."""
    codes = defaultdict[T, int](count().__next__)  # A value gets the next number when it is first looked up.
    indices = array("I")
    for cells in blocks:
        # `itemgetter` looks them all up in one call, but returns a tuple only for two or more.
        found = itemgetter(*cells)(codes) if len(cells) > 1 else [codes[cell] for cell in cells]
        indices += array("I", found)
    return list(codes), np.asarray(indices).view(np.int32)
