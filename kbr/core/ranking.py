"""Which rules to show first."""

import numpy as np

from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Counts, Ratios

_GAIN_AN_ITEM_MUST_BRING = 1.1
_MOST_CANDIDATES = 100_000
_MOST_FINDINGS = 200


def by_measure(rules: RuleTable, measure: str, descending: bool = True) -> Counts:
    """Ties stay in their order, and unknown values come last."""
    values = rules.measure(measure)
    return np.argsort(-values if descending else values, kind="stable")


def best_rules(rules: RuleTable, count: int) -> Counts:
    """The strongest rule of each finding, best first, and only then the variants of those findings.

    Strength is lift, marked down for each item. Two rules are variants of one finding when they
    share two items or more, and over half of the shorter rule.
    """
    strength = _strength(rules)
    size = max(count, _MOST_CANDIDATES)
    pool = np.flatnonzero(
        strength >= (np.partition(strength, -size)[-size] if len(rules) > size else -np.inf)
    )
    confidence = np.nan_to_num(rules.take(pool).measure("confidence"))
    pool = pool[np.lexsort((-confidence, -strength[pool]))][:size]

    fresh, findings = pool, list[int]()
    while len(fresh) and len(findings) < min(count, _MOST_FINDINGS):
        findings.append(fresh[0])
        items, taken = rules.sets.take(rules.union[fresh[1:]]), rules.sets[rules.union[fresh[0]]]
        shared = items.where(np.isin(items.values, taken)).lengths
        fresh = fresh[1:][(shared < 2) | (2 * shared <= np.minimum(items.lengths, len(taken)))]
    return np.concatenate([np.array(findings, np.int64), pool[~np.isin(pool, findings)]])[:count]


def _strength(rules: RuleTable) -> Ratios:
    strength = rules.measure("lift")
    if np.isnan(strength).all():
        strength = rules.measure("confidence")
    return np.nan_to_num(strength, nan=1e-9) / (_GAIN_AN_ITEM_MUST_BRING**rules.sets.lengths)[rules.union]
