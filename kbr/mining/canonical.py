"""The canonical basis (Guigues and Duquenne, 1986): the fewest exact rules from which all others follow.

It has P → closure(P) − P for each *pseudo-closed* set P. Those with one closure are found from its
generators: saturate each under the rules of smaller closures, and keep the minimal sets that fall short.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.mining.classes import Classes, classes_of
from kbr.mining.search import Search
from kbr.runtime import progress

_Items = frozenset[int]


class _Implications:
    """Rules by item, each as a bit, so that a few operations on integers apply them all at once."""

    def __init__(self) -> None:
        self.rules: list[tuple[_Items, _Items]] = []
        self._asking, self._concluding = defaultdict[int, int](int), defaultdict[int, int](int)

    def add(self, antecedent: _Items, consequent: _Items) -> None:
        bit = 1 << len(self.rules)
        self.rules.append((antecedent, consequent))
        for item in antecedent:
            self._asking[item] |= bit
        for item in consequent:
            self._concluding[item] |= bit

    def inside(self, closed: _Items) -> int:
        """The rules that ask nothing outside a closed set. They conclude nothing outside it either."""
        return ((1 << len(self.rules)) - 1) & ~self._asking_any(self._asking.keys() - closed)

    def lacking(self, missing: _Items, rules: int) -> _Items:
        """What the `rules` inside a closed set cannot give to that set less `missing`."""
        while True:
            firing = rules & ~self._asking_any(missing)
            gained = [item for item in missing if self._concluding[item] & firing]
            if not gained:
                return missing
            missing = missing.difference(gained)

    def _asking_any(self, items: _Items | set[int]) -> int:
        rules = 0
        for item in items:
            rules |= self._asking[item]
        return rules


def canonical_basis(data: LocalDataset, search: Search) -> RuleTable:
    """The rules of it that are frequent, in sort order. What is in every row follows from no condition."""
    basis = _Implications()
    if constant := np.flatnonzero(data.item_counts == max(data.size, search.min_count)).tolist():
        basis.add(frozenset(), frozenset(constant))
    for closed, gaps in _unexplained(classes_of(data, search)):
        rules, largest = basis.inside(closed), list[_Items]()
        for gap in sorted({basis.lacking(gap, rules) for gap in gaps}, key=len, reverse=True):
            if gap and not any(gap < other for other in largest):
                largest.append(gap)
                basis.add(closed - gap, gap)
    left, right = (Ragged.of(sorted(rule[side]) for rule in basis.rules) for side in (0, 1))
    table = RuleTable.from_sides(data.vocabulary, left, right).counted_in(data)
    return replace(table, reading=data.reading, min_confidence=1.0).take(table.sort_order())


def _unexplained(classes: Classes) -> Iterator[tuple[_Items, set[_Items]]]:
    """Closed sets, smaller first, with what each generator implies and none of its subsets does."""
    generators, closed = classes.generators, classes.closed.sets
    implied = Ragged(generators.members.offsets, classes.closure[generators.subsets]).united(closed.members)
    implied = implied.union(generators.members)
    lengths = closed.lengths[classes.closure]
    chosen = np.flatnonzero(implied.lengths < lengths)
    chosen = chosen[np.lexsort((classes.closure[chosen], lengths[chosen]))]
    pairs = zip(classes.closure[chosen].tolist(), implied.take(chosen).rows(), strict=True)
    with progress.task("Finding the basis", len(chosen)) as advance:
        for closure, group in groupby(pairs, key=lambda pair: pair[0]):
            items, starts = frozenset(closed[closure]), [start for _, start in group]
            yield items, set(map(items.difference, starts))
            advance(len(starts))
