"""Finding the items of a rule that a person typed, and guessing at those that are misspelt."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kbr.core.intervals import as_range, extent
from kbr.core.items import Item, escape, fold, format_items
from kbr.core.ragged import Ragged
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.reading import parse_items, parse_rule, parse_template
from kbr.knowledge.theory import Theory
from kbr.messages.errors import InputError, did_you_mean, nearest
from kbr.messages.text import listed

_MOST_VALUES_LISTED = 8


def rule_in(text: str) -> Rule:
    """As `parse_rule`, but a base rate, `-> [a]`, can be asked about too, as can `[a].[*]` and `not [a]`."""
    is_base_rate = text.lstrip().startswith(("->", "→"))
    is_question = is_base_rate or "*" in text or re.search(r"(^|[,{])\s*not\b", text)
    if not is_question or not (asked := parse_template(text)).right or asked.both_ways:
        return parse_rule(text)
    left, right = (parse_items(format_items(side), wildcards=True) for side in (asked.left, asked.right))
    return Rule(left, right, asked.negated)


def table_of(rule: Rule, vocabulary: Vocabulary, source: str) -> RuleTable:
    """A table of this one rule. `source` is where the vocabulary comes from, for messages."""
    x, y = (
        {_id_of(item, vocabulary, source) for item in side} for side in (rule.antecedent, rule.consequent)
    )
    if x & y:
        raise InputError(f"{vocabulary[min(x & y)]} stands on both sides of the rule.")
    negated = np.ones(1, np.bool_) if rule.negated else None
    return RuleTable.from_sides(vocabulary, Ragged.of([sorted(x)]), Ragged.of([sorted(y)]), negated=negated)


def on_bins(rule: Rule, vocabulary: Vocabulary) -> Rule:
    """With each range named by the bins inside it: `..24` as `0..24`, if these are `0..9` and `10..24`."""

    def narrowed(item: Item) -> Item:
        if vocabulary.find(item) is not None or not (whole := as_range(item.value)):
            return item
        values = (vocabulary.values[each] for each in vocabulary.values_of(item.attribute))
        inside = sorted((part, value) for value in values if (part := extent(value)) and whole.covers(part))
        if len(inside) > 1:
            return item._replace(value=f"{inside[0][0].low}..{inside[-1][0].high}")
        return item._replace(value=inside[0][1]) if inside else item

    return Rule(tuple(map(narrowed, rule.antecedent)), tuple(map(narrowed, rule.consequent)), rule.negated)


def likely_typos(theory: Theory) -> Iterator[str]:
    """Without data, the vocabulary is the rule's own, and only the knowledge can show a misspelling."""
    named = {atom for implication in theory.implications for atom in implication.left + implication.right}
    values: dict[str, list[str]] = defaultdict(list)
    for item in theory.items(sorted(named)):
        values[fold(item.attribute)].append(item.value)
    for atom, item in enumerate(theory.vocabulary):
        if atom in named or item.absent or theory.wildcard_of[atom] >= 0:
            continue
        if siblings := values.get(fold(item.attribute)):
            value = None if extent(item.value) else _typo_for(item.value, siblings)
            meant = value and Item(item.attribute, value)
        else:
            attribute = _typo_for(item.attribute, list(values))
            meant = attribute and Item(attribute, item.value)
        if meant:
            yield f"No statement names {item}. Did you mean {meant}?"


def _typo_for(name: str, names: list[str]) -> str | None:
    """A typo hardly changes a name's length. So `male` is not taken for `female`."""
    return nearest(name, (other for other in names if abs(len(other) - len(name)) <= 1))


def _id_of(item: Item, vocabulary: Vocabulary, source: str) -> int:
    if (found := vocabulary.find(item)) is not None:
        return found
    if item.absent:
        raise InputError(
            f"No mined rule has the condition {item}. Ask without data, or define an item by `:= {item}`."
        )
    values = [vocabulary.values[other] for other in vocabulary.values_of(item.attribute)]
    advice = did_you_mean(str(item), vocabulary.spellings)
    if item.attribute and values:
        value = None if extent(item.value) else nearest(item.value, values)
        advice = f" Did you mean {Item(item.attribute, value)}?" if value else ""
        advice += f" [{escape(item.attribute)}] has {listed(values, _MOST_VALUES_LISTED)}."
    raise InputError(f"There is no item {item} in {source}.{advice}")
