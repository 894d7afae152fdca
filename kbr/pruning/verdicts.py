"""From verdicts to what is kept: the engine, then the safeguards, `--rewrite` and the reductions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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
from kbr.options.pruning import Criterion, PruneOptions
from kbr.pruning.cores import cores_of, with_missing_cores
from kbr.pruning.grounds import Grounds
from kbr.pruning.premises import Premises, engine_named
from kbr.pruning.reductions.chain import reduce_rules
from kbr.pruning.safeguards.exception import Exceptions, Levels, find_exceptions, has_one_conclusion
from kbr.pruning.safeguards.screening import worth_testing
from kbr.pruning.safeguards.stated import find_stated
from kbr.pruning.safeguards.stranded import find_stranded, missing_cores
from kbr.pruning.safeguards.unbacked import find_unbacked
from kbr.runtime.arrays import Counts, Flags, Indices
from kbr.runtime.threads import batches, run_tasks

_MOST_POINTS_OF_A_CURVE = 40


class Outcome(IntEnum):
    KEPT = 0
    EXCEPTION = 1
    UNBACKED = 2
    STRANDED = 3
    PRUNED = 4
    REDUCED = 5
    UNPROVED = 6  # removed by the user's own criterion

    @property
    def status(self) -> str:
        return "kept" if self == Outcome.KEPT else "spared" if self < Outcome.PRUNED else "pruned"

    @property
    def safeguard(self) -> str | None:
        """The one that spared the rule."""
        return self.name.lower() if self.status == "spared" else None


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
    grounds: Grounds | None  # with data, unless the knowledge is trusted
    exceptions: Exceptions
    bare_cores: int  # those that the rules lack, and for which none is spared
    stated: dict[
        int, int
    ]  # the rules that would be spared if a statement did not say them, with that statement
    reduced: Reduced

    @property
    def theory(self) -> Theory:
        return self.premises.theory

    @property
    def knowledge(self) -> Knowledge:
        return self.theory.knowledge

    @property
    def criterion(self) -> Criterion:
        """That of the proofs. Under the user's own criterion there are none, and no rule is `redundant`."""
        return "closure" if self.options.criterion_file else self.options.built_in_criterion

    @property
    def kept(self) -> Flags:
        """Kept or spared."""
        return self.outcomes < Outcome.PRUNED

    def kept_unlike(self, other: "Pruning") -> RuleTable:
        """The rules that this keeps and `other` does not."""
        if self.rules is other.rules:
            return self.rules.take(self.kept & ~other.kept)
        kept = self.rules.take(self.kept)
        return kept.take(~np.append(other.kept, False)[other.rules.places_of(kept)])

    @cached_property
    def totals(self) -> dict[Outcome, int]:
        return {outcome: int(np.count_nonzero(self.outcomes == outcome)) for outcome in Outcome}

    @property
    def spared_count(self) -> int:
        return sum(count for outcome, count in self.totals.items() if outcome.safeguard)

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
        if not self.premises.set_aside or self.options.criterion_file:
            return np.zeros(len(self.rules), np.bool_)
        return ~self.redundant & self._redundant_under(self.premises.written, self.rules)

    def because(self, indices: Indices) -> Ragged:
        """For each of these rules, the statements that make it redundant: by its backed items, if any."""
        rules, grounds = self.rules.take(indices), self.grounds
        table = grounds.backed_items if grounds and not grounds.all_backed else None
        used = self.native.because(rules, self.criterion, table)
        if (unbacked := self.outcomes[indices] == Outcome.UNBACKED).any():
            used = used.union(self.native.because(rules.take(unbacked), self.criterion).spread(unbacked))
        if self.stated and (is_stated := np.isin(indices, list(self.stated))).any():
            statements = np.array([self.stated[index] for index in indices[is_stated].tolist()])
            used = used.union(Ragged.singles(statements).spread(is_stated))
        is_redundant = self.redundant[indices]
        return used if is_redundant.all() else used.where(is_redundant[used.owners])

    @cached_property
    def removed_by(self) -> Counts:
        """For each statement, the pruned rules whose proofs use it. A proof may use several."""
        self.native.derivables(self.rules.sets).learn_rules(self.rules)

        def tally(part: slice) -> Counts:
            used = self.because(part.start + np.flatnonzero(self.outcomes[part] == Outcome.PRUNED))
            return np.bincount(used.values, minlength=len(self.knowledge))

        return np.sum(run_tasks(tally, batches(len(self.rules), 1 << 17), "Crediting statements"), axis=0)

    def removed_only_by(self, statement: int) -> int:
        """How many more rules a run without this statement keeps."""
        others = self.theory.only(set(range(len(self.knowledge))) - {statement})
        premises, options = replace(self.premises, theory=others), replace(self.options, engine="native")
        rerun = prune_rules(self.rules.take(slice(self.given)), premises, options)
        return int(np.count_nonzero(rerun.kept) - np.count_nonzero(self.kept))

    def curve(self) -> list[tuple[int, int]]:
        """Pairs of n and how many of the pruned rules the first n statements make redundant."""
        left = self.rules.take(self.outcomes == Outcome.PRUNED)
        sizes = np.unique(
            np.linspace(0, len(self.knowledge), _MOST_POINTS_OF_A_CURVE + 1).round().astype(int)
        )
        points = []
        for size in sizes.tolist():
            left = left.take(~self._redundant_under(self.theory.only(range(size)), left))
            points.append((size, self.totals[Outcome.PRUNED] - len(left)))
        return points

    def _redundant_under(self, theory: Theory, rules: RuleTable) -> Flags:
        return NativeEngine(theory).redundant(rules, self.criterion) & (rules.antecedent != EMPTY)


Judge = Callable[[Theory, RuleTable, PruneOptions], Flags]


def prune_rules(
    rules: RuleTable, premises: Premises, options: PruneOptions, judge: Judge | None = None
) -> Pruning:
    """`judge` gives the verdicts in place of an engine in this process."""
    native, given = NativeEngine(premises.theory), len(rules)
    if options.criterion_file:
        redundant = np.zeros(given, np.bool_)
    elif judge:
        redundant = judge(premises.theory, rules, options)
    else:
        engine = native if options.engine == "native" else engine_named(options.engine, premises.theory)
        redundant = engine.redundant(rules, options.built_in_criterion)
    redundant &= rules.antecedent != EMPTY  # other tools list base rates as rules; they pass through

    def grounds_of(table: RuleTable) -> Grounds | None:
        is_measured = table.data and not options.trust and redundant.any()
        return Grounds.of(table, native, premises.threshold) if is_measured else None

    if options.rewrite:
        rules = with_missing_cores(rules, cores_of(rules.take(redundant), native, grounds_of(rules))[0])
        redundant = np.pad(redundant, (0, len(rules) - given))
    outcomes, grounds = redundant * np.uint8(Outcome.PRUNED), grounds_of(rules)
    if options.criterion_file:
        from kbr.engines.asp.custom import redundant_under

        removed = redundant_under(options.criterion_file, premises.theory, rules)
        outcomes[removed & (rules.antecedent != EMPTY)] = Outcome.UNPROVED
    exceptions, bare_cores = Exceptions.none(), 0
    if not options.trust and redundant.any():
        exceptions, bare_cores = _spare(rules, outcomes, native, grounds, premises.threshold, options)
    stated = find_stated(rules, np.flatnonzero(redundant & (outcomes < Outcome.PRUNED)), premises.theory)
    outcomes[list(stated)] = Outcome.PRUNED
    exceptions = exceptions.take(outcomes[exceptions.rules] == Outcome.EXCEPTION)
    reduced = _reduce(rules, outcomes, options, premises.theory)
    outcomes[reduced.rules] = Outcome.REDUCED
    return Pruning(
        rules,
        given,
        options,
        premises,
        native,
        redundant,
        outcomes,
        grounds,
        exceptions,
        bare_cores,
        stated,
        reduced,
    )


def _spare(
    rules: RuleTable,
    outcomes: NDArray[np.uint8],
    engine: NativeEngine,
    grounds: Grounds | None,
    threshold: float,
    options: PruneOptions,
) -> tuple[Exceptions, int]:
    """Let the safeguards change `outcomes`. Returns the exceptions, and how many cores are left bare."""
    doomed = outcomes == Outcome.PRUNED
    if engine.theory.pairings:  # a link claims no confidence, so the data cannot go against it
        doomed &= engine.linked(rules) < 0
    if grounds and not grounds.all_backed:
        unbacked = np.flatnonzero(find_unbacked(rules, doomed, grounds, options.built_in_criterion))
        outcomes[unbacked], doomed[unbacked] = Outcome.UNBACKED, False

    if rules.complete:  # beside X → y, z it has X → y and X → z, which speak for it
        is_simple = has_one_conclusion(rules)
        among, indices = rules.take(is_simple), np.flatnonzero(doomed & is_simple)
        if grounds:
            indices = indices[worth_testing(rules.take(indices), among, grounds)]
    else:
        among, indices = rules, np.flatnonzero(doomed)
    pruned = rules.take(indices)
    cores, core_of = cores_of(pruned, engine, grounds)
    unvoiced = missing_cores(cores, among, threshold)
    exceptions = Exceptions.none()
    if grounds:
        exceptions = find_exceptions(pruned, cores, core_of, grounds, Levels.of(rules))
        unvoiced[core_of[exceptions.rules]] = False
    stranded = find_stranded(pruned, cores, core_of, unvoiced)
    outcomes[indices[exceptions.rules]] = Outcome.EXCEPTION
    outcomes[indices[stranded.rules]] = Outcome.STRANDED
    return exceptions._replace(rules=indices[exceptions.rules]), stranded.bare_cores


def _reduce(rules: RuleTable, outcomes: NDArray[np.uint8], options: PruneOptions, theory: Theory) -> Reduced:
    if not options.reduce:
        return Reduced(np.zeros(0, np.int64), np.zeros(0, np.int8), Ragged.of([]))
    by, witnesses = reduce_rules(
        rules,
        options.reduce,
        outcomes < Outcome.PRUNED,
        min_improvement=options.min_improvement,
        theory=theory,
    )
    return Reduced(np.flatnonzero(by >= 0), by[by >= 0], witnesses.take(by >= 0))
