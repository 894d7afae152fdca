"""Both engines on the same rules, and where they differ."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from textwrap import indent
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item, format_items
from kbr.core.itemsets import EMPTY
from kbr.core.rules import Rule, RuleTable
from kbr.engines.asp.engine import ClingoEngine, ReferenceEngine
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Engine, Sides
from kbr.engines.proving import Prover, sides_of
from kbr.knowledge.theory import Theory
from kbr.messages.text import counted, printable
from kbr.options.pruning import Criterion, EngineName
from kbr.proofs import ProofError
from kbr.runtime import progress
from kbr.runtime.arrays import Flags, Ids

RULES_IN_A_SLICE = 400_000

_DISAGREEMENTS_PRINTED = 10
_REFERENCE_SAMPLE = (100, 5_000)  # rules: the fewest and the most
_REFERENCE_WORK = 200_000  # rules times implications


def both_engines(theory: Theory, reference: bool = False) -> dict[EngineName, Engine]:
    """The two engines for a theory. With `reference`, clingo runs the plain encodings."""
    clingo = ReferenceEngine if reference else ClingoEngine
    return {"native": NativeEngine(theory), "clingo": clingo(theory)}


class JointVerdicts(NamedTuple):
    """For each rule, what the two engines say of it together."""

    redundant: Flags  # both engines say so, and it is no base rate
    disputed: Flags  # they differ on the verdict, or on the redundant items

    @classmethod
    def joined(cls, size: int, slices: Iterable[tuple[Ids, "JointVerdicts"]]) -> "JointVerdicts":
        """The verdicts on `size` rules, from those on slices of them, each with the numbers of its rules."""
        whole = cls(np.zeros(size, np.bool_), np.zeros(size, np.bool_))
        with progress.task("Verifying", size) as advance:
            for numbers, part in slices:
                whole.redundant[numbers], whole.disputed[numbers] = part
                advance(len(numbers))
        return whole


def compare_engines(
    theory: Theory, rules: RuleTable, criterion: Criterion, reference: bool = False
) -> JointVerdicts:
    """Have both engines judge every rule, a slice at a time."""
    engines = both_engines(theory, reference)
    slices = ((part, _compare(engines, rules.take(part), criterion)) for part in slices_of(rules))
    return JointVerdicts.joined(len(rules), slices)


def _compare(engines: dict[EngineName, Engine], rules: RuleTable, criterion: Criterion) -> JointVerdicts:
    """Have both engines judge some rules, and compare the verdicts and the redundant items."""
    native = engines["native"]
    ours, theirs = native.verdicts(rules, criterion), engines["clingo"].verdicts(rules, criterion)
    quick = native.redundant(rules, criterion)  # what pruning relies on, and a path of its own
    disputed = (ours.redundant != theirs.redundant) | (quick != theirs.redundant)
    offsets, values = ours.items
    if not (np.array_equal(offsets, theirs.items.offsets) and np.array_equal(values, theirs.items.values)):
        for one, other in (ours.items, theirs.items), (theirs.items, ours.items):
            disputed |= one.difference(other).lengths > 0
    return JointVerdicts(quick & theirs.redundant & (rules.antecedent != EMPTY), disputed)


def slices_of(rules: RuleTable, at_least: int = 1) -> list[Ids]:
    """The numbers of the rules in each slice. Rules with the same X ∪ Y stay near, since they share sets."""
    order = np.argsort(rules.union, kind="stable").astype(np.int32)
    return np.array_split(order, max(at_least, 1 + len(order) // RULES_IN_A_SLICE))


def reference_sample(theory: Theory, rules: RuleTable) -> RuleTable:
    """As many of the rules as the reference encodings judge in some seconds. It is the same every time."""
    size = int(np.clip(_REFERENCE_WORK // (1 + len(theory.implications)), *_REFERENCE_SAMPLE))
    if len(rules) <= size:
        return rules
    return rules.take(np.sort(np.random.default_rng(0).choice(len(rules), size, replace=False)))


class Opinion(NamedTuple):
    """What one engine makes of a rule."""

    redundant: bool
    items: tuple[Item, ...]  # the redundant ones
    reasoning: str  # about the items in dispute

    def __str__(self) -> str:
        verdict = "redundant" if self.redundant else "not redundant"
        items = f", by {format_items(self.items)}" if self.items else ""
        return f"{verdict}{items}\n{indent(self.reasoning, '  ')}".rstrip()


class Disagreement(NamedTuple):
    """A rule on which the engines differ, with what each makes of it."""

    rule: Rule
    native: Opinion
    clingo: Opinion

    def __str__(self) -> str:
        return printable(f"{self.rule}\n" + indent(f"native: {self.native}\nclingo: {self.clingo}", "  "))


@dataclass(frozen=True)
class Disagreements:
    """The rules in dispute, in their order. The reasoning is worked out when one is asked for."""

    theory: Theory
    rules: RuleTable
    criterion: Criterion
    reference: bool = False  # clingo ran the reference encodings

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Disagreement]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: int) -> Disagreement:
        table = self.rules.take(np.array([index]))
        (rule,) = sides_of(table)
        engines = both_engines(self.theory, self.reference).values()
        found = [engine.verdicts(table, self.criterion).items.row(0) for engine in engines]
        contested = sorted(set(found[0]) ^ set(found[1]))
        opinions = []
        for engine, items in zip(engines, found, strict=True):
            reasoning = [
                self._case_for(engine, rule, item)
                if item in items
                else self._case_against(engine, rule, item)
                for item in contested
            ]
            redundant = bool(engine.redundant(table, self.criterion)[0])
            opinions.append(Opinion(redundant, engine.theory.items(items), "\n".join(reasoning)))
        return Disagreement(table.rules()[0], *opinions)

    def _case_for(self, engine: Engine, rule: Sides, item: int) -> str:
        """Why an engine calls an item redundant: its proof, and whether that passes the checker."""
        name = self.theory.item(item)
        try:
            proof = Prover(engine, self.criterion).prove(rule, item).proof
        except ProofError as error:
            return f"Its proof for {name} does not hold: {error}."
        return f"{name} is redundant, by a proof that passes the checker:\n{indent(str(proof), '  ')}"

    def _case_against(self, engine: Engine, rule: Sides, item: int) -> str:
        """Why an engine does not call an item redundant: the closure in which it looked for it."""
        x, y, negated = rule
        name = self.theory.item(item)
        if negated and item in y:
            both = sorted([*x, *y])
            return f"{name} leads to no `not` statement that fails in {self._closure(engine, both, both)}."
        if self.criterion == "definition4":
            return f"No condition of Definition 4 names {name}."
        on_its_own_side = negated or (item in x and self.criterion == "closure")
        under_test = x if on_its_own_side else sorted([*x, *y])
        rest = [other for other in under_test if other != item]
        return f"It does not derive {name}, and has {self._closure(engine, rest, under_test)}."

    def _closure(self, engine: Engine, start: Sequence[int], under_test: Sequence[int]) -> str:
        """An engine's closure of `start`, written as `cl([a]) = {[a], [b]}`."""
        atoms = [*start, *(addition.atom for addition in engine.closure(start, under_test))]
        return (
            f"cl({format_items(self.theory.items(start))}) = {{{format_items(engine.theory.items(atoms))}}}"
        )


@dataclass(frozen=True, repr=False)
class Verification:
    """What came of running both engines. It is true if they agree, and prints its findings."""

    criterion: Criterion
    rule_count: int
    redundant_count: int  # by both engines
    disagreements: Disagreements
    left_out: int = 0  # the rules that were not in the sample

    @property
    def agrees(self) -> bool:
        return not len(self.disagreements)

    def __bool__(self) -> bool:
        return self.agrees

    def __repr__(self) -> str:
        return f"<Verification: {self.summary}>"

    def __str__(self) -> str:
        shown = list(map(str, islice(self.disagreements, _DISAGREEMENTS_PRINTED)))
        rest = len(self.disagreements) - len(shown)
        if rest:
            shown.append(f"... and {rest:,} more.")
        return "\n\n".join([self.summary, *shown])

    @property
    def summary(self) -> str:
        """One sentence on how many rules were judged, and whether the engines agree."""
        engines = f"native and {'the reference encoding' if self.disagreements.reference else 'clingo'}"
        rules = f"{counted(self.rule_count, 'rule')} under {self.criterion}"
        total = self.rule_count + self.left_out
        sample = f" They are a random sample (seed 0) of all {total:,}." if self.left_out else ""
        if self.agrees:
            return f"{engines} agree on {rules}: {self.redundant_count:,} redundant.{sample}"
        return f"{engines} DISAGREE on {len(self.disagreements):,} of {rules}.{sample}"
