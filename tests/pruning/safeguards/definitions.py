"""The safeguards of docs/redundancy.md, read literally. A rule is (X, Y, negated)."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from math import comb

from tests import naive


class Safeguards:
    def __init__(self, rows, implications, threshold, min_count=1, targeted=False, criterion="closure"):
        self.rows, self.implications, self.criterion = Counter(map(frozenset, rows)), implications, criterion
        self.threshold, self.targeted = Fraction(str(threshold)), targeted
        self.count, self.grounds, self.core = cache(self.count), cache(self.grounds), cache(self.core)
        self.frequent = sum(self.count(frozenset({item})) >= min_count for item in set().union(*rows))

    def count(self, items):
        return sum(times for row, times in self.rows.items() if items <= row)

    def hits(self, x, y, negated):
        return self.count(x) - self.count(x | y) if negated else self.count(x | y)

    def confidence(self, x, y, negated=False):
        return Fraction(self.hits(x, y, negated), self.count(x))

    def grounds(self, pool, y, negated=False):
        """The minimal parts of `pool` that lead to the one item of `y`, or that rule out `y`."""

        def follows(part):
            if negated:
                return naive.denied(part, y, self.implications)
            return y <= naive.closure(part, self.implications, part | y)

        enough = [part for part in naive.subsets(pool, 0) if follows(part)]
        return [part for part in enough if not any(other < part for other in enough)]

    def backed_grounds(self, pool, y, negated=False):
        grounds = self.grounds(pool - y, frozenset(y), negated)
        return [part for part in grounds if self.confidence(part, frozenset(y), negated) >= self.threshold]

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
        shift = self.confidence(x, y, negated) - self.confidence(x - {item}, y, negated)
        if (abs(shift) if either_way else shift) < Fraction(5, 100):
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
        beyond = set().union(*(x - part for part in stand_ins if len(x - part) <= 2))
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
        """The name of each rule's outcome, and the number of cores for which no rule stands."""
        outcomes = {rule: self._outcome_alone(*rule) for rule in rules}
        voiced = {self.core(*rule) for rule in rules if outcomes[rule] == "exception"}
        candidates = defaultdict(list)
        for rule in rules:
            x, y, negated = rule
            if outcomes[rule] == "pruned" and (not complete or negated or len(y) == 1):
                core = self.core(*rule)
                if core not in voiced and self.is_missing(core, outcomes):
                    candidates[core] += [rule] * (not complete or len(x - core[0]) <= 2)
        for alike in filter(None, candidates.values()):
            outcomes[min(alike, key=lambda r: (len(r[0] | r[1]), -self.confidence(*r)))] = "stranded"
        outcomes |= {rule: "pruned" for rule in rules if outcomes[rule] != "kept" and self.is_stated(*rule)}
        return list(outcomes.values()), sum(not alike for alike in candidates.values())

    def _outcome_alone(self, x, y, negated):
        if not naive.redundant_items(x, y, self.implications, self.criterion, negated):
            return "kept"
        if not self.has_backed_item(x, y, negated):
            return "unbacked"
        return "exception" if self.is_exception(x, y, negated) else "pruned"
