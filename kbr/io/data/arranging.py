"""From the records of an input to its rows: lines are gathered into baskets, and weighted rows repeated."""

from typing import NamedTuple

import numpy as np

from kbr.core.encoding import Encoding
from kbr.core.numbers import Convention, parse_numbers
from kbr.core.ragged import Ragged
from kbr.io.data.answers import FILLERS
from kbr.io.data.cells import Cells, Column
from kbr.io.data.lists import split_lists
from kbr.io.data.naming import Naming
from kbr.io.data.weights import weights_of
from kbr.messages.errors import InputError
from kbr.messages.notes import Note
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Flags, Ids

VARIES = "\0"  # It stands for the value of a column in a basket whose lines differ in it. No text holds it.


class Arranged(NamedTuple):
    """The rows of an input, and the way back from them to its records."""

    # A basket has a cell for each of `Encoding.places_by_row`, and then its items, which are all one column.
    cells: Cells
    groups: Ids | None = None  # The basket of each record, or -1. None where each record stands alone.
    repeats: Ids | None = None  # The basket or record of each row. None where each counts once.


def arranged(cells: Cells, encoding: Encoding, options: ReadOptions) -> Arranged:
    """The rows that `cells` hold. They may be one partition of many, if it has all lines of its baskets."""
    if not encoding.columns:
        return Arranged(cells)
    rows, groups = cells, None
    if encoding.layout == "long":
        groups, notes = _basket_of_lines(cells, encoding, options)
        rows = _baskets(cells.noting(*notes), encoding, groups, options.absent)
    elif encoding.layout == "baskets":
        rows = _baskets(cells, encoding, np.arange(cells.size, dtype=np.int32), options.absent)
    weight_places = encoding.at(encoding.places_by_row).places("weight")
    if not weight_places:
        return Arranged(rows, groups)
    repeats = np.repeat(np.arange(rows.size, dtype=np.int32), _counts_of_rows(rows, weight_places[0]))
    return Arranged(rows.take(repeats).recounted(), groups, repeats)


class KeptLines:
    """The lines of a long table or a log that count, with a note on each kind that is skipped."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self.flags = np.ones(cells.size, np.bool_)
        self.notes: list[Note] = []

    def skip(self, lines: Flags, wording: str, subject: str) -> None:
        self.notes.append(Note(wording, int(np.count_nonzero(lines & self.flags)), subject=subject))
        self.flags[lines] = False

    def skip_blanks(self, codes: Ids, name: str) -> None:
        """Skip the lines whose code in the column `name` is -1."""
        self.skip(codes < 0, "Skipped {count} with no {subject}.", name)

    def skip_returns(self, place: int, name: str) -> None:
        """Skip the lines that have a quantity of 0 or less in the column at `place`."""
        if numbers := parse_numbers(name, self._cells.columns[place].values, Convention()):
            lines = self._cells.of_each_row(place, numbers.floats <= 0, missing=False)
            self.skip(lines, "Skipped {count} with a {subject} of 0 or less, which is no purchase.", name)


def _counts_of_rows(rows: Cells, place: int) -> Ids:
    """How many rows each row stands for, by the column of weights at `place`."""
    column = rows.columns[place]
    if VARIES in column.values:
        raise InputError(
            f"The lines of one basket differ in {column.name!r}, so it is not the basket's weight. "
            "If it says how many were bought, name it with --quantity-column."
        )
    counts = rows.of_each_row(place, weights_of(column, "weight", rows.convention).astype(np.int32))
    if (counts < 0).any():
        raise InputError(f"A row is too short to have a weight in {column.name!r}.")
    return counts


def _basket_of_lines(cells: Cells, encoding: Encoding, options: ReadOptions) -> tuple[Ids, list[Note]]:
    """The basket of each line, or -1 for a line that is skipped, with notes on those.

    Baskets are numbered in the order met, without gaps. One that has only returns is no basket.
    """
    keys, kept = np.zeros(cells.size, np.int64), KeptLines(cells)
    blanks = options.absent | FILLERS if options.missing is None else options.absent
    for index, name in enumerate(encoding.basket_key):
        place = encoding.columns.index(name)
        ids = Naming.of(cells.columns[place], blanks).merged()
        codes = cells.of_each_row(place, ids.choices)
        kept.skip_blanks(codes, name)
        keys = _in_order_met(keys * (len(ids.names) + 1) + codes + 1) if index else codes.astype(np.int64)
    for place in encoding.places("quantity"):
        kept.skip_returns(place, encoding.columns[place])
    is_basket = np.bincount(keys[kept.flags]) > 0
    basket_of_key = np.append(np.cumsum(is_basket) - 1, -1).astype(np.int32)
    return basket_of_key[np.where(kept.flags, keys, -1)], kept.notes


def _in_order_met(keys: Counts) -> Counts:
    """The keys renumbered from 0, in the order in which each first occurs."""
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places]


def _baskets(cells: Cells, encoding: Encoding, groups: Ids, absent: set[str]) -> Cells:
    """The cells of the baskets to which `groups` assigns the records. One with no item is an empty basket."""
    size = int(groups.max(initial=-1)) + 1
    columns, indices = [], []
    for place in encoding.places_by_row:
        values, shared = shared_values(cells, place, groups, absent)
        columns.append(cells.columns[place]._replace(name=encoding.columns[place], values=values))
        indices.append(shared)
    labels, records, items = _items_of_records(cells, encoding, groups >= 0, absent)
    columns.append(Column("", labels, np.zeros(0, np.int64)))
    rows = Ragged.grouped(groups[records], items, size)
    baskets = Cells(columns, indices, rows, convention=cells.convention, headed=False).recounted()
    has_item = np.bincount(records, minlength=cells.size) > 0
    without_item = int(np.count_nonzero(~has_item & (groups >= 0))) if encoding.layout == "long" else 0
    subject = " or ".join(encoding.names("item"))
    return baskets.noting(
        *cells.notes, Note("Skipped {count} with no {subject}.", without_item, subject=subject)
    )


def shared_values(cells: Cells, place: int, groups: Ids, absent: set[str]) -> tuple[list[str], Ids]:
    """The values of a column, and for each group of records the index of the one that its records share.

    Blank cells do not count. A group has the empty value if all are blank, and `VARIES` if they differ.
    """
    present = Naming.of(cells.columns[place], absent).merged()
    indices = cells.of_each_row(place, present.choices)
    is_counted = (indices >= 0) & (groups >= 0)
    indices, owners = indices[is_counted], groups[is_counted]
    blank, varies = len(present.names), len(present.names) + 1
    shared = np.full(int(groups.max(initial=-1)) + 1, blank, np.int32)
    shared[owners] = indices
    shared[owners[shared[owners] != indices]] = varies
    return [*present.names, "", VARIES], shared


def _items_of_records(
    cells: Cells, encoding: Encoding, is_kept: Flags, absent: set[str]
) -> tuple[list[str], Counts, Ids]:
    """The labels in all item columns, and for each item of a record, that record and its label's index."""
    all_labels: list[str] = []
    all_records, all_indices = [], []
    for place in encoding.places("item"):
        present = Naming.of(cells.columns[place], absent)
        indices = cells.of_each_row(place, present.choices)
        records = np.flatnonzero((indices >= 0) & is_kept)
        labels, indices = present.names, indices[records]
        if mark := encoding.list_marks.get(encoding.columns[place]):
            labels, lists = split_lists(labels, mark)
            items = lists.take(indices)
            indices, records = items.values, records[items.owners]
        all_records.append(records)
        all_indices.append(indices + len(all_labels))
        all_labels += labels
    return all_labels, np.concatenate(all_records), np.concatenate(all_indices)
