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
from kbr.runtime.arrays import Counts, Flags, Ratios
from kbr.runtime.threads import batches

# Baskets with as many other items still differ a little in appetite, so a pair must also show this share of
# the evidence needed among baskets of one total size, where shuffling leaves nothing.
SHARE_BY_TOTAL_SIZE = 0.9

_SLACK = 0.8  # The screen's figures for strata are approximate, so it asks for this share of what is needed.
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
        # G is at most twice Pearson's statistic, which is quicker. Only `given` can reveal a hidden effect.
        pearson = tables.rows * correlation(tables) ** 2
        least = CONFIRMING_EVIDENCE if self._by_size else needed
        is_kept = (2 * pearson >= least) | (self._given is not None)
        is_common = tables.both >= self._options.min_count
        is_kept &= is_common | (tables.first * tables.second >= tables.rows * self._options.min_count)
        first, second, tables = first[is_kept], second[is_kept], Margins(*(each[is_kept] for each in tables))

        plain = plain_evidence(tables)
        plain_odds = _log_odds(tables.cells)
        evidence, log_odds, slack = plain.copy(), plain_odds.copy(), np.ones(len(plain))
        has_blanks = (self._layout.filled_line[first] != ALL_ROWS) | (
            self._layout.filled_line[second] != ALL_ROWS
        )
        if self._by_given:
            evidence, log_odds = self._by_given.test(first, second, tables, np.zeros(len(first), np.bool_))
            # The strata count a blank as a no, so they are only trusted to add to what the plain table shows.
            is_plain = has_blanks & (np.abs(plain) > np.abs(evidence))
            evidence, log_odds = np.where(is_plain, plain, evidence), np.where(is_plain, plain_odds, log_odds)
            slack[:] = _SLACK
        if self._by_size:
            in_basket = self._is_in_basket[[first, second]]
            compete = self._is_counted[[first, second]].all(axis=0)
            is_avoiding = compete & (evidence < 0)
            is_sized = in_basket.any(axis=0) & (correlation(tables) < CORRELATION_OF_A_SET) & ~has_blanks
            is_sized &= is_avoiding | self._sizes_vary
            competes = compete[is_sized]
            own_tables = Margins(*(each[is_sized] for each in tables))
            by_size, odds_by_size = self._by_size.test(
                first[is_sized], second[is_sized], own_tables, competes
            )
            is_confirmed = evidence[is_sized] * np.sign(by_size) >= _SLACK * CONFIRMING_EVIDENCE
            evidence[is_sized], log_odds[is_sized] = by_size * is_confirmed, odds_by_size
            slack[is_sized] = np.where(is_avoiding, _SLACK, 0.9 * SHARE_BY_TOTAL_SIZE)[is_sized]

        is_significant = np.abs(evidence) >= slack * needed
        is_promising = is_significant & (
            np.abs(log_odds) >= np.where(slack < 1, 0.5, 1) * log(self._options.min_odds)
        )
        evidence = np.where(is_significant, evidence, plain)
        is_rule = (is_significant | (np.abs(plain) >= needed)) & (is_common[is_kept] | (evidence < 0))
        rules = _Rules(first, second, evidence, is_significant, is_promising)
        return _Rules(*(each[is_rule] for each in rules))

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
        first, second, evidence, is_significant, is_promising = (each[order] for each in rules)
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
        shape = crosstabs.table(strata).shape
        self._rows = crosstabs.table(strata).ravel()
        cells, counts = crosstabs.cells(strata), []
        for factor, _ in layout.masks:
            if (holders := factor.holders) is not None:
                weights = None if crosstabs.weights is None else crosstabs.weights[holders]
                counts.append(np.bincount(cells[holders], weights, len(self._rows))[None])
            else:
                counts.append(
                    factor.masks[:-1] @ crosstabs.table((factor, *strata)).reshape(factor.width, -1)
                )
        counts, chance_odds = np.concatenate([self._rows[None], *counts]).reshape(-1, *shape), np.ones(1)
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
