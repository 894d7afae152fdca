"""The cells of baskets that are Python collections. Integers and texts take no Python step each."""

from array import array
from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from operator import getitem
from typing import Any

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.io.data.cells import Cells, Column, spell_cell
from kbr.messages.errors import InputError
from kbr.runtime.arrays import Counts, Ids

_BASKETS_WORTH_ARROW = 500


def list_cells(baskets: list[Any]) -> Cells:
    if cells := _of_integers(baskets):
        return cells
    lists = as_lists(baskets)
    return (_of_texts(lists) or _of_anything(lists)) if lists is baskets else list_cells(lists)


def as_lists(baskets: list[Any]) -> list[list[Any]]:
    kinds = set(map(type, baskets))
    if kinds <= {list, tuple, set, frozenset}:
        return baskets if kinds <= {list} else list(map(list, baskets))
    return [_as_list(basket, number) for number, basket in enumerate(baskets, 1)]


def integer_cells(offsets: Counts, values: Counts | Ids) -> Cells:
    """Baskets whose entries are `values`."""
    if len(values) and values.min() >= 0 and values.max() <= 4 * len(values):
        rows = Ragged(offsets, values.astype(np.int32, copy=False))
        counts = rows.value_counts(int(values.max()) + 1)
        distinct = np.flatnonzero(counts).astype(np.int32)
        column = Column("", list(map(str, distinct.tolist())), counts[distinct])
        return Cells([column], [distinct], rows)
    numbers, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    column = Column("", list(map(str, numbers.tolist())), counts)
    return Cells.numbered([column], Ragged(offsets, places.astype(np.int32)))


def _as_list(basket: Any, number: int) -> list[Any]:
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        if not isinstance(basket, str) and not spell_cell(basket):
            return []
        raise InputError(
            f"Basket {number} is {basket!r:.40}, not a list of items. Write [['tea', 'jam'], ['tea']]."
        )
    is_array = isinstance(basket, np.ndarray) and basket.ndim == 1 and basket.dtype.kind in "iuU"
    return basket.tolist() if is_array else list(basket)  # type: ignore[attr-defined]


def _offsets(baskets: list[list[Any]]) -> Counts:
    return offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets)))


def _of_integers(baskets: list[list[Any]]) -> Cells | None:
    """`array` fills twice as fast as Arrow or NumPy and, unlike them, refuses to round a fraction."""
    for typecode in "Iq":
        with suppress(TypeError, OverflowError):
            deque(map((numbers := array(typecode)).fromlist, baskets), maxlen=0)
            offsets, values = _offsets(baskets), np.asarray(numbers)
            return None if _holds_truths(baskets, offsets, values) else integer_cells(offsets, values)
    return None


def _holds_truths(baskets: list[list[Any]], offsets: Counts, values: Ids) -> bool:
    """True passes for 1, and is another item."""
    entries = np.flatnonzero(values <= 1)
    rows = np.searchsorted(offsets, entries, "right") - 1
    suspects = map(getitem, map(baskets.__getitem__, rows.tolist()), (entries - offsets[rows]).tolist())
    return not {bool, np.bool_}.isdisjoint(map(type, suspects))


def _of_texts(baskets: list[list[Any]]) -> Cells | None:
    if len(baskets) < _BASKETS_WORTH_ARROW:
        return None
    import pyarrow as pa

    try:
        lists = pa.array(baskets, pa.large_list(pa.large_string()), from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError):
        return None
    encoded = lists.values.dictionary_encode("encode")
    values, codes = list(map(spell_cell, encoded.dictionary.to_pylist())), encoded.indices.to_numpy()
    return Cells.numbered([Column("", values, np.bincount(codes))], Ragged(_offsets(baskets), codes.copy()))


def _of_anything(baskets: list[list[Any]]) -> Cells:
    codes: dict[str, int] = {}
    names = map(_spell_item, chain.from_iterable(baskets))
    values = np.array([codes.setdefault(name, len(codes)) for name in names], np.int32)
    return Cells.numbered([Column("", list(codes), np.bincount(values))], Ragged(_offsets(baskets), values))


def _spell_item(item: object) -> str:
    if isinstance(item, list | set | frozenset | dict):
        raise InputError(f"A basket holds {item!r:.40}, where an item should be a name or a number.")
    return spell_cell(item)
