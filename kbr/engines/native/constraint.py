"""Which item sets can still give a rule that survives pruning, so that the miner can skip the rest.

Under `closure`, a split of U is kept when X takes in all of D(U) and D(X) is empty. D only grows with
its set, so the best X is D(U) itself, and U has a kept split only if D(D(U)) is empty. An exception is
such a rule with one more item in X. Both tests pass to subsets, so a set that fails has no promising
set above it either.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged, row_of
from kbr.engines.native.closure import Workspace, follows_from_rest, new_workspace
from kbr.engines.native.engine import NativeEngine
from kbr.engines.native.program import Program
from kbr.knowledge.theory import Implication, Theory
from kbr.options.pruning import Criterion
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.kernels import helper, kernel


class Scout(NamedTuple):
    """What one thread needs to ask `is_promising`."""

    program: Program
    work: Workspace
    exceptions: bool
    target: int  # the one consequent, or -1
    struck: Ids  # room for a set
    derived: Ids  # and for another


class KnowledgeConstraint:
    def __init__(self, theory: Theory, criterion: Criterion, exceptions: bool) -> None:
        if criterion == "definition4":
            # It follows no chains, and takes no left side that is partly in X and partly in Y.
            theory = theory.keeping(_unchained(theory))
        self.engine = NativeEngine(theory)
        self._exceptions = exceptions

    def scout(self, target: int) -> Scout:
        program = self.engine.program
        rooms = np.empty((2, program.marks + 1), np.int32)
        return Scout(program, new_workspace(program), self._exceptions, target, rooms[0], rooms[1])

    def of(self, sets: Ragged, target: int) -> Flags:
        """`is_promising` for each set."""
        steps = self.engine.program.closure_steps(float((sets.lengths**2).sum()))
        return _survey.sized(steps)(self.scout(target), sets)

    def dead_ends(self, sets: ItemSets) -> tuple[Flags, Flags]:
        """The sets that are no use as an antecedent, and the entries that are no use as part of a consequent.

        `sets` must hold every subset of its sets.
        """
        table = self.engine.derivables(sets)
        table.learn(np.ones(len(sets), np.bool_))
        if not self._exceptions:
            return table.reducible, table.derivable
        curable = sets.members.any(~table.reducible[sets.subsets])
        incurable = _derivable_after_any_strike.sized(4 * len(sets.subsets))
        return table.reducible & ~curable, incurable(sets.members, sets.subsets, table.derivable)


def _unchained(theory: Theory) -> list[Implication]:
    """The implications on which Definition 4 agrees with `closure`.

    They have no wildcard, and at most one condition, which nothing gives.
    """
    wildcard_of = theory.wildcard_of
    given = {atom for implication in theory.implications for atom in implication.right}
    return [
        implication
        for implication in theory.implications
        if len(implication.left) <= 1
        and given.isdisjoint(implication.left)
        and all(wildcard_of[atom] != atom for atom in implication.left + implication.right)
    ]


@helper
def is_promising(scout: Scout, items: Ids) -> bool:
    """Whether a rule over `items` and the target, or over any larger set, could survive."""
    for strike in range(len(items), -1 if scout.exceptions else len(items) - 1, -1):  # first, strike nothing
        count = 0
        for position in range(len(items)):
            scout.struck[count] = items[position]
            count += position != strike
        if _has_kept_split(scout, count):
            return True
    return False


@helper
def _has_kept_split(scout: Scout, count: int) -> bool:
    antecedent = scout.struck[:count]
    if scout.target >= 0:
        scout.struck[count] = scout.target
        if follows_from_rest(scout.program, scout.work, scout.struck[: count + 1], scout.target):
            return False
    else:
        antecedent = scout.derived[: _derive(scout, antecedent, scout.derived)]
    return _derive(scout, antecedent, scout.derived[:0]) == 0


@helper
def _derive(scout: Scout, items: Ids, derived: Ids) -> int:
    """Put D(items) into `derived` and return its size, or stop at the first item that does not fit."""
    count = 0
    for item in items:
        if follows_from_rest(scout.program, scout.work, items, item):
            if count == len(derived):
                return count + 1
            derived[count] = item
            count += 1
    return count


@kernel
def _survey(scout: Scout, sets: Ragged) -> Flags:
    promising = np.empty(len(sets.offsets) - 1, np.bool_)
    for row in range(len(promising)):
        promising[row] = is_promising(scout, row_of(sets, row))
    return promising


@kernel
def _derivable_after_any_strike(members: Ragged, subsets: Ids, derivable: Flags) -> Flags:
    still = derivable.copy()
    for itemset in range(len(members.offsets) - 1):
        start, stop = members.offsets[itemset], members.offsets[itemset + 1]
        for entry in range(start, stop):
            for strike in range(start, stop):
                if still[entry] and strike != entry:
                    still[entry] = derivable[
                        members.offsets[subsets[strike]] + entry - start - (strike < entry)
                    ]
    return still
