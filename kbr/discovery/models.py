"""What a set of terms leads one to expect of a rule, and how far the rule goes beyond that."""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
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
    terms: tuple[Term, ...]
    expected_count: float  # of the rows that hold the whole rule
    effect: Effect


class Model:
    """A regression of one item, over cells that also tell apart the values of the conditions' variables."""

    def __init__(
        self, models: "Models", own: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]
    ) -> None:
        self._variables, self._own, self.terms = models.variables, own, terms
        of_item, values = self._variables.of_item, self._variables.values
        goal = of_item[conclusion]
        spanned, counted = {*own, goal}, []
        for term in terms:
            if isinstance(term, Joint):
                spanned |= term.variables | self._variables.of(term.items)
            elif isinstance(term, Count):
                counted.append(term.items)
        in_basket, beside = models.apart_from_size((*own, goal)) if Size() in terms else ((), frozenset())
        if Size() in terms:
            counted += [models.baskets.items, *filter(None, [beside])]
        factors: tuple[Factor, ...] = (*(values[variable] for variable in sorted(spanned)), *counted)
        cells = models.cells(factors)
        codes = dict(zip(factors, cells.codes, strict=True))

        def holds(item: int) -> Flags:
            held: Flags = codes[values[of_item[item]]] == item - of_item[item] + 1
            return held

        def levels(term: Term) -> Counts:
            match term:
                case Joint(items, variables):
                    joint = np.ones(len(cells.counts), np.int64)
                    for variable in sorted(variables):
                        joint = joint * (len(values[variable]) + 1) + codes[values[variable]]
                        if joint.max() > 16 * len(joint):
                            joint = np.unique(joint, return_inverse=True)[1] + 1
                    for item in items:
                        joint *= holds(item)
                    return joint
                case Count(items):
                    return np.minimum(codes[items], MOST_COUNTED)
                case Blank():
                    return (codes[values[goal]] == 0).astype(np.int64)
            rest: Counts = codes[models.baskets.items] - codes.get(beside, 0) - sum(map(holds, in_basket))
            return rest

        columns = [*(codes[values[variable]] for variable in own), *map(levels, terms)]
        merged, (self.rows, self.hits) = grouped(columns, cells.counts, cells.counts * holds(conclusion))
        self._own_codes, self.levels = merged[: len(own)], merged[len(own) :]

    @cached_property
    def regression(self) -> Regression:
        predictors, covariates = [], []
        for term, levels in zip(self.terms, self.levels, strict=True):
            if isinstance(term, Size):  # a smooth curve, and a step at 0 since empty baskets go unrecorded
                size = np.log1p(levels)
                predictors.append(np.minimum(levels, 1))
                covariates += [size, size * size]
            else:
                predictors.append(levels)
        return Regression(predictors, covariates, self.hits.astype(float), self.rows.astype(float))

    def holding(self, conditions: Iterable[int]) -> Flags:
        """The cells whose rows hold the conditions, which are in the order of their variables."""
        wanted = [[item - variable + 1] for item, variable in zip(conditions, self._own, strict=True)]
        held: Flags = (self._own_codes == wanted).all(axis=0)
        return held


class Models:
    """The regressions of one data set. Rules on the same variables share their counts and their fits."""

    def __init__(self, counter: Counter, variables: Variables, baskets: Baskets) -> None:
        self.variables, self.baskets = variables, baskets
        self.cells = lru_cache(1024)(counter.cells)
        self._model = lru_cache(1024)(lambda *key: Model(self, *key))

    def of(self, conditions: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]) -> Model:
        return self._model(tuple(self.variables.of_item[item] for item in conditions), conclusion, terms)

    def estimate(self, conditions: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]) -> Estimate:
        model = self.of(conditions, conclusion, terms)
        inside = model.holding(conditions)
        regression = model.regression
        return Estimate(terms, float(regression.expected_hits() @ inside), regression.effect_of(inside))

    def apart_from_size(self, variables: Iterable[int]) -> tuple[tuple[int, ...], frozenset[int]]:
        """What the rest of a basket leaves out: a rule's own items, and their other companions."""
        own = tuple(variable for variable in variables if variable in self.baskets.items)
        companions = frozenset().union(*(self.baskets.companions.get(item, ()) for item in own))
        return own, companions.difference(own)
