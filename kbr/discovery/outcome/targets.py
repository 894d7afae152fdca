"""The outcomes that `--target` names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from kbr.core.intervals import as_range
from kbr.core.items import Item, fold
from kbr.core.virtual_items import BLANK_VALUE
from kbr.discovery.features import CategoryFeature, DateFeature, Feature, NumberFeature
from kbr.discovery.table import FeatureTable
from kbr.knowledge.reading import parse_terms
from kbr.knowledge.statements import Term
from kbr.knowledge.targets import negated_term, targets_of
from kbr.messages.errors import OptionError

_WORDS_FOR_YES = frozenset({"yes", "y", "true", "t", "1"})


def outcomes_named(patterns: Sequence[str], table: FeatureTable) -> list[Item]:
    """Each outcome as an item, a range or, for a column of numbers, the column's wildcard.

    A column of categories is one outcome for each value. Two values are two sides of one question. The
    outcome of `not [x]` is the `absence` of that item, and it too is the other side of the question of `[x]`.
    """
    outcomes: dict[Item, Item] = {}
    for pattern in map(str.strip, patterns):
        term = negated_term(pattern)
        for outcome in [_absence_named_by(term, table)] if term else _named_by(pattern, table):
            outcomes.setdefault(outcome.absent or outcome, outcome)
    return list(outcomes.values())


def _absence_named_by(term: Term, table: FeatureTable) -> Item:
    """The outcome of a negated term. A finding concludes one item, so the term must name just one."""
    present = replace(term, negated=False)
    if term.is_wildcard:
        raise OptionError(
            f"To ask where a column is blank, say --target '{Item(term.attribute, BLANK_VALUE)}'."
        )
    item, *others = _named_by(str(present), table)
    if others or item.is_wildcard:
        raise OptionError(
            f"--target '{term}' is about several items. Give them one name in the knowledge, as in "
            f"`[either] := {present}`, and say --target 'not [either]'."
        )
    return item.absence


def _named_by(pattern: str, table: FeatureTable) -> Iterator[Item]:
    for item in _items_in(pattern, table):
        feature = table.feature_of(item)
        if feature and item.is_wildcard:
            yield from _outcomes_of_column(feature, table)
        elif feature and table.data.vocabulary.find(item) is None and _is_held(item, table):
            yield Item(feature.name, item.value)
        elif isinstance(feature, NumberFeature) and as_range(item.value) and table.holding(item) is not None:
            raise OptionError(f"No row holds --target {item}.")
        else:
            # This also names the nearest item if there is none by this name.
            yield from table.data.vocabulary.items(targets_of([str(item)], table.data.vocabulary))


def _items_in(pattern: str, table: FeatureTable) -> list[Item]:
    """What a pattern spells out. A bare name is a basket item if there is one, and else a column."""
    if pattern.startswith("["):
        terms = parse_terms(pattern)
        if len(terms) != 1:
            raise OptionError(
                f"--target takes one item, not {pattern}. For several targets, repeat --target."
            )
        items = list(terms[0].items)
    else:
        items = [Item("", pattern)]
    for place, item in enumerate(items):
        if not item.attribute and table.data.vocabulary.find(item) is None:
            items[place] = (
                Item.wildcard(item.value) if table.named(item.value) else Item.from_label(item.value)
            )
    return items


def _is_held(item: Item, table: FeatureTable) -> bool:
    """Whether some row holds a range, a number or a blank."""
    rows = table.holding(item)
    return rows is not None and bool(rows.any())


def _outcomes_of_column(feature: Feature, table: FeatureTable) -> list[Item]:
    if isinstance(feature, DateFeature):
        example = Item(feature.name, f"{feature.format_number(feature.spans.smallest[feature.top // 2])}..")
        raise OptionError(
            f"{feature.name} holds dates. Ask about a range of them, such as --target '{example}'."
        )
    if isinstance(feature, NumberFeature):
        distinct = np.unique(feature.values[np.isfinite(feature.values)])
        return [
            Item(feature.name, feature.format_number(distinct[1])) if len(distinct) == 2 else feature.pattern
        ]
    assert isinstance(feature, CategoryFeature)
    levels = (np.flatnonzero(feature.level_rows[1:]) + 1).tolist()
    if len(levels) == 2:
        meaning_yes = [level for level in levels if fold(feature.labels[level - 1]) in _WORDS_FOR_YES]
        levels = meaning_yes[:1] or [min(levels, key=lambda level: feature.level_rows[level])]
    return [feature.item_for(level, level) for level in levels]
