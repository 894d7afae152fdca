"""Kernels: plain Python over arrays, compiled by Numba on first need.

Work runs uncompiled for as long as that is quicker than loading the kernel or, if it is not in Numba's
cache, compiling it. A kernel must therefore mean the same both ways: widen `int32` elements with `int()`
before arithmetic that may overflow, and keep `uint64` words apart from signed integers.
"""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from math import inf
from pathlib import Path
from threading import RLock
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar, cast

import numpy as np

from kbr.runtime.intrinsics import viewed

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

# A *step* is a turn of a kernel's inner loop in Python, and takes about a microsecond. Each cost is in steps.
_TO_START_NUMBA = 800_000
_TO_LOAD = 5_000
_TO_START_COMPILER = 500_000
_TO_COMPILE_A_BYTE = 500  # of bytecode

_helpers: dict[Callable[..., Any], dict[str, object]] = {}  # with Numba's options for each
_compiling = RLock()


class Kernel(Generic[P, R]):
    """A function that Python calls with arrays. It releases the GIL once compiled."""

    # True compiles every kernel, False none.
    forced: ClassVar[bool | None] = None
    _steps_of_all: ClassVar[float] = 0  # they share the cost of starting Numba
    _has_compiled: ClassVar[bool] = False

    def __init__(self, function: Callable[P, R], allocates: bool) -> None:
        self._function, self._allocates = function, allocates
        self._compiled: Callable[P, R] | None = None
        self._steps = 0.0
        self.takes_views = False

    def sized(self, steps: float) -> Callable[P, R]:
        """The function to call for work of at most about `steps`. Without such a bound, use `patiently`."""
        return self.compiled if self.repays(steps) else self.uncompiled

    @property
    def uncompiled(self) -> Callable[P, R]:
        function: Callable[..., R] = np.errstate(over="ignore")(self._function)  # hashes wrap on purpose
        if self.takes_views:
            return cast(Callable[P, R], lambda *arguments: function(*viewed(arguments)))
        return function

    def repays(self, steps: float) -> bool:
        """Whether compiled code is the quicker way, now that there are `steps` more to take without it."""
        if self.forced is not None:
            return self.forced
        if self._compiled is not None:
            return True
        self.charge(steps)
        return self._patience_if_cached <= 0 and self.patience <= 0  # the first spares a look on disk

    def charge(self, steps: float) -> None:
        """Count steps that are taken without compiled code."""
        self._steps += steps
        Kernel._steps_of_all += steps

    @property
    def patience(self) -> float:
        """How many more steps are quicker taken without compiled code."""
        if self.forced is not None:
            return 0 if self.forced else inf
        if not self._steps_to_compile:
            return self._patience_if_cached
        to_start = _steps_to_start_numba() + _TO_START_COMPILER * (not Kernel._has_compiled)
        return to_start + self._steps_to_compile - self._steps

    @property
    def _patience_if_cached(self) -> float:
        return max(_steps_to_start_numba() - Kernel._steps_of_all, _TO_LOAD - self._steps)

    @property
    def compiled(self) -> Callable[P, R]:
        with _compiling:
            if self._compiled is None:
                from kbr.runtime.compiler import compile_kernel

                Kernel._has_compiled |= self._steps_to_compile > 0
                self._compiled = compile_kernel(self._function, self._name, self._allocates, self._helpers)
        return self._compiled

    @cached_property
    def _helpers(self) -> dict[Callable[..., Any], dict[str, object]]:
        """Those that this kernel reaches."""
        found: dict[Callable[..., Any], dict[str, object]] = {}
        pending: list[Callable[..., Any]] = [self._function]
        for caller in pending:
            for name in caller.__code__.co_names:
                value = caller.__globals__.get(name)
                if callable(value) and value in _helpers and value not in found:
                    found[value] = _helpers[value]
                    pending.append(value)
        return found

    @cached_property
    def _name(self) -> str:
        """What keys Numba's cache, which would itself notice an edit only in the kernel's own file."""
        sources = sorted({Path(each.__code__.co_filename) for each in (self._function, *self._helpers)})
        return f"{self._function.__name__}_{zlib.crc32(b''.join(map(Path.read_bytes, sources))):08x}"

    @cached_property
    def _steps_to_compile(self) -> int:
        if _is_cached(Path(self._function.__code__.co_filename), self._name):
            return 0
        size = sum(len(each.__code__.co_code) for each in (self._function, *self._helpers))
        return _TO_COMPILE_A_BYTE * size


def _steps_to_start_numba() -> int:
    return 0 if "kbr.runtime.compiler" in sys.modules else _TO_START_NUMBA


def _is_cached(source: Path, name: str) -> bool:
    """A look into the folders that Numba documents, since asking it would cost its import.

    A wrong answer costs only time.
    """
    index = f"{source.stem}.{name}-*.nbi"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return any(Path(chosen).glob(f"*/{index}"))
    from platformdirs import user_cache_path

    personal = user_cache_path("numba", appauthor=False)
    return any(source.parent.glob(f"__pycache__/{index}")) or any(personal.glob(f"*/{index}"))


@contextmanager
def compiling_all() -> Iterator[None]:
    """Within this, even the smallest work runs compiled."""
    before, Kernel.forced = Kernel.forced, True
    try:
        yield
    finally:
        Kernel.forced = before


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    return Kernel(function, allocates=True)


def filling_kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """A kernel that only fills the arrays given. Like a helper, it counts no references."""
    return Kernel(function, allocates=False)


def on_views(plain: Kernel[P, R]) -> Kernel[P, R]:
    """Uncompiled, it gets its arrays `viewed`: it may only index and slice them, and reads plain numbers."""
    plain.takes_views = True
    return plain


def helper(function: F) -> F:
    """Let kernels call `function`. It may not make or return arrays, and so counts no references.

    LLVM pastes it into its callers, which compiles far sooner than an `inline_helper`.
    """
    _helpers[function] = {"_nrt": False, "forceinline": True}
    return function


def allocating_helper(function: F) -> F:
    """Let kernels call `function`, which makes or returns arrays."""
    _helpers[function] = {"_nrt": True}
    return function


def inline_helper(function: F) -> F:
    """Paste `function` into its callers. This lets any of them take a view of an array from it."""
    _helpers[function] = {"_nrt": True, "inline": "always"}
    return function


@allocating_helper
def doubled(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """A flat array of twice the room, which starts as `array` does."""
    larger = np.empty(2 * len(array), array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger
