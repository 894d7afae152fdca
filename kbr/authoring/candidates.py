"""Short statements that the data, or the rules themselves, bear out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item, format_items
from kbr.core.rules import RuleTable
from kbr.knowledge.claims import measure_claims
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.theory import Implication, Theory
from kbr.mining.rules import mine_rules
from kbr.options.mining import MineOptions

_MOST_CONDITIONS = 2


class Candidate(NamedTuple):
    """Its atoms are those of `wildcard_theory`."""

    left: tuple[int, ...]
    right: int
    confidence: float
    both_ways: bool = False

    def spell(self, theory: Theory) -> str:
        arrow = "<->" if self.both_ways else "->"
        return f"{format_items(theory.items(self.left))} {arrow} {theory.item(self.right)}".strip()


def wildcard_theory(rules: RuleTable) -> Theory:
    """A theory that says nothing, with an atom for each item and for each attribute's wildcard."""
    vocabulary = rules.vocabulary
    names = (vocabulary.attributes[ids.start] for key, ids in vocabulary.by_attribute.items() if key)
    return Theory(Knowledge(), vocabulary, tuple(map(Item.wildcard, names)), ())


def find_candidates(rules: RuleTable, atoms: Theory, confidence: float) -> list[Candidate]:
    """Always-true items, dependencies between attributes, and rules; none that a shorter one implies."""
    constants = {item: share for item, share in _item_shares(rules).items() if share >= confidence}
    plain = [
        rule
        for rule in _short_rules(rules, confidence)
        if constants.keys().isdisjoint((*rule.left, rule.right))
    ]
    pairs = {(rule.left[0], rule.right) for rule in plain if len(rule.left) == 1}
    plain = [
        rule for rule in plain if len(rule.left) == 1 or all((x, rule.right) not in pairs for x in rule.left)
    ]
    found = [*_dependencies(rules, atoms, pairs, confidence), *plain]
    return [*(Candidate((), item, share) for item, share in constants.items()), *_synonyms(found), *found]


def _item_shares(rules: RuleTable) -> dict[int, float]:
    if rules.data:
        return dict(enumerate((rules.data.item_counts / rules.data.size).tolist()))
    rules = rules.take((rules.sets.lengths[rules.consequent] == 1) & ~rules.is_negated)
    least = np.full(len(rules.vocabulary), np.nan)  # rounded measures disagree, and some are unknown
    with np.errstate(divide="ignore", invalid="ignore"):
        shares = (rules.measure("confidence") / rules.measure("lift")).round(9)
    np.fmin.at(least, rules.sets.take(rules.consequent).values, shares)
    return {item: share for item, share in enumerate(least.tolist()) if share <= 1}


def _short_rules(rules: RuleTable, confidence: float) -> list[Candidate]:
    if rules.data and rules.set_counts is not None:  # the rules given may all have one target
        rarest = rules.set_counts[rules.sets.used_by(rules.union) & (rules.set_counts > 0)].min(
            initial=rules.data.size
        )
        options = MineOptions(min_count=int(rarest), confidence=confidence, max_consequent=1)
        rules = mine_rules(rules.data, replace(options, max_length=_MOST_CONDITIONS + 1))
    conditions, conclusions = rules.sets.lengths[rules.antecedent], rules.sets.lengths[rules.consequent]
    rules = rules.take(
        (conditions > 0) & (conditions <= _MOST_CONDITIONS) & (conclusions == 1) & ~rules.is_negated
    )
    rules = rules.take(rules.measure("confidence") >= confidence)
    left, right = rules.sets.take(rules.antecedent), rules.sets.take(rules.consequent)
    return list(
        map(Candidate, map(tuple, left.rows()), right.values.tolist(), rules.measure("confidence").tolist())
    )


def _dependencies(
    rules: RuleTable, atoms: Theory, pairs: set[tuple[int, int]], confidence: float
) -> Iterator[Candidate]:
    """One attribute is tried as determining another where its values lead to several of the other's."""
    if not rules.data:
        return
    wildcard_of, single = atoms.wildcard_of.tolist(), rules.vocabulary.single_valued_attribute >= 0
    concluded = {(wildcard_of[x], y) for x, y in pairs if single[x] and single[y]}
    tried = [
        pair for pair, values in Counter((x, wildcard_of[y]) for x, y in concluded).items() if values > 1
    ]
    theory = atoms.keeping(Implication((x,), (y,), 0) for x, y in sorted(tried))
    for claim in measure_claims(theory, rules.data):
        if claim.confidence is not None and claim.confidence >= confidence:
            yield Candidate(claim.implication.left, claim.implication.right[0], claim.confidence)


def _synonyms(candidates: list[Candidate]) -> Iterator[Candidate]:
    held = {(found.left[0], found.right): found.confidence for found in candidates if len(found.left) == 1}
    for (first, second), confidence in held.items():
        if first < second and (second, first) in held:
            yield Candidate((first,), second, min(confidence, held[second, first]), both_ways=True)
