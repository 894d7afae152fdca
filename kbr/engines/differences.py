"""What each of two bodies of knowledge implies that the other does not, whatever the data.

A statement that only one of them has is taken apart into *claims*: rules with one conclusion, or with
`not`. The engines then try to derive each claim from the other knowledge.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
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
from kbr.engines.range_cases import RangeCase, RangeSplitter
from kbr.engines.verification import both_engines
from kbr.knowledge.grounding import ground
from kbr.knowledge.statements import Knowledge, Law, Statement
from kbr.knowledge.theory import Theory
from kbr.options.pruning import EngineName
from kbr.proofs import Proof, ProofError

_MOST_WORK_FOR_CLINGO = 300_000  # claims times implications; a few seconds at worst


class Gap(NamedTuple):
    """A part of a statement that the other knowledge does not imply."""

    claim: Rule
    reached: tuple[Item, ...]  # what the other does derive from its left side
    uncovered: str = ""  # numbers for which it fails, if other ranges cut the claim's own into pieces


class _Outcome(NamedTuple):
    """Whether one claim follows from some knowledge."""

    claim: Sides
    # The rules that prove it, each with the item to prove: the claim itself, or its cases. None if it fails.
    proved_by: list[tuple[Sides, int]] | None
    uncovered: str = ""


@dataclass(frozen=True, eq=False)
class StatementChange:
    """A statement that the other knowledge does not have in the same words."""

    statement: Statement
    _judge: "KnowledgeJudge"
    _outcomes: list[_Outcome] = field(default_factory=list)

    @property
    def is_implied(self) -> bool:
        """Whether the other knowledge implies the statement.

        Only a law can be implied. Any other kind of statement also shapes the data, or the findings.
        """
        return isinstance(self.statement, Law) and all(each.proved_by is not None for each in self._outcomes)

    def gaps(self) -> Iterator[Gap]:
        """The parts of the statement that the other knowledge does not imply."""
        return (self._judge.gap(outcome) for outcome in self._outcomes if outcome.proved_by is None)

    def proofs(self) -> Iterator[Proof]:
        """The distinct proofs, from the other knowledge, of the parts that it implies."""
        seen = set()
        for outcome in self._outcomes:
            for rule, item in outcome.proved_by or ():
                proof = self._judge.proof(rule, item)
                if proof not in seen:
                    seen.add(proof)
                    yield proof


def changes_between(old: Knowledge, new: Knowledge) -> tuple[list[StatementChange], list[StatementChange]]:
    """The statements that only `old` has, and those that only `new` has, each judged by the other.

    Their own items are the vocabulary. In it a range or `[a].[*]` is an item too, which stands for a value
    that nothing else is known about.
    """
    items = [
        item for statement in (*old, *new) for term in statement.terms for item in term.items + term.literals
    ]
    members = [item for group in old.listed_groups + new.listed_groups for item in group.members]
    vocabulary = Vocabulary.of(items + members)
    before, after = KnowledgeJudge(old, vocabulary), KnowledgeJudge(new, vocabulary)
    return after.changes_in(before), before.changes_in(after)


def _wording(statement: Statement) -> Hashable:
    """A value that is equal for statements that differ only in case, order or name."""
    left, right = (
        frozenset(frozenset(item.key for item in term.literals) for term in side)
        for side in (statement.left, statement.right)
    )
    sides = frozenset([left, right]) if statement.is_symmetric else (left, right)
    return type(statement).__name__, statement.qualifiers, sides


def _claims(theory: Theory) -> Iterator[tuple[Statement, Sides]]:
    """Each implication of a law as rules: one for each item that it concludes, or one with `not`."""

    def ids(atoms: Sequence[int]) -> set[int]:
        """A wildcard is an atom past the vocabulary, but in a claim it is the item of that name."""
        found = map(theory.vocabulary.find, theory.items(atoms))
        return {item for item in found if item is not None}

    for implication in theory.implications:
        statement = theory.knowledge[implication.statement]
        if not isinstance(statement, Law):
            continue
        x, y = ids(implication.left), ids(implication.right)
        if implication.negated:
            yield statement, Sides(sorted(x - y), sorted(y), negated=True)
        else:
            yield from ((statement, Sides(sorted(x), [item])) for item in sorted(y - x))


class KnowledgeJudge:
    """One body of knowledge, asked what it implies."""

    def __init__(self, knowledge: Knowledge, vocabulary: Vocabulary) -> None:
        without_links = Knowledge(tuple(statement for statement in knowledge if not statement.is_link))
        self.knowledge = knowledge
        self.theory = ground(without_links, vocabulary)
        self._engines = both_engines(self.theory)
        self._splitter = RangeSplitter(vocabulary)

    def changes_in(self, other: "KnowledgeJudge") -> list[StatementChange]:
        """The statements of `other` that this knowledge lacks, each with what of it follows from here."""
        shared = set(map(_wording, self.knowledge))
        unshared = [statement for statement in other.knowledge if _wording(statement) not in shared]
        # Statements are told apart by identity, since a file may repeat a line.
        wanted = set(map(id, unshared))
        asked = [(statement, claim) for statement, claim in _claims(other.theory) if id(statement) in wanted]
        outcomes = defaultdict(list)
        for (statement, _), outcome in zip(asked, self._outcomes([claim for _, claim in asked]), strict=True):
            outcomes[id(statement)].append(outcome)
        return [StatementChange(statement, self, outcomes[id(statement)]) for statement in unshared]

    def ruled_out(self, given: list[int], candidates: Sequence[int]) -> list[int]:
        """Those of some items for which `given -> not item` follows."""
        proved = self._proved_items([Sides(given, [item], negated=True) for item in candidates])
        return [item for item in proved if item is not None]

    def proof(self, claim: Sides, item: int, engine: EngineName = "native") -> Proof:
        """The proof of a claim that follows from this knowledge."""
        if claim.negated or self.theory.item(item).is_wildcard:
            return self._provers[engine].prove(claim, item).proof
        return prove_closure(self._engines[engine], claim.x, claim.x, [item])

    def gap(self, outcome: _Outcome) -> Gap:
        """A claim that does not follow, with all that does follow from its left side."""
        x, y, negated = outcome.claim
        given = self.theory.items(x)
        added = self.theory.items(addition.atom for addition in self._engines["native"].closure(x, x))
        reached = tuple(item for item in dict.fromkeys(added) if item not in given)
        return Gap(Rule(given, self.theory.items(y), negated), reached, outcome.uncovered)

    @cached_property
    def _provers(self) -> dict[EngineName, Prover]:
        return {name: Prover(engine, "closure") for name, engine in self._engines.items()}

    def _outcomes(self, claims: list[Sides]) -> Iterator[_Outcome]:
        """Each claim is tried as a whole and, if that fails, for each piece of its ranges."""
        proved = self._proved_items(claims)
        cases = [
            self._cases(claim) if item is None else None for claim, item in zip(claims, proved, strict=True)
        ]
        proved_in_case = iter(self._proved_items([rule for split in cases for rule, _ in split or ()]))
        for claim, item, split in zip(claims, proved, cases, strict=True):
            if split is None:
                yield _Outcome(claim, None if item is None else [(claim, item)])
                continue
            held, failed = [], []
            for rule, case in split:
                if (item_in_case := next(proved_in_case)) is None:
                    failed.append(case.description)
                else:
                    held.append((rule, item_in_case))
            if failed:
                yield _Outcome(claim, None, uncovered=failed[0])
            else:
                yield _Outcome(claim, held)

    def _cases(self, claim: Sides) -> list[tuple[Sides, RangeCase]] | None:
        """A rule for each case of a claim that still needs a proof, or None if the claim has no range."""
        cases = self._splitter.cases(claim.x)
        if cases is None:
            return None
        return [
            (claim._replace(x=sorted(case.items.difference(claim.y))), case)
            for case in cases
            if claim.negated or not case.items.issuperset(claim.y)
        ]

    def _proved_items(self, claims: list[Sides]) -> list[int | None]:
        """For each claim, an item of its right side that follows, or None.

        clingo derives the answers again: all of them or, where that would take minutes, an even sample.
        """
        if not claims:
            return []
        derived = self._derived_items(self._engines["native"], claims)
        stride = 1 + len(claims) * len(self.theory.implications) // _MOST_WORK_FOR_CLINGO
        if self._derived_items(self._engines["clingo"], claims[::stride]) != derived[::stride]:
            raise ProofError("the engines disagree on what the knowledge implies")
        return [items[0] if items else None for items in derived]

    def _derived_items(self, engine: Engine, claims: list[Sides]) -> list[list[int]]:
        """For each claim, the items of its right side that one engine derives."""
        left, right = Ragged.of(claim.x for claim in claims), Ragged.of(claim.y for claim in claims)
        negated = np.array([claim.negated for claim in claims], np.bool_)
        rules = RuleTable.from_sides(self.theory.vocabulary, left, right, negated=negated)
        concluded = engine.verdicts(rules, "closure").items.difference(left).rows()
        return [
            [item for item in items if not self._is_borrowed(engine, claim, item)]
            for claim, items in zip(claims, concluded, strict=True)
        ]

    def _is_borrowed(self, engine: Engine, claim: Sides, item: int) -> bool:
        """Whether an item is redundant only because a wildcard took it from the claim itself.

        `[a].[*]` makes a rule to any value of `a` redundant, but does not say which value holds.
        """
        is_value = self.theory.wildcard_of[item] >= 0 and not self.theory.item(item).is_wildcard
        return is_value and not claim.negated and engine.derive(claim.x, claim.x, [item]) is None
