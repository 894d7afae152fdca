"""Converting between NumPy and Arrow. `pyarrow.array` could do it, but would first import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from kbr.core.ragged import Ragged, offsets_of
from kbr.runtime.arrays import Flags, Ratios


def arrow_array(values: NDArray[Any], missing: Flags | None = None) -> pa.Array:
    """An Arrow array of numbers or flags, null where `missing`. Numbers are shared, and not copied."""
    validity = _bitmap(~missing) if missing is not None and missing.any() else None
    data = _bitmap(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def arrow_ratios(values: Ratios | Sequence[float | None]) -> pa.Array:
    """An Arrow array of floats, in which NaN and None become null."""
    ratios = np.asarray(values, np.float64)
    return arrow_array(ratios, missing=np.isnan(ratios))


def arrow_counts(values: Ratios) -> pa.Array:
    """An Arrow array of whole numbers, from counts that are floats. NaN becomes null."""
    unknown = np.isnan(values)
    return arrow_array(np.rint(np.where(unknown, 0, values)).astype(np.int64), missing=unknown)


def numpy_array(values: pa.Array) -> NDArray[Any]:
    """A NumPy copy of Arrow numbers, of which none may be null. `to_numpy` would import pandas."""
    return np.from_dlpack(values).copy()


def arrow_file(content: bytes) -> pa.BufferReader:
    """A file for Arrow's readers, over a copy of `content` that Arrow owns.

    Without the copy, a reader's thread may free Python's bytes at exit, which aborts the process.
    """
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return pa.BufferReader(copy)


def arrow_strings(texts: Sequence[str]) -> pa.LargeStringArray:
    encoded = list(map(str.encode, texts))
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    return pa.LargeStringArray.from_buffers(
        len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def arrow_lists(rows: Ragged, names: pa.Array) -> pa.LargeListArray:
    """For each row, the list of the names that its values stand for."""
    return pa.LargeListArray.from_arrays(arrow_array(rows.offsets), names.take(arrow_array(rows.values)))


def _bitmap(flags: Flags) -> pa.Buffer:
    """Flags as Arrow stores them, eight to a byte."""
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
