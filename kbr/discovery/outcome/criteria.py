"""How strong and how significant a group must be."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kbr.discovery.effects import AddedEffect, evidence_for
from kbr.discovery.glm import Response
from kbr.discovery.outcome.grid import Grid
from kbr.discovery.outcome.subgroups import Subgroup

LEAST_SHIFT = 0.2  # Of the mean of a number, in standard deviations.

# The shares of alpha for plain conditions, for windows, and for pairs. Each further selector gets half.
_SHARE_OF_SINGLES = 0.6
_SHARE_OF_WINDOWS = 0.1
_SHARE_OF_PAIRS = 0.15


class SearchLimits(NamedTuple):
    """The options of `discover`, as the search sees them."""

    alpha: float = 0.05
    min_odds: float = 1.5
    most_conditions: int = 4
    least_rows: int = 5


@dataclass(frozen=True, eq=False)
class Criteria:
    """The thresholds of one search.

    The level is Bonferroni's: alpha is shared between the lengths, and then among all possible groups of a
    length. Every candidate cut counts as a condition of its own, so the level pays for the choice of cuts.
    """

    limits: SearchLimits
    grid: Grid
    response: Response

    @property
    def least_effect(self) -> float:
        """The least log odds ratio of a finding, or the least shift in the mean."""
        if self.response.is_binary:
            return math.log(self.limits.min_odds)
        return LEAST_SHIFT * self.response.standard_deviation

    def level(self, conditions: int, selectors: int) -> float:
        """The p-value that a group must beat. It has more selectors than conditions if it has a window."""
        if selectors == 1:
            share, groups = _SHARE_OF_SINGLES, self.grid.distinct_splits
        elif conditions == 1:
            share, groups = _SHARE_OF_WINDOWS, len(self.grid.windows.features)
        else:
            share = _SHARE_OF_PAIRS / 2 ** (selectors - 2)
            groups = math.comb(len(self.grid.plain.features), selectors)
        return self.limits.alpha * share / max(1, groups)

    def needed(self, subgroup: Subgroup) -> float:
        """The evidence that a group needs."""
        return evidence_for(self.level(len(subgroup.conditions), len(subgroup.selectors)))

    @cached_property
    def needed_by_one(self) -> float:
        """The evidence that one condition needs, alone or beside others."""
        return evidence_for(self.level(1, 1))

    def passes(self, effect: AddedEffect, sign: int, needed: float) -> bool:
        """Whether an effect is strong enough in the direction of `sign`, and has the evidence `needed`."""
        return sign * effect.coefficient >= self.least_effect and effect.evidence >= needed
