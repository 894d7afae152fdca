"""Whether a group needs each of its conditions, and says more than they do apart."""

import math
from collections.abc import Container, Sequence
from functools import cached_property

import numpy as np

from kbr.discovery.features import Feature, Selector
from kbr.discovery.glm import CellDesign, CellFit, CellSums, fit_cells, sums_by
from kbr.discovery.outcome.residuals import Residuals
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.runtime.arrays import Flags, Ratios

_LEAST_SHARE_OF_EVIDENCE = 0.1  # That each condition must bring.
_LEAST_CONCENTRATION = 3.0  # How many times more a condition must matter beside the others than elsewhere.
# A group must have this share of the evidence for its separate conditions, and a margin for each but one.
_LEAST_SHARE_OF_PARTS = 0.8
_MARGIN_OVER_PARTS = 15.0


class ConditionTable:
    """The rows, summed by which of a group's selectors they meet and by their expected rate.

    It has at most a few hundred cells, so the many regressions that compare a group with its parts cost next
    to nothing. They take the fit's expectation as an offset. A condition on a feature that the fit already
    holds is a term in all of them, since the fit would move that term if the group were added.
    """

    def __init__(self, subgroup: Subgroup, residuals: Residuals, settled: Container[Feature]) -> None:
        self.subgroup, self._residuals = subgroup, residuals
        selectors, fit = subgroup.selectors, residuals.fit
        patterns = np.zeros(fit.response.size, np.uint8)
        for bit, selector in enumerate(selectors):
            patterns += selector.rows().view(np.uint8) * np.uint8(1 << bit)
        keys = (residuals.bands << len(selectors)) + patterns
        weights, excess, expected = (sums_by(keys, figure) for figure in residuals.figures[:3])
        cells = np.flatnonzero(weights)
        self._weights, self._excess, expected = (
            weights[cells],
            excess[cells] * residuals.scale,
            expected[cells],
        )
        self._meets = {selector: (cells >> bit) & 1 > 0 for bit, selector in enumerate(selectors)}
        self._offset: Ratios | float = 0.0
        if fit.response.is_binary:
            self._sums = CellSums(self._weights, np.clip(expected + self._excess, 0, self._weights))
            self._offset = np.log(np.maximum(expected, 1e-7) / np.maximum(self._weights - expected, 1e-7))
        else:
            self._sums = CellSums(self._weights, self._excess, False, fit.solution.deviance)
        features = subgroup.features
        self._parts = [self._meeting([s for s in selectors if s.feature is each]) for each in features]
        self._fitted = [part for part, each in zip(self._parts, features, strict=True) if each in settled]
        self._inside = self._meeting(selectors)

    @cached_property
    def evidence(self) -> float:
        """Roughly the likelihood ratio of the group."""
        return self._gain(self._without_group, self._with_group)

    @property
    def effect(self) -> float:
        """Roughly the log odds ratio of the group, or its shift."""
        return float(self._with_group.coefficients[-1])

    def evidence_of(self, selector: Selector) -> float:
        """What one selector adds among the rows that meet the others."""
        rest = self._meeting(self.subgroup.without(selector).selectors)
        return self._gain(self._fit(rest), self._fit(rest, self._inside))

    def idle_selector(self, needed: float) -> Selector | None:
        """The selector that adds least, if it is not significant or brings too little of the evidence."""
        added = {selector: self.evidence_of(selector) for selector in self.subgroup.selectors}
        weakest = min(added, key=added.__getitem__)
        return weakest if added[weakest] < max(needed, _LEAST_SHARE_OF_EVIDENCE * self.evidence) else None

    def is_more_than_its_parts(self) -> bool:
        """Whether the conditions act together, and not as separate effects that happen to meet.

        Each must matter far more beside the others than elsewhere, and the group must account for the outcome
        about as well as all the separate effects do, with fewer terms.
        """
        for place, own in enumerate(self._parts):
            rest = np.logical_and.reduce(self._parts[:place] + self._parts[place + 1 :])
            if self._gap(own, within=rest) < _LEAST_CONCENTRATION * self._gap(own, within=~rest):
                return False
        separate = self._gain(self._without_group, self._fit(*self._parts))
        return self.evidence >= _LEAST_SHARE_OF_PARTS * separate + _MARGIN_OVER_PARTS * (len(self._parts) - 1)

    def _meeting(self, selectors: Sequence[Selector]) -> Flags:
        return np.logical_and.reduce([self._meets[selector] for selector in selectors])

    def _gap(self, own: Flags, within: Flags) -> float:
        """The mean residual with a condition less that without it, in the group's direction."""
        with_it, without = within & own, within & ~own
        if not (with_it.any() and without.any()):
            return 0.0
        first, second = (
            self._excess[cells].sum() / self._weights[cells].sum() for cells in (with_it, without)
        )
        return float(self.subgroup.sign * (first - second))

    @cached_property
    def _without_group(self) -> CellFit:
        return self._fit()

    @cached_property
    def _with_group(self) -> CellFit:
        return self._fit(self._inside)

    def _fit(self, *terms: Flags) -> CellFit:
        columns = np.array([*self._fitted, *terms], np.float64).reshape(-1, len(self._weights))
        return fit_cells(CellDesign(columns), self._sums, self._offset)

    def _gain(self, before: CellFit, after: CellFit) -> float:
        if self._sums.is_binary:
            return before.deviance - after.deviance
        return self._residuals.fit.residual_degrees * math.log(before.deviance / after.deviance)
