"""A column of typed timestamps, which is spelled as text only where someone looks at a cell."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_strings
from kbr.core.texts import ArrowTexts
from kbr.io.data.cells import format_cell
from kbr.runtime.arrays import Counts, Indices

_NANOSECONDS_A_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


class TimestampTexts(ArrowTexts):
    """The texts of an Arrow array of timestamps. A null is the empty text."""

    @cached_property
    def array(self) -> pa.Array:
        return arrow_strings(list(self))

    @cached_property
    def lengths(self) -> Indices:
        """A lower bound on the length of each text, which is enough to rule out blanks and fillers."""
        return np.where(np.from_dlpack(self._stored.is_null().cast(pa.uint8())), 0, len("2024-03-31"))

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [format_cell(python_value(value)) for value in self._stored[index]]
        return format_cell(python_value(self._stored[index]))

    @property
    def has_blanks(self) -> bool:
        return bool(self._stored.null_count)

    @property
    def is_zoned(self) -> bool:
        return self._stored.type.tz is not None

    def seconds(self, *, local: bool) -> tuple[Counts, Counts]:
        """The whole seconds since 1970, in UTC or on the `local` clock, and the nanoseconds that are left."""
        import pyarrow.compute as pc

        times = pc.local_timestamp(self._stored) if local and self.is_zoned else self._stored
        unit = _NANOSECONDS_A_UNIT[times.type.unit]
        seconds, rest = np.divmod(np.from_dlpack(times.cast(pa.int64())), 10**9 // unit)
        return seconds, rest * unit


def python_value(value: pa.Scalar) -> object:
    """A value as Python holds it.

    A time past its year 9999, as 9999-12-31 may be in a zone, is text in UTC.
    """
    try:
        return value.as_py()
    except OverflowError:
        if pa.types.is_timestamp(value.type) and value.type.tz:
            value = value.cast(pa.timestamp(value.type.unit, "UTC"))
        return value.cast(pa.string()).as_py()
