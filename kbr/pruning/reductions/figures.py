"""The measures that reductions compare: exact for mined rules, and as printed for imported ones."""

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.messages.errors import OptionError
from kbr.runtime.arrays import Counts, Ratios


class MissingMeasureError(Exception):
    """Some rules lack a measure. Whoever knows the reduction's name tells the user."""

    def __init__(self, rules: RuleTable, measure: str, values: Ratios) -> None:
        self.measure = measure
        self.lacking = rules.take(np.isnan(values))


def required(rules: RuleTable, name: str) -> Ratios:
    """A measure of every rule. Each is one division, so equal fractions give equal floats."""
    values = rules.measure(name)
    if np.isnan(values).any():
        raise MissingMeasureError(rules, name, values)
    return values


def require_counts(rules: RuleTable, reduction: str) -> Counts:
    """The count of each set, which must be known for those of the rules."""
    used = rules.sets.used_by(rules.antecedent, rules.consequent, rules.union)
    if rules.set_counts is None or rules.set_counts[used].min() < 0:
        raise _no_data(reduction)
    return rules.set_counts


def require_data(rules: RuleTable, reduction: str) -> Dataset:
    require_counts(rules, reduction)
    if rules.data is None:
        raise _no_data(reduction)
    return rules.data


def _no_data(reduction: str) -> OptionError:
    return OptionError(
        f"--reduce {reduction} counts rows. Give the data, with every item that the rules name, "
        "as the input or with --data."
    )


def strengths(rules: RuleTable) -> Counts:
    """A number for each rule, which those of the same support and the same confidence share."""
    if rules.imported is None and rules.set_counts is not None and rules.set_counts.min() >= 0:
        rows = rules.contingency()
        if rows.xy.min() > 0:  # a confidence of zero does not tell the rows that hold X
            return rows.xy.astype(np.int64) * (int(rows.n) + 1) + rows.x.astype(np.int64)
    return _numbered(supports(rules)) * len(rules) + _numbered(required(rules, "confidence"))


def supports(rules: RuleTable) -> Ratios:
    """Counts say the same as supports and are never rounded, but what was printed comes first."""
    printed = rules.imported.columns.column_names if rules.imported else []
    for name in sorted(("count", "support"), key=lambda name: name not in printed):
        if not np.isnan(values := rules.measure(name)).any():
            return values
    return required(rules, "support")


def _numbered(values: Ratios) -> Counts:
    return np.unique(values, return_inverse=True)[1]
