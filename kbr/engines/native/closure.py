"""The closure of an item set, by the algorithm LinClosure (Beeri and Bernstein, 1979).

Each implication counts the facts that it still lacks, and fires when that count reaches zero. So a closure
takes time linear in what it reaches. Start at `close`. `program.py` says what a fact is.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.engines.native.program import Program
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import allocating_helper, doubled, helper, kernel, on_views

NOTHING = -1  # It stands for no fact or no implication. As a goal it is never met.


class Workspace(NamedTuple):
    """The arrays in which one thread computes one closure after another.

    Each closure has a number, and stamps with it the elements that it writes. An element with an older stamp
    counts as empty, so nothing needs clearing between two closures.
    """

    clock: Counts  # one element: the number of the latest closure
    fact_stamps: Counts  # for each fact, the last closure that held it
    count_stamps: Counts  # for each implication, the last closure that set its count
    missing_counts: Ids  # for each implication, how many facts of its left side the closure lacks
    queue: Ids  # the facts of the closure, in the order in which they were added
    causes: Ids  # for each fact, the implication that gave it, or NOTHING
    sources: Ids  # for a wildcard, the value or the determined attribute that brought it, or NOTHING


@allocating_helper
def new_workspace(program: Program) -> Workspace:
    """A workspace that is large enough for any closure under `program`."""
    facts, implications = len(program.needed_by.offsets), len(program.lefts.offsets)
    return Workspace(
        clock=np.zeros(1, np.int64),
        fact_stamps=np.zeros(facts, np.int64),
        count_stamps=np.zeros(implications, np.int64),
        missing_counts=np.empty(implications, np.int32),
        queue=np.empty(facts, np.int32),
        causes=np.empty(facts, np.int32),
        sources=np.empty(facts, np.int32),
    )


@helper
def holds(work: Workspace, fact: int) -> bool:
    """Whether a fact is in the latest closure."""
    return fact >= 0 and work.fact_stamps[fact] == work.clock[0]


@helper
def close(program: Program, work: Workspace, start: Ids, left_out: int, under_test: Ids, goal: int) -> int:
    """Compute the closure of `start` without the item `left_out`, and stop early once it holds `goal`.

    An attribute that becomes determined brings those of its values that are in `under_test`. The facts are
    left in `work.queue`, and their number is returned.
    """
    work.clock[0] += 1
    size = 0
    for item in start:
        if item != left_out:
            size = _add(work, size, item, NOTHING, NOTHING)
    for implication in program.unconditional:
        size = _fire(program, work, size, implication)

    processed = 0
    while processed < size and not holds(work, goal):
        fact = work.queue[processed]
        processed += 1
        if fact < program.atom_count:
            if program.wildcard_of[fact] >= 0:  # A value satisfies the wildcard of its attribute.
                size = _add(work, size, program.wildcard_of[fact], NOTHING, fact)
            size = _count_down(program, work, size, fact)
        elif fact < program.first_denial:
            size = _add_determined(program, work, size, fact, under_test)
    return size


@helper
def _count_down(program: Program, work: Workspace, size: int, atom: int) -> int:
    """Lower the count of each implication that needs a new atom, and fire those that then lack nothing.

    Like the next three functions, it takes the size of the closure and returns the new size.
    """
    lefts, needed_by = program.lefts, program.needed_by
    for entry in range(needed_by.offsets[atom], needed_by.offsets[atom + 1]):
        implication = needed_by.values[entry]
        if work.count_stamps[implication] != work.clock[0]:  # The count is left from an earlier closure.
            work.count_stamps[implication] = work.clock[0]
            work.missing_counts[implication] = lefts.offsets[implication + 1] - lefts.offsets[implication]
        work.missing_counts[implication] -= 1
        if work.missing_counts[implication] == 0:
            size = _fire(program, work, size, implication)
    return size


@helper
def _add_determined(program: Program, work: Workspace, size: int, fact: int, under_test: Ids) -> int:
    """Given the `fact` that an attribute is determined, add its wildcard and its values in `under_test`."""
    wildcard = fact - program.atom_count
    size = _add(work, size, wildcard, NOTHING, fact)
    for item in under_test:
        if program.wildcard_of[item] == wildcard:
            size = _add(work, size, item, work.causes[fact], NOTHING)
    return size


@helper
def _fire(program: Program, work: Workspace, size: int, implication: int) -> int:
    """Add the right side of an implication to the closure."""
    for entry in range(program.rights.offsets[implication], program.rights.offsets[implication + 1]):
        size = _add(work, size, program.rights.values[entry], implication, NOTHING)
    return size


@helper
def _add(work: Workspace, size: int, fact: int, cause: int, source: int) -> int:
    """Add a fact to the closure, unless it is there already."""
    if work.fact_stamps[fact] == work.clock[0]:
        return size
    work.fact_stamps[fact] = work.clock[0]
    work.queue[size] = fact
    work.causes[fact], work.sources[fact] = cause, source
    return size + 1


@helper
def follows_from_rest(program: Program, work: Workspace, items: Ids, item: int) -> bool:
    """Whether `item` is in the closure of the other `items`."""
    if not program.can_follow[item]:
        return False
    close(program, work, items, item, items, item)
    return holds(work, item)


@helper
def _trace_back(program: Program, work: Workspace, size: int, is_needed: Flags, fired: Ids) -> int:
    """List in `fired` the implications by which a closure of `size` facts reached the facts that are needed.

    The last to fire is listed first, and their number is returned. `is_needed` is cleared on the way.
    """
    lefts, count = program.lefts, 0
    for place in range(size - 1, -1, -1):
        fact = work.queue[place]
        if not is_needed[fact]:
            continue
        is_needed[fact] = False
        source, implication = work.sources[fact], work.causes[fact]
        if source != NOTHING:
            is_needed[source] = True
        elif implication != NOTHING:
            fired[count] = implication
            count += 1
            for entry in range(lefts.offsets[implication], lefts.offsets[implication + 1]):
                is_needed[lefts.values[entry]] = True
    return count


@on_views
@kernel
def find_derivable(
    program: Program, members: Ragged, itemsets: Ids, derivable: Flags, reducible: Flags
) -> None:
    """Find the items that follow from the rest of their set, in the rows `itemsets` of `members`.

    `derivable` gets a flag for each such entry of `members`, and `reducible` for each set that has one.
    """
    work = viewed(new_workspace(program))
    for itemset in itemsets:
        start = members.offsets[itemset]
        items = members.values[start : members.offsets[itemset + 1]]
        for position in range(len(items)):
            if follows_from_rest(program, work, items, items[position]):
                derivable[start + position] = True
                reducible[itemset] = True


@on_views
@kernel
def find_reasons(program: Program, members: Ragged, itemsets: Ids, goals: Ids) -> tuple[Counts, Ids]:
    """For each `i`, the implications that lead to `goals[i]` from the rest of the set `itemsets[i]`.

    Returns the offsets and the values of a `Ragged`. A row is empty if its goal does not follow.
    """
    work = viewed(new_workspace(program))
    is_needed, fired = np.zeros(len(work.queue), np.bool_), np.empty(len(work.queue), np.int32)
    offsets, reasons = np.zeros(len(goals) + 1, np.int64), np.empty(16, np.int32)
    for query in range(len(goals)):
        items, goal = row_of(members, itemsets[query]), goals[query]
        size = close(program, work, items, goal, items, goal)
        is_needed[goal] = holds(work, goal)
        count = _trace_back(program, work, size, is_needed, fired)
        offsets[query + 1] = offsets[query] + count
        while offsets[query + 1] > len(reasons):
            reasons = doubled(reasons)
        for step in range(count):
            reasons[offsets[query] + step] = fired[step]
    return offsets, reasons[: offsets[-1]]


@kernel
def close_one(program: Program, start: Ids, under_test: Ids, goals: Ids) -> tuple[Ids, Ids, Ids]:
    """Compute the whole closure of `start`.

    Returns its facts in the order in which they were added, `Workspace.causes`, and the implications that
    led to `goals`, with the last to fire first.
    """
    work = new_workspace(program)
    size = close(program, work, start, NOTHING, under_test, NOTHING)
    is_needed, fired = np.zeros(len(work.queue), np.bool_), np.empty(len(work.queue), np.int32)
    for goal in goals:
        is_needed[goal] = True
    count = _trace_back(program, work, size, is_needed, fired)
    return work.queue[:size], work.causes, fired[:count]
