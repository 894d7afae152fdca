"""Recommending items by rules."""

import os
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa

from kbr.api.records import RecordTable
from kbr.applying.recommending import Proposals, recommend
from kbr.applying.rows import distinct_records
from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.dataset import Dataset, Evidence
from kbr.core.items import Item
from kbr.core.recounting import require_columns
from kbr.core.rules import RuleTable
from kbr.io.columns import rule_texts
from kbr.messages.errors import OptionError
from kbr.messages.questions import AmbiguityError
from kbr.messages.text import counted
from kbr.run import Run
from kbr.runtime.arrays import Ids


class Recommendations(RecordTable):
    """For each row, the items that it lacks, best first: `row`, `item`, `confidence`, `lift` and `rule`."""

    def __init__(self, saved: RuleTable, run: Run, most: int) -> None:
        """`run` has the baskets as its source."""
        rules = counted_in(run.source, saved, run)
        if not isinstance(data := rules.data, Dataset):
            raise OptionError("Recommending runs on one machine. Pass the frame's .compute().")
        require_columns(data, items_of(rules, rules.antecedent))
        self._measures = saved.measures(["confidence", "lift"])
        if np.isnan(self._measures["confidence"]).all():  # as in a .kbr file
            self._measures = rules.measures(["confidence", "lift"])
        self._found = recommend(rules, self._measures["confidence"], self._measures["lift"], data, most)
        self._rules, self._data, self._size = rules, data, data.size
        if data.reading.encoding and data.reading.encoding.places("weight"):  # one answer for each record
            firsts, _ = distinct_records(data, np.arange(data.size))
            rows, items, reasons = self._found
            is_first, self._size = np.isin(rows, firsts), len(firsts)
            self._found = Proposals(rows[is_first], items[is_first], reasons[is_first])
        self.notes = tuple(line for reading in rules.readings for line in reading.lines())

    def __len__(self) -> int:
        return len(self._found.rows)

    @property
    def summary(self) -> str:
        served = np.count_nonzero(np.diff(self._found.rows, prepend=-1))
        total = f"{counted(len(self), 'recommendation')} for {served:,} of {counted(self._size, 'row')}"
        if served or self._data.reading.layout != "table":
            return total
        return f"{total}. A row gets a value only for a column that it lacks, or in which it is blank."

    def to_arrow(self, most: int | None = None) -> pa.Table:
        rows, items, rules = self._found.rows[:most], self._found.items[:most], self._found.rules[:most]
        assert self._data.records is not None
        (used_items, item_places), (used, places) = (
            np.unique(ids, return_inverse=True) for ids in (items, rules)
        )
        names = arrow_strings(list(map(str, self._rules.vocabulary.items(used_items.tolist()))))
        columns = {
            "row": self._data.records.names(rows),
            "item": names.take(arrow_array(item_places)),
            **{
                name: arrow_array(each[rules], missing=np.isnan(each[rules]))
                for name, each in self._measures.items()
            },
            "rule": rule_texts(self._rules.take(used)).take(arrow_array(places)),
        }
        return pa.table(columns)


def counted_in(data: object, saved: RuleTable, run: Run) -> RuleTable:
    """The same rules in the same order, over the items of `data`, which are read as `run` says."""
    applied = Run(saved, run.knowledge, run.options, data)
    try:
        return cast(RuleTable, applied.input)
    except AmbiguityError as question:
        is_file = isinstance(data, str | os.PathLike) and Path(data).is_file()  # so it can be read again
        if not is_file or {"layout": "baskets"} not in (choice.options for choice in question.choices):
            raise
        # A few lines of equal length may be a table, but not if most of their cells are the rules' items.
        rules = cast(RuleTable, applied.using(replace(run.options.reading, layout="baskets")).input)
        counts = cast(Evidence, rules.data).item_counts
        if 2 * counts[np.unique(rules.sets.members.values)].sum() <= counts.sum():
            raise
        return rules


def items_of(rules: RuleTable, sets: Ids) -> tuple[Item, ...]:
    return rules.vocabulary.items(np.unique(rules.sets.take(rules.sets.used_by(sets)).values).tolist())
