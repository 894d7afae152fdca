"""The two sides of every rule in a file. Rules share sides and sides share items, so each is parsed once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.items import Item
from kbr.core.ragged import Ragged, offsets_of, renumbered
from kbr.runtime.arrays import Ids
from kbr.runtime.threads import run_tasks

Split = Callable[[str], list[str]]
ItemsOf = Callable[[Any], Iterable[Item]]


class RawSides(NamedTuple):
    """The antecedents and consequents of some rules, before their items are numbered in a vocabulary."""

    items: list[Item]  # as they were spelled, so some may be the same item
    sets: Ragged  # of indices into `items`
    left: Ids  # for each rule, the row of `sets` that is its antecedent
    right: Ids  # and the row that is its consequent

    @classmethod
    def of_lists(cls, chunks: list[pa.ListArray], items_of: ItemsOf) -> "RawSides":
        """Make the sides from Arrow lists of names: every antecedent, and then every consequent."""
        return cls.parsed(chunks, np.arange(sum(map(len, chunks)), dtype=np.int32), items_of)

    @classmethod
    def of_objects(
        cls,
        left: Sequence[Iterable[Hashable]],
        right: Sequence[Iterable[Hashable]],
        item_of: Callable[[Any], Item],
    ) -> "RawSides":
        """Make the sides from two sequences of hashable collections, such as frozensets."""
        cells: dict[Iterable[Hashable], int] = {}
        names: dict[Hashable, int] = {}
        rows = np.array([cells.setdefault(cell, len(cells)) for cell in (*left, *right)], np.int32)
        sets = Ragged.of([names.setdefault(name, len(names)) for name in cell] for cell in cells)
        return cls(list(map(item_of, names)), sets, *np.split(rows, 2))

    @classmethod
    def parsed(cls, chunks: list[pa.ListArray], rows: Ids, items_of: ItemsOf) -> "RawSides":
        """Make the sides from Arrow lists of names, which rules may share.

        `rows` says which list each antecedent is, and then each consequent. `items_of` turns a name into
        its items, and is called once for each distinct name.
        """
        names, codes = distinct(*(chunk.flatten() for chunk in chunks))
        items_by_name = [list(items_of(name)) for name in names.to_pylist()]
        items = [item for group in items_by_name for item in group]
        lengths = [pc.list_value_length(chunk).fill_null(0).to_numpy() for chunk in chunks]
        sets = Ragged(offsets_of(np.concatenate([np.zeros(0, np.int32), *lengths])), codes)
        if any(len(group) != 1 for group in items_by_name):
            # A name stands for no item or for several, so each code is replaced by the indices of its items.
            sizes = np.array([len(group) for group in items_by_name])
            expanded = Ragged(offsets_of(sizes), np.arange(len(items), dtype=np.int32)).take(codes)
            sets = Ragged(expanded.offsets[sets.offsets], expanded.values)
        return cls(items, sets, *np.split(rows, 2))


def distinct(*columns: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Ids]:
    """The distinct values of some columns as text, and which of them each cell holds. Null is empty text."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    # Each chunk is encoded by itself, with codes that count on from those of the chunks before it.
    values, codes, start = [pa.array([], pa.string())], [np.zeros(0, np.int32)], 0
    for encoded in run_tasks(_encoded, chunks, "Reading rules"):
        values.append(encoded.dictionary.cast(pa.string()).fill_null(""))
        codes.append(encoded.indices.cast(pa.int32()).fill_null(-1 - start).to_numpy() + start)
        start += len(encoded.dictionary)
    # The dictionaries are then merged. A null has the code -1, which picks the empty text at the end.
    merged = pa.concat_arrays([*values, pa.array([""])]).dictionary_encode()
    used, cells = renumbered(merged.indices.to_numpy()[np.concatenate(codes)], len(merged.dictionary))
    return merged.dictionary.take(used), cells


def _encoded(chunk: pa.Array) -> pa.DictionaryArray:
    return chunk if pa.types.is_dictionary(chunk.type) else chunk.cast(pa.string()).dictionary_encode()


def split_each(texts: Iterable[str], split: Split) -> list[pa.ListArray]:
    """Split each text into names, as the one chunk of lists that `RawSides.parsed` takes."""
    return [pa.array(map(split, texts), pa.list_(pa.string()))]


def items_of_label(label: str) -> list[Item]:
    """The item of a label from another tool; none for the blank between two separators."""
    return [Item.from_label(label)] if label.strip() else []
