"""The whole search for one outcome, and the regression that it ends with."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist

from kbr.discovery.controls import Control, JointControl
from kbr.discovery.effects import ScoreTest, is_thin
from kbr.discovery.features import Feature
from kbr.discovery.fitted import FittedModel, GroupTerm, ModelTerm
from kbr.discovery.glm import RegressionFit, regress, sums_by
from kbr.discovery.outcome.criteria import SearchLimits
from kbr.discovery.outcome.expectation import terms_of
from kbr.discovery.outcome.giveaways import find_giveaways
from kbr.discovery.outcome.question import Allowance, Question
from kbr.discovery.outcome.selection import Selection
from kbr.discovery.outcome.subgroups import Subgroup

_POWER = 0.8  # The chance of finding an effect that is called detectable.


class OutcomeSearch:
    """The giveaways of an outcome, and the groups that are found without them."""

    def __init__(self, question: Question, limits: SearchLimits) -> None:
        self.question, self.response = question, question.response
        self.allowances: Sequence[Allowance] = question.allowances
        self.selection = self._selection(question.features, limits)
        self.giveaways = find_giveaways(self.selection)
        if given_away := {subgroup.features[0] for subgroup in self.giveaways}:
            self.allowances = [each for each in self.allowances if not each.features & given_away]
            columns = {feature.column for feature in given_away if feature.pattern.is_wildcard}
            others = [
                each for each in question.features if each not in given_away and each.column not in columns
            ]
            self.selection = self._selection(others, limits)
        self.found = self.selection.run()
        self.expectation, self.criteria = self.selection.expectation, self.selection.criteria

    def _selection(self, features: Sequence[Feature], limits: SearchLimits) -> Selection:
        controls = [each.regressor.predictor for each in self.allowances]
        return Selection(
            features, self.response, controls, self.question.known_features(self.allowances), limits
        )

    @cached_property
    def fit(self) -> RegressionFit:
        """The regression on the knowledge and all the findings but the giveaways."""
        return self.expectation.fit(self.found)

    @cached_property
    def plain_fit(self) -> RegressionFit:
        """The regression on nothing, which expects the same of every row."""
        return regress(self.response)

    def beside(self, subgroup: Subgroup) -> list[Subgroup]:
        """The findings that a group is measured beside.

        A finding that narrows the group, as heavy smokers narrow smokers, is left out. Like rows without the
        group could not hold it, so it counts towards the group's own effect.
        """
        return [each for each in self.found if not set(subgroup.conditions) <= set(each.conditions)]

    def controls_with(self, findings: Sequence[Subgroup]) -> list[Control]:
        """The terms of the regression on the knowledge and some findings, by name."""
        named = (term.items if isinstance(term, Subgroup) else (term.pattern,) for term in terms_of(findings))
        return [*(each.control for each in self.allowances), *map(JointControl, named)]

    @cached_property
    def plain_rules(self) -> list[Subgroup]:
        """For each feature without a finding, its best condition if that is more than chance by itself."""
        if not self.selection.grid.features or not self.response.standard_deviation:
            return []
        listed = {subgroup.features[0] for subgroup in self.found if subgroup.is_single}
        score_test, rules = ScoreTest(self.plain_fit), []
        for score, subgroup, _ in self.selection.beam(self.plain_fit).singles():
            needed = self.criteria.needed(subgroup)
            if score >= needed and subgroup.features[0] not in listed:
                listed.add(subgroup.features[0])
                if self.response.units is None or score_test.robust_evidence(subgroup.rows()) >= needed:
                    rules.append(subgroup.oriented(self.response))
        return rules

    def model(self) -> FittedModel:
        """The final regression, to be saved. A giveaway is no part of it."""
        fit = self.fit
        regressors = [each.regressor for each in self.allowances]
        regressors += map(self.expectation.regressor, terms_of(self.found))
        intercept, terms = fit.intercept, list[ModelTerm]()
        for predictor, model_terms in regressors:
            effects = fit.level_effects(predictor)
            saved = list(model_terms(effects))
            if len(saved) == predictor.level_count and all(isinstance(each, GroupTerm) for each in saved):
                # The terms cover every row. Centred, they give an average effect to a value that is new.
                average = self.response.average(effects.take(predictor.levels))
                intercept, saved = intercept + average, list(model_terms(effects - average))
            elif predictor.basis is None and predictor.level_count > len(saved):
                # Level 0 holds the rows that no term names.
                intercept, saved = intercept + effects[0], list(model_terms(effects - effects[0]))
            terms += saved
        return FittedModel(self.question.outcome, self.response.mean, float(intercept), tuple(terms))

    def detectable(self, share: float) -> float | None:
        """The rate or mean that one condition in this share of the rows needs to be found four times in five.

        A rate above one half has to fall, and any other to rise. Rates are compared on the arcsine scale
        (Cohen's h). The result is None if no rate would do.
        """
        response = self.response
        residuals = response.weighted(response.values - self.fit.expected)
        by_unit = residuals if response.units is None else sums_by(response.units, residuals)
        design_effect = max(1.0, float(by_unit @ by_unit) / max(float(residuals @ residuals), 1e-300))
        rows = response.size / design_effect * share * (1 - share)
        gap = (math.sqrt(self.criteria.needed_by_one) + NormalDist().inv_cdf(_POWER)) / math.sqrt(rows)
        if share * response.size < self.criteria.limits.least_rows:
            return None
        if not response.is_binary:
            return response.mean + max(gap * math.sqrt(self.fit.dispersion), self.criteria.least_effect)
        rarer = min(response.mean, 1 - response.mean)
        angle, least_odds = math.asin(math.sqrt(rarer)) + gap / 2, self.criteria.limits.min_odds * rarer
        if angle >= math.pi / 2:
            return None
        rate = max(math.sin(angle) ** 2, least_odds / (least_odds + 1 - rarer))
        return rate if response.mean <= 0.5 else 1 - rate

    @property
    def thin_controls(self) -> list[Allowance]:
        """The factors with so few rows for each value that a logistic fit overstates odds ratios."""
        return [
            each for each in self.allowances if self.response.is_binary and is_thin(each.regressor.predictor)
        ]
