"""The way back from rows of items to the user's own records."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.encoding import Encoding
from kbr.core.ragged import Ragged
from kbr.io.data.cells import Cells
from kbr.io.data.headers import unique_names
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Ids, Indices


@dataclass(frozen=True, eq=False)
class CellRecords:
    """The `Records` of a data set on one machine, which are the rows of the cells that it was read from."""

    cells: Cells = field(repr=False)
    encoding: Encoding
    options: ReadOptions  # Those under which they were read.
    groups: Ids | None = field(repr=False)  # This and `repeats` are as in `Arranged`.
    repeats: Ids | None = field(repr=False)

    def of_rows(self, rows: Indices) -> Ragged:
        baskets = rows if self.repeats is None else self.repeats[rows]
        return Ragged.singles(baskets) if self.groups is None else self._members.take(baskets)

    def names(self, rows: Indices) -> pa.Array:
        members = self.of_rows(rows)
        firsts = members.values[members.offsets[:-1]]
        if self.cells.row_names is not None:
            return self.cells.row_names.take(arrow_array(firsts))
        if places := [self.encoding.columns.index(name) for name in self.encoding.basket_key]:
            import pyarrow.compute as pc

            cells = self.cells.take(firsts)
            ids = (self._texts(cells, place) for place in places)
            return pc.binary_join_element_wise(*ids, arrow_strings([", "])[0])
        return arrow_array(self.lines(firsts))

    def lines(self, records: Indices) -> Counts:
        return records.astype(np.int64) + 1 if self.cells.lines is None else self.cells.lines[records]

    def columns(self, records: Indices) -> dict[str, pa.Array]:
        names = unique_names(self.encoding.columns)
        cells = self.cells.take(records)
        return {name: self._texts(cells, place) for place, name in enumerate(names)}

    def _texts(self, cells: Cells, place: int) -> pa.Array:
        """The text of each row of `cells` in one column."""
        values, indices = cells.columns[place].values, cells.of_each_row(place)
        absent = "0" if self.encoding.layout == "onehot" else ""  # The zeros may have been left out.
        return arrow_strings([*values, absent]).take(arrow_array(np.where(indices < 0, len(values), indices)))

    @cached_property
    def _members(self) -> Ragged:
        """The records of each basket."""
        assert self.groups is not None
        records = np.flatnonzero(self.groups >= 0)
        return Ragged.grouped(self.groups[records], records, int(self.groups.max(initial=-1)) + 1)
