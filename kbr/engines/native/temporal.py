"""The native engine for sequences: what follows from a step, and what is left of a pattern without that.

A pattern loses an item that a plain law gives from the rest of its step, a last step that follows by `later`
from the step before, and a first step that follows by `earlier` from the step after. What remains is its
*core*, which the same sequences hold wherever the laws are true. A rule keeps its last condition and its
conclusion, and is *known* if the one gives the other.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.sequences import edges_of_steps, steps_of
from kbr.knowledge.temporal_theory import OrderLaw, Pattern, StatedRule, Step, StepLaw, TemporalTheory
from kbr.runtime.arrays import Counts, Flags, Ids

Chain = tuple[int, ...]  # indices into the theory's laws, in the order in which they apply
_Cost = tuple[Decimal, int]  # the longest gap that some laws allow, in time and in steps


class Strike(NamedTuple):
    """One removal from a pattern or a rule, with the laws that justify it."""

    kind: Literal["item", "last", "first", "known", "stated"]
    step: int  # its position in what the earlier strikes have left
    item: int | None  # None for a rule that is stated
    chain: Chain


class SequenceCores(NamedTuple):
    """The cores of some patterns or rules. The first four fields have an element or a row for each."""

    is_redundant: Flags
    is_known: Flags  # A rule is known if the laws give its conclusion. A pattern never is.
    is_stated: Flags  # A statement says the rule word for word.
    kept: Ragged  # the core, as ids in `steps`
    steps: ItemSets
    original: Ragged  # the whole pattern, as ids in `steps`
    reduced: Ragged  # the same, after the plain laws have struck their items
    is_kept: Flags  # for each entry of those two, whether its step is in the core

    @property
    def edges(self) -> Ragged:
        """The cores as rows of edges."""
        return edges_of_steps(self.steps.take(self.kept.values), self.kept.offsets)


class _LawPath(NamedTuple):
    """A chain of laws that leads to an item. Paths compare by their fields, so the shortest time is least."""

    time: Decimal
    steps: int
    law_count: int
    serial_number: int  # Of paths that are equal so far, the one that was found first is least.
    item: int
    laws: Chain


class TemporalEngine:
    """Derives what follows from single steps, remembers it, and applies it to many patterns at once.

    The *limit* is the run's limit on the gap between two steps of a pattern, in time or in steps.
    """

    def __init__(self, theory: TemporalTheory) -> None:
        self.theory = theory
        self._step_laws: list[tuple[int, StepLaw]] = []
        # The laws of order that can meet the limit, by their left item and whether they look back.
        self._order_laws: dict[tuple[int, bool], list[tuple[int, OrderLaw, _Cost]]] = defaultdict(list)
        self._stated: dict[Pattern, int] = {}
        for index, law in enumerate(theory.laws):
            if isinstance(law, StepLaw):
                self._step_laws.append((index, law))
            elif isinstance(law, OrderLaw) and (cost := self._cost(law)) is not None:
                self._order_laws[law.left, law.looks_back].append((index, law, cost))
            elif isinstance(law, StatedRule) and law.limit.key == theory.limit.key:
                self._stated.setdefault(law.steps, index)
        self.closure = cache(self._closure)
        self.neighbours = cache(self._neighbours)
        self.implied_items = cache(self._implied_items)

    def _closure(self, step: Step) -> dict[int, Chain]:
        """The items that any step with these must hold, each with the plain laws that give it."""
        chains: dict[int, Chain] = dict.fromkeys(step, ())
        has_grown = True
        while has_grown:
            has_grown = False
            for index, law in self._step_laws:
                if law.right not in chains and all(item in chains for item in law.left):
                    needed = dict.fromkeys(earlier for item in law.left for earlier in chains[item])
                    chains[law.right] = (*needed, index)
                    has_grown = True
        return chains

    def _implied_items(self, step: Step) -> dict[int, Chain]:
        """The items that plain laws strike from a step, the last in sort order first. One always stays."""
        struck: dict[int, Chain] = {}
        for item in reversed(step):
            others = tuple(other for other in step if other != item and other not in struck)
            if others and item in self.closure(others):
                struck[item] = self.closure(others)[item]
        return struck

    def _neighbours(self, step: Step, looks_back: bool) -> dict[int, Chain]:
        """The items that must come after a step, or before it, within the limit, each with its laws.

        This is Dijkstra's search with two costs, time and steps. It takes paths by their time, and follows
        a later path to an item only if that has fewer steps than all before it.
        """
        found: dict[int, Chain] = {}
        fewest_steps: dict[int, int] = {}
        heap: list[_LawPath] = []
        serial_numbers = count()

        def push_paths_from(here: Step, time: Decimal, steps: int, laws: Chain) -> None:
            for item, chain in self.closure(here).items():
                for index, law, (law_time, law_steps) in self._order_laws.get((item, looks_back), ()):
                    new_time, new_steps = time + law_time, steps + law_steps
                    if self._meets_limit(new_time, new_steps):
                        longer = (*laws, *chain, index)
                        path = _LawPath(
                            new_time, new_steps, len(longer), next(serial_numbers), law.right, longer
                        )
                        heapq.heappush(heap, path)

        push_paths_from(step, Decimal(0), 0, ())
        while heap:
            path = heapq.heappop(heap)
            if path.item in fewest_steps and path.steps >= fewest_steps[path.item]:
                continue
            fewest_steps[path.item] = path.steps
            for item, chain in self.closure((path.item,)).items():
                found.setdefault(item, path.laws + chain)
            push_paths_from((path.item,), path.time, path.steps, path.laws)
        return found

    def _cost(self, law: OrderLaw) -> _Cost | None:
        """How much of the limit a law may use up, or None if it allows any gap in what the limit measures."""
        limit, own = self.theory.limit, law.limit
        time, steps = Decimal(0), 0
        if limit.time is not None:
            if own.time is None or bool(own.time.unit) != bool(limit.time.unit):
                return None
            time = own.time.length
        if limit.steps is not None:
            if own.steps is None:
                return None
            steps = own.steps
        return time, steps

    def _meets_limit(self, time: Decimal, steps: int) -> bool:
        most_steps, most_time = self.theory.limit.key
        return (most_time is None or time <= most_time) and (most_steps is None or steps <= most_steps)

    def _reduced(self, step: Step) -> Step:
        """The step without the items that plain laws strike."""
        return tuple(item for item in step if item not in self.implied_items(step))

    def strikes(self, pattern: Pattern, is_rule: bool) -> Iterator[Strike]:
        """The removals that lead from one pattern or rule to its core, for a proof."""
        if is_rule and pattern in self._stated:
            yield Strike("stated", len(pattern) - 1, None, (self._stated[pattern],))
            return
        for position, step in enumerate(pattern):
            for item, laws in self.implied_items(step).items():
                yield Strike("item", position, item, laws)
        steps = list(map(self._reduced, pattern))
        while len(steps) > 1 and (chain := self._chain(steps[-2], steps[-1], looks_back=False)):
            yield Strike("known" if is_rule else "last", len(steps) - 1, steps[-1][0], chain)
            if is_rule:
                return
            steps.pop()
        fewest_steps = 2 if is_rule else 1
        while len(steps) > fewest_steps and (chain := self._chain(steps[1], steps[0], looks_back=True)):
            yield Strike("first", 0, steps[0][0], chain)
            steps.pop(0)

    def _chain(self, source: Step, target: Step, looks_back: bool) -> Chain | None:
        """The laws by which a step of one item follows from another step, if it does."""
        return self.neighbours(source, looks_back).get(target[0]) if len(target) == 1 else None

    def cores(self, edges: Ragged, are_rules: bool) -> SequenceCores:
        """What `strikes` leaves of each row of edges. Only distinct steps are looked at in Python."""
        all_steps, starts = steps_of(edges)
        distinct, (ids,) = ItemSets.intern(all_steps)
        without_implied = Ragged.of(self._reduced(tuple(step)) for step in distinct.members.rows())
        steps, (own_ids, reduced_ids) = ItemSets.intern(distinct.members, without_implied)
        original, reduced = Ragged(starts, own_ids[ids]), Ragged(starts, reduced_ids[ids])

        # A first step follows from no step before it, and a last step from none after it.
        firsts, lasts = starts[:-1], starts[1:] - 1
        follows_later = self._follow(steps, np.roll(reduced.values, 1), reduced.values, looks_back=False)
        follows_earlier = self._follow(steps, np.roll(reduced.values, -1), reduced.values, looks_back=True)
        follows_later[firsts] = follows_earlier[lasts] = False

        # The core runs from the step `first_kept` to the step `last_kept`. A rule keeps its last two steps.
        if are_rules:
            is_stated = self._are_stated(steps, original)
            is_known = follows_later[lasts] | is_stated
            last_kept, latest_first = lasts, lasts - 1
        else:
            is_known = is_stated = np.zeros(edges.size, np.bool_)
            last_kept = latest_first = _nearest(~follows_later, lasts, backwards=True)
        first_kept = np.minimum(_nearest(~follows_earlier, firsts, backwards=False), latest_first)

        positions, owners = np.arange(all_steps.size), reduced.owners
        is_kept = (first_kept[owners] <= positions) & (positions <= last_kept[owners])
        has_lost_items = reduced.values != original.values
        is_redundant = is_known | reduced.any(~is_kept | has_lost_items)
        kept = reduced.where(is_kept)
        return SequenceCores(is_redundant, is_known, is_stated, kept, steps, original, reduced, is_kept)

    def _follow(self, steps: ItemSets, sources: Ids, targets: Ids, looks_back: bool) -> Flags:
        """For pairs of steps, whether the target is one item that follows from the source."""
        # A pair of a step and an item is written as one number, so that `np.isin` can find it.
        no_item = len(self.theory.vocabulary)
        width = no_item + 1
        derived = [
            number * width + item
            for number, step in enumerate(steps.members.rows())
            for item in self.neighbours(tuple(step), looks_back)
        ]
        only_items = np.where(steps.lengths == 1, steps.members.padded()[0], no_item)
        return np.isin(sources.astype(np.int64) * width + only_items[targets], derived)

    def _are_stated(self, steps: ItemSets, rules: Ragged) -> Flags:
        """Whether a statement says each rule word for word. A rule is a row of ids in `steps`."""
        # All ids are raised by one, because an unknown step has -1 and `intern` takes nothing negative.
        stated = Ragged.of([steps.find_one(step) + 1 for step in pattern] for pattern in self._stated)
        if not stated.size:
            return np.zeros(rules.size, np.bool_)
        _, (rule_ids, stated_ids) = ItemSets.intern(Ragged(rules.offsets, rules.values + 1), stated)
        return np.isin(rule_ids, stated_ids)


def _nearest(flags: Flags, positions: Counts, backwards: bool) -> Counts:
    """For each of `positions`, the first flagged position from there on, or from there `backwards`.

    There must be one.
    """
    flagged = np.flatnonzero(flags)
    if backwards:
        return flagged[np.searchsorted(flagged, positions, side="right") - 1]
    return flagged[np.searchsorted(flagged, positions)]
