"""A long column of numbers, held as arrays. It makes strings only when they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbr.runtime.arrays import Counts, Flags, Ratios, Selection
from kbr.runtime.kernels import filling_kernel, helper

Bytes = NDArray[np.uint8]

FEWEST_NUMERALS = 2000  # fewer do not repay the arrays

_MOST_OTHERS = 50
_LONGEST_NUMERAL = 100
_MINUS, _PLUS, _POINT, _COMMA, _ZERO, _NINE, _SMALL_E, _LARGE_E, _SPACE, _QUOTE = b'-+.,09eE "'


@dataclass(frozen=True, eq=False)
class Numerals(Sequence[str]):
    """Values such as `-1.5`, `0,25` and `2e-7`, and a few others."""

    floats: Ratios  # NaN for the others
    keys: NDArray[Any]
    spell: Callable[[Any], str]  # a value, from its key
    marks: str = ""  # those that `floats` takes for decimal marks

    @classmethod
    def of(cls, pool: Bytes, starts: Counts, trim: Callable[[str], str]) -> "Numerals | None":
        """The cells between `starts`, each of which ends in NUL; None if too many are something else."""
        is_numeral, spans = np.empty(len(starts) - 1, np.bool_), np.empty(2 * len(starts) - 2, np.int64)
        if not _find_numerals.sized(len(pool))(pool, starts, is_numeral, spans):
            return None
        text = pool.tobytes()
        floats = _parsed(text.replace(b",", b"."), spans, is_numeral)
        marks = "".join(mark for mark in ".," if mark.encode() in text)
        return cls(floats, starts[:-1], partial(_cell_at, text, trim), marks)

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, index: Any) -> Any:
        """A slice makes only its own strings. One who asks for a single value tends to ask for all."""
        return self._spelled(index) if isinstance(index, slice) else self._all[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __contains__(self, value: Any) -> bool:
        return bool(self.places_of(value))

    def take(self, chosen: Selection) -> "Numerals":
        return replace(self, floats=self.floats[chosen], keys=self.keys[chosen])

    def with_points(self) -> "Numerals":
        return replace(self, spell=lambda key: self.spell(key).replace(",", "."))

    def others(self) -> list[str]:
        return self._spelled(np.isnan(self.floats))

    def places_of(self, value: str) -> list[int]:
        candidates = np.isnan(self.floats)
        with suppress(ValueError):
            candidates |= self.floats == float(value.replace(",", "."))
        places = np.flatnonzero(candidates).tolist()
        return [place for place, text in zip(places, self._spelled(candidates), strict=True) if text == value]

    def _spelled(self, chosen: Selection) -> list[str]:
        return list(map(self.spell, self.keys[chosen].tolist()))

    @cached_property
    def _all(self) -> list[str]:
        return self._spelled(slice(None))


def _cell_at(pool: bytes, trim: Callable[[str], str], start: int) -> str:
    return trim(pool[start : pool.index(0, start)].decode())


def _parsed(pool: bytes, spans: Counts, is_numeral: Flags) -> Ratios:
    """Arrow's strings touch one another, so it sees what lies between two spans as a missing string."""
    import pyarrow as pa

    is_valid = np.zeros(len(spans) - 1, np.bool_)
    is_valid[::2] = is_numeral
    buffers = map(pa.py_buffer, (np.packbits(is_valid, bitorder="little"), spans, pool))
    numbers = pa.Array.from_buffers(pa.large_string(), len(is_valid), list(buffers)).cast(pa.float64())
    return np.where(is_numeral, np.frombuffer(numbers.buffers()[1], np.float64, len(is_valid))[::2], np.nan)


@filling_kernel
def _find_numerals(pool: Bytes, starts: Counts, is_numeral: Flags, spans: Counts) -> bool:
    """Flag the numerals, and give the start and stop of each cell within its quotes. False if given up."""
    others = 0
    for value in range(len(is_numeral)):
        start, stop = starts[value], starts[value + 1] - 1
        while pool[start] == _SPACE:
            start += 1
        if stop - start > 1 and pool[start] == _QUOTE and pool[stop - 1] == _QUOTE:
            start, stop = start + 1, stop - 1
        spans[2 * value], spans[2 * value + 1] = start, stop
        is_numeral[value] = stop - start < _LONGEST_NUMERAL and _past_numeral(pool, start) == stop
        others += int(not is_numeral[value])
        if others > _MOST_OTHERS:
            return False
    return True


@helper
def _past_numeral(pool: Bytes, start: int) -> int:
    """Digits with no leading zero, then perhaps decimals and an exponent that cannot overflow; or else -1."""
    start += int(pool[start] == _MINUS)
    stop = _past_digits(pool, start)
    if stop == start or (pool[start] == _ZERO and stop > start + 1):
        return -1
    if pool[stop] == _POINT or pool[stop] == _COMMA:
        stop = _past_digits(pool, stop + 1)
    if pool[stop] == _SMALL_E or pool[stop] == _LARGE_E:
        start = stop + 1 + int(pool[stop + 1] == _MINUS or pool[stop + 1] == _PLUS)
        stop = _past_digits(pool, start)
        if not 0 < stop - start <= 2:
            return -1
    return stop


@helper
def _past_digits(pool: Bytes, position: int) -> int:
    while _ZERO <= pool[np.uint64(position)] <= _NINE:
        position += 1
    return position
