"""The thresholds of a mining run that one rule misses, found without mining."""

from collections.abc import Iterator

import numpy as np

from kbr.core.rules import RuleTable
from kbr.knowledge.targets import targets_of
from kbr.messages.text import counted
from kbr.mining.rules import with_inference
from kbr.options.mining import DEFAULT_SUPPORT, MineOptions


def missed_thresholds(rule: RuleTable, options: MineOptions) -> Iterator[str]:
    """`rule` is a table of one, counted in the data. Nothing is yielded if the run would mine it."""
    yield from _missed_measures(rule, options)
    yield from _missed_shape(rule, options)
    if rule.is_negated[0]:
        yield from _missed_as_negative(rule, options)
    if not len(with_inference(rule, options)):
        yield f"its inference support is below --min-inference {options.min_inference}"


def _missed_measures(rule: RuleTable, options: MineOptions) -> Iterator[str]:
    rows = int(rule.contingency().n)
    count, confidence, lift = (rule.measure(name)[0] for name in ("count", "confidence", "lift"))
    count = np.nan_to_num(count)  # an item that no row holds is not counted
    if count < options.least_rows(rows):
        yield f"it holds in {count:,.0f} of {counted(rows, 'row')}, and {_support(options, rows)}"
    if confidence < options.least_confidence:
        yield f"its confidence, {_below(confidence, options.least_confidence, '--confidence')}"
    if options.min_lift is not None and lift < options.min_lift:
        yield f"its lift, {_below(lift, options.min_lift, '--min-lift')}"


def _missed_shape(rule: RuleTable, options: MineOptions) -> Iterator[str]:
    x, y = rule.sides(0)
    if not x:
        yield "it has no condition"
    if options.max_length and len(x + y) > options.max_length:
        yield f"it has {len(x + y)} items, over --max-length {options.max_length}"
    if options.max_consequent and len(y) > options.max_consequent:
        yield f"it concludes {len(y)} items, over --max-consequent {options.max_consequent}"
    if options.min_length and len(x + y) < options.min_length:
        yield f"it has {len(x + y)} items, under --min-length {options.min_length}"
    if (targets := targets_of(options.target, rule.vocabulary)) and y not in ([each] for each in targets):
        yield f"its conclusion is not the --target, {' or '.join(map(str, rule.vocabulary.items(targets)))}"


def _missed_as_negative(rule: RuleTable, options: MineOptions) -> Iterator[str]:
    hits, with_x, without_y, rows = rule.contingency()
    with_y = np.nan_to_num(rows - without_y[0])
    left, right = (set(rule.vocabulary.single_valued_attribute[side]) - {-1} for side in rule.sides(0))
    if not options.negative:
        yield "negative rules are mined only with --negative"
    if with_y < options.least_rows(int(rows)):
        yield f"what it denies holds in {counted(int(with_y), 'row')}, and {_support(options, int(rows))}"
    if left & right:
        yield "its sides share an attribute that has one value in a row"
    elif hits[0] * rows <= with_x[0] * without_y[0]:
        yield "its sides occur together no less often than by chance"


def _support(options: MineOptions, rows: int) -> str:
    share = DEFAULT_SUPPORT if options.support is None else options.support
    flag = "--min-count" if options.min_count else f"--support {share:g}"
    return f"{flag} asks for {options.least_rows(rows):,}"


def _below(value: float, least: float, flag: str) -> str:
    """With enough digits to see that it is."""
    shown = f"{value:.4g}" if float(f"{value:.4g}") < least else str(value)
    return f"{shown}, is below {flag} {least:g}"
