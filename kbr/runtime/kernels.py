"""Kernels: plain Python over arrays, compiled by Numba on first need.

Small work runs uncompiled, so that it waits neither for Numba's import nor for its compiler.
A kernel must therefore mean the same both ways: widen `int32` elements with `int()` before
arithmetic that may overflow, and keep `uint64` words apart from signed integers.
"""

import sys
from collections.abc import Callable
from threading import RLock
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# The steps that Python takes in the time it costs to load a cached kernel: the first, and a later one.
_STEPS_TO_LOAD_FIRST = 100_000
_STEPS_TO_LOAD_NEXT = 5_000

_helpers: dict[Callable[..., Any], dict[str, object]] = {}  # with Numba's options for each
_compiling = RLock()


class Kernel(Generic[P, R]):
    """A function that Python calls with arrays. It releases the GIL once compiled."""

    # For tests: True compiles every kernel, False none.
    forced: ClassVar[bool | None] = None

    def __init__(self, function: Callable[P, R], allocates: bool) -> None:
        self._function, self._allocates = function, allocates
        self._compiled: Callable[P, R] | None = None
        self._steps = 0.0

    def sized(self, steps: float) -> Callable[P, R]:
        """The function to call for work of at most about `steps` turns of an inner loop."""
        self._steps += steps
        patience = _STEPS_TO_LOAD_NEXT if "kbr.runtime.compiler" in sys.modules else _STEPS_TO_LOAD_FIRST
        if not (self._steps > patience if self.forced is None else self.forced):
            return np.errstate(over="ignore")(self._function)  # hashes wrap on purpose
        with _compiling:
            if self._compiled is None:
                from kbr.runtime.compiler import compile_kernel

                self._compiled = compile_kernel(self._function, self._allocates, _helpers)
        return self._compiled


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    return Kernel(function, allocates=True)


def filling_kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """A kernel that only fills the arrays given. Like a helper, it counts no references."""
    return Kernel(function, allocates=False)


def helper(function: F) -> F:
    """Let kernels call `function`. It may not make or return arrays, and so counts no references."""
    _helpers[function] = {"_nrt": False}
    return function


def allocating_helper(function: F) -> F:
    """Let kernels call `function`, which makes or returns arrays."""
    _helpers[function] = {"_nrt": True}
    return function


def inline_helper(function: F) -> F:
    """Paste `function` into its callers. This lets any of them take a view of an array from it."""
    _helpers[function] = {"_nrt": True, "inline": "always"}
    return function


def popcount(word: np.uint64) -> int:
    """The ones in a word. One instruction in a compiled kernel."""
    return int(word).bit_count()


def lowest_bit(word: np.uint64) -> int:
    """The position of the lowest one in a word that has one. One instruction in a compiled kernel."""
    return (int(word) & -int(word)).bit_length() - 1


BLOCK = 16


def copy_block(source: np.ndarray[Any, Any], start: int, target: np.ndarray[Any, Any], place: int) -> None:
    """Copy `BLOCK` elements. One load and one store in a compiled kernel."""
    target[place : place + BLOCK] = source[start : start + BLOCK]


@allocating_helper
def doubled(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """A flat array of twice the room, which starts as `array` does."""
    larger = np.empty(2 * len(array), array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger
