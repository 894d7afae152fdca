"""The reductions read straight from their definitions, over all pairs of rules."""

from fractions import Fraction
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


def removals(name, rules, rows=None, gain=0):
    """For each of `rules`, a dict by index, that goes: the lists of witnesses that would be right."""
    if name in RELATIONS:
        return by_relation(rules, lambda other, rule: RELATIONS[name](other, rule, gain))
    if name.startswith("split"):
        return by_splitting(rules, "x" if name == "split-antecedent" else "y")
    if name == "transitive":
        return by_transitivity(rules)
    goes = {
        "coherent": lambda rule: inference_support(rule.x, rows) < inference_support(rule.y, rows),
        "absence": lambda rule: is_outweighed(rule, rows),
    }[name]
    return {index: [[]] for index, rule in rules.items() if goes(rule)}
