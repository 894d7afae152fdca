"""The verdicts on some rules, decoded once for the summary, the files, `why`, the audit and the report."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.rules import Rule, RuleTable
from kbr.measures.share import Share
from kbr.measures.significance import log_fisher_p
from kbr.pruning.cores import Cores, cores_of
from kbr.pruning.safeguards.exception import ConditionCounts, FisherLevels
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.runtime.arrays import Counts, Flags, Indices

SET_ASIDE = "set aside"
SAFEGUARDS = (SET_ASIDE, *(outcome.safeguard for outcome in Outcome if outcome.safeguard))


class Shift(NamedTuple):
    """A condition that moves the confidence of an exception, with the p-value of Fisher's test."""

    item: Item
    without: Share  # the rule's confidence when the condition is dropped
    p_value: float


class Deviation(NamedTuple):
    """How an exception differs from its stand-in, the rule that would otherwise stand for it."""

    stand_in: Rule  # with its measures; it may have no antecedent
    share: Share  # the confidence of the exception itself
    conditions: tuple[Shift, ...]
    level: float  # the significance level, which each p-value is below
    stand_in_share: Share | None  # None if the data lack one of its items
    is_known: bool  # whether the knowledge implies the stand-in, which is otherwise the core


class Reduction(NamedTuple):
    """The reduction that removed a rule."""

    name: str
    witnesses: list[int]  # the rules in whose favour it did so, by their indices in the pruning


@dataclass(frozen=True, eq=False)
class VerdictView:
    """The verdicts on the rules of a pruning at `indices`, as columns that are worked out when first read.

    A rule is known here by its *place* in `indices`.
    """

    pruning: Pruning
    indices: Indices

    def __len__(self) -> int:
        return len(self.indices)

    @cached_property
    def rules(self) -> RuleTable:
        return self.pruning.rules.take(self.indices)

    @cached_property
    def outcomes(self) -> Indices:
        return self.pruning.outcomes[self.indices]

    @cached_property
    def redundant(self) -> Flags:
        return self.pruning.redundant[self.indices]

    @cached_property
    def surprises(self) -> Flags:
        return self.pruning.surprises[self.indices]

    @cached_property
    def added(self) -> Flags:
        """Whether each rule is a core that `--rewrite` added."""
        return self.indices >= self.pruning.given

    @cached_property
    def saved_by_setting_aside(self) -> Flags:
        return self.pruning.saved_by_setting_aside[self.indices]

    @cached_property
    def safeguards(self) -> Counts:
        """For each rule, the place in `SAFEGUARDS` of the one that saved it, or -1."""
        code_of_outcome = np.array(
            [SAFEGUARDS.index(outcome.safeguard) if outcome.safeguard else -1 for outcome in Outcome]
        )
        return np.where(
            self.saved_by_setting_aside, SAFEGUARDS.index(SET_ASIDE), code_of_outcome[self.outcomes]
        )

    @cached_property
    def because(self) -> Ragged:
        """For each rule, the statements that make it redundant."""
        return self.pruning.because(self.indices)

    @property
    def cores(self) -> Cores:
        """The distinct cores of the redundant rules."""
        return self._cores_of_redundant[0]

    @cached_property
    def core_of(self) -> Counts:
        """For each rule, the place of its core in `cores`, or -1 if it is not redundant."""
        places = np.full(len(self), -1)
        places[self.redundant] = self._cores_of_redundant[1]
        return places

    @cached_property
    def exceptions(self) -> dict[int, Deviation]:
        """How each exception among the rules differs from its stand-in, by the rule's place."""
        places = np.flatnonzero(self.outcomes == Outcome.EXCEPTION)
        if not len(places):
            return {}
        rules, exceptions = self.rules.take(places), self.pruning.exceptions
        among_exceptions = np.searchsorted(exceptions.rules, self.indices[places])
        conditions = exceptions.conditions.take(among_exceptions)
        stand_ins = _without_conditions(rules, conditions)
        deviations = map(
            Deviation,
            stand_ins.rules(),
            filter(None, shares_of(rules)),  # An exception has always been measured.
            _shifts(rules, conditions),
            np.exp(FisherLevels.of(self.pruning.rules).logs(rules)).tolist(),
            shares_of(stand_ins),
            (exceptions.implied_rules[among_exceptions] >= 0).tolist(),
        )
        return dict(zip(places.tolist(), deviations, strict=True))

    @cached_property
    def reductions(self) -> dict[int, Reduction]:
        """The reduction that removed each reduced rule, by the rule's place."""
        reduced, names = self.pruning.reduced, self.pruning.options.reduce
        if reduced is None:
            return {}
        places = np.flatnonzero(self.outcomes == Outcome.REDUCED)
        return {
            place: Reduction(names[reduced.by[index]], reduced.witnesses.row(index))
            for place, index in zip(places.tolist(), self.indices[places].tolist(), strict=True)
        }

    @cached_property
    def _cores_of_redundant(self) -> tuple[Cores, Counts]:
        return cores_of(self.rules.take(self.redundant), self.pruning.native, self.pruning.backing)


def shares_of(rules: RuleTable) -> list[Share | None]:
    """The confidence of each rule as its two counts, or None if it could not be counted."""
    counts = rules.contingency()
    return [
        Share(int(hits), int(rows)) if rows > 0 and not math.isnan(hits) else None
        for hits, rows in zip(counts.xy.tolist(), counts.x.tolist(), strict=True)
    ]


def _shifts(rules: RuleTable, conditions: Ragged) -> list[tuple[Shift, ...]]:
    """For each rule, what each of its `conditions` does to its confidence."""
    counts = ConditionCounts.of(rules.take(conditions.owners), conditions.values)
    items = rules.vocabulary.items(conditions.values.tolist())
    without = map(Share, counts.hits_without.astype(int).tolist(), counts.rows_without.astype(int).tolist())
    p_values = np.exp(log_fisher_p(*counts.in_direction_of_shift())).tolist()
    shifts = list(map(Shift, items, without, p_values))
    return [tuple(shifts[entry] for entry in entries) for entries in conditions.numbered().rows()]


def _without_conditions(rules: RuleTable, conditions: Ragged) -> RuleTable:
    """Each rule less its row of `conditions`, counted in the data."""
    assert rules.data
    left = rules.sets.take(rules.antecedent).difference(conditions)
    right = rules.sets.take(rules.consequent)
    return RuleTable.from_sides(rules.vocabulary, left, right, negated=rules.negated).counted_in(rules.data)
