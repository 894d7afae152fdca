"""Which item sets can still give a rule that survives pruning, so that the miner can skip the rest.

It is told some *steps* P → z that are sure to prune, and B(U) is the items that they give within U.
A split of U is kept only if X takes in all of B(U) and B(X) is empty. B only grows with its set, so
the best X is B(U) itself, and U has a kept split only if B(B(U)) is empty. A rule that a safeguard
spares is such a rule, or a step, with a few more conditions. These tests pass to subsets, so a set
that fails has no promising set above it either.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged, row_of
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import popcount
from kbr.runtime.kernels import helper, kernel

_MOST_ITEMS = 62  # in a mask. The subsets of a longer set would fit in no memory.


class Probe(NamedTuple):
    """What one thread needs to ask `is_promising`.

    The *set in hand* is the item set that is being tested, and a part of it is a mask of bits.
    """

    premises: Ragged  # of each step
    concluding: Ragged  # for each item, its steps
    sparing: bool  # whether a rule may survive with two more conditions
    target: int  # the one consequent, or -1
    bit_of: Counts  # for each item, its bit in the set in hand, or 0
    spans: Counts  # for each step within that set, all its items
    gives: Counts  # and its conclusion


class KnowledgeConstraint:
    """The steps P → z that are sure to prune, as a test that the miner applies to item sets.

    `sparing` says that safeguards are on, so that a rule may survive with up to two more conditions.
    """

    def __init__(self, premises: Ragged, conclusions: Ids, item_count: int, sparing: bool) -> None:
        self._premises, self._sparing = premises, sparing
        self._concluding = Ragged.singles(conclusions).transposed(item_count)
        self._is_constant = np.zeros(item_count, np.bool_)
        self._is_constant[conclusions[premises.lengths == 0]] = True

    def probe(self, target: int) -> Probe:
        """A `Probe` for one thread. `target` is the one consequent that is mined for, or -1."""
        bits = np.zeros(self._concluding.size, np.int64)
        spans, gives = np.empty((2, self._premises.size), int)
        return Probe(self._premises, self._concluding, self._sparing, target, bits, spans, gives)

    def of(self, sets: Ragged, target: int) -> Flags:
        """Whether a rule over each set, or over a larger one, could survive pruning."""
        return self._survey(sets, target)[0]

    def dead_ends(self, sets: ItemSets) -> tuple[Flags, Flags]:
        """The sets of no use as an antecedent, and the entries of no use in a consequent."""
        members, owners = sets.members, sets.members.owners
        _, is_antecedent, given = self._survey(members, -1)
        if self._sparing:  # any other conclusion may be that of an exception
            return ~is_antecedent, self._is_constant[members.values] & (sets.lengths[owners] > 3)
        position_in_set = np.arange(len(owners)) - members.offsets[owners]
        is_given = (given[owners] >> position_in_set) & 1 > 0
        return ~is_antecedent, is_given

    def _survey(self, sets: Ragged, target: int) -> tuple[Flags, Flags, Counts]:
        """For each set: whether it is promising, whether it can be an antecedent, and the mask of its B."""
        found = np.empty(sets.size, np.bool_), np.empty(sets.size, np.bool_), np.empty(sets.size, np.int64)
        _survey.sized(4 * float((sets.lengths**2).sum()))(self.probe(target), sets, *found)
        return found


@helper
def is_promising(probe: Probe, items: Ids) -> bool:
    """Whether a rule over `items` and the target, or over any larger set, could survive."""
    if len(items) >= _MOST_ITEMS:
        return True
    steps = _take_in_hand(probe, items)
    target = (1 << len(items)) if probe.target >= 0 else 0
    whole = (1 << len(items)) - 1 | target
    for step in range(steps if probe.sparing else 0):
        if target in (0, probe.gives[step]) and popcount(np.uint64(whole & ~probe.spans[step])) <= 2:
            return True
    return _survives(probe, steps, len(items), target, target == 0)


@helper
def _take_in_hand(probe: Probe, items: Ids) -> int:
    """List the steps that lie within `items` and the target, and return their number."""
    size, steps = len(items) + (probe.target >= 0), 0
    for position in range(size):
        probe.bit_of[items[position] if position < len(items) else probe.target] = 1 << position
    for position in range(size):
        for step in row_of(probe.concluding, items[position] if position < len(items) else probe.target):
            span, is_within = 1 << position, True
            for premise in row_of(probe.premises, step):
                span |= probe.bit_of[premise]
                is_within = is_within and probe.bit_of[premise] != 0
            if is_within:
                probe.spans[steps], probe.gives[steps] = span, 1 << position
                steps += 1
    for position in range(size):
        probe.bit_of[items[position] if position < len(items) else probe.target] = 0
    return steps


@helper
def _survives(probe: Probe, steps: int, size: int, target: int, is_split: bool) -> bool:
    """Whether the set in hand gives a rule that is kept, after up to two items are dropped if `sparing`.

    With `is_split` the set is split into both sides of a rule. Otherwise it is the antecedent, and `target`
    is the bit of the consequent, if there is one.
    """
    last = -1 if probe.sparing else size - 1
    for first in range(size, last, -1):  # at `size`, nothing is struck
        for second in range(first, last, -1):
            rest = ((1 << size) - 1) & ~(1 << first) & ~(1 << second)
            antecedent = _given(probe, steps, rest) if is_split else rest
            if _given(probe, steps, antecedent) == 0 and _given(probe, steps, rest | target) & target == 0:
                return True
    return False


@helper
def _given(probe: Probe, steps: int, part: int) -> int:
    """The mask of the items that the steps within `part` of the set in hand give. That is B(part)."""
    given = 0
    for step in range(steps):
        if probe.spans[step] & ~part == 0:
            given |= probe.gives[step]
    return given


@kernel
def _survey(probe: Probe, sets: Ragged, promising: Flags, is_antecedent: Flags, given: Counts) -> None:
    """Fill in, for each set, whether it is promising, whether it can be an antecedent, and its mask B."""
    for row in range(len(promising)):
        items = row_of(sets, row)
        promising[row] = is_promising(probe, items)
        steps = _take_in_hand(probe, items[: _MOST_ITEMS - 1])
        is_antecedent[row] = _survives(probe, steps, min(len(items), _MOST_ITEMS - 1), 0, False)
        given[row] = _given(probe, steps, -1)
