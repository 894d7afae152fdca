"""Conformance checking: which cases of a log keep a statement, and where the others break it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbr.core.gaps import GapLimit
from kbr.core.sequences import SequenceData, edges_of_patterns
from kbr.knowledge.grounding import Atoms
from kbr.knowledge.statements import Knowledge, Law, SequentialStatement, Statement, TemporalLaw
from kbr.knowledge.temporal_theory import GroundLaw, OrderLaw, Pattern, StepLaw
from kbr.measures.share import Share
from kbr.mining.sequential.matching import match_patterns
from kbr.runtime.arrays import Counts, Flags, Indices, Ratios

NO_STEP = -1


@dataclass(frozen=True, eq=False)
class Conformance:
    """Each occasion on which a statement applies in a log, in the order of the log, and whether it held."""

    log: SequenceData
    cases: Indices
    steps: Counts  # at which its left side occurs; NO_STEP for a statement about a whole case
    partners: Counts  # the nearest step with its right side, in its direction and however far; or NO_STEP
    is_broken: Flags

    @cached_property
    def share(self) -> Share:
        """The cases that keep the statement on every occasion, of those to which it applies."""
        applies, broken = _distinct(self.cases), _distinct(self.cases[self.is_broken])
        return Share(applies - broken, applies)

    @property
    def broken_cases(self) -> Indices:
        return np.unique(self.cases[self.is_broken])

    @property
    def waits(self) -> Ratios:
        """The time between each step and its partner, or NaN if there is no partner or no time."""
        if self.log.times is None:
            return np.full(len(self.steps), np.nan)
        waits = np.abs(self.log.times[self.partners] - self.log.times[self.steps])
        return np.where(self.partners == NO_STEP, np.nan, waits)


def is_checkable(statement: Statement) -> bool:
    """Whether a log can break a statement. A plain law is about each step, and must name its items."""
    if isinstance(statement, Law):
        return not any(term.is_wildcard for term in statement.terms)
    return isinstance(statement, TemporalLaw | SequentialStatement)


class LogChecker:
    """Checks statements against a log whose vocabulary has all the items that they name."""

    def __init__(self, log: SequenceData, knowledge: Knowledge) -> None:
        self._log, self._knowledge = log, knowledge
        self._atoms = Atoms(log.vocabulary, knowledge)
        self._tidlists = log.step_rows.tidlists

    def check(self, statement: Statement) -> Conformance:
        """Check a statement for which `is_checkable` holds."""
        matching = self._atoms.matching
        if isinstance(statement, TemporalLaw):
            left, right = (
                self._steps_with_any(matching(*side)) for side in (statement.left, statement.right)
            )
            return self._check_order(left, right, statement.limit, statement.looks_back, statement.negated)
        if isinstance(statement, SequentialStatement):
            steps = tuple(matching(*step) for step in (*statement.earlier_steps, statement.right))
            return self.check_rule(steps, statement.limit)
        applies, is_broken = np.zeros((2, self._log.steps.size), np.bool_)
        for sides in statement.directions(self._knowledge):
            conditions, conclusions = (self._tidlists.matching(map(matching, side)) for side in sides)
            applies |= conditions
            is_broken |= conditions & (conclusions == statement.negated)
        return self._check_steps(applies, is_broken)

    def check_ground(self, law: GroundLaw) -> Conformance:
        """Check one part of a statement, as an engine would use it."""
        if isinstance(law, OrderLaw):
            left, right = self._steps_with_any([law.left]), self._steps_with_any([law.right])
            return self._check_order(left, right, law.limit, law.looks_back, negated=False)
        if isinstance(law, StepLaw):
            applies = self._tidlists.holding_all(law.left)
            return self._check_steps(applies, applies & ~self._tidlists.holding_any([law.right]))
        return self.check_rule(law.steps, law.limit)

    def check_rule(self, steps: Pattern, limit: GapLimit) -> Conformance:
        """A sequential rule applies to each case with its conditions, and holds if some match goes on."""
        cases = np.flatnonzero(self.cases_holding(steps[:-1], limit))
        nowhere = np.full(len(cases), NO_STEP)
        return Conformance(self._log, cases, nowhere, nowhere, ~self.cases_holding(steps, limit)[cases])

    def cases_holding(self, pattern: Pattern, limit: GapLimit) -> Flags:
        return match_patterns(self._log, edges_of_patterns([pattern]), limit).sequences

    def _steps_with_any(self, items: tuple[int, ...] | list[int]) -> Counts:
        if len(items) == 1:
            return self._tidlists[items[0]].astype(np.int64)
        return np.flatnonzero(self._tidlists.holding_any(items))

    def _check_steps(self, applies: Flags, is_broken: Flags) -> Conformance:
        steps = np.flatnonzero(applies)
        nowhere = np.full(len(steps), NO_STEP)
        return Conformance(self._log, self._log.owners[steps], steps, nowhere, is_broken[steps])

    def _check_order(
        self, left: Counts, right: Counts, limit: GapLimit, looks_back: bool, negated: bool
    ) -> Conformance:
        """Check a law between two lists of steps. If any step of `right` is near enough, the nearest is."""
        log = self._log
        after_padding = np.append(right, NO_STEP)  # A search that runs off either end lands on the padding.
        if looks_back:
            partners = after_padding[np.searchsorted(right, left) - 1]
        else:
            partners = after_padding[np.searchsorted(right, left, side="right")]
        cases = log.owners[left]
        partners[log.owners[partners] != cases] = NO_STEP

        earlier, later = (partners, left) if looks_back else (left, partners)
        is_near = partners != NO_STEP
        if limit.steps is not None:
            is_near &= later - earlier <= limit.steps
        if limit.time is not None:
            is_near &= log.times_for(limit.time)[later] <= log.deadlines(earlier, limit.time)
        return Conformance(log, cases, left, partners, is_near if negated else ~is_near)


def _distinct(ascending: Indices) -> int:
    return int(np.count_nonzero(np.diff(ascending, prepend=-1)))
