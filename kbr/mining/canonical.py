"""The canonical basis (Guigues and Duquenne, 1986): the fewest exact rules from which all others follow.

It has the rule P → closure(P) − P for each *pseudo-closed* set P. Such a set is not closed, yet contains the
closure of every smaller pseudo-closed set inside it.

Ganter's NextClosure finds them by listing sets in lectic order. Here the generators are known already, so the
closed sets are taken from the smallest up. Each generator is saturated under the rules found so far, and the
minimal results that still fall short of the closed set are its pseudo-closed sets. A set is handled by its
*gap*: the items of its closure that it lacks.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.mining.classes import EquivalenceClasses, classes_of
from kbr.mining.search import Search
from kbr.runtime import progress

_Items = frozenset[int]


class _GrowingBasis:
    """The rules found so far. A set of them is an integer with a bit for each, so that all apply at once."""

    def __init__(self) -> None:
        self.rules: list[tuple[_Items, _Items]] = []
        self._needing = defaultdict[int, int](int)  # for each item, the rules with it in their antecedent
        self._concluding = defaultdict[int, int](int)  # for each item, the rules with it in their consequent

    def add(self, antecedent: _Items, consequent: _Items) -> None:
        bit = 1 << len(self.rules)
        self.rules.append((antecedent, consequent))
        for item in antecedent:
            self._needing[item] |= bit
        for item in consequent:
            self._concluding[item] |= bit

    def rules_inside(self, closed: _Items) -> int:
        """The rules whose antecedent lies in a closed set. Their consequent then does too."""
        every_rule = (1 << len(self.rules)) - 1
        return every_rule & ~self._needing_any(self._needing.keys() - closed)

    def gap_after_saturating(self, gap: _Items, rules: int) -> _Items:
        """Apply the `rules` inside a closed set to that set without `gap`, and return the new gap."""
        while True:
            firing = rules & ~self._needing_any(gap)
            gained = [item for item in gap if self._concluding[item] & firing]
            if not gained:
                return gap
            gap = gap.difference(gained)

    def _needing_any(self, items: _Items | set[int]) -> int:
        """The rules that have any of `items` in their antecedent."""
        rules = 0
        for item in items:
            rules |= self._needing[item]
        return rules


def canonical_basis(data: LocalDataset, search: Search) -> RuleTable:
    """The frequent rules of the canonical basis, in sort order. One may have an empty antecedent."""
    basis = _GrowingBasis()
    in_every_row = np.flatnonzero(data.item_counts == max(data.size, search.min_count)).tolist()
    if in_every_row:
        basis.add(frozenset(), frozenset(in_every_row))
    for closed, gaps in _gaps_of_generators(classes_of(data, search)):
        rules = basis.rules_inside(closed)
        remaining_gaps = {basis.gap_after_saturating(gap, rules) for gap in gaps}
        maximal_gaps: list[_Items] = []
        for gap in sorted(remaining_gaps, key=len, reverse=True):
            if gap and not any(gap < other for other in maximal_gaps):
                maximal_gaps.append(gap)
                basis.add(closed - gap, gap)
    left = Ragged.of(sorted(antecedent) for antecedent, _ in basis.rules)
    right = Ragged.of(sorted(consequent) for _, consequent in basis.rules)
    table = RuleTable.from_sides(data.vocabulary, left, right).counted_in(data)
    return replace(table, reading=data.reading, min_confidence=1.0).take(table.sort_order())


def _gaps_of_generators(classes: EquivalenceClasses) -> Iterator[tuple[_Items, set[_Items]]]:
    """The closed sets, smallest first, each with the gaps of its generators that are not empty.

    A generator is first joined with the closures of its subsets, which the rules of smaller sets would give.
    """
    generators, closed = classes.generators, classes.closed.sets
    closures_of_subsets = Ragged(generators.members.offsets, classes.closure[generators.subsets])
    grown = closures_of_subsets.united(closed.members).union(generators.members)
    closure_lengths = closed.lengths[classes.closure]
    with_gap = np.flatnonzero(grown.lengths < closure_lengths)
    with_gap = with_gap[np.lexsort((classes.closure[with_gap], closure_lengths[with_gap]))]
    pairs = zip(classes.closure[with_gap].tolist(), grown.take(with_gap).rows(), strict=True)
    with progress.task("Finding the basis", len(with_gap)) as advance:
        for closure, group in groupby(pairs, key=lambda pair: pair[0]):
            items = frozenset(closed[closure])
            gaps = [items.difference(generator) for _, generator in group]
            yield items, set(gaps)
            advance(len(gaps))
