"""Knowledge as a check of the data: which rows break a law, and which of their cells is at fault.

The check goes in four steps. The dependencies are fitted to the data, or to trusted rows (`row_tests.py`).
Every row is tested against every clause. The few rows that fail are gathered, and a vote finds their wrong
cells (`voting.py`). Last, each failed test is put down to one of those cells (`naming.py`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kbr.applying.breaches import Breaches
from kbr.applying.cells import ItemCells
from kbr.applying.naming import BreachNamer
from kbr.applying.reference import ReferenceRows
from kbr.applying.row_tests import RowTest, prepare_tests, unseen_on_the_left
from kbr.applying.rows import FoundRows, PartRows, gather_rows
from kbr.applying.voting import blame
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.items import fold
from kbr.core.ragged import Ragged
from kbr.knowledge.statements import Knowledge, Statement
from kbr.runtime.arrays import Counts, Flags


@dataclass(frozen=True, eq=False)
class CheckedData:
    """The rows that break some statement, with their breaches."""

    found: FoundRows
    breaches: Breaches
    tested: Counts  # For each statement, the rows that could have broken it.


def check_rows(
    data: Dataset, statements: Sequence[Statement], knowledge: Knowledge, trusted: Dataset | None = None
) -> CheckedData:
    """Check the rows of `data` against laws. Dependencies take their values from `trusted` rows, if given."""
    reference = None
    if trusted is not None:
        columns = (fold(term.attribute) for each in statements for term in each.terms if term.is_wildcard)
        reference = ReferenceRows(trusted, data.vocabulary, list(dict.fromkeys(columns)))
    tests, derived_voters = prepare_tests(statements, knowledge, data, reference)

    is_unseen = None if reference is None else reference.unseen_items
    parts = data.each_part(partial(_test_part, tests, len(statements), is_unseen))
    suspects = gather_rows(data, statements, [rows for rows, _ in parts])
    cells = ItemCells(LocalDataset(data.vocabulary, suspects.items, data.reading, raw=suspects.raw))
    blamed = blame([*(test.voter for test in tests), *derived_voters], cells)
    breaches = BreachNamer(cells, blamed, reference).breaches(tests, statements)
    found, breaches = _only_with_breaches(suspects, breaches)
    return CheckedData(found, breaches, np.sum([tested for _, tested in parts], axis=0))


def _test_part(
    tests: Sequence[RowTest], statement_count: int, is_unseen: Flags | None, part: LocalDataset
) -> tuple[PartRows, Counts]:
    """The rows of a part that fail some test, and for each statement the number of rows tested."""
    cells = ItemCells(part)
    is_tested = np.zeros((statement_count, part.size), np.bool_)
    is_suspect = np.zeros(part.size, np.bool_)
    for test in tests:
        tested, fails = test.outcome(cells)
        for _, has_unseen in unseen_on_the_left(test.voter.clause, cells, is_unseen):
            tested, fails = tested | has_unseen, fails | has_unseen
        is_tested[test.statement] |= tested
        is_suspect |= fails
    return PartRows.of(part, [np.flatnonzero(is_suspect)]), np.count_nonzero(is_tested, axis=1)


def _only_with_breaches(suspects: FoundRows, breaches: Breaches) -> tuple[FoundRows, Breaches]:
    """Drop the suspects that the vote has cleared, and note for the others which statements they break."""
    arrays = breaches.arrays
    kept, places = np.unique(arrays.rows, return_inverse=True)
    found = replace(
        suspects,
        rows=suspects.rows[kept],
        weights=suspects.weights[kept],
        items=suspects.items.take(kept),
        raw=suspects.raw.take(kept),
        found_by=Ragged.grouped(places, arrays.statements, len(kept)).as_sets(),
    )
    return found, replace(breaches, arrays=arrays._replace(rows=places))
