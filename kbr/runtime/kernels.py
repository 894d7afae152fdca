"""Kernels: plain Python functions over arrays, which Numba compiles when their work is large.

One rule decides: a kernel runs uncompiled while its work is known to be small, and compiled from then on.
Starting Numba takes most of a second and compiling takes several, so a small job is quicker without.

A kernel must mean the same both ways. Widen `int32` elements with `int()` before arithmetic that may
overflow, and keep `uint64` words apart from signed integers.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import Any, ClassVar, Generic, ParamSpec, TypeVar, cast

import numpy as np

from kbr.runtime.intrinsics import viewed

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])
Function = Callable[..., Any]

# A *step* is one turn of a kernel's inner loop in Python, and takes about a microsecond.
SMALL_WORK = 1_000_000

_helpers: dict[Function, str] = {}  # with the kind of each
_compiling = Lock()


class Kernel(Generic[P, R]):
    """A function that Python calls with arrays, as `function.sized(steps)(arguments)`.

    It releases the GIL once it is compiled.
    """

    # True compiles every kernel, and False none. `kbr warmup` and the tests set it.
    forced: ClassVar[bool | None] = None

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._compiled: Callable[P, R] | None = None
        self._steps = 0.0
        self.takes_views = False

    def sized(self, steps: float) -> Callable[P, R]:
        """The function to call for work of at most about `steps`. Give `math.inf` if there is no bound."""
        return self.uncompiled if self.stays_small(steps) else self.compiled

    def stays_small(self, steps: float) -> bool:
        """Add `steps` to this kernel's work, and say whether the work is still too small to compile for.

        The steps of all calls count together, because a loop of small calls is a large job.
        """
        if self.forced is not None:
            return not self.forced
        self._steps += steps
        return self._compiled is None and self._steps <= SMALL_WORK

    @property
    def steps_left(self) -> float:
        """How much more work would still be small, for a kernel that counts its own steps as it runs."""
        if self.forced is not None:
            return 0 if self.forced else SMALL_WORK
        return SMALL_WORK - self._steps if self._compiled is None else 0

    def charge(self, steps: float) -> None:
        """Add to this kernel's work without a call. Work that comes in many batches is charged ahead."""
        self._steps += steps

    @property
    def uncompiled(self) -> Callable[P, R]:
        function: Callable[..., R] = np.errstate(over="ignore")(self._function)  # Hashes wrap on purpose.
        if self.takes_views:
            return cast(Callable[P, R], lambda *arguments: function(*viewed(arguments)))
        return function

    @property
    def compiled(self) -> Callable[P, R]:
        with _compiling:
            if self._compiled is None:
                from kbr.runtime.compiler import CompiledKernel

                helpers = _helpers_of(self._function)
                self._function.__qualname__ = _cache_name(self._function, list(helpers))
                self._compiled = cast(Callable[P, R], CompiledKernel(self._function, helpers))
        return self._compiled


def _helpers_of(function: Function) -> dict[Function, str]:
    """The helper functions that `function` calls, directly or through other helpers, with their kinds."""
    found: dict[Function, str] = {}
    pending = [function]
    while pending:
        caller = pending.pop()
        for name in caller.__code__.co_names:
            value = caller.__globals__.get(name)
            if callable(value) and value in _helpers and value not in found:
                found[value] = _helpers[value]
                pending.append(value)
    return found


def _cache_name(function: Function, helpers: list[Function]) -> str:
    """The kernel's name in Numba's cache, which ends in a checksum of all the files that define it.

    By itself Numba notices an edit only in the kernel's own file, and would go on using an old helper.
    """
    sources = {Path(each.__code__.co_filename) for each in (function, *helpers)}
    sources |= {Path(__file__).with_name(name) for name in ("borrowing.py", "compiler.py", "intrinsics.py")}
    checksum = zlib.crc32(b"".join(source.read_bytes() for source in sorted(sources)))
    return f"{function.__name__}_{checksum:08x}"


@contextmanager
def compiling_all() -> Iterator[None]:
    """Within this, even the smallest work runs compiled."""
    before, Kernel.forced = Kernel.forced, True
    try:
        yield
    finally:
        Kernel.forced = before


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """Make `function` a kernel. It should allocate what it needs, and leave its hot loops to helpers."""
    return Kernel(function)


def on_views(plain: Kernel[P, R]) -> Kernel[P, R]:
    """Let a kernel get its arrays `viewed` when it runs uncompiled, which makes it twice as quick.

    Such a kernel may only index and slice its arrays, and reads plain Python numbers from them.
    """
    plain.takes_views = True
    return plain


def helper(function: F) -> F:
    """Let kernels call `function`. It borrows its arrays, which is quick, so it must not return one."""
    _helpers[function] = "borrowing"
    return function


def allocating_helper(function: F) -> F:
    """Let kernels call `function`, which makes or returns arrays."""
    _helpers[function] = "allocating"
    return function


def inline_helper(function: F) -> F:
    """Let Numba paste `function` into its callers, so that it can return a slice even to a `helper`."""
    _helpers[function] = "inline"
    return function


@allocating_helper
def doubled(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """A flat array of twice the length, whose first half is a copy of `array`."""
    larger = np.empty(2 * len(array), array.dtype)
    for index in range(len(array)):
        larger[index] = array[index]
    return larger


@allocating_helper
def with_room(array: np.ndarray[Any, Any], length: int) -> np.ndarray[Any, Any]:
    """A flat array itself if it has `length` elements, or else a copy that is `doubled` until it has."""
    while len(array) < length:
        array = doubled(array)
    return array
