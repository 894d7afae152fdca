"""What a compiled kernel does in one instruction. These are the uncompiled forms."""

from typing import Any

import numpy as np

BLOCK = 16


def popcount(word: np.uint64) -> int:
    """The ones in a word."""
    return int(word).bit_count()


def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest one in a word that has one."""
    return (int(word) & -int(word)).bit_length() - 1


def copy_block(source: np.ndarray[Any, Any], start: int, target: np.ndarray[Any, Any], place: int) -> None:
    """Copy `BLOCK` elements."""
    target[place : place + BLOCK] = source[start : start + BLOCK]
