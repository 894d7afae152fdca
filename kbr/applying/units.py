"""Counting evidence in units, where several rows belong to one customer, patient or case.

Rows of one unit are alike, so n of them say only as much as n / d independent rows would. The *design effect*
d is the true variance of a rate over its binomial variance (Kish, 1965).
"""

from typing import NamedTuple

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.runtime.arrays import Flags, Indices, Ratios

# With fewer units than this, their spread cannot be estimated, and each counts as no more than one row.
_LEAST_UNITS = 10


class DesignEffects(NamedTuple):
    """The design effects of one rule: in the rows that hold its conditions, and in all rows."""

    inside: float = 1.0
    overall: float = 1.0


def numbered_units(data: LocalDataset) -> Indices | None:
    """A number for the unit of each row, or None if rows are independent. A row without a unit is its own."""
    if data.units is None:
        return None
    codes = data.units.codes
    return np.where(codes < 0, len(data.units.labels) + np.cumsum(codes < 0), codes)


class UnitCounter:
    """The design effects of rules that share one conclusion. Only the answered rows count."""

    def __init__(self, units: Indices, concludes: Flags, is_answered: Flags) -> None:
        self._units, self._concludes, self._is_answered = units, concludes, is_answered
        rows, hits = self._by_unit(np.flatnonzero(is_answered))
        self._overall = max(1.0, _sandwich_ratio(rows, hits))
        # The intraclass correlation ρ follows from d = 1 + (m − 1) ρ, where m is the size of a row's unit.
        size = _unit_size(rows)
        self._correlation = min(1.0, (self._overall - 1) / (size - 1)) if size > 1 else 0.0

    def design_effects(self, covers: Flags) -> DesignEffects:
        """Of the rule whose conditions hold in the rows flagged.

        The cluster-robust estimate is 0 for a rule without exceptions, so Kish's formula is a floor for it.
        """
        rows, hits = self._by_unit(np.flatnonzero(covers & self._is_answered))
        size = _unit_size(rows)
        if rows.sum() < _LEAST_UNITS * size:
            return DesignEffects(size, self._overall)
        inside = max(1 + (size - 1) * self._correlation, _sandwich_ratio(rows, hits))
        return DesignEffects(inside, self._overall)

    def _by_unit(self, chosen: Indices) -> tuple[Ratios, Ratios]:
        """For each unit, its chosen rows, and those of them that hold the conclusion."""
        units = self._units[chosen]
        rows, hits = np.bincount(units), np.bincount(units, self._concludes[chosen])
        return rows.astype(np.float64), hits.astype(np.float64)


def _unit_size(rows: Ratios) -> float:
    """The size of the unit of a row drawn at random: Σ n² / Σ n, for units of n rows."""
    return float(rows @ rows / rows.sum()) if rows.any() else 1.0


def _sandwich_ratio(rows: Ratios, hits: Ratios) -> float:
    """The cluster-robust variance of a rate p over its binomial variance: Σ (h − p n)² / (p (1 − p) Σ n)."""
    if not 0 < hits.sum() < rows.sum():
        return 0.0
    rate = hits.sum() / rows.sum()
    residuals = hits - rate * rows
    return float(residuals @ residuals / (rate * (1 - rate) * rows.sum()))
