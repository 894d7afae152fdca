"""Findings as a table of rules, which every output format can write."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array, arrow_counts, arrow_ratios, arrow_strings
from kbr.core.dataset import Dataset
from kbr.core.items import Item, format_items
from kbr.core.ragged import Ragged
from kbr.core.rules import Imported, Rule, RuleTable
from kbr.core.vocabulary import Vocabulary, gather
from kbr.discovery.records import Finding
from kbr.runtime.arrays import Counts


def as_table(records: Sequence[Finding], data: Dataset) -> RuleTable:
    """The findings in order, with their fields as columns.

    A finding may name an item that the data lack, such as a range with cuts of its own. The table then has a
    vocabulary of its own, and no data behind it.
    """
    table = rule_table(records, data.vocabulary)
    table = replace(table, reading=data.reading, data=data if table.vocabulary is data.vocabulary else None)
    columns = _columns(records)
    own = pa.Table.from_arrays(list(columns.values()), list(columns))
    imported = Imported(own, np.arange(len(records), dtype=np.int32))
    return replace(table, set_counts=_set_counts(table, records, data.size), imported=imported)


def rule_table(rules: Sequence[Rule], vocabulary: Vocabulary) -> RuleTable:
    """Rules over a vocabulary, which is extended by any of their items that it lacks."""
    named = list(dict.fromkeys(item for rule in rules for item in rule.antecedent + rule.consequent))
    vocabulary, ids = _with_items(vocabulary, named)
    left = Ragged.of(sorted(ids[item] for item in rule.antecedent) for rule in rules)
    right = Ragged.of(sorted(ids[item] for item in rule.consequent) for rule in rules)
    negated = np.array([rule.negated for rule in rules], np.bool_)
    return RuleTable.from_sides(vocabulary, left, right, negated=negated if negated.any() else None)


def _with_items(vocabulary: Vocabulary, items: Sequence[Item]) -> tuple[Vocabulary, dict[Item, int]]:
    """A vocabulary that has the items too, and their ids in it. It is the same object if none was missing."""
    ids = {item: found for item in items if (found := vocabulary.find(item)) is not None}
    if len(ids) == len(items):
        return vocabulary, ids
    attributes, values = zip(*vocabulary, *items, strict=True)
    joined, new_ids, _ = gather(attributes, values, "keep", blanks_matter=True)
    ids = dict(zip(items, new_ids[len(vocabulary) :].tolist(), strict=True))
    return replace(joined, multi_valued=vocabulary.multi_valued), ids


def _set_counts(table: RuleTable, records: Sequence[Finding], size: int) -> Counts:
    """The rows that hold each set. A finding counts only the rows in which its outcome is not blank."""
    counts = np.full(len(table.sets), size, np.int64)
    sets = zip(records, table.antecedent, table.consequent, table.union, strict=True)
    for record, antecedent, consequent, union in sets:
        rows = round(record.count / record.support) if record.count and record.support else size
        concluded = (
            round(rows * record.confidence / record.lift) if record.confidence and record.lift else rows
        )
        is_negated = record.negated and not record.is_numeric
        counts[0], counts[antecedent] = rows, record.coverage
        counts[consequent] = rows - concluded if is_negated else concluded
        count = record.count or 0
        counts[union] = record.coverage - count if is_negated else count
    return counts


def _columns(records: Sequence[Finding]) -> dict[str, pa.Array]:
    def figures(name: str) -> pa.Array:
        return arrow_ratios([getattr(record, name) for record in records])

    def counts(name: str) -> pa.Array:
        return arrow_counts(np.array([getattr(record, name) for record in records], np.float64))

    measured = ("support", "confidence", "lift", "expected", "odds_ratio", "p_value")
    columns = {
        "count": counts("count"),
        **{name: figures(name) for name in measured},
        "exact": arrow_array(np.array([record.exact for record in records], np.bool_)),
        "status": arrow_strings([record.status for record in records]),
        "because": arrow_strings(["; ".join(map(str, record.because)) for record in records]),
        "among": arrow_strings([format_items(each.among.items if each.among else ()) for each in records]),
        "adjusted_for": arrow_strings([record.adjusted_for or "" for record in records]),
    }
    for name in ("mean", "effect", "standard_error", "share", "excess", "units"):
        if any(getattr(record, name) is not None for record in records):
            columns[name] = counts(name) if name == "units" else figures(name)
    if any(record.gives_away for record in records):
        columns["gives_away"] = arrow_array(np.array([record.gives_away for record in records], np.bool_))
    return columns
