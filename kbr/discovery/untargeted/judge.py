"""The tests that a rule must pass to be a finding."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from math import inf, log, prod
from typing import NamedTuple

import numpy as np

from kbr.discovery.effects import evidence_for
from kbr.discovery.features import Feature, NumberFeature, Selector
from kbr.discovery.untargeted.candidates import CONFIRMING_EVIDENCE, Candidate
from kbr.discovery.untargeted.pairs import SHARE_BY_TOTAL_SIZE, Pair
from kbr.discovery.untargeted.settings import RuleSettings, Setting
from kbr.discovery.untargeted.tabulation import Tabulation
from kbr.discovery.untargeted.tester import PairEffect, Strata
from kbr.discovery.untargeted.verdicts import Cause, Neighbour, RuleTrial, Verdict
from kbr.runtime.arrays import Counts, Flags, Ratios

_LIKELIEST_NEIGHBOURS = 3  # They are tried first, and mostly spare the rest.
_MOST_NEIGHBOURS_IN_TWOS = 6
_MOST_LEFT_BY_TWO = 0.5  # The product of the shares of the evidence that two neighbours leave singly.
_LEAST_ROWS_IN_A_STRATUM = 4  # On average, for two neighbours to be tried together.
_MOST_STRATA_A_ROW = 8  # For a neighbour to be tried at all.
_ROWS_IN_A_THIN_STRATUM = 10
# A neighbour that leaves this share of the log odds ratio has only cost the test some power.
_UNSHAKEN = 2 / 3
_LARGEST_TELLING_LOG_ODDS = 3  # Beyond it, evidence no longer grows as the square of the log odds ratio.
_LEAST_INFORMATION_LEFT = 0.04
_LEAST_GAIN, _LEAST_RELATIVE_GAIN = 0.02, 0.2  # Of a longer rule over its parts.


class _Bar(NamedTuple):
    """What a rule must show."""

    evidence: float  # In its setting.
    evidence_beside_neighbours: float
    log_odds: float
    unshaken_log_odds: float = inf  # With so much, a neighbour leaves a rule standing on less evidence.

    def is_met(self, evidence: Ratios | float, log_odds: Ratios | float, trial: RuleTrial) -> Flags | bool:
        """Whether rules are still there in a trial.

        A neighbour that is weaker than the rule may well be its consequence, and must remove more of it. One
        that significantly reverses the effect has not explained it.
        """
        if not trial.neighbours:
            return (evidence >= self.evidence) & (log_odds >= self.log_odds)
        is_strong = log_odds >= (self.log_odds if trial.comes_first else self.log_odds / 2)
        is_unshaken = (evidence >= CONFIRMING_EVIDENCE) & (log_odds >= self.unshaken_log_odds)
        is_reversed = (evidence <= -self.evidence) & (log_odds <= -self.log_odds)
        return (is_strong & ((evidence >= self.evidence_beside_neighbours) | is_unshaken)) | is_reversed


class Judge:
    """It gives the verdict on a rule, given the neighbours that might explain it."""

    def __init__(self, tabulation: Tabulation, settings: RuleSettings, screened_rules: int) -> None:
        """Beside its neighbours, a pair shares alpha only with the `screened_rules` that get so far."""
        self._tabulation, self._settings, self._tester = tabulation, settings, tabulation.tester
        self._variables, self._options = tabulation.variables, tabulation.options
        needed = tabulation.levels.evidence(2)
        beside_neighbours = min(needed, evidence_for(self._options.alpha / max(1, screened_rules)))
        self._bar_of_pairs = _Bar(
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
        likeliest = self._trials(
            setting, [(each,) for each in neighbours[:1] if len(rules) > 1 and each.comes_first]
        )
        if likeliest and self.is_sound(likeliest[0], pair.features):
            evidence, log_odds = self._figures(pair, rules, likeliest)
            stands = np.array(self._bar_of_pairs.is_met(evidence[0], log_odds[0], likeliest[0]))
            stands[0] |= evidence[0, 0] >= CONFIRMING_EVIDENCE  # It may yet prove unshaken.
            rules = rules[stands]
            if not stands[0]:
                first_failure = Verdict(pair.candidate(first), "explained", "neighbours", setting, likeliest)
        while len(rules):
            verdict = self.of_pair(pair.candidate(rules[0]), setting, neighbours, in_twos, rules[0] == first)
            if verdict.stands:
                return replace(verdict, displaced_by=first_failure.neighbours) if first_failure else verdict
            first_failure = first_failure or verdict
            rules = self.surviving(pair, rules[1:], verdict.trials, verdict.design_effect)
        assert first_failure is not None
        return first_failure

    def surviving(
        self, pair: Pair, rules: Counts, trials: Sequence[RuleTrial], design_effect: float
    ) -> Counts:
        """Those of a pair's rules that pass all of some trials."""
        if not len(rules):
            return rules
        results = zip(*self._figures(pair, rules, trials), trials, strict=True)
        passes = [
            self._bar_of_pairs.is_met(evidence / design_effect, odds, trial)
            for evidence, odds, trial in results
        ]
        return rules[np.array(passes).all(axis=0)]

    def of_pair(
        self,
        rule: Candidate,
        setting: Setting,
        neighbours: Sequence[Neighbour],
        in_twos: bool = True,
        is_strongest: bool = True,
    ) -> Verdict:
        """The verdict on a rule with one condition. Only the strongest of its pair may stand as unshaken."""
        verdict = self._among_like_rows(rule, setting, neighbours, in_twos, self._bar_of_pairs, is_strongest)
        return self._by_regression(verdict) if verdict.stands and setting.left_over else verdict

    def of_longer(
        self, rule: Candidate, neighbours_of: Callable[[Candidate], Sequence[Neighbour]]
    ) -> Verdict:
        """The verdict on a rule with several conditions. Each must stand within the rows of the rest."""
        needed, verdicts = self._tabulation.levels.evidence(rule.length), []
        bar = _Bar(needed, needed, self._bar_of_pairs.log_odds)
        for condition in rule.conditions:
            tested, setting = self._part_of(rule, condition)
            verdict = self._among_like_rows(tested, setting, neighbours_of(tested), True, bar, True)
            verdicts.append(replace(verdict, rule=rule, tested=tested))
            if not verdict.stands:
                return verdicts[-1]
        verdict = self._by_regression(min(verdicts, key=lambda verdict: round(verdict.evidence, 6)))
        if verdict.stands and self._is_made_by_its_cut(rule):
            return replace(verdict, status="explained", cause="parts")
        return verdict

    def is_thin(self, setting: Setting) -> bool:
        """Whether the `given` columns leave only a few rows in each stratum."""
        size = self._variables.table.size
        return any(_ROWS_IN_A_THIN_STRATUM * given.width > size for given in setting.given)

    def is_sound(self, trial: RuleTrial, sides: frozenset[Feature]) -> bool:
        """Whether a trial allows for no consequence of a rule's two sides, which would explain nothing."""
        suspects = [each.feature for each in trial.neighbours if each.is_linked_to_both and each.feature]
        return not any(self._tester.is_consequence(each, self._variables.ordered(sides)) for each in suspects)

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
        in_twos: bool,
        bar: _Bar,
        may_be_unshaken: bool,
    ) -> Verdict:
        """Test one condition in its setting, beside one neighbour, beside two, and by its units."""
        base = RuleTrial((), setting.strata)
        adjusted, plain, unsized, by_total_size = self._tester.effects(rule, self._tests_of(setting))
        if cause := self._failure_in_setting(adjusted, plain, unsized, by_total_size, setting, bar):
            return Verdict(rule, "explained", cause, setting, (base,))
        if may_be_unshaken:
            bar = bar._replace(unshaken_log_odds=_UNSHAKEN * adjusted.log_odds)

        results = [(adjusted, base)]
        for choices in _batches_of_neighbours(neighbours, results, in_twos):
            trials = self._trials(setting, choices)
            effects = self._tester.effects(rule, [trial.strata for trial in trials])
            for effect, trial in sorted(zip(effects, trials, strict=True), key=_hardness):
                if bar.is_met(effect.evidence, effect.log_odds, trial):
                    results.append((effect, trial))
                elif self._can_tell(rule, setting, effect, trial, adjusted) and self.is_sound(
                    trial, rule.features
                ):
                    return Verdict(rule, "explained", "neighbours", setting, (trial,))

        turning = (
            trial for effect, trial in results if effect.evidence < 0 and self.is_sound(trial, rule.features)
        )
        turned_by = tuple(neighbour.origin for neighbour in next(turning, base).neighbours)
        if setting.given and plain.evidence <= -CONFIRMING_EVIDENCE:
            turned_by += setting.given_statements
        passed = sorted((result for result in results if result[0].evidence > 0), key=_hardness)
        shown = next(each for each in passed if each[1].comes_first and self.is_sound(each[1], rule.features))
        trials = (shown[1], *(trial for _, trial in passed if trial is not shown[1]))
        verdict = Verdict(rule, "finding", None, setting, trials, turned_by=turned_by)
        return self._by_units(verdict, adjusted, shown[0], bar)

    def _can_tell(
        self, rule: Candidate, setting: Setting, effect: PairEffect, trial: RuleTrial, adjusted: PairEffect
    ) -> bool:
        """Whether a failed trial counts, or has failed only for lack of rows to compare.

        Of two pairs that explain each other, the one that is left with less evidence goes. The same decides
        where a weaker neighbour leaves too few rows for the effect to show, as a city does to its region.
        """
        if trial.comes_first:
            return True
        is_known = any(neighbour.is_known for neighbour in trial.neighbours)
        if is_known and effect.variance < _LEAST_INFORMATION_LEFT * adjusted.variance:
            return False
        weaker = [each for each in trial.neighbours if each.feature and not each.comes_first]
        evidence_of = partial(self._evidence_if_swapped, rule, setting, trial)
        if _evidence_at_best(effect, adjusted) >= CONFIRMING_EVIDENCE:
            rivals = (evidence_of(each, pair) for each in weaker for pair in each.contested)
            return all(evidence > max(effect.evidence, 0) for evidence in rivals)
        rivals = (evidence_of(each, pair) for each in weaker for pair in each.rests_on)
        to_beat = max(effect.evidence, CONFIRMING_EVIDENCE)
        return any(each.rests_on for each in weaker) and all(evidence > to_beat for evidence in rivals)

    def _evidence_if_swapped(
        self, rule: Candidate, setting: Setting, trial: RuleTrial, neighbour: Neighbour, pair: Pair
    ) -> float:
        """The evidence of a neighbour's pair with one side of a rule, beside the rule's other side."""
        (other_side,) = rule.features - pair.features
        terms = (other_side, *(each.term for each in trial.neighbours if each is not neighbour))
        factors = self._tabulation.stratifier.factors(terms, setting.stratum_count)
        return self._tester.most_evidence(pair, factors + setting.strata)

    def _tests_of(self, setting: Setting) -> list[Strata]:
        """The strata of a whole setting, of the plain comparison, without size, and with the total size."""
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
        bar: _Bar,
    ) -> Cause | None:
        """Why a rule fails before any neighbour is tried, if it does.

        The size of the basket may explain a rule but never makes one, since the items also make the size.
        """
        if adjusted.evidence >= bar.evidence and by_total_size.evidence >= SHARE_BY_TOTAL_SIZE * bar.evidence:
            is_strong = min(adjusted.log_odds, unsized.log_odds) >= bar.log_odds
            return None if is_strong and unsized.evidence >= CONFIRMING_EVIDENCE else "weak"
        if plain.evidence < bar.evidence:
            return "chance"
        return (
            "thin"
            if self.is_thin(setting) and _evidence_at_best(adjusted, plain) < bar.evidence
            else "setting"
        )

    def _by_units(self, verdict: Verdict, adjusted: PairEffect, shown: PairEffect, bar: _Bar) -> Verdict:
        """Count the evidence in units, both in the setting and in the trial that is shown."""
        base, trial = RuleTrial((), verdict.setting.strata), verdict.trials[0]
        design_effect, effective_units = self._tester.spread(verdict.rule, base.strata)
        if adjusted.evidence / design_effect < bar.evidence or effective_units < self._options.min_count:
            return replace(
                verdict, status="explained", cause="units", trials=(base,), design_effect=design_effect
            )
        if (within_units := self._failure_within_units(verdict, adjusted, bar)) is not None:
            return replace(verdict, status="explained", cause="units", trials=(within_units,))
        design_effect = self._tester.spread(verdict.rule, trial.strata).design_effect
        verdict = replace(verdict, evidence=shown.evidence / design_effect, design_effect=design_effect)
        if not bar.is_met(verdict.evidence, shown.log_odds, trial):
            return replace(verdict, status="explained", cause="neighbours", trials=(trial,))
        return verdict

    def _failure_within_units(self, verdict: Verdict, adjusted: PairEffect, bar: _Bar) -> RuleTrial | None:
        """The trial that compares rows of one unit, if the rule is gone there although it could have shown.

        A branch may raise two things that have nothing to do with each other. A trait that never varies
        within a customer leaves no rows to compare, and so is not explained in this way.
        """
        if self._variables.unit is None:
            return None
        trial = RuleTrial((), (*verdict.setting.within, self._variables.unit))
        (effect,) = self._tester.effects(verdict.rule, [trial.strata])
        is_gone = effect.evidence < CONFIRMING_EVIDENCE or effect.log_odds < bar.log_odds / 2
        return trial if is_gone and _evidence_at_best(effect, adjusted) >= bar.evidence else None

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
        if test.log_odds < self._bar_of_pairs.log_odds or test.observed - test.expected < least_gain:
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

    def _trials(self, setting: Setting, choices: Sequence[tuple[Neighbour, ...]]) -> tuple[RuleTrial, ...]:
        """A trial for each choice of neighbours, unless its strata would be too thin to tell anything."""
        trials, size = [], self._variables.table.size
        always, beside = setting.strata, setting.stratum_count
        for neighbours in choices:
            factors = self._tabulation.stratifier.factors(tuple([each.term for each in neighbours]), beside)
            most = size * _MOST_STRATA_A_ROW if len(neighbours) == 1 else size / _LEAST_ROWS_IN_A_STRATUM
            if beside * prod([factor.stratum_count for factor in factors]) <= most:
                trials.append(RuleTrial(neighbours, factors + always))
        return tuple(trials)


def _batches_of_neighbours(
    neighbours: Sequence[Neighbour], results: Sequence[tuple[PairEffect, RuleTrial]], in_twos: bool
) -> Iterator[list[tuple[Neighbour, ...]]]:
    """The likeliest neighbours alone, then the rest, and then in twos those that weakened the rule most.

    `results` starts with that of the setting, and the caller adds to it after each batch.
    """
    alone = [(neighbour,) for neighbour in neighbours if not neighbour.is_companion]
    yield from filter(None, (alone[:_LIKELIEST_NEIGHBOURS], alone[_LIKELIEST_NEIGHBOURS:]))
    if in_twos and (twos := _likely_twos(results, [each for each in neighbours if each.is_companion])):
        yield twos


def _likely_twos(
    results: Sequence[tuple[PairEffect, RuleTrial]], companions: Sequence[Neighbour]
) -> list[tuple[Neighbour, ...]]:
    """The neighbours that may explain a rule together, judging by the evidence that each has left."""
    (in_setting, _), *beside_one = results
    share_left = {
        trial.neighbours[0]: max(effect.evidence, 0) / in_setting.evidence
        for effect, trial in sorted(beside_one, key=_hardness)[:_MOST_NEIGHBOURS_IN_TWOS]
    }
    twos = [*combinations(share_left, 2), *product(list(share_left)[:2], companions)]
    return [two for two in twos if share_left[two[0]] * share_left.get(two[1], 1) <= _MOST_LEFT_BY_TWO]


def _evidence_at_best(effect: PairEffect, before: PairEffect) -> float:
    """About the evidence that a test would have given, had the odds ratio stayed what it was before."""
    return effect.variance * min(before.log_odds, _LARGEST_TELLING_LOG_ODDS) ** 2


def _hardness(result: tuple[PairEffect, RuleTrial]) -> float:
    """A sort key that puts first the trial that leaves the least evidence."""
    return result[0].evidence
