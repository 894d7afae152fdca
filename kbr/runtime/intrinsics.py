"""Operations that a compiled kernel does in one machine instruction, or in none.

These are the forms that an uncompiled kernel calls. `compiler.py` has the compiled ones.
"""

from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

BLOCK = 16


def viewed(arrays: T) -> T:
    """Flat arrays, or tuples of them, as memory views, which Python indexes twice as fast as arrays.

    Compiled, it returns its argument. Inside a kernel, use it for scratch arrays only: Numba does not know
    that the result is the same array, and may drop a store that nothing reads through the view.
    """
    if isinstance(arrays, tuple):
        return getattr(arrays, "_make", tuple)(map(viewed, arrays))  # type: ignore[return-value]
    # A memory view can index only elements in the machine's own format, which one letter names.
    is_native = isinstance(arrays, np.ndarray) and len(arrays.data.format) == 1
    return memoryview(arrays) if is_native else arrays  # type: ignore[arg-type, return-value]


def unsigned(index: Any) -> int:
    """Mark an index as not negative, so that compiled code need not test whether it counts from the end."""
    return int(index)


def wide(number: Any) -> int:
    """Widen an integer to 64 bits, so that Numba does not compile a helper again for each width."""
    return int(number)


def popcount(word: np.uint64) -> int:
    """The number of bits that are set in a word."""
    return int(word).bit_count()


def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest set bit in a word, which must not be zero."""
    return (int(word) & -int(word)).bit_length() - 1


def highest_bit(word: np.uint64) -> int:
    """The position of the highest set bit in a word, which must not be zero."""
    return int(word).bit_length() - 1


def prefetch(array: np.ndarray[Any, Any], index: int) -> None:
    """Start to bring an element into the processor's cache. The index may be out of range."""


def copy_block(source: np.ndarray[Any, Any], start: int, target: np.ndarray[Any, Any], place: int) -> None:
    """Copy `BLOCK` elements from `source[start:]` to `target[place:]`. Both must have that many."""
    target[place : place + BLOCK] = source[start : start + BLOCK]
