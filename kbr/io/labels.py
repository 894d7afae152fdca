"""Item sets as Arrow text, spelled as in the language."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_array, arrow_lists, arrow_strings
from kbr.core.ragged import Ragged, offsets_of, renumbered
from kbr.core.vocabulary import Vocabulary
from kbr.runtime.arrays import Counts, Ids, plain
from kbr.runtime.intrinsics import BLOCK, copy_block, prefetch, unsigned
from kbr.runtime.kernels import helper, kernel
from kbr.runtime.threads import batches, run_tasks

_COMMA = ", "
_ENTRIES_A_SPELLING = 1000  # looking through so many for the items in use costs as much as spelling one
_ENTRIES_A_STEP, _LABELS_A_STEP = 50, 30  # in Arrow
_LABELS_A_BLOCK = 1 << 14
_LABELS_AHEAD = 8
_SLACK = 2 * BLOCK  # what a copy may run over


class _Text(NamedTuple):
    offsets: Counts
    characters: np.ndarray  # UTF-8


def item_lists(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeListArray:
    """Each set as a list of its items."""
    return arrow_lists(sets, _spellings(vocabulary, sets))


def set_labels(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeStringArray:
    """Each set as `[a].[b], [c]`."""
    return pc.binary_join(item_lists(vocabulary, sets), arrow_strings([_COMMA])[0])


def label_columns(vocabulary: Vocabulary, sets: Ragged, *columns: Ids) -> list[pa.ChunkedArray]:
    """`set_labels` for each column of ids."""
    labels = sum(map(len, columns))
    entries = len(sets.values) * min(1, labels / max(1, sets.size))
    if _write.stays_small(entries / _ENTRIES_A_STEP + labels / _LABELS_A_STEP):
        return [pa.chunked_array([_by_arrow(vocabulary, sets, ids)]) for ids in columns]
    if labels < sets.size // 8:  # so that only their items are spelled
        sets, offsets = sets.take(np.concatenate(columns)), offsets_of(np.array(list(map(len, columns))))
        columns = tuple(np.arange(start, end) for start, end in pairwise(offsets))
    return _by_kernel(_spellings(vocabulary, sets), sets.for_kernels(), columns)


def _spellings(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeStringArray:
    """Of each item, or blank if it is in none of `sets`."""
    if len(vocabulary) * _ENTRIES_A_SPELLING < len(sets.values):
        return arrow_strings(vocabulary.spellings)
    is_used = sets.value_counts(len(vocabulary)) > 0
    names = arrow_strings(["", *vocabulary.spell(np.flatnonzero(is_used).tolist())])
    return names.take(arrow_array(np.cumsum(is_used) * is_used))


def _by_arrow(vocabulary: Vocabulary, sets: Ragged, ids: Ids) -> pa.LargeStringArray:
    used, places = renumbered(ids, sets.size)
    return set_labels(vocabulary, sets.take(used)).take(arrow_array(places))


def _by_kernel(spellings: pa.LargeStringArray, sets: Ragged, columns: Sequence[Ids]) -> list[pa.ChunkedArray]:
    _, ends, characters = pc.binary_join_element_wise(spellings, *arrow_strings(["", _COMMA])).buffers()
    padded = np.append(np.frombuffer(characters, np.uint8), np.zeros(_SLACK, np.uint8))
    pieces = _Text(np.frombuffer(ends, np.int64, len(spellings) + 1).copy(), padded)

    def chunk(ids: Ids) -> pa.LargeStringArray:
        ids, offsets = plain(ids, np.int32), np.zeros(len(ids) + 1, np.int64)
        _measure.compiled(sets, ids, pieces.offsets, offsets)
        text = pa.allocate_buffer(int(offsets[-1]) + len(_COMMA) + _SLACK)
        _write.compiled(sets, ids, pieces, _Text(offsets, np.frombuffer(text, np.uint8)))
        return pa.LargeStringArray.from_buffers(len(ids), pa.py_buffer(offsets), text)

    blocks = [batches(len(ids), _LABELS_A_BLOCK) for ids in columns]
    parts = [ids[block] for ids, own in zip(columns, blocks, strict=True) for block in own]
    chunks = iter(run_tasks(chunk, parts, "Naming"))
    return [pa.chunked_array([next(chunks) for _ in own]) for own in blocks]


@kernel
def _measure(sets: Ragged, ids: Ids, pieces: Counts, offsets: Counts) -> None:
    length = 0
    for label in range(len(ids)):
        if label == 0 or ids[label] != ids[label - 1]:
            length = -len(_COMMA)
            for entry in _entries(sets, ids, label):
                item = unsigned(sets.values[entry])
                length += pieces[item + unsigned(1)] - pieces[item]
        offsets[label + 1] = offsets[label] + max(0, length)


@kernel
def _write(sets: Ragged, ids: Ids, pieces: _Text, labels: _Text) -> None:
    """Each label overwrites the last comma of the one before."""
    for label in range(len(ids)):
        place = labels.offsets[label]
        for entry in _entries(sets, ids, label):
            item = unsigned(sets.values[entry])
            start, end = pieces.offsets[item], pieces.offsets[item + unsigned(1)]
            _copy(pieces.characters, start, end, labels.characters, place)
            place += end - start


@helper
def _entries(sets: Ragged, ids: Ids, label: int) -> range:
    """Those of one label's set. Later ones may be anywhere in memory, so it sends for them."""
    prefetch(sets.offsets, ids[min(label + 2 * _LABELS_AHEAD, len(ids) - 1)])
    prefetch(sets.values, sets.offsets[unsigned(ids[min(label + _LABELS_AHEAD, len(ids) - 1)])])
    itemset = unsigned(ids[label])
    return range(unsigned(sets.offsets[itemset]), unsigned(sets.offsets[itemset + unsigned(1)]))


@helper
def _copy(source: np.ndarray, start: int, end: int, target: np.ndarray, place: int) -> None:
    while start < end:
        copy_block(source, start, target, place)
        copy_block(source, start + BLOCK, target, place + BLOCK)
        start, place = start + _SLACK, place + _SLACK
