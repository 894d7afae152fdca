"""Rules from each generator to the closed sets that hold it."""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import SetIndex, find_set
from kbr.core.ragged import Ragged, offsets_of, row_of
from kbr.mining.budget import Ledger, account
from kbr.mining.classes import Classes
from kbr.mining.search import Search
from kbr.runtime.arrays import Counts, Flags, Ids
from kbr.runtime.kernels import allocating_helper, doubled, helper, kernel
from kbr.runtime.threads import run_tasks, shares

_MOST_LEVELS = 34  # a generator of 32 items has more subsets than there are ids, and each is a generator


class Wanted(NamedTuple):
    confidence: float
    max_consequent: int
    exact: bool  # rules to the generator's own closure
    approximate: bool  # rules to larger closed sets
    covers_only: bool  # of those, only the next larger


class _Lattice(NamedTuple):
    generators: SetIndex
    closure: Ids  # of each generator
    closed: Ragged
    counts: Counts  # of each closed set
    minimal: Ragged  # the generators of each closed set


class _Scratch(NamedTuple):
    held: Flags  # for each item; all false between calls
    chosen: Flags  # likewise
    rest: Ids  # the items of a closed set that are not in the antecedent
    free: Ids  # those of them that a consequent may or may not have
    picks: Ids  # places in `free`


def rules_between(classes: Classes, wanted: Wanted, search: Search) -> tuple[Ids, Ragged, Ids]:
    """For each rule, in no set order: its generator, its consequent, and the closure of the two."""
    closed, generators = classes.closed, classes.generators
    minimal = Ragged.singles(classes.closure).transposed(len(closed))
    lattice = _Lattice(generators.index, classes.closure, closed.sets.members, closed.counts, minimal)
    longest, items = int(closed.sets.lengths.max()), int(closed.sets.members.values.max(initial=0)) + 1
    steps = 20 * float(np.exp2(np.minimum(closed.sets.lengths, 30)).sum())
    ledger = Ledger.of(search, len(shares(len(closed), steps, 16)), longest + 1)
    pair = _pair.sized(steps)

    def pair_share(task: int) -> tuple[Ids, Ids]:
        scratch = _Scratch(*np.zeros((2, items), np.bool_), *np.empty((3, longest + 1), np.int32))
        return pair(lattice, wanted, task, ledger, scratch)

    parts = run_tasks(pair_share, ledger.tasks, "Making rules", ledger.stop)
    if ledger.is_overdrawn:
        raise search.refusal(f"the basis has over {ledger.set_count:,} rules")
    heads, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    return heads[::3], Ragged(offsets_of(heads[1::3]), values), heads[2::3]


@kernel
def _pair(lattice: _Lattice, wanted: Wanted, task: int, ledger: Ledger, scratch: _Scratch) -> tuple[Ids, Ids]:
    """The rules into a share of the closed sets: (generator, length, closed set), and the consequents."""
    room = _MOST_LEVELS * len(scratch.rest)
    stack, path = np.empty((2, room), np.int32), np.empty(len(scratch.rest), np.int32)
    levels, below = np.empty((_MOST_LEVELS, 2), np.int64), np.empty(len(lattice.closure), np.int32)
    heads, values = np.empty(1024, np.int32), np.empty(1024, np.int32)
    for upper in range(1 + task, len(lattice.counts), len(ledger.found)):
        count = _generators_below(lattice, wanted, upper, stack, levels, path, below)
        for generator in below[:count]:
            lower = lattice.closure[generator]
            if lower == upper or not wanted.covers_only or _is_cover(lattice, lower, upper, scratch):
                heads, values = _conclude(
                    lattice, wanted, generator, upper, task, ledger, scratch, heads, values
                )
        if ledger.stop[0]:
            break
    return heads[: 3 * ledger.found[task, 0]], values[: ledger.found[task, 1]]


@helper
def _generators_below(
    lattice: _Lattice, wanted: Wanted, upper: int, stack: Ids, levels: Counts, path: Ids, below: Ids
) -> int:
    """Put into `below` the generators that give a wanted rule into a closed set. Returns their number.

    They are walked as Eclat walks frequent sets. The stack holds an item and a generator for each candidate.
    """
    count, closed, minimal = 0, lattice.closed, lattice.minimal
    for entry in range(minimal.offsets[upper], minimal.offsets[upper + 1]):
        below[count] = minimal.values[entry]
        count += wanted.exact
    depth = 0 if wanted.approximate else -1
    levels[0, 0], levels[0, 1] = 0, closed.offsets[upper + 1] - closed.offsets[upper]
    for node in range(levels[0, 1]):
        stack[0, node] = path[0] = closed.values[closed.offsets[upper] + node]
        stack[1, node] = find_set(lattice.generators, path[:1])
    while depth >= 0:
        node, top = levels[depth, 0], levels[depth, 1]
        for sibling in range(node, top):
            path[depth + sibling - node] = stack[0, sibling]
        # Nothing that is left of this level is more confident than all of it together.
        widest = find_set(lattice.generators, path[: depth + top - node]) if top > node + 1 else -1
        if node == top or (widest >= 0 and _confidence(lattice, widest, upper) < wanted.confidence):
            depth -= 1
            continue
        levels[depth, 0] += 1
        if lattice.closure[stack[1, node]] == upper:
            continue
        below[count] = stack[1, node]
        count += _confidence(lattice, stack[1, node], upper) >= wanted.confidence
        end = top
        for sibling in range(node + 1, top):
            stack[0, end] = path[depth + 1] = stack[0, sibling]
            stack[1, end] = find_set(lattice.generators, path[: depth + 2])
            end += stack[1, end] >= 0
        depth += 1
        levels[depth, 0], levels[depth, 1] = top, end
    return count


@helper
def _confidence(lattice: _Lattice, generator: int, upper: int) -> float:
    return lattice.counts[upper] / lattice.counts[lattice.closure[generator]]


@helper
def _mark(sets: Ragged, row: int, flags: Flags, value: bool) -> None:
    for entry in range(sets.offsets[row], sets.offsets[row + 1]):
        flags[sets.values[entry]] = value


@helper
def _lacking(sets: Ragged, row: int, held: Flags, items: Ids) -> int:
    """Put into `items` those of a set that are not `held`. Returns their number."""
    count = 0
    for entry in range(sets.offsets[row], sets.offsets[row + 1]):
        items[count] = sets.values[entry]
        count += not held[sets.values[entry]]
    return count


@helper
def _is_cover(lattice: _Lattice, lower: int, upper: int, scratch: _Scratch) -> bool:
    """Whether no closed set lies between two: each item that the lower lacks completes an upper generator."""
    _mark(lattice.closed, lower, scratch.held, True)
    for entry in range(lattice.minimal.offsets[upper], lattice.minimal.offsets[upper + 1]):
        if (
            _lacking(lattice.generators.members, lattice.minimal.values[entry], scratch.held, scratch.rest)
            == 1
        ):
            scratch.chosen[scratch.rest[0]] = True
    _mark(lattice.closed, lower, scratch.held, False)
    _mark(lattice.closed, lower, scratch.chosen, True)
    is_cover = _lacking(lattice.closed, upper, scratch.chosen, scratch.rest) == 0
    _mark(lattice.closed, upper, scratch.chosen, False)
    return is_cover


@allocating_helper
def _conclude(
    lattice: _Lattice,
    wanted: Wanted,
    generator: int,
    upper: int,
    task: int,
    ledger: Ledger,
    scratch: _Scratch,
    heads: Ids,
    values: Ids,
) -> tuple[Ids, Ids]:
    """Append the rule from a generator to a closed set or, if that is too long, its longest parts.

    A part must keep the rule's count, so it completes one of the closed set's generators, its *anchor*.
    """
    generators, held, chosen = lattice.generators.members, scratch.held, scratch.chosen
    _mark(generators, generator, held, True)
    rest = scratch.rest[: _lacking(lattice.closed, upper, held, scratch.rest)]
    length = min(len(rest), wanted.max_consequent, ledger.max_length - len(row_of(generators, generator)))
    anchors = row_of(lattice.minimal, upper)
    for anchor in range(0 if not length else 1 if length == len(rest) else len(anchors)):
        picked = length - _lacking(generators, anchors[anchor], held, scratch.free)
        if picked < 0:
            continue
        _mark(generators, anchors[anchor], chosen, True)
        free = 0
        for item in rest:
            scratch.free[free], scratch.picks[free] = item, free
            free += not chosen[item]
        while not ledger.stop[0]:
            for pick in scratch.picks[:picked]:
                chosen[scratch.free[pick]] = True
            if not _completes_any(generators, anchors[:anchor], held, chosen):
                head, filled = 3 * ledger.found[task, 0], ledger.found[task, 1]
                if head + 3 > len(heads):
                    heads = doubled(heads)
                while filled + length >= len(values):
                    values = doubled(values)
                heads[head], heads[head + 1], heads[head + 2] = generator, length, upper
                for item in rest:
                    values[filled] = item
                    filled += chosen[item]
                account(ledger, task, length, 1)
            for pick in scratch.picks[:picked]:
                chosen[scratch.free[pick]] = False
            if not _next_combination(scratch.picks[:picked], free):
                break
        _mark(generators, anchors[anchor], chosen, False)
    _mark(generators, generator, held, False)
    return heads, values


@helper
def _completes_any(generators: Ragged, anchors: Ids, held: Flags, chosen: Flags) -> bool:
    for anchor in anchors:
        entry, stop = generators.offsets[anchor], generators.offsets[anchor + 1]
        while entry < stop and (held[generators.values[entry]] or chosen[generators.values[entry]]):
            entry += 1
        if entry == stop:
            return True
    return False


@helper
def _next_combination(picks: Ids, choices: int) -> bool:
    """Step ascending `picks` on. Returns False after the last combination."""
    place = len(picks) - 1
    while place >= 0 and picks[place] == choices - len(picks) + place:
        place -= 1
    if place < 0:
        return False
    picks[place] += 1
    for later in range(place + 1, len(picks)):
        picks[later] = picks[later - 1] + 1
    return True
