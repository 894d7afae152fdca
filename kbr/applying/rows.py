"""The rows that bear out a statement, or break it, as the user's own records."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kbr.applying.breaches import Breaches
from kbr.applying.cells import ItemCells
from kbr.applying.clauses import Clause, fitted_clauses
from kbr.core.arrow import arrow_array, arrow_lists, arrow_strings
from kbr.core.columns import RawColumns
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.ragged import Ragged, offsets_of
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Knowledge, Statement
from kbr.runtime.arrays import Counts, Flags, Indices


@dataclass(frozen=True, eq=False)
class FoundRows:
    """Some rows of a data set, each with the statements that found it."""

    data: Dataset
    statements: Sequence[Statement]
    rows: Counts  # In the order of the file.
    weights: Counts  # A weighted record is listed once, and stands for this many rows.
    found_by: Ragged  # For each of `rows`, places in `statements`.
    items: Ragged  # The items of each of `rows`.
    raw: RawColumns  # Their numbers and dates.

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def totals(self) -> Counts:
        """The number of rows that each statement found."""
        weights = self.weights[self.found_by.owners]
        return np.bincount(self.found_by.values, weights, len(self.statements)).astype(np.int64)

    def mask(self, size: int) -> Flags:
        """Whether each of the `size` records of a table or list in memory belongs to one of the rows."""
        records, mask = self.data.records, np.zeros(size, np.bool_)
        assert records is not None
        mask[records.lines(records.of_rows(self.rows).values) - 1] = True
        return mask

    def to_arrow(self, most: int | None = None, breaches: Breaches | None = None) -> pa.Table:
        """The user's own records of the first rows, each with its name and, for a check, what it breaks."""
        records, first = self.data.records, slice(most)
        assert records is not None
        members = records.of_rows(self.rows[first])
        own, owners = records.columns(members.values), arrow_array(members.owners)
        added = {}
        if not own:  # Lines that are baskets have no columns.
            labels = arrow_strings([item.label for item in self.data.vocabulary])
            added["items"] = arrow_lists(self.items.take(first), labels).take(owners)
        if breaches is not None:
            labels = arrow_strings([statement.label for statement in self.statements])
            added["breaks"] = arrow_lists(self.found_by.take(first), labels).take(owners)
            cells = own if self.data.reading.layout == "table" else {}
            added["breaches"] = breaches.to_arrow(members.size, cells).take(owners)
        return with_own_columns(records.names(self.rows[first]).take(owners), own, added)


def with_own_columns(names: pa.Array, own: dict[str, pa.Array], added: dict[str, pa.Array]) -> pa.Table:
    """A table of `row`, the user's `own` columns and the `added` ones. Ours give way where names clash."""
    taken = {name.casefold() for name in own}

    def free(name: str) -> str:
        return f"kbr {name}" if name in taken else name

    return pa.table({free("row"): names, **own, **{free(name): column for name, column in added.items()}})


class PartRows(NamedTuple):
    """The rows that were found in one part of a data set."""

    part_size: int
    rows: Counts
    found_by: Ragged
    items: Ragged
    raw: RawColumns

    @classmethod
    def of(cls, part: LocalDataset, found: Sequence[Counts]) -> "PartRows":
        """`found` has the rows that each statement found."""
        rows, owners = np.unique(np.concatenate([np.zeros(0, np.int64), *found]), return_inverse=True)
        statements = np.repeat(np.arange(len(found)), list(map(len, found)))
        return cls(
            part.size,
            rows,
            Ragged.grouped(owners, statements, len(rows)),
            part.rows.take(rows).as_sets(),
            part.raw.take(rows),
        )


def gather_rows(data: Dataset, statements: Sequence[Statement], parts: Sequence[PartRows]) -> FoundRows:
    """Put the rows of all parts in the order of the file. A cluster may hold baskets in any order."""
    starts = offsets_of(np.array([part.part_size for part in parts]))
    rows = np.concatenate([start + part.rows for start, part in zip(starts, parts, strict=False)])
    order, weights = distinct_records(data, rows)
    found_by = Ragged.stacked([part.found_by for part in parts]).take(order)
    items = Ragged.stacked([part.items for part in parts]).take(order)
    raw = RawColumns.stacked([part.raw for part in parts]).take(order)
    return FoundRows(data, statements, rows[order], weights, found_by, items, raw)


def find_rows(data: Dataset, statement: Statement, knowledge: Knowledge, broken: bool) -> FoundRows:
    """The rows that have the left side of a statement and bear it out or, if `broken`, do not."""
    stated = fitted_clauses([statement], Atoms(data.vocabulary, knowledge), data)
    clauses = [each.clause for each in stated]
    return gather_rows(data, [statement], data.each_part(partial(_find_in_part, clauses, broken)))


def distinct_records(data: Dataset, rows: Counts) -> tuple[Indices, Counts]:
    """In the order of the file: each record's first place in `rows`, and how often its weight repeats it."""
    assert data.records is not None
    members = data.records.of_rows(rows)
    first_records = members.values[members.offsets[:-1]]
    _, places, repeats = np.unique(first_records, return_index=True, return_counts=True)
    return places, repeats


def _find_in_part(clauses: list[Clause], broken: bool, part: LocalDataset) -> PartRows:
    cells = ItemCells(part)
    is_covered, is_broken = np.zeros(part.size, np.bool_), np.zeros(part.size, np.bool_)
    for clause in clauses:
        covered = clause.covers(cells)
        is_covered |= covered
        is_broken |= covered & ~clause.concludes(cells)
    return PartRows.of(part, [np.flatnonzero(is_broken if broken else is_covered & ~is_broken)])
