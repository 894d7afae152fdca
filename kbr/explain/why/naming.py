"""Finding the items of a rule that a person typed, and guessing at those that are misspelt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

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
    """Parse a rule that is asked about. It may have no condition, a wildcard, or a condition `not [a]`."""
    is_base_rate = text.lstrip().startswith(("->", "→"))
    has_negated_condition = re.search(r"(^|[,{])\s*not\b", text)
    if not (is_base_rate or "*" in text or has_negated_condition):
        return parse_rule(text)
    asked = parse_template(text)
    if not asked.right or asked.both_ways:
        return parse_rule(text)  # This raises the error that says what is wrong.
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


def require_absent_items(absences: Iterable[Item], vocabulary: Vocabulary, source: str) -> None:
    """Refuse `not [x]` if there is no x. Every row would hold it, which would hide a typing mistake."""
    for item in filter(None, (absence.absent for absence in absences)):
        takes_in_several = item.is_wildcard or as_range(item.value)
        if not (takes_in_several and vocabulary.values_of(item.attribute)):
            _id_of(item, vocabulary, source)


def on_bins(rule: Rule, vocabulary: Vocabulary) -> Rule:
    """The rule with each range narrowed to the bins inside it: `..24` to `0..24`, for `0..9` and `10..24`."""
    antecedent = tuple(_narrowed_to_bins(item, vocabulary) for item in rule.antecedent)
    consequent = tuple(_narrowed_to_bins(item, vocabulary) for item in rule.consequent)
    return Rule(antecedent, consequent, rule.negated)


def _narrowed_to_bins(item: Item, vocabulary: Vocabulary) -> Item:
    """A range as the one bin inside it, or as the span of several. Any other item stays as it is."""
    asked = as_range(item.value)
    if not asked or vocabulary.find(item) is not None:
        return item
    values = (vocabulary.values[each] for each in vocabulary.values_of(item.attribute))
    bins = sorted(
        (interval, value) for value in values if (interval := extent(value)) and asked.covers(interval)
    )
    if not bins:
        return item
    (first, first_value), (last, _) = bins[0], bins[-1]
    return item._replace(value=first_value if len(bins) == 1 else f"{first.low}..{last.high}")


def likely_typos(theory: Theory) -> Iterator[str]:
    """A note on each item of a rule that no statement names, where one names an item spelt much like it.

    This is for a question without data, where the theory's vocabulary holds just the rule's items.
    """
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
    """The one of `names` that `name` may be a slip for. It must be of like length, unlike male and female."""
    return nearest(name, (other for other in names if abs(len(other) - len(name)) <= 1))


def _id_of(item: Item, vocabulary: Vocabulary, source: str) -> int:
    """The id of an item, or an InputError that names the `source` of the vocabulary and what it has."""
    if (found := vocabulary.find(item)) is not None:
        return found
    values = [vocabulary.values[other] for other in vocabulary.values_of(item.attribute)]
    advice = did_you_mean(str(item), vocabulary.spellings)
    if item.attribute and values:
        value = None if extent(item.value) else nearest(item.value, values)
        advice = f" Did you mean {Item(item.attribute, value)}?" if value else ""
        advice += f" [{escape(item.attribute)}] has {listed(values, _MOST_VALUES_LISTED)}."
    raise InputError(f"There is no item {item} in {source}.{advice}")
