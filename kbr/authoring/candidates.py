"""Short statements about items that the data, or the rules themselves, bear out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kbr.core.items import format_items
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.mining.rules import mine_rules
from kbr.options.mining import MineOptions

_MOST_CONDITIONS = 2


class ShortLaw(NamedTuple):
    """A law between items, by their ids, that might be proposed."""

    left: tuple[int, ...]
    right: int
    confidence: float
    both_ways: bool = False

    def format(self, vocabulary: Vocabulary) -> str:
        """The law as a line of the language."""
        arrow = "<->" if self.both_ways else "->"
        return f"{format_items(vocabulary.items(self.left))} {arrow} {vocabulary[self.right]}".strip()


def find_short_laws(rules: RuleTable, confidence: float) -> list[ShortLaw]:
    """Items that nearly all rows hold, synonyms, and short rules. None follows from a shorter one."""
    constants = {item: share for item, share in _item_shares(rules).items() if share >= confidence}
    short = [
        law for law in _short_rules(rules, confidence) if constants.keys().isdisjoint((*law.left, law.right))
    ]
    pairs = {(law.left[0], law.right) for law in short if len(law.left) == 1}
    minimal = [
        law for law in short if len(law.left) == 1 or all((item, law.right) not in pairs for item in law.left)
    ]
    return [*(ShortLaw((), item, share) for item, share in constants.items()), *_synonyms(minimal), *minimal]


def _item_shares(rules: RuleTable) -> dict[int, float]:
    """The share of the rows that hold each item. Without data, a rule gives it as confidence / lift."""
    if rules.data:
        return dict(enumerate((rules.data.item_counts / rules.data.size).tolist()))
    rules = rules.take((rules.sets.lengths[rules.consequent] == 1) & ~rules.is_negated)
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = (rules.measure("confidence") / rules.measure("lift")).round(9)
    # Rounded measures disagree, and some are unknown, so the least known share is taken.
    least = np.full(len(rules.vocabulary), np.nan)
    np.fmin.at(least, rules.sets.take(rules.consequent).values, shares)
    return {item: share for item, share in enumerate(least.tolist()) if share <= 1}


def _short_rules(rules: RuleTable, confidence: float) -> list[ShortLaw]:
    """The confident rules with one or two conditions and one conclusion.

    They are mined afresh if there are data, since the rules that were given may all have one target.
    """
    if rules.data and rules.set_counts is not None:
        counts = rules.set_counts[rules.sets.used_by(rules.union) & (rules.set_counts > 0)]
        options = MineOptions(
            min_count=int(counts.min(initial=rules.data.size)),
            confidence=confidence,
            max_consequent=1,
            max_length=_MOST_CONDITIONS + 1,
        )
        rules = mine_rules(rules.data, options)
    conditions, conclusions = rules.sets.lengths[rules.antecedent], rules.sets.lengths[rules.consequent]
    is_short = (conditions > 0) & (conditions <= _MOST_CONDITIONS) & (conclusions == 1)
    rules = rules.take(is_short & ~rules.is_negated)
    rules = rules.take(rules.measure("confidence") >= confidence)
    left = map(tuple, rules.sets.take(rules.antecedent).rows())
    right = rules.sets.take(rules.consequent).values.tolist()
    return list(map(ShortLaw, left, right, rules.measure("confidence").tolist()))


def _synonyms(laws: list[ShortLaw]) -> Iterator[ShortLaw]:
    """A law with `<->` for each pair of items that lead to each other."""
    confidences = {(law.left[0], law.right): law.confidence for law in laws if len(law.left) == 1}
    for (first, second), confidence in confidences.items():
        if first < second and (second, first) in confidences:
            yield ShortLaw((first,), second, min(confidence, confidences[second, first]), both_ways=True)
