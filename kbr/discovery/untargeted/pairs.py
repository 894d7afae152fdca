"""The screen of pairs: which two features depend on each other at all, in either direction.

It needs only the counts of all pairs, and of each split in each stratum. It errs towards letting a pair in,
since whatever is listed is first tested exactly.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np

from kbr.discovery.features import Feature, Selector
from kbr.discovery.untargeted.candidates import CONFIRMING_EVIDENCE, Candidate
from kbr.discovery.untargeted.crosstabs import Crosstabs
from kbr.discovery.untargeted.factors import Factor, SizeFactor
from kbr.discovery.untargeted.mantel_haenszel import (
    NEGLIGIBLE,
    Margins,
    correlation,
    plain_evidence,
    signed_evidence,
)
from kbr.discovery.untargeted.pair_counts import ALL_ROWS, GramLayout, PairCounts
from kbr.discovery.untargeted.sizes import CORRELATION_OF_A_SET, BasketSizes
from kbr.discovery.untargeted.variables import Variables, complement_of
from kbr.options.discovery import DiscoverOptions
from kbr.runtime.arrays import Counts, Flags, Ratios, Selection
from kbr.runtime.threads import batches

# Baskets with as many other items still differ a little in appetite, so a pair must also show this share of
# the evidence needed among baskets of one total size, where shuffling leaves nothing.
SHARE_BY_TOTAL_SIZE = 0.9

_SLACK = 0.8  # The screen's figures for strata are approximate, so it asks for this share of what is needed.
_SLACK_OF_ODDS = 0.5
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Pair:
    """Two features that depend on each other. The arrays have an entry for each rule, the best first."""

    first: Feature
    second: Feature
    splits: tuple[tuple[Selector, ...], tuple[Selector, ...]]  # Those of each feature.
    first_split: Counts
    second_split: Counts
    sign: Counts  # +1 if the splits go together, and -1 if they avoid each other.
    evidence: float  # The most of any rule.
    is_significant: bool  # Whether any rule is still there among like rows.
    is_promising: bool  # Whether such a rule may be strong enough, too.

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset((self.first, self.second))

    @property
    def rules(self) -> Counts:
        """The numbers of the rules."""
        return np.arange(len(self.sign))

    def candidate(self, rule: int) -> Candidate:
        first, second = self.splits[0][self.first_split[rule]], self.splits[1][self.second_split[rule]]
        return Candidate.of_pair(first, second, int(self.sign[rule]))


class _Rules(NamedTuple):
    """Pairs of splits that are more than chance."""

    first: Counts
    second: Counts
    evidence: Ratios  # Signed.
    is_significant: Flags
    is_promising: Flags

    def take(self, rules: Selection) -> "_Rules":
        first, second, evidence, is_significant, is_promising = self
        return _Rules(
            first[rules], second[rules], evidence[rules], is_significant[rules], is_promising[rules]
        )


class _ScreenFigures(NamedTuple):
    """What the screen knows of some pairs of splits. Each step that allows for more overwrites it."""

    evidence: Ratios
    log_odds: Ratios
    slack: Ratios  # The share of the evidence needed that the screen asks for.


class PairScreen:
    """It finds the dependent pairs of features, allowing for the `given` strata and the basket's size."""

    def __init__(
        self,
        variables: Variables,
        crosstabs: Crosstabs,
        counts: PairCounts,
        sizes: BasketSizes,
        given: Factor | None,
        options: DiscoverOptions,
    ) -> None:
        self._variables, self._crosstabs, self._counts = variables, crosstabs, counts
        self._given, self._options, self._layout = given, options, counts.layout
        splits = counts.layout.splits
        self._is_in_basket = np.array([split.feature in variables.basket_items for split in splits], np.bool_)
        self._has_complement = np.array([complement_of(split) is not None for split in splits], np.bool_)
        self._is_counted = np.array([split.feature in sizes.counted for split in splits], np.bool_)
        given_strata = () if given is None else (given,)
        self._by_given = self._rates_in(given_strata) if given_strata else None
        size, self._sizes_vary = sizes.total, sizes.rest is not None
        self._by_size = self._rates_in((*given_strata, size)) if size else None

    def pairs(self, needed: float) -> list[Pair]:
        """The pairs with a rule that has the evidence `needed`, plainly or among like rows, best first."""
        parts = (
            self._screen(first, second, tables, needed) for first, second, tables in self._counts.batches()
        )
        rules = _Rules(*map(np.concatenate, zip(*parts, strict=True)))
        return sorted(self._grouped(rules), key=lambda pair: -pair.evidence)

    def _screen(self, first: Counts, second: Counts, tables: Margins, needed: float) -> _Rules:
        """Those of some pairs of splits that are significant, plainly or among like rows."""
        is_testable = self._is_testable(tables, needed)
        first, second, tables = first[is_testable], second[is_testable], tables.take(is_testable)
        plain = plain_evidence(tables)
        figures = _ScreenFigures(plain.copy(), _log_odds(tables.cells), np.ones(len(plain)))
        if self._by_given:
            self._allow_for_given(self._by_given, first, second, tables, figures)
        if self._by_size:
            self._allow_for_size(self._by_size, first, second, tables, figures)

        is_significant = np.abs(figures.evidence) >= figures.slack * needed
        least_log_odds = log(self._options.min_odds) * np.where(figures.slack < 1, _SLACK_OF_ODDS, 1)
        is_promising = is_significant & (np.abs(figures.log_odds) >= least_log_odds)
        evidence = np.where(is_significant, figures.evidence, plain)
        has_enough_rows = (tables.both >= self._options.min_count) | (evidence < 0)
        is_rule = (is_significant | (np.abs(plain) >= needed)) & has_enough_rows
        return _Rules(first, second, evidence, is_significant, is_promising).take(is_rule)

    def _is_testable(self, tables: Margins, needed: float) -> Flags:
        """A quick first sieve. Pearson's statistic is at least half of the likelihood ratio."""
        least_rows = self._options.min_count
        has_rows = (tables.both >= least_rows) | (tables.first * tables.second >= tables.rows * least_rows)
        if self._given is not None:  # Only `given` can reveal an effect that the plain table hides.
            return has_rows
        pearson = tables.rows * correlation(tables) ** 2
        return has_rows & (2 * pearson >= (CONFIRMING_EVIDENCE if self._by_size else needed))

    def _allow_for_given(
        self, rates: "_StratumRates", first: Counts, second: Counts, tables: Margins, figures: _ScreenFigures
    ) -> None:
        """The strata count a blank as a no, so where there are blanks they may only add to the evidence."""
        evidence, log_odds = rates.test(first, second, tables, np.zeros(len(first), np.bool_))
        is_used = ~self._has_blanks(first, second) | (np.abs(evidence) >= np.abs(figures.evidence))
        figures.evidence[is_used], figures.log_odds[is_used] = evidence[is_used], log_odds[is_used]
        figures.slack[:] = _SLACK

    def _allow_for_size(
        self, rates: "_StratumRates", first: Counts, second: Counts, tables: Margins, figures: _ScreenFigures
    ) -> None:
        """Compare baskets of one total size, for the pairs that have a size in their setting."""
        competes = self._is_counted[first] & self._is_counted[second]
        is_avoiding = competes & (figures.evidence < 0)
        is_sized = (self._is_in_basket[first] | self._is_in_basket[second]) & (is_avoiding | self._sizes_vary)
        is_sized &= (correlation(tables) < CORRELATION_OF_A_SET) & ~self._has_blanks(first, second)
        evidence, log_odds = rates.test(
            first[is_sized], second[is_sized], tables.take(is_sized), competes[is_sized]
        )
        # Size never makes a finding, so a pair must lean the same way without it.
        is_confirmed = figures.evidence[is_sized] * np.sign(evidence) >= _SLACK * CONFIRMING_EVIDENCE
        figures.evidence[is_sized], figures.log_odds[is_sized] = evidence * is_confirmed, log_odds
        figures.slack[is_sized] = np.where(is_avoiding, _SLACK, 0.9 * SHARE_BY_TOTAL_SIZE)[is_sized]

    def _has_blanks(self, first: Counts, second: Counts) -> Flags:
        filled_line = self._layout.filled_line
        return (filled_line[first] != ALL_ROWS) | (filled_line[second] != ALL_ROWS)

    def _grouped(self, rules: _Rules) -> list[Pair]:
        """A pair for each two features. It keeps only its promising rules, if it has any.

        A rule that needs `not` comes after those that do not, which are easier to read.
        """
        layout = self._layout
        keys = layout.owner[rules.first] * len(layout.features) + layout.owner[rules.second]
        is_kept = rules.is_promising | ~np.isin(keys, keys[rules.is_promising])
        needs_not = (rules.evidence < 0) & ~self._has_complement[[rules.first, rules.second]].any(axis=0)
        order = np.lexsort((rules.second, rules.first, -np.abs(rules.evidence).round(6), needs_not, keys))
        order = order[is_kept[order]]
        keys = keys[order]
        first, second, evidence, is_significant, is_promising = rules.take(order)
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        owners = layout.owner[[first, second]]
        first, second = (first, second) - layout.first_split[owners]
        signs, splits = np.sign(evidence).astype(np.int64), self._variables.splits
        most = np.maximum.reduceat(np.abs(evidence), starts).round(6).tolist()
        pairs = []
        for number, (start, end) in enumerate(pairwise([*starts.tolist(), len(keys)])):
            x, y = layout.features[owners[0, start]], layout.features[owners[1, start]]
            figures = first[start:end], second[start:end], signs[start:end]
            prospects = bool(is_significant[start]), bool(is_promising[start])
            pairs.append(Pair(x, y, (splits[x], splits[y]), *figures, most[number], *prospects))
        return pairs

    def _rates_in(self, strata: tuple[Factor, ...]) -> "_StratumRates":
        return _StratumRates(self._layout, self._crosstabs, strata)


class _StratumRates:
    """The rate of each split in each stratum, which gives the count that a pair would have by chance."""

    def __init__(self, layout: GramLayout, crosstabs: Crosstabs, strata: tuple[Factor, ...]) -> None:
        rows, cells = crosstabs.table(strata), crosstabs.cells(strata)
        lines: list[Ratios] = [rows.reshape(1, -1)]
        for factor, _ in layout.masks:
            if (holders := factor.holders) is not None:
                weights = None if crosstabs.weights is None else crosstabs.weights[holders]
                lines.append(np.bincount(cells[holders], weights, rows.size)[None].astype(np.float64))
            else:
                lines.append(factor.masks[:-1] @ crosstabs.table((factor, *strata)).reshape(factor.width, -1))
        counts, chance_odds = np.concatenate(lines).reshape(-1, *rows.shape), np.ones(1)
        if isinstance(size := strata[-1], SizeFactor):
            counts, chance_odds = counts @ size.banding[0], size.chance_odds
        self._chance_odds = np.broadcast_to(chance_odds, counts.shape[1:]).ravel()
        self._rows = counts[0].ravel()
        self._rates = counts[1:].reshape(-1, len(self._rows)) / np.maximum(self._rows, NEGLIGIBLE)

    def test(self, first: Counts, second: Counts, tables: Margins, competes: Flags) -> tuple[Ratios, Ratios]:
        """The signed evidence and the log odds ratio of pairs of splits among like rows.

        `competes` marks the pairs of two items, which compete for the places in a basket.
        """
        expected, variance = np.zeros(len(first)), np.zeros(len(first))
        for span in batches(len(first), 1 + _CELLS_AT_ONCE // len(self._rows)):
            x, y = self._rates[first[span]], self._rates[second[span]]
            chance_odds = np.where(competes[span, None], self._chance_odds, 1)
            spread = x * (1 - x) * y * (1 - y)
            expected[span] = ((x * y - spread * (1 - chance_odds)) * (chance_odds > 0)) @ self._rows
            variance[span] = (spread * chance_odds) @ self._rows
        expected_cells = tables._replace(both=expected).cells
        log_odds = _log_odds(tables.cells) - _log_odds(np.maximum(expected_cells, 0))
        excess = tables.both - expected
        # The summed cells understate the odds ratio where the strata differ much. U / V then comes nearer.
        log_odds = np.maximum(np.abs(log_odds), np.log1p(np.abs(excess) / (variance + NEGLIGIBLE)))
        return signed_evidence(tables.cells, excess, variance), log_odds


def _log_odds(cells: Ratios) -> Ratios:
    """The log odds ratio, with half a row added to each cell so that it is finite (Haldane, 1956)."""
    a, b, c, d = np.moveaxis(cells + 0.5, -1, 0)
    return np.log(a * d / (b * c))
