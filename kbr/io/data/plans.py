"""The third step of reading: a plan that gives each distinct value its items, and turns cells into rows.

A plan is made from the columns alone, which merge across the partitions of a cluster. It is then applied to
the rows of each partition.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from kbr.core.columns import CategoryColumn, NumberColumn, RawColumns
from kbr.core.items import Item, split_labels
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.vocabulary import Case, Vocabulary, gather
from kbr.io.data.cells import Cells, Column
from kbr.io.data.naming import Naming
from kbr.runtime.arrays import Ids, Ratios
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

    @classmethod
    def of(cls, columns: Sequence[EncodedColumn], case: Case | None) -> "Plan":
        """Number the names of all columns. Spellings that differ only in case merge, as `case` says."""
        named = [(each, each.naming) for each in columns if each.naming is not None]
        uses = [naming.uses(each.column.counts) for each, naming in named]
        attributes, values = _attributes_and_values(named)
        vocabulary, ids, notes = gather(attributes, values, case, np.concatenate([np.zeros(0, int), *uses]))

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
            items.append(np.append(chosen, np.int32(-1))[naming.choices])
        all_notes = (*chain.from_iterable(each.notes for each in columns), *notes)
        return cls(vocabulary, columns, items, Ragged.stacked(sets) if len(sets) > 1 else None, all_notes)

    @cached_property
    def edges(self) -> dict[str, tuple[float, ...]]:
        """The upper edges of the bins, for each column that was binned."""
        return {each.column.name: each.edges for each in self.columns if each.edges is not None}

    def apply(self, cells: Cells) -> Ragged:
        """The rows of items. `cells` may be one partition of many."""
        items = [
            None if own is None else own[self._values_in(cells, place)]
            for place, own in enumerate(self.items)
        ]
        item_of_code = cells.by_code(items)
        if self.sets is not None:
            return cells.rows.renamed(item_of_code).united(self.sets)
        if cells.width == len(self.columns) and not any(each.are_labels for each in self.columns):
            return self._rows_of_table(cells.rows.values.reshape(cells.size, -1), item_of_code)
        return cells.rows.renamed(item_of_code)

    def _rows_of_table(self, codes: Ids, item_of_code: Ids) -> Ragged:
        """The same as `Ragged.renamed` for a matrix of codes whose columns share no item, without sorting
        rows.

        The items of a column are numbered in one run, so it is enough to put the columns in order.
        """
        last_items = {place: own.max(initial=-1) for place, own in enumerate(self.items) if own is not None}
        order = sorted(last_items, key=last_items.__getitem__)
        items, lengths = np.empty((len(codes), len(order)), np.int32), np.empty(len(codes), np.int64)

        def look_up(rows: slice) -> None:
            items[rows] = item_of_code.take(codes[rows][:, order])
            lengths[rows] = np.count_nonzero(items[rows] >= 0, axis=1)

        run_tasks(look_up, batches(len(codes), _ROWS_A_BLOCK), "Reading")
        is_full = lengths.sum() == items.size
        return Ragged(offsets_of(lengths), items.ravel() if is_full else items[items >= 0])

    def raw_columns(self, cells: Cells) -> RawColumns:
        """The unbinned numbers, the unit and the sampling weight of each row of a partition."""
        numbers, units, weights = [], None, None
        for place, each in enumerate(self.columns):
            if each.numbers is None and each.units is None:
                continue
            # A row that is too short to have the cell gets -1, and so the entry that is appended for it.
            values = cells.of_each_row(place, self._values_in(cells, place))
            if each.units is not None:
                codes = np.append(each.units.choices, np.int32(-1))[values]
                units = CategoryColumn(each.column.name, "unit", codes, each.units.names)
            if each.numbers is not None and each.numbers_are == "sampling-weight":
                weights = np.append(each.numbers, 0)[values]
            elif each.numbers is not None and each.naming and each.numbers_are != "sampling-weight":
                floats = np.append(each.numbers, np.nan)[values]
                is_blank = np.append(each.naming.choices < 0, True)[values]
                numbers.append(NumberColumn(each.column.name, each.numbers_are, floats, is_blank))
        return RawColumns(tuple(numbers), units=units, sampling_weights=weights)

    def _values_in(self, cells: Cells, place: int) -> Ids:
        """For each value of a column in one partition, its index among the values of the whole column."""
        own, whole = cells.columns[place].values, self.columns[place].column.values
        if own is whole:
            return np.arange(len(own), dtype=np.int32)
        index_of = {value: index for index, value in enumerate(whole)}
        return np.fromiter(map(index_of.__getitem__, own), np.int32, len(own))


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
