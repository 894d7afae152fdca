"""The one module that imports Numba. It uses Numba's internals, so pyproject.toml caps the version."""

import pickle
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba.core import caching, event, serialize
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, overload, register_jitable

from kbr.runtime import progress
from kbr.runtime.intrinsics import BLOCK, copy_block, lowest_bit, popcount

Function = Callable[..., Any]

_NO_CACHE = "kbr cannot save its compiled kernels. Set NUMBA_CACHE_DIR to a folder that it can write."


def compile_kernel(
    function: Function, name: str, allocates: bool, helpers: Mapping[Function, dict[str, object]]
) -> Any:
    """A dispatcher for `function`, cached on disk under `name` where some folder can be written."""
    for helper, options in helpers.items():
        _register(helper, **options)
    function.__qualname__ = name
    dispatcher = numba.njit(function, nogil=True, _nrt=allocates, error_model="numpy", no_cfunc_wrapper=True)
    try:
        dispatcher._cache = _ForgivingCache(function)
    except RuntimeError:
        _say(_NO_CACHE)
    return dispatcher


class _CheckedEntries(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code would crash or miscount, so each entry carries a checksum."""

    def reduce(self, result: Any) -> tuple[int, bytes]:
        entry = serialize.dumps(super().reduce(result))
        return zlib.crc32(entry), entry

    def rebuild(self, context: Any, saved: tuple[int, bytes]) -> Any:
        checksum, entry = saved
        return super().rebuild(context, pickle.loads(entry)) if zlib.crc32(entry) == checksum else None


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    """The cache only saves time, so nothing that goes wrong with it may stop a run."""

    _impl_class = _CheckedEntries

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except Exception:
            _say(_NO_CACHE)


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
