"""Forward selection of groups: search the residuals, add the best group to the regression, and repeat."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from kbr.discovery.features import Feature
from kbr.discovery.glm import Predictor, RegressionFit, Response
from kbr.discovery.outcome.beam import Beam, Scored, main_parts
from kbr.discovery.outcome.criteria import Criteria, SearchLimits
from kbr.discovery.outcome.expectation import Expectation
from kbr.discovery.outcome.grid import Grid
from kbr.discovery.outcome.proposing import GroupProposer, Proposal, worth_of
from kbr.discovery.outcome.residuals import Residuals
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.runtime import progress

MOST_FINDINGS = 40

_MOST_ROUNDS = 20
_LEAST_GAIN_OF_A_REVISION = 4.0  # In evidence.


class Effort(NamedTuple):
    """How hard one search tries."""

    width: int  # Of the beam.
    shortlist: int  # How many longer groups may fail before the search gives up on them.
    least_promise: float  # The share of its needed evidence that a group must score to be judged.


# The residuals understate a group that resembles a term of the fit. The thorough search, which runs before
# the selection may end, therefore also judges groups that score little or seem weak.
_QUICK = Effort(width=6, shortlist=8, least_promise=0.7)
_THOROUGH = Effort(width=20, shortlist=30, least_promise=0.15)


class Selection:
    """The search for the findings about one outcome.

    Example:
        >>> from kbr.core.columns import NumberColumn
        >>> from kbr.discovery.table import FeatureTable
        >>> age = np.arange(200.0) % 50 + 20
        >>> table = FeatureTable.of_columns([NumberColumn("age", "number", age, np.isnan(age))])
        >>> (group,) = Selection(table.features, Response(1.0 * (age >= 55), is_binary=True)).run()
        >>> print(*group.items)
        [age].[55..]
    """

    def __init__(
        self,
        features: Sequence[Feature],
        response: Response,
        controls: Sequence[Predictor] = (),
        known: Collection[Feature] = (),
        limits: SearchLimits | None = None,
    ) -> None:
        """Conditions may be about `features`. The `controls` hold the whole effect of those `known`."""
        self.limits = limits or SearchLimits()
        self.grid = Grid(features, response.size, self.limits.least_rows)
        self.criteria = Criteria(self.limits, self.grid, response)
        self.expectation = Expectation(response, controls, known)
        self.found: list[Subgroup] = []
        self.is_cut_short = False  # Whether a limit on findings or on rounds ended the selection.
        self.lost_to_units: set[frozenset[Feature]] = set()
        self._barred: set[object] = set()  # Groups that failed their test or were dropped, which ends cycles.
        self._untangled: set[frozenset[Subgroup]] = set()
        self._steps = 0
        self._advance: progress.Advance = lambda done: None

    def run(self) -> list[Subgroup]:
        """Add groups until a thorough search finds none. Before each such search, revise those found."""
        if not self.grid.features or not self.criteria.response.standard_deviation:
            return self.found
        with progress.task("Finding groups", 1.0) as self._advance:
            is_revised = True
            for _ in range(_MOST_ROUNDS):
                while self._add_best(_QUICK):
                    is_revised = False
                if not is_revised:
                    has_new_groups = self._untangle() | self._revise()
                    is_revised = not has_new_groups
                if is_revised:
                    if not self._add_best(_THOROUGH):
                        return self.found
                    is_revised = False
            # The rounds have run out. Whatever was still to be found is lost, but nothing false is kept.
            self.is_cut_short = True
            while self._drop_one():
                self._advance(0)
        return self.found

    def beam(self, fit: RegressionFit, least_effect: float = 0.0) -> Beam:
        """The search of a fit's residuals."""
        return Beam(
            self.grid, Residuals(fit), self.limits.most_conditions, self.limits.least_rows, least_effect
        )

    def _add_best(self, effort: Effort) -> bool:
        """Add the best group, and say whether there was one."""
        if len(self.found) >= MOST_FINDINGS:
            self.is_cut_short = True
            return False
        self._advance(0.15 * 0.85**self._steps)  # The number of steps is not known in advance.
        self._steps += 1
        best = self._best_beside(self.found, effort)
        self.found += [best] if best else []
        return best is not None

    def _best_beside(self, findings: Sequence[Subgroup], effort: Effort) -> Subgroup | None:
        """The best group in the residuals of some findings that passes its test."""
        fit, settled = self.expectation.fit(findings), self.expectation.settled(findings)
        is_thorough = effort is _THOROUGH
        beam = self.beam(fit, 0.0 if is_thorough else self.criteria.least_effect)
        singles = beam.singles()
        # A feature in the regression leaves no residual by itself, and yet it may matter beside another.
        parts = [part for each in self.grid.features if each in settled for part in main_parts(each)]
        longer = beam.longer(singles, effort.width, also=parts[: 2 * effort.width] if is_thorough else ())
        self._advance(0)
        proposer = GroupProposer(beam, self.criteria, settled, self._barred)
        proposals = proposer.best_of([*singles, *longer], effort.shortlist, effort.least_promise)
        self.lost_to_units = proposer.lost_to_units
        return self._first_to_pass(proposals, fit)

    def _first_to_pass(self, proposals: Iterable[Proposal], fit: RegressionFit) -> Subgroup | None:
        for _, subgroup, on_grid in proposals:
            self._advance(0)
            effect = self.expectation.effect(on_grid, fit)
            if self.criteria.passes(effect, on_grid.sign, self.criteria.needed(on_grid)):
                return subgroup
            self._barred.add(on_grid.key)
        return None

    def _revise(self) -> bool:
        """Judge each finding again beside all the others. Say whether any now has other features."""
        before = list(self.found)
        for subgroup in before:
            self._advance(0)
            others = [each for each in self.found if each != subgroup]
            revised = self._revised(subgroup, others)
            if revised is None or revised in others:
                self._barred.add(subgroup.key)
                self.found = others
            else:
                self.found[self.found.index(subgroup)] = revised
        return not {frozenset(each.features) for each in self.found} <= {
            frozenset(each.features) for each in before
        }

    def _revised(self, subgroup: Subgroup, others: Sequence[Subgroup]) -> Subgroup | None:
        """The finding, or a better one with other cuts or with a condition more or less. None if it fails."""
        fit = self.expectation.fit(others)
        beam, criteria = self.beam(fit), self.criteria
        proposer = GroupProposer(beam, criteria, self.expectation.settled(others))
        own = Scored(abs(beam.residuals.score_of(subgroup.rows())), subgroup)
        if subgroup.is_single:  # Another value or range may now stand for the feature better.
            near = [
                own,
                *[each for each in beam.singles() if each.subgroup.features == subgroup.features][:2],
            ]
        else:
            near = [own, *beam.longer([own], width=2)]
        proposals = proposer.best_of(near, _QUICK.shortlist, least_promise=0.0)
        effect = self.expectation.effect(subgroup, fit)
        stands = criteria.passes(effect, subgroup.sign, criteria.needed_by_one)
        if not stands:
            return self._first_to_pass(proposals, fit)
        to_beat = worth_of(subgroup, effect.likelihood_ratio, criteria) + _LEAST_GAIN_OF_A_REVISION
        for proposal in proposals:
            rival = proposal.subgroup
            if rival.key == subgroup.key:
                break
            is_shorter = len(rival.selectors) < len(subgroup.selectors)  # Then a selector has become idle.
            evidence = self.expectation.effect(rival, fit).likelihood_ratio
            if is_shorter or worth_of(rival, evidence, criteria) > to_beat:
                return self._first_to_pass([proposal], fit) or subgroup
        return subgroup

    def _untangle(self) -> bool:
        """Where one finding patches another, take out both and search again. Say whether that did better."""
        before = list(self.found)
        for pair in map(frozenset, combinations(before, 2)):
            if pair <= set(self.found) and pair not in self._untangled and _are_tangled(*pair):
                self._untangled.add(pair)
                rival = [each for each in self.found if each not in pair]
                while len(rival) < len(self.found) and (best := self._best_beside(rival, _QUICK)):
                    rival.append(best)
                if self._cost(rival) < self._cost(self.found) - _LEAST_GAIN_OF_A_REVISION:
                    self.found = rival
        return not set(self.found) <= set(before)

    def _cost(self, findings: Sequence[Subgroup]) -> float:
        """The deviance with some findings, plus the evidence that they need and Akaike's 2 for each term."""
        fit = self.expectation.fit(findings)
        deviance = fit.solution.deviance
        if not fit.response.is_binary:
            deviance = fit.response.size * float(np.log(deviance))
        return deviance + 2 * len(fit.solution.coefficients) + sum(map(self.criteria.needed, findings))

    def _drop_one(self) -> bool:
        """Drop one finding that the others explain. If all went at once, two near copies would both go."""
        for subgroup in reversed(self.found):
            others = [each for each in self.found if each != subgroup]
            effect = self.expectation.effect(subgroup, self.expectation.fit(others))
            if not self.criteria.passes(effect, subgroup.sign, self.criteria.needed_by_one):
                self.found = others
                return True
        return False


def _are_tangled(first: Subgroup, second: Subgroup) -> bool:
    """Whether two findings share a feature and most rows of the smaller, and neither narrows the other."""
    own, other = set(first.conditions), set(second.conditions)
    if own <= other or other <= own or set(first.features).isdisjoint(second.features):
        return False
    rows, other_rows = first.rows(), second.rows()
    return bool(2 * (rows & other_rows).sum() > min(rows.sum(), other_rows.sum()))
