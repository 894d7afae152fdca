"""Which rules to show first."""

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.rules import RuleTable
from kbr.measures.significance import log_fisher_p
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios

_GAIN_AN_ITEM_MUST_BRING = 1.1
_MOST_CANDIDATES = 100_000
_MOST_FINDINGS = 200


def by_measure(rules: RuleTable, measure: str, descending: bool | None = None) -> Counts:
    """By default the best first: the highest, or the lowest p-value. Unknown values come last."""
    if measure != "p_value":
        values = rules.measure(measure)
        return np.argsort(values if descending is False else -values, kind="stable")
    keys = [log_fisher_p(*rules.contingency())]  # many are too small for a float
    if rules.imported:  # which may have printed p-values, or no counts
        keys.append(rules.measure(measure))
    return np.lexsort(np.negative(keys) if descending else keys)


def best_rules(rules: RuleTable, count: int) -> Counts:
    """The strongest rule of each finding, best first, and only then the variants of those findings.

    Strength is lift, marked down for each item. Two rules are variants of one finding when they
    share two items or more, and over half of the shorter rule. Repeats in synonyms come later still,
    and last the rules that their annotations put last.
    """
    notes = rules.annotations
    if notes is None or notes.come_last is None or not (is_last := notes.come_last[notes.rows]).any():
        return _best(rules, count)
    groups = np.flatnonzero(~is_last), np.flatnonzero(is_last)
    return np.concatenate([group[_best(rules.take(group), count)] for group in groups])[:count]


def _best(rules: RuleTable, count: int) -> Counts:
    strength = _strength(rules)
    size = max(count, _MOST_CANDIDATES)
    pool = np.flatnonzero(
        strength >= (np.partition(strength, -size)[-size] if len(rules) > size else -np.inf)
    )
    confidence = np.nan_to_num(rules.take(pool).measure("confidence"))
    pool = pool[np.lexsort((-confidence, -strength[pool]))][:size]

    first_synonym = _first_synonyms(rules)
    is_repeat = _repeats(rules.take(pool), first_synonym)
    pool = np.concatenate([pool[~is_repeat], pool[is_repeat]])
    fresh, findings = pool[: np.count_nonzero(~is_repeat)], list[int]()
    while len(fresh) and len(findings) < min(count, _MOST_FINDINGS):
        findings.append(fresh[0])
        items, taken = rules.sets.take(rules.union[fresh[1:]]), rules.sets[rules.union[fresh[0]]]
        shared = items.where(np.isin(first_synonym, first_synonym[taken])[items.values]).lengths
        fresh = fresh[1:][(shared < 2) | (2 * shared <= np.minimum(items.lengths, len(taken)))]
    return np.concatenate([np.array(findings, np.int64), pool[~np.isin(pool, findings)]])[:count]


def _strength(rules: RuleTable) -> Ratios:
    strength = rules.measure("lift")
    if np.isnan(strength).all():
        strength = rules.measure("confidence")
    return np.nan_to_num(strength, nan=1e-9) / (_GAIN_AN_ITEM_MUST_BRING**rules.sets.lengths)[rules.union]


def _first_synonyms(rules: RuleTable) -> Ids:
    """For each item, the first that the very same rows hold."""
    first = np.arange(len(rules.vocabulary), dtype=np.int32)
    if rules.set_counts is None:
        return first
    sets, counts = rules.sets, rules.set_counts
    item_counts = np.full(len(first), -1)
    item_counts[sets.take(sets.lengths == 1).values] = counts[sets.lengths == 1]
    item_counts = rules.data.item_counts if rules.data else item_counts
    is_pair = (sets.lengths == 2) & (counts > 0)
    pairs = sets.take(is_pair).values.reshape(-1, 2)
    earlier, later = pairs[(item_counts[pairs] == counts[is_pair, None]).all(axis=1)].T
    np.minimum.at(first, later, earlier)
    return first


def _repeats(rules: RuleTable, first_synonym: Ids) -> Flags:
    """Whether each rule is a shorter or an earlier one, but for synonyms."""
    is_repeat = np.zeros(len(rules), np.bool_)
    if (first_synonym != np.arange(len(first_synonym))).any():
        left, right = (
            rules.sets.take(side).mapped(first_synonym).as_sets()
            for side in (rules.antecedent, rules.consequent)
        )
        sets, (x, y) = ItemSets.intern(left, right.difference(left))
        keys = (x.astype(np.int64) * len(sets) + y) * 2 + rules.is_negated
        is_repeat[:] = True
        by_length = np.argsort(rules.sets.lengths[rules.union], kind="stable")
        is_repeat[by_length[np.unique(keys[by_length], return_index=True)[1]]] = False
    return is_repeat
