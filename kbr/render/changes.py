"""What a retest found, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kbr.applying.retested import Retested
from kbr.applying.verdicts import RetestVerdict
from kbr.core.rules import RuleTable
from kbr.messages.text import counted, listed, percent
from kbr.render.figures import amount
from kbr.runtime.arrays import Ratios

_MOST_LINES_OF_A_KIND = 3


def change_columns(retested: Retested, most: int) -> dict[str, list[Any]]:
    """The table of the `most` rules that changed most, without the columns that would be empty."""
    shown, new = retested.most_changed()[:most], retested.new
    columns: dict[str, list[Any]] = {
        "change": [str(RetestVerdict(verdict)) for verdict in retested.verdicts[shown].tolist()]
    }
    figures = {"was": retested.old.observed, "now": new.observed, "expected": new.expected}
    for name, values in figures.items():
        if not np.isnan(values[shown]).all():
            columns[name] = [_figure(retested, values, rule) for rule in shown.tolist()]
    columns["rows"] = [None if np.isnan(rows) else int(rows) for rows in new.inside.rows[shown].tolist()]
    columns["rule"] = retested.texts(shown)
    return columns


def change_lines(retested: Retested) -> Iterator[str]:
    """The summary of a retest: the news first, then the totals, then what the verdicts rest on."""
    news = [*_base_rate_lines(retested), *_greatest_change(retested), *_unmeasured_lines(retested)]
    yield from news or [_without_news(retested)]

    totals = np.bincount(retested.verdicts, minlength=len(RetestVerdict))
    noun = "rule" if isinstance(retested.results, RuleTable) else "claim"
    parts = ", ".join(f"{totals[verdict]:,} {verdict}" for verdict in RetestVerdict if totals[verdict])
    yield f"{counted(len(retested), noun)} retested: {parts}"

    if retested.blank_rows:
        blanks = [f"{column} in {counted(rows, 'row')}" for column, rows in retested.blank_rows.items()]
        yield f"Left out the rows in which a conclusion is blank: {listed(blanks)}."
    if retested.unit is not None:
        yield f"Evidence is counted in units of {retested.unit}. --unit none counts it in rows."
    if retested.is_size_assumed:
        yield "The rules were saved without counts, so the old data are taken to be as large as the new."
    if retested.claimed is not None:
        yield f"With no old figures, `->` is held to --confidence {retested.claimed:g}. --old gives some."


def _figure(retested: Retested, values: Ratios, rule: int) -> str | None:
    """One rule's figure: an amount for a numeric outcome, or else a percentage. None if unknown."""
    if np.isnan(values[rule]):
        return None
    is_numeric = not (np.isnan(retested.old.mean[rule]) and np.isnan(retested.new.mean[rule]))
    return amount(values[rule]) if is_numeric else percent(values[rule])


def _base_rate_lines(retested: Retested) -> Iterator[str]:
    for conclusion, old, new, is_mean in retested.base_rates[:_MOST_LINES_OF_A_KIND]:
        verb = "fell" if new < old else "rose"
        subject, figure = ("mean", amount) if is_mean else ("base rate", percent)
        yield f"The {subject} of {conclusion} {verb} from {figure(old)} to {figure(new)}."
    if rest := retested.base_rates[_MOST_LINES_OF_A_KIND:]:
        yield f"{counted(len(rest), 'more base rate')} moved: {listed([each.conclusion for each in rest])}."


def _greatest_change(retested: Retested) -> Iterator[str]:
    """A line about the rule that changed most, if any changed."""
    first = retested.most_changed()[:1]
    verdict = RetestVerdict(retested.verdicts[first].item())
    if verdict > RetestVerdict.STRONGER:
        return
    (rule,) = retested.texts(first)
    figures = retested.old.observed, retested.new.observed, retested.new.expected
    old, new, expected = (_figure(retested, values, first.item()) for values in figures)
    move = f"at {new}" if old is None else f"from {old} to {new}"
    if verdict == RetestVerdict.GONE and expected is not None:
        move += f", where you would expect {expected}"
    yield f"Changed most: {rule} is {verdict}, {move}."


def _unmeasured_lines(retested: Retested) -> Iterator[str]:
    """The causes that left most rules unmeasured."""
    missing, of_rule = retested.causes
    rules = np.bincount(of_rule[of_rule >= 0], minlength=len(missing))
    order = np.argsort(-rules, kind="stable").tolist()
    for cause in order[:_MOST_LINES_OF_A_KIND]:
        yield f"{rules[cause]:,} could not be measured. {missing[cause]}"
    if rest := order[_MOST_LINES_OF_A_KIND:]:
        items = listed([str(missing[cause].item) for cause in rest])
        yield f"{rules[rest].sum():,} more could not be measured, for lack of {items}."


def _without_news(retested: Retested) -> str:
    """The headline where no change is significant. It says that nothing changed only if all rules held."""
    undecided = np.count_nonzero(retested.verdicts != RetestVerdict.HELD)
    if not undecided:
        return "Nothing changed by more than chance would explain."
    return f"No change is beyond chance, but the new data cannot confirm {undecided:,} of {len(retested):,}."
