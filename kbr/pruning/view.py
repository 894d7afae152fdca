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
from kbr.pruning.safeguards.exception import Levels, Shifts
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.runtime.arrays import Counts, Flags, Indices

SET_ASIDE = "set aside"
SAFEGUARDS = (SET_ASIDE, *(outcome.safeguard for outcome in Outcome if outcome.safeguard))


class Shift(NamedTuple):
    """A condition that matters."""

    item: Item
    without: Share  # the rule's confidence when it is dropped
    p_value: float


class Deviation(NamedTuple):
    """How an exception differs from what would stand for it."""

    stand_in: Rule  # with its measures; it may have no antecedent
    share: Share  # the confidence of the exception itself
    conditions: tuple[Shift, ...]
    level: float  # that each p-value is below
    stand_in_share: Share | None  # None if the data lack one of its items
    is_known: bool  # whether the stand-in is known, and not a core


class Reduction(NamedTuple):
    name: str
    witnesses: list[int]  # the rules for which it removed one, by their indices in the pruning


@dataclass(frozen=True, eq=False)
class VerdictView:
    """A rule is known here by its *place* in `indices`. Each column is worked out when first asked for."""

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
        return self.indices >= self.pruning.given

    @cached_property
    def saved_by_setting_aside(self) -> Flags:
        return self.pruning.saved_by_setting_aside[self.indices]

    @cached_property
    def safeguards(self) -> Counts:
        """For each rule a place in `SAFEGUARDS`, or -1."""
        codes = np.array([SAFEGUARDS.index(o.safeguard) if o.safeguard else -1 for o in Outcome])
        return np.where(self.saved_by_setting_aside, SAFEGUARDS.index(SET_ASIDE), codes[self.outcomes])

    @cached_property
    def because(self) -> Ragged:
        """For each rule, the statements that make it redundant."""
        return self.pruning.because(self.indices)

    @property
    def cores(self) -> Cores:
        return self._cores[0]

    @cached_property
    def core_of(self) -> Counts:
        """For each rule a place in `cores`, or -1 if it is not redundant."""
        places = np.full(len(self), -1)
        places[self.redundant] = self._cores[1]
        return places

    @cached_property
    def exceptions(self) -> dict[int, Deviation]:
        """By place."""
        pruning, places = self.pruning, np.flatnonzero(self.outcomes == Outcome.EXCEPTION)
        if not len(places):
            return {}
        rules = self.rules.take(places)
        found = np.searchsorted(pruning.exceptions.rules, self.indices[places])
        conditions = pruning.exceptions.conditions.take(found)
        shifts = Shifts.of(rules.take(conditions.owners), conditions.values)
        each = list(
            map(
                Shift,
                rules.vocabulary.items(conditions.values.tolist()),
                map(Share, *(counts.astype(int).tolist() for counts in shifts[2:])),
                np.exp(log_fisher_p(*shifts.one_sided())).tolist(),
            )
        )
        stand_ins = _without(rules, conditions)
        deviations = map(
            Deviation,
            stand_ins.rules(),
            filter(None, shares_of(rules)),
            (tuple(each[a:b]) for a, b in zip(conditions.offsets, conditions.offsets[1:], strict=False)),
            np.exp(Levels.of(pruning.rules).logs(rules)).tolist(),
            shares_of(stand_ins),
            (pruning.exceptions.steps[found] >= 0).tolist(),
        )
        return dict(zip(places.tolist(), deviations, strict=True))

    @cached_property
    def reductions(self) -> dict[int, Reduction]:
        """By place."""
        reduced, names = self.pruning.reduced, self.pruning.options.reduce
        places = np.flatnonzero(self.outcomes == Outcome.REDUCED)
        return {
            place: Reduction(names[reduced.by[index]], reduced.witnesses.row(index))
            for place, index in zip(places.tolist(), self.indices[places].tolist(), strict=True)
            if reduced
        }

    @cached_property
    def _cores(self) -> tuple[Cores, Counts]:
        return cores_of(self.rules.take(self.redundant), self.pruning.native, self.pruning.grounds)


def shares_of(rules: RuleTable) -> list[Share | None]:
    """The confidence of each rule as it was counted, or None if it could not be."""
    counts = rules.contingency()
    pairs = zip(counts.xy.tolist(), counts.x.tolist(), strict=True)
    return [
        Share(int(hits), int(rows)) if rows > 0 and not math.isnan(hits) else None for hits, rows in pairs
    ]


def _without(rules: RuleTable, conditions: Ragged) -> RuleTable:
    assert rules.data
    left, right = rules.sets.take(rules.antecedent).difference(conditions), rules.sets.take(rules.consequent)
    return RuleTable.from_sides(rules.vocabulary, left, right, negated=rules.negated).counted_in(rules.data)
