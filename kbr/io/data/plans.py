"""The third step of reading: a plan that gives each distinct value its items, and turns cells into rows.

A plan is made from the columns alone, which merge across the partitions of a cluster. It is then applied to
the rows of each partition.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import prod
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.columns import CategoryColumn, NumberColumn, RawColumns
from kbr.core.items import Item, split_labels
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.vocabulary import Case, Vocabulary, gather
from kbr.io.data.cells import Cells, Column, indices_among
from kbr.io.data.naming import Naming
from kbr.runtime.arrays import Counts, Ids, Ratios
from kbr.runtime.threads import batches, run_tasks

_ROWS_A_BLOCK = 1 << 13


class EncodedColumn(NamedTuple):
    """What becomes of each distinct value of one column."""

    column: Column
    naming: Naming | None = None  # None for a column that gives no items.
    are_labels: bool = False  # Whether the names are whole items, `jam` or `income=high`, and not values.
    numbers: Ratios | None = None  # The unbinned number of each value, or NaN.
    numbers_are: Literal["number", "date", "sampling-weight"] = "number"
    units: Naming | None = None  # Set for the column that is the unit.
    edges: tuple[float, ...] | None = None  # Set for a column that was binned.
    overlays: tuple[Item, ...] = ()  # The exact ranges that had to be added beside the bins.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Plan:
    """The items of all values of all columns, in one vocabulary."""

    vocabulary: Vocabulary
    columns: Sequence[EncodedColumn]
    items: Sequence[Ids | None]  # For each column that gives items, the item of each value, or -1.
    sets: Ragged | None  # Where some value has several items, `items` are indices into these sets of items.
    notes: tuple[str, ...]
    cell_counts: Counts  # How many cells give each item.

    @classmethod
    def of(cls, columns: Sequence[EncodedColumn], case: Case | None) -> "Plan":
        """Number the names of all columns. Spellings that differ only in case merge, as `case` says."""
        named = [(each, each.naming) for each in columns if each.naming is not None]
        uses = np.concatenate(
            [np.zeros(0, int), *(naming.uses(each.column.counts) for each, naming in named)]
        )
        attributes, values = _attributes_and_values(named)
        vocabulary, ids, notes = gather(attributes, values, case, uses)
        cell_counts = np.bincount(ids, uses, len(vocabulary)).astype(np.int64)

        # The first sets each hold one item, so that the index of such a set is its item.
        sets = [Ragged.singles(np.arange(len(vocabulary)))]
        items: list[Ids | None] = []
        for naming in (each.naming for each in columns):
            if naming is None:
                items.append(None)
                continue
            chosen, ids = ids[: len(naming.names)], ids[len(naming.names) :]
            if naming.sets is not None:
                first_set = sum(earlier.size for earlier in sets)
                sets.append(naming.sets.mapped(chosen))
                chosen = first_set + np.arange(naming.sets.size, dtype=np.int32)
            items.append(naming.of_each_value(chosen, -1))
        all_notes = (*chain.from_iterable(each.notes for each in columns), *notes)
        all_sets = Ragged.stacked(sets) if len(sets) > 1 else None
        return cls(vocabulary, columns, items, all_sets, all_notes, cell_counts)

    @cached_property
    def edges(self) -> dict[str, tuple[float, ...]]:
        """The upper edges of the bins, for each column that was binned."""
        return {each.column.name: each.edges for each in self.columns if each.edges is not None}

    def apply(self, cells: Cells) -> Ragged:
        """The rows of items. `cells` may be one partition of many."""
        items = [self._items_in(cells, place) for place in range(len(self.columns))]
        width = len(cells.indices)
        rows = _rows_of_table(cells, items[:width])
        if width < len(items):
            baskets = cells.baskets.renamed(np.concatenate(items[width:]))
            rows = rows.union(baskets) if len(rows.values) else baskets
        elif any(each.are_labels for each in self.columns):  # Two columns may then be one item.
            rows = rows.as_sets()
        return rows if self.sets is None else rows.united(self.sets)

    def _items_in(self, cells: Cells, place: int) -> Ids:
        """The item of each value that a column has in one partition, or -1."""
        items = self.items[place]
        if items is None:
            return np.full(len(cells.columns[place].values), -1, np.int32)
        return items[self._values_in(cells, place)]

    def raw_columns(self, cells: Cells) -> RawColumns:
        """The unbinned numbers, the unit and the sampling weight of each row of a partition."""

        def of_each_row(place: int, by_value: NDArray[Any], missing: float) -> NDArray[Any]:
            return cells.of_each_row(place, by_value[self._values_in(cells, place)], missing)

        def number_column(place: int) -> NumberColumn | None:
            each = self.columns[place]
            if each.numbers is None or each.naming is None or each.numbers_are == "sampling-weight":
                return None
            floats = of_each_row(place, each.numbers, np.nan)
            is_blank = np.isnan(floats)
            if is_blank.any():  # A stray text is NaN too.
                is_blank = of_each_row(place, each.naming.choices < 0, True)
            return NumberColumn(each.column.name, each.numbers_are, floats, is_blank)

        units, weights = None, None
        for place, each in enumerate(self.columns):
            if each.units is not None:
                codes = of_each_row(place, each.units.choices, -1)
                units = CategoryColumn(each.column.name, "unit", codes, each.units.names)
            if each.numbers is not None and each.numbers_are == "sampling-weight":
                weights = of_each_row(place, each.numbers, 0)
        numbers = filter(None, run_tasks(number_column, range(len(self.columns)), "Reading"))
        return RawColumns(tuple(numbers), units=units, sampling_weights=weights)

    def _values_in(self, cells: Cells, place: int) -> Ids | slice:
        """For each value of a column in one partition, its index among the values of the whole column."""
        own, whole = cells.columns[place].values, self.columns[place].column.values
        if own is whole:
            return slice(None)
        return indices_among([own], whole)[0]


def _rows_of_table(cells: Cells, items: Sequence[Ids]) -> Ragged:
    """The items of each row in rising order, given the item of each value of each column, or -1.

    The items of a column are numbered in one run, so it is enough to put the columns in order.
    """
    last_items = [int(own.max(initial=-1)) for own in items]
    order = sorted((place for place, last in enumerate(last_items) if last >= 0), key=last_items.__getitem__)
    tables = {place: np.append(items[place], np.int32(-1)) for place in order}
    lengths = np.full(cells.size, len(order))
    for place, table in tables.items():
        if min(items[place].min(), cells.indices[place].min(initial=0)) < 0:
            lengths -= (table < 0).take(cells.indices[place])
    offsets = offsets_of(lengths)
    rows = Ragged(offsets, np.empty(offsets[-1], np.int32))

    def fill(run: slice) -> None:
        """A run of rows is turned from columns into rows while it fits the processor's cache."""
        entries, shape = rows.values[rows.entries_of(run)], (run.stop - run.start, len(order))
        is_full = len(entries) == prod(shape)
        block = entries.reshape(shape) if is_full else np.empty(shape, np.int32)
        for line, (place, table) in zip(block.T, tables.items(), strict=True):
            line[:] = table.take(cells.indices[place][run])
        if not is_full:
            entries[:] = block[block >= 0]

    run_tasks(fill, batches(cells.size if order else 0, _ROWS_A_BLOCK), "Reading")
    return rows


def _attributes_and_values(named: Sequence[tuple[EncodedColumn, Naming]]) -> tuple[list[str], list[str]]:
    """The attribute and the value of every name. Labels come last, and are split only if all have both."""
    attributes: list[str] = []
    values: list[str] = []
    labels: list[str] = []
    for each, naming in named:
        if each.are_labels:
            labels += naming.names
        else:
            attributes += [each.column.name] * len(naming.names)
            values += naming.names
    label_attributes, label_values = split_labels(labels)
    return attributes + label_attributes, values + label_values
