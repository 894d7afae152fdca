"""Findings as a table of rules, which every output format can write."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_ratios, arrow_strings
from kbr.core.dataset import Dataset
from kbr.core.items import format_items
from kbr.core.ragged import Ragged
from kbr.core.rules import Imported, RuleTable
from kbr.discovery.records import Finding


def as_table(records: Sequence[Finding], data: Dataset) -> RuleTable:
    find = cache(data.vocabulary.find)
    left = Ragged.of([find(item) or 0 for item in record.antecedent] for record in records)
    right = Ragged.of([find(item) or 0 for item in record.consequent] for record in records)
    table = RuleTable.from_sides(data.vocabulary, left, right, reading=data.reading, data=data)
    counts = np.full(len(table.sets), data.size, np.int64)
    counts[table.consequent] = data.item_counts[right.values]
    counts[table.antecedent] = [record.coverage for record in records]
    counts[table.union] = [record.count or 0 for record in records]
    columns = {
        "expected": arrow_ratios([record.expected for record in records]),
        "odds_ratio": arrow_ratios([record.odds_ratio for record in records]),
        "p_value": arrow_ratios([record.p_value for record in records]),
        "exact": arrow_array(np.array([record.exact for record in records], np.bool_)),
        "status": arrow_strings([record.status for record in records]),
        "because": arrow_strings(["; ".join(map(str, record.because)) for record in records]),
        "among": arrow_strings(
            [format_items(record.among.items if record.among else ()) for record in records]
        ),
        "adjusted_for": arrow_strings([record.adjusted_for or "" for record in records]),
    }
    own = pa.Table.from_arrays(list(columns.values()), list(columns))
    return replace(table, set_counts=counts, imported=Imported(own, np.arange(len(records), dtype=np.int32)))
