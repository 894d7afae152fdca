"""Interest measures, each defined once from the counts of a rule."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kbr.measures.significance import confidence_interval, log_fisher_p
from kbr.runtime.arrays import Ratios


class Contingency(NamedTuple):
    """The contingency tables of rules X → Y. The counts are floats, so that NaN can mean unknown."""

    xy: Ratios  # the rows that hold both X and Y
    x: Ratios  # the rows that hold X
    y: Ratios  # the rows that hold Y
    n: float  # all rows

    @classmethod
    def of_shares(cls, support: Ratios, confidence: Ratios, lift: Ratios) -> "Contingency":
        """The tables with n = 1. They fix every measure but the count, the p-value and the interval."""
        return cls(support, support / confidence, confidence / lift, 1.0)


def _excess(c: Contingency) -> Ratios:
    """n² · (P(X, Y) − P(X) · P(Y)), which is the leverage times n²."""
    return c.xy * c.n - c.x * c.y


def _ratio_or_zero(numerator: Ratios, denominator: Ratios) -> Ratios:
    return np.where(denominator == 0, 0.0, numerator / denominator)


def _needing_counts(formula: Callable[[Contingency], Ratios]) -> Callable[[Contingency], Ratios]:
    """Make a `formula` that depends on the number of rows give NaN for tables of shares, where n = 1."""
    return lambda c: formula(c) if c.n > 1 else np.full_like(c.xy, np.nan)


# Each formula divides only once, so that a measure that equals a decimal threshold compares equal to it.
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
    "representativity": lambda c: c.n / c.n + 0 * c.xy,  # It is 1, as a missing value is just no item.
    "zhangs_metric": lambda c: _ratio_or_zero(_excess(c), np.maximum(c.xy * (c.n - c.x), c.x * (c.y - c.xy))),
    "jaccard": lambda c: c.xy / (c.x + c.y - c.xy),
    "certainty": lambda c: _ratio_or_zero(_excess(c), c.x * (c.n - c.y)),
    "kulczynski": lambda c: c.xy * (c.x + c.y) / (2 * c.x * c.y),
    "odds_ratio": lambda c: c.xy * (c.n - c.x - c.y + c.xy) / ((c.x - c.xy) * (c.y - c.xy)),
    "p_value": _needing_counts(lambda c: np.exp(log_fisher_p(*c))),
    "confidence_low": _needing_counts(lambda c: confidence_interval(c.xy, c.x)[0]),
    "confidence_high": _needing_counts(lambda c: confidence_interval(c.xy, c.x)[1]),
}

USUAL_MEASURES = ("count", "support", "confidence", "lift")


def least_count(share: float, total: int) -> int:
    """The smallest count that is at least `share` of `total`: 14 for 0.56 of 25.

    In floats, 0.56 · 25 is just over 14, and its ceiling is 15. But 14 / 25 gives the very float that the
    user's 0.56 does, so the quotient corrects the product.
    """
    count = math.ceil(share * total)
    if count and (count - 1) / total >= share:
        return count - 1
    return count + 1 if total and count / total < share else count
