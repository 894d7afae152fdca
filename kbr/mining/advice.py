"""What to tell the user about her thresholds: why they gave no rules, and what `--max-length` left out."""

from collections.abc import Callable
from dataclasses import replace
from decimal import ROUND_DOWN, Context

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.messages.errors import LimitError
from kbr.options.mining import MineOptions
from kbr.runtime.arrays import Counts

Miner = Callable[[MineOptions], RuleTable]

_A_FEW_DOZEN = 36
_SOME_LIFT = 1.1
_FEWEST_ROWS_WORTH_A_RULE = 5
_EXTENSIONS_TRIED = (1 << 9, 1 << 16)  # a few first, since one of the commonest nearly always settles it


def why_no_rules(mine: Miner, options: MineOptions, rows: int, with_knowledge: bool) -> str:
    """What stood in the way, and thresholds that give rules worth reading."""
    if options.max_length == 1:
        return "No rules: a rule needs two items, and --max-length is 1."
    asked = options.least_rows(rows)
    shortest = MineOptions(
        confidence=0,
        min_length=options.min_length,
        max_length=max(2, options.min_length or 2),
        target=options.target,
        max_memory=options.max_memory,
    )
    try:
        found = _enough_rules(mine, shortest, asked, options.least_confidence)
    except LimitError:
        return (
            f"No rules: none holds in {asked:,} rows and meets the other thresholds. Try a lower --support."
        )
    if not len(found):
        together = f"{options.min_length} items" if options.min_length else "two items"
        return f"No rules: no row holds {together}{' of which one is a target' if options.target else ''}."
    cure = _cure(found, options, rows)
    if (best := int(found.measure("count").max())) < asked:
        share = f"{best}/{rows} ({rounded_down(best / rows)})"
        return f"No rules: the best support is {share}, below {asked:,} rows.{cure}"
    # Only the shortest rules were looked at, so a longer one may have failed any one of these.
    hurdles = [
        f"reaches confidence {options.least_confidence:g}",
        *([f"reaches lift {options.min_lift:g}"] if options.min_lift else []),
        *(["reaches --min-inference"] if options.min_inference is not None else []),
        *([f"is in --basis {options.basis}"] if options.basis else []),
        *(["survives the knowledge"] if with_knowledge else []),
    ]
    return f"No rules: none that is frequent {' and '.join(hurdles)}.{cure}"


def _enough_rules(mine: Miner, options: MineOptions, min_count: int, confidence: float) -> RuleTable:
    """The rules of `options`, at a count that is halved until there are plenty to choose from."""
    while True:
        rules = mine(replace(options, min_count=min_count))
        lifted = rules.measure("confidence")[rules.measure("lift") >= _SOME_LIFT]
        is_plenty = (
            len(lifted) >= 2 * _A_FEW_DOZEN or np.count_nonzero(lifted >= confidence) >= _A_FEW_DOZEN / 4
        )
        if is_plenty or min_count == 1 or (len(rules) and min_count < 2 * _FEWEST_ROWS_WORTH_A_RULE):
            return rules
        min_count //= 2


def _cure(rules: RuleTable, options: MineOptions, rows: int) -> str:
    """The options that let through a few dozen of the most confident of `rules`, those with lift if any."""
    counts, confidences, lifts = map(rules.measure, ("count", "confidence", "lift"))
    asked_lift = options.min_lift or 0
    least_lift = next(lift for lift in (max(asked_lift, _SOME_LIFT), _SOME_LIFT, 0) if lifts.max() >= lift)
    lifted = np.flatnonzero(lifts >= least_lift)
    chosen = lifted[np.argsort(-confidences[lifted], kind="stable")[:_A_FEW_DOZEN]]
    count, confidence = int(counts[chosen].min()), confidences[chosen].min()
    advice = []
    if count < options.least_rows(rows):
        advice.append(
            f"--min-count {count}" if options.min_count else f"--support {rounded_down(count / rows)}"
        )
    if confidence < options.least_confidence:
        advice.append(f"--confidence {rounded_down(confidence)}")
    let_in = (counts >= count) & (confidences >= min(confidence, options.least_confidence))
    if least_lift < asked_lift:
        advice.append(f"--min-lift {rounded_down(lifts[chosen].min())}")
    elif advice and max(asked_lift, lifts[let_in].min()) < least_lift:
        advice.append(f"--min-lift {least_lift:g}")
    return f" Try {' '.join(advice)}." if advice else ""


def length_notes(data: Dataset, sets: Ragged, counts: Counts, least: int, max_length: int) -> list[str]:
    """A note if one of the longest frequent `sets`, with one more item, is still held by `least` rows."""
    longest = np.flatnonzero((sets.lengths == max_length) & (counts >= least))
    if not len(longest):
        return []
    longest = longest[np.argsort(-counts[longest], kind="stable")]
    items = np.unique(sets.take(longest).values)
    items = items[np.argsort(-data.item_counts[items], kind="stable")]
    for most in _EXTENSIONS_TRIED:
        bases, extras = np.divmod(np.arange(min(most, len(longest) * len(items))), len(items))
        longer = sets.take(longest[bases]).union(Ragged.singles(items[extras]))
        if (data.count(longer.take(longer.lengths > max_length)) >= least).any():
            return [f"--max-length {max_length} left out longer patterns that are frequent too."]
        if len(longest) * len(items) <= most:
            return []
    return [f"--max-length {max_length} may have left out longer patterns that are frequent too."]


def rounded_down(value: float) -> str:
    """To two significant digits, so that `value` still meets it."""
    return f"{Context(prec=2, rounding=ROUND_DOWN).create_decimal(str(value)).normalize():f}"
