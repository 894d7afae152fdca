"""The item that each distinct value stands for, and rows of items from rows of codes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from kbr.core.items import Item
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.vocabulary import Case, Vocabulary, gather
from kbr.io.data.cells import Cells, Column, flagged
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import kernel
from kbr.runtime.threads import run_tasks, shares

_WHOLE_NUMBER = re.compile(r"\d+(?:\.0)?")


class Naming(NamedTuple):
    """What the values of one column are called as items."""

    names: Sequence[str]
    choices: Ids  # for each value an index into `names`, or -1 if it is no item

    @classmethod
    def of(cls, column: Column, absent: set[str]) -> "Naming":
        """Each value is called what it is."""
        is_item = np.ones(len(column.values), np.bool_)
        is_item[[place for cell in absent for place in column.places_of(cell)]] = False
        return cls.keeping(column.values, is_item)

    @classmethod
    def keeping(cls, names: Sequence[str], kept: Flags) -> "Naming":
        if kept.all():
            return cls(names, np.arange(len(names), dtype=np.int32))
        choices = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
        return cls(flagged(names, kept), choices)

    def then(self, other: "Naming") -> "Naming":
        """With the names renamed as `other` says."""
        return Naming(other.names, np.append(other.choices, np.int32(-1))[self.choices])

    def merged(self) -> "Naming":
        """With each name once."""
        numbers = {name: number for number, name in enumerate(dict.fromkeys(self.names))}
        return self.then(Naming(list(numbers), np.fromiter(map(numbers.__getitem__, self.names), np.int32)))

    def uses(self, counts: Counts) -> Counts:
        uses = np.zeros(len(self.names) + 1, np.int64)  # -1 counts in the last
        np.add.at(uses, self.choices, counts)
        return uses[:-1]


@dataclass(frozen=True, eq=False)
class Plan:
    vocabulary: Vocabulary
    columns: Sequence[Column]
    items: Sequence[Ids | None]  # of each value of each column, or -1; None for a column that is not used
    notes: tuple[str, ...] = ()
    binned: tuple[str, ...] = ()  # the columns

    @classmethod
    def of(
        cls, columns: Sequence[Column], namings: Sequence[Naming | None], case: Case | None, *, labels: bool
    ) -> Self:
        """Names are values of their columns, or with `labels` whole items: `jam`, `income=high`."""
        used = [(column, naming) for column, naming in zip(columns, namings, strict=True) if naming]
        values = list(chain.from_iterable(naming.names for _, naming in used))
        if labels:
            attributes, values = _split_labels(values)
        else:
            attributes = list(chain.from_iterable([c.name] * len(naming.names) for c, naming in used))
        uses = np.concatenate([np.zeros(0, np.int64), *(naming.uses(c.counts) for c, naming in used)])
        vocabulary, ids, notes = gather(attributes, values, case, uses)
        items: list[Ids | None] = []
        ids, first = np.append(ids, np.int32(-1)), 0
        for naming in namings:
            items.append(ids[np.where(naming.choices < 0, -1, naming.choices + first)] if naming else None)
            first += len(naming.names) if naming else 0
        return cls(vocabulary, columns, items, notes)

    def apply(self, cells: Cells) -> tuple[Ragged, Counts]:
        """The rows of items, and the rows that hold each item. `cells` may be one partition of many."""
        items = list(map(_looked_up, cells.columns, self.columns, self.items))
        return itemized(cells.rows, cells.by_code(items), len(self.vocabulary))


def plan_baskets(
    columns: Sequence[Column], used: Sequence[bool], absent: set[str], case: Case | None
) -> Plan:
    namings = [Naming.of(column, absent) if use else None for column, use in zip(columns, used, strict=True)]
    names = list(chain.from_iterable(naming.names for naming in namings if naming))
    if ".0" in "".join(names) and all(map(_WHOLE_NUMBER.fullmatch, names)):
        namings = [naming and naming._replace(names=_without_decimals(naming.names)) for naming in namings]
    return Plan.of(columns, namings, case, labels=True)


def itemized(rows: Ragged, item_of: Ids, size: int) -> tuple[Ragged, Counts]:
    """`rows` with each code's item below `size`, once a row and none for -1; and how often each came."""
    itemize = _itemize.sized(4 * len(rows.values) + rows.size)
    values = np.empty(len(rows.values), np.int32)
    lengths = np.empty(rows.size, np.int64)

    def fill(part: slice) -> Counts:
        some = Ragged(rows.offsets[part.start : part.stop + 1], rows.values)
        return itemize(some, item_of, size, values, lengths[part])

    parts = shares(rows.size, len(rows.values) / 2, 1)
    counts = run_tasks(fill, parts, "Reading")
    offsets = offsets_of(lengths)
    for part in parts[1:]:  # close the gaps that were left
        start, stop, source = offsets[part.start], offsets[part.stop], rows.offsets[part.start]
        if start != source:
            values[start:stop] = values[source : source + stop - start]
    return Ragged(offsets, values[: offsets[-1]]), np.sum(counts, axis=0)


def with_multi_valued(vocabulary: Vocabulary, rows: Ragged, counts: Counts) -> Vocabulary:
    """The vocabulary, knowing of which attributes some row holds two values."""
    if not len(vocabulary) or not vocabulary.attributes[0]:
        return vocabulary
    holders = itemized(rows, vocabulary.single_valued_attribute, len(vocabulary))[1]
    spans = vocabulary.by_attribute.items()
    several = {name for name, ids in spans if counts[ids.start : ids.stop].sum() > holders[ids.start]}
    return replace(vocabulary, multi_valued=frozenset(several))


def _without_decimals(names: Sequence[str]) -> list[str]:
    """pandas saves item 7 as 7.0 in each column that has a gap."""
    return [name.removesuffix(".0") for name in names]


def _split_labels(labels: list[str]) -> tuple[list[str], list[str]]:
    """Attributes and values if every label has both, so that a lone `E=mc2` stays a basket item."""
    items = list(takewhile(attrgetter("attribute"), map(Item.from_label, labels)))
    if len(items) < len(labels):
        return [""] * len(labels), labels
    return [item.attribute for item in items], [item.value for item in items]


def _looked_up(part: Column, whole: Column, items: Ids | None) -> Ids | None:
    if items is None or part.values is whole.values:
        return items
    item_of = dict(zip(whole.values, items.tolist(), strict=True))
    return np.fromiter(map(item_of.__getitem__, part.values), np.int32, len(part.values))


@kernel
def _itemize(rows: Ragged, item_of: Ids, size: int, items: Ids, lengths: Counts) -> Counts:
    """Free of branches: -1 counts in an extra first place, and is written only to be overwritten."""
    counts = np.zeros(size + 1, np.int64)
    last_row = np.full(size + 1, -1, np.int32)
    filled = rows.offsets[0]
    for row in range(len(lengths)):
        last_row[0], start = row, filled
        for entry in range(rows.offsets[row], rows.offsets[row + 1]):
            item = item_of[np.uint64(rows.values[np.uint64(entry)])]
            place = np.uint64(item + 1)
            is_new = int(last_row[place] != row)
            last_row[place] = row
            counts[place] += is_new
            items[np.uint64(filled)] = item
            filled += is_new
        lengths[row] = filled - start
    return counts[1:]
