"""Proofs that rules are redundant: for one rule, or for millions that share a few derivations."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from heapq import merge
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item, format_items
from kbr.core.ragged import Ragged
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.derivations import Derivation, two_step_proof
from kbr.engines.protocol import Condition, Engine, Sides
from kbr.knowledge.theory import NO_STATEMENT, Implication
from kbr.measures.share import Share
from kbr.messages.text import listed
from kbr.options.pruning import Criterion
from kbr.proofs import Checker, Lemma, Line, Proof, ProofError
from kbr.proofs.checker import Items
from kbr.runtime.arrays import Ids


class Argument(NamedTuple):
    """A redundant item with its checked proof. One argument can serve many rules."""

    item: Item
    proof: Proof
    share: Share | None = None  # of the step that the proof concludes, once it is measured in the data

    def assumes(self, rule: Rule) -> bool:
        """Whether a condition is derived with the help of the conclusion, as only `algorithm1` allows."""
        return self.item in rule.antecedent and any(z in rule.consequent for z in self.proof.conclusion.left)

    def sentence(self, rule: Rule) -> str:
        """Why `rule` is redundant, in plain words."""
        shown = self.proof.conclusion
        premises = format_items(shown.left)
        role = "condition" if self.item in rule.antecedent else "conclusion"
        if shown.by == "link":
            relation = "avoid each other" if shown.negated else "go together"
            claim = f"{premises} and {self.item} are known to {relation}"
        elif shown.negated:
            absent = format_items(shown.right)
            claim = f"{premises} is known to rule out {absent}" if premises else f"{absent} is ruled out"
            claim = f"The absence is expected, since {claim}"
        else:
            basis = f"follows from {premises}" if premises else "is taken for granted"
            claim = f"The {role} {self.item} {basis}"
        caveat = ", if the rule under test is assumed" if self.assumes(rule) else ""
        measured = f" In the data that holds for {self.share}." if self.share else ""
        return f"{claim}, by {listed(self.proof.grounds)}{caveat}.{measured}"


def prove_closure(
    engine: Engine, start: Sequence[int], under_test: Sequence[int], goals: Sequence[int]
) -> Proof:
    """The engine's proof that `goals`, which must be in cl(start), follow from some of `start`."""
    fired = engine.derive(start, under_test, goals)
    if fired is None:
        raise ProofError(f"the engine cannot derive {format_items(engine.theory.items(goals))}")
    return Derivation(engine.theory, start, under_test).fire(fired).proof_of(goals)


def cased_items(vocabulary: Vocabulary) -> list[Item]:
    """The items that only their case tells from another, under `--case keep`."""
    namesakes = Counter(item.key for item in vocabulary)
    return [item for item in vocabulary if namesakes[item.key] > 1]


class Prover:
    """Turns an engine's derivations into arguments. Each has passed the checker, and is derived once.

    `arguments` grows as rules are proved; `prove_each` answers with places in it.
    """

    def __init__(self, engine: Engine, criterion: Criterion) -> None:
        theory = engine.theory
        self.arguments: list[Argument] = []
        self._engine, self._theory, self._criterion = engine, theory, criterion
        self._checker = Checker(theory.knowledge, cased_items(theory.vocabulary))
        # By the item struck and one premise, so that a rule meets few that cannot fit it; shortest first.
        self._lemmas: dict[tuple[Item, Item | None], list[tuple[int, int, Lemma]]] = defaultdict(list)
        self._denials = [each for each in theory.implications if each.negated]

    def prove(self, rule: Sides, item: int) -> Argument:
        """The argument that `item`, which must be redundant in `rule`, is so."""
        return self.arguments[self._derived(rule, item)]

    def prove_surprise(self, rule: Sides, expected: int) -> Proof | None:
        """The proof of what a rule goes against, or None if it goes against nothing.

        `expected` is the rule's answer from `NativeEngine.expected`. Failing that, the rule may break a
        `not`.
        """
        x, y, negated = rule
        if expected >= 0:
            return prove_closure(self._engine, x, x, y if negated else [expected])
        if negated or not self._denials:
            return None
        sides = Ragged.of([x]), Ragged.of([y])
        opposite = RuleTable.from_sides(self._theory.vocabulary, *sides, negated=np.ones(1, np.bool_))
        denied = (z for z in self._engine.verdicts(opposite, "closure").items.row(0) if z in y)
        return next((proof for item in denied for proof in self._ruling_out(x, y, item, self._denials)), None)

    def prove_each(self, rules: RuleTable, items: Ids) -> Ids:
        """The place in `arguments` for one redundant item of each rule.

        Rules that test the same item against the same set are proved together.
        """
        contexts = rules.union.astype(np.int64)
        if self._criterion == "closure":
            left = rules.sets.take(rules.antecedent)
            is_condition = left.any(left.values == np.repeat(items, left.lengths))
            contexts = np.where(is_condition, rules.antecedent, contexts)
        keys = contexts * len(rules.vocabulary) + items
        may_be_linked = (rules.sets.lengths[rules.union] == 2) & bool(self._theory.pairings)
        alone = np.flatnonzero(rules.is_negated | may_be_linked | (self._criterion == "definition4"))
        keys[alone] = -1 - alone  # their proofs depend on both sides, so each gets a key of its own
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        places = map(self._recalled, sides_of(rules.take(first)), items[first].tolist())
        return np.fromiter(places, np.int32, len(first))[group]

    def prove_by(self, statement: int, rule: Sides, item: int) -> int:
        """The place in `arguments` for a conclusion of a rule that `statement` says word for word."""
        x, y, negated = rule
        for index, each in enumerate(self._theory.implications):
            is_the_rule = {*each.left} == {*x} and each.negated == negated and item in each.right
            if each.statement == statement and is_the_rule:
                start = Derivation(self._theory, x, [*x, *y])
                proof = start.proof_against(each) if negated else start.fire([index]).proof_of([item])
                if self._checker.check(proof).strikes(*self._claim(rule, item)):
                    self.arguments.append(Argument(self._theory.item(item), proof))
                    return len(self.arguments) - 1
        return self._recalled(rule, item)

    def _recalled(self, rule: Sides, item: int) -> int:
        """The place in `arguments` of the shortest earlier argument that fits, or else of a new one."""
        claim = self._claim(rule, item)
        struck, x, y, *_ = claim
        candidates = [self._lemmas.get((struck, premise), []) for premise in (None, *x, *y)]
        for _, place, lemma in merge(*filter(None, candidates)):
            if lemma.strikes(*claim):
                return place
        return self._derived(rule, item)

    def _derived(self, rule: Sides, item: int) -> int:
        """Make a new argument, pass it through the checker, and return its place in `arguments`."""
        struck, place = self._theory.item(item), len(self.arguments)
        proof = next(self._proofs(rule, item), None)
        if proof is None or not (lemma := self._checker.check(proof)).strikes(*self._claim(rule, item)):
            raise ProofError(f"the engine calls {struck} redundant, but does not prove it")
        if not all(map(self._theory.has_one_value, proof.one_valued_columns)):
            raise ProofError(f"the proof for {struck} takes a list to have one value in a row")
        insort(self._lemmas[struck, min(lemma.left, default=None)], (len(proof.lines), place, lemma))
        self.arguments.append(Argument(struck, proof))
        return place

    def _claim(self, rule: Sides, item: int) -> tuple[Item, Items, Items, bool, Criterion]:
        """That `item` is redundant in `rule`, as the arguments of `Lemma.strikes`."""
        x, y = (frozenset(map(self._theory.vocabulary.__getitem__, side)) for side in (rule.x, rule.y))
        return self._theory.item(item), x, y, rule.negated, self._criterion

    def _proofs(self, rule: Sides, item: int) -> Iterator[Proof]:
        """The proofs that the criterion accepts, the one that asks least of the reader first."""
        x, y, negated = rule
        if list(y) == [item] and len(x) == 1:
            yield from self._links(x[0], item, negated)
        if negated and item in y:
            yield from self._ruling_out(x, y, item, self._denials + self._rivalries(x, y))
        elif self._criterion == "definition4":
            conditions = [c for c in self._engine.conditions(x, y) if c.item == item]
            conditions.sort(key=lambda condition: len(condition.implications))
            yield from (self._proof_of_condition(condition, x, y) for condition in conditions)
        else:
            yield from self._from_other_items(rule, item)

    def _from_other_items(self, rule: Sides, item: int) -> Iterator[Proof]:
        """Proofs that `item` follows from the rest of X or, where the criterion allows, of X ∪ Y."""
        x, y, negated = rule
        both = sorted([*x, *y])
        attempts = [(x, x if item in x else both)]
        if item in y or (self._criterion == "algorithm1" and not negated):
            attempts.append((both, both))
        for pool, under_test in attempts:
            start = [other for other in pool if other != item]
            if (fired := self._engine.derive(start, under_test, [item])) is not None:
                yield Derivation(self._theory, start, under_test).fire(fired).proof_of([item])

    def _ruling_out(
        self, x: Sequence[int], y: Sequence[int], item: int, denials: list[Implication]
    ) -> Iterator[Proof]:
        """Proofs by one of `denials` that X rules out a part of Y that has `item`, the direct ones first."""
        for denial in denials:
            is_direct = item in denial.right and set(denial.right) <= set(y)
            if is_direct and (fired := self._engine.derive(x, x, denial.left)) is not None:
                yield Derivation(self._theory, x, x).fire(fired).proof_against(denial)
        both = list(dict.fromkeys([item, *x, *y]))
        turned = [
            Derivation(self._theory, both, both).fire(fired).proof_by_contraposition(denial, x, item)
            for denial in denials
            if (fired := self._engine.derive(both, both, denial.left + denial.right)) is not None
        ]
        yield from sorted(turned, key=lambda proof: (len(proof.conclusion.right), len(proof.lines)))

    def _rivalries(self, x: Sequence[int], y: Sequence[int]) -> list[Implication]:
        """The rival values in cl(X ∪ Y), as negated implications `[v] -> not [w]`, both ways round."""
        if (self._theory.rivalry.column < 0).all():
            return []
        both = sorted({*x, *y})
        closure = [*both, *(addition.atom for addition in self._engine.closure(both, both))]
        return [
            Implication((one,), (other,), NO_STATEMENT, negated=True)
            for pair in self._theory.rivalry.pairs_among(closure)
            for one, other in (pair, pair[::-1])
        ]

    def _links(self, x: int, y: int, negated: bool) -> Iterator[Proof]:
        """A proof of one line for each tendency that pairs the items `x` and `y` with this sign."""
        sides = self._theory.items([x]), self._theory.items([y])
        for pairing in self._theory.pairings:
            if pairing.negated == negated and pairing.pairs(x, y):
                line = Line(*sides, "link", (pairing.statement + 1,), negated)
                yield Proof((line,), self._theory.knowledge)

    def _proof_of_condition(self, condition: Condition, x: Sequence[int], y: Sequence[int]) -> Proof:
        """The proof of one way in which Definition 4 holds of the rule X → Y."""
        if condition.number == 2:
            return two_step_proof(self._theory, condition.implications, x, y)
        start = [item for item in (y if condition.number == 4 else x) if item != condition.item]
        derivation = Derivation(self._theory, start, [*x, *y])
        return derivation.fire(condition.implications).proof_of([condition.item])


def sides_of(rules: RuleTable) -> Iterator[Sides]:
    """Each rule of a table in item ids."""
    left, right = (rules.sets.take(ids).rows() for ids in (rules.antecedent, rules.consequent))
    return map(Sides, left, right, rules.is_negated.tolist())
