"""The rules that follow from a saved table of frequent item sets: kbr's own, mlxtend's or arules'."""

from itertools import product

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array
from kbr.core.itemsets import ItemSets
from kbr.io.rules.assembly import RawRules
from kbr.io.rules.cells import parse_sides
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.figures import measure_name, parse_measure
from kbr.messages.errors import LimitError
from kbr.messages.text import counted
from kbr.runtime.arrays import Ids

ITEM_SET_NAMES = ("itemsets", "items")
MOST_RULES = 10_000_000

_DIGITS = 12  # so that 0.24 / 0.3 meets a confidence of 0.8


def rules_of_itemsets(table: pa.Table, place: int) -> RawRules:
    """A rule for every way to split each item set in two. The column at `place` has the sets."""
    maker, sides, notes = parse_sides(table.column(place), table.column(place), ["antecedent"])
    sets, (ids,) = ItemSets.intern(sides.sets.take(sides.left).as_sets())
    figures = {}
    for heading, column in zip(table.column_names, table.columns, strict=True):
        if (name := measure_name(heading)) in ("support", "count"):
            figures[name] = np.full(len(sets), np.nan)
            figures[name][ids] = parse_measure(name, column.combine_chunks())
    if (support := figures.get("support")) is None:
        raise MalformedError("its item sets have no column called support.")
    whole, left, right = _splits(sets)
    frequency = figures.get("count", support)  # Counts are exact, where supports may be rounded.
    columns = {name: values[whole] for name, values in figures.items()}
    columns |= {
        "coverage": support[left],
        "confidence": np.round(frequency[whole] / frequency[left], _DIGITS),
    }
    columns["lift"] = np.round(columns["confidence"] / support[right], _DIGITS)
    note = f"These are all the rules of its {counted(len(ids), 'item set')}. --confidence sets a threshold."
    return RawRules(
        maker,
        sides._replace(sets=sets.members, left=left, right=right),
        {name: arrow_array(values) for name, values in columns.items()},
        notes=(note, *notes),
    )


def _splits(sets: ItemSets) -> tuple[Ids, Ids, Ids]:
    """Split each set in two in every way. For each rule, return the ids of its set and of its two sides."""
    lengths = sets.lengths
    if (sets.subsets < 0).any():
        raise MalformedError(
            "it holds item sets without their subsets, as closed and maximal ones are, so the confidence of "
            "their rules is not known. Give the data, or all frequent item sets."
        )
    if (count := np.maximum(2.0**lengths - 2, 0).sum()) > MOST_RULES:
        raise LimitError(
            f"The item sets have {count:,.0f} rules, and the limit is {MOST_RULES:,}. Mine the data."
        )
    parts = [np.zeros((3, 0), np.int32)]
    for length in range(2, int(lengths.max()) + 1):
        ids = np.flatnonzero(lengths == length)
        members = sets.take(ids)
        # The first and the last choice would leave one side empty.
        for chosen in list(product([False, True], repeat=length))[1:-1]:
            is_left = np.tile(chosen, len(ids))
            halves = [members.where(is_left), members.where(~is_left)]
            parts.append(np.array([ids, *map(sets.find, halves)], np.int32))
    whole, left, right = np.concatenate(parts, axis=1)
    order = np.lexsort((right, left))
    return whole[order], left[order], right[order]
