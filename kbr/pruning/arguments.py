"""The proofs behind a pruning, each with how far the data bear out what it concludes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Engine
from kbr.engines.proving import Argument, Prover, sides_of
from kbr.measures.share import Share
from kbr.proofs import Proof
from kbr.pruning.backing import places_in
from kbr.pruning.implied_rules import ImpliedRules
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import shares_of
from kbr.runtime.arrays import Flags, Ids, Indices

# These stand in place of an implied rule.
_NONE = -1
_STATED = -2  # a statement says the rule itself


class _RankedItems(NamedTuple):
    """The redundant items of some rules. Within a rule, the item that decided its outcome comes first."""

    items: Ragged
    implied_rules: Ids  # for each item, the place of the implied rule to prove, or `_NONE` or `_STATED`


class Arguments:
    """Finds the arguments for the rules of one pruning. Many rules can share one argument.

    `found` grows as rules are asked about, and the answers are places in it.
    """

    def __init__(self, pruning: Pruning, engine: Engine | None = None) -> None:
        self.found: list[Argument] = []
        self._pruning = pruning
        self._engine = engine or pruning.native
        self.prover = Prover(self._engine, pruning.criterion)
        self._argument_of_derivation: dict[tuple[int, int], int] = {}  # by implied rule and item

    def places(self, indices: Indices) -> Ids:
        """For each of these rules, the argument that decided its outcome, or -1 if it is not redundant."""
        items, implied_rules = self._ranked(indices)
        has_argument = self._pruning.redundant[indices] & (items.lengths > 0)
        first = items.offsets[:-1][has_argument]
        places = np.full(len(indices), -1, np.int32)
        places[has_argument] = self._prove(indices[has_argument], items.values[first], implied_rules[first])
        return places

    def every(self, indices: Indices) -> Ragged:
        """For each of these rules, an argument for each redundant item, the one that decided coming first."""
        items, implied_rules = self._ranked(indices)
        return Ragged(items.offsets, self._prove(indices[items.owners], items.values, implied_rules))

    def _ranked(self, indices: Indices) -> _RankedItems:
        """The redundant items of these rules, each with the most confident implied rule that gives it.

        First comes what sets an exception apart, or what a statement says word for word. Then come the backed
        conclusions, the backed conditions and the unbacked items, in each group the most confident first.
        """
        pruning, backing = self._pruning, self._pruning.backing
        rules = pruning.rules.take(indices)
        items = self._engine.verdicts(rules, pruning.criterion).items
        rule_of_item = items.owners
        is_conclusion = places_in(rules.sets.take(rules.consequent), rule_of_item, items.values) >= 0
        if backing is None:
            implied_rules = np.full(len(items.values), _NONE, np.int32)
            sort_keys = [rule_of_item, ~is_conclusion]
        else:
            implied_rules = backing.most_confident(rules, items, pruning.criterion)
            is_linked = pruning.native.linked(rules) >= 0
            implied_rules[is_conclusion & is_linked[rule_of_item]] = _NONE
            sets_apart = self._mark_exceptions(indices, items, is_conclusion, implied_rules)
            is_stated = is_conclusion & np.isin(indices, list(pruning.stated))[rule_of_item]
            implied_rules[is_stated] = _STATED
            decides = sets_apart | is_stated
            is_unbacked = implied_rules >= backing.implied.backed_count
            is_backed_condition = ~is_conclusion & ~is_unbacked
            confidence_rank = np.where(decides, 0, implied_rules)
            sort_keys = [rule_of_item, ~decides, is_unbacked, is_backed_condition, confidence_rank]
        order = np.lexsort(sort_keys[::-1])
        return _RankedItems(Ragged(items.offsets, items.values[order]), implied_rules[order])

    def _mark_exceptions(
        self, indices: Indices, items: Ragged, is_conclusion: Flags, implied_rules: Ids
    ) -> Flags:
        """Whether each of the redundant `items` is one that sets an exception apart from its stand-in.

        In a wholly known exception that item is the conclusion, and `implied_rules` gets its stand-in.
        """
        exceptions, rule_of_item = self._pruning.exceptions, items.owners
        is_exception = self._pruning.outcomes[indices] == Outcome.EXCEPTION
        places = np.searchsorted(exceptions.rules, indices[is_exception])
        stand_ins = np.full(len(indices), _NONE, np.int32)
        stand_ins[is_exception] = exceptions.implied_rules[places]
        is_known = stand_ins[rule_of_item] >= 0
        np.copyto(implied_rules, stand_ins[rule_of_item], where=is_known & is_conclusion)
        further_conditions = exceptions.conditions.take(places).spread(is_exception)
        is_further_condition = places_in(further_conditions, rule_of_item, items.values) >= 0
        return np.where(is_known, is_conclusion, is_further_condition)

    def _prove(self, indices: Indices, items: Ids, implied_rules: Ids) -> Ids:
        """The place in `found` of an argument for each item of each rule, by the implied rule beside it."""
        pruning, prover = self._pruning, self.prover
        places = np.empty(len(items), np.int32)
        is_stated = implied_rules == _STATED
        # A proof under Definition 4 has a set shape, which must fit the rule itself.
        is_implied = (implied_rules >= 0) & (pruning.criterion != "definition4")
        if pruning.backing:
            implied = pruning.backing.implied
            places[is_implied] = self._prove_implied(implied, implied_rules[is_implied], items[is_implied])
        rest = ~is_implied & ~is_stated
        places[rest] = prover.prove_each(pruning.rules.take(indices[rest]), items[rest])
        stated_rules = sides_of(pruning.rules.take(indices[is_stated]))
        for place, rule in zip(np.flatnonzero(is_stated).tolist(), stated_rules, strict=True):
            places[place] = prover.prove_by(pruning.stated[indices[place]], rule, int(items[place]))

        new = prover.arguments[len(self.found) :]
        shares = self._measured([argument.proof for argument in new])
        self.found += (argument._replace(share=share) for argument, share in zip(new, shares, strict=True))
        return places

    def _prove_implied(self, implied: ImpliedRules, which: Ids, items: Ids) -> Ids:
        """The place among the prover's arguments of a proof of each of these implied rules."""
        places = np.empty(len(which), np.int32)
        is_minimal = ~np.isin(which, list(implied.derivations))
        places[is_minimal] = self.prover.prove_each(implied.rules.take(which[is_minimal]), items[is_minimal])
        for place in np.flatnonzero(~is_minimal).tolist():
            places[place] = self._prove_by_derivation(implied, int(which[place]), int(items[place]))
        return places

    def _prove_by_derivation(self, implied: ImpliedRules, rule: int, item: int) -> int:
        """Prove an implied rule from its own statements, since all of them would prove an unbacked one."""
        if (rule, item) not in self._argument_of_derivation:
            theory = self._pruning.native.theory.keeping(implied.derivations[rule])
            (sides,) = sides_of(implied.rules.take(np.array([rule])))
            argument = Prover(NativeEngine(theory), self._pruning.criterion).prove(sides, item)
            self._argument_of_derivation[rule, item] = len(self.prover.arguments)
            self.prover.arguments.append(argument)
        return self._argument_of_derivation[rule, item]

    def _measured(self, proofs: list[Proof]) -> list[Share | None]:
        """The confidence in the data of what each proof concludes, or None where it cannot be measured."""
        vocabulary, data = self._pruning.rules.vocabulary, self._pruning.rules.data
        if not (data and proofs):
            return [None] * len(proofs)

        def ids(items: Iterable[Item]) -> list[int]:
            return sorted(found for found in map(vocabulary.find, items) if found is not None)

        conclusions = [proof.conclusion for proof in proofs]
        left = Ragged.of(ids(line.left) for line in conclusions)
        right = Ragged.of(ids(line.right) for line in conclusions)
        negated = np.array([line.negated for line in conclusions])
        return shares_of(RuleTable.from_sides(vocabulary, left, right, negated=negated).counted_in(data))
