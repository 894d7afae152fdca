"""The one module that imports Numba. It uses Numba's internals, so pyproject.toml caps the version."""

import pickle
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba.core import caching, cgutils, event, serialize
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numba.extending import intrinsic, overload, register_jitable

from kbr.runtime import progress
from kbr.runtime.intrinsics import (
    BLOCK,
    copy_block,
    highest_bit,
    lowest_bit,
    popcount,
    prefetch,
    unsigned,
    viewed,
    wide,
)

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


def _address(context: Any, builder: Any, pointee: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _vector_copy(typing: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = ir.VectorType(context.get_data_type(source.dtype), BLOCK)
        loaded = builder.load(_address(context, builder, block, source, *values[:2]), align=1)
        builder.store(loaded, _address(context, builder, block, target, *values[2:]), align=1)
        return context.get_dummy_value()

    return numba.none(source, numba.int64, target, numba.int64), generate


def _llvm_prefetch(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, ir.IntType(8), array, *values)
        to_read, to_keep, is_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        arguments = [address, to_read, to_keep, is_data]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)
        return context.get_dummy_value()

    return numba.none(array, numba.int64), generate


_count_ones, _copy_vector, _fetch = map(intrinsic, (_ctpop, _vector_copy, _llvm_prefetch))
overload(copy_block, jit_options={"_nrt": False})(
    lambda source, start, target, place: (
        lambda source, start, target, place: _copy_vector(source, start, target, place)
    )
)
overload(prefetch, jit_options={"_nrt": False})(
    lambda array, index: lambda array, index: _fetch(array, index)
)
overload(highest_bit)(lambda word: lambda word: 63 - numba.int64(leading_zeros(word)))
overload(viewed)(lambda arrays: lambda arrays: arrays)
overload(unsigned)(lambda index: lambda index: numba.uint64(index))
overload(wide)(lambda number: lambda number: numba.int64(number))
overload(popcount)(lambda word: lambda word: _count_ones(word))
overload(lowest_bit)(lambda word: lambda word: numba.int64(trailing_zeros(word)))
event.register("numba:compile", _CompileNotice())
