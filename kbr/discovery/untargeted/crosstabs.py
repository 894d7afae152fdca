"""Counting rows: cross-tables of a few factors, and the counts of all pairs of many selectors at once."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbr.discovery.glm import sums_by
from kbr.discovery.untargeted.factors import Factor, FeatureFactor
from kbr.runtime.arrays import Indices, Ratios
from kbr.runtime.threads import batches

_BYTES_OF_KEPT_LEVELS = 1 << 25
_LARGEST_RARE_SHARE = 0.6
_KEPT_CELLS = 16
_KEPT_TABLES = 1 << 14
_MOST_CELLS_OF_A_KEPT_TABLE = 1 << 10
_INDICATORS_AT_ONCE = 1 << 20


class Crosstabs:
    """The counts of one data set. With sampling weights, a count is a sum of weights whose mean is 1."""

    def __init__(self, size: int, weights: Ratios | None = None) -> None:
        self.size, self.weights = size, weights
        self.levels = lru_cache(max(256, _BYTES_OF_KEPT_LEVELS // max(1, size)))(_encode)
        self._kept_table = lru_cache(_KEPT_TABLES)(self.table)
        self.cells = lru_cache(_KEPT_CELLS)(self._cells)

    def table(self, factors: tuple[Factor, ...]) -> Ratios:
        """The rows in each combination of levels, with an axis for each factor.

        Where one factor is a rare item, only the rows that hold it are visited. The other rows are those of
        the table without that factor, less the rows just counted. That smaller table is often at hand.
        Rows that such a factor leaves out of every test are not counted at all.
        """
        fewest, rarest = self.size * _LARGEST_RARE_SHARE, None
        for factor in factors:
            if (holders := factor.holders) is not None and len(holders) < fewest:
                fewest, rarest = len(holders), factor
        counts = self._count(factors, rarest)
        if rarest and rarest.compared.start is None:
            axis = factors.index(rarest)
            others = factors[:axis] + factors[axis + 1 :]
            counts[(slice(None),) * axis + (0,)] = self.kept_table(others) - counts.sum(axis)
        return counts

    def kept_table(self, factors: tuple[Factor, ...]) -> Ratios:
        """The same as `table`, but a small one is remembered for a while, and must not be changed."""
        is_small = prod([factor.width for factor in factors]) <= _MOST_CELLS_OF_A_KEPT_TABLE
        return self._kept_table(factors) if is_small else self.table(factors)

    def _cells(self, factors: tuple[Factor, ...], among: Factor | None = None) -> Indices:
        """The place of each row in the flattened table of the factors, or of each holder of `among`.

        The tests of one rule start with the same factors, so the places in those are remembered.
        """
        levels = _of_holders(self.levels(factors[-1]), among)
        if len(factors) == 1:
            return levels
        is_narrow = prod([factor.width for factor in factors]) < 1 << 16  # Narrow numbers are quicker.
        earlier = self.cells(factors[:-1], among)
        cells = np.multiply(earlier, factors[-1].width, dtype=np.uint16 if is_narrow else np.intp)
        cells += levels
        return cells

    def pair_counts(
        self, lines: Sequence[tuple[FeatureFactor, Ratios]], rows: Indices | None = None
    ) -> Ratios:
        """For every two masks, the rows that meet both: the Gram matrix of their indicator columns.

        Each entry of `lines` is a factor with some masks over its levels. The result has one more line than
        there are masks, which stands for all rows. Only `rows` are counted, if they are given.
        """
        masks = [own.astype(np.float32) for _, own in lines]
        width = sum(map(len, masks)) + 1
        counts = np.zeros((width, width))
        for span in batches(
            self.size if rows is None else len(rows), max(1024, _INDICATORS_AT_ONCE // width)
        ):
            chosen = span if rows is None else rows[span]
            levels = [self.levels(factor)[chosen] for factor, _ in lines]
            indicators, first = np.ones((width, span.stop - span.start), np.float32), 0
            for own_masks, own_levels in zip(masks, levels, strict=True):
                own_masks.take(
                    own_levels, axis=1, out=indicators[first : first + len(own_masks)], mode="clip"
                )
                first += len(own_masks)
            weighted = indicators if self.weights is None else indicators * self.weights[chosen]
            counts += weighted @ indicators.T
        return counts

    def _count(self, factors: tuple[Factor, ...], among: Factor | None) -> Ratios:
        if not factors:
            return np.array(float(self.size))
        shape, cells = [factor.width for factor in factors], self.cells(factors, among)
        if self.weights is not None:
            return sums_by(cells, _of_holders(self.weights, among), prod(shape)).reshape(shape)
        counts = np.zeros(prod(shape), np.int64)
        np.add.at(counts, cells, 1)  # `bincount` would first search the cells for the largest.
        return counts.astype(np.float64).reshape(shape)


def _of_holders(figures: NDArray[Any], factor: Factor | None) -> NDArray[Any]:
    """Of a figure for each row, those of a factor's holders. Without a factor, all of them."""
    return figures if factor is None or factor.holders is None else figures.take(factor.holders)


def _encode(factor: Factor) -> Indices:
    return factor.encode()
