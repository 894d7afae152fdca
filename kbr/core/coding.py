"""Python objects as the numbers of their distinct values, without a Python step for each."""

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
    codes, indices = defaultdict[T, int](count().__next__), array("I")
    for cells in blocks:
        found = itemgetter(*cells)(codes) if len(cells) > 1 else [codes[cell] for cell in cells]
        indices += array("I", found)
    return list(codes), np.asarray(indices).view(np.int32)
