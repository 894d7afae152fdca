"""Kernels for what a closure says about a rule X → Y: contradictions, surprises, and the rule's core.

Two values are *rivals* if no row can hold both, as with two values of a column that has one value in a row.
The arrays of stamps work as those of `Workspace` do: an element counts only if it equals the clock.
"""

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.engines.native.closure import NOTHING, Workspace, close, follows_from_rest, holds, new_workspace
from kbr.engines.native.program import Program
from kbr.knowledge.rivals import Rivalry
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import doubled, helper, kernel, on_views

_EARLIEST_END, _LATEST_START = range(2)  # what is kept of the values of one column in a closure
_FIRST_VALUE, _LAST_VALUE = range(2)  # what is kept of the values of one attribute in a closure


@on_views
@kernel
def find_denials(
    program: Program, rivalry: Rivalry, members: Ragged, union: Ids, consequent: Ids, asked: Flags
) -> tuple[Counts, Ids]:
    """For each rule `asked`, the contradictions in cl(X ∪ Y), and the items of Y that lead to one.

    In `program`, a negated implication must need both of its sides, so that each denial is a contradiction.

    Returns the offsets and the values of a `Ragged`. A rule's row starts with those items of Y. If there are
    any, it goes on with each denial, and with `atom_count + a` for each atom `a` that meets a rival.
    """
    work = viewed(new_workspace(program))
    rival_stamps = np.zeros(len(work.queue), np.int64)
    involved_stamps = np.zeros(len(work.queue), np.int64)
    column_bounds = np.empty((len(rivalry.column), 2), np.int32)
    offsets, found = np.zeros(len(asked) + 1, np.int64), np.empty(16, np.int32)
    no_items = union[:0]
    closed_set, size, count = -1, 0, 0
    for rule in range(len(asked)):
        if asked[rule]:
            if union[rule] != closed_set:  # Neighbouring rules often share X ∪ Y.
                closed_set = union[rule]
                size = close(program, work, row_of(members, closed_set), NOTHING, no_items, NOTHING)
                _stamp_rivals(rivalry, work.queue[:size], work.clock[0], column_bounds, rival_stamps)
                _stamp_involved(program, work, work.queue[:size], rival_stamps, involved_stamps)
            while count + 2 * size > len(found):
                found = doubled(found)
            for item in row_of(members, consequent[rule]):
                if involved_stamps[item] == work.clock[0]:
                    found[count] = item
                    count += 1
            if count > offsets[rule]:
                count = _list_contradictions(program, work, size, rival_stamps, found, count)
        offsets[rule + 1] = count
    return offsets, found[:count]


@helper
def _list_contradictions(
    program: Program, work: Workspace, size: int, rival_stamps: Counts, found: Ids, count: int
) -> int:
    """Append the contradictions of a closure of `size` facts to `found[:count]`. Returns the new count."""
    for fact in work.queue[:size]:
        if fact >= program.first_denial:
            found[count] = fact
            count += 1
        elif rival_stamps[fact] == work.clock[0]:
            found[count] = program.atom_count + fact
            count += 1
    return count


@helper
def _stamp_rivals(rivalry: Rivalry, facts: Ids, now: int, bounds: Ids, rival_stamps: Counts) -> None:
    """Stamp the atoms among `facts` that have a rival among them.

    Each value spans some places in the order of its column. It has a rival if another value ends before it
    starts, or starts after it ends. So it is enough to know each column's earliest end and latest start,
    which are kept in `bounds`.
    """
    column_of, starts, ends = rivalry.column, rivalry.first, rivalry.last
    for fact in facts:  # Any one value of a column replaces the bounds from an earlier closure.
        if fact < len(column_of) and column_of[fact] >= 0:
            bounds[column_of[fact], _EARLIEST_END] = ends[fact]
            bounds[column_of[fact], _LATEST_START] = starts[fact]
    for fact in facts:
        if fact < len(column_of) and column_of[fact] >= 0:
            column = column_of[fact]
            bounds[column, _EARLIEST_END] = min(bounds[column, _EARLIEST_END], ends[fact])
            bounds[column, _LATEST_START] = max(bounds[column, _LATEST_START], starts[fact])
    for fact in facts:
        if fact < len(column_of) and column_of[fact] >= 0:
            column = column_of[fact]
            if bounds[column, _EARLIEST_END] < starts[fact] or ends[fact] < bounds[column, _LATEST_START]:
                rival_stamps[fact] = now


@helper
def _stamp_involved(
    program: Program, work: Workspace, facts: Ids, rival_stamps: Counts, involved_stamps: Counts
) -> None:
    """Stamp the `facts` of a closure that are *involved*: they are contradictions, or they lead to one."""
    now, has_grown = work.clock[0], True
    while has_grown:
        has_grown = False
        for fact in facts[::-1]:
            if involved_stamps[fact] == now:
                continue
            is_contradiction = fact >= program.first_denial or rival_stamps[fact] == now
            if is_contradiction or _leads_to_stamped(program, work, fact, involved_stamps):
                involved_stamps[fact] = now
                has_grown = True


@helper
def _leads_to_stamped(program: Program, work: Workspace, fact: int, stamps: Counts) -> bool:
    """Whether a fact leads directly to a stamped one: its wildcard, or what an implication gave from it."""
    now = work.clock[0]
    wildcard = program.wildcard_of[fact % program.atom_count]  # A determined attribute has a wildcard too.
    if wildcard >= 0 and stamps[wildcard] == now:
        return True
    for implication in row_of(program.needed_by, fact):
        has_fired = work.missing_counts[implication] == 0
        if has_fired:
            for given in row_of(program.rights, implication):
                if stamps[given] == now:
                    return True
    return False


@on_views
@kernel
def find_expected(
    program: Program, attribute_of: Ids, members: Ragged, antecedent: Ids, consequent: Ids, negated: Flags
) -> Ids:
    """For each rule, an item that the knowledge expects from X and that Y goes against, or NOTHING.

    For X → Y, that is an item of cl(X) that gives an attribute of Y another value. `attribute_of` has -1 for
    the items of attributes that may have several values. For X → not Y, it is the last item of Y, if all of
    Y is in cl(X).
    """
    work = viewed(new_workspace(program))
    expected = np.full(len(negated), NOTHING, np.int32)
    stamps = np.zeros(len(attribute_of), np.int64)
    values = np.empty((len(attribute_of), 2), np.int32)
    closed_set = -1
    for rule in range(len(negated)):
        if antecedent[rule] != closed_set:  # Neighbouring rules often share X.
            closed_set = antecedent[rule]
            conditions = row_of(members, closed_set)
            size = close(program, work, conditions, NOTHING, conditions, NOTHING)
            _note_values(work, size, attribute_of, stamps, values)
        for item in row_of(members, consequent[rule]):
            attribute = attribute_of[item]
            if negated[rule]:
                if not holds(work, item):
                    expected[rule] = NOTHING
                    break
                expected[rule] = item
            elif attribute >= 0 and stamps[attribute] == work.clock[0]:
                if values[attribute, _FIRST_VALUE] != item:
                    expected[rule] = values[attribute, _FIRST_VALUE]
                elif values[attribute, _LAST_VALUE] != item:
                    expected[rule] = values[attribute, _LAST_VALUE]
    return expected


@helper
def _note_values(work: Workspace, size: int, attribute_of: Ids, stamps: Counts, values: Ids) -> None:
    """Stamp each attribute that has a value in a closure of `size` facts, and note its first and last value.

    Two values are enough, because one of them differs from any given item.
    """
    for fact in work.queue[:size]:
        if fact < len(attribute_of) and attribute_of[fact] >= 0:
            attribute = attribute_of[fact]
            if stamps[attribute] != work.clock[0]:
                stamps[attribute] = work.clock[0]
                values[attribute, _FIRST_VALUE] = fact
            values[attribute, _LAST_VALUE] = fact


@on_views
@kernel
def strike_redundant(program: Program, fixed: Ragged, candidates: Ragged) -> Flags:
    """Whether each entry of `candidates` stays, when the redundant items of each row are struck.

    The items of a row are tried from the last to the first. One is struck if it follows from those that are
    left, together with the same row of `fixed`.
    """
    work = viewed(new_workspace(program))
    stays = np.ones(len(candidates.values), np.bool_)
    items = np.empty(program.atom_count, np.int32)  # the fixed items of a row, and then its candidates
    for row in range(len(candidates.offsets) - 1):
        fixed_count = _append(items, 0, row_of(fixed, row))
        count = _append(items, fixed_count, row_of(candidates, row))
        for place in range(count - 1, fixed_count - 1, -1):
            if follows_from_rest(program, work, items[:count], items[place]):
                stays[candidates.offsets[row] + place - fixed_count] = False
                count -= 1
                items[place] = items[count]  # The last item, which has been tried, fills the gap.
    return stays


@helper
def _append(items: Ids, count: int, more: Ids) -> int:
    """Copy `more` behind the first `count` of `items`, and return their new number."""
    for position in range(len(more)):
        items[count + position] = more[position]
    return count + len(more)
