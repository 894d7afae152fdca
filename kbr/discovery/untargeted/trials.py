"""Testing a rule beside its neighbours: which of them to allow for, and whether a failure explains the rule.

These are the tests of conditional independence of the PC algorithm, with one or two variables in the
conditioning set. Here a failed test does not count if it failed for mere lack of power.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from kbr.discovery.features import Feature
from kbr.discovery.untargeted.candidates import CONFIRMING_EVIDENCE, Candidate
from kbr.discovery.untargeted.factors import FeatureFactor
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.settings import Setting
from kbr.discovery.untargeted.tabulation import Tabulation
from kbr.discovery.untargeted.tester import PairEffect
from kbr.discovery.untargeted.thresholds import RuleThresholds
from kbr.discovery.untargeted.verdicts import Neighbour, RuleTrial

_LIKELIEST_NEIGHBOURS = 3  # They are tried first, and mostly spare the rest.
_MOST_NEIGHBOURS_IN_TWOS = 6
_MOST_LEFT_BY_TWO = 0.5  # The product of the shares of the evidence that two neighbours leave singly.
_LEAST_ROWS_IN_A_STRATUM = 4  # On average, for two neighbours to be tried together.
_MOST_STRATA_A_ROW = 8  # For a neighbour to be tried at all.
_LEAST_INFORMATION_LEFT = 0.04  # As a share of that in the setting, for a known neighbour to count.


class TrialResult(NamedTuple):
    effect: PairEffect
    trial: RuleTrial


class BlankTrials(NamedTuple):
    """Two checks of a failed trial that left out the rows in which a neighbour is blank.

    A rule that fails the first and passes the second was lost with those rows, and was not explained.
    """

    among_filled: RuleTrial  # The same rows, without allowing for the neighbours.
    with_blanks: RuleTrial  # The same neighbours, with the blank rows as a stratum of their own.


class NeighbourTests:
    """It looks for one or two neighbours that explain a rule with one condition."""

    def __init__(self, tabulation: Tabulation) -> None:
        self._tester, self._stratifier = tabulation.tester, tabulation.stratifier
        self._variables = tabulation.variables

    def run(
        self,
        rule: Candidate,
        setting: Setting,
        in_setting: PairEffect,
        neighbours: Sequence[Neighbour],
        in_twos: bool,
        thresholds: RuleThresholds,
    ) -> tuple[list[TrialResult], RuleTrial | None]:
        """The trials that a rule passes, and the first that explains it, if any does.

        `in_setting` is the rule's effect with no neighbour. That trial is the first of those passed.
        """
        passed = [TrialResult(in_setting, RuleTrial((), setting.strata))]
        for choices in _batches_of_neighbours(neighbours, passed, in_twos):
            trials = self.trials(setting, choices)
            effects = self._tester.effects(rule, [trial.strata for trial in trials])
            for result in sorted(map(TrialResult, effects, trials), key=evidence_left):
                effect, trial = result
                if thresholds.are_met(effect.evidence, effect.log_odds, trial):
                    passed.append(result)
                elif with_blanks := self._passed_with_blanks(rule, trial, thresholds):
                    passed.append(with_blanks)
                elif self._explains(rule, setting, in_setting, result):
                    return passed, trial
        return passed, None

    def trials(self, setting: Setting, choices: Sequence[tuple[Neighbour, ...]]) -> tuple[RuleTrial, ...]:
        """A trial for each choice of neighbours, unless its strata would be too thin to tell anything."""
        trials, rows = [], self._variables.table.size
        setting_strata, setting_count = setting.strata, setting.stratum_count
        for neighbours in choices:
            factors = self._stratifier.factors(tuple([each.term for each in neighbours]), setting_count)
            stratum_count = setting_count * prod([factor.stratum_count for factor in factors])
            most = rows * _MOST_STRATA_A_ROW if len(neighbours) == 1 else rows / _LEAST_ROWS_IN_A_STRATUM
            if stratum_count <= most:
                trials.append(RuleTrial(neighbours, factors + setting_strata))
        return tuple(trials)

    def allows_for_consequence(self, trial: RuleTrial, sides: frozenset[Feature]) -> bool:
        """Whether a rule's two sides determine a neighbour of a trial. Such a collider explains nothing."""
        suspects = [each.feature for each in trial.neighbours if each.is_linked_to_both and each.feature]
        return any(self._tester.is_consequence(each, self._variables.ordered(sides)) for each in suspects)

    def blank_trials(self, trial: RuleTrial) -> BlankTrials | None:
        """The checks of a trial, if it leaves out rows for a neighbour's blanks."""
        count = len(trial.neighbours)
        filled, with_blanks = [], list(trial.strata)
        for place, factor in enumerate(trial.strata[:count]):
            if isinstance(factor, FeatureFactor) and factor.leaves_out_blanks:
                filled.append(self._variables.filled(factor.feature))
                with_blanks[place] = self._variables.keeping_blanks(factor)
        if not filled:
            return None
        return BlankTrials(
            trial._replace(strata=(*filled, *trial.strata[count:])), trial._replace(strata=tuple(with_blanks))
        )

    def _passed_with_blanks(
        self, rule: Candidate, failed: RuleTrial, thresholds: RuleThresholds
    ) -> TrialResult | None:
        """The trial that takes the place of a failed one, if only the loss of the blank rows made it fail."""
        if (checks := self.blank_trials(failed)) is None:
            return None
        (effect,) = self._tester.effects(rule, [checks.among_filled.strata])
        if thresholds.are_met(effect.evidence, effect.log_odds, failed):
            return None
        (effect,) = self._tester.effects(rule, [checks.with_blanks.strata])
        if thresholds.are_met(effect.evidence, effect.log_odds, failed):
            return TrialResult(effect, checks.with_blanks)
        return None

    def _explains(
        self, rule: Candidate, setting: Setting, in_setting: PairEffect, failure: TrialResult
    ) -> bool:
        is_conclusive = self._is_conclusive(rule, setting, in_setting, failure)
        return is_conclusive and not self.allows_for_consequence(failure.trial, rule.features)

    def _is_conclusive(
        self, rule: Candidate, setting: Setting, in_setting: PairEffect, failure: TrialResult
    ) -> bool:
        """Whether a failed trial explains a rule. It always does if its neighbours are known or stronger.

        Otherwise, say that the rule links x and y, and that the weaker neighbour is z. The roles are swapped,
        so that z and y are tested beside x, and the pair that is left with more evidence wins. If the trial
        had the power to show the rule, that is asked only of a rival. If it had not, as when z is the city
        and x its region, it is asked of every pair of z, which must then be significant too.
        """
        effect, trial = failure
        if trial.is_known_or_stronger:
            return True
        has_known = any(neighbour.is_known for neighbour in trial.neighbours)
        if has_known and effect.variance < _LEAST_INFORMATION_LEFT * in_setting.variance:
            return False
        weaker = [each for each in trial.neighbours if each.feature and not each.is_known_or_stronger]
        if effect.evidence_if_unchanged(in_setting) >= CONFIRMING_EVIDENCE:
            contests = [(neighbour, pair) for neighbour in weaker for pair in neighbour.contested]
            evidence_to_beat = max(effect.evidence, 0)
        else:
            contests = [(neighbour, pair) for neighbour in weaker for pair in neighbour.rests_on]
            evidence_to_beat = max(effect.evidence, CONFIRMING_EVIDENCE)
            if not contests:
                return False
        return all(
            self._evidence_if_swapped(rule, setting, trial, neighbour, pair) > evidence_to_beat
            for neighbour, pair in contests
        )

    def _evidence_if_swapped(
        self, rule: Candidate, setting: Setting, trial: RuleTrial, neighbour: Neighbour, pair: Pair
    ) -> float:
        """The evidence of a neighbour's pair with one side of a rule, beside the rule's other side."""
        (other_side,) = rule.features - pair.features
        terms = (other_side, *(each.term for each in trial.neighbours if each is not neighbour))
        factors = self._stratifier.factors(terms, setting.stratum_count)
        return self._tester.most_evidence(pair, factors + setting.strata)


def evidence_left(result: TrialResult) -> float:
    """A sort key that puts the hardest trial first."""
    return result.effect.evidence


def _batches_of_neighbours(
    neighbours: Sequence[Neighbour], passed: Sequence[TrialResult], in_twos: bool
) -> Iterator[Sequence[tuple[Neighbour, ...]]]:
    """The likeliest neighbours alone, then the rest, and then in twos those that weakened the rule most.

    `passed` starts with the trial that has no neighbour, and the caller adds to it after each batch.
    """
    alone = [(neighbour,) for neighbour in neighbours if not neighbour.is_companion]
    for batch in (alone[:_LIKELIEST_NEIGHBOURS], alone[_LIKELIEST_NEIGHBOURS:]):
        if batch:
            yield batch
    if in_twos and (twos := _likely_twos(passed, [each for each in neighbours if each.is_companion])):
        yield twos


def _likely_twos(
    passed: Sequence[TrialResult], companions: Sequence[Neighbour]
) -> list[tuple[Neighbour, ...]]:
    """The neighbours that may explain a rule together, judging by the evidence that each has left."""
    in_setting, *beside_one = passed
    share_left = {
        trial.neighbours[0]: max(effect.evidence, 0) / in_setting.effect.evidence
        for effect, trial in sorted(beside_one, key=evidence_left)[:_MOST_NEIGHBOURS_IN_TWOS]
    }
    hardest = list(share_left)
    return [
        (first, second)
        for first, second in (*combinations(hardest, 2), *product(hardest[:2], companions))
        if share_left[first] * share_left.get(second, 1) <= _MOST_LEFT_BY_TWO
    ]
