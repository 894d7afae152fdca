"""Joining saved rules to the data behind them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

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

_OF_FINDINGS = ("expected", "exact", "status", "because", "among", "adjusted_for")
_DIGITS = range(2, 10)  # to which a measure may have been rounded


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
            "An attribute that your knowledge defines needs -k."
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
    """The rules over the data's items, with its counts. Imported figures wait for `remeasured`."""
    as_spelled = {item: number for number, item in enumerate(data.vocabulary)}  # quicker than folding
    matches = [
        as_spelled[item] if item in as_spelled else data.vocabulary.find(item) for item in rules.vocabulary
    ]
    strangers = [item for item, match in zip(rules.vocabulary, matches, strict=True) if match is None]
    lacking = [str(rules.vocabulary[item]) for item in rules.item_ids if matches[item] is None]

    everything = [*data.vocabulary, *strangers]
    vocabulary, ids, _ = gather([i.attribute for i in everything], [i.value for i in everything], "keep")
    vocabulary = replace(
        vocabulary, multi_valued=data.vocabulary.multi_valued | rules.vocabulary.multi_valued
    )
    notes = data.reading.notes
    if lacking:
        items = counted(len(lacking), "item")
        notes += (f"It lacks {items} of the rules, which cannot be measured: {listed(lacking)}.",)
    data = data.rewritten(
        vocabulary, partial(_renumbered_rows, new_ids=ids), replace(data.reading, notes=notes)
    )

    new_ids = iter(ids[len(everything) - len(strangers) :])
    renamed = np.array([next(new_ids) if match is None else ids[match] for match in matches], np.int32)
    sets, (moved,) = ItemSets.intern(rules.sets.members.mapped(renamed).as_sets())
    x, y, xy = moved[rules.antecedent], moved[rules.consequent], moved[rules.union]
    return replace(rules, vocabulary=vocabulary, sets=sets, antecedent=x, consequent=y, union=xy).counted_in(
        data
    )


def remeasured(saved: RuleTable, rules: RuleTable) -> RuleTable:
    """`rules` are `saved`, recounted. Figures that the data do not give move to columns called `old_`."""
    assert rules.data is not None
    if rules.imported is None or rules.reading is None:
        return rules
    old, new = (table.measures(USUAL_MEASURES) for table in (saved, replace(rules, imported=None)))
    if all(_agree(old[name], new[name]) for name in USUAL_MEASURES):
        return rules
    columns = rules.imported.columns
    stale = {*MEASURES, *ANSWERED_COLUMNS, *(_OF_FINDINGS if "adjusted_for" in columns.column_names else ())}
    names = {name: f"old_{name}" if name in stale else name for name in columns.column_names}
    kept = [name for name in names if name in stale or name.removeprefix("old_") not in stale & names.keys()]
    columns = columns.select(kept).rename_columns([names[name] for name in kept])
    source = rules.data.reading.source
    note = f"Its figures differ from those of {source}, which are shown. Columns called old_ keep its own."
    return replace(
        rules,
        imported=rules.imported._replace(columns=columns),
        reading=replace(rules.reading, notes=(*rules.reading.notes, note)),
        min_count=None,
        complete=False,  # other rules may meet the thresholds in these data
    )


def _agree(printed: Ratios, exact: Ratios) -> bool:
    """To as many digits as were printed."""
    printed, exact = printed[~np.isnan(printed)], exact[~np.isnan(printed)]
    digits = next((each for each in _DIGITS if (np.round(printed, each) == printed).all()), _DIGITS[-1])
    return np.allclose(printed, exact, rtol=1e-6 * (digits == _DIGITS[-1]), atol=0.501 * 10.0**-digits)
