"""Long lists of texts that stay in Arrow's memory.

A column of a million measurements has a million distinct cells. Making a Python string of each would take
longer than all the rest of reading, so such a column is searched, filtered and parsed by Arrow.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain, compress
from typing import Any

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_strings
from kbr.runtime.arrays import Flags, Indices

MOST_PYTHON_STRINGS = 5_000

_TEXTS_A_BATCH = 1000


class ArrowTexts(Sequence[str]):
    """A sequence of strings, each of which is made only when it is asked for."""

    def __init__(self, array: pa.Array) -> None:
        self._stored = array

    @property
    def array(self) -> pa.Array:
        return self._stored

    @cached_property
    def lengths(self) -> Indices:
        """The length of each text in bytes."""
        import pyarrow.compute as pc

        return np.asarray(np.from_dlpack(pc.binary_length(self.array)))

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, index: Any) -> Any:
        return self.array[index].to_pylist() if isinstance(index, slice) else self.array[index].as_py()

    def __iter__(self) -> Iterator[str]:
        starts = range(0, len(self), _TEXTS_A_BATCH)
        return chain.from_iterable(self[start : start + _TEXTS_A_BATCH] for start in starts)

    def filtered(self, kept: Flags) -> "ArrowTexts":
        return type(self)(self._stored.filter(arrow_array(kept)))


def texts_of(array: pa.Array) -> Sequence[str]:
    """The strings of an Arrow array. A few are quicker to handle as a list."""
    return ArrowTexts(array) if len(array) > MOST_PYTHON_STRINGS else list(array.to_pylist())


def trimmed_texts(array: pa.Array) -> Sequence[str]:
    """`texts_of` without the blanks around each string."""
    import pyarrow.compute as pc

    if len(array) <= MOST_PYTHON_STRINGS:
        return list(map(str.strip, array.to_pylist()))
    # A byte of a blank is a space or lower, or else belongs to a longer character and is negative.
    may_have_blanks = np.frombuffer(array.buffers()[-1], np.int8).min() <= ord(" ")
    return ArrowTexts(pc.utf8_trim_whitespace(array) if may_have_blanks else array)


def as_arrow_texts(texts: Sequence[str]) -> pa.Array:
    return texts.array if isinstance(texts, ArrowTexts) else arrow_strings(texts)


def are_among(texts: Sequence[str], wanted: Collection[str]) -> Flags:
    """Whether each of `texts` is one of those `wanted`."""
    if isinstance(texts, ArrowTexts):
        import pyarrow.compute as pc

        # To hash every text takes several times longer than to rule most of them out by their length.
        is_found = texts.lengths <= max((len(text.encode(errors="replace")) for text in wanted), default=-1)
        if is_found.any():
            short = texts.filtered(is_found).array
            found = pc.is_in(short, arrow_strings(list(wanted)).cast(short.type))
            is_found[is_found] = np.from_dlpack(found.cast(pa.uint8()))
        return is_found
    return np.fromiter(map(frozenset(wanted).__contains__, texts), np.bool_, len(texts))


def flagged(texts: Sequence[str], kept: Flags) -> Sequence[str]:
    """The texts whose flag is set."""
    if kept.all():
        return texts
    if isinstance(texts, ArrowTexts):
        return texts.filtered(kept)
    return list(compress(texts, kept.tolist()))
