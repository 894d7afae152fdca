"""What a set of terms leads one to expect of a rule, and how far the rule goes beyond that."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kbr.discovery.cells import Counter, Factor, grouped
from kbr.discovery.regression import Effect, Regression
from kbr.discovery.terms import Blank, Count, Joint, Size, Term
from kbr.discovery.variables import Variables
from kbr.runtime.arrays import Counts, Flags

MOST_COUNTED = 3  # more members of a group than this count as this many


class Baskets(NamedTuple):
    """What makes up the size of a basket."""

    items: frozenset[int]
    companions: Mapping[int, frozenset[int]]  # of an item: those that come with it too often to tell its size


class Estimate(NamedTuple):
    expected_count: float  # of the rows that hold the whole rule
    effect: Effect


class Models:
    """The regressions of one data set. Rules on the same variables share their counts and their fits."""

    def __init__(self, counter: Counter, variables: Variables, baskets: Baskets) -> None:
        self.variables, self.baskets = variables, baskets
        self.cells = lru_cache(1024)(counter.cells)
        self._fitted = lru_cache(1024)(self._fit)

    def estimate(self, conditions: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]) -> Estimate:
        regression, inside = self.regression(conditions, conclusion, terms)
        return Estimate(float(regression.expected_hits @ inside), regression.effect_of(inside))

    def regression(
        self, conditions: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]
    ) -> tuple[Regression, Flags]:
        """With the cells that hold the conditions."""
        own = tuple(self.variables.of_item[item] for item in conditions)
        held, regression = self._fitted(own, conclusion, terms)
        return regression, (held == np.array(conditions)[:, None]).all(axis=0)

    def _fit(
        self, own: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]
    ) -> tuple[Counts, Regression]:
        """With each cell's item of each of the conditions' variables."""
        table = Crosstab(self, own, self.variables.of_item[conclusion], terms)
        columns = [*map(table.codes, own), *map(table.levels, terms)]
        merged, (rows, hits) = grouped(columns, table.counts, table.counts * table.holds(conclusion))
        predictors, covariates = [], []
        for term, levels in zip(terms, merged[len(own) :], strict=True):
            if isinstance(term, Size):  # a smooth curve, and a step at 0 since empty baskets go unrecorded
                size = np.log1p(levels)
                predictors.append(np.minimum(levels, 1))
                covariates += [size, size * size]
            else:
                predictors.append(levels)
        held = np.where(merged[: len(own)], merged[: len(own)] + np.array(own)[:, None] - 1, -1)
        return held, Regression(predictors, covariates, hits.astype(float), rows.astype(float))


class Crosstab:
    """The cells that tell apart the values of a rule's variables, and the levels of some terms."""

    def __init__(self, models: Models, own: Iterable[int], goal: int, terms: Iterable[Term]) -> None:
        self._variables, self._goal, self._basket = models.variables, goal, models.baskets.items
        spanned, counted = {*own, goal}, list[Factor]()
        self._own_items = self._basket & spanned
        companions = (models.baskets.companions.get(item, ()) for item in self._own_items)
        self._companions = frozenset[int]().union(*companions) - spanned
        for term in terms:
            match term:
                case Joint():
                    spanned |= term.variables | self._variables.of(term.items)
                case Count():
                    counted.append(term.items)
                case Size():
                    counted += filter(None, [self._basket, self._companions])
        factors = (*(self._variables.values[variable] for variable in sorted(spanned)), *counted)
        codes, self.counts = models.cells(factors)
        self._codes: dict[Factor, Counts] = dict(zip(factors, codes, strict=True))

    def codes(self, variable: int) -> Counts:
        """Which of its values each cell holds, from 1."""
        return self._codes[self._variables.values[variable]]

    def holds(self, item: int) -> Flags:
        variable = self._variables.of_item[item]
        return np.equal(self.codes(variable), item - variable + 1)

    def levels(self, term: Term) -> Counts:
        match term:
            case Joint():
                return self._joint(term)
            case Count():
                return np.minimum(self._codes[term.items], MOST_COUNTED)
            case Blank():
                return np.minimum(self.codes(self._goal), 1)
        rest = self._codes[self._basket] - self._codes.get(self._companions, 0)
        return rest - sum(map(self.codes, self._own_items))

    def _joint(self, term: Joint) -> Counts:
        joint = np.zeros(len(self.counts), np.int64)
        for variable in sorted(term.variables):
            joint = joint * (len(self._variables.values[variable]) + 1) + self.codes(variable)
            if joint.max() > 16 * len(joint):  # too sparse to count by index
                joint = np.unique(joint, return_inverse=True)[1]
        if term.items:
            joint = (joint + 1) * np.all([self.holds(item) for item in term.items], axis=0)
        return joint
