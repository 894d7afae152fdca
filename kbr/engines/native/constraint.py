"""Which item sets can still give a rule that survives pruning, so that the miner can skip the rest.

The constraint is given some *laws* P → z that are sure to prune: z is redundant in any set that holds P and
z. Write D(U) for the items of the set U that some law gives from other items of U.

A rule X → Y over the items U survives only if Y has no item of D(U), and D(X) is empty. So X must contain
D(U). D only grows with its set, so the best choice of X is D(U) itself. Hence U has a surviving rule only
if D(D(U)) is empty. With `[a] -> [b]` and `[b] -> [c]`, the set {a, b, c} has D = {b, c}, and D of that is
{c}, so no rule over these three items survives.

A safeguard may spare a rule that is a surviving rule, or a law, with up to two more conditions.

A set is *promising* if it passes these tests. They are anti-monotone, as support is: no superset of a set
that fails is promising.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged, row_of
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import popcount
from kbr.runtime.kernels import helper, kernel, on_views

_MOST_ITEMS = 62  # This many fit in a mask. The subsets of a longer set would fit in no memory.
_SPARE_CONDITIONS = 2


class Probe(NamedTuple):
    """What one thread needs to ask `is_promising`: the laws, and scratch arrays for the set under test.

    A subset of the set under test is a *mask*, with bit `n` for its n-th item. The target has the next bit.
    """

    premises: Ragged  # for each law, its P
    laws_giving: Ragged  # for each item, the laws whose z it is
    sparing: bool  # whether safeguards may spare a rule
    target: int  # the one consequent that is mined for, or -1
    members: Ids  # the set under test
    bit_of: Counts  # for each item, its bit in the set under test, or 0
    law_masks: Counts  # for each law within the set under test, the mask of P and z
    conclusion_masks: Counts  # for each of those laws, the mask of z


class KnowledgeConstraint:
    """The laws P → z that are sure to prune, as a test that the miner applies to item sets.

    `sparing` says that safeguards are on, so that a rule may survive with up to two more conditions.
    """

    def __init__(self, premises: Ragged, conclusions: Ids, item_count: int, sparing: bool) -> None:
        self._premises, self._sparing = premises, sparing
        self._laws_giving = Ragged.singles(conclusions).transposed(item_count)
        self._is_unconditional = np.zeros(item_count, np.bool_)  # whether a law gives the item from nothing
        self._is_unconditional[conclusions[premises.lengths == 0]] = True

    def probe(self, target: int) -> Probe:
        """A `Probe` for one thread. `target` is the one consequent that is mined for, or -1."""
        return Probe(
            self._premises,
            self._laws_giving,
            self._sparing,
            target,
            members=np.empty(_MOST_ITEMS, np.int32),
            bit_of=np.zeros(self._laws_giving.size, np.int64),
            law_masks=np.empty(self._premises.size, np.int64),
            conclusion_masks=np.empty(self._premises.size, np.int64),
        )

    def are_promising(self, sets: Ragged, target: int) -> Flags:
        """Whether a rule over each set, or over a larger one, could survive pruning."""
        flags = np.empty(sets.size, np.bool_)
        _find_promising.sized(_steps_to_test(sets))(self.probe(target), sets, flags)
        return flags

    def dead_ends(self, sets: ItemSets) -> tuple[Flags, Flags]:
        """What no surviving rule can have, as two arrays of flags.

        The first flags the sets that cannot be X. The second flags each entry of `sets.members` whose item
        cannot be in Y, if its set is X ∪ Y.
        """
        members, owners = sets.members, sets.members.owners
        can_be_antecedent, derived_masks = np.empty(len(sets), np.bool_), np.empty(len(sets), np.int64)
        _test_sides.sized(_steps_to_test(members))(self.probe(-1), members, can_be_antecedent, derived_masks)
        if self._sparing:  # Any item that a law gives from others may be the conclusion of a spared rule.
            has_too_many_conditions = sets.lengths[owners] - 1 > _SPARE_CONDITIONS
            is_no_conclusion = self._is_unconditional[members.values] & has_too_many_conditions
        else:
            position_in_set = np.arange(len(owners)) - members.offsets[owners]
            is_no_conclusion = (derived_masks[owners] >> position_in_set) & 1 == 1
        return ~can_be_antecedent, is_no_conclusion


def _steps_to_test(sets: Ragged) -> float:
    return 2 * float((sets.lengths**2).sum())


@on_views
@kernel
def _find_promising(probe: Probe, sets: Ragged, flags: Flags) -> None:
    """Flag each of `sets` that `is_promising`."""
    for row in range(len(flags)):
        flags[row] = is_promising(probe, row_of(sets, row))


@on_views
@kernel
def _test_sides(probe: Probe, sets: Ragged, can_be_antecedent: Flags, derived_masks: Counts) -> None:
    """For each set U, find whether it can be the X of a surviving rule, and the mask of D(U)."""
    for row in range(len(derived_masks)):
        items = row_of(sets, row)[: _MOST_ITEMS - 1]
        law_count = _list_laws_within(probe, items)
        can_be_antecedent[row] = _has_surviving_rule(probe, law_count, len(items), 0, False)
        derived_masks[row] = _derived(probe, law_count, -1)  # The mask -1 has every bit.


@helper
def is_promising(probe: Probe, items: Ids) -> bool:
    """Whether a rule over `items` and the target, or over any larger set, could survive."""
    if len(items) >= _MOST_ITEMS:
        return True
    law_count = _list_laws_within(probe, items)
    has_target = probe.target >= 0
    target_mask = 1 << len(items) if has_target else 0
    if probe.sparing:  # The rule may be one of the laws, with more conditions.
        whole_mask = ((1 << len(items)) - 1) | target_mask
        for law in range(law_count):
            more_conditions = popcount(np.uint64(whole_mask & ~probe.law_masks[law]))
            has_wanted_conclusion = not has_target or probe.conclusion_masks[law] == target_mask
            if has_wanted_conclusion and more_conditions <= _SPARE_CONDITIONS:
                return True
    return _has_surviving_rule(probe, law_count, len(items), target_mask, not has_target)


@helper
def _list_laws_within(probe: Probe, items: Ids) -> int:
    """Make `items` and the target the set under test, and note the masks of the laws within it in `probe`.

    Returns the number of those laws.
    """
    members, bit_of = probe.members, probe.bit_of
    for position in range(len(items)):
        members[position] = items[position]
    members[len(items)] = probe.target
    size = len(items) + 1 if probe.target >= 0 else len(items)
    for position in range(size):
        bit_of[members[position]] = 1 << position

    law_count = 0
    for position in range(size):
        for law in row_of(probe.laws_giving, members[position]):
            mask, is_within = 1 << position, True
            for premise in row_of(probe.premises, law):
                mask |= bit_of[premise]
                is_within &= bit_of[premise] != 0
            if is_within:
                probe.law_masks[law_count] = mask
                probe.conclusion_masks[law_count] = 1 << position
                law_count += 1

    for position in range(size):
        bit_of[members[position]] = 0
    return law_count


@helper
def _has_surviving_rule(probe: Probe, law_count: int, size: int, target_mask: int, is_union: bool) -> bool:
    """Whether the `size` items under test give a rule that survives, without up to two of them if `sparing`.

    With `is_union` they are X ∪ Y, and may be split in any way. Otherwise they are X, and Y is the target,
    if there is one.
    """
    every_item = (1 << size) - 1
    lowest_dropped = 0 if probe.sparing else size  # To drop the position `size` is to drop nothing.
    for first in range(size, lowest_dropped - 1, -1):
        for second in range(first, lowest_dropped - 1, -1):
            kept = every_item & ~(1 << first) & ~(1 << second)
            antecedent = _derived(probe, law_count, kept) if is_union else kept
            if _derived(probe, law_count, antecedent) != 0:
                continue
            target_follows = _derived(probe, law_count, kept | target_mask) & target_mask != 0
            if not target_follows:
                return True
    return False


@helper
def _derived(probe: Probe, law_count: int, subset: int) -> int:
    """The mask of D(subset): the conclusions of the laws that lie wholly within the mask `subset`."""
    derived = 0
    for law in range(law_count):
        if probe.law_masks[law] & ~subset == 0:
            derived |= probe.conclusion_masks[law]
    return derived
