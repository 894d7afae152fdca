"""The rows that bear out a statement, or break it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from kbr.applying.clauses import Clause, clauses_of
from kbr.core.arrow import arrow_array, arrow_lists, arrow_strings
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.ragged import Ragged, offsets_of
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Knowledge, Statement
from kbr.runtime.arrays import Counts, Indices


@dataclass(frozen=True, eq=False)
class FoundRows:
    data: Dataset
    statements: Sequence[Statement]
    rows: Counts  # in the order of the file
    weights: Counts  # a weighted record is listed once, and stands for this many rows
    found_by: Ragged  # for each of `rows`, places in `statements`
    items: Ragged  # of each of `rows`

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def totals(self) -> Counts:
        """The rows that each statement found."""
        weights = self.weights[self.found_by.owners]
        return np.bincount(self.found_by.values, weights, len(self.statements)).astype(np.int64)

    def to_arrow(self, most: int | None = None, labelled: bool = False) -> pa.Table:
        """The user's own records of the first rows, each with its name and, if `labelled`, what it breaks."""
        records, first = self.data.records, slice(most)
        assert records is not None
        members = records.of_rows(self.rows[first])
        own, owners = records.columns(members.values), arrow_array(members.owners)
        ours = {"row": records.names(self.rows[first]).take(owners)}
        if not own:
            labels = arrow_strings([item.label for item in self.data.vocabulary])
            ours["items"] = arrow_lists(self.items.take(first), labels).take(owners)
        if labelled:
            labels = arrow_strings([statement.label for statement in self.statements])
            ours["breaks"] = arrow_lists(self.found_by.take(first), labels).take(owners)
        taken = {name.casefold() for name in own}
        name, *rest = (("kbr " * (name in taken) + name, column) for name, column in ours.items())
        return pa.table(dict([name, *own.items(), *rest]))


def find_rows(
    data: Dataset, statements: Sequence[Statement], knowledge: Knowledge, broken: bool
) -> FoundRows:
    """The rows that have the left side of some statement and bear it out or, if `broken`, do not."""
    atoms = Atoms(data.vocabulary, knowledge)
    tests = [[each.clause for each in clauses_of(statement, atoms, data)] for statement in statements]
    sizes, rows, finders, contents = zip(*data.each_part(partial(_rows_in, tests, broken)), strict=True)
    numbers = np.concatenate(
        [start + part for start, part in zip(offsets_of(np.array(sizes)), rows, strict=False)]
    )
    order, weights = distinct_records(data, numbers)  # a cluster holds a long table's baskets in any order
    found_by, items = (Ragged.stacked(each).take(order) for each in (finders, contents))
    return FoundRows(data, statements, numbers[order], weights, found_by, items)


def distinct_records(data: Dataset, rows: Counts) -> tuple[Indices, Counts]:
    """In the order of the file: each record's first place in `rows`, and how often its weight repeats it."""
    assert data.records is not None
    members = data.records.of_rows(rows)
    return np.unique(members.values[members.offsets[:-1]], return_index=True, return_counts=True)[1:]


def _rows_in(
    tests: list[list[Clause]], broken: bool, data: LocalDataset
) -> tuple[int, Counts, Ragged, Ragged]:
    found = []
    for clauses in tests:
        is_covered, is_broken = np.zeros(data.size, np.bool_), np.zeros(data.size, np.bool_)
        for clause in clauses:
            covered = clause.covers(data)
            is_covered |= covered
            is_broken |= covered & ~clause.concludes(data)
        found.append(np.flatnonzero(is_broken if broken else is_covered & ~is_broken))
    rows, owners = np.unique(np.concatenate([np.zeros(0, np.int64), *found]), return_inverse=True)
    statements = np.repeat(np.arange(len(tests)), list(map(len, found)))
    return data.size, rows, Ragged.grouped(owners, statements, len(rows)), data.rows.take(rows).as_sets()
