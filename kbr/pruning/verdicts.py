"""What becomes of each rule: the engine's verdict, then the safeguards, `--rewrite` and the reductions."""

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
from kbr.pruning.backing import Backing
from kbr.pruning.cores import cores_of, with_missing_cores
from kbr.pruning.premises import Premises, engine_named
from kbr.pruning.reductions.chain import Removals, reduce_rules
from kbr.pruning.safeguards.exception import Exceptions
from kbr.pruning.safeguards.sparing import spare
from kbr.runtime.arrays import Counts, Flags, Indices
from kbr.runtime.threads import batches, run_tasks

_MOST_POINTS_OF_A_CURVE = 40

# A function that says which rules are redundant, such as one that asks a cluster.
Judge = Callable[[Theory, RuleTable, PruneOptions], Flags]


class Outcome(IntEnum):
    """What became of one rule. The rules that stay come before `PRUNED`."""

    KEPT = 0
    EXCEPTION = 1
    UNBACKED = 2
    STRANDED = 3
    PRUNED = 4
    REDUCED = 5
    UNPROVED = 6  # removed by the user's own criterion

    @property
    def status(self) -> str:
        """The word in the `status` column: `kept`, `spared` or `pruned`."""
        if self == Outcome.KEPT:
            return "kept"
        return "spared" if self < Outcome.PRUNED else "pruned"

    @property
    def safeguard(self) -> str | None:
        """The name of the safeguard that spared the rule, if one did."""
        return self.name.lower() if self.status == "spared" else None


@dataclass(frozen=True, eq=False)
class Pruning:
    """What became of each rule. Either engine decides what is `redundant`; the native one does the rest."""

    rules: RuleTable  # those given, and then the cores that `--rewrite` added
    given: int  # how many were given
    options: PruneOptions
    premises: Premises
    native: NativeEngine
    redundant: Flags
    outcomes: NDArray[np.uint8]  # the `Outcome` of each rule
    backing: Backing | None  # None without data, or if the knowledge is trusted
    exceptions: Exceptions = field(default_factory=Exceptions.none)
    # The rules that are not spared because a statement says them word for word, each with that statement.
    stated: dict[int, int] = field(default_factory=dict)
    reduced: Removals | None = None  # None without `--reduce`
    may_lack_spared_rules: bool = False  # whether a search that knowledge cut short could have skipped some

    @property
    def theory(self) -> Theory:
        return self.premises.theory

    @property
    def knowledge(self) -> Knowledge:
        return self.theory.knowledge

    @property
    def criterion(self) -> Criterion:
        """The criterion of the proofs. Under the user's own there are none, and no rule is `redundant`."""
        return "closure" if self.options.criterion_file else self.options.built_in_criterion

    @property
    def kept(self) -> Flags:
        """Whether each rule stays, be it kept or spared."""
        return self.outcomes < Outcome.PRUNED

    def kept_unlike(self, other: "Pruning") -> RuleTable:
        """The rules that this pruning keeps and `other` does not."""
        if self.rules is other.rules:
            return self.rules.take(self.kept & ~other.kept)
        kept = self.rules.take(self.kept)
        # The place of a rule that `other` lacks is -1, which selects the added False.
        is_kept_by_other = np.append(other.kept, False)[other.rules.places_of(kept)]
        return kept.take(~is_kept_by_other)

    @cached_property
    def totals(self) -> dict[Outcome, int]:
        """How many rules have each outcome."""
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
        """Whether each rule concludes something that the knowledge goes against."""
        return self.native.surprises(self.rules) & (self.rules.antecedent != EMPTY)

    def come_last(self) -> Flags:
        """Whether each rule ranks last: it is stranded, or leads from a defined item to its own column."""
        rules, members = self.rules, self.rules.sets.members
        last = self.outcomes == Outcome.STRANDED
        for defined_items, column_values in columns_behind(self.knowledge, rules.vocabulary):
            has_defined_item = members.any(np.isin(members.values, defined_items))
            has_column_value = members.any(np.isin(members.values, column_values))
            last |= has_defined_item[rules.antecedent] & has_column_value[rules.consequent]
        return last

    @cached_property
    def saved_by_setting_aside(self) -> Flags:
        """Whether each rule is not redundant, but would be if no statement had been set aside."""
        if not self.premises.set_aside or self.options.criterion_file:
            return np.zeros(len(self.rules), np.bool_)
        return ~self.redundant & self._redundant_under(self.premises.written, self.rules)

    def because(self, indices: Indices) -> Ragged:
        """For each of these rules, the statements that make it redundant: by its backed items, if any."""
        used = self._statements_behind_items(indices)
        is_stated = np.isin(indices, list(self.stated))
        if is_stated.any():
            statements = np.array([self.stated[index] for index in indices[is_stated].tolist()])
            used = used.union(Ragged.singles(statements).spread(is_stated))
        is_redundant = self.redundant[indices]
        return used if is_redundant.all() else used.where(is_redundant[used.owners])

    def _statements_behind_items(self, indices: Indices) -> Ragged:
        """For each of these rules, the statements that derive its backed items, or else its unbacked ones."""
        rules, backing = self.rules.take(indices), self.backing
        if backing is None or backing.all_backed or self.criterion == "definition4":
            return self.native.because(rules, self.criterion)
        used = backing.backing_statements(rules, self.criterion)
        # Only the engine knows what a link, a negative statement or an unbacked item rests on.
        needs_engine = (used.lengths == 0) | rules.is_negated | (self.native.linked(rules) >= 0)
        if needs_engine.any():
            derived = self.native.because(rules.take(needs_engine), self.criterion)
            used = used.union(derived.spread(needs_engine))
        return used

    @cached_property
    def removed_by(self) -> Counts:
        """For each statement, the number of pruned rules whose proofs use it. A proof may use several."""
        self.native.derivables(self.rules.sets).prepare_reasons(self.rules)

        def count_uses(batch: slice) -> Counts:
            pruned = batch.start + np.flatnonzero(self.outcomes[batch] == Outcome.PRUNED)
            return np.bincount(self.because(pruned).values, minlength=len(self.knowledge))

        return np.sum(
            run_tasks(count_uses, batches(len(self.rules), 1 << 17), "Crediting statements"), axis=0
        )

    def removed_only_by(self, statement: int) -> int:
        """How many more rules a run without this statement keeps."""
        other_statements = self.theory.only(set(range(len(self.knowledge))) - {statement})
        rerun = prune_rules(
            self.rules.take(slice(self.given)),
            replace(self.premises, theory=other_statements),
            replace(self.options, engine="native"),
        )
        return int(np.count_nonzero(rerun.kept) - np.count_nonzero(self.kept))

    def curve(self) -> list[tuple[int, int]]:
        """Pairs of a number n and how many of the pruned rules the first n statements make redundant."""
        unexplained = self.rules.take(self.outcomes == Outcome.PRUNED)
        evenly_spaced = np.linspace(0, len(self.knowledge), _MOST_POINTS_OF_A_CURVE + 1)
        points = []
        for size in np.unique(evenly_spaced.round().astype(int)).tolist():
            unexplained = unexplained.take(~self._redundant_under(self.theory.only(range(size)), unexplained))
            points.append((size, self.totals[Outcome.PRUNED] - len(unexplained)))
        return points

    def _redundant_under(self, theory: Theory, rules: RuleTable) -> Flags:
        return NativeEngine(theory).redundant(rules, self.criterion) & (rules.antecedent != EMPTY)


def prune_rules(
    rules: RuleTable, premises: Premises, options: PruneOptions, judge: Judge | None = None
) -> Pruning:
    """Decide what becomes of each rule. `judge`, if given, takes the place of an engine in this process."""
    native, given = NativeEngine(premises.theory), len(rules)
    # Other tools list base rates as rules without an antecedent. Those pass through.
    redundant = _verdicts(rules, native, options, judge) & (rules.antecedent != EMPTY)
    has_safeguards = not options.trust and redundant.any()

    def backing_of(table: RuleTable) -> Backing | None:
        return Backing.of(table, native, premises.threshold) if has_safeguards and table.data else None

    if options.rewrite:
        cores, _ = cores_of(rules.take(redundant), native, backing_of(rules))
        rules = with_missing_cores(rules, cores)
        redundant = np.pad(redundant, (0, len(rules) - given))

    outcomes = redundant * np.uint8(Outcome.PRUNED)
    if options.criterion_file:
        from kbr.engines.asp.custom import redundant_under

        removed = redundant_under(options.criterion_file, premises.theory, rules)
        outcomes[removed & (rules.antecedent != EMPTY)] = Outcome.UNPROVED

    pruning = Pruning(rules, given, options, premises, native, redundant, outcomes, backing_of(rules))
    if has_safeguards:
        pruning = _with_safeguards(pruning)
    return _with_reductions(pruning) if options.reduce else pruning


def _verdicts(rules: RuleTable, native: NativeEngine, options: PruneOptions, judge: Judge | None) -> Flags:
    """Whether each rule is redundant, by the chosen engine. Under the user's own criterion none is."""
    if options.criterion_file:
        return np.zeros(len(rules), np.bool_)
    if judge:
        return judge(native.theory, rules, options)
    engine = native if options.engine == "native" else engine_named(options.engine, native.theory)
    return engine.redundant(rules, options.built_in_criterion)


def _with_safeguards(pruning: Pruning) -> Pruning:
    """The pruning with the spared rules marked. Its `outcomes` are changed in place."""
    threshold = pruning.premises.threshold
    spared = spare(
        pruning.rules, pruning.redundant, pruning.native, pruning.backing, pruning.criterion, threshold
    )
    pruning.outcomes[spared.unbacked] = Outcome.UNBACKED
    pruning.outcomes[spared.exceptions.rules] = Outcome.EXCEPTION
    pruning.outcomes[spared.stranded] = Outcome.STRANDED
    return replace(pruning, exceptions=spared.exceptions, stated=spared.stated)


def _with_reductions(pruning: Pruning) -> Pruning:
    """The pruning after the reductions of `--reduce`. Its `outcomes` are changed in place."""
    options = pruning.options
    reduced = reduce_rules(
        pruning.rules,
        options.reduce,
        pruning.kept,
        min_improvement=options.min_improvement,
        theory=pruning.theory,
    )
    pruning.outcomes[reduced.by >= 0] = Outcome.REDUCED
    return replace(pruning, reduced=reduced)
