"""Interest measures, each defined once from the counts of a rule."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kbr.measures.significance import confidence_interval, log_fisher_p
from kbr.runtime.arrays import Ratios


class Contingency(NamedTuple):
    """The rows that hold X and Y, X, and Y, and all rows. Floats, so that NaN can mean unknown."""

    xy: Ratios
    x: Ratios
    y: Ratios
    n: float

    @classmethod
    def of_shares(cls, support: Ratios, confidence: Ratios, lift: Ratios) -> "Contingency":
        """As shares of one row, which fix every measure but the count and those of chance."""
        return cls(support, support / confidence, confidence / lift, 1.0)


def _excess(c: Contingency) -> Ratios:
    """How far X and Y are from independence, times n²."""
    return c.xy * c.n - c.x * c.y


def _ratio_or_zero(numerator: Ratios, denominator: Ratios) -> Ratios:
    return np.where(denominator == 0, 0.0, numerator / denominator)


def _of_rows(formula: Callable[[Contingency], Ratios]) -> Callable[[Contingency], Ratios]:
    """Chance depends on how many rows there are, which shares of one row do not tell."""
    return lambda c: formula(c) if c.n > 1 else np.full_like(c.xy, np.nan)


# Each divides once, so that a measure that equals a decimal threshold compares equal to it.
# The names are arules'. `consequent_support` to `kulczynski` are mlxtend's, as is the 0 for 0/0.
MEASURES: dict[str, Callable[[Any], Ratios]] = {
    "count": lambda c: c.xy,
    "support": lambda c: c.xy / c.n,
    "coverage": lambda c: c.x / c.n,
    "confidence": lambda c: c.xy / c.x,
    "lift": lambda c: c.xy * c.n / (c.x * c.y),
    "leverage": lambda c: _excess(c) / (c.n * c.n),
    "conviction": lambda c: np.where(c.xy == c.x, np.inf, c.x * (c.n - c.y) / (c.n * (c.x - c.xy))),
    "consequent_support": lambda c: c.y / c.n,
    "representativity": lambda c: c.n / c.n + 0 * c.xy,  # every row counts: a missing value is just no item
    "zhangs_metric": lambda c: _ratio_or_zero(_excess(c), np.maximum(c.xy * (c.n - c.x), c.x * (c.y - c.xy))),
    "jaccard": lambda c: c.xy / (c.x + c.y - c.xy),
    "certainty": lambda c: _ratio_or_zero(_excess(c), c.x * (c.n - c.y)),
    "kulczynski": lambda c: c.xy * (c.x + c.y) / (2 * c.x * c.y),
    "odds_ratio": lambda c: c.xy * (c.n - c.x - c.y + c.xy) / ((c.x - c.xy) * (c.y - c.xy)),
    "p_value": _of_rows(lambda c: np.exp(log_fisher_p(*c))),
    "confidence_low": _of_rows(lambda c: confidence_interval(c.xy, c.x)[0]),
    "confidence_high": _of_rows(lambda c: confidence_interval(c.xy, c.x)[1]),
}

USUAL_MEASURES = ("count", "support", "confidence", "lift")


def least_count(share: float, total: int) -> int:
    """The smallest count that is at least `share` of `total`: 14 for 0.56 of 25.

    The product may round up past a whole number. The quotient rounds to the same float as the
    decimal that the user wrote whenever the two are equal, so it decides.
    """
    count = math.ceil(share * total)
    if count and (count - 1) / total >= share:
        return count - 1
    return count + 1 if total and count / total < share else count
