"""The item that each distinct value stands for, and rows of items from rows of codes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from kbr.core.coding import coded
from kbr.core.columns import NumberColumn, RawColumns
from kbr.core.dataset import LocalDataset
from kbr.core.items import Item, fold, split_labels
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Case, Vocabulary, gather
from kbr.io.data.cells import Cells, Column, flagged
from kbr.messages.errors import OptionError, did_you_mean
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios

_WHOLE_NUMBER = re.compile(r"\d+(?:\.0)?")


class Naming(NamedTuple):
    """What the values of one column are called as items."""

    names: Sequence[str]
    choices: Ids  # for each value an index into `names`, or -1 if it is no item
    sets: Ragged | None = None  # where ranges overlap, the choices are of these sets of names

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
        return Naming(other.names, np.append(other.choices, np.int32(-1))[self.choices], other.sets)

    def merged(self) -> "Naming":
        """With each name once."""
        return self if len(set(self.names)) == len(self.names) else self.then(Naming(*coded(self.names)))

    def uses(self, counts: Counts) -> Counts:
        if self.sets:  # the names are numbers, whose spellings do not compete
            return np.ones(len(self.names), np.int64)
        uses = np.zeros(len(self.names) + 1, np.int64)  # -1 counts in the last
        np.add.at(uses, self.choices, counts)
        return uses[:-1]


@dataclass(frozen=True, eq=False)
class Plan:
    vocabulary: Vocabulary
    columns: Sequence[Column]
    items: Sequence[Ids | None]  # of each value of each column, or -1; None for a column that is not used
    notes: tuple[str, ...] = ()
    sets: Ragged | None = None  # where ranges overlap, `items` are indices into these sets of items
    edges: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # of the columns that were binned
    overlays: frozenset[Item] = frozenset()  # as in `Reading`
    numbers: Mapping[int, Ratios] = field(default_factory=dict)  # of each value, by the place of its column

    @classmethod
    def of(
        cls, columns: Sequence[Column], namings: Sequence[Naming | None], case: Case | None, *, labels: bool
    ) -> Self:
        """Names are values of their columns, or with `labels` whole items: `jam`, `income=high`."""
        used = [(column, naming) for column, naming in zip(columns, namings, strict=True) if naming]
        values = list(chain.from_iterable(naming.names for _, naming in used))
        if labels:
            attributes, values = split_labels(values)
        else:
            attributes = list(chain.from_iterable([c.name] * len(naming.names) for c, naming in used))
        uses = np.concatenate([np.zeros(0, np.int64), *(naming.uses(c.counts) for c, naming in used)])
        vocabulary, ids, notes = gather(attributes, values, case, uses)
        items: list[Ids | None] = []
        sets, first = [Ragged.singles(np.arange(len(vocabulary)))], 0
        for naming in namings:
            if naming is None:
                items.append(None)
                continue
            own, first = ids[first : first + len(naming.names)], first + len(naming.names)
            if naming.sets:
                sets.append(naming.sets.mapped(own))
                own = np.arange(-naming.sets.size, 0, dtype=np.int32) + sum(part.size for part in sets)
            items.append(np.append(own, np.int32(-1))[naming.choices])
        return cls(vocabulary, columns, items, notes, Ragged.stacked(sets) if sets[1:] else None)

    def apply(self, cells: Cells) -> Ragged:
        """The rows of items. `cells` may be one partition of many."""
        items = cells.by_code(list(map(_looked_up, cells.columns, self.columns, self.items)))
        rows = cells.rows.renamed(items)
        return rows if self.sets is None else rows.united(self.sets)

    def raw_columns(self, cells: Cells) -> RawColumns:
        """The unbinned numbers of each row. `cells` may be one partition of many."""
        columns = []
        for place, numbers in self.numbers.items():
            whole, items = self.columns[place], self.items[place]
            assert items is not None
            places = _looked_up(cells.columns[place], whole, np.arange(len(numbers), dtype=np.int32))
            chosen = cells.of_each_row(place, places)
            values, is_blank = np.append(numbers, np.nan)[chosen], np.append(items < 0, True)[chosen]
            columns.append(NumberColumn(whole.name, "number", values, is_blank))
        return RawColumns(tuple(columns))


def plan_baskets(column: Column, absent: set[str], ignored: Sequence[str], case: Case | None) -> Plan:
    naming = Naming.of(column, absent)
    if ".0" in "".join(naming.names) and all(map(_WHOLE_NUMBER.fullmatch, naming.names)):
        # pandas saves item 7 as 7.0 in each column that has a gap.
        naming = naming._replace(names=[name.removesuffix(".0") for name in naming.names])
    if ignored:
        naming = naming.then(Naming.keeping(naming.names, ~_are_named(naming.names, ignored)))
    return Plan.of([column], [naming], case, labels=True)


def multi_valued_in(data: LocalDataset) -> set[str]:
    """The attributes of which some row holds two values."""
    vocabulary, counts = data.vocabulary, data.item_counts
    holders = data.rows.renamed(vocabulary.single_valued_attribute).value_counts(len(vocabulary))
    spans = vocabulary.by_attribute.items()
    return {name for name, ids in spans if counts[ids.start : ids.stop].sum() > holders[ids.start]}


def _are_named(labels: Sequence[str], ignored: Sequence[str]) -> Flags:
    """`--ignore income` also drops the label `income=high`."""
    keys = [(fold(label), fold(Item.from_label(label).attribute)) for label in labels]
    known, unwanted = set(chain(*keys)), set(map(fold, ignored))
    for name in ignored:
        if fold(name) not in known:
            hint = did_you_mean(name, labels)
            raise OptionError(f"--ignore names {name!r}, but there is no such column or item.{hint}")
    return np.array([not unwanted.isdisjoint(pair) for pair in keys], np.bool_)


def _looked_up(part: Column, whole: Column, items: Ids | None) -> Ids | None:
    if items is None or part.values is whole.values:
        return items
    item_of = dict(zip(whole.values, items.tolist(), strict=True))
    return np.fromiter(map(item_of.__getitem__, part.values), np.int32, len(part.values))
