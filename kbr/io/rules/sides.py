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


class Sides(NamedTuple):
    items: list[Item]  # as they were spelled, so some may be the same item
    sets: Ragged  # of indices into `items`
    left: Ids  # each rule's row of `sets`
    right: Ids

    @classmethod
    def of_lists(cls, chunks: list[pa.ListArray], items_of: ItemsOf) -> "Sides":
        """From lists of names: every antecedent, and then every consequent."""
        return cls.parsed(chunks, np.arange(sum(map(len, chunks)), dtype=np.int32), items_of)

    @classmethod
    def of_objects(
        cls,
        left: Sequence[Iterable[Hashable]],
        right: Sequence[Iterable[Hashable]],
        item_of: Callable[[Any], Item],
    ) -> "Sides":
        """From two sequences of hashable collections, such as frozensets."""
        cells: dict[Iterable[Hashable], int] = {}
        names: dict[Hashable, int] = {}
        rows = np.array([cells.setdefault(cell, len(cells)) for cell in (*left, *right)], np.int32)
        sets = Ragged.of([names.setdefault(name, len(names)) for name in cell] for cell in cells)
        return cls(list(map(item_of, names)), sets, *np.split(rows, 2))

    @classmethod
    def parsed(cls, chunks: list[pa.ListArray], rows: Ids, items_of: ItemsOf) -> "Sides":
        """From lists of names, and which of them each antecedent and then each consequent is."""
        names, codes = distinct(*(chunk.flatten() for chunk in chunks))
        meanings = [list(items_of(name)) for name in names.to_pylist()]
        lengths = [pc.list_value_length(chunk).fill_null(0).to_numpy() for chunk in chunks]
        sets = Ragged(offsets_of(np.concatenate([np.zeros(0, np.int32), *lengths])), codes)
        items = [item for meaning in meanings for item in meaning]
        if any(len(meaning) != 1 for meaning in meanings):
            sizes = np.array([len(meaning) for meaning in meanings])
            entries = Ragged(offsets_of(sizes), np.arange(len(items), dtype=np.int32)).take(codes)
            sets = Ragged(entries.offsets[sets.offsets], entries.values)
        return cls(items, sets, *np.split(rows, 2))


def distinct(*columns: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, Ids]:
    """The distinct values of some columns as text, and which of them each cell holds. Null is empty text."""
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    values, codes, start = [pa.array([], pa.string())], [np.zeros(0, np.int32)], 0
    for encoded in run_tasks(_encoded, chunks, "Reading rules"):
        values.append(encoded.dictionary.cast(pa.string()).fill_null(""))
        codes.append(encoded.indices.cast(pa.int32()).fill_null(-1 - start).to_numpy() + start)
        start += len(encoded.dictionary)
    merged = pa.concat_arrays([*values, pa.array([""])]).dictionary_encode()  # null, at -1, is last
    used, cells = renumbered(merged.indices.to_numpy()[np.concatenate(codes)], len(merged.dictionary))
    return merged.dictionary.take(used), cells


def _encoded(chunk: pa.Array) -> pa.DictionaryArray:
    return chunk if pa.types.is_dictionary(chunk.type) else chunk.cast(pa.string()).dictionary_encode()


def split_each(texts: Iterable[str], split: Split) -> list[pa.ListArray]:
    return [pa.array(map(split, texts), pa.list_(pa.string()))]


def labelled(label: str) -> list[Item]:
    """The item of a label from another tool; none for the blank between two separators."""
    return [Item.from_label(label)] if label.strip() else []
