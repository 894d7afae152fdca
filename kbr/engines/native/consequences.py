"""Kernels for what a closure says about a rule X → Y: denials, surprises, and the rule's core."""

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.engines.native.closure import NOTHING, Workspace, close, follows_from_rest, holds, new_workspace
from kbr.engines.native.program import Program
from kbr.knowledge.rivals import Rivalry
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import doubled, helper, kernel, on_views


@on_views
@kernel
def find_denials(
    program: Program, rivalry: Rivalry, members: Ragged, union: Ids, consequent: Ids, asked: Flags
) -> tuple[Counts, Ids]:
    """For each rule `asked`, the contradictions in cl(X ∪ Y), and the items of Y that lead to one.

    `program` makes each negated implication wait for both of its sides. A rule's row lists those items of Y
    and, if there are any, `marks + a` for each atom `a` that meets a rival, and the fact of each denial.
    """
    work = viewed(new_workspace(program))
    # A fact has one of these properties in the latest closure if its stamp equals the workspace's clock.
    has_rival = np.zeros(len(work.queue), np.int64)
    involved = np.zeros(len(work.queue), np.int64)
    column_bounds = np.empty((len(rivalry.column), 2), np.int32)
    offsets, found = np.zeros(len(asked) + 1, np.int64), np.empty(16, np.int32)
    closed, held, count = -1, 0, 0
    for rule in range(len(asked)):
        if asked[rule]:
            if union[rule] != closed:  # neighbouring rules often share X ∪ Y
                closed = union[rule]
                held = close(program, work, row_of(members, closed), NOTHING, union[:0], NOTHING)
                _stamp_rivals(rivalry, work.queue[:held], work.clock[0], column_bounds, has_rival)
                _stamp_involved(program, work, work.queue[:held], has_rival, involved)
            while count + 2 * held > len(found):
                found = doubled(found)
            for item in row_of(members, consequent[rule]):
                if involved[item] == work.clock[0]:
                    found[count] = item
                    count += 1
            if count > offsets[rule]:
                for fact in work.queue[:held]:
                    if fact >= program.denials or has_rival[fact] == work.clock[0]:
                        found[count] = fact if fact >= program.denials else program.marks + fact
                        count += 1
        offsets[rule + 1] = count
    return offsets, found[:count]


@helper
def _stamp_rivals(rivalry: Rivalry, facts: Ids, now: int, bounds: Ids, has_rival: Counts) -> None:
    """Stamp the atoms among `facts` that have a rival among them.

    An atom has one if some value of its column ends before it starts, or starts after it ends. So it is
    enough to know each column's earliest end and latest start, for which `bounds` is the room.
    """
    atom_count = len(rivalry.column)
    for fact in facts:
        if fact < atom_count and rivalry.column[fact] >= 0:
            bounds[rivalry.column[fact], 0] = rivalry.last[fact]
            bounds[rivalry.column[fact], 1] = rivalry.first[fact]
    for fact in facts:
        if fact < atom_count and rivalry.column[fact] >= 0:
            column = rivalry.column[fact]
            bounds[column, 0] = min(bounds[column, 0], rivalry.last[fact])
            bounds[column, 1] = max(bounds[column, 1], rivalry.first[fact])
    for fact in facts:
        if fact < atom_count and rivalry.column[fact] >= 0:
            column = rivalry.column[fact]
            if bounds[column, 0] < rivalry.first[fact] or rivalry.last[fact] < bounds[column, 1]:
                has_rival[fact] = now


@helper
def _stamp_involved(
    program: Program, work: Workspace, facts: Ids, has_rival: Counts, involved: Counts
) -> None:
    """Stamp the `facts` of a closure that lead to a contradiction, through the implications that fired."""
    now, grew = work.clock[0], True
    while grew:
        grew = False
        for fact in facts[::-1]:
            leads = fact >= program.denials or has_rival[fact] == now
            if not leads:  # a value leads wherever its wildcard does
                wildcard = program.wildcard_of[fact % program.marks]
                leads = wildcard >= 0 and involved[wildcard] == now
            for implication in row_of(program.watchers, fact):
                if work.lacking[implication] == 0:
                    for given in row_of(program.rights, implication):
                        leads = leads or involved[given] == now
            if leads and involved[fact] != now:
                involved[fact], grew = now, True


@on_views
@kernel
def find_expected(
    program: Program, attribute_of: Ids, members: Ragged, antecedent: Ids, consequent: Ids, negated: Flags
) -> Ids:
    """For each rule, an item of cl(X) that goes against Y, or -1.

    That is another value of a single-valued attribute of Y or, for X → not Y, Y itself.
    """
    work = viewed(new_workspace(program))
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
                other = values[attribute, 0] if values[attribute, 0] != item else values[attribute, 1]
                if other != item:
                    expected[rule] = other
    return expected


@on_views
@kernel
def strike_redundant(program: Program, fixed: Ragged, struck: Ragged) -> Flags:
    """Which entries of `struck` stay.

    In each row the items are tried last first, and one goes if it follows from those that are left and from
    the same row of `fixed`.
    """
    work = viewed(new_workspace(program))
    stays = np.ones(len(struck.values), np.bool_)
    items = np.empty(program.marks, np.int32)
    for row in range(len(struck.offsets) - 1):
        base = _append(items, 0, row_of(fixed, row))
        count = _append(items, base, row_of(struck, row))
        for place in range(count - 1, base - 1, -1):
            if follows_from_rest(program, work, items[:count], items[place]):
                stays[struck.offsets[row] + place - base] = False
                count -= 1
                items[place] = items[count]  # the last one fills the gap
    return stays


@helper
def _append(items: Ids, count: int, more: Ids) -> int:
    """Copy `more` behind the first `count` of `items`, and return their new number."""
    for position in range(len(more)):
        items[count + position] = more[position]
    return count + len(more)
