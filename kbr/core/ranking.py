"""The order in which rules are shown: by one measure, or with the strongest distinct rules first."""

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.rules import RuleTable
from kbr.measures.significance import log_fisher_p
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios

_GAIN_AN_ITEM_MUST_BRING = 1.1
_MOST_CANDIDATES = 100_000
_MOST_FINDINGS = 200


def by_measure(rules: RuleTable, measure: str, descending: bool | None = None) -> Counts:
    """The order of the rules by one measure. The default is best first, and unknown values come last."""
    if measure != "p_value":
        values = rules.measure(measure)
        return np.argsort(values if descending is False else -values, kind="stable")
    keys = [log_fisher_p(*rules.contingency())]  # Many p-values are too small for a float.
    if rules.imported:  # Saved rules may have printed p-values, and no counts.
        keys.append(rules.measure(measure))
    return np.lexsort(np.negative(keys) if descending else keys)


def best_rules(rules: RuleTable, count: int) -> Counts:
    """The indices of the best `count` rules: the strongest of each finding, and only then their variants.

    Strength is lift, marked down for each item. Two rules are variants of one finding when they share two
    items or more, and over half of the shorter rule. Rules that repeat another in synonyms come later still,
    and last of all the rules that their annotations put last.
    """
    annotations = rules.annotations
    if annotations is None or annotations.come_last is None:
        return _strongest_first(rules, count)
    comes_last = annotations.come_last[annotations.rows]
    if not comes_last.any():
        return _strongest_first(rules, count)
    groups = np.flatnonzero(~comes_last), np.flatnonzero(comes_last)
    return np.concatenate([group[_strongest_first(rules.take(group), count)] for group in groups])[:count]


def _strongest_first(rules: RuleTable, count: int) -> Counts:
    """`best_rules`, without regard to annotations."""
    pool = _strongest(rules, max(count, _MOST_CANDIDATES))
    first_synonym = _first_synonyms(rules)
    is_repeat = _repeats_in_synonyms(rules.take(pool), first_synonym)
    unrelated, findings = pool[~is_repeat], list[int]()
    while len(unrelated) and len(findings) < min(count, _MOST_FINDINGS):
        best, others = unrelated[0], unrelated[1:]
        findings.append(best)
        unrelated = others[~_are_variants(rules, others, best, first_synonym)]
    rest = np.concatenate([pool[~is_repeat], pool[is_repeat]])
    return np.concatenate([np.array(findings, np.int64), rest[~np.isin(rest, findings)]])[:count]


def _strongest(rules: RuleTable, count: int) -> Counts:
    """The indices of the `count` strongest rules, by falling strength and then by falling confidence."""
    strength = _strength(rules)
    least = np.partition(strength, -count)[-count] if len(rules) > count else -np.inf
    chosen = np.flatnonzero(strength >= least)
    confidence = np.nan_to_num(rules.take(chosen).measure("confidence"))
    return chosen[np.lexsort((-confidence, -strength[chosen]))][:count]


def _strength(rules: RuleTable) -> Ratios:
    """Each rule's lift, or confidence if no lift is known, divided by 1.1 for each of its items."""
    strength = rules.measure("lift")
    if np.isnan(strength).all():
        strength = rules.measure("confidence")
    return np.nan_to_num(strength, nan=1e-9) / (_GAIN_AN_ITEM_MUST_BRING**rules.sets.lengths)[rules.union]


def _are_variants(rules: RuleTable, others: Counts, rule: int, first_synonym: Ids) -> Flags:
    """Whether each of `others` shares two items or more with `rule`, and over half of the shorter one."""
    own_items, other_items = rules.sets[rules.union[rule]], rules.sets.take(rules.union[others])
    is_own_or_synonym = np.isin(first_synonym, first_synonym[own_items])
    shared = other_items.where(is_own_or_synonym[other_items.values]).lengths
    return (shared >= 2) & (2 * shared > np.minimum(other_items.lengths, len(own_items)))


def _first_synonyms(rules: RuleTable) -> Ids:
    """For each item, the first item that is in exactly the same rows, as far as the counted pairs show."""
    first = np.arange(len(rules.vocabulary), dtype=np.int32)
    if rules.set_counts is None:
        return first
    sets, counts = rules.sets, rules.set_counts
    if rules.data:
        item_counts = rules.data.item_counts
    else:
        item_counts = np.full(len(first), -1)
        item_counts[sets.take(sets.lengths == 1).values] = counts[sets.lengths == 1]
    is_pair = (sets.lengths == 2) & (counts > 0)
    pairs = sets.take(is_pair).values.reshape(-1, 2)
    are_synonyms = (item_counts[pairs] == counts[is_pair, None]).all(axis=1)
    earlier, later = pairs[are_synonyms].T
    np.minimum.at(first, later, earlier)
    return first


def _repeats_in_synonyms(rules: RuleTable, first_synonym: Ids) -> Flags:
    """Whether each rule becomes the same as a shorter or an earlier one, once synonyms are taken as one."""
    if (first_synonym == np.arange(len(first_synonym))).all():
        return np.zeros(len(rules), np.bool_)
    left = rules.sets.take(rules.antecedent).mapped(first_synonym).as_sets()
    right = rules.sets.take(rules.consequent).mapped(first_synonym).as_sets()
    sets, (x, y) = ItemSets.intern(left, right.difference(left))
    keys = (x.astype(np.int64) * len(sets) + y) * 2 + rules.is_negated
    shortest_first = np.argsort(rules.sets.lengths[rules.union], kind="stable")
    _, first_with_each_key = np.unique(keys[shortest_first], return_index=True)
    is_repeat = np.ones(len(rules), np.bool_)
    is_repeat[shortest_first[first_with_each_key]] = False
    return is_repeat
