"""Closed sets, maximal sets and generators, by one depth-first search that never lists the frequent sets.

The method is LCM (Uno, Kiyomi and Arimura, "LCM ver. 2: efficient mining algorithms for
frequent/closed/maximal itemsets", 2004), on the same projections as Eclat. It differs from Eclat in two ways:

- A later item that is in all the rows of a set joins the set's closure, and starts no branch of its own.
- If an earlier item is in all the rows, another branch finds the same closure, and this one ends. That is
  LCM's test for a *prefix-preserving closure extension*.

A set is *closed* if every larger set has fewer rows, *maximal* if no larger set is frequent, and a
*generator* if every smaller set has more rows. For generators, the search reports the items that it branched
on, in place of their closure.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged, offsets_of
from kbr.messages.errors import LimitError
from kbr.mining.apriori import apriori_if_small
from kbr.mining.budget import ENTRIES, SETS, SharedBudget, record_sets
from kbr.mining.closing import (
    PathClosure,
    ProjectedRows,
    add_earlier_members,
    add_member,
    begin_closure,
    drop_members,
    has_frequent_superset,
)
from kbr.mining.counted_sets import CountedSets
from kbr.mining.occurrences import Occurrences
from kbr.mining.primitives import sort_in_place
from kbr.mining.projection import (
    CandidateStack,
    Projection,
    Suffixes,
    count_with,
    empty_projection,
    project,
    push_children,
    push_slots,
    set_cover,
)
from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.runtime.arrays import Counts, Ids
from kbr.runtime.intrinsics import BLOCK, copy_block, unsigned, wide
from kbr.runtime.kernels import doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

# The kinds of set. The last gives each generator, followed by its closure.
CLOSED, MAXIMAL, GENERATORS, GENERATORS_AND_CLOSURES = range(4)
_NOUNS = ("closed item sets", "maximal item sets", "generators", "generators and closures")

# Every subset of a generator is one too, and a longer one has more subsets than there are ids.
_LONGEST_GENERATOR = 32

# What the search keeps for each depth. In the stack: the next candidate, the end of those to visit, and the
# end of them all. Of their parent: the length of its closure, and where it starts in the output.
_NEXT, _END, _TOP, _PARENT_LENGTH, _PARENT_START, _FIELDS = range(6)


class _LcmPath(NamedTuple):
    """Where a search stands, so that it can pause and go on."""

    levels: Counts  # a line of `_FIELDS` numbers for each depth
    branches: Ids  # the rank that was branched on at each depth
    paused_at: Counts  # two numbers: the depth, and the length of the closure


class _LcmOutput(NamedTuple):
    """The sets that one task has found."""

    items: Ids  # of each rank
    heads: Ids  # a length and a count for each set
    values: Ids  # the items of every set
    filled: Counts  # two numbers: how much of `heads` is in use, and how much of `values`


def sets_of_kind(data: LocalDataset, search: Search, kind: int) -> tuple[Ragged, Counts]:
    """The frequent sets of one kind and their counts, in no set order.

    The generators may include sets that are not quite minimal: see `CountedSets.is_generator`.
    """
    with suppress(LimitError):  # The frequent sets may be too many where those of this kind are not.
        every_set = search._replace(max_length=len(data.vocabulary) + 1, target=-1, constraint=None)
        if frequent := apriori_if_small(data, every_set, _lcm):
            return _picked_from(frequent, kind, search.max_length)
    return sets_by_lcm(data, search, kind)


def _picked_from(frequent: CountedSets, kind: int, max_length: int) -> tuple[Ragged, Counts]:
    """Pick the sets of one kind from all the frequent sets, which a small job can afford to list."""
    sets, counts = frequent.sets, frequent.counts
    supersets, ids = sets.members.owners, np.arange(len(sets))
    # Each set points to a larger one with the same rows, if there is one. The pointers end at its closure.
    has_same_rows = counts[sets.subsets] == counts[supersets]
    closure = ids.copy()
    closure[sets.subsets[has_same_rows]] = supersets[has_same_rows]
    while (closure[closure] != closure).any():
        closure = closure[closure]

    if kind == CLOSED:
        is_of_kind = closure == ids
    elif kind == MAXIMAL:
        is_of_kind = ~sets.used_by(sets.subsets)
    else:
        is_of_kind = frequent.is_generator()
    chosen = ids[is_of_kind & (ids != EMPTY) & (sets.lengths <= max_length)]
    if kind == GENERATORS_AND_CLOSURES:
        chosen = np.column_stack([chosen, closure[chosen]]).ravel()
    return sets.take(chosen), counts[chosen]


def sets_by_lcm(data: LocalDataset, search: Search, kind: int) -> tuple[Ragged, Counts]:
    """`sets_of_kind` by LCM, on every core. Raises `LimitError` if they would not fit in memory."""
    occurrences = Occurrences.of(data.rows, data.item_counts, search.min_count, with_signatures=True)
    rank_count = len(occurrences.items)
    steps = _steps_of_search(data.rows, rank_count)
    budget = SharedBudget.of(search, len(shares(rank_count, steps)), fatal_length=rank_count + 1)
    lcm = _lcm.sized(steps)
    row_numbers, size = np.arange(occurrences.longest_tidlist, dtype=np.int32), rank_count + BLOCK

    def run_task(task: int) -> tuple[Ids, Ids]:
        projection, suffixes = empty_projection(occurrences)
        path = _LcmPath(np.empty((size, _FIELDS), np.int64), np.empty(size, np.int32), np.zeros(2, np.int64))
        closure, tally = PathClosure.of(size, occurrences.first_dense), np.zeros(size, np.int32)
        return lcm(occurrences, projection, suffixes, path, closure, row_numbers, tally, task, budget, kind)

    parts = run_tasks(run_task, budget.tasks, "Mining item sets", budget.stop)
    if budget.is_exceeded:
        raise search.refusal(f"there are at least {budget.set_count:,} {_NOUNS[kind]}")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    lengths, counts = heads[::2], heads[1::2]
    return Ragged(offsets_of(lengths), values), counts.astype(np.int64)


def _steps_of_search(rows: Ragged, rank_count: int) -> float:
    """A bound on LCM's work, which is to make the projections and then to visit each branch.

    A branch is a subset of some row, and has a different set of rows from every other branch.
    """
    rows_of_length = np.bincount(rows.lengths)
    lengths = np.arange(float(len(rows_of_length)))
    projecting = rows_of_length @ lengths**2
    branches = min(rows_of_length @ np.exp2(np.minimum(lengths, 30)), 2.0 ** min(rows.size, 40))
    return float(projecting + (branches + len(rows.values)) * min(rank_count, 40))


@kernel
def _lcm(
    data: Occurrences,
    projection: Projection,
    suffixes: Suffixes,
    path: _LcmPath,
    closure: PathClosure,
    row_numbers: Ids,
    tally: Ids,
    task: int,
    budget: SharedBudget,
    kind: int,
) -> tuple[Ids, Ids]:
    """The `heads` and `values` of the sets whose first branch is in this task's share of the ranks."""
    size, levels, task_count = len(closure.members), path.levels, len(budget.found)
    stack = CandidateStack(np.empty(2 * size, np.int32), np.empty(2 * size, np.int32))
    heads, values, filled = np.empty(1024, np.int32), np.empty(4 * size, np.int32), np.empty(2, np.int64)
    filled[0] = filled[1] = 0
    output = _LcmOutput(data.items, heads, values, filled)
    for rank in range(task, len(data.items), task_count):
        projection = project(data, rank, min(rank, data.first_dense), budget.min_count, projection, suffixes)
        occurrences = slice(data.offsets[rank], data.offsets[rank + 1])
        tids = data.tids[occurrences]
        if rank < data.first_dense:  # A row's unslotted ranks are those before this occurrence.
            keys, ends, signatures = (
                row_numbers,
                data.places[occurrences],
                data.prefix_signatures[occurrences],
            )
        else:  # They are all its sparse ranks.
            keys, ends, signatures = tids, data.row_ends, data.row_signatures
        rows = ProjectedRows(
            tids, keys, ends, signatures, tally, data.masks, data.first_dense, data.ranks, data.row_ends
        )
        begin_closure(closure, projection, data.first_dense)

        # At depth 1 only the rank itself is visited. The later slots are its siblings.
        top = push_slots(stack, projection, wide(projection.slot_of[rank + 1]), 0)
        levels[1, _NEXT], levels[1, _END], levels[1, _TOP], levels[1, _PARENT_LENGTH] = 0, 1, top, 0
        path.paused_at[0] = 1
        while not _search_projection(
            rows, projection, suffixes, stack, path, closure, output, task, budget, kind
        ):
            heads = doubled(heads) if filled[0] + 4 > len(heads) else heads
            values = doubled(values) if filled[1] + 2 * size > len(values) else values
            output = _LcmOutput(data.items, heads, values, filled)
            if 2 * levels[path.paused_at[0], _TOP] > len(stack.slots):
                stack = CandidateStack(doubled(stack.slots), doubled(stack.counts))
        if budget.stop[0]:
            break
    return heads[: filled[0]], values[: filled[1]]


@helper
def _search_projection(
    rows: ProjectedRows,
    projection: Projection,
    suffixes: Suffixes,
    stack: CandidateStack,
    path: _LcmPath,
    closure: PathClosure,
    output: _LcmOutput,
    task: int,
    budget: SharedBudget,
    kind: int,
) -> bool:
    """Write the sets of one projection to `output`, going on from where `path` stands.

    Returns False if it had to pause because the output or the stack is full, and True once it is done.
    """
    levels, branches, paused_at = path
    depth, length, min_count = paused_at[0], paused_at[1], budget.min_count
    wants_generators = kind >= GENERATORS
    while depth and not budget.stop[0]:
        length = drop_members(closure, length, levels[depth, _PARENT_LENGTH])
        node, top = levels[depth, _NEXT], levels[depth, _TOP]
        if node == levels[depth, _END]:
            depth -= 1
            continue
        if 2 * top > len(stack.slots) or _is_full(output, len(closure.members)):
            paused_at[0], paused_at[1] = depth, length
            return False

        # Branch on the next candidate.
        levels[depth, _NEXT] += 1
        slot, count = wide(stack.slots[node]), stack.counts[node]
        branches[depth - 1] = rank = wide(projection.ranks[slot])
        set_cover(projection, depth - 1, depth, slot)
        if wants_generators and depth > 2 and not _each_is_needed(projection, branches[:depth]):
            continue

        # Close the set. Where only closures are wanted, one earlier member is enough to end the branch.
        if kind != GENERATORS:
            parent_length, most = length, len(closure.members) if wants_generators else length + 1
            length = add_earlier_members(rows, projection, suffixes, closure, depth, rank, length, most)
            if length > parent_length and not wants_generators:
                continue
        length = add_member(closure, rank, length)
        end = push_children(stack, projection, suffixes, depth, node, top, min_count)
        end, length = _add_later_members(projection, stack, closure, count, top, end, length)

        # Report it.
        members = branches[:depth] if wants_generators else closure.members[:length]
        if len(members) > budget.max_length:
            continue
        start, has_children = output.filled[1], end > top
        if kind != MAXIMAL or not (
            has_children or has_frequent_superset(rows, projection, closure, depth, min_count)
        ):
            _report(members, closure.members[:length], count, levels, depth, output, task, budget, kind)
        _stop_if_too_many(projection, branches[:depth], budget, task, kind)

        # Go down to its children.
        if has_children and len(members) < budget.max_length:
            is_settled = kind == MAXIMAL and _merge_children(projection, stack, depth, top, end, min_count)
            depth += 1
            levels[depth, _NEXT], levels[depth, _TOP] = top, end
            levels[depth, _END] = top + 1 if is_settled else end
            levels[depth, _PARENT_LENGTH], levels[depth, _PARENT_START] = length, start
    paused_at[1] = 0
    return True


@helper
def _report(
    members: Ids,
    closure: Ids,
    count: int,
    levels: Counts,
    depth: int,
    output: _LcmOutput,
    task: int,
    budget: SharedBudget,
    kind: int,
) -> None:
    """Write the set at `depth` to the output, followed by its `closure` if that is wanted too."""
    if kind == MAXIMAL:
        inherited = 0  # The parent of a maximal set has not been written.
    elif kind == CLOSED:
        inherited = levels[depth, _PARENT_LENGTH]
    else:
        inherited = depth - 1
    _write(members, count, output, levels[depth, _PARENT_START], inherited)
    record_sets(budget, task, len(members), 1)
    if kind == GENERATORS_AND_CLOSURES:
        _write(closure, count, output, 0, 0)
        budget.found[task, ENTRIES] += len(closure)


@helper
def _stop_if_too_many(
    projection: Projection, branches: Ids, budget: SharedBudget, task: int, kind: int
) -> None:
    """Stop the search if `branches` alone prove that its sets cannot fit in memory.

    If each of the n branches after the first is needed, every choice among them gives another of 2ⁿ sets.
    Only one of those need be maximal.
    """
    later = len(branches) - 1
    bytes_a_set = BYTES_A_SET + later // 2 * BYTES_AN_ENTRY
    if kind == MAXIMAL or later > _LONGEST_GENERATOR or budget.most_bytes >> later >= bytes_a_set:
        return
    if _each_is_needed(projection, branches):
        budget.found[task, SETS] = max(budget.found[task, SETS], 1 << later)
        budget.stop[0] = True


@helper
def _add_later_members(
    projection: Projection,
    stack: CandidateStack,
    closure: PathClosure,
    count: int,
    top: int,
    end: int,
    length: int,
) -> tuple[int, int]:
    """Move the children from `top` up to `end` that keep all `count` rows off the stack and into the closure.

    Returns the new end of the children, and the new length of the closure.
    """
    kept = top
    for child in range(top, end):
        if stack.counts[child] == count:
            length = add_member(closure, wide(projection.ranks[stack.slots[child]]), length)
        else:
            stack.slots[kept], stack.counts[kept] = stack.slots[child], stack.counts[child]
            kept += 1
    return kept, length


@helper
def _merge_children(
    projection: Projection, stack: CandidateStack, depth: int, top: int, end: int, min_count: int
) -> bool:
    """Whether the children from `top` up to `end` are frequent all together, so that no part can be maximal.

    If so, the cover is narrowed to the rows of them all, and visiting the first child then finds their union.
    This is the look-ahead of Max-Miner (Bayardo, 1998).
    """
    source, count = depth, 0
    for slot in stack.slots[top:end]:
        count = count_with(projection, source, wide(slot))
        if count < min_count:
            return False
        set_cover(projection, source, depth + 1, wide(slot))
        source = depth + 1
    set_cover(projection, source, depth, wide(stack.slots[top]))
    stack.counts[top] = count
    return True


@helper
def _is_full(output: _LcmOutput, longest: int) -> bool:
    """Whether the output lacks room for two more sets of the `longest` possible length."""
    return output.filled[0] + 4 > len(output.heads) or output.filled[1] + 2 * longest > len(output.values)


@helper
def _write(ranks: Ids, count: int, output: _LcmOutput, parent_start: int, inherited: int) -> None:
    """Append the set of these `ranks` to the output, as ascending items.

    The first `inherited` ranks are the set that was written at `parent_start`, so they are copied in order.
    """
    head, start = output.filled[0], output.filled[1]
    items = output.values[start : start + len(ranks)]
    for copied in range(0, inherited, BLOCK):
        copy_block(output.values, parent_start + copied, output.values, start + copied)
    for position in range(unsigned(inherited), unsigned(len(ranks))):
        items[position] = output.items[unsigned(ranks[position])]
    sort_in_place(items, inherited)
    output.heads[head], output.heads[head + 1] = len(ranks), count
    output.filled[0], output.filled[1] = head + 2, start + len(ranks)


@helper
def _each_is_needed(projection: Projection, branches: Ids) -> bool:
    """Whether dropping any one of the `branches` after the first would gain the set a row.

    A branch is needed if some row of the projection lacks that rank and holds all the others.
    """
    bitmaps, slot_of, words = projection.bitmaps, projection.slot_of, projection.words
    unproven = (1 << len(branches)) - 2  # a bit for each branch after the first
    for word in range(words):
        lack_one = lack_two = np.uint64(0)  # the rows that lack at least one rank, and at least two
        for step in range(1, len(branches)):
            lacking = ~bitmaps[slot_of[branches[step] + 1] * words + word]
            lack_two |= lack_one & lacking
            lack_one |= lacking
        lack_just_one = lack_one & ~lack_two & projection.covers[word]
        for step in range(1, len(branches)):
            is_needed = lack_just_one & ~bitmaps[slot_of[branches[step] + 1] * words + word] != 0
            unproven &= ~(int(is_needed) << step)
        if not unproven:
            return True
    return False
