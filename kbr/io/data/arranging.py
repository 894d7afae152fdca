"""From the records of an input to its rows: lines gathered into baskets, and weighted rows repeated."""

from typing import NamedTuple

import numpy as np

from kbr.core.encoding import Encoding
from kbr.core.ragged import Ragged
from kbr.io.data.cells import Cells, Column
from kbr.io.data.lists import list_cells, split_items
from kbr.io.data.numbers import Convention, numbers_of
from kbr.io.data.plans import Naming
from kbr.messages.errors import InputError
from kbr.messages.notes import Note
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Flags, Ids, Ratios


class Arranged(NamedTuple):
    cells: Cells  # baskets are all one column
    groups: Ids | None = None  # the basket of each record, or -1; None where each record stands alone
    repeats: Ids | None = None  # the basket or record of each row; None where each counts once


def arranged(cells: Cells, encoding: Encoding, options: ReadOptions) -> Arranged:
    """`cells` may be one partition of many, if it has all the lines of its baskets."""
    if not encoding.columns:
        return Arranged(cells)
    rows, groups = cells, None
    if encoding.layout == "long":
        groups, notes = _basket_of_lines(cells, encoding, options.absent)
        rows = _baskets(cells.noting(*notes), encoding, groups, options.absent)
    elif encoding.layout == "baskets":
        rows = _baskets(cells, encoding, np.arange(cells.rows.size, dtype=np.int32), options.absent)
    for place in encoding.places("weight"):
        weights = weights_of(cells.columns[place], cells.convention).astype(np.int32)
        weights = cells.of_each_row(place, weights)
        if (weights < 0).any():
            raise InputError(f"A row is too short to have a weight in {encoding.columns[place]!r}.")
        if groups is not None:
            weights = _shared_weights(weights, groups, encoding.columns[place])
        repeats = np.repeat(np.arange(len(weights), dtype=np.int32), weights)
        return Arranged(rows.with_rows(rows.rows.take(repeats)), groups, repeats)
    return Arranged(rows, groups)


def weights_of(column: Column, convention: Convention) -> Ratios:
    """Of each value."""
    weights = _floats(column, convention)
    for place in np.flatnonzero(~((weights >= 0) & (weights == np.floor(weights)))).tolist():
        raise InputError(
            f"The weight column {column.name!r} holds {column.values[place]!r}. "
            "A weight is a number of rows: a whole number, 0 or more."
        )
    return weights


def _floats(column: Column, convention: Convention) -> Ratios:
    numbers = numbers_of(column.name, column.values, convention, forced=True)
    return numbers.floats if numbers else np.full(len(column.values), np.nan)


def _basket_of_lines(cells: Cells, encoding: Encoding, absent: set[str]) -> tuple[Ids, list[Note]]:
    """Baskets are numbered from 0 without gaps. One that has only returns is none."""
    keys, kept, notes = np.zeros(cells.rows.size, np.int64), np.ones(cells.rows.size, np.bool_), []

    def skip(lines: Flags, wording: str, place: int) -> None:
        notes.append(Note(wording, int(np.count_nonzero(lines & kept)), subject=encoding.columns[place]))
        kept[lines] = False

    for index, place in enumerate(encoding.places("basket id")):
        ids = Naming.of(cells.columns[place], absent).merged()
        numbers = cells.of_each_row(place, ids.choices)
        skip(numbers < 0, "Skipped {count} with no {subject}.", place)
        keys = _in_order_met(keys * (len(ids.names) + 1) + numbers + 1) if index else numbers.astype(np.int64)
    for place in encoding.places("quantity"):
        is_return = _floats(cells.columns[place], Convention()) <= 0
        lines = cells.of_each_row(place, is_return.astype(np.int32)) > 0
        skip(lines, "Skipped {count} with a {subject} of 0 or less, which is no purchase.", place)
    numbering = np.append(np.cumsum(np.bincount(keys[kept]) > 0) - 1, -1).astype(np.int32)
    return numbering[np.where(kept, keys, -1)], notes


def _in_order_met(keys: np.ndarray) -> np.ndarray:
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[places]


def _baskets(cells: Cells, encoding: Encoding, groups: Ids, absent: set[str]) -> Cells:
    """The items of each group of records. A group with no item is an empty basket."""
    names: list[str] = []
    owners, entries, is_filled = [], [], groups < 0
    for place in encoding.places("item name", "item list"):
        present = Naming.of(cells.columns[place], absent)
        values = cells.of_each_row(place, present.choices)
        records = np.flatnonzero((values >= 0) & (groups >= 0))
        is_filled[records] = True
        labels, values = present.names, values[records]
        if encoding.roles[place] == "item list":
            lists = list_cells([split_items(text, encoding.list_mark) for text in labels])
            items = lists.rows.take(values)
            labels, values, records = lists.columns[0].values, items.values, records[items.owners]
        owners.append(groups[records])
        entries.append(values + len(names))
        names += labels
    rows = Ragged.grouped(np.concatenate(owners), np.concatenate(entries), int(groups.max(initial=-1)) + 1)
    baskets = Cells.of_baskets(names, rows).with_rows(rows)
    subject = " or ".join(encoding.names("item name"))
    empty = int(np.count_nonzero(~is_filled)) if encoding.layout == "long" else 0
    return baskets.noting(*cells.notes, Note("Skipped {count} with no {subject}.", empty, subject=subject))


def _shared_weights(weights: Ids, groups: Ids, column: str) -> Ids:
    weights, groups = weights[groups >= 0], groups[groups >= 0]
    shared = np.zeros(int(groups.max(initial=-1)) + 1, np.int32)
    shared[groups] = weights
    if (shared[groups] != weights).any():
        raise InputError(
            f"The lines of one basket differ in {column!r}, so it is not the basket's weight. "
            "If it says how many were bought, name it with --quantity-column."
        )
    return shared
