"""What to tell the user about the thresholds: why they gave no rules, and what `--max-length` left out."""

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
_EXTENSIONS_TRIED = (1 << 9, 1 << 16)  # A few go first, since the commonest nearly always settle it.


def why_no_rules(mine: Miner, options: MineOptions, rows: int, with_knowledge: bool) -> str:
    """A note that says why `options` gave no rules, and which thresholds would give some worth reading.

    It finds out by having `mine` look for the shortest rules, at ever lower counts.
    """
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
    advice = _better_thresholds(found, options, rows)
    if (best := int(found.measure("count").max())) < asked:
        share = f"{best}/{rows} ({rounded_down(best / rows)})"
        return f"No rules: the best support is {share}, below {asked:,} rows.{advice}"
    # Only the shortest rules were looked at, so a longer one may have failed any one of these.
    hurdles = [f"reaches confidence {options.least_confidence:g}"]
    if options.min_lift:
        hurdles.append(f"reaches lift {options.min_lift:g}")
    if options.min_inference is not None:
        hurdles.append("reaches --min-inference")
    if options.basis:
        hurdles.append(f"is in --basis {options.basis}")
    if with_knowledge:
        hurdles.append("survives the knowledge")
    return f"No rules: none that is frequent {' and '.join(hurdles)}.{advice}"


def _enough_rules(mine: Miner, options: MineOptions, min_count: int, confidence: float) -> RuleTable:
    """Mine with `options`, and halve `min_count` until there are plenty of rules to choose from."""
    while True:
        rules = mine(replace(options, min_count=min_count))
        with_lift = rules.measure("lift") >= _SOME_LIFT
        also_confident = with_lift & (rules.measure("confidence") >= confidence)
        has_plenty = with_lift.sum() >= 2 * _A_FEW_DOZEN or also_confident.sum() >= _A_FEW_DOZEN / 4
        would_be_too_rare = len(rules) > 0 and min_count < 2 * _FEWEST_ROWS_WORTH_A_RULE
        if has_plenty or would_be_too_rare or min_count == 1:
            return rules
        min_count //= 2


def _better_thresholds(rules: RuleTable, options: MineOptions, rows: int) -> str:
    """A sentence that suggests thresholds which a few dozen of the most confident `rules` meet.

    Rules with some lift are preferred. The sentence is empty if no threshold needs to change.
    """
    counts, confidences, lifts = map(rules.measure, ("count", "confidence", "lift"))
    asked_lift = options.min_lift or 0
    least_lift = next(lift for lift in (max(asked_lift, _SOME_LIFT), _SOME_LIFT, 0) if lifts.max() >= lift)
    with_lift = np.flatnonzero(lifts >= least_lift)
    chosen = with_lift[np.argsort(-confidences[with_lift], kind="stable")[:_A_FEW_DOZEN]]
    count, confidence = int(counts[chosen].min()), confidences[chosen].min()

    flags = []
    if count < options.least_rows(rows):
        flags.append(
            f"--min-count {count}" if options.min_count else f"--support {rounded_down(count / rows)}"
        )
    if confidence < options.least_confidence:
        flags.append(f"--confidence {rounded_down(confidence)}")
    would_pass = (counts >= count) & (confidences >= min(confidence, options.least_confidence))
    if least_lift < asked_lift:
        flags.append(f"--min-lift {rounded_down(lifts[chosen].min())}")
    elif flags and max(asked_lift, lifts[would_pass].min()) < least_lift:
        flags.append(f"--min-lift {least_lift:g}")  # The lower thresholds would let in rules without lift.
    return f" Try {' '.join(flags)}." if flags else ""


def length_notes(data: Dataset, sets: Ragged, counts: Counts, least: int, max_length: int) -> list[str]:
    """A note if `max_length` hid a frequent set: one of the longest `sets` with one more item.

    A set is frequent if `least` rows hold it. The commonest sets and items are tried first.
    """
    longest = np.flatnonzero((sets.lengths == max_length) & (counts >= least))
    if not len(longest):
        return []
    longest = longest[np.argsort(-counts[longest], kind="stable")]
    items = np.unique(sets.take(longest).values)
    items = items[np.argsort(-data.item_counts[items], kind="stable")]
    extension_count = len(longest) * len(items)
    for tried in _EXTENSIONS_TRIED:
        which_set, which_item = np.divmod(np.arange(min(tried, extension_count)), len(items))
        longer = sets.take(longest[which_set]).union(Ragged.singles(items[which_item]))
        if (data.count(longer.take(longer.lengths > max_length)) >= least).any():
            return [f"--max-length {max_length} left out longer patterns that are frequent too."]
        if extension_count <= tried:
            return []
    return [f"--max-length {max_length} may have left out longer patterns that are frequent too."]


def rounded_down(value: float) -> str:
    """`value` rounded down to two significant digits, as a threshold that it still meets."""
    return f"{Context(prec=2, rounding=ROUND_DOWN).create_decimal(str(value)).normalize():f}"
