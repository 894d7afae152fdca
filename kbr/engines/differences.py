"""What each of two bodies of knowledge implies that the other does not, whatever the data."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.protocol import Engine, Sides
from kbr.engines.proving import Prover, prove_closure
from kbr.engines.verification import both_engines
from kbr.knowledge.grounding import ground
from kbr.knowledge.statements import Knowledge, Law, Statement
from kbr.knowledge.theory import Theory
from kbr.proofs import Proof, ProofError


class Gap(NamedTuple):
    """A part of a statement that the other knowledge does not imply."""

    claim: Rule
    reached: tuple[Item, ...]  # what the other does derive from its left side


@dataclass(frozen=True, eq=False)
class Change:
    """A statement that the other knowledge does not have in the same words."""

    statement: Statement
    _judge: "_Judge"
    held: list[tuple[Sides, int]] = field(default_factory=list)  # the claims implied, with the item to prove
    failed: list[Sides] = field(default_factory=list)

    @property
    def is_implied(self) -> bool:
        """Only an implication can be. Any other kind of statement also shapes the data, or the findings."""
        return isinstance(self.statement, Law) and not self.failed

    def gaps(self) -> Iterator[Gap]:
        return map(self._judge.gap, self.failed)

    def proofs(self) -> Iterator[Proof]:
        """From the other knowledge, for each part that it implies."""
        return (self._judge.proof(*claim) for claim in self.held)


def changes_between(old: Knowledge, new: Knowledge) -> tuple[list[Change], list[Change]]:
    """The statements that only `old` has, and those that only `new` has, each judged by the other.

    Their own items are the vocabulary. In it a range or `[a].[*]` is an item too, which stands for a value
    that nothing else is known about.
    """
    statements = (*old, *new)
    items = [item for each in statements for term in each.left + each.right for item in term.items]
    members = [item for group in old.listed_groups + new.listed_groups for item in group.members]
    vocabulary = Vocabulary.of(items + members)
    before, after = _Judge(old, vocabulary), _Judge(new, vocabulary)
    return after.changes_in(before), before.changes_in(after)


def _wording(statement: Statement) -> Hashable:
    """Equal for statements that differ only in case, order or name."""
    left, right = (
        frozenset(frozenset(item.key for item in term.items) for term in side)
        for side in (statement.left, statement.right)
    )
    sides = frozenset([left, right]) if statement.is_symmetric else (left, right)
    return type(statement).__name__, statement.qualifiers, sides


def _claims(theory: Theory) -> Iterator[tuple[Statement, Sides]]:
    """Each implication as rules: one for each item that it concludes, or one with `not`."""
    for left, right, statement, negated in theory.implications:
        x, y = ({_found(theory.vocabulary, item) for item in theory.items(side)} for side in (left, right))
        rules = [Sides(sorted(x - y), sorted(y), True)] if negated else [Sides(sorted(x), [z]) for z in y - x]
        if isinstance(theory.knowledge[statement], Law):
            yield from ((theory.knowledge[statement], rule) for rule in rules)


def _found(vocabulary: Vocabulary, item: Item) -> int:
    found = vocabulary.find(item)
    assert found is not None
    return found


class _Judge:
    """One body of knowledge, asked what it implies."""

    def __init__(self, knowledge: Knowledge, vocabulary: Vocabulary) -> None:
        without_links = Knowledge(tuple(each for each in knowledge if not each.is_link))
        self._knowledge, self._theory = knowledge, ground(without_links, vocabulary)
        self._engines = both_engines(self._theory)

    def changes_in(self, other: "_Judge") -> list[Change]:
        shared = set(map(_wording, self._knowledge))
        changes = {id(each): Change(each, self) for each in other._knowledge if _wording(each) not in shared}
        asked = [(changes[id(each)], claim) for each, claim in _claims(other._theory) if id(each) in changes]
        for (change, claim), items in zip(asked, self._implied([claim for _, claim in asked]), strict=True):
            if items:
                change.held.append((claim, items[0]))
            else:
                change.failed.append(claim)
        return list(changes.values())

    @cached_property
    def _prover(self) -> Prover:
        return Prover(self._engines["native"], "closure")

    def _implied(self, claims: list[Sides]) -> list[list[int]]:
        """For each claim, the items of its right side that both engines derive."""
        left, right = Ragged.of(claim.x for claim in claims), Ragged.of(claim.y for claim in claims)
        negated = np.array([claim.negated for claim in claims], np.bool_)
        rules = RuleTable.from_sides(self._theory.vocabulary, left, right, negated=negated)

        def derived_by(engine: Engine) -> list[list[int]]:
            found = zip(claims, engine.verdicts(rules, "closure").items.difference(left).rows(), strict=True)
            return [[z for z in items if not self._is_borrowed(engine, claim, z)] for claim, items in found]

        native, clingo = map(derived_by, self._engines.values())
        if native != clingo:
            raise ProofError("the engines disagree on what the knowledge implies")
        return native

    def proof(self, claim: Sides, item: int) -> Proof:
        if claim.negated or self._theory.item(item).is_wildcard:
            return self._prover.prove(claim, item).proof
        return prove_closure(self._engines["native"], claim.x, claim.x, [item])

    def _is_borrowed(self, engine: Engine, claim: Sides, item: int) -> bool:
        """`[a].[*]` makes a rule to any value of `a` redundant, but does not say which value holds."""
        is_value = self._theory.wildcard_of[item] >= 0 and not self._theory.item(item).is_wildcard
        return is_value and not claim.negated and engine.derive(claim.x, claim.x, [item]) is None

    def gap(self, claim: Sides) -> Gap:
        given, concluded = self._theory.items(claim.x), self._theory.items(claim.y)
        added = self._theory.items(atom for atom, _ in self._engines["native"].closure(claim.x, claim.x))
        return Gap(
            Rule(given, concluded, claim.negated), tuple(dict.fromkeys(z for z in added if z not in given))
        )
