"""The safeguards of docs/redundancy.md, read literally. A rule is (X, Y, negated)."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from math import comb

from tests import naive

RATIO = Fraction(3, 2)


def bearing_on(pool, y, negated, implications):
    """The implications that fire within `pool` and `y`, and that give an attribute on the way to the goal."""

    def names(atoms):
        return {atom.attribute or atom.value for atom in atoms}

    known = naive.closure(pool | y if negated else pool, implications, pool | y)
    firing = [each for each in implications if naive.holds(each[0] | each[1] if each[2] else each[0], known)]
    useful = {each for each in firing if each[2] and negated}
    wanted = names(y).union(*(names(left | right) for left, right, _ in useful))
    for _ in firing:
        useful |= {each for each in firing if not each[2] and names(each[1]) & wanted}
        wanted = wanted.union(*(names(left) for left, _, _ in useful))
    return frozenset(useful)


class Safeguards:
    def __init__(self, rows, implications, threshold, min_count=1, targeted=False, criterion="closure"):
        self.rows, self.implications, self.criterion = Counter(map(frozenset, rows)), implications, criterion
        self.threshold, self.targeted = Fraction(str(threshold)), targeted
        self.count, self.premises, self.core = cache(self.count), cache(self.premises), cache(self.core)
        self.parts = frozenset(
            (left, part, negated)
            for left, right, negated in implications
            for part in ([right] if negated else [frozenset({atom}) for atom in right])
        )
        self.frequent = sum(self.count(frozenset({item})) >= min_count for item in set().union(*rows))

    def count(self, items):
        return sum(times for row, times in self.rows.items() if items <= row)

    def hits(self, x, y, negated):
        return self.count(x) - self.count(x | y) if negated else self.count(x | y)

    def confidence(self, x, y, negated=False):
        return Fraction(self.hits(x, y, negated), self.count(x))

    def minimal_premises(self, pool, y, negated, implications):
        """The minimal parts of `pool` that lead to the one item of `y`, or that rule out `y`."""

        def follows(part):
            if negated:
                return naive.denied(part, y, implications)
            return y <= naive.closure(part, implications, part | y)

        enough = [part for part in naive.subsets(pool, 0) if follows(part)]
        return [part for part in enough if not any(other < part for other in enough)]

    def premises(self, pool, y, negated, implications):
        """The parts of `pool` that are minimal under some of the implications, where that could matter."""
        found = set(self.minimal_premises(pool, y, negated, implications))
        if any(self.confidence(part, y, negated) < self.threshold for part in found):
            useful = bearing_on(pool, y, negated, implications)
            for implication in useful:
                found |= self.premises(pool, y, negated, useful - {implication})
        return found

    def backed_grounds(self, pool, y, negated=False):
        y = frozenset(y)
        premises = self.premises(pool - y, y, negated, self.parts)
        backed = [part for part in premises if self.confidence(part, y, negated) >= self.threshold]
        return [part for part in backed if not any(other < part for other in backed)]

    def has_backed_item(self, x, y, negated):
        items = naive.redundant_items(x, y, self.implications, self.criterion, negated)
        if negated:
            return any(self.backed_grounds(x, *([{z}] if z in x else [y, True])) for z in items)
        assumes_rule = self.criterion == "algorithm1"
        return any(self.backed_grounds(x | y if z in y or assumes_rule else x, {z}) for z in items)

    def core(self, x, y, negated):
        left, right = x, y
        for item in sorted(x, key=lambda item: item.key, reverse=True):
            left -= {item} if self.backed_grounds(left, {item}) else set()
        if negated:
            return left, frozenset() if self.backed_grounds(x, y, True) else y, True
        for item in sorted(y, key=lambda item: item.key, reverse=True):
            right -= {item} if self.backed_grounds(x | right, {item}) else set()
        return left, right, False

    def matters(self, item, x, y, negated, either_way):
        after, before = self.confidence(x, y, negated), self.confidence(x - {item}, y, negated)
        shift = after - before
        rises = shift >= Fraction(5, 100) or after >= RATIO * before
        falls = -shift >= Fraction(5, 100) or before >= RATIO * after or 1 - after >= RATIO * (1 - before)
        if not shift or not (rises or (either_way and falls)):
            return False
        flipped = negated != (shift < 0)
        drawn, total, good = self.count(x), self.count(x - {item}), self.hits(x - {item}, y, flipped)
        tail = sum(
            comb(good, k) * comb(total - good, drawn - k) for k in range(self.hits(x, y, flipped), drawn + 1)
        )
        size = len(x | y)
        rules = comb(self.frequent, size - 1) if self.targeted else size * comb(self.frequent, size)
        return Fraction(tail, comb(total, drawn)) < Fraction(5, 100) / 2 ** (size - 1) / rules

    def is_exception(self, x, y, negated):
        left, right, _ = self.core(x, y, negated)
        if len(y) > 1 and not negated:
            return False
        stand_ins = [left] if right else self.backed_grounds(x, y, negated)
        beyond = set().union(*(x - part for part in stand_ins))
        return bool(beyond) and all(self.matters(item, x, y, negated, not right) for item in beyond)

    def is_stated(self, x, y, negated):
        return any(
            (left, denies) == (x, negated) and (y == right if negated else y <= right)
            for left, right, denies in self.implications
        )

    def is_missing(self, core, rules):
        left, right, _ = core
        return bool(right) and (core not in rules if left else self.confidence(*core) < self.threshold)

    def outcomes(self, rules, complete):
        """The name of each rule's outcome."""
        outcomes = {rule: self._outcome_alone(*rule) for rule in rules}
        voiced = {self.core(*rule) for rule in rules if outcomes[rule] == "exception"}
        candidates = defaultdict(list)
        for rule in rules:
            _, y, negated = rule
            if outcomes[rule] == "pruned" and (not complete or negated or len(y) == 1):
                core = self.core(*rule)
                if core not in voiced and self.is_missing(core, outcomes):
                    candidates[core].append(rule)
        for alike in candidates.values():
            outcomes[min(alike, key=lambda r: (len(r[0] | r[1]), -self.confidence(*r)))] = "stranded"
        outcomes |= {rule: "pruned" for rule in rules if outcomes[rule] != "kept" and self.is_stated(*rule)}
        return list(outcomes.values())

    def _outcome_alone(self, x, y, negated):
        if not naive.redundant_items(x, y, self.implications, self.criterion, negated):
            return "kept"
        if not self.has_backed_item(x, y, negated):
            return "unbacked"
        return "exception" if self.is_exception(x, y, negated) else "pruned"
