"""The reductions read straight from their definitions, over all pairs of rules."""

from fractions import Fraction
from math import comb
from typing import NamedTuple


class Plain(NamedTuple):
    x: frozenset
    y: frozenset
    negated: bool
    support: Fraction
    confidence: Fraction
    lift: Fraction

    @property
    def key(self):
        return sorted(self.x), sorted(self.y)

    @property
    def strength(self):
        return self.support, self.confidence


def covers(other, rule):
    return other.x <= rule.x and (other.y <= rule.y if rule.negated else rule.y <= other.y)


RELATIONS = {
    "minmax": lambda other, rule, gain: covers(other, rule) and other.strength == rule.strength,
    "reliable": lambda other, rule, gain: covers(other, rule) and other.confidence >= rule.confidence,
    "representative": lambda other, rule, gain: covers(other, rule),
    "improvement": lambda other, rule, gain: (
        other.x < rule.x and other.y == rule.y and other.confidence + gain >= rule.confidence
    ),
    "lift": lambda other, rule, gain: (
        other.x | other.y == rule.x | rule.y and other.strength == rule.strength and other.lift > rule.lift
    ),
    "swapped": lambda other, rule, gain: (
        (other.x, other.y) == (rule.y, rule.x) and (other.confidence, rule.key) > (rule.confidence, other.key)
    ),
}


def by_relation(rules, relation):
    """Each rule that goes, and its possible witnesses. Of two that relate both ways the first stays."""
    found = {}
    for index, rule in rules.items():
        witnesses = [
            [place]
            for place, other in rules.items()
            if place != index and other.negated == rule.negated and relation(other, rule)
            if not relation(rule, other) or (other.key, place) < (rule.key, index)
        ]
        if witnesses:
            found[index] = witnesses
    return found


def by_splitting(rules, side):
    first = {}
    for index, rule in rules.items():
        first.setdefault(rule[:3], index)
    found = {}
    for index, rule in rules.items():
        parts = [rule._replace(**{side: frozenset([item])})[:3] for item in sorted(getattr(rule, side))]
        if len(parts) > 1 and all(part in first for part in parts):
            found[index] = [[first[part] for part in parts]]
    return found


def by_transitivity(rules):
    order = sorted((i for i in rules if not rules[i].negated), key=lambda index: rules[index].key)
    found, witnesses = {}, set()
    for index in reversed(order):
        rule = rules[index]
        alike = [i for i in order if i not in found and rules[i].strength == rule.strength]
        paths = [
            [first, second]
            for first in alike
            if rules[first].x == rule.x
            for second in alike
            if (rules[second].x, rules[second].y) == (rules[first].y, rule.y)
        ]
        if paths and index not in witnesses:
            found[index] = paths[:1]
            witnesses.update(paths[0])
    return found


def inference_support(items, rows):
    return sum(1 if items <= row or not items & row else -1 for row in rows)


def is_outweighed(rule, rows):
    sides = [(rule.x <= row, (rule.y <= row) != rule.negated) for row in rows]
    return sides.count((True, True)) <= max(sides.count((True, False)), sides.count((False, True)))


def by_covering(rules, rows):
    """Of rules that cover the same rows, the one with fewest conditions stays, and then the first."""
    covered = {i: {at for at, row in enumerate(rows) if rule.x <= row} for i, rule in rules.items()}
    rank = {i: (-len(covered[i]), len(rule.x), rule.key, i) for i, rule in rules.items()}
    found = {
        i: [
            [j]
            for j, other in rules.items()
            if (other.y, other.negated) == (rule.y, rule.negated)
            if covered[i] <= covered[j] and rank[j] < rank[i]
        ]
        for i, rule in rules.items()
    }
    return {index: witnesses for index, witnesses in found.items() if witnesses}


def could_be_chance(rule, rows, min_count):
    """With exact fractions, and for a search without a target."""
    length = len(rule.x | rule.y)
    items = sum(sum(item in row for row in rows) >= min_count for item in frozenset().union(*rows))
    possible = comb(max(items, length), length) * length * (2**length if len(rule.y) > 1 else 1)
    for condition in rule.x:
        others = rule.x - {condition}
        table = [(condition in row, (rule.y <= row) != rule.negated) for row in rows if others <= row]
        n, x, y = len(table), sum(a for a, _ in table), sum(b for _, b in table)
        tail = sum(comb(y, k) * comb(n - y, x - k) for k in range(table.count((True, True)), x + 1))
        if Fraction(tail, comb(n, x)) >= Fraction(1, 20 * 2 ** (length - 1) * possible):
            return True
    return False


def removals(name, rules, rows=None, gain=0):
    """For each of `rules`, a dict by index, that goes: the lists of witnesses that would be right."""
    if name in RELATIONS:
        return by_relation(rules, lambda other, rule: RELATIONS[name](other, rule, gain))
    if name.startswith("split"):
        return by_splitting(rules, "x" if name == "split-antecedent" else "y")
    if name == "transitive":
        return by_transitivity(rules)
    if name == "metarules":
        return by_covering(rules, rows)
    goes = {
        "significant": lambda rule: could_be_chance(rule, rows, 1),
        "coherent": lambda rule: inference_support(rule.x, rows) < inference_support(rule.y, rows),
        "absence": lambda rule: is_outweighed(rule, rows),
    }[name]
    return {index: [[]] for index, rule in rules.items() if goes(rule)}
