"""The groups that a search found, and the rules that it passed over, as records."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item, format_rule
from kbr.discovery.controls import JointControl, format_formula
from kbr.discovery.effects import AddedEffect
from kbr.discovery.features import Selector
from kbr.discovery.glm import RegressionFit
from kbr.discovery.outcome.expectation import terms_of
from kbr.discovery.outcome.grid import Grid
from kbr.discovery.outcome.measuring import among_of, counted_record, expecting, measured_record, profile_of
from kbr.discovery.outcome.search import OutcomeSearch
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.discovery.outcome.tuning import tuned
from kbr.discovery.records import Finding, Reason
from kbr.runtime.arrays import Flags

WEAK = Reason("weak", "too weak")

_MOST_VARIANTS = 3
_LEAST_SHARE_OF_A_CAUSE = 0.4  # Of the largest contribution, for a term to be named beside that one.
_LEAST_MOVE_OF_A_CAUSE = 0.05  # As a share of the least effect of a finding.


class _Ranked(NamedTuple):
    evidence: float
    record: Finding
    subgroup: Subgroup


class Describer:
    """The maker of one search's records, each with the statements and findings that bear on it."""

    def __init__(self, search: OutcomeSearch) -> None:
        self._search, self._question, self._response = search, search.question, search.response
        self._stated = search.question.known_features(search.question.allowances)

    def findings(self) -> list[tuple[Finding, Flags]]:
        """Each finding with its rows. Giveaways come first, and the rest in the order of their evidence."""
        ranked = [*self._giveaways(), *map(self._finding, self._search.found)]
        listed: list[tuple[Finding, Flags]] = []
        for _, record, subgroup in sorted(ranked, key=lambda each: -round(each.evidence, 3)):
            rows = subgroup.rows()
            overlaps = tuple(int(np.count_nonzero(rows & earlier)) for _, earlier in listed)
            record = replace(
                record,
                overlaps=overlaps,
                profile=profile_of(subgroup, self._response),
                among=among_of(subgroup, self._response),
            )
            listed.append((record, rows))
        return listed

    def stating(self, items: Sequence[Item], sign: int, rows: Flags) -> Reason | None:
        """The statement that already says how the rows with these items differ, if there is one."""
        features = [self._question.table.feature_of(item) for item in items]
        if len(features) == 1 and features[0] in self._stated:
            return self._stated[features[0]]
        # A range in a statement is a control for each of its bins.
        stated_rows: dict[Reason, Flags] = defaultdict(lambda: np.zeros_like(rows))
        for control, reason, regressor, named, stated_sign, _ in self._question.allowances:
            if isinstance(control, JointControl) and named == set(features) and stated_sign * sign >= 0:
                has_wildcard = any(item.is_wildcard for item in control.items)
                if has_wildcard:
                    return reason
                if rows[own := regressor.predictor.levels > 0].all():
                    stated_rows[reason] |= own
                    if np.array_equal(stated_rows[reason], rows):
                        return reason
        return None

    def known(self, items: Sequence[Item], sign: int, rows: Flags, statement: Reason) -> Finding:
        """The record of a rule that a statement makes. It has no expectation."""
        return replace(counted_record(self._question, items, sign, rows, "known"), because=(statement,))

    def explained(self, items: Sequence[Item], sign: int, effect: AddedEffect) -> Finding:
        """The record of a rule that is no finding, given what it adds to the final regression."""
        search, rows = self._search, effect.predictor.levels > 0
        because = self._causes(search.fit, search.found, rows, sign)
        is_significant = sign * effect.coefficient > 0 and effect.evidence >= search.criteria.needed_by_one
        record = measured_record(self._question, items, sign, effect, "explained")
        formula = format_formula(search.controls_with(search.found))
        return replace(
            record,
            because=(*because, WEAK) if is_significant or not because else because,
            adjusted_for=formula,
        )

    def _giveaways(self) -> list[_Ranked]:
        """The giveaways that no statement makes. One that parts the rows as another does is its variant."""
        search, listed = self._search, list[_Ranked]()
        for subgroup in sorted(search.giveaways, key=lambda each: -each.sign):
            if subgroup.features[0] in self._stated:
                continue
            effect, rows = search.expectation.effect(subgroup, search.plain_fit), subgroup.rows()
            record = measured_record(self._question, subgroup.items, subgroup.sign, effect, "finding")
            # The ridge penalty would keep the rate in the other rows from being quite 0 or 1.
            others = self._response.average(self._response.values, ~rows)
            excess = round(float(self._response.weighted(self._response.values - others) @ rows), 6)
            record = replace(expecting(record, others), excess=excess, gives_away=True, adjusted_for="")
            for place, (_, first, first_subgroup) in enumerate(listed):
                if np.count_nonzero(rows ^ first_subgroup.rows()) in (0, len(rows)):
                    variants = (*first.variants, replace(record, status="variant"))
                    listed[place] = _Ranked(math.inf, replace(first, variants=variants), first_subgroup)
                    break
            else:
                listed.append(_Ranked(math.inf, record, subgroup))
        return listed

    def _finding(self, subgroup: Subgroup) -> _Ranked:
        """The record of a finding, measured beside the knowledge and the other findings."""
        search, rows = self._search, subgroup.rows()
        others = search.beside(subgroup)
        effect = search.expectation.effect(subgroup, search.expectation.fit(others))
        plain_difference = self._response.average(self._response.values, rows) - self._response.mean
        is_reversed = subgroup.sign * plain_difference < 0
        formula = format_formula(search.controls_with(others))
        record = replace(
            measured_record(self._question, subgroup.items, subgroup.sign, effect, "finding"),
            because=(*dict.fromkeys(each.reason for each in search.allowances), *map(self._cited, others)),
            against=tuple(dict.fromkeys(self._denied_by(subgroup))),
            reversed_by=self._causes(effect.fit, others, rows, -subgroup.sign) if is_reversed else (),
            adjusted_for=formula,
            variants=tuple(self._variants(subgroup, effect.fit, formula)) if subgroup.is_single else (),
        )
        rows_in_a_unit = 1.0 if self._response.units is None else effect.design_effect
        return _Ranked(effect.likelihood_ratio / rows_in_a_unit, record, subgroup)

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
            yield replace(
                measured_record(self._question, variant.items, variant.sign, effect, "variant"),
                adjusted_for=formula,
            )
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
            move = response.average(effects, rows) - response.average(effects)
            moves[reason] = moves.get(reason, 0.0) + sign * move
        largest = max(moves.values(), default=0.0)
        least = max(_LEAST_SHARE_OF_A_CAUSE * largest, _LEAST_MOVE_OF_A_CAUSE * search.criteria.least_effect)
        causes = (reason for reason, move in moves.items() if move > least)
        return tuple(sorted(causes, key=lambda reason: -moves[reason]))

    def _cited(self, finding: Subgroup) -> Reason:
        question = self._question
        return Reason(
            "finding", format_rule(finding.items, [question.item], question.is_negated(finding.sign))
        )


def _apart_from(variant: Subgroup, shown: Sequence[Subgroup]) -> Subgroup:
    """A range without those at its ends that are shown already: `47..` beside `53..` becomes `47..52`."""
    ((feature, low, high),) = variant.conditions
    for _, own_low, own_high in (each.conditions[0] for each in shown):
        if low < own_low and high == own_high:
            high = own_low - 1
        elif low == own_low and high > own_high:
            low = own_high + 1
    return Subgroup((Selector(feature, low, high),), variant.sign)
