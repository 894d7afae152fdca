"""The test of two conditions among like rows (Mantel and Haenszel, 1959), for many tests at once.

Rows that agree in all that is allowed for form a *stratum*. In each stratum, a rows meet both conditions,
b only the first, c only the second, and d neither; n is their sum. With sums over the strata:

    odds ratio = Σ (a d / n) / Σ (ψ b c / n)
    excess U   = Σ (a d − ψ b c) / n
    variance V = Σ ψ (a + b)(c + d)(a + c)(b + d) / (n² (n − 1))

ψ is the odds ratio that chance alone gives, which is 1 except among baskets of one size. Nothing is fitted
for a stratum, so the odds ratio stays unbiased when each has only two or three rows.
"""

from typing import NamedTuple

import numpy as np

from kbr.runtime.arrays import Counts, Ratios, Selection

NEGLIGIBLE = 1e-6  # Sums of sampling weights do not cancel exactly.

_CELL_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])


class Margins(NamedTuple):
    """Two-by-two tables, as the rows that meet both conditions, the first, the second, and all rows."""

    both: Ratios
    first: Ratios
    second: Ratios
    rows: Ratios

    def take(self, tables: Selection) -> "Margins":
        return Margins(*(counts[tables] for counts in self))

    @property
    def cells(self) -> Ratios:
        """The counts a, b, c and d, along a new last axis."""
        only_first, only_second = self.first - self.both, self.second - self.both
        return np.stack([self.both, only_first, only_second, self.rows - self.first - only_second], axis=-1)


class Association(NamedTuple):
    """The outcome of tests. Each field has an entry for each test."""

    evidence: Ratios  # A chi-squared statistic, with a minus sign if the conditions avoid each other.
    log_odds: Ratios  # Infinite if there is no exception, and 0 if no stratum has rows to compare.
    variance: Ratios
    rate_difference: Ratios  # How much commoner the second condition is with the first than in like rows.


def stratified(strata: Margins, chance_odds: Ratios | float, lengths: Counts) -> Association:
    """Test sets of strata. The last axis runs over the strata, and `lengths` has the number in each set."""
    a, first, second, n = strata
    b, c = first - a, second - a
    others = n - first
    d = others - c
    per_row = 1 / np.maximum(n, NEGLIGIBLE)
    agreeing, disagreeing = a * d, b * c * chance_odds
    variance = first * others * second * (b + d) * chance_odds * per_row * per_row / np.maximum(n - 1, 1)
    beyond_others = (agreeing - disagreeing) / np.maximum(others, NEGLIGIBLE)
    terms = np.array([a, b, c, d, agreeing * per_row, disagreeing * per_row, variance, beyond_others])
    terms *= variance > NEGLIGIBLE
    starts = lengths.cumsum() - lengths
    sums = np.add.reduceat(terms, starts, axis=-1)
    agreeing, disagreeing, variance, beyond_others = sums[4:]
    compared = np.add.reduceat(first * (others > NEGLIGIBLE), starts, axis=-1)
    evidence = signed_evidence(sums[:4].T, (agreeing - disagreeing).T, variance.T).T
    # Unrounded, the order of the rows could decide which of two equals is larger.
    evidence = evidence.round(6)
    is_idle = variance == 0
    with np.errstate(divide="ignore"):
        log_agreeing, log_disagreeing = np.log(sums[4:6] * (sums[4:6] > NEGLIGIBLE**2) + is_idle)
    return Association(
        evidence, log_agreeing - log_disagreeing, variance, beyond_others / (compared + is_idle)
    )


def plain_evidence(tables: Margins) -> Ratios:
    """The signed evidence of two-by-two tables, with nothing allowed for."""
    excess = tables.both - tables.first * tables.second / np.maximum(tables.rows, 1)
    return _likelihood_ratio(tables.cells, excess, _corrected(excess)) * np.sign(excess)


def correlation(tables: Margins) -> Ratios:
    """The phi coefficient of two-by-two tables."""
    both, first, second, rows = tables
    spread = first * (rows - first) * second * (rows - second)
    return (both * rows - first * second) / np.sqrt(np.maximum(spread, NEGLIGIBLE))


def signed_evidence(cells: Ratios, excess: Ratios, variance: Ratios) -> Ratios:
    """A chi-squared statistic for the excess U, with the sign of U.

    The usual U² / V flatters a few rows that were not expected. This is the larger of two statistics that
    do not: the likelihood ratio of the summed cells, which is exact for one stratum and too low for several,
    and twice the exponent of Bennett's inequality, 2 ((V + U) log(1 + U / V) − U).
    """
    corrected = _corrected(excess)
    distance = np.abs(corrected)
    bennett = 2 * ((variance + distance) * np.log1p(distance / (variance + NEGLIGIBLE)) - distance)
    return np.maximum(_likelihood_ratio(cells, excess, corrected), bennett) * np.sign(excess)


def _corrected(excess: Ratios) -> Ratios:
    """The excess with Yates's correction for continuity: half a row nearer to 0."""
    return excess - np.minimum(np.maximum(excess, -0.5), 0.5)


def _likelihood_ratio(cells: Ratios, excess: Ratios, corrected: Ratios) -> Ratios:
    """G = 2 Σ O log(O / E) over the four cells, each of which differs from its expectation by the excess."""
    expected = np.maximum(cells - excess[..., None] * _CELL_SIGNS, NEGLIGIBLE)
    observed = np.maximum(expected + corrected[..., None] * _CELL_SIGNS, NEGLIGIBLE)
    return np.maximum(2 * (observed * np.log(observed / expected)).sum(axis=-1), 0)
