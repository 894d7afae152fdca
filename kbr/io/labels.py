"""Item sets as Arrow text, written as in the knowledge language."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_array, arrow_lists, arrow_strings
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.runtime.arrays import Ids
from kbr.runtime.threads import batches, run_tasks

_COMMA = ", "
_LABELS_A_BLOCK = 1 << 15
# Looking through this many entries for the items in use costs as much as formatting one item.
_ENTRIES_AN_ITEM = 1000


def item_lists(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeListArray:
    """Each set as a list of its items."""
    return arrow_lists(sets, _item_names(vocabulary, sets))


def set_labels(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeStringArray:
    """Each set as one text, such as `[a].[b], [c]`."""
    return pa.concat_arrays(_label_blocks(vocabulary, sets))


def label_columns(vocabulary: Vocabulary, sets: Ragged, *columns: Ids) -> list[pa.ChunkedArray]:
    """For each column of ids into `sets`, the `set_labels` of those sets. The work runs on every core."""
    if sum(map(len, columns)) <= sets.size:
        return [pa.chunked_array(_label_blocks(vocabulary, sets.take(ids))) for ids in columns]

    # Rules share their sides, so each set is labelled once, and its label is then copied.
    copy_labels = partial(_take, set_labels(vocabulary, sets))
    blocks = ([ids[block] for block in batches(len(ids), _LABELS_A_BLOCK)] for ids in columns)
    return [pa.chunked_array(run_tasks(copy_labels, of_column, "Naming")) for of_column in blocks]


def _label_blocks(vocabulary: Vocabulary, sets: Ragged) -> list[pa.LargeStringArray]:
    """The labels of one block of `sets` after another."""
    pieces = _with_and_without_comma(_item_names(vocabulary, sets))
    return sets.by_blocks(lambda block: _joined(pieces, sets.view(block)), "Naming")


def _item_names(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeStringArray:
    """The text of each item in the vocabulary. That of an item in none of `sets` may be left empty."""
    if len(vocabulary) * _ENTRIES_AN_ITEM < len(sets.values):
        return arrow_strings(vocabulary.spellings)
    is_used = sets.value_counts(len(vocabulary)) > 0
    names = arrow_strings(["", *vocabulary.spell(np.flatnonzero(is_used).tolist())])
    return names.take(arrow_array(np.cumsum(is_used) * is_used))


def _with_and_without_comma(names: pa.LargeStringArray) -> pa.LargeStringArray:
    """All the names with a comma after each, and then all the names as they are."""
    nothing, comma = arrow_strings(["", _COMMA])
    return pa.concat_arrays([pc.binary_join_element_wise(names, comma, nothing), names])


def _joined(pieces: pa.LargeStringArray, sets: Ragged) -> pa.LargeStringArray:
    """The label of each set, from the `pieces` that `_with_and_without_comma` makes.

    Arrow lays the pieces end to end in one buffer, so the labels are that same buffer with fewer offsets.
    """
    choices = sets.values.copy()
    last_entries = sets.offsets[1:][sets.lengths > 0] - 1
    choices[last_entries] += len(pieces) // 2
    _, piece_offsets, characters = _take(pieces, choices).buffers()
    offsets = np.frombuffer(piece_offsets, np.int64).take(sets.offsets)
    return pa.LargeStringArray.from_buffers(sets.size, pa.py_buffer(offsets), characters)


def _take(texts: pa.LargeStringArray, indices: np.ndarray) -> pa.LargeStringArray:
    return pc.take(texts, arrow_array(indices), boundscheck=False)
