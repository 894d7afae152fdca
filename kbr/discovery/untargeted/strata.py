"""Turning the things that a test allows for into strata of like rows."""

from functools import cache
from math import prod
from typing import NamedTuple

import numpy as np

from kbr.discovery.features import Feature, NumberFeature, Selector
from kbr.discovery.glm import Predictor, number_cells
from kbr.discovery.untargeted.factors import Factor, JointFactor
from kbr.discovery.untargeted.variables import Variables

_ROWS_IN_A_STRATUM = 8  # Bands and `given` columns are added only while strata keep so many rows on average.
_FEWEST_BANDS, _MOST_BANDS = 4, 64
_MOST_STRATA_FROM_BANDS = 512

# A feature as a whole, or only as far as some selectors tell its rows apart.
Term = Feature | tuple[Selector, ...]


class GivenStrata(NamedTuple):
    """The `given` columns, as one factor of the combinations of their values."""

    factor: JointFactor | None = None
    # Those that would have made the strata too thin. A regression allows for them in a last test.
    left_over: tuple[Factor, ...] = ()


class Stratifier:
    """It turns the things to allow for into factors. A number gets as many bands as the rows can bear."""

    def __init__(self, variables: Variables) -> None:
        self._variables, self._size = variables, variables.table.size
        self.given, self.factors = cache(self._given), cache(self._factors)

    def _factors(self, terms: tuple[Term | Factor, ...], beside: int = 1) -> tuple[Factor, ...]:
        """A factor for each term, in a test whose other factors make `beside` strata."""
        fixed = [self._factor(term, 0) for term in terms if not isinstance(term, NumberFeature)]
        if len(fixed) == len(terms):
            return tuple(fixed)
        room = self._size / _ROWS_IN_A_STRATUM / beside
        room = min(room, _MOST_STRATA_FROM_BANDS) / prod(factor.width for factor in fixed)
        # A power of 2 lets many tests share one factor.
        bands = 2 ** int(np.log2(max(room, 1)) / (len(terms) - len(fixed)))
        return tuple(self._factor(term, min(max(bands, _FEWEST_BANDS), _MOST_BANDS)) for term in terms)

    def _factor(self, term: Term | Factor, bands: int) -> Factor:
        if isinstance(term, Factor):
            return term
        if isinstance(term, tuple):
            return self._variables.factor(term)
        return self._variables.whole(term, bands)

    def _given(self, terms: tuple[Term, ...]) -> GivenStrata:
        """Cross as many of the terms as the rows can bear, the one with the most levels first."""
        if not terms:
            return GivenStrata()
        widest, *others = sorted(self.factors(terms), key=lambda factor: -factor.width)
        joint, left_over = self._crossed((widest,)), []
        for factor in others:
            finer = self._crossed((*joint.parts, factor))
            if finer.width <= max(joint.width, self._size / _ROWS_IN_A_STRATUM):
                joint = finer
            else:
                left_over.append(factor)
        return GivenStrata(joint, tuple(left_over))

    def _crossed(self, factors: tuple[Factor, ...]) -> JointFactor:
        predictors = [Predictor(factor.encode(), factor.width) for factor in factors]
        levels, examples = number_cells(predictors, self._size)
        combinations = zip(*(predictor.levels[examples].tolist() for predictor in predictors), strict=True)
        return JointFactor(factors, levels.astype(np.min_scalar_type(len(examples))), list(combinations))
