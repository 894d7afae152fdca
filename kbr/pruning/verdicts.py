"""From verdicts to what is kept: the engine, then the safeguards, `--rewrite` and the reductions."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.definitions import columns_behind
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion, PruneOptions
from kbr.pruning.cores import cores_of, with_missing_cores
from kbr.pruning.grounds import Grounds
from kbr.pruning.premises import Premises, engine_named
from kbr.pruning.reductions.chain import Removals, reduce_rules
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
    exceptions: Exceptions = field(default_factory=Exceptions.none)
    bare_cores: int = 0  # those that the rules lack, and for which none is spared
    stated: dict[int, int] = field(default_factory=dict)  # rules not spared, by the statement that says each
    reduced: Removals | None = None  # with `--reduce`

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

    def come_last(self) -> Flags:
        """In a ranking: stranded rules, and those that lead from a defined item back to its own column."""
        rules, last = self.rules, self.outcomes == Outcome.STRANDED
        for defined, values in columns_behind(self.knowledge, rules.vocabulary):
            members = rules.sets.members
            has_defined, has_value = (members.any(np.isin(members.values, ids)) for ids in (defined, values))
            last |= has_defined[rules.antecedent] & has_value[rules.consequent]
        return last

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
    pruning = Pruning(rules, given, options, premises, native, redundant, outcomes, grounds)
    if not options.trust and redundant.any():
        pruning = _with_safeguards(pruning)
    return _with_reductions(pruning) if options.reduce else pruning


def _with_safeguards(pruning: Pruning) -> Pruning:
    """It changes `outcomes` in place."""
    rules, outcomes, engine, grounds = pruning.rules, pruning.outcomes, pruning.native, pruning.grounds
    to_prune = outcomes == Outcome.PRUNED
    if engine.theory.pairings:  # a link claims no confidence, so the data cannot go against it
        to_prune &= engine.linked(rules) < 0
    if grounds and not grounds.all_backed:
        unbacked = np.flatnonzero(find_unbacked(rules, to_prune, grounds, pruning.criterion))
        outcomes[unbacked], to_prune[unbacked] = Outcome.UNBACKED, False

    if rules.complete:  # beside X → y, z it has X → y and X → z, which speak for it
        is_simple = has_one_conclusion(rules)
        among, indices = rules.take(is_simple), np.flatnonzero(to_prune & is_simple)
        if grounds:
            indices = indices[worth_testing(rules.take(indices), among, grounds)]
    else:
        among, indices = rules, np.flatnonzero(to_prune)
    pruned = rules.take(indices)
    cores, core_of = cores_of(pruned, engine, grounds)
    unrepresented = missing_cores(cores, among, pruning.premises.threshold)
    exceptions = Exceptions.none()
    if grounds:
        exceptions = find_exceptions(pruned, cores, core_of, grounds, Levels.of(rules))
        unrepresented[core_of[exceptions.rules]] = False
    stranded = indices[find_stranded(pruned, cores, core_of, unrepresented)]
    bare_cores = int(np.count_nonzero(unrepresented)) - len(stranded)
    exceptions = exceptions._replace(rules=indices[exceptions.rules])
    outcomes[exceptions.rules], outcomes[stranded] = Outcome.EXCEPTION, Outcome.STRANDED

    stated = find_stated(rules, np.flatnonzero(pruning.redundant & pruning.kept), pruning.theory)
    outcomes[list(stated)] = Outcome.PRUNED
    exceptions = exceptions.take(outcomes[exceptions.rules] == Outcome.EXCEPTION)
    return replace(pruning, exceptions=exceptions, bare_cores=bare_cores, stated=stated)


def _with_reductions(pruning: Pruning) -> Pruning:
    """It changes `outcomes` in place."""
    names, gain = pruning.options.reduce, pruning.options.min_improvement
    reduced = reduce_rules(pruning.rules, names, pruning.kept, min_improvement=gain, theory=pruning.theory)
    pruning.outcomes[reduced.by >= 0] = Outcome.REDUCED
    return replace(pruning, reduced=reduced)
