"""Rows seen as cells of columns, some of which can be changed on trial."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.items import Item, fold
from kbr.core.virtual_items import holding_virtual
from kbr.runtime.arrays import Flags, Ids, Selection


@dataclass(frozen=True)
class VirtualChoice:
    """Alternatives of which some are virtual items, as in `[day (month)].[Jun..Aug]` or `[town].[a | ?]`."""

    virtual: tuple[Item, ...]
    items: tuple[int, ...]
    negated: bool


class ItemCells:
    """The rows of a data set, with each column read only once. A cell holds the id of an item."""

    def __init__(self, data: LocalDataset, columns: Mapping[str, Ids] | None = None) -> None:
        self.data, self.size = data, data.size
        self._columns = dict(columns or {})

    def column(self, attribute: str) -> Ids:
        """Each row's item of `attribute`, or `MISSING` or `SEVERAL`."""
        name = fold(attribute)
        if name not in self._columns:
            self._columns[name] = self.data.column(name)
        return self._columns[name]

    def holding_any(self, items: Sequence[int]) -> Flags:
        """Whether each row holds at least one of `items`, which are in ascending order."""
        vocabulary = self.data.vocabulary
        attribute = vocabulary.attributes[items[0]] if items else ""
        if (
            attribute
            and vocabulary.attributes[items[-1]] == attribute
            and vocabulary.has_one_value(attribute)
        ):
            return np.isin(self.column(attribute), items, kind="table")
        return self.data.holding_any(items)

    def meeting(self, choice: VirtualChoice) -> Flags:
        """Whether each row holds any of the alternatives or, if they are negated, none."""
        holds = self.holding_any(choice.items)
        for item in choice.virtual:
            holds |= holding_virtual(item, self.data)
        return ~holds if choice.negated else holds

    def with_column(self, attribute: str, values: Ids) -> "ItemCells":
        """The same rows with other values in one column."""
        return ItemCells(self.data, {**self._columns, fold(attribute): values})

    def take(self, rows: Selection) -> "ItemCells":
        """Some of the rows, with any changes that were made to them."""
        return ItemCells(self.data.take(rows), {name: values[rows] for name, values in self._columns.items()})
