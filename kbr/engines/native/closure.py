"""The closure of an item set, by the algorithm LinClosure (Beeri and Bernstein, 1979).

Each implication counts the facts that it still lacks, and fires when that count reaches zero. So a closure
takes time linear in what it reaches. Everything else in the native engine is built on `close`. D(S) is the
set of those items of S that are in the closure of the others.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.engines.native.program import Program
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import allocating_helper, doubled, helper, kernel, on_views

NOTHING = -1  # no fact: as a goal it is never met, so the closure is completed


class Workspace(NamedTuple):
    """Room for one closure. An element is current if its stamp equals `clock[0]`, so nothing is cleared."""

    clock: Counts
    fact_stamps: Counts
    lack_stamps: Counts
    lacking: Ids  # for each implication, how many facts
    queue: Ids  # the facts held, in the order of their arrival
    causes: Ids  # for each fact, the implication that gave it, or -1
    sources: Ids  # for each fact, the fact that it came with, or -1


@allocating_helper
def new_workspace(program: Program) -> Workspace:
    """Room for the closures of one program, on one thread."""
    facts, implications = len(program.watchers.offsets), len(program.lefts.offsets)
    return Workspace(
        np.zeros(1, np.int64),
        np.zeros(facts, np.int64),
        np.zeros(implications, np.int64),
        np.empty(implications, np.int32),
        np.empty(facts, np.int32),
        np.empty(facts, np.int32),
        np.empty(facts, np.int32),
    )


@helper
def holds(work: Workspace, fact: int) -> bool:
    """Whether a fact is in the latest closure."""
    return fact >= 0 and work.fact_stamps[fact] == work.clock[0]


@helper
def close(program: Program, work: Workspace, start: Ids, left_out: int, under_test: Ids, goal: int) -> int:
    """Compute the closure of `start` without the item `left_out`, and stop early once it holds `goal`.

    A wildcard that is concluded brings those of its values that are in `under_test`. The facts are left in
    `work.queue`, and their number is returned.
    """
    work.clock[0] += 1
    held = 0
    for item in start:
        if item != left_out:
            held = _add(work, held, item, -1, -1)
    for implication in program.unconditional:
        held = _fire(program, work, held, implication)
    done = 0
    while done < held and not holds(work, goal):
        fact = work.queue[done]
        done += 1
        if fact < program.marks:  # a value meets the wildcard of its attribute
            if program.wildcard_of[fact] >= 0:
                held = _add(work, held, program.wildcard_of[fact], -1, fact)
        elif fact < program.denials:  # an attribute is determined
            held = _add(work, held, fact - program.marks, -1, fact)
            for item in under_test:
                if program.wildcard_of[item] == fact - program.marks:
                    held = _add(work, held, item, work.causes[fact], -1)
        for entry in range(program.watchers.offsets[fact], program.watchers.offsets[fact + 1]):
            implication = program.watchers.values[entry]
            if work.lack_stamps[implication] != work.clock[0]:  # this closure's first visit to it
                work.lack_stamps[implication] = work.clock[0]
                work.lacking[implication] = (
                    program.lefts.offsets[implication + 1] - program.lefts.offsets[implication]
                )
            work.lacking[implication] -= 1
            if work.lacking[implication] == 0:
                held = _fire(program, work, held, implication)
    return held


@helper
def _fire(program: Program, work: Workspace, held: int, implication: int) -> int:
    """Add what an implication gives to the `held` facts of the closure, and return their new number."""
    for entry in range(program.rights.offsets[implication], program.rights.offsets[implication + 1]):
        held = _add(work, held, program.rights.values[entry], implication, -1)
    return held


@helper
def _add(work: Workspace, held: int, fact: int, cause: int, source: int) -> int:
    """Add a fact to the `held` facts of the closure unless it is there, and return their new number."""
    if work.fact_stamps[fact] == work.clock[0]:
        return held
    work.fact_stamps[fact] = work.clock[0]
    work.queue[held], work.causes[fact], work.sources[fact] = fact, cause, source
    return held + 1


@helper
def follows_from_rest(program: Program, work: Workspace, items: Ids, item: int) -> bool:
    """Whether `item` is in the closure of the other `items`."""
    if not program.givable[item]:
        return False
    close(program, work, items, item, items, item)
    return holds(work, item)


@helper
def _trace(program: Program, work: Workspace, held: int, needed: Flags, fired: Ids) -> int:
    """Walk back from the `needed` facts of a closure, and list the implications behind them in `fired`.

    They are listed last first, and their number is returned. `needed` is cleared on the way.
    """
    count = 0
    for place in range(held - 1, -1, -1):
        fact = work.queue[place]
        if needed[fact]:
            needed[fact] = False
            implication = work.causes[fact]
            if work.sources[fact] >= 0:
                needed[work.sources[fact]] = True
            elif implication >= 0:
                fired[count] = implication
                count += 1
                for entry in range(
                    program.lefts.offsets[implication], program.lefts.offsets[implication + 1]
                ):
                    needed[program.lefts.values[entry]] = True
    return count


@on_views
@kernel
def find_derivable(
    program: Program, members: Ragged, itemsets: Ids, derivable: Flags, reducible: Flags
) -> None:
    """Flag each item of the `itemsets` that follows from the rest of its set, and each set that has one."""
    work = viewed(new_workspace(program))
    for itemset in itemsets:
        start = members.offsets[itemset]
        items = members.values[start : members.offsets[itemset + 1]]
        for position in range(len(items)):
            if follows_from_rest(program, work, items, items[position]):
                derivable[start + position] = reducible[itemset] = True


@on_views
@kernel
def find_reasons(program: Program, members: Ragged, itemsets: Ids, goals: Ids) -> tuple[Counts, Ids]:
    """For each set and goal, the implications that lead to the goal from the rest of the set."""
    work = viewed(new_workspace(program))
    needed, fired = np.zeros(len(work.queue), np.bool_), np.empty(len(work.queue), np.int32)
    offsets, reasons = np.zeros(len(goals) + 1, np.int64), np.empty(16, np.int32)
    for query in range(len(goals)):
        items = row_of(members, itemsets[query])
        held = close(program, work, items, goals[query], items, goals[query])
        needed[goals[query]] = holds(work, goals[query])
        count = _trace(program, work, held, needed, fired)
        offsets[query + 1] = offsets[query] + count
        while offsets[query + 1] > len(reasons):
            reasons = doubled(reasons)
        for step in range(count):
            reasons[offsets[query] + step] = fired[step]
    return offsets, reasons[: offsets[-1]]


@kernel
def close_one(program: Program, start: Ids, under_test: Ids, goals: Ids) -> tuple[Ids, Ids, Ids]:
    """A closure's facts in order, their causes, and the implications behind `goals`, last first."""
    work = new_workspace(program)
    held = close(program, work, start, NOTHING, under_test, NOTHING)
    needed, fired = np.zeros(len(work.queue), np.bool_), np.empty(len(work.queue), np.int32)
    for goal in goals:
        needed[goal] = True
    return work.queue[:held], work.causes, fired[: _trace(program, work, held, needed, fired)]
