"""The tests that a rule must pass to be a finding, in their order.

A rule is tested in its setting, then beside its neighbours (`trials.py`), then with its evidence counted in
units. A longer rule goes through this for each condition, and then through one regression.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from math import log

import numpy as np

from kbr.discovery.effects import evidence_for
from kbr.discovery.features import NumberFeature, Selector
from kbr.discovery.untargeted.candidates import CONFIRMING_EVIDENCE, Candidate
from kbr.discovery.untargeted.pairs import SHARE_BY_TOTAL_SIZE, Pair
from kbr.discovery.untargeted.settings import RuleSettings, Setting
from kbr.discovery.untargeted.tabulation import Tabulation
from kbr.discovery.untargeted.tester import PairEffect, Strata
from kbr.discovery.untargeted.thresholds import RuleThresholds
from kbr.discovery.untargeted.trials import NeighbourTests, TrialResult, evidence_left
from kbr.discovery.untargeted.verdicts import Cause, Neighbour, Origin, RuleTrial, Verdict
from kbr.runtime.arrays import Counts, Flags, Ratios

_ROWS_IN_A_THIN_STRATUM = 10
# A neighbour that leaves this share of the log odds ratio has only cost the test some power.
_SHARE_OF_AN_UNCHANGED_EFFECT = 2 / 3
# A longer rule must beat what its parts predict by two points, or a fifth of the rarer outcome.
_LEAST_GAIN, _LEAST_RELATIVE_GAIN = 0.02, 0.2


class Judge:
    """It gives the verdict on a rule, given the neighbours that might explain it."""

    def __init__(self, tabulation: Tabulation, settings: RuleSettings, screened_rules: int) -> None:
        """Beside neighbours, the Bonferroni correction counts only the rules that passed the screen."""
        self._tabulation, self._settings, self._tester = tabulation, settings, tabulation.tester
        self._variables, self._options = tabulation.variables, tabulation.options
        self.neighbour_tests = NeighbourTests(tabulation)
        needed = tabulation.levels.evidence(2)
        beside_neighbours = min(needed, evidence_for(self._options.alpha / max(1, screened_rules)))
        self._pair_thresholds = RuleThresholds(
            needed, max(beside_neighbours, CONFIRMING_EVIDENCE), log(self._options.min_odds)
        )

    def prepare(self, rules: Sequence[Candidate]) -> None:
        """Run the first test of many rules in one batch, which is quicker than one by one."""
        requests = []
        for rule in rules:
            tested, setting = self._part_of(rule, rule.conditions[0])
            requests.append((tested, self._tests_of(setting)))
        self._tester.prepare(requests)

    def best_of(
        self, pair: Pair, rules: Counts, setting: Setting, neighbours: Sequence[Neighbour], in_twos: bool
    ) -> Verdict:
        """The first of a pair's rules that stands, or else why the very first does not.

        What explains one rule is likely to explain the others, so it is tried on all of them at once.
        """
        first, first_failure = rules[0], None
        if len(rules) > 1 and (trial := self._likeliest_trial(pair, setting, neighbours)):
            (evidence,), (log_odds,) = self._figures(pair, rules, [trial])
            passes = np.array(self._pair_thresholds.are_met(evidence, log_odds, trial))
            passes[0] |= evidence[0] >= CONFIRMING_EVIDENCE  # Its odds ratio may yet prove unchanged.
            passes[~passes] = self._are_lost_with_blanks(pair, rules[~passes], trial)
            rules = rules[passes]
            if not passes[0]:
                first_failure = Verdict(pair.candidate(first), "explained", "neighbours", setting, (trial,))
        while len(rules):
            verdict = self.of_pair(pair.candidate(rules[0]), setting, neighbours, in_twos, rules[0] == first)
            if verdict.stands:
                return replace(verdict, displaced_by=first_failure.neighbours) if first_failure else verdict
            first_failure = first_failure or verdict
            rules = rules[1:]
            passes = self.pass_all(pair, rules, verdict.trials, verdict.design_effect)
            if verdict.cause == "neighbours":
                passes[~passes] = self._are_lost_with_blanks(pair, rules[~passes], verdict.trials[0])
            rules = rules[passes]
        assert first_failure is not None
        return first_failure

    def pass_all(
        self, pair: Pair, rules: Counts, trials: Sequence[RuleTrial], design_effect: float = 1.0
    ) -> Flags:
        """For each of some rules of a pair, whether it passes all of some trials."""
        if not len(rules):
            return np.zeros(0, np.bool_)
        results = zip(*self._figures(pair, rules, trials), trials, strict=True)
        passes = [
            self._pair_thresholds.are_met(evidence / design_effect, odds, trial)
            for evidence, odds, trial in results
        ]
        return np.asarray(np.array(passes).all(axis=0))

    def of_pair(
        self,
        rule: Candidate,
        setting: Setting,
        neighbours: Sequence[Neighbour],
        in_twos: bool = True,
        is_strongest: bool = True,
    ) -> Verdict:
        """The verdict on a rule with one condition.

        Only the strongest rule of a pair may stand on less evidence because its odds ratio is unchanged.
        """
        verdict = self._among_like_rows(
            rule, setting, neighbours, self._pair_thresholds, in_twos, is_strongest
        )
        return self._by_regression(verdict) if verdict.stands and setting.left_over else verdict

    def of_longer(
        self, rule: Candidate, neighbours_of: Callable[[Candidate], Sequence[Neighbour]]
    ) -> Verdict:
        """The verdict on a rule with several conditions. Each must stand within the rows of the rest."""
        needed = self._tabulation.levels.evidence(rule.length)
        thresholds = RuleThresholds(needed, needed, self._pair_thresholds.log_odds)
        verdicts = []
        for condition in rule.conditions:
            tested, setting = self._part_of(rule, condition)
            verdict = self._among_like_rows(tested, setting, neighbours_of(tested), thresholds)
            verdicts.append(replace(verdict, rule=rule, tested=tested))
            if not verdict.stands:
                return verdicts[-1]
        verdict = self._by_regression(min(verdicts, key=lambda verdict: round(verdict.evidence, 6)))
        if verdict.stands and self._is_made_by_its_cut(rule):
            return replace(verdict, status="explained", cause="range")
        return verdict

    def is_thin(self, setting: Setting) -> bool:
        """Whether the `given` columns leave only a few rows in each stratum."""
        size = self._variables.table.size
        return any(_ROWS_IN_A_THIN_STRATUM * given.width > size for given in setting.given)

    def _likeliest_trial(
        self, pair: Pair, setting: Setting, neighbours: Sequence[Neighbour]
    ) -> RuleTrial | None:
        """The trial beside the first neighbour, if it explains any rule of the pair that fails it."""
        if neighbours and neighbours[0].is_known_or_stronger:
            for trial in self.neighbour_tests.trials(setting, [(neighbours[0],)]):
                if not self.neighbour_tests.allows_for_consequence(trial, pair.features):
                    return trial
        return None

    def _are_lost_with_blanks(self, pair: Pair, rules: Counts, failed: RuleTrial) -> Flags:
        """For each of some rules, whether it failed a trial only because blank rows were left out."""
        if (checks := self.neighbour_tests.blank_trials(failed)) is None:
            return np.zeros(len(rules), np.bool_)
        is_lost = self.pass_all(pair, rules, [checks.with_blanks])
        is_lost[is_lost] = ~self.pass_all(pair, rules[is_lost], [checks.among_filled])
        return is_lost

    def _part_of(self, rule: Candidate, condition: Selector) -> tuple[Candidate, Setting]:
        """The pair of one condition and the conclusion, and the setting in which it is tested."""
        if rule.length == 2:
            return rule, self._settings.of_pair(rule)
        return rule._replace(conditions=(condition,)), self._settings.of_condition(rule, condition)

    def _among_like_rows(
        self,
        rule: Candidate,
        setting: Setting,
        neighbours: Sequence[Neighbour],
        thresholds: RuleThresholds,
        in_twos: bool = True,
        is_strongest: bool = True,
    ) -> Verdict:
        """Test one condition in its setting, beside one neighbour, beside two, and by its units."""
        adjusted, plain, unsized, by_total_size = self._tester.effects(rule, self._tests_of(setting))
        if cause := self._failure_in_setting(adjusted, plain, unsized, by_total_size, setting, thresholds):
            return Verdict(rule, "explained", cause, setting, (RuleTrial((), setting.strata),))
        if is_strongest:
            thresholds = thresholds._replace(
                unchanged_log_odds=_SHARE_OF_AN_UNCHANGED_EFFECT * adjusted.log_odds
            )

        passed, failed = self.neighbour_tests.run(rule, setting, adjusted, neighbours, in_twos, thresholds)
        if failed:
            return Verdict(rule, "explained", "neighbours", setting, (failed,))

        turned_by = self._reversing_links(rule, passed)
        if setting.given and plain.evidence <= -CONFIRMING_EVIDENCE:
            turned_by += setting.given_statements
        hardest_first = sorted((each for each in passed if each.effect.evidence > 0), key=evidence_left)
        shown = next(each for each in hardest_first if self._may_be_shown(rule, each.trial))
        trials = (shown.trial, *(each.trial for each in hardest_first if each is not shown))
        verdict = Verdict(rule, "finding", None, setting, trials, turned_by=turned_by)
        return self._by_units(verdict, adjusted, shown.effect, thresholds)

    def _reversing_links(self, rule: Candidate, passed: Sequence[TrialResult]) -> tuple[Origin, ...]:
        """The links behind the first trial that reverses a rule's effect, if any does."""
        for effect, trial in passed:
            if effect.evidence < 0 and not self.neighbour_tests.allows_for_consequence(trial, rule.features):
                return tuple(neighbour.origin for neighbour in trial.neighbours)
        return ()

    def _may_be_shown(self, rule: Candidate, trial: RuleTrial) -> bool:
        """Whether a finding may take its figures from a trial."""
        if not trial.is_known_or_stronger:
            return False
        return not self.neighbour_tests.allows_for_consequence(trial, rule.features)

    def _tests_of(self, setting: Setting) -> list[Strata]:
        """The strata of the four tests that need no neighbour.

        They allow for the whole setting; for none of it; for all but the size of the basket; and for all of
        it, but with the rule's own items counted in that size.
        """
        unsized, total_size = setting.within + setting.named + setting.given, self._tabulation.sizes.total
        by_total_size = (*unsized, total_size) if setting.size and total_size else unsized
        return [setting.strata, setting.within, unsized, by_total_size]

    def _failure_in_setting(
        self,
        adjusted: PairEffect,
        plain: PairEffect,
        unsized: PairEffect,
        by_total_size: PairEffect,
        setting: Setting,
        thresholds: RuleThresholds,
    ) -> Cause | None:
        """Why a rule fails before any neighbour is tried, if it does.

        The size of the basket may explain a rule but never makes one, since the items also make the size.
        """
        if (
            adjusted.evidence >= thresholds.evidence
            and by_total_size.evidence >= SHARE_BY_TOTAL_SIZE * thresholds.evidence
        ):
            is_strong = min(adjusted.log_odds, unsized.log_odds) >= thresholds.log_odds
            return None if is_strong and unsized.evidence >= CONFIRMING_EVIDENCE else "weak"
        if plain.evidence < thresholds.evidence:
            return "chance"
        if self.is_thin(setting) and adjusted.evidence_if_unchanged(plain) < thresholds.evidence:
            return "thin"
        return "setting"

    def _by_units(
        self, verdict: Verdict, adjusted: PairEffect, shown: PairEffect, thresholds: RuleThresholds
    ) -> Verdict:
        """Count the evidence in units, both in the setting and in the trial that is shown."""
        base, trial = RuleTrial((), verdict.setting.strata), verdict.trials[0]
        design_effect, effective_units = self._tester.spread(verdict.rule, base.strata)
        if (
            adjusted.evidence / design_effect < thresholds.evidence
            or effective_units < self._options.min_count
        ):
            return replace(
                verdict, status="explained", cause="units", trials=(base,), design_effect=design_effect
            )
        if (within_units := self._failure_within_units(verdict, adjusted, thresholds)) is not None:
            return replace(verdict, status="explained", cause="units", trials=(within_units,))
        design_effect = self._tester.spread(verdict.rule, trial.strata).design_effect
        verdict = replace(verdict, evidence=shown.evidence / design_effect, design_effect=design_effect)
        if not thresholds.are_met(verdict.evidence, shown.log_odds, trial):
            return replace(verdict, status="explained", cause="neighbours", trials=(trial,))
        return verdict

    def _failure_within_units(
        self, verdict: Verdict, adjusted: PairEffect, thresholds: RuleThresholds
    ) -> RuleTrial | None:
        """The trial that compares rows of one unit, if the rule is gone there although it could have shown.

        A branch may raise two things that have nothing to do with each other. A trait that never varies
        within a customer leaves no rows to compare, and so is not explained in this way.
        """
        if self._variables.unit is None:
            return None
        trial = RuleTrial((), (*verdict.setting.within, self._variables.unit))
        (effect,) = self._tester.effects(verdict.rule, [trial.strata])
        is_gone = effect.evidence < CONFIRMING_EVIDENCE or effect.log_odds < thresholds.log_odds / 2
        has_power = effect.evidence_if_unchanged(adjusted) >= thresholds.evidence
        return trial if is_gone and has_power else None

    def _by_regression(self, verdict: Verdict) -> Verdict:
        """Test a rule beside the separate effects of its conditions, and beside all the `given` columns.

        Effects seldom add up exactly in the log odds, so a rule that its parts all but predict is no news.
        """
        rule, setting = verdict.rule, verdict.setting
        factors = setting.named + setting.given + setting.left_over + setting.size
        test = self._tabulation.regressions.test(
            rule, tuple(term for each in factors for term in each.controls)
        )
        least_gain = min(_LEAST_GAIN, _LEAST_RELATIVE_GAIN * min(test.expected, 1 - test.expected))
        verdict = replace(verdict, regression=test, evidence=min(verdict.evidence, test.evidence))
        if test.evidence < self._tabulation.levels.evidence(rule.length):
            return replace(verdict, status="explained", cause="parts" if rule.length > 2 else "setting")
        if test.log_odds < self._pair_thresholds.log_odds or test.observed - test.expected < least_gain:
            return replace(verdict, status="explained", cause="weak")
        return verdict

    def _is_made_by_its_cut(self, rule: Candidate) -> bool:
        """Whether the conditions of a longer rule go together only because its conclusion is a wide range.

        Two things that each grow with a number go together within any range of it. If they act together,
        they also depend on each other among rows with nearly the same number, in the range or outside it.
        """
        if not isinstance(number := rule.conclusion.feature, NumberFeature):
            return False
        bands = self._tabulation.stratifier.factors((number,))
        ranges = [self._variables.subset((rule.conclusion,), is_inside) for is_inside in (True, False)]
        for first, second in combinations(rule.conditions, 2):
            others = tuple(each for each in rule.conditions if each not in (first, second))
            within = (self._variables.subset(others, True),) if others else ()
            tests = [(*bands, *within, own) for own in ranges]
            effects = self._tester.effects(Candidate((first,), second), tests)
            if any(abs(effect.evidence) >= CONFIRMING_EVIDENCE for effect in effects):
                return False
        return True

    def _figures(self, pair: Pair, rules: Counts, trials: Sequence[RuleTrial]) -> tuple[Ratios, Ratios]:
        """The evidence and the log odds ratio of some rules of a pair, a line for each trial."""
        evidence, log_odds, *_ = self._tester.figures_of_pair(pair, rules, [trial.strata for trial in trials])
        return evidence.T, log_odds.T
