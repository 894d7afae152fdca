"""Compiling kernels with Numba, and keeping them in its cache on disk.

Only this module and `borrowing.py` import Numba, which a small job never loads.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic, overload, register_jitable

from kbr.runtime import intrinsics, progress
from kbr.runtime.borrowing import borrow, borrowed_type

Function = Callable[..., Any]

_NO_CACHE = "kbr cannot save its compiled kernels. Set NUMBA_CACHE_DIR to a folder that it can write."

_kernel_functions: set[Function] = set()


class CompiledKernel:
    """A function that Numba compiles, or loads from its cache, for each kind of arguments that it meets.

    The cache only saves time, so a fault in it does not stop a run.
    """

    def __init__(self, function: Function, helpers: Mapping[Function, str]) -> None:
        for helper, kind in helpers.items():
            _register(helper, kind)
        self._function = function
        _kernel_functions.add(function)
        try:
            self._dispatcher = self._jit(cache=True)
        except RuntimeError:  # Numba found no folder that it can write.
            self._stop_caching()

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._call_mending_cache(arguments)
        except OSError:  # Kernels open no files, so the cache cannot be written.
            self._stop_caching()
            return self._dispatcher(*arguments)

    def _jit(self, cache: bool) -> Any:
        return numba.njit(self._function, cache=cache, nogil=True, error_model="numpy")

    def _call_mending_cache(self, arguments: tuple[Any, ...]) -> Any:
        try:
            return self._dispatcher(*arguments)
        except Exception:  # Reading a damaged file can raise any error.
            kernel_started = tuple(map(numba.typeof, arguments)) in self._dispatcher.signatures
            if kernel_started:
                raise
            # A new dispatcher has nothing to recompile, so this only discards the damaged entries.
            self._jit(cache=True).recompile()
            return self._dispatcher(*arguments)

    def _stop_caching(self) -> None:
        _say_once(_NO_CACHE)
        self._dispatcher = self._jit(cache=False)


@cache
def _register(helper: Function, kind: str) -> None:
    """Let compiled code call `helper`, which is of one of the kinds that `kernels.py` describes."""
    if kind == "allocating":
        register_jitable(error_model="numpy")(helper)
        return
    if kind == "inline":
        register_jitable(error_model="numpy", inline="always")(helper)
        return

    def call_with_borrowed(*arguments: Any) -> Any:
        return helper(*borrow(arguments))

    @overload(helper, jit_options={"error_model": "numpy", "forceinline": True}, strict=False)  # type: ignore[untyped-decorator]
    def choose(*types: Any) -> Function:
        all_are_borrowed = all(borrowed_type(each) == each for each in types)
        return helper if all_are_borrowed else call_with_borrowed


@cache
def _say_once(message: str) -> None:
    progress.notice(message)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells the user why a job pauses. Numba raises the event when it compiles, and not when it loads."""

    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func in _kernel_functions:
            _say_once("Compiling kernels. This happens once; later runs start quickly.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


# The compiled forms of the functions in `intrinsics.py`. Each takes the types of the arguments, and returns
# its signature and a function that emits its LLVM instructions.

_Intrinsic = tuple[Any, Function]
_ZERO_IS_UNDEFINED = ir.IntType(1)(1)


def _popcount(typing: Any, word: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return numba.int64(numba.uint64), emit


def _lowest_bit(typing: Any, word: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], _ZERO_IS_UNDEFINED)

    return numba.int64(numba.uint64), emit


def _highest_bit(typing: Any, word: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(values[0], _ZERO_IS_UNDEFINED))

    return numba.int64(numba.uint64), emit


def _copy_block(typing: Any, source: Any, start: Any, target: Any, place: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = ir.VectorType(context.get_data_type(source.dtype), intrinsics.BLOCK)
        loaded = builder.load(_address(context, builder, block, source, *values[:2]), align=1)
        builder.store(loaded, _address(context, builder, block, target, *values[2:]), align=1)
        return context.get_dummy_value()

    return numba.none(source, numba.int64, target, numba.int64), emit


def _prefetch(typing: Any, array: Any, index: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, ir.IntType(8), array, *values)
        to_read, to_keep, is_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        arguments = [address, to_read, to_keep, is_data]
        function_type = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type), arguments)
        return context.get_dummy_value()

    return numba.none(array, numba.int64), emit


def _address(context: Any, builder: Any, pointee: Any, array_type: Any, array: Any, index: Any) -> Any:
    """The address of `array[index]`, as a pointer to the LLVM type `pointee`."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), pointee.as_pointer())


def _compile_as(function: Function, implementation: Function) -> None:
    """Let compiled code run `implementation` wherever it calls `function`."""
    overload(function, strict=False)(lambda *types: implementation)


def _compile_as_intrinsic(function: Function, definition: Function) -> None:
    instruction = intrinsic(definition)
    _compile_as(function, lambda *arguments: instruction(*arguments))


_compile_as_intrinsic(intrinsics.popcount, _popcount)
_compile_as_intrinsic(intrinsics.lowest_bit, _lowest_bit)
_compile_as_intrinsic(intrinsics.highest_bit, _highest_bit)
_compile_as_intrinsic(intrinsics.copy_block, _copy_block)
_compile_as_intrinsic(intrinsics.prefetch, _prefetch)
_compile_as(intrinsics.viewed, lambda arrays: arrays)
_compile_as(intrinsics.unsigned, lambda index: numba.uint64(index))
_compile_as(intrinsics.wide, lambda number: numba.int64(number))
