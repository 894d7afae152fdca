"""What a set of terms leads one to expect of a rule, and how far the rule goes beyond that."""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kbr.discovery.baskets import Baskets
from kbr.discovery.candidates import Candidate, g_statistic
from kbr.discovery.cells import Counter, Factor, grouped
from kbr.discovery.regression import Effect, Regression
from kbr.discovery.terms import Blank, Count, Joint, Size, Term
from kbr.discovery.variables import Variables
from kbr.runtime.arrays import Counts, Flags

MOST_COUNTED = 3  # more members of a group than this count as this many
_KEPT_TABLES = 1024


class Estimate(NamedTuple):
    expected_count: float  # of the rows that hold the whole rule
    effect: Effect


def marginal_estimate(rule: Candidate, concluded: int, size: int) -> Estimate:
    """What a regression on no terms gives, from the rule's own counts."""
    both, covered = rule.hits, rule.coverage
    discordant = (covered - both) * (concluded - both)
    odds_ratio = both * (size - covered - concluded + both) / discordant if discordant else math.inf
    evidence = float(g_statistic(*np.array([both, covered, concluded, size])))
    return Estimate(covered * concluded / size, Effect(odds_ratio, evidence))


class Model:
    """A regression of a rule's conclusion on some terms, and what the rule's conditions add to it."""

    def __init__(
        self, table: "Crosstab", conditions: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]
    ) -> None:
        inside, holds = (
            np.logical_and.reduce([table.holds(item) for item in conditions]),
            table.holds(conclusion),
        )
        counts = table.counts * _comparable(table, inside, holds)
        self._hits = int(table.counts @ (inside & holds))
        self._hits_left_out = self._hits - int(counts @ (inside & holds))
        columns = [
            _sizes(table, term, conditions, inside & holds) if isinstance(term, Size) else table.levels(term)
            for term in terms
        ]
        (inside, *levels), (rows, hits) = grouped([inside, *columns], counts, counts * holds)
        predictors, covariates = [], []
        for term, codes in zip(terms, levels, strict=True):
            if isinstance(term, Size):  # a smooth curve, and a step at 0 since empty baskets go unrecorded
                size = np.log1p(codes)
                predictors.append(np.minimum(codes, 1))
                covariates += [size, size * size]
            else:
                predictors.append(codes)
        self._inside, self._regression = inside > 0, Regression(predictors, covariates, hits, rows)

    @property
    def expected_count(self) -> float:
        return float(self._regression.expected_hits @ self._inside) + self._hits_left_out

    def estimate(self) -> Estimate:
        estimate = self.estimate_if_near(-math.inf)
        assert estimate is not None
        return estimate

    def estimate_if_near(self, needed: float) -> Estimate | None:
        """None if it is plain early on that the rule is no rise, or has less evidence than `needed`."""
        if needed > 0 and (
            not self._regression.leaves_room(self._inside) or self.expected_count >= self._hits
        ):
            return None
        effect = self._regression.effect_of(self._inside, needed)
        return effect and Estimate(self.expected_count, effect)


def _sizes(table: "Crosstab", term: Size, conditions: tuple[int, ...], has_rule: Flags) -> Counts:
    """The size of the rest of the basket, which for some rules takes in the conditions.

    Empty baskets go unrecorded, so one without a rest and without the conditions always holds the
    conclusion. That would fake an interaction, and would hide a pair that is mostly bought by itself.
    """
    rest = table.levels(term)
    if term.with_conditions or len(conditions) > 1 or table.counts @ (has_rule * np.where(rest, -1, 1)) > 0:
        return rest + sum(map(table.holds, conditions))
    return rest


def _comparable(table: "Crosstab", inside: Flags, holds: Flags) -> Flags | bool:
    """The cells to fit. Where a column to allow for is blank, like cannot be compared with like.

    Such rows are left out if they are the smaller part, with the conditions and without, hit or miss.
    """
    if not (is_blank := table.blanks()).any():
        return True
    kinds = 2 * inside + holds
    all_rows, blank_rows = (
        np.bincount(kinds, counts, 4) for counts in (table.counts, table.counts * is_blank)
    )
    return ~is_blank if (2 * blank_rows <= all_rows).all() else True


class Models:
    """The regressions of one data set."""

    def __init__(self, counter: Counter, variables: Variables, baskets: Baskets) -> None:
        self.variables, self.baskets = variables, baskets
        self.cells = lru_cache(_KEPT_TABLES)(counter.cells)

    def of(self, conditions: tuple[int, ...], conclusion: int, terms: tuple[Term, ...]) -> Model:
        table = Crosstab(self, self.variables.of(conditions), self.variables.of_item[conclusion], terms)
        return Model(table, conditions, conclusion, terms)


class Crosstab:
    """The cells that tell apart the values of a rule's variables, and the levels of some terms."""

    def __init__(self, models: Models, own: Iterable[int], goal: int, terms: Iterable[Term]) -> None:
        self._variables, self._goal, self._basket = models.variables, goal, models.baskets.items
        spanned, counted = {*own, goal}, list[Factor]()
        self._own, self._own_items = frozenset(spanned), self._basket & spanned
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
        self._allowed_for = spanned - self._own
        codes, self.counts = models.cells(factors)
        self._codes: dict[Factor, Counts] = dict(zip(factors, codes, strict=True))

    def codes(self, variable: int) -> Counts:
        """Which of its values each cell holds, from 1."""
        return self._codes[self._variables.values[variable]]

    def holds(self, item: int) -> Flags:
        variable = self._variables.of_item[item]
        return np.equal(self.codes(variable), item - variable + 1)

    def blanks(self) -> Flags:
        """The cells that lack a value in a column that only the terms name."""
        columns = filter(self._variables.is_column, self._allowed_for)
        return np.logical_or.reduce([self.counts == 0, *(self.codes(column) == 0 for column in columns)])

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
