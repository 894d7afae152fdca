"""The core of a rule: what is left when its redundant items are struck out."""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.pruning.grounds import Grounds
from kbr.runtime.arrays import Counts, Flags, Indices
from kbr.runtime.threads import batches, run_tasks


class Cores(NamedTuple):
    """Distinct cores, in sort order. A side may be empty."""

    rules: RuleTable

    @property
    def is_known(self) -> Flags:
        """Nothing is left to conclude."""
        return self.rules.consequent == EMPTY

    @property
    def is_rule(self) -> Flags:
        """Neither wholly known nor a base rate."""
        return ~self.is_known & (self.rules.antecedent != EMPTY)


class _Sides(NamedTuple):
    left: Ragged
    right: Ragged
    negated: Flags


def cores_of(rules: RuleTable, engine: NativeEngine, grounds: Grounds | None) -> tuple[Cores, Counts]:
    """The cores, and which of them each rule has. With `grounds`, only backed items are struck."""

    def find(part: slice) -> tuple[_Sides, Indices]:
        some = rules.take(part)
        if grounds is None:
            return _distinct(_Sides(*engine.cores(some), some.is_negated), np.arange(len(some)))
        antecedents, left_of = np.unique(some.antecedent, return_inverse=True)
        left, right = grounds.struck_conditions(antecedents), grounds.struck_conclusions(some)
        if engine.theory.pairings:
            right = right.where((engine.linked(some) < 0)[right.owners])
        return _distinct(_Sides(left, right, some.is_negated), left_of)

    parts = run_tasks(find, batches(len(rules)), "Finding cores")
    sides, which = parts[0]
    if len(parts) > 1:
        left, right, negated = zip(*(found for found, _ in parts), strict=True)
        starts = np.cumsum([0, *map(len, negated)])
        stacked = _Sides(Ragged.stacked(left), Ragged.stacked(right), np.concatenate(negated))
        sides, merged = _distinct(stacked, np.arange(starts[-1]))
        which = np.concatenate([merged[start + own] for start, (_, own) in zip(starts, parts, strict=False)])
    flags = None if rules.negated is None else sides.negated
    cores = RuleTable.from_sides(rules.vocabulary, sides.left, sides.right, negated=flags)
    return Cores(cores), which.astype(np.int64, copy=False)


def _distinct(sides: _Sides, left_of: Indices) -> tuple[_Sides, Indices]:
    """`left_of` says which row of `sides.left` goes with each row of the rest."""
    (_, (x,)), (rights, (y,)) = ItemSets.intern(sides.left), ItemSets.intern(sides.right)
    keys = (x[left_of].astype(np.int64) * len(rights) + y) * 2 + sides.negated
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return _Sides(sides.left.take(left_of[first]), sides.right.take(first), sides.negated[first]), which


def with_missing_cores(rules: RuleTable, cores: Cores) -> RuleTable:
    """`rules`, and after them each of `cores` that is a rule which they lack."""
    missing = cores.rules.take(cores.is_rule & (rules.places_of(cores.rules) < 0))
    return rules.with_rules(missing) if len(missing) else rules
