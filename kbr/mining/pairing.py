"""The rules of a basis: from each generator to the closed sets that contain it.

For each closed set, the *upper* one, the kernel finds the generators inside it that give a confident rule.
The closure of such a generator is the *lower* closed set. The rule is exact if the two are the same.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import SetIndex, find_set
from kbr.core.ragged import Ragged, offsets_of, row_of
from kbr.mining.budget import ENTRIES, SETS, SharedBudget, record_sets
from kbr.mining.classes import EquivalenceClasses
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import allocating_helper, doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

# Every subset of a generator is one too, and 32 items have more subsets than there are ids.
_MOST_LEVELS = 34
_ITEM, _GENERATOR = range(2)  # the lines of the stack in `_generators_below`
_NEXT, _TOP = range(2)  # the columns of its levels


class WantedRules(NamedTuple):
    """Which rules belong to a basis."""

    confidence: float
    max_consequent: int
    exact: bool  # the rules to a generator's own closure
    approximate: bool  # the rules to larger closed sets
    covers_only: bool  # of those, only the rules to the next larger closed sets


class _ClosedLattice(NamedTuple):
    """The closed sets and their generators, for the kernel."""

    generators: SetIndex
    closure: Ids  # of each generator
    closed: Ragged
    counts: Counts  # of each closed set
    generators_of: Ragged  # for each closed set


class _PairingScratch(NamedTuple):
    """Scratch arrays for one rule. The flags are for each item, and all false between calls."""

    in_antecedent: Flags
    in_consequent: Flags
    rest: Ids  # the items of a closed set that are not in the antecedent
    optional: Ids  # those of them that a consequent may or may not have
    picks: Ids  # places in `optional`


def rules_between(
    classes: EquivalenceClasses, wanted: WantedRules, search: Search
) -> tuple[Ids, Ragged, Ids]:
    """For each wanted rule, in no set order: its generator, its consequent, and the closure of the two."""
    closed = classes.closed
    generators_of = Ragged.singles(classes.closure).transposed(len(closed))
    members = closed.sets.members
    lattice = _ClosedLattice(classes.generators.index, classes.closure, members, closed.counts, generators_of)
    longest, item_count = int(closed.sets.lengths.max()), int(members.values.max(initial=0)) + 1
    steps = 20 * float(np.exp2(np.minimum(closed.sets.lengths, 30)).sum())
    budget = SharedBudget.of(search, len(shares(len(closed), steps, 16)), longest + 1)
    make_rules = _make_rules.sized(steps)

    def run_task(task: int) -> tuple[Ids, Ids]:
        scratch = _PairingScratch(*np.zeros((2, item_count), np.bool_), *np.empty((3, longest + 1), np.int32))
        return make_rules(lattice, wanted, task, budget, scratch)

    parts = run_tasks(run_task, budget.tasks, "Making rules", budget.stop)
    if budget.is_exceeded:
        raise search.refusal(f"the basis has over {budget.set_count:,} rules")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    generators, lengths, uppers = heads.reshape(-1, 3).T
    return generators, Ragged(offsets_of(lengths), values), uppers


@kernel
def _make_rules(
    lattice: _ClosedLattice, wanted: WantedRules, task: int, budget: SharedBudget, scratch: _PairingScratch
) -> tuple[Ids, Ids]:
    """The rules into this task's share of the closed sets.

    The first array has three numbers for each rule: its generator, the length of its consequent, and its
    closed set. The second has the items of every consequent.
    """
    longest, task_count = len(scratch.rest), len(budget.found)
    stack, levels = np.empty((2, _MOST_LEVELS * longest), np.int32), np.empty((_MOST_LEVELS, 2), np.int64)
    path, below = np.empty(longest, np.int32), np.empty(len(lattice.closure), np.int32)
    heads, values = np.empty(1024, np.int32), np.empty(1024, np.int32)
    for upper in range(1 + task, len(lattice.counts), task_count):
        count = _generators_below(lattice, wanted, upper, stack, levels, path, below)
        for generator in below[:count]:
            lower = lattice.closure[generator]
            if lower == upper or not wanted.covers_only or _is_cover(lattice, lower, upper, scratch):
                heads, values = _append_rules(
                    lattice, wanted, generator, upper, task, budget, scratch, heads, values
                )
        if budget.stop[0]:
            break
    return heads[: 3 * budget.found[task, SETS]], values[: budget.found[task, ENTRIES]]


@helper
def _generators_below(
    lattice: _ClosedLattice,
    wanted: WantedRules,
    upper: int,
    stack: Ids,
    levels: Counts,
    path: Ids,
    below: Ids,
) -> int:
    """Put into `below` the generators that give a wanted rule into a closed set, and return their number.

    The subsets of the closed set are walked as Eclat walks frequent sets, for as long as they are generators.
    A candidate on the stack is an item, and the generator that it makes with `path`.
    """
    count = 0
    if wanted.exact:
        for generator in row_of(lattice.generators_of, upper):
            below[count] = generator
            count += 1
    if not wanted.approximate:
        return count

    depth = 0
    levels[0, _NEXT] = 0
    levels[0, _TOP] = _push_generators(lattice.generators, row_of(lattice.closed, upper), path[:1], stack, 0)
    while depth >= 0:
        node, top = levels[depth, _NEXT], levels[depth, _TOP]
        for sibling in range(node, top):
            path[depth + sibling - node] = stack[_ITEM, sibling]
        # No set of the candidates that are left is more confident than all of them together.
        widest = find_set(lattice.generators, path[: depth + top - node]) if top > node + 1 else -1
        if node == top or (widest >= 0 and _confidence(lattice, widest, upper) < wanted.confidence):
            depth -= 1
            continue
        levels[depth, _NEXT] += 1
        generator = stack[_GENERATOR, node]
        if lattice.closure[generator] == upper:  # Its rule is exact, and no larger subset is a generator.
            continue
        if _confidence(lattice, generator, upper) >= wanted.confidence:
            below[count] = generator
            count += 1
        depth += 1
        end = _push_generators(
            lattice.generators, stack[_ITEM, node + 1 : top], path[: depth + 1], stack, top
        )
        levels[depth, _NEXT], levels[depth, _TOP] = top, end
    return count


@helper
def _push_generators(generators: SetIndex, items: Ids, itemset: Ids, stack: Ids, top: int) -> int:
    """Try each of `items` as the last item of `itemset`, and push those that make it a generator.

    Returns the new top of the stack.
    """
    for item in items:
        itemset[-1] = item
        generator = find_set(generators, itemset)
        if generator >= 0:
            stack[_ITEM, top], stack[_GENERATOR, top] = item, generator
            top += 1
    return top


@helper
def _confidence(lattice: _ClosedLattice, generator: int, upper: int) -> float:
    """The confidence of the rule from a generator to a closed set that contains it."""
    return lattice.counts[upper] / lattice.counts[lattice.closure[generator]]


@helper
def _set_flags(sets: Ragged, row: int, flags: Flags, value: bool) -> None:
    """Set the flag of each item in one of `sets` to `value`."""
    for entry in range(sets.offsets[row], sets.offsets[row + 1]):
        flags[sets.values[entry]] = value


@helper
def _list_unflagged(sets: Ragged, row: int, flags: Flags, items: Ids) -> int:
    """Put into `items` those items of one of `sets` whose flag is false, and return their number."""
    count = 0
    for entry in range(sets.offsets[row], sets.offsets[row + 1]):
        items[count] = sets.values[entry]
        count += not flags[sets.values[entry]]
    return count


@helper
def _is_cover(lattice: _ClosedLattice, lower: int, upper: int, scratch: _PairingScratch) -> bool:
    """Whether no closed set lies between `lower` and `upper`.

    That is so if each item that the lower set lacks would, by itself, complete a generator of the upper one.
    """
    in_lower, is_accounted_for = scratch.in_antecedent, scratch.in_consequent
    _set_flags(lattice.closed, lower, in_lower, True)
    for generator in row_of(lattice.generators_of, upper):
        if _list_unflagged(lattice.generators.members, generator, in_lower, scratch.rest) == 1:
            is_accounted_for[scratch.rest[0]] = True
    _set_flags(lattice.closed, lower, in_lower, False)
    _set_flags(lattice.closed, lower, is_accounted_for, True)
    is_cover = _list_unflagged(lattice.closed, upper, is_accounted_for, scratch.rest) == 0
    _set_flags(lattice.closed, upper, is_accounted_for, False)
    return is_cover


@allocating_helper
def _append_rules(
    lattice: _ClosedLattice,
    wanted: WantedRules,
    generator: int,
    upper: int,
    task: int,
    budget: SharedBudget,
    scratch: _PairingScratch,
    heads: Ids,
    values: Ids,
) -> tuple[Ids, Ids]:
    """Append the rule from a generator to a closed set, and return the arrays, which may have grown.

    If the consequent would be too long, each of its longest parts that keeps the rule's count gives a rule.
    Such a part completes one of the closed set's generators, its *anchor*, and has any other items besides.
    """
    generators = lattice.generators.members
    in_antecedent, in_consequent = scratch.in_antecedent, scratch.in_consequent
    _set_flags(generators, generator, in_antecedent, True)
    rest = scratch.rest[: _list_unflagged(lattice.closed, upper, in_antecedent, scratch.rest)]
    length = min(len(rest), wanted.max_consequent, budget.max_length - len(row_of(generators, generator)))
    anchors = row_of(lattice.generators_of, upper)
    anchors_to_try = 1 if length == len(rest) else len(anchors)  # Any anchor gives the whole consequent.
    for anchor in range(anchors_to_try if length else 0):
        pick_count = length - _list_unflagged(generators, anchors[anchor], in_antecedent, scratch.optional)
        if pick_count < 0:
            continue
        _set_flags(generators, anchors[anchor], in_consequent, True)
        optional_count = _list_optional(rest, scratch)
        picks, has_more = scratch.picks[:pick_count], True
        while has_more and not budget.stop[0]:
            _flag_picks(picks, scratch, True)
            # A consequent that completes an earlier anchor too has been appended already.
            if not _completes_any(generators, anchors[:anchor], scratch):
                head, filled = 3 * budget.found[task, SETS], budget.found[task, ENTRIES]
                if head + 3 > len(heads):
                    heads = doubled(heads)
                while filled + length >= len(values):
                    values = doubled(values)
                heads[head], heads[head + 1], heads[head + 2] = generator, length, upper
                for item in rest:
                    values[filled] = item
                    filled += in_consequent[item]
                record_sets(budget, task, length, 1)
            _flag_picks(picks, scratch, False)
            has_more = _next_combination(picks, optional_count)
        _set_flags(generators, anchors[anchor], in_consequent, False)
    _set_flags(generators, generator, in_antecedent, False)
    return heads, values


@helper
def _list_optional(rest: Ids, scratch: _PairingScratch) -> int:
    """List the items of `rest` that are not yet in the consequent, and return their number.

    The picks are reset to the first combination of them.
    """
    count = 0
    for item in rest:
        scratch.optional[count], scratch.picks[count] = item, count
        count += not scratch.in_consequent[item]
    return count


@helper
def _flag_picks(picks: Ids, scratch: _PairingScratch, value: bool) -> None:
    """Put the picked optional items into the consequent, or take them out."""
    for pick in picks:
        scratch.in_consequent[scratch.optional[pick]] = value


@helper
def _completes_any(generators: Ragged, anchors: Ids, scratch: _PairingScratch) -> bool:
    """Whether the antecedent and the consequent together contain one of the generators `anchors`."""
    in_antecedent, in_consequent = scratch.in_antecedent, scratch.in_consequent
    for anchor in anchors:
        entry, end = generators.offsets[anchor], generators.offsets[anchor + 1]
        while entry < end and (
            in_antecedent[generators.values[entry]] or in_consequent[generators.values[entry]]
        ):
            entry += 1
        if entry == end:
            return True
    return False


@helper
def _next_combination(picks: Ids, choices: int) -> bool:
    """Turn `picks`, ascending numbers below `choices`, into the next combination. False after the last."""
    place = len(picks) - 1
    while place >= 0 and picks[place] == choices - len(picks) + place:
        place -= 1
    if place < 0:
        return False
    picks[place] += 1
    for later in range(place + 1, len(picks)):
        picks[later] = picks[later - 1] + 1
    return True
