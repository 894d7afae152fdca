"""The measures that reductions compare: exact for mined rules, and as they were printed for saved ones."""

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.runtime.arrays import Counts, Ratios


class MissingMeasureError(Exception):
    """Some rules lack a measure. The caller, who knows the reduction's name, words this for the user."""

    def __init__(self, rules: RuleTable, measure: str, values: Ratios) -> None:
        self.measure = measure
        self.lacking = rules.take(np.isnan(values))


def require_measure(rules: RuleTable, name: str) -> Ratios:
    """A measure of every rule, or MissingMeasureError. Equal fractions give equal floats."""
    values = rules.measure(name)
    if np.isnan(values).any():
        raise MissingMeasureError(rules, name, values)
    return values


def require_counts(rules: RuleTable, reduction: str) -> Counts:
    """The count of each item set. It refuses the named `reduction` unless those of the rules are known."""
    is_used = rules.sets.used_by(rules.antecedent, rules.consequent, rules.union)
    if rules.set_counts is None or rules.set_counts[is_used].min() < 0:
        raise _no_data(reduction)
    return rules.set_counts


def require_data(rules: RuleTable, reduction: str) -> Dataset:
    """The data of the rules. It refuses the named `reduction` unless they hold every item of the rules."""
    require_counts(rules, reduction)
    if rules.data is None:
        raise _no_data(reduction)
    return rules.data


def _no_data(reduction: str) -> OptionError:
    return OptionError(
        f"--reduce {reduction} counts rows. Give the data, with every item that the rules name, "
        "as the input or with --data."
    )


def support_confidence_keys(rules: RuleTable) -> Counts:
    """A number for each rule, which two rules share just when they have equal support and confidence."""
    has_exact_counts = rules.imported is None and rules.set_counts is not None and rules.set_counts.min() >= 0
    if has_exact_counts:
        counts = rules.contingency()
        if counts.xy.min() > 0:  # At a confidence of zero, rules with different counts of X are still equal.
            return counts.xy.astype(np.int64) * (int(counts.n) + 1) + counts.x.astype(np.int64)
    return _ranks(supports(rules)) * len(rules) + _ranks(require_measure(rules, "confidence"))


def supports(rules: RuleTable) -> Ratios:
    """The support of each rule, as a count if every rule has one, since counts are never rounded.

    A figure that a file printed is preferred to one that kbr worked out.
    """
    printed = rules.imported.columns.column_names if rules.imported else []
    has_only_shares = "support" in printed and "count" not in printed
    for name in ("support", "count") if has_only_shares else ("count", "support"):
        values = rules.measure(name)
        if not np.isnan(values).any():
            return values
    return require_measure(rules, "support")


def _ranks(values: Ratios) -> Counts:
    """The place of each value among the distinct values."""
    return np.unique(values, return_inverse=True)[1]
