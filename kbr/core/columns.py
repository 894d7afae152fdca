"""The columns of a data set as typed arrays, with one entry for each row.

Mining sees only items, in which a number has become its bin. A search that chooses its own cuts, a comparison
of two dates, or a count of customers needs the columns themselves. `LocalDataset.typed_columns` gives them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from kbr.core.ragged import Ragged
from kbr.runtime.arrays import Flags, Ids, Ratios, Selection


@dataclass(frozen=True, eq=False)
class NumberColumn:
    """A column of numbers or of dates, unbinned. A date is its seconds since the start of 1970."""

    name: str
    role: Literal["number", "date"]
    values: Ratios  # NaN where the cell is blank, or holds a stray text such as `>100`.
    is_blank: Flags  # A stray text is no blank: it is an item of the column.

    def take(self, rows: Selection) -> Self:
        return replace(self, values=self.values[rows], is_blank=self.is_blank[rows])

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """One column from its parts, one run of rows after another."""
        values = np.concatenate([part.values for part in parts])
        return replace(parts[0], values=values, is_blank=np.concatenate([part.is_blank for part in parts]))


@dataclass(frozen=True, eq=False)
class CategoryColumn:
    """A column with at most one value in a row. The codes mean the same in every part of a data set."""

    name: str
    role: Literal["category", "unit"]
    codes: Ids  # Each row's index into `labels`, or -1 where the cell is blank.
    labels: Sequence[str]  # `Item(name, label)` is the item, if the column gives items.

    @property
    def is_blank(self) -> Flags:
        return self.codes < 0

    def take(self, rows: Selection) -> Self:
        return replace(self, codes=self.codes[rows])

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """One column from its parts, one run of rows after another."""
        return replace(parts[0], codes=np.concatenate([part.codes for part in parts]))


@dataclass(frozen=True, eq=False)
class ListColumn:
    """A column that may have several values in a row, as tick boxes give."""

    name: str
    role: Literal["list"]
    codes: Ragged  # Each row's indices into `labels`.
    labels: Sequence[str]  # `Item(name, label)` is the item.

    @property
    def is_blank(self) -> Flags:
        return self.codes.lengths == 0


TypedColumn = NumberColumn | CategoryColumn | ListColumn


@dataclass(frozen=True, eq=False)
class RawColumns:
    """What a reader keeps of each row beside its items, because the items do not tell it."""

    numbers: tuple[NumberColumn, ...] = ()
    categories: tuple[CategoryColumn, ...] = ()  # Those that were computed, and have no items.
    units: CategoryColumn | None = None
    sampling_weights: Ratios | None = None

    def take(self, rows: Selection) -> "RawColumns":
        return RawColumns(
            tuple(column.take(rows) for column in self.numbers),
            tuple(column.take(rows) for column in self.categories),
            None if self.units is None else self.units.take(rows),
            None if self.sampling_weights is None else self.sampling_weights[rows],
        )

    @classmethod
    def stacked(cls, parts: Sequence["RawColumns"]) -> "RawColumns":
        """The columns of several runs of rows, one run after another."""
        numbers = zip(*(part.numbers for part in parts), strict=True)
        categories = zip(*(part.categories for part in parts), strict=True)
        units = [part.units for part in parts if part.units is not None]
        weights = [part.sampling_weights for part in parts if part.sampling_weights is not None]
        return cls(
            tuple(map(NumberColumn.stacked, numbers)),
            tuple(map(CategoryColumn.stacked, categories)),
            CategoryColumn.stacked(units) if units else None,
            np.concatenate(weights) if weights else None,
        )
