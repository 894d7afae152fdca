"""The one module that imports Numba."""

import zlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import event
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload, register_jitable

from kbr.runtime import progress
from kbr.runtime.kernels import BLOCK, copy_block, lowest_bit, popcount

Function = Callable[..., Any]


def compile_kernel(function: Function, allocates: bool, helpers: Mapping[Function, dict[str, object]]) -> Any:
    """A dispatcher for `function`, cached on disk where some folder can be written."""
    called = _helpers_called(function, helpers)
    for helper in called:
        _register(helper, **helpers[helper])
    # Numba notices an edit only in the kernel's own file. The name keys its cache, so put the helpers in it.
    sources = sorted({Path(helper.__code__.co_filename) for helper in called})
    function.__qualname__ += f"_{zlib.crc32(b''.join(map(Path.read_bytes, sources))):08x}"
    dispatcher = numba.njit(function, nogil=True, _nrt=allocates, error_model="numpy")
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _say("kbr has no folder to keep compiled kernels in. Set NUMBA_CACHE_DIR to give it one.")
    return dispatcher


def _helpers_called(function: Function, helpers: Mapping[Function, dict[str, object]]) -> set[Function]:
    found: set[Function] = set()
    pending = [function]
    while pending:
        caller = pending.pop()
        named = (caller.__globals__.get(name) for name in caller.__code__.co_names)
        fresh = {value for value in named if callable(value) and value in helpers} - found
        found |= fresh
        pending += fresh
    return found


@cache
def _register(helper: Function, **options: object) -> None:
    register_jitable(error_model="numpy", **options)(helper)


@cache
def _say(message: str) -> None:
    progress.notice(message)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Numba raises this event when it compiles, and not when it loads from its cache."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("kbr."):
            _say("Compiling kernels. This happens once; later runs start quickly.")

    def on_end(self, compilation: Any) -> None:
        pass


def _ctpop(context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


def _vector_copy(typing: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = ir.VectorType(context.get_data_type(source.dtype), BLOCK)

        def address(array_type: Any, array: Any, index: Any) -> Any:
            data = context.make_array(array_type)(context, builder, array).data
            return builder.bitcast(builder.gep(data, [index]), block.as_pointer())

        builder.store(
            builder.load(address(source, *values[:2]), align=1), address(target, *values[2:]), align=1
        )
        return context.get_dummy_value()

    return numba.none(source, numba.int64, target, numba.int64), generate


_count_ones, _copy_vector = intrinsic(_ctpop), intrinsic(_vector_copy)
overload(copy_block, jit_options={"_nrt": False})(
    lambda source, start, target, place: (
        lambda source, start, target, place: _copy_vector(source, start, target, place)
    )
)
overload(popcount)(lambda word: lambda word: _count_ones(word))
overload(lowest_bit)(lambda word: lambda word: numba.int64(trailing_zeros(word)))
event.register("numba:compile", _CompileNotice())
