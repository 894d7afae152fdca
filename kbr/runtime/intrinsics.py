"""What a compiled kernel does in one instruction. These are the uncompiled forms."""

from typing import Any

import numpy as np

BLOCK = 16


def wide(number: Any) -> int:
    """As 64 bits, unlike `int`. A helper is compiled again for each width that it is given."""
    return int(number)


def popcount(word: np.uint64) -> int:
    """The ones in a word."""
    return int(word).bit_count()


def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest one in a word that has one."""
    return (int(word) & -int(word)).bit_length() - 1


def highest_bit(word: np.uint64) -> int:
    """The position of the highest one in a word that has one."""
    return int(word).bit_length() - 1


def prefetch(array: np.ndarray[Any, Any], index: int) -> None:
    """Start to bring an element into the cache. The index may be out of range."""


def copy_block(source: np.ndarray[Any, Any], start: int, target: np.ndarray[Any, Any], place: int) -> None:
    """Copy `BLOCK` elements."""
    target[place : place + BLOCK] = source[start : start + BLOCK]
