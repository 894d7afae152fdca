"""Joining saved rules to the data behind them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from kbr.core.answered import ANSWERED_COLUMNS
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.items import Item, fold
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import gather
from kbr.measures.interest import MEASURES, USUAL_MEASURES
from kbr.messages.errors import InputError
from kbr.messages.text import counted, listed
from kbr.runtime.arrays import Ids, Ratios

if TYPE_CHECKING:
    import pyarrow as pa

_OF_FINDINGS = ("expected", "exact", "status", "because", "among", "adjusted_for")
_DIGITS = range(2, 10)  # the decimals to which a measure may have been rounded


def lacking_columns(data: Dataset, items: Iterable[Item]) -> list[str]:
    """The columns of `items` that a table does not have. Data in other layouts have no fixed columns."""
    encoding = data.reading.encoding
    if encoding is None or encoding.layout != "table":
        return []
    return [name for name in _columns_named(data, items) if encoding.role_of(name) in (None, "ignore")]


def require_columns(data: Dataset, items: Iterable[Item]) -> None:
    """Refuse a table that lacks a column of `items`. A value that no row holds is no error."""
    encoding, items = data.reading.encoding, list(items)
    if encoding is None or encoding.layout != "table":
        return
    if lacking := lacking_columns(data, items):
        columns = f"{'columns' if lacking[1:] else 'column'} {listed(lacking, 12)}"
        raise InputError(
            f"{data.reading.source} lacks the {columns}. It has {listed(encoding.columns, 12)}. "
            "If a knowledge file defines what is lacking, give that file with -k."
        )
    for name in _columns_named(data, items):
        if encoding.role_of(name) in ("id", "unit", "text"):
            raise InputError(f"The column {name} gives no items. Give it the role category.")


def _columns_named(data: Dataset, items: Iterable[Item]) -> list[str]:
    """The attributes of `items` that a table must have as columns, since no knowledge has added them."""
    attributes = dict.fromkeys(item.attribute for item in items if item.attribute)
    return [name for name in attributes if fold(name) not in data.reading.derived]


def require_common_items(rules: RuleTable) -> None:
    """Refuse to judge saved rules by data that are about something else."""
    assert rules.data is not None
    items = np.unique(rules.sets.members.values)
    if len(items) and not rules.data.item_counts[items].any():
        names = listed(list(map(str, rules.vocabulary.items(items.tolist()))))
        raise InputError(f"{rules.data.reading.source} has none of the items of the rules, such as {names}.")


def _renumbered_rows(data: LocalDataset, new_ids: Ids) -> Ragged:
    return data.rows.mapped(new_ids)


def recounted(rules: RuleTable, data: Dataset) -> RuleTable:
    """The rules in the vocabulary of `data`, and counted there. Imported figures are left to `remeasured`.

    An item that only the rules name is added to the vocabulary, and no row holds it.
    """
    by_spelling = {
        item: number for number, item in enumerate(data.vocabulary)
    }  # This is quicker than `find`.
    matches = [
        by_spelling[item] if item in by_spelling else data.vocabulary.find(item) for item in rules.vocabulary
    ]
    unmatched = [item for item, match in zip(rules.vocabulary, matches, strict=True) if match is None]

    all_items = [*data.vocabulary, *unmatched]
    vocabulary, ids, _ = gather(
        [item.attribute for item in all_items], [item.value for item in all_items], "keep"
    )
    multi_valued = data.vocabulary.multi_valued | rules.vocabulary.multi_valued
    vocabulary = replace(vocabulary, multi_valued=multi_valued)
    ids_of_unmatched = iter(ids[len(data.vocabulary) :])
    new_ids = np.array(
        [next(ids_of_unmatched) if match is None else ids[match] for match in matches], np.int32
    )

    reading = data.reading
    lacking = [str(rules.vocabulary[item]) for item in rules.item_ids if matches[item] is None]
    if lacking:
        items = counted(len(lacking), "item")
        note = f"It lacks {items} of the rules, which cannot be measured: {listed(lacking)}."
        reading = replace(reading, notes=(*reading.notes, note))
    data = data.rewritten(vocabulary, partial(_renumbered_rows, new_ids=ids), reading)

    sets, (set_ids,) = ItemSets.intern(rules.sets.members.mapped(new_ids).as_sets())
    x, y, xy = set_ids[rules.antecedent], set_ids[rules.consequent], set_ids[rules.union]
    renumbered = replace(rules, vocabulary=vocabulary, sets=sets, antecedent=x, consequent=y, union=xy)
    return renumbered.counted_in(data)


def remeasured(saved: RuleTable, rules: RuleTable) -> RuleTable:
    """Let the data's figures replace the saved ones, if the two differ. `rules` is `saved`, recounted.

    The saved figures then move to columns whose names start with `old_`.
    """
    assert rules.data is not None
    if rules.imported is None or rules.reading is None:
        return rules
    old, new = (table.measures(USUAL_MEASURES) for table in (saved, replace(rules, imported=None)))
    if all(_agree(old[name], new[name]) for name in USUAL_MEASURES):
        return rules
    source = rules.data.reading.source
    note = f"Its figures differ from those of {source}, which are shown. Columns called old_ keep its own."
    return replace(
        rules,
        imported=rules.imported._replace(columns=_with_figures_renamed(rules.imported.columns)),
        reading=replace(rules.reading, notes=(*rules.reading.notes, note)),
        min_count=None,
        complete=False,  # Other rules may meet the thresholds in these data.
    )


def _with_figures_renamed(columns: "pa.Table") -> "pa.Table":
    """Put `old_` before the name of each column that depends on the data. It replaces any of that name."""
    names = columns.column_names
    figures = {*MEASURES, *ANSWERED_COLUMNS}
    if "adjusted_for" in names:  # The rules are findings.
        figures.update(_OF_FINDINGS)
    replaced = {f"old_{name}" for name in names if name in figures}
    kept = [name for name in names if name not in replaced]
    return columns.select(kept).rename_columns([f"old_{name}" if name in figures else name for name in kept])


def _agree(printed: Ratios, exact: Ratios) -> bool:
    """Whether `printed` figures equal the `exact` ones, to as many decimals as they were printed with."""
    is_known = ~np.isnan(printed)
    printed, exact = printed[is_known], exact[is_known]
    digits = next((each for each in _DIGITS if (np.round(printed, each) == printed).all()), _DIGITS[-1])
    relative_tolerance = 1e-6 if digits == _DIGITS[-1] else 0
    return np.allclose(printed, exact, rtol=relative_tolerance, atol=0.501 * 10.0**-digits)
