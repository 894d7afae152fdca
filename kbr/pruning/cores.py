"""The core of a rule: what is left when its redundant items are struck out."""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.pruning.backing import Backing
from kbr.runtime.arrays import Counts, Flags, Indices
from kbr.runtime.threads import batches, run_tasks


class Cores(NamedTuple):
    """Distinct cores, in sort order. A side may be empty."""

    rules: RuleTable

    @property
    def is_known(self) -> Flags:
        """Whether each core has no conclusion left, so that its rules are wholly known."""
        return self.rules.consequent == EMPTY

    @property
    def is_base_rate(self) -> Flags:
        """Whether each core has a conclusion left, but no condition."""
        return ~self.is_known & (self.rules.antecedent == EMPTY)

    @property
    def is_rule(self) -> Flags:
        """Whether each core has both a condition and a conclusion left."""
        return ~self.is_known & (self.rules.antecedent != EMPTY)


class _CoreSides(NamedTuple):
    """Cores as plain lists of items, before they are made a table."""

    left: Ragged
    right: Ragged
    negated: Flags


def cores_of(rules: RuleTable, engine: NativeEngine, backing: Backing | None) -> tuple[Cores, Counts]:
    """The distinct cores of `rules`, and each rule's place among them.

    With `backing`, only the items that the data back are struck.
    """
    parts = run_tasks(
        lambda batch: _core_sides(rules.take(batch), engine, backing), batches(len(rules)), "Finding cores"
    )
    sides, core_of_rule = parts[0] if len(parts) == 1 else _merged(parts)
    negated = None if rules.negated is None else sides.negated
    cores = RuleTable.from_sides(rules.vocabulary, sides.left, sides.right, negated=negated)
    return Cores(cores), core_of_rule.astype(np.int64, copy=False)


def with_missing_cores(rules: RuleTable, cores: Cores) -> RuleTable:
    """`rules`, followed by each of the `cores` that has two sides and is not among them."""
    missing = cores.rules.take(cores.is_rule & (rules.places_of(cores.rules) < 0))
    return rules.with_rules(missing) if len(missing) else rules


def _core_sides(
    rules: RuleTable, engine: NativeEngine, backing: Backing | None
) -> tuple[_CoreSides, Indices]:
    """The distinct cores of one batch of rules, and each rule's place among them."""
    if backing is None:
        return _distinct(_CoreSides(*engine.cores(rules), rules.is_negated), np.arange(len(rules)))
    antecedents, antecedent_of_rule = np.unique(rules.antecedent, return_inverse=True)
    left, right = backing.core_conditions(antecedents), backing.core_conclusions(rules)
    if engine.theory.pairings:
        is_linked = engine.linked(rules) >= 0
        right = right.where(~is_linked[right.owners])
    return _distinct(_CoreSides(left, right, rules.is_negated), antecedent_of_rule)


def _merged(parts: list[tuple[_CoreSides, Indices]]) -> tuple[_CoreSides, Indices]:
    """The cores of several batches without repeats, and the place among them of each rule of each batch."""
    stacked = _CoreSides(
        Ragged.stacked([sides.left for sides, _ in parts]),
        Ragged.stacked([sides.right for sides, _ in parts]),
        np.concatenate([sides.negated for sides, _ in parts]),
    )
    distinct, new_places = _distinct(stacked, np.arange(len(stacked.negated)))
    places, start = [], 0
    for sides, core_of_rule in parts:
        places.append(new_places[start + core_of_rule])
        start += len(sides.negated)
    return distinct, np.concatenate(places)


def _distinct(sides: _CoreSides, left_of_core: Indices) -> tuple[_CoreSides, Indices]:
    """Each core once, in sort order, and the place among those of each core given.

    Cores may share a left side: `left_of_core` says which row of `sides.left` each one has.
    """
    _, (left_ids,) = ItemSets.intern(sides.left)
    right_sets, (right_ids,) = ItemSets.intern(sides.right)
    keys = (left_ids[left_of_core].astype(np.int64) * len(right_sets) + right_ids) * 2 + sides.negated
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    distinct = _CoreSides(sides.left.take(left_of_core[first]), sides.right.take(first), sides.negated[first])
    return distinct, places
