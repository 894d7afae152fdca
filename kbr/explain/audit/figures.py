"""Counting an audit's figures again, from the items alone and apart from the code that recorded them."""

from collections.abc import Iterator, Sequence

import numpy as np

from kbr.core.rules import RuleTable
from kbr.explain.audit.listing import ListedRules, RecordedFigures, first_of
from kbr.measures.interest import USUAL_MEASURES
from kbr.runtime.arrays import Counts, Flags, Ratios

# A spreadsheet that saves the kept rules again drops some digits.
_RELATIVE_TOLERANCE = 1e-6


def figure_differences(listed: ListedRules, rules: RuleTable) -> Iterator[str]:
    """The first count and the first measure of the audit that `rules` and their data do not give."""
    if rules.data:
        counts = in_vocabulary_of(rules, listed.shares.rules).contingency()
        is_measured = (counts.x > 0) & ~np.isnan(counts.xy)
        true_counts = np.where(is_measured[:, None], np.column_stack([counts.xy, counts.x]), np.nan)
        yield from unequal_figures(listed.shares, true_counts, ("hits", "rows"), "The audit")
    elif not np.isnan(listed.shares.values).all():
        yield "The audit records counts of rows, but its run had no data."

    places = rules.places_of(listed.measures.rules)
    if stranger := first_of(listed.measures.rules.take(places < 0)):
        yield f"The witness {stranger} is not among the rules {rules.origin}."
        return
    true_measures = np.column_stack(list(rules.take(places).measures(USUAL_MEASURES).values()))
    # A rule that was saved twice may have been either copy.
    is_copy = is_repeated(rules, places)
    true_measures[is_copy] = listed.measures.values[is_copy]
    yield from unequal_figures(listed.measures, true_measures, USUAL_MEASURES, "The audit")


def is_repeated(rules: RuleTable, places: Counts) -> Flags:
    """Whether the rule at each of these places, the first of its kind, is in `rules` more than once."""
    if rules.origin == "mined":
        return np.zeros(len(places), np.bool_)
    return np.bincount(rules.places_of(rules), minlength=1)[places] > 1


def in_vocabulary_of(rules: RuleTable, others: RuleTable) -> RuleTable:
    """`others` in the vocabulary of `rules`, less any item that it lacks, counted in their data."""
    found = map(rules.vocabulary.find, others.vocabulary)
    ids = np.array([-1 if item is None else item for item in found], np.int32)
    left = others.sets.take(others.antecedent).mapped(ids).as_sets()
    right = others.sets.take(others.consequent).mapped(ids).as_sets()
    table = RuleTable.from_sides(rules.vocabulary, left, right, negated=others.negated)
    return table.counted_in(rules.data) if rules.data else table


def unequal_figures(
    recorded: RecordedFigures, true_values: Ratios, names: Sequence[str], recorder: str
) -> Iterator[str]:
    """A message on the first recorded figure that differs from the true one. `names` are the columns'."""
    is_count = np.array([name in ("hits", "rows") or name.endswith("count") for name in names])
    relative, absolute = np.where(is_count, 0, _RELATIVE_TOLERANCE), np.where(is_count, 0.5, 1e-12)
    is_equal = np.isclose(recorded.values, true_values, relative, absolute, equal_nan=True)
    is_equal |= np.isnan(recorded.values) & np.isinf(true_values)  # JSON writes infinity as null.
    if not is_equal.all():
        row, column = np.argwhere(~is_equal)[0]
        rule = first_of(recorded.rules.take(slice(row, row + 1)))
        theirs, ours = _format_figure(recorded.values[row, column]), _format_figure(true_values[row, column])
        yield f"{recorder} records {names[column]} {theirs} for {rule}, but it is {ours}."


def _format_figure(value: float) -> str:
    return "blank" if np.isnan(value) else f"{value:.10g}"
