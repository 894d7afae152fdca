"""The cells of baskets that are Python collections. Integers and texts take no Python step each."""

import marshal
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.io.data.cells import Cells, Column, spell_cell
from kbr.io.data.numerals import Bytes
from kbr.messages.errors import InputError
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.kernels import filling_kernel, kernel
from kbr.runtime.threads import batches, run_tasks

_BASKETS_WORTH_ARROW = 500
_BASKETS_A_PIECE = 1 << 14

# This version writes a list, a tuple or a 32-bit integer as a tag and four bytes: a length or a value.
_MARSHAL_VERSION, _RECORD_BYTES = 2, 5
_LIST, _TUPLE, _INTEGER = b"[(i"


def list_cells(baskets: list[Any]) -> Cells:
    if cells := _of_integers(baskets) or _of_texts(baskets):
        return cells
    if not set(map(type, baskets)) <= {list, tuple}:
        return list_cells(as_lists(baskets))
    return _of_anything(baskets)


def as_lists(baskets: list[Any]) -> list[list[Any]]:
    return [_as_list(basket, number) for number, basket in enumerate(baskets, 1)]


def integer_cells(rows: Ragged, values: Counts | Ids) -> Cells:
    """Baskets whose entries are `values`."""
    if len(values) and values.min() >= 0 and values.max() <= 4 * len(values):
        codes = values.astype(np.int32, copy=False)
        counts = _tally.sized(len(codes))(codes, int(codes.max()) + 1)
        distinct = np.flatnonzero(counts).astype(np.int32)
        column = Column("", list(map(str, distinct.tolist())), counts[distinct])
        return Cells([column], [distinct], Ragged(rows.offsets, codes))
    numbers, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    column = Column("", list(map(str, numbers.tolist())), counts)
    return Cells.numbered([column], Ragged(rows.offsets, places.astype(np.int32)))


def _as_list(basket: Any, number: int) -> list[Any]:
    if type(basket) in (set, frozenset):
        return list(basket)
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        if not isinstance(basket, str) and not spell_cell(basket):
            return []
        raise InputError(
            f"Basket {number} is {basket!r:.40}, not a list of items. Write [['tea', 'jam'], ['tea']]."
        )
    is_array = isinstance(basket, np.ndarray) and basket.ndim == 1 and basket.dtype.kind in "iuU"
    return basket.tolist() if is_array else list(basket)  # type: ignore[attr-defined]


def _of_integers(baskets: list[Any]) -> Cells | None:
    """marshal walks nested lists faster than anything else in Python. The kernel checks every tag."""
    first = next((basket for basket in baskets if type(basket) not in (list, tuple) or basket), None)
    if type(first) not in (list, tuple) or type(first[0]) is not int:  # type: ignore[index]
        return None
    # In pieces, so that the bytes stay in the cache, and one is unpacked while the next is written.
    pieces = run_tasks(
        lambda part: _unmarshalled(baskets[part]), batches(len(baskets), _BASKETS_A_PIECE), "Reading"
    )
    if not all(pieces):
        return None
    rows = Ragged.stacked(list(filter(None, pieces)))
    return integer_cells(rows, rows.values)


def _unmarshalled(baskets: list[Any]) -> Ragged | None:
    try:
        data = marshal.dumps(baskets, _MARSHAL_VERSION)
    except ValueError:
        return None
    records = len(data) // _RECORD_BYTES
    tags: Bytes = np.ndarray(records, np.uint8, data, strides=(_RECORD_BYTES,))
    numbers: Ids = np.ndarray(records, "<i4", data, offset=1, strides=(_RECORD_BYTES,))
    rows = Ragged(np.zeros(len(baskets) + 1, np.int64), np.empty(records, np.int32))
    is_integers = _unpack.sized(records)(tags, numbers, rows)
    return Ragged(rows.offsets, rows.values[: rows.offsets[-1]]) if is_integers else None


def _of_texts(baskets: list[Collection[Any]]) -> Cells | None:
    if len(baskets) < _BASKETS_WORTH_ARROW:
        return None
    import pyarrow as pa

    try:
        lists = pa.array(baskets, pa.large_list(pa.large_string()), from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError):
        return None
    encoded = lists.values.dictionary_encode("encode")
    texts = encoded.dictionary.fill_null("").to_pylist()
    rows = Ragged(lists.offsets.to_numpy().copy(), encoded.indices.to_numpy().copy())
    # Arrow takes a string for a list of its letters, so look at the baskets that start with one letter.
    is_letter = np.fromiter(map(len, texts), np.int64, len(texts)) == 1
    filled = np.flatnonzero(rows.lengths)
    if any(
        isinstance(baskets[row], str) for row in filled[is_letter[rows.values[rows.offsets[filled]]]].tolist()
    ):
        return None
    values = list(map(str.strip, texts))
    return Cells.numbered([Column("", values, _tally.sized(len(encoded))(rows.values, len(values)))], rows)


def _of_anything(baskets: list[Collection[Any]]) -> Cells:
    codes: dict[str, int] = {}
    entries = [codes.setdefault(_spell_item(item), len(codes)) for basket in baskets for item in basket]
    values = np.array(entries, np.int32)
    rows = Ragged(offsets_of(np.fromiter(map(len, baskets), np.int64, len(baskets))), values)
    return Cells.numbered([Column("", list(codes), np.bincount(values))], rows)


def _spell_item(item: object) -> str:
    if isinstance(item, list | set | frozenset | dict):
        raise InputError(f"A basket holds {item!r:.40}, where an item should be a name or a number.")
    return spell_cell(item)


@filling_kernel
def _unpack(tags: Bytes, numbers: Ids, rows: Ragged) -> bool:
    record, filled = 1, 0  # past the outer list
    for row in range(len(rows.offsets) - 1):
        if record >= len(tags) or (tags[record] != _LIST and tags[record] != _TUPLE):
            return False
        stop = record + 1 + int(numbers[record])
        if stop > len(tags):
            return False
        for item in range(record + 1, stop):
            if tags[np.uint64(item)] != _INTEGER:
                return False
            rows.values[np.uint64(filled)] = numbers[np.uint64(item)]
            filled += 1
        rows.offsets[row + 1] = filled
        record = stop
    return True


@kernel
def _tally(codes: Ids, size: int) -> Counts:
    """`np.bincount` would first widen the codes."""
    counts = np.zeros(size, np.int64)
    for code in codes:
        counts[np.uint64(code)] += 1
    return counts
