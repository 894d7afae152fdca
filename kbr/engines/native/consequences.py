"""What the closure of X says about Y: surprises, denials, and the core of a rule."""

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.engines.native.closure import NOTHING, Workspace, close, follows_from_rest, holds, new_workspace
from kbr.engines.native.program import Program
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import doubled, helper, kernel


@helper
def _includes(items: Ids, wanted: Ids) -> bool:
    shared = 0
    for item in items:
        for other in wanted:
            shared += item == other
    return shared == len(wanted)


@kernel
def find_denials(
    program: Program, denied: Ragged, members: Ragged, antecedent: Ids, consequent: Ids, asked: Flags
) -> tuple[Counts, Ids]:
    """For each rule `asked`, the implications A → not B with A in cl(X) and B in Y. `denied` has each B."""
    work = new_workspace(program)
    offsets, found = np.zeros(len(asked) + 1, np.int64), np.empty(16, np.int32)
    closed, held, count = -1, 0, 0
    for rule in range(len(asked)):
        if asked[rule]:
            if antecedent[rule] != closed:
                closed = antecedent[rule]
                held = close(
                    program, work, row_of(members, closed), NOTHING, row_of(members, closed), NOTHING
                )
            for fact in work.queue[:held]:
                implication = fact - program.denials
                if implication >= 0 and _includes(
                    row_of(members, consequent[rule]), row_of(denied, implication)
                ):
                    if count == len(found):
                        found = doubled(found)
                    found[count] = implication
                    count += 1
        offsets[rule + 1] = count
    return offsets, found[:count]


@kernel
def find_expected(
    program: Program, attribute_of: Ids, members: Ragged, antecedent: Ids, consequent: Ids, negated: Flags
) -> Ids:
    """For each rule, an item of cl(X) that goes against Y, or -1.

    That is another value of a single-valued attribute of Y or, for X → not Y, Y itself.
    """
    work = new_workspace(program)
    expected = np.full(len(negated), -1, np.int32)
    stamps = np.zeros(len(attribute_of), np.int64)
    values = np.empty((len(attribute_of), 2), np.int32)  # of two values, one differs from any item of Y
    closed = -1
    for rule in range(len(negated)):
        if antecedent[rule] != closed:
            closed = antecedent[rule]
            held = close(program, work, row_of(members, closed), NOTHING, row_of(members, closed), NOTHING)
            for fact in work.queue[:held]:
                if fact < program.marks and attribute_of[fact] >= 0:
                    attribute = attribute_of[fact]
                    if stamps[attribute] != work.clock[0]:
                        stamps[attribute], values[attribute, 0] = work.clock[0], fact
                    values[attribute, 1] = fact
        for item in row_of(members, consequent[rule]):
            attribute = attribute_of[item]
            if negated[rule]:
                expected[rule] = item if holds(work, item) else -1
                if expected[rule] < 0:
                    break
            elif attribute >= 0 and stamps[attribute] == work.clock[0]:
                rival = values[attribute, 0] if values[attribute, 0] != item else values[attribute, 1]
                if rival != item:
                    expected[rule] = rival
    return expected


@kernel
def strike_redundant(program: Program, fixed: Ragged, struck: Ragged) -> Flags:
    """Which entries of `struck` stay. Last first, each goes that follows from the rest of both rows."""
    work = new_workspace(program)
    stays = np.ones(len(struck.values), np.bool_)
    items = np.empty(program.marks, np.int32)
    for row in range(len(struck.offsets) - 1):
        base = _append(items, 0, row_of(fixed, row))
        count = _append(items, base, row_of(struck, row))
        for place in range(count - 1, base - 1, -1):
            if _strike(program, work, items[:count], place):
                stays[struck.offsets[row] + place - base] = False
                count -= 1
    return stays


@helper
def _append(items: Ids, count: int, more: Ids) -> int:
    for position in range(len(more)):
        items[count + position] = more[position]
    return count + len(more)


@helper
def _strike(program: Program, work: Workspace, items: Ids, place: int) -> bool:
    """If the item at `place` follows from the rest, put the last item there."""
    if not follows_from_rest(program, work, items, items[place]):
        return False
    items[place] = items[len(items) - 1]
    return True
