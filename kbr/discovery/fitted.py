"""A fitted regression as a record, which Parquet findings keep so that new rows can be scored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from kbr.core.items import Item
from kbr.discovery.features import NumberFeature
from kbr.discovery.glm import logistic
from kbr.discovery.table import FeatureTable
from kbr.runtime.arrays import Counts, Ratios


@dataclass(frozen=True)
class GroupTerm:
    """It adds `effect` to the rows that hold all of `items`."""

    items: tuple[Item, ...]
    effect: float

    def effects(self, table: FeatureTable) -> Ratios:
        return np.where(table.holding_all(self.items), self.effect, 0.0)


@dataclass(frozen=True)
class CurveTerm:
    """A broken line over the numbers of one column. It is flat beyond its first and last knot."""

    items: tuple[Item, ...]  # The wildcard of the column.
    knots: tuple[float, ...]
    heights: tuple[float, ...]
    blank: float  # What a row with no number gets.

    def effects(self, table: FeatureTable) -> Ratios:
        feature = table.feature_of(self.items[0])
        if not isinstance(feature, NumberFeature):
            return np.full(table.size, self.blank)
        return np.where(
            np.isnan(feature.values), self.blank, np.interp(feature.values, self.knots, self.heights)
        )


@dataclass(frozen=True)
class CountTerm:
    """A broken line over how many of `items` a row holds or, if `of_the_rest`, how many other items."""

    items: tuple[Item, ...]
    of_the_rest: bool
    knots: tuple[float, ...]
    heights: tuple[float, ...]

    def effects(self, table: FeatureTable) -> Ratios:
        return np.interp(count_items(table, self.items, self.of_the_rest), self.knots, self.heights)


ModelTerm = GroupTerm | CurveTerm | CountTerm

_TERM_KINDS: dict[str, type[ModelTerm]] = {"group": GroupTerm, "curve": CurveTerm, "count": CountTerm}


def count_items(table: FeatureTable, items: tuple[Item, ...], of_the_rest: bool) -> Counts:
    """How many of `items` each row holds or, if `of_the_rest`, how many other items of its basket."""
    if of_the_rest:
        left_out = set(map(table.feature_of, items))
        return table.count_of(feature for feature in table.basket_features if feature not in left_out)
    counts = np.zeros(table.size, np.int64)
    for item in items:
        counts += table.holding_all([item])
    return counts


@dataclass(frozen=True)
class FittedModel:
    """The expectation of one outcome, given the knowledge and all the findings."""

    outcome: Item  # The wildcard of its column if it is a number.
    base: float  # The rate or the mean over all rows that it was fitted to.
    intercept: float
    terms: tuple[ModelTerm, ...]

    @property
    def items(self) -> list[Item]:
        """The items and wildcards that new data must have columns for."""
        needed = (term for term in self.terms if not (isinstance(term, CountTerm) and term.of_the_rest))
        return list(dict.fromkeys(item for term in needed for item in term.items))

    def predict(self, table: FeatureTable) -> Ratios:
        """The expected rate or mean of each row. A value that the fit never saw counts as an average one."""
        linear = np.full(table.size, self.intercept)
        for term in self.terms:
            linear += term.effects(table)
        return linear if self.outcome.is_wildcard else logistic(linear)

    def to_json(self) -> dict[str, Any]:
        kinds = {kind: name for name, kind in _TERM_KINDS.items()}
        terms = [{"kind": kinds[type(term)], **asdict(term)} for term in self.terms]
        return {"outcome": self.outcome, "base": self.base, "intercept": self.intercept, "terms": terms}

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Raises ValueError, TypeError or LookupError if `fields` are not what `to_json` gave."""
        terms = tuple(map(_term_from_json, fields["terms"]))
        return cls(
            Item(*map(str, fields["outcome"])), float(fields["base"]), float(fields["intercept"]), terms
        )


def _term_from_json(fields: Mapping[str, Any]) -> ModelTerm:
    kind, items = _TERM_KINDS[fields["kind"]], tuple(Item(*map(str, item)) for item in fields["items"])
    if kind is GroupTerm:
        return GroupTerm(items, float(fields["effect"]))
    knots, heights = zip(
        *zip(map(float, fields["knots"]), map(float, fields["heights"]), strict=True), strict=True
    )
    if kind is CurveTerm:
        return CurveTerm((items[0],), knots, heights, float(fields["blank"]))
    return CountTerm(items, bool(fields["of_the_rest"]), knots, heights)
