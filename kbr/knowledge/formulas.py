"""Which rows gain a defined item or a group.

A formula needs nothing but the rows that it is given, so a cluster applies it to each part of the data.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from kbr.core.columns import CategoryColumn, NumberColumn, TypedColumn
from kbr.core.counting import Tidlists
from kbr.core.dataset import LocalDataset
from kbr.core.intervals import extent
from kbr.core.items import Item
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.virtual_items import holding_virtual
from kbr.knowledge.statements import Relation
from kbr.runtime.arrays import Flags, Ids, Ratios


class ItemFormula(NamedTuple):
    """A row gains `item` if it holds some item of every clause, and none of `lacking`."""

    item: int
    clauses: list[tuple[int, ...]]
    lacking: tuple[int, ...] = ()

    def rows_in(self, written: Tidlists, gained: Mapping[int, Ids]) -> Flags:
        """`written` lists the rows of the data's own items, and `gained` those of earlier formulas."""

        def holding_any(items: tuple[int, ...]) -> Flags:
            holds = written.holding_any(items)
            for item in gained.keys() & items:
                holds[gained[item]] = True
            return holds

        gains = ~holding_any(self.lacking)
        for clause in self.clauses:
            gains &= holding_any(clause)
        return gains


class ComparisonFormula(NamedTuple):
    """A row gains `item` if two of its cells stand in an `accepted` relation. A blank stands in none."""

    item: int
    first: str
    second: str
    accepted: Relation

    def rows_in(self, data: LocalDataset) -> Flags:
        first, second = (as_numbers(data.typed_column(name)) for name in (self.first, self.second))
        assert first is not None
        assert second is not None
        gains = np.zeros(data.size, np.bool_)
        if Relation.LESS in self.accepted:
            gains |= first.values < second.values
        if Relation.EQUAL in self.accepted:
            gains |= first.values == second.values
        if Relation.GREATER in self.accepted:
            gains |= first.values > second.values
        return gains


class VirtualFormula(NamedTuple):
    """A row gains `item` if it holds a `virtual` item: a blank, or a part of a date."""

    item: int
    virtual: Item

    def rows_in(self, data: LocalDataset) -> Flags:
        return holding_virtual(self.virtual, data)


Formula = ItemFormula | ComparisonFormula | VirtualFormula


class Rewriting(NamedTuple):
    """Adds the items of some formulas to rows, and renumbers all items."""

    joined: Ids  # the id of each item of the data, among those and the new ones
    formulas: Sequence[Formula]  # each after those that it uses
    final: Ids  # the id of each joined item in the result, or -1 if it is dropped

    def apply(self, data: LocalDataset) -> Ragged:
        """The rows of `data` in the final ids."""
        rows = data.rows.mapped(self.joined)
        written = Tidlists.of(rows, len(self.final))
        gained: dict[int, Ids] = {}
        for formula in self.formulas:
            if isinstance(formula, ItemFormula):
                gains = formula.rows_in(written, gained)
            else:
                gains = formula.rows_in(data)
            gained[formula.item] = np.flatnonzero(gains).astype(np.int32)
        lengths = np.array([len(tidlist) for tidlist in gained.values()], np.int64)
        tidlists = Ragged(offsets_of(lengths), np.concatenate(list(gained.values())))
        added = tidlists.transposed(rows.size).mapped(self.final[list(gained)])
        return rows.mapped(self.final).as_sets().union(added.as_sets())


def as_numbers(column: TypedColumn | None) -> NumberColumn | None:
    """A column as numbers or dates, or None if it has other values.

    A column of categories qualifies if each of its labels is one number, or each is one date.
    """
    if not isinstance(column, CategoryColumn):
        return column if isinstance(column, NumberColumn) else None
    intervals = [None if ".." in label else extent(label) for label in column.labels]
    points = [each for each in intervals if each and (each.of_dates or each.low == each.high)]
    if len(points) < len(intervals) or len({point.of_dates for point in points}) != 1:
        return None
    # The last entry serves the code -1 of a blank cell.
    by_code: Ratios = np.array([*(float(point.low) for point in points), np.nan])
    role: Literal["number", "date"] = "date" if points[0].of_dates else "number"
    return NumberColumn(column.name, role, by_code[column.codes], column.is_blank)
