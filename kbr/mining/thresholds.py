"""Thresholds applied to finished rules, and advice for when no rule meets them."""

from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_DOWN, Context

import numpy as np

from kbr.core.rules import RuleTable
from kbr.messages.errors import LimitError, OptionError
from kbr.options.base import flag_of
from kbr.options.mining import MineOptions
from kbr.runtime.arrays import Flags, Ratios

_MEASURE_OF = {"support": "support", "min_count": "count", "confidence": "confidence", "min_lift": "lift"}


def meeting(rules: RuleTable, options: MineOptions, target: int = -1) -> RuleTable:
    """The rules that meet the thresholds given. Defaults filter nothing."""
    tests: list[Flags] = [
        _known(rules, measure, flag_of(name)) >= least
        for name, measure in _MEASURE_OF.items()
        if (least := getattr(options, name)) is not None
    ]
    if options.max_length:
        tests.append(rules.sets.lengths[rules.union] <= options.max_length)
    if options.max_consequent:
        tests.append(rules.sets.lengths[rules.consequent] <= options.max_consequent)
    if target >= 0:
        tests.append(rules.consequent == rules.sets.find_one([target]))
    return rules.take(np.logical_and.reduce(tests)) if tests else rules


def _known(rules: RuleTable, measure: str, flag: str) -> Ratios:
    values = rules.measure(measure)
    if np.isnan(values).any():
        raise OptionError(
            f"{flag} needs the {measure} of every rule, and some have none. Add --data to count it."
        )
    return values


def why_no_rules(
    mine: Callable[[MineOptions], RuleTable], options: MineOptions, rows: int, with_knowledge: bool
) -> str:
    """What stood in the way, and thresholds that give some rules."""
    if options.max_length == 1:
        return "No rules: a rule needs two items, and --max-length is 1."
    asked = min_count = options.least_rows(rows)
    loose = MineOptions(min_count=asked, confidence=0, max_length=2, max_memory=options.max_memory)
    try:
        while not len(pairs := mine(replace(loose, min_count=min_count))):
            if min_count == 1:
                pair = "the target and another item" if options.target else "two items"
                return f"No rules: no row holds {pair}."
            min_count //= 2
    except LimitError:
        return f"No rules: no two items occur together in {2 * min_count:,} rows. Try a lower --support."
    counts, confidence, lift = map(pairs.measure, ("count", "confidence", "lift"))
    best = np.lexsort((confidence, np.minimum(counts, asked)))[-1]
    support = rounded_down(counts[best] / rows)
    rarer = f"--min-count {counts[best]:.0f}" if options.min_count else f"--support {support}"
    advice = [rarer] if counts[best] < asked else []
    if confidence[best] < options.least_confidence:
        advice.append(f"--confidence {rounded_down(confidence[best])}")
    if lift[best] < (options.min_lift or 0):
        advice.append(f"--min-lift {rounded_down(lift[best])}")
    cure = f" Try {' '.join(advice)}." if advice else ""
    if counts[best] < asked:
        share = f"{counts[best]:.0f}/{rows} ({support})"
        return f"No rules: the best support is {share}, below {asked:,} rows.{cure}"
    # Only pairs were looked at, so a longer rule may have failed any one of these.
    hurdles = [
        f"reaches confidence {options.least_confidence:g}",
        *([f"reaches lift {options.min_lift:g}"] if options.min_lift else []),
        *(["reaches --min-inference"] if options.min_inference is not None else []),
        *([f"is in --basis {options.basis}"] if options.basis else []),
        *(["survives the knowledge"] if with_knowledge else []),
    ]
    return f"No rules: none that is frequent {' and '.join(hurdles)}.{cure}"


def rounded_down(value: float) -> str:
    """To two significant digits, so that `value` still meets it."""
    return f"{Context(prec=2, rounding=ROUND_DOWN).create_decimal(str(value)).normalize():f}"
