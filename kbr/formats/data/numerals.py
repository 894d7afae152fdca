"""A long column of numbers, held as arrays. It makes strings only when they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbr.model.arrays import Counts, Flags, Ratios, Selection
from kbr.model.kernels import filling_kernel, helper

Bytes = NDArray[np.uint8]

FEWEST_NUMERALS = 2000  # fewer do not repay the arrays

_MOST_OTHERS = 50
_LONGEST_NUMERAL = 100
_MINUS, _PLUS, _POINT, _ZERO, _NINE, _SMALL_E, _LARGE_E = b"-+.09eE"


@dataclass(frozen=True, eq=False)
class Numerals(Sequence[str]):
    """Values such as `-1.5` and `2e-7`, and a few others."""

    pool: bytes  # in which each value is followed by NUL
    starts: Counts
    floats: Ratios  # NaN for the others
    trim: Callable[[str], str]  # from a cell to its value

    @classmethod
    def of(cls, pool: Bytes, starts: Counts, trim: Callable[[str], str]) -> "Numerals | None":
        """The cells that lie between `starts`, unless too many are something else."""
        is_numeral = np.empty(len(starts) - 1, np.bool_)
        if not _flag_numerals.sized(len(pool))(pool, starts, is_numeral):
            return None
        return cls(pool.tobytes(), starts[:-1], _parsed(pool, starts, is_numeral), trim)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: Any) -> Any:
        """A slice makes only its own strings. One who asks for a single value tends to ask for all."""
        return self._spelled(index) if isinstance(index, slice) else self._all[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all if len(self) > _MOST_OTHERS else self[:])

    def __contains__(self, value: Any) -> bool:
        return bool(self.places_of(value))

    def take(self, chosen: Selection) -> "Numerals":
        """Some of the values, in the same order."""
        return Numerals(self.pool, self.starts[chosen], self.floats[chosen], self.trim)

    def others(self) -> list[str]:
        return self._spelled(np.isnan(self.floats))

    def places_of(self, value: str) -> list[int]:
        candidates = np.isnan(self.floats)
        with suppress(ValueError):
            candidates |= self.floats == float(value)
        places = np.flatnonzero(candidates).tolist()
        return [place for place, text in zip(places, self._spelled(candidates), strict=True) if text == value]

    def _spelled(self, chosen: Selection) -> list[str]:
        cells = (self.pool[start : self.pool.index(0, start)] for start in self.starts[chosen].tolist())
        return [self.trim(cell.decode()) for cell in cells]

    @cached_property
    def _all(self) -> list[str]:
        if self.pool.count(0) > len(self):
            return self._spelled(slice(None))
        return list(map(self.trim, self.pool[:-1].decode().split("\0")))


def _parsed(pool: Bytes, starts: Counts, is_numeral: Flags) -> Ratios:
    """Arrow's strings touch one another, so it sees each NUL as a string too, and as a missing one."""
    import pyarrow as pa

    ends = np.repeat(starts, 2)[1:]
    ends[1::2] -= 1
    is_valid = np.zeros(len(ends) - 1, np.bool_)
    is_valid[::2] = is_numeral
    buffers = map(pa.py_buffer, (np.packbits(is_valid, bitorder="little"), ends, pool))
    numbers = pa.Array.from_buffers(pa.large_string(), len(is_valid), list(buffers)).cast(pa.float64())
    return np.where(is_numeral, np.frombuffer(numbers.buffers()[1], np.float64, len(is_valid))[::2], np.nan)


@filling_kernel
def _flag_numerals(pool: Bytes, starts: Counts, is_numeral: Flags) -> bool:
    others = 0
    for value in range(len(is_numeral)):
        is_short = starts[value + 1] - starts[value] < _LONGEST_NUMERAL
        is_numeral[value] = is_short and _is_numeral(pool, starts[value])
        others += int(not is_numeral[value])
        if others > _MOST_OTHERS:
            return False
    return True


@helper
def _is_numeral(pool: Bytes, start: int) -> bool:
    """Digits with no leading zero; then perhaps decimals, and an exponent that no float overflows by."""
    start += int(pool[start] == _MINUS)
    stop = _past_digits(pool, start)
    if stop == start or (pool[start] == _ZERO and stop > start + 1):
        return False
    if pool[stop] == _POINT:
        stop = _past_digits(pool, stop + 1)
    if pool[stop] == _SMALL_E or pool[stop] == _LARGE_E:
        start = stop + 1 + int(pool[stop + 1] == _MINUS or pool[stop + 1] == _PLUS)
        stop = _past_digits(pool, start)
        if not 0 < stop - start <= 2:
            return False
    return bool(pool[stop] == 0)


@helper
def _past_digits(pool: Bytes, position: int) -> int:
    while _ZERO <= pool[np.uint64(position)] <= _NINE:
        position += 1
    return position
