"""Testing rules of two items among like rows. Every result is kept, since none depends on the knowledge."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from math import log, prod, sqrt
from typing import NamedTuple

import numpy as np

from kbr.discovery.features import Feature, Selector
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.crosstabs import Crosstabs
from kbr.discovery.untargeted.factors import Factor, FeatureFactor, SizeFactor
from kbr.discovery.untargeted.mantel_haenszel import NEGLIGIBLE, Margins, stratified
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.variables import Variables
from kbr.runtime.arrays import Counts, Flags, Ratios

# The factors whose levels make rows alike. The size of the basket, if it is among them, comes last.
Strata = tuple[Factor, ...]

_MOST_CELLS_AT_ONCE = 1 << 21
_BANDS_OF_A_CONSEQUENCE = 16
_MOST_ERRORS_OF_A_CONSEQUENCE = 0.1  # As a share of the errors that either side makes alone.
_FEWEST_ERRORS_ALONE = 10
_LARGEST_TELLING_LOG_ODDS = 3  # Beyond it, evidence no longer grows as the square of the log odds ratio.


class PairEffect(NamedTuple):
    """How far a rule goes beyond like rows. The figures are negative if the opposite holds."""

    evidence: float  # A chi-squared statistic.
    log_odds: float  # Infinite if there is no exception, and 0 if there are no rows to compare.
    variance: float  # Of the count of the rule. It is 0 if there are no rows to compare.
    gain: float  # The confidence, less that of like rows without the condition.

    def evidence_if_unchanged(self, before: "PairEffect") -> float:
        """The power of this test: about the evidence that it would give if the odds ratio were as before."""
        return self.variance * min(before.log_odds, _LARGEST_TELLING_LOG_ODDS) ** 2


class FourfoldTable(NamedTuple):
    """The rows that hold both sides of a rule as written, the first, the second, and all filled rows."""

    both: float
    first: float
    second: float
    rows: float

    @property
    def variance(self) -> float:
        """That of `both`, if the sides are independent."""
        spread = self.first * (self.rows - self.first) * self.second * (self.rows - self.second)
        return spread / max(self.rows**2 * (self.rows - 1), 1)

    @property
    def correlation(self) -> float:
        """The phi coefficient."""
        excess = self.both - self.first * self.second / max(self.rows, 1)
        return excess / sqrt(self.variance * (self.rows - 1)) if self.variance > 0 else 0.0

    @property
    def log_odds(self) -> float:
        a, b, c, d = self._padded_cells
        return log(a * d / (b * c))

    @property
    def log_odds_variance(self) -> float:
        return sum(1 / cell for cell in self._padded_cells)

    @property
    def _padded_cells(self) -> list[float]:
        """The four cells, each with half a row more, so that figures stay finite (Haldane, 1956)."""
        both, first, second, rows = self
        return [cell + 0.5 for cell in (both, first - both, second - both, rows - first - second + both)]


class UnitSpread(NamedTuple):
    """How the evidence for a rule is spread over the units."""

    design_effect: float = 1.0  # How many times the true variance exceeds that of independent rows.
    # So many units with equal shares would hold the rule as evenly (Kish, 1965).
    effective_units: float = np.inf


class _StratumSums(NamedTuple):
    """The counts behind some tests. The strata of one test follow those of another along the last axis."""

    sums: Ratios  # The rows in each mask of the left side, each mask of the right side and each stratum.
    chance_odds: Ratios  # The odds ratio that chance gives in each stratum.
    lengths: Counts  # The number of strata of each test.


class Tester:
    """It tests pairs of selectors by the method of Mantel and Haenszel."""

    def __init__(self, variables: Variables, crosstabs: Crosstabs, counted_items: frozenset[Feature]) -> None:
        """`counted_items` are those that make up the size of a basket."""
        self._counted_items = counted_items
        self._variables, self._crosstabs = variables, crosstabs
        self._effects: dict[Candidate, dict[Strata, PairEffect]] = defaultdict(dict)
        self.table, self.most_evidence = cache(self._plain_table), cache(self._most_evidence)
        self.spread, self.is_consequence = cache(self._spread), cache(self._is_consequence)

    def effects(self, rule: Candidate, tests: Sequence[Strata]) -> list[PairEffect]:
        """The effect of one rule in each of several tests."""
        self.prepare([(rule, tests)])
        effects = self._effects[rule]
        return [effects[strata] for strata in tests]

    def prepare(self, requests: Sequence[tuple[Candidate, Sequence[Strata]]]) -> None:
        """Run the tests of many rules in one batch, and keep their effects."""
        untested: list[tuple[Candidate, list[Strata]]] = []
        for rule, tests in requests:
            known = self._effects[rule]
            if new := [strata for strata in dict.fromkeys(tests) if strata not in known]:
                untested.append((rule, new))
        if not untested:
            return
        parts = [self._stratum_sums(*self._sides(rule), tests) for rule, tests in untested]
        sums, chance_odds, lengths = _joined(parts)
        figures = stratified(Margins(*sums.reshape(4, -1)), chance_odds, lengths)
        by_test = zip(*[each.tolist() for each in figures], strict=True)
        for rule, tests in untested:
            known, sign = self._effects[rule], rule.sign
            for strata, (evidence, log_odds, variance, gain) in zip(tests, by_test, strict=False):
                known[strata] = PairEffect(sign * evidence, sign * log_odds, variance, sign * gain)

    def effects_of_many(self, rules: Sequence[Candidate], strata: Strata) -> list[PairEffect]:
        """The effect of each of several rules in one test. They all lead from one feature to another."""
        if new := [rule for rule in rules if strata not in self._effects[rule]]:
            for rule, figures in zip(new, self.figures(new, [strata])[:, :, 0].T.tolist(), strict=True):
                self._effects[rule][strata] = PairEffect(*figures)
        return [self._effects[rule][strata] for rule in rules]

    def figures(self, rules: Sequence[Candidate], tests: Sequence[Strata]) -> Ratios:
        """The fields of `PairEffect`, by rule and by test. The rules all lead from one feature to another."""
        left, left_lines = self._side([rule.conditions[0] for rule in rules])
        right, right_lines = self._side([rule.conclusion for rule in rules])
        return self._figures(
            left, left_lines, right, right_lines, np.array([rule.sign for rule in rules]), tests
        )

    def figures_of_pair(self, pair: Pair, rules: Counts, tests: Sequence[Strata]) -> Ratios:
        """The same for some of a pair's rules, which need not be spelled out. The gain is of the splits."""
        left, right = map(self._variables.factor, pair.splits)
        return self._figures(
            left, pair.first_split[rules], right, pair.second_split[rules], pair.sign[rules], tests
        )

    def is_mostly_alone(self, rule: Candidate, size: SizeFactor) -> bool:
        """Whether most baskets that hold a rule's two items would be too small to record without them."""
        by_size = self._crosstabs.kept_table((*self._sides(rule), size))[1, 1]
        return bool(2 * by_size[: size.least_size + 2].sum() > by_size.sum())

    def _most_evidence(self, pair: Pair, strata: Strata) -> float:
        """The evidence of the rule of a pair that has the most in one test."""
        evidence, *_ = self.figures_of_pair(pair, pair.rules, [strata])
        return float(evidence.max())

    def _plain_table(self, rule: Candidate, within: Strata) -> FourfoldTable:
        """The table of a rule's two sides, in all the rows that take part in a test with these factors."""
        left, right = self._sides(rule)
        counts = left.masks @ self._table(left, right, within).sum(axis=2) @ right.masks.T
        (both, first), (second, rows) = counts.tolist()
        return (
            FourfoldTable(first - both, first, rows - second, rows)
            if rule.negated
            else FourfoldTable(both, first, second, rows)
        )

    def _sides(self, rule: Candidate) -> tuple[FeatureFactor, FeatureFactor]:
        """The factors of the condition and the conclusion of a pair."""
        return self._variables.factor(rule.conditions), self._variables.factor((rule.conclusion,))

    def _side(self, selectors: Sequence[Selector]) -> tuple[FeatureFactor, Counts]:
        """A factor that tells some selectors of one feature apart, and the line of each among its masks."""
        lines = {selector: line for line, selector in enumerate(dict.fromkeys(selectors))}
        return self._variables.factor(tuple(lines)), np.array([lines[selector] for selector in selectors])

    def _figures(
        self,
        left: FeatureFactor,
        left_lines: Counts,
        right: FeatureFactor,
        right_lines: Counts,
        signs: Counts,
        tests: Sequence[Strata],
    ) -> Ratios:
        stratum_count = sum(prod(factor.width for factor in strata) for strata in tests)
        if len(signs) > 1 and left.width * right.width * stratum_count > _MOST_CELLS_AT_ONCE:
            # Columns with many values would make a vast table, so their rules are counted one by one.
            lines = zip(left_lines.tolist(), right_lines.tolist(), signs.tolist(), strict=True)
            rules = (Candidate((left.selectors[x],), right.selectors[y], sign < 0) for x, y, sign in lines)
            return np.concatenate([self.figures([rule], tests) for rule in rules], axis=1)

        sums, chance_odds, lengths = self._stratum_sums(left, right, tests)
        filled = np.full(len(signs), -1)
        margins = Margins(
            sums[left_lines, right_lines], sums[left_lines, -1], sums[-1, right_lines], sums[filled, -1]
        )
        figures = np.array(stratified(margins, chance_odds, lengths))
        return figures * np.array([signs, signs, np.ones_like(signs), signs])[:, :, None]

    def _stratum_sums(
        self, left: FeatureFactor, right: FeatureFactor, tests: Sequence[Strata]
    ) -> _StratumSums:
        tables = [self._table(left, right, strata) for strata in tests]
        lengths = [table.shape[2] for table in tables]
        chance_odds, start = np.ones(sum(lengths)), 0
        if left.feature in self._counted_items and right.feature in self._counted_items:
            for strata, length in zip(tests, lengths, strict=True):
                if size := _size_in(strata):
                    chance_odds[start : start + length].reshape(-1, size.stratum_count)[:] = size.chance_odds
                start += length
        by_left = left.masks @ np.concatenate(tables, axis=2).reshape(left.width, -1)
        sums = right.masks @ by_left.reshape(len(left.masks), right.width, -1)
        return _StratumSums(sums, chance_odds, np.array(lengths))

    def _table(self, left: FeatureFactor, right: FeatureFactor, strata: Strata) -> Ratios:
        """The counts by level of the two sides, and by each stratum that takes part."""
        compared = (slice(None), slice(None), *[factor.compared for factor in strata])
        if (size := _size_in(strata)) is None:
            table = self._crosstabs.table((left, right, *strata))
            return table[compared].reshape(left.width, right.width, -1)
        # The two ways of comparing sizes share their counts, and differ in how they gather them into bands.
        table = self._crosstabs.kept_table((left, right, *strata[:-1], size.total or size))[compared]
        items = self._counted_items
        banding = size.banding_for(left.width, left.feature in items, right.width, right.feature in items)
        table = table.reshape(left.width, right.width, -1, size.width) @ banding
        return table.reshape(left.width, right.width, -1)

    def strata_of_rows(self, rule: Candidate, strata: Strata) -> tuple[Counts, Counts]:
        """The rows that a stratified test of `rule` compares, and the stratum of each.

        A row takes part if neither the first condition nor the conclusion is blank in it, and each factor of
        `strata` has a level that the test compares. The strata are a matrix of levels, factors by rows.
        """
        _, has_condition_filled = self._indicator(rule.conditions[0])
        _, has_conclusion_filled = self._indicator(rule.conclusion)
        takes_part = has_condition_filled & has_conclusion_filled
        levels = [self._crosstabs.levels(factor) for factor in strata]
        for factor, level_of_row in zip(strata, levels, strict=True):
            compared = range(factor.width)[factor.compared]
            takes_part &= (level_of_row >= compared.start) & (level_of_row < compared.stop)
        if basket_size := _size_in(strata):
            # Baskets are compared in bands of size, and the size may leave out the rule's own items.
            own_items = (each for each in rule.selectors if each.feature in self._counted_items)
            own_items_held = sum(each.rows().view(np.uint8) for each in own_items)
            levels[-1] = basket_size.bands[own_items_held, levels[-1]]
        rows = np.flatnonzero(takes_part)
        return rows, np.array([own[rows] for own in levels], np.int64).reshape(len(levels), len(rows))

    def _spread(self, rule: Candidate, strata: Strata) -> UnitSpread:
        """The cluster-robust variance of a rule's excess (Liang and Zeger, 1986).

        A row adds (x − p)(y − q) to the excess, where p and q are the two sides' rates in its stratum.
        The design effect is the sum of the squares of the units' parts, over that of the rows' parts.
        """
        units, weights = self._variables.table.units, self._crosstabs.weights
        if units is None and weights is None:
            return UnitSpread()
        weights = np.ones(self._crosstabs.size) if weights is None else weights
        units = np.arange(self._crosstabs.size) if units is None else units
        (x, _), (y, _) = map(self._indicator, rule.selectors)
        rows, levels = self.strata_of_rows(rule, strata)
        stratum = np.zeros(len(rows), np.int64)
        for factor, own in zip(strata, levels, strict=True):
            stratum = stratum * factor.width + own
        x, y, weights, units = x[rows], y[rows], weights[rows], units[rows]
        totals = np.maximum(np.bincount(stratum, weights), NEGLIGIBLE)
        p, q = ((np.bincount(stratum, weights * side) / totals)[stratum] for side in (x, y))
        parts = (x - p) * (y - q)
        parts -= (weights @ parts) / max(weights.sum(), NEGLIGIBLE)
        by_unit, hits = np.bincount(units, weights * parts), np.bincount(units[x & (y != rule.negated)])
        design_effect = (by_unit @ by_unit) / max(float(weights @ parts**2), NEGLIGIBLE)
        return UnitSpread(max(1.0, float(design_effect)), float(hits.sum() ** 2 / max(hits @ hits, 1)))

    def _indicator(self, selector: Selector) -> tuple[Flags, Flags]:
        """Whether each row meets a selector, and whether its feature is filled there."""
        factor = self._variables.factor((selector,))
        meets, is_filled = (factor.masks > 0).take(self._crosstabs.levels(factor), axis=1)
        return meets, is_filled

    def _is_consequence(self, feature: Feature, sides: tuple[Feature, Feature]) -> bool:
        """Whether two features together determine a third, and neither does alone."""
        factors = tuple(self._variables.whole(each, _BANDS_OF_A_CONSEQUENCE) for each in (*sides, feature))
        if prod(factor.width for factor in factors) > _MOST_CELLS_AT_ONCE:
            return False
        table = self._crosstabs.table(factors)[tuple(factor.compared for factor in factors)]
        alone = min(_errors_of_guessing(table.sum(axis)) for axis in (0, 1))
        return (
            alone >= _FEWEST_ERRORS_ALONE
            and _errors_of_guessing(table) <= _MOST_ERRORS_OF_A_CONSEQUENCE * alone
        )


def _size_in(strata: Strata) -> SizeFactor | None:
    return strata[-1] if strata and type(strata[-1]) is SizeFactor else None


def _joined(parts: Sequence[_StratumSums]) -> _StratumSums:
    if len(parts) == 1:
        return parts[0]
    return _StratumSums(*(np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)))


def _errors_of_guessing(table: Ratios) -> float:
    """The rows in which the last axis is guessed wrong from the others. A row by itself in a cell is one."""
    totals = table.sum(axis=-1)
    return float((totals - table.max(axis=-1) * (totals > 1)).sum())
