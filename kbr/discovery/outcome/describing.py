"""The groups that a search found, and the rules that it passed over, as records."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kbr.core.items import Item, format_rule
from kbr.discovery.controls import JointControl, format_formula
from kbr.discovery.effects import AddedEffect
from kbr.discovery.features import BLANK, NumberFeature, Selector, rows_of
from kbr.discovery.glm import RegressionFit, sums_by
from kbr.discovery.outcome.expectation import terms_of
from kbr.discovery.outcome.grid import Grid
from kbr.discovery.outcome.search import OutcomeSearch
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.discovery.outcome.tuning import tuned
from kbr.discovery.records import Among, Finding, OutcomeProfile, ProfileBand, Reason, Status
from kbr.measures.significance import confidence_interval
from kbr.runtime.arrays import Flags

WEAK = Reason("weak", "too weak")

_MOST_VARIANTS = 3
_BANDS_OF_A_PROFILE = 10
_LEAST_SHARE_OF_A_CAUSE = 0.4  # Of the largest contribution, for a term to be named beside that one.
_Z_OF_95_PERCENT = 1.959964


class Describer:
    """It makes the records of one search."""

    def __init__(self, search: OutcomeSearch) -> None:
        self._search, self._question, self._response = search, search.question, search.response
        self._stated = search.question.known_features(search.question.allowances)

    def findings(self) -> list[tuple[Finding, Flags]]:
        """Each finding with its rows. Giveaways come first, and the rest in the order of their evidence."""
        ranked = [*self._giveaways(), *map(self._finding, self._search.found)]
        listed: list[tuple[Finding, Flags]] = []
        for _, record, subgroup in sorted(ranked, key=lambda each: -round(each[0], 3)):
            rows = subgroup.rows()
            overlaps = tuple(int(np.count_nonzero(rows & earlier)) for _, earlier in listed)
            record = replace(
                record, overlaps=overlaps, profile=self._profile(subgroup), among=self._among(subgroup)
            )
            listed.append((record, rows))
        return listed

    def stating(self, items: Sequence[Item], sign: int, rows: Flags) -> Reason | None:
        """The statement that already says how the rows with these items differ, if there is one."""
        features = [self._question.table.feature_of(item) for item in items]
        if len(features) == 1 and features[0] in self._stated:
            return self._stated[features[0]]
        for control, reason, regressor, named, stated_sign, _ in self._question.allowances:
            if isinstance(control, JointControl) and named == set(features) and stated_sign * sign >= 0:
                has_wildcard = any(item.is_wildcard for item in control.items)
                if has_wildcard or np.array_equal(regressor.predictor.levels, rows):
                    return reason
        return None

    def known(self, items: Sequence[Item], sign: int, rows: Flags, statement: Reason) -> Finding:
        """The record of a rule that a statement makes. It has no expectation."""
        return replace(self.counted(items, sign, rows, "known"), because=(statement,))

    def explained(self, items: Sequence[Item], sign: int, effect: AddedEffect) -> Finding:
        """The record of a rule that is no finding, given what it adds to the final regression."""
        search, rows = self._search, effect.predictor.levels > 0
        because = self._causes(search.fit, search.found, rows, sign)
        is_significant = sign * effect.coefficient > 0 and effect.evidence >= search.criteria.needed_by_one
        record = self.measured(items, sign, effect, "explained")
        formula = format_formula(search.controls_with(search.found))
        return replace(
            record,
            because=(*because, WEAK) if is_significant or not because else because,
            adjusted_for=formula,
        )

    def counted(
        self, items: Sequence[Item], sign: int, rows: Flags, status: Status, design_effect: float = 1.0
    ) -> Finding:
        """A record with the figures that need no regression."""
        response, coverage = self._response, int(np.count_nonzero(rows))
        observed, effective_rows = response.average(response.values, rows), coverage / design_effect
        has_share = response.mean > 0 and response.values.min() >= 0
        record = Finding(
            tuple(items),
            (self._question.outcome,),
            sign < 0,
            status=status,
            coverage=coverage,
            interval=(observed, observed),
            share=float(response.weighted(response.values) @ rows / response.size / response.mean)
            if has_share
            else None,
            units=None
            if response.units is None
            else int(np.count_nonzero(np.bincount(response.units[rows]))),
            unit=None if response.units is None else self._question.table.data.reading.unit,
        )
        if not response.is_binary:
            reach = _Z_OF_95_PERCENT * float(response.values[rows].std()) / math.sqrt(effective_rows)
            interval = observed - reach, observed + reach
            return replace(
                record, count=coverage, support=coverage / response.size, mean=observed, interval=interval
            )
        cases = int(np.count_nonzero(response.values[rows]))
        count, confidence, base = cases, observed, response.mean
        if sign < 0:
            count, confidence, base = coverage - cases, 1 - observed, 1 - response.mean
        low, high = confidence_interval(confidence * effective_rows, effective_rows)
        lift = confidence / base if base else None
        return replace(
            record,
            count=count,
            support=count / response.size,
            confidence=confidence,
            lift=lift,
            interval=(float(low), float(high)),
        )

    def measured(self, items: Sequence[Item], sign: int, effect: AddedEffect, status: Status) -> Finding:
        """A record with its expectation, which is that of the fit with the group's own term switched off."""
        response, rows = self._response, effect.predictor.levels > 0
        record = self.counted(items, sign, rows, status, effect.design_effect)
        # If the other terms already tell these rows apart, no like rows lack the group.
        if status == "finding" or effect.degrees_of_freedom:
            expectations, coefficient = effect.fit.expected_without(effect.predictor), effect.coefficient
        else:
            expectations, coefficient = effect.base.expected, 0.0
        expected = response.average(expectations, rows)
        odds_ratio = None
        if response.is_binary:
            odds_ratio = math.inf if record.exact and coefficient else _rounded(math.exp(sign * coefficient))
        return replace(
            record,
            expected=_rounded(1 - expected if response.is_binary and sign < 0 else expected),
            odds_ratio=odds_ratio,
            p_value=_rounded(effect.p_value),
            effect=_rounded(coefficient),
            standard_error=_rounded(effect.standard_error),
            excess=_rounded(float(response.weighted(response.values - expectations) @ rows)),
        )

    def _giveaways(self) -> list[tuple[float, Finding, Subgroup]]:
        """The giveaways that no statement makes. One that parts the rows as another does is its variant."""
        search, listed = self._search, list[tuple[float, Finding, Subgroup]]()
        for subgroup in sorted(search.giveaways, key=lambda each: -each.sign):
            if subgroup.features[0] in self._stated:
                continue
            effect, rows = search.expectation.effect(subgroup, search.plain_fit), subgroup.rows()
            record = self.measured(subgroup.items, subgroup.sign, effect, "finding")
            # The ridge penalty would keep the rate in the other rows from being quite 0 or 1.
            others = self._response.average(self._response.values, ~rows)
            expected = 1 - others if record.negated and not record.is_numeric else others
            record = replace(record, expected=_rounded(expected), gives_away=True, adjusted_for="")
            for place, (_, first, first_subgroup) in enumerate(listed):
                if np.count_nonzero(rows ^ first_subgroup.rows()) in (0, len(rows)):
                    variants = (*first.variants, replace(record, status="variant"))
                    listed[place] = math.inf, replace(first, variants=variants), first_subgroup
                    break
            else:
                listed.append((math.inf, record, subgroup))
        return listed

    def _finding(self, subgroup: Subgroup) -> tuple[float, Finding, Subgroup]:
        """A finding's record, between its evidence and its group."""
        search, rows = self._search, subgroup.rows()
        others = search.beside(subgroup)
        effect = search.expectation.effect(subgroup, search.expectation.fit(others))
        is_reversed = (
            subgroup.sign * (self._response.average(self._response.values, rows) - self._response.mean) < 0
        )
        formula = format_formula(search.controls_with(others))
        record = replace(
            self.measured(subgroup.items, subgroup.sign, effect, "finding"),
            because=(*dict.fromkeys(each.reason for each in search.allowances), *map(self._cited, others)),
            against=tuple(dict.fromkeys(self._denied_by(subgroup))),
            reversed_by=self._causes(effect.fit, others, rows, -subgroup.sign) if is_reversed else (),
            adjusted_for=formula,
            variants=tuple(self._variants(subgroup, effect.fit, formula)) if subgroup.is_single else (),
        )
        rows_in_a_unit = 1.0 if self._response.units is None else effect.design_effect
        return effect.likelihood_ratio / rows_in_a_unit, record, subgroup

    def _variants(self, finding: Subgroup, fit: RegressionFit, formula: str) -> Iterator[Finding]:
        """The other values or ranges of a finding's feature that stand out, each beside those before it."""
        search, (feature,) = self._search, finding.features
        if np.count_nonzero(feature.level_rows) <= 2:
            return
        grid, shown = Grid([feature], self._response.size, search.criteria.limits.least_rows), [finding]
        for _ in range(_MOST_VARIANTS):
            beam = search.selection.beam(fit)._replace(grid=grid)
            margins = [(score - search.criteria.needed(each) / 2, each) for score, each, _ in beam.singles()]
            margin, on_grid = max(margins, key=lambda each: each[0], default=(0.0, finding))
            if margin <= 0:
                return
            variant = _apart_from(tuned(on_grid, beam, anywhere=True).oriented(self._response), shown)
            effect = search.expectation.effect(variant, fit)
            if not search.criteria.passes(effect, variant.sign, search.criteria.needed(on_grid)):
                return
            formula = " + ".join(filter(None, [formula, str(JointControl(shown[-1].items))]))
            yield replace(self.measured(variant.items, variant.sign, effect, "variant"), adjusted_for=formula)
            fit, shown = effect.fit, [*shown, variant]

    def _denied_by(self, subgroup: Subgroup) -> Iterator[Reason]:
        """The statements on a finding's features that say the opposite of mostly the same rows."""
        rows = subgroup.rows()
        for each in self._question.reversed:
            if each.is_denied_if_reversed and each.features == set(subgroup.features):
                stated = each.regressor.predictor.levels > 0
                shared = np.count_nonzero(stated & rows)
                is_the_same = each.sign != subgroup.sign and 2 * shared > np.count_nonzero(stated)
                is_the_rest = each.sign == subgroup.sign and bool((stated ^ rows).all())
                if is_the_same or is_the_rest:
                    yield each.reason

    def _causes(
        self, fit: RegressionFit, findings: Sequence[Subgroup], rows: Flags, sign: int
    ) -> tuple[Reason, ...]:
        """The terms of a fit that do most to move some rows in the direction of `sign`, against all rows."""
        search, response = self._search, self._response
        terms = [(each.reason, each.regressor.predictor) for each in search.allowances]
        for finding in findings:
            terms += [
                (self._cited(finding), search.expectation.regressor(term).predictor)
                for term in terms_of([finding])
            ]
        moves: dict[Reason, float] = {}
        for reason, predictor in terms:
            effects = fit.level_effects(predictor).take(predictor.levels)
            moves[reason] = moves.get(reason, 0.0) + sign * (
                response.average(effects, rows) - response.average(effects)
            )
        least = max(
            _LEAST_SHARE_OF_A_CAUSE * max(moves.values(), default=0.0), 0.05 * search.criteria.least_effect
        )
        return tuple(
            sorted((reason for reason in moves if moves[reason] > least), key=lambda reason: -moves[reason])
        )

    def _cited(self, finding: Subgroup) -> Reason:
        return Reason("finding", format_rule(finding.items, [self._question.outcome], finding.sign < 0))

    def _among(self, subgroup: Subgroup) -> Among | None:
        """The rates of a yes-or-no outcome with and without the condition that matters most in a group."""
        if subgroup.is_single or not self._response.is_binary:
            return None
        response, rows, splits = self._response, subgroup.rows(), []
        rate = response.average(response.values, rows)
        for condition in subgroup.conditions:
            others = [each for each in subgroup.conditions if each != condition]
            if (rest := rows_of(others, response.size) & ~rows).any():
                items = tuple(item for item in subgroup.items if item != condition.item)
                cases = int(np.count_nonzero(response.values[rows]))
                splits.append(Among(items, cases, rate, response.average(response.values, rest)))
        return max(splits, key=lambda each: abs(each.confidence - each.without), default=None)

    def _profile(self, subgroup: Subgroup) -> OutcomeProfile | None:
        """The outcome in tenths of the numeric condition with the most values, with a break at each cut."""
        numeric = [
            each
            for each in subgroup.conditions
            if isinstance(each.feature, NumberFeature) and each.low != BLANK
        ]
        condition = max(numeric, key=lambda each: each.feature.level_count, default=None)
        if (
            condition is None
            or not isinstance(feature := condition.feature, NumberFeature)
            or feature.top <= 2
        ):
            return None
        response = self._response
        rows = rows_of((each for each in subgroup.conditions if each != condition), response.size)
        levels, ones = feature.levels[rows], np.ones(response.size)
        counts, weights, totals = (
            np.cumsum(sums_by(levels, figures[rows], feature.level_count)[: feature.top + 1])
            for figures in (ones, response.weighted(ones), response.weighted(response.values))
        )
        tenths = counts.searchsorted(np.linspace(counts[0], counts[-1], _BANDS_OF_A_PROFILE + 1)[1:-1])
        bands = []
        for before, last in pairwise(
            np.unique([0, *tenths, condition.low - 1, condition.high, feature.top]).tolist()
        ):
            if weight := weights[last] - weights[before]:
                label, spans = feature.item_for(before + 1, last).value, feature.spans
                figures = (
                    int(counts[last] - counts[before]),
                    _rounded((totals[last] - totals[before]) / weight),
                )
                is_inside = condition.low <= last <= condition.high
                bands.append(
                    ProfileBand(
                        label,
                        float(spans.smallest[before]),
                        float(spans.largest[last - 1]),
                        *figures,
                        is_inside,
                    )
                )
        return OutcomeProfile(feature.name, tuple(bands))


def _apart_from(variant: Subgroup, shown: Sequence[Subgroup]) -> Subgroup:
    """A range without those at its ends that are shown already: `47..` beside `53..` becomes `47..52`."""
    ((feature, low, high),) = variant.conditions
    for _, own_low, own_high in (each.conditions[0] for each in shown):
        if low < own_low and high == own_high:
            high = own_low - 1
        elif low == own_low and high > own_high:
            low = own_high + 1
    return Subgroup((Selector(feature, low, high),), variant.sign)


def _rounded(figure: float) -> float:
    """Six digits, since the last digits of a fit depend on the order of its sums."""
    return float(f"{figure:.6g}")
