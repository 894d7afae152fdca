"""From the groups that the beam scores to the few that deserve a test by regression."""

import math
from collections.abc import Container, Iterable
from typing import NamedTuple

import numpy as np

from kbr.discovery.effects import ScoreTest
from kbr.discovery.features import BLANK, Feature, NumberFeature
from kbr.discovery.outcome.beam import Beam, Scored
from kbr.discovery.outcome.conditions import ConditionTable
from kbr.discovery.outcome.criteria import Criteria
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.discovery.outcome.tuning import tuned

# Figures that come without a refit are rough, so a group goes on to its test if it is this near a threshold.
_NEARLY = 0.75
_LEAST_PROMISE_OF_A_GROUP = 0.6
_MOST_PROPOSED_GROUPS = 3
_LARGEST_GROUP = 0.6  # As a share of all rows. A larger one is better told by the rows that it leaves out.
_WEIGHT_OF_LOWERING = 0.9


class Proposal(NamedTuple):
    """A group that seems to meet every criterion."""

    worth: float
    subgroup: Subgroup  # With its cuts in their best places.
    on_grid: Subgroup  # With candidate cuts. This form is tested, since the level pays only for those.


class GroupProposer:
    """It judges groups against one fit, and judges none twice."""

    def __init__(
        self, beam: Beam, criteria: Criteria, settled: Container[Feature], barred: Container[object] = ()
    ) -> None:
        """`settled` has the features that the fit holds whole. Groups whose keys are `barred` are skipped."""
        self._beam, self._criteria, self._settled, self._barred = beam, criteria, settled, barred
        self._score_test = ScoreTest(beam.residuals.fit)
        self._judged: set[object] = set()
        # The features of each group that would be proposed if every row were a unit.
        self.lost_to_units: set[frozenset[Feature]] = set()

    def best_of(self, scored: Iterable[Scored], shortlist: int, least_promise: float) -> list[Proposal]:
        """The proposals among some groups, with the best first.

        A group is judged if it scores `least_promise` of the evidence that it needs. The judging of longer
        groups stops after `shortlist` failures, and all judging stops at groups far behind a proposal.
        """
        promising = []
        for score, subgroup, gain in scored:
            needed = self._criteria.needed(subgroup)
            least = (
                least_promise
                if len(subgroup.selectors) == 1
                else max(least_promise, _LEAST_PROMISE_OF_A_GROUP)
            )
            if score > least * needed and gain > _LEAST_PROMISE_OF_A_GROUP * self._criteria.needed_by_one:
                promising.append(Scored(score - needed, subgroup))
        proposals: list[Proposal] = []
        least_margin, failures = -math.inf, 0
        for margin, subgroup, _ in sorted(promising, key=lambda each: -each.score):
            if margin < least_margin:
                break
            if not subgroup.is_single and (len(proposals) >= _MOST_PROPOSED_GROUPS or failures >= shortlist):
                continue
            if subgroup.is_single and margin < 0 and not self._may_be_understated(subgroup, margin):
                continue
            if proposal := self.proposal_for(subgroup):
                proposals.append(proposal)
                least_margin = max(least_margin, 0.6 * margin - 5)
            elif not subgroup.is_single:
                failures += 1
        return sorted(proposals, key=lambda proposal: -proposal.worth)

    def proposal_for(self, subgroup: Subgroup) -> Proposal | None:
        """The group with its cuts tuned and its idle selectors struck, unless it then fails a criterion."""
        response = self._criteria.response
        if not self._is_new(subgroup.oriented(response)):
            return None
        on_grid = tuned(subgroup, self._beam, anywhere=False).oriented(response)
        if on_grid != subgroup.oriented(response) and not self._is_new(on_grid):
            return None
        subgroup = tuned(on_grid, self._beam, anywhere=True)
        table = ConditionTable(subgroup, self._beam.residuals, self._settled)
        rows, needed = subgroup.rows(), self._criteria.needed(subgroup)
        understatement = self._score_test.understatement(rows) if subgroup.is_single else 1.0
        evidence, effect = table.evidence * understatement, table.effect * understatement
        if evidence < _NEARLY * needed or subgroup.key in self._barred:
            return None
        if self._only_shows_a_value(subgroup):
            return None
        if len(subgroup.selectors) > 1 and (idle := table.idle_selector(self._criteria.needed_by_one)):
            return self.proposal_for(on_grid.without(on_grid.selectors[subgroup.selectors.index(idle)]))
        is_weak = subgroup.sign * effect < _NEARLY * self._criteria.least_effect
        if is_weak or np.count_nonzero(rows) < self._criteria.limits.least_rows:
            return None
        if not subgroup.is_single and (rows.mean() > _LARGEST_GROUP or not table.is_more_than_its_parts()):
            return None
        if response.units is not None and self._score_test.robust_evidence(rows) < _NEARLY * needed:
            if evidence >= needed:
                self.lost_to_units.add(frozenset(subgroup.features))
            return None
        return Proposal(worth_of(subgroup, evidence, self._criteria), subgroup.oriented(response), on_grid)

    def _only_shows_a_value(self, subgroup: Subgroup) -> bool:
        """Whether a lone range adds no evidence to the fact that its column is not blank.

        A wait for a reminder is blank without one, so some cut of it always beats the reminder by chance.
        """
        feature = subgroup.features[0]
        if not (subgroup.is_single and isinstance(feature, NumberFeature)):
            return False
        residuals, needed = self._beam.residuals, self._criteria.needed_by_one
        has_value, rows = feature.levels != BLANK, subgroup.rows()
        if has_value.all() or not has_value[rows].all():
            return False
        of_range, of_any_value = (subgroup.sign * residuals.score_of(each) for each in (rows, has_value))
        return of_any_value >= needed and of_range - of_any_value < needed

    def _may_be_understated(self, single: Subgroup, margin: float) -> bool:
        """Whether a condition that scores too little would do, but for what the fit has taken up of it."""
        if single.features[0] in self._settled:
            return False
        needed = self._criteria.needed(single)
        return (needed + margin) * self._score_test.understatement(single.rows()) >= _NEARLY * needed

    def _is_new(self, subgroup: Subgroup) -> bool:
        """Whether a group is still to be judged. From now on it is not."""
        is_told = subgroup.is_single and subgroup.features[0] in self._settled
        is_new = subgroup.key not in self._judged and subgroup.key not in self._barred
        self._judged.add(subgroup.key)
        return is_new and not is_told


def worth_of(subgroup: Subgroup, evidence: float, criteria: Criteria) -> float:
    """A group's evidence beyond what so long a group needs.

    A group of several conditions and the rest of the rows often tell the same story. Its evidence is
    discounted by its size, and a little if it lowers the outcome, so that the few who stand out are named.
    """
    if not subgroup.is_single:
        evidence *= (1 - subgroup.rows().mean()) * (1 if subgroup.sign > 0 else _WEIGHT_OF_LOWERING)
    return evidence - criteria.needed(subgroup)
