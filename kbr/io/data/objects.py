"""The cells of baskets that are Python collections, or the rows of a sparse matrix."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem, iconcat
from typing import Any

import numpy as np

from kbr.core.arrow import arrow_array, numpy_array
from kbr.core.coding import coded_in_blocks
from kbr.core.ragged import Ragged, cut_by_entries, offsets_of
from kbr.io.data.answers import truth_of
from kbr.io.data.cells import Cells, Column, format_cell
from kbr.io.data.dialects import SAMPLE_ROWS
from kbr.io.data.lists import are_sets
from kbr.messages.errors import InputError
from kbr.messages.questions import AmbiguityError, Choice
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.threads import batches

# Baskets are read in blocks, each of which stays in the processor's cache until all its work is done.
_BASKETS_A_BLOCK, _INTEGERS_A_BLOCK = 256, 1 << 16
_ENTRIES_A_NUMBER = 16  # To list a number that is unused costs about as much as to hash so many entries.
_FEWEST_ROWS_OF_ONES, _FEWEST_ROWS_OF_A_TABLE = 4, 20


def ask_if_matrix(rows: Sequence[Any]) -> None:
    """Ask about lists of one length that look like rows, since they repeat values or hold fractions."""
    sample = rows[:SAMPLE_ROWS]
    if not all(isinstance(row, list | tuple | np.ndarray) and np.iterable(row) for row in sample):
        return
    if len(sample) < _FEWEST_ROWS_OF_ONES or len(set(map(len, sample))) > 1 or len(sample[0]) < 3:
        return
    as_baskets = Choice("each list is a basket", {"layout": "baskets"})
    if None not in (truth_of(format_cell(value)) for row in sample for value in row):
        as_onehot = Choice("each place is an item", {"layout": "onehot"})
        raise AmbiguityError("The list holds rows of 0 and 1, or of true and false.", [as_onehot, as_baskets])
    has_fractions = any(isinstance(value, float | np.floating) and value % 1 > 0 for value in sample[0])
    all_repeat_a_value = not any(are_sets([list(map(format_cell, row))]) for row in sample)
    if len(sample) >= _FEWEST_ROWS_OF_A_TABLE and (has_fractions or all_repeat_a_value):
        as_table = Choice("each place is a column", {"layout": "table"})
        finding = "The list has rows of one length that do not look like baskets."
        raise AmbiguityError(finding, [as_table, as_baskets])


def list_cells(baskets: list[Any]) -> Cells:
    """The cells of baskets. Those that hold only integers or only texts take no Python step for each item."""
    lists = as_lists(baskets)
    offsets = offsets_of(np.fromiter(map(len, lists), np.int64, len(lists)))
    return _of_integers(lists, offsets) or _of_texts(lists, offsets) or _of_anything(lists, offsets)


def as_lists(baskets: list[Any]) -> list[list[Any]]:
    """Each basket as a list, or `baskets` itself if all are. A blank, such as None, is an empty basket."""
    kinds = set(map(type, baskets))
    if kinds <= {list, tuple, set, frozenset}:
        return baskets if kinds <= {list} else list(map(list, baskets))
    return [_as_list(basket, number) for number, basket in enumerate(baskets, 1)]


def _integer_cells(offsets: Counts, values: Counts | Ids) -> Cells:
    """The cells of baskets whose entries are `values`. Small whole numbers serve as their own indices."""
    largest = int(values.max(initial=0))
    if largest <= len(values) // _ENTRIES_A_NUMBER and (
        values.dtype.kind == "u" or values.min(initial=0) >= 0
    ):
        rows = Ragged(offsets, values.view(np.int32) if values.itemsize == 4 else values.astype(np.int32))
        counts = rows.value_counts(largest + 1)
        # A number that no basket holds is left blank, and so is no item.
        names = [str(number) if count else "" for number, count in enumerate(counts.tolist())]
        return Cells([Column("", names, counts)], [], rows, headed=False)
    encoded = arrow_array(values).dictionary_encode()
    names = list(map(str, encoded.dictionary.to_pylist()))
    return Cells.of_baskets(names, Ragged(offsets, numpy_array(encoded.indices)))


def sparse_cells(matrix: Any) -> Cells:
    """The cells of a SciPy matrix, whose columns are items named by their numbers."""
    if matrix.ndim != 2:
        raise InputError(
            "A sparse matrix needs two dimensions: a row for each basket, a column for each item."
        )
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    if not (matrix.data >= 0).all():
        raise InputError("The sparse matrix holds a negative number or NaN, where it should hold 0 or 1.")
    matrix.eliminate_zeros()
    return _integer_cells(matrix.indptr.astype(np.int64), matrix.indices)


def _as_list(basket: Any, number: int) -> list[Any]:
    if isinstance(basket, str | bytes | Mapping) or not isinstance(basket, Iterable):
        if not isinstance(basket, str) and not format_cell(basket):
            return []
        raise InputError(
            f"Basket {number} is {basket!r:.40}, not a list of items. Write [['tea', 'jam'], ['tea']]."
        )
    is_array = isinstance(basket, np.ndarray) and basket.ndim == 1 and basket.dtype.kind in "iuU"
    return basket.tolist() if is_array else list(basket)  # type: ignore[attr-defined]


def _of_integers(baskets: list[list[Any]], offsets: Counts) -> Cells | None:
    """The cells of baskets that hold only integers, or else None."""
    for typecode in "Iq":  # Unsigned 32 bits are tried first, and then signed 64.
        with suppress(TypeError, OverflowError):
            return _integer_cells(offsets, _flat_integers(baskets, offsets, typecode))
    return None


def _flat_integers(baskets: list[list[Any]], offsets: Counts, typecode: str) -> Ids:
    """The items of all baskets in one array. Raises TypeError unless all are integers.

    An `array` fills twice as fast as Arrow or NumPy and, unlike them, refuses to round a fraction.
    """
    values = np.empty(offsets[-1], typecode)
    for block in cut_by_entries(offsets, _INTEGERS_A_BLOCK):
        some_baskets, numbers = baskets[block], array(typecode)
        deque(map(numbers.fromlist, some_baskets), maxlen=0)  # This runs the loop in C.
        start, stop = offsets[block.start], offsets[block.stop]
        values[start:stop] = numbers
        if _has_booleans(some_baskets, offsets[block] - start, values[start:stop]):
            raise TypeError
    return values


def _has_booleans(baskets: list[list[Any]], starts: Counts, values: Ids) -> bool:
    """Whether any basket holds True or False, which are other items than 1 and 0.

    `values` has their items as integers, and `starts` where each basket begins. Only 0s and 1s need a look.
    """
    entries = np.flatnonzero(values <= 1)
    rows = np.searchsorted(starts, entries, "right") - 1
    places = entries - starts[rows]
    items = map(getitem, map(baskets.__getitem__, rows.tolist()), places.tolist())
    types = set(map(type, items))
    return bool in types or np.bool_ in types


def _of_texts(baskets: list[list[Any]], offsets: Counts) -> Cells | None:
    """The cells of baskets that hold only texts and blanks, or else None.

    Other values cannot be told apart by a dict, since they may be equal and print differently, as 1 and True
    do.
    """
    try:
        values, codes = coded_in_blocks(_flat_blocks(baskets))
    except TypeError:  # An item cannot be hashed.
        return None
    are_texts = set(map(type, values)) <= {str}
    if not are_texts and any(format_cell(value) for value in values if not isinstance(value, str)):
        return None
    names = list(map(str.strip if are_texts else format_cell, values))
    return Cells.of_baskets(names, Ragged(offsets, codes))


def _of_anything(baskets: list[list[Any]], offsets: Counts) -> Cells:
    """The cells of baskets with items of any type, each of which is spelled in turn."""
    values, codes = coded_in_blocks(list(map(spell_item, items)) for items in _flat_blocks(baskets))
    return Cells.of_baskets(values, Ragged(offsets, codes))


def _flat_blocks(baskets: list[list[Any]]) -> Iterator[list[Any]]:
    """The items of each block of baskets, in one list for the block."""
    for block in batches(len(baskets), _BASKETS_A_BLOCK):
        yield reduce(iconcat, baskets[block], [])


def spell_item(item: object) -> str:
    if isinstance(item, list | set | frozenset | dict):
        raise InputError(f"A basket holds {item!r:.40}, where an item should be a name or a number.")
    return format_cell(item)
