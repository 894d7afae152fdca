"""What a compiled kernel does in one instruction, or in none. These are the uncompiled forms."""

from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

BLOCK = 16


def viewed(arrays: T) -> T:
    """Flat arrays, or tuples of them, as memory views. Uncompiled loops over those run twice as fast.

    In a kernel it is for scratch only. Numba may drop a store that nothing reads through the view.
    """
    if isinstance(arrays, tuple):
        return getattr(arrays, "_make", tuple)(map(viewed, arrays))  # type: ignore[return-value]
    is_native = isinstance(arrays, np.ndarray) and len(arrays.data.format) == 1  # a view reads no other
    return memoryview(arrays) if is_native else arrays  # type: ignore[arg-type, return-value]


def unsigned(index: Any) -> int:
    """An index that is not negative, which spares compiled code the test for one from the end."""
    return int(index)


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
