"""Joining saved rules to the data behind them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from kbr.core.dataset import Evidence
from kbr.core.items import Item
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import gather
from kbr.messages.errors import InputError
from kbr.messages.text import counted, listed


def require_columns(data: Evidence, items: Iterable[Item]) -> None:
    """Refuse a table that lacks a column of `items`. A value that no row holds is no error."""
    encoding = data.reading.encoding
    if encoding is None or encoding.layout != "table":
        return
    attributes = dict.fromkeys(item.attribute for item in items if item.attribute)
    if lacking := [name for name in attributes if encoding.role_of(name) in (None, "unused")]:
        columns = f"{'columns' if lacking[1:] else 'column'} {listed(lacking, 12)}"
        raise InputError(f"{data.reading.source} lacks the {columns}. It has {listed(encoding.columns, 12)}.")


def require_common_items(rules: RuleTable) -> None:
    """Refuse to judge saved rules by data that are about something else."""
    assert rules.data is not None
    items = np.unique(rules.sets.members.values)
    if len(items) and not rules.data.item_counts[items].any():
        names = listed(list(map(str, rules.vocabulary.items(items.tolist()))))
        raise InputError(f"{rules.data.reading.source} has none of the items of the rules, such as {names}.")


def backed_by(rules: RuleTable, data: Evidence) -> RuleTable:
    """The rules over the data's items, with its counts. Figures that were imported stay as they are."""
    matches = [data.vocabulary.find(item) for item in rules.vocabulary]
    strangers = [item for item, match in zip(rules.vocabulary, matches, strict=True) if match is None]
    names = listed(list(map(str, strangers)))

    everything = [*data.vocabulary, *strangers]
    vocabulary, ids, _ = gather([i.attribute for i in everything], [i.value for i in everything], "keep")
    vocabulary = replace(
        vocabulary, multi_valued=data.vocabulary.multi_valued | rules.vocabulary.multi_valued
    )
    notes = data.reading.notes
    if strangers:
        notes += (
            f"It lacks {counted(len(strangers), 'item')} of the rules, which cannot be measured: {names}.",
        )
    data = data.rewritten(
        vocabulary, partial(Ragged.mapped, new_values=ids), replace(data.reading, notes=notes)
    )

    new_ids = iter(ids[len(everything) - len(strangers) :])
    renamed = np.array([next(new_ids) if match is None else ids[match] for match in matches], np.int32)
    sets, (moved,) = ItemSets.intern(rules.sets.members.mapped(renamed).as_sets())
    x, y, xy = moved[rules.antecedent], moved[rules.consequent], moved[rules.union]
    return replace(rules, vocabulary=vocabulary, sets=sets, antecedent=x, consequent=y, union=xy).counted_in(
        data
    )
