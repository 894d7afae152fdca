"""Counting rules among the rows in which their conclusion is not blank.

A customer whose `left` cell is still empty has neither left nor stayed. Such a row is *unanswered* for every
rule that concludes a value of that column.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from kbr.core.counting import count_sets
from kbr.core.dataset import MISSING, Dataset, LocalDataset
from kbr.core.items import fold
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios


class AnsweredCounts(NamedTuple):
    """For each rule, the rows that have a value in every column of its conclusion."""

    with_antecedent: Ratios
    in_all: Ratios


# The names under which a file of rules keeps these counts.
ANSWERED_COLUMNS = ("antecedent_answered_count", "answered_count")


def blank_rows(data: Dataset, attribute: str) -> int:
    """The number of rows that leave a column unanswered.

    It is 0 where a blank plainly means no: in baskets, in a column of lists or of ticks, and in a column that
    knowledge defines.
    """
    column = fold(attribute)
    is_plain_column = column not in data.reading.derived and column not in data.vocabulary.multi_valued
    if not column or data.reading.layout != "table" or not is_plain_column:
        return 0
    values = data.vocabulary.values_of(column)
    counts = data.item_counts[values.start : values.stop]
    if np.count_nonzero(counts) < 2:
        return 0
    return data.size - int(counts.sum())


def is_answered(data: LocalDataset, attributes: Iterable[str]) -> Flags:
    """Whether each row answers all the columns named."""
    answered = np.ones(data.size, np.bool_)
    for attribute in attributes:
        if blank_rows(data, attribute):
            answered &= data.column(attribute) != MISSING
    return answered


def blank_conclusions(rules: RuleTable, data: Dataset) -> dict[str, int]:
    """The columns that the rules conclude and that some rows leave unanswered, with the number of those."""
    concluded = rules.vocabulary.items(rules.sets.items_in(rules.consequent))
    attributes = dict.fromkeys(item.attribute for item in concluded)
    blanks = {attribute: blank_rows(data, attribute) for attribute in attributes}
    return {attribute: rows for attribute, rows in blanks.items() if rows}


def answered_counts(rules: RuleTable, data: Dataset) -> AnsweredCounts | None:
    """Count the answered rows of each rule in `data`, which share its vocabulary. None if all rows are.

    Each column with blanks gets a *marker*, an extra item that every row with a value in that column holds.
    The answered rows are then counted like any item set.
    """
    columns = blank_conclusions(rules, data)
    if not columns:
        return None
    marker_of = np.full(len(data.vocabulary), -1, np.int32)
    for marker, column in enumerate(columns, start=len(data.vocabulary)):
        values = data.vocabulary.values_of(column)
        marker_of[values.start : values.stop] = marker

    markers = rules.sets.take(rules.consequent).mapped(marker_of).as_sets()
    sets, (with_antecedent, alone) = ItemSets.intern(
        rules.sets.take(rules.antecedent).union(markers), markers
    )
    count_part = partial(_count_with_markers, sets.members, marker_of, len(marker_of) + len(columns))
    counts = np.stack(data.each_part(count_part)).sum(axis=0).astype(np.float64)
    return AnsweredCounts(counts[with_antecedent], counts[alone])


def _count_with_markers(sets: Ragged, marker_of: Ids, item_count: int, part: LocalDataset) -> Counts:
    marked_rows = part.rows.as_sets().union(part.rows.mapped(marker_of).as_sets())
    return count_sets(marked_rows, sets, item_count)
