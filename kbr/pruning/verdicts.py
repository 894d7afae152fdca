"""From verdicts to what is kept: the engine, then the safeguards, `--rewrite` and the reductions."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.theory import Theory
from kbr.options.pruning import PruneOptions
from kbr.pruning.cores import lacking_core, with_missing_cores
from kbr.pruning.premises import Premises, engine_named
from kbr.pruning.reductions.chain import check_names, reduce_rules
from kbr.pruning.safeguards.exception_rules import Exceptions, find_exceptions
from kbr.runtime.arrays import Counts, Flags, Indices
from kbr.runtime.threads import batches, run_tasks

_MOST_POINTS_OF_A_CURVE = 40


class Outcome(IntEnum):
    KEPT = 0
    EXCEPTION = 1
    STRANDED = 2
    PRUNED = 3
    REDUCED = 4

    @property
    def status(self) -> str:
        return ("kept", "spared", "spared", "pruned", "pruned")[self]


class Reduced(NamedTuple):
    """The rules that `--reduce` removed, ascending."""

    rules: Counts
    by: NDArray[np.int8]  # an index into the names given
    witnesses: Ragged  # the rules that made each redundant


@dataclass(frozen=True, eq=False)
class Pruning:
    """What became of each rule. All but the verdicts are worked out by the native engine."""

    rules: RuleTable  # those given, and then the cores that `--rewrite` added
    given: int
    options: PruneOptions
    premises: Premises
    native: NativeEngine
    redundant: Flags
    outcomes: NDArray[np.uint8]
    exceptions: Exceptions
    reduced: Reduced

    @property
    def theory(self) -> Theory:
        return self.premises.theory

    @property
    def knowledge(self) -> Knowledge:
        return self.theory.knowledge

    @property
    def kept(self) -> Flags:
        """Kept or spared."""
        return self.outcomes < Outcome.PRUNED

    @cached_property
    def totals(self) -> dict[Outcome, int]:
        return {outcome: int(np.count_nonzero(self.outcomes == outcome)) for outcome in Outcome}

    @property
    def ratio(self) -> float:
        """The share of the rules given that were removed."""
        return np.count_nonzero(~self.kept[: self.given]) / self.given if self.given else 0.0

    @cached_property
    def surprises(self) -> Flags:
        return self.native.surprises(self.rules) & (self.rules.antecedent != EMPTY)

    @cached_property
    def saved_by_setting_aside(self) -> Flags:
        """The rules that would be redundant if every statement were used."""
        if not self.premises.set_aside:
            return np.zeros(len(self.rules), np.bool_)
        return ~self.redundant & self._redundant_under(self.premises.written, self.rules)

    def because(self, indices: Indices) -> Ragged:
        """For each of these rules, the statements that make it redundant."""
        used = self.native.because(self.rules.take(indices), self.options.criterion)
        return used.where(self.redundant[indices][used.owners])

    @cached_property
    def removed_by(self) -> Counts:
        """For each statement, the pruned rules whose proofs use it. A proof may use several."""
        self.native.derivables(self.rules.sets).learn_rules(self.rules)

        def tally(part: slice) -> Counts:
            pruned = self.rules.take(part).take(self.outcomes[part] == Outcome.PRUNED)
            used = self.native.because(pruned, self.options.criterion)
            return np.bincount(used.values, minlength=len(self.knowledge))

        return np.sum(run_tasks(tally, batches(len(self.rules), 1 << 17), "Crediting statements"), axis=0)

    @cached_property
    def removed_only_by(self) -> Counts:
        """For each statement, the pruned rules that would not be redundant without it."""
        pruned = self.rules.take(self.outcomes == Outcome.PRUNED)
        counts = np.zeros(len(self.knowledge), np.int64)
        for statement in np.flatnonzero(self.removed_by):
            others = self.theory.keeping(i for i in self.theory.implications if i.statement != statement)
            counts[statement] = np.count_nonzero(~self._redundant_under(others, pruned))
        return counts

    def curve(self) -> list[tuple[int, int]]:
        """Pairs of n and how many of the pruned rules the first n statements make redundant."""
        left = self.rules.take(self.outcomes == Outcome.PRUNED)
        sizes = np.unique(
            np.linspace(0, len(self.knowledge), _MOST_POINTS_OF_A_CURVE + 1).round().astype(int)
        )
        points = []
        for size in sizes.tolist():
            first = self.theory.keeping(i for i in self.theory.implications if i.statement < size)
            left = left.take(~self._redundant_under(first, left))
            points.append((size, self.totals[Outcome.PRUNED] - len(left)))
        return points

    def _redundant_under(self, theory: Theory, rules: RuleTable) -> Flags:
        return NativeEngine(theory).redundant(rules, self.options.criterion) & (rules.antecedent != EMPTY)


Judge = Callable[[Theory, RuleTable, PruneOptions], Flags]


def prune_rules(
    rules: RuleTable, knowledge: Knowledge | Premises, options: PruneOptions, judge: Judge | None = None
) -> Pruning:
    """`judge` gives the verdicts in place of an engine in this process."""
    check_names(options.reduce)
    premises = (
        knowledge if isinstance(knowledge, Premises) else Premises.for_rules(knowledge, rules, options.trust)
    )
    native, given = NativeEngine(premises.theory), len(rules)
    if judge:
        redundant = judge(premises.theory, rules, options)
    else:
        engine = native if options.engine == "native" else engine_named(options.engine, premises.theory)
        redundant = engine.redundant(rules, options.criterion)
    redundant &= rules.antecedent != EMPTY  # other tools list base rates as rules; they pass through
    if options.rewrite:
        rules = with_missing_cores(rules, redundant, native)
        redundant = np.pad(redundant, (0, len(rules) - given))

    outcomes = redundant * np.uint8(Outcome.PRUNED)
    exceptions = Exceptions.none()
    if not options.trust and redundant.any():
        if not rules.complete:
            outcomes[lacking_core(rules, redundant, native)] = Outcome.STRANDED
        if rules.data:
            exceptions = find_exceptions(rules, redundant, native, options.criterion)
            outcomes[exceptions.rules] = Outcome.EXCEPTION
    reduced = _reduce(rules, outcomes, options, premises.theory)
    outcomes[reduced.rules] = Outcome.REDUCED
    return Pruning(rules, given, options, premises, native, redundant, outcomes, exceptions, reduced)


def _reduce(rules: RuleTable, outcomes: NDArray[np.uint8], options: PruneOptions, theory: Theory) -> Reduced:
    if not options.reduce:
        return Reduced(np.zeros(0, np.int64), np.zeros(0, np.int8), Ragged.of([]))
    kept = np.flatnonzero(outcomes < Outcome.PRUNED)
    by, witnesses = reduce_rules(
        rules.take(kept), options.reduce, min_improvement=options.min_improvement, theory=theory
    )
    return Reduced(kept[by >= 0], by[by >= 0], witnesses.take(by >= 0).mapped(kept.astype(np.int32)))
