"""The proofs behind a pruning, each with how far the data bear out what it concludes."""

import numpy as np

from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.protocol import Engine
from kbr.engines.proving import Argument, Prover, sides_of
from kbr.measures.share import Share
from kbr.proofs import Proof
from kbr.pruning.grounds import places_in
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import shares_of
from kbr.runtime.arrays import Flags, Ids, Indices

_STATED = -2  # in place of a step: a statement says the rule itself


class Arguments:
    """`found` grows as rules are asked about, and the answers are places in it."""

    def __init__(self, pruning: Pruning, engine: Engine | None = None) -> None:
        self.found: list[Argument] = []
        self._pruning, self._engine = pruning, engine or pruning.native
        self.prover = Prover(self._engine, pruning.criterion)

    def places(self, indices: Indices) -> Ids:
        """For each rule the first of `every`, or -1 if it is not redundant."""
        items, steps = self._ranked(indices)
        asked = self._pruning.redundant[indices] & (items.lengths > 0)
        firsts, places = items.offsets[:-1][asked], np.full(len(indices), -1, np.int32)
        places[asked] = self._prove(indices[asked], items.values[firsts], steps[firsts])
        return places

    def every(self, indices: Indices) -> Ragged:
        """For each rule, an argument for each redundant item, by its most confident grounds.

        The one that decides comes first: what an exception is measured against, or else the best backed.
        """
        items, steps = self._ranked(indices)
        return Ragged(items.offsets, self._prove(indices[items.owners], items.values, steps))

    def _ranked(self, indices: Indices) -> tuple[Ragged, Ids]:
        """The redundant items of each rule in that order, and for each a step of the grounds, or -1."""
        pruning, rules = self._pruning, self._pruning.rules.take(indices)
        items = self._engine.verdicts(rules, pruning.criterion).items
        owners, steps = items.owners, np.full(len(items.values), -1, np.int32)
        is_concluded = places_in(rules.sets.take(rules.consequent), owners, items.values) >= 0
        keys = [owners, ~is_concluded]
        if grounds := pruning.grounds:
            steps = grounds.best_steps(rules, items, pruning.criterion)
            steps[is_concluded & (pruning.native.linked(rules) >= 0)[owners]] = -1
            is_named = self._name_exceptions(indices, items, is_concluded, steps)
            is_stated = is_concluded & np.isin(indices, list(pruning.stated))[owners]
            steps[is_stated], is_named = _STATED, is_named | is_stated
            is_weak = steps >= grounds.backed_count
            keys = [owners, ~is_named, is_weak, ~is_concluded & ~is_weak, np.where(is_named, 0, steps)]
        order = np.lexsort(keys[::-1])
        return Ragged(items.offsets, items.values[order]), steps[order]

    def _name_exceptions(self, indices: Indices, items: Ragged, is_concluded: Flags, steps: Ids) -> Flags:
        """Which items set an exception apart. A wholly known one gets its stand-in into `steps`."""
        exceptions, is_spared = self._pruning.exceptions, self._pruning.outcomes[indices] == Outcome.EXCEPTION
        found, owners = np.searchsorted(exceptions.rules, indices[is_spared]), items.owners
        stand_ins = np.full(len(indices), -1, np.int32)
        stand_ins[is_spared] = exceptions.steps[found]
        is_known = stand_ins[owners] >= 0
        np.copyto(steps, stand_ins[owners], where=is_known & is_concluded)
        conditions = exceptions.conditions.take(found).spread(is_spared)
        return np.where(is_known, is_concluded, places_in(conditions, owners, items.values) >= 0)

    def _prove(self, indices: Indices, items: Ids, steps: Ids) -> Ids:
        pruning, places = self._pruning, np.empty(len(items), np.int32)
        by_step = (steps >= 0) & (pruning.criterion != "definition4")  # whose proofs have set shapes
        if pruning.grounds:
            chosen = pruning.grounds.steps.take(steps[by_step])
            places[by_step] = self.prover.prove_each(chosen, items[by_step])
        rest = ~by_step & (steps != _STATED)
        places[rest] = self.prover.prove_each(pruning.rules.take(indices[rest]), items[rest])
        stated = np.flatnonzero(steps == _STATED)
        for place, rule in zip(stated.tolist(), sides_of(pruning.rules.take(indices[stated])), strict=True):
            places[place] = self.prover.prove_by(pruning.stated[indices[place]], rule, int(items[place]))
        fresh = self.prover.arguments[len(self.found) :]
        shares = self._measured([each.proof for each in fresh])
        self.found += (each._replace(share=share) for each, share in zip(fresh, shares, strict=True))
        return places

    def _measured(self, proofs: list[Proof]) -> list[Share | None]:
        vocabulary, data = self._pruning.rules.vocabulary, self._pruning.rules.data
        if not (data and proofs):
            return [None] * len(proofs)

        def ids(items: tuple[Item, ...]) -> list[int]:
            return sorted(found for item in items if (found := vocabulary.find(item)) is not None)

        lines = [proof.conclusion for proof in proofs]
        left = Ragged.of(ids(line.left) for line in lines)
        right = Ragged.of(ids(line.right) for line in lines)
        negated = np.array([line.negated for line in lines])
        return shares_of(RuleTable.from_sides(vocabulary, left, right, negated=negated).counted_in(data))
