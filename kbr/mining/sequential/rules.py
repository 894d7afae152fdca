"""Sequential rules: a frequent pattern, read as its last step following from the steps before it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kbr.core.itemsets import ItemSets
from kbr.core.rules import RuleTable
from kbr.core.sequences import PatternTable, SequenceData, SequenceRuleTable, items_of, split_last_step
from kbr.knowledge.targets import targets_of
from kbr.knowledge.templates import select
from kbr.messages.text import counted
from kbr.mining.advice import rounded_down
from kbr.mining.sequential.pepp import find_patterns, with_inference
from kbr.options.sequences import SequenceOptions, SequenceRuleOptions
from kbr.runtime.arrays import Flags


def find_sequence_rules(
    data: SequenceData, search: SequenceOptions, options: SequenceRuleOptions
) -> SequenceRuleTable:
    """From every frequent pattern: one that is not closed may be the simplest form of a rule."""
    targets = targets_of(options.target, data.vocabulary)
    frequent = find_patterns(data, replace(search, kind="closed", min_inference=None), every=True)
    patterns = frequent.take(frequent.step_counts > 1)
    patterns = patterns.take(_are_wanted(patterns, targets, options))
    if not len(patterns):
        least = counted(search.least_rows(data.size), "sequence")
        fitting = " that fits the options" if options.target or options.only or options.exclude else ""
        note = f"No rules: no pattern of two steps or more{fitting} is in {least}. Try a lower --support."
        patterns = replace(patterns, notes=frequent.notes or (note,))
    elif search.min_inference is not None:
        patterns = with_inference(patterns, search.min_inference)

    # Both sides are frequent too, even under a gap limit.
    distinct, (known, earlier, later) = ItemSets.intern(frequent.edges, *split_last_step(patterns.edges))
    counts = np.zeros(len(distinct), np.int64)
    counts[known] = frequent.counts
    rules = SequenceRuleTable(patterns, counts[earlier], counts[later])
    return _confident(rules, options.least_confidence)


def _are_wanted(patterns: PatternTable, targets: Sequence[int], options: SequenceRuleOptions) -> Flags:
    """A template sees each side as the set of its items."""
    earlier, later = map(items_of, split_last_step(patterns.edges))
    wanted = np.ones(len(patterns), np.bool_)
    if targets:
        wanted = (later.lengths == 1) & later.any(np.isin(later.values, targets))
    if options.only or options.exclude:
        wanted &= select(
            RuleTable.from_sides(patterns.data.vocabulary, earlier, later), options.only, options.exclude
        )
    return wanted


def _confident(rules: SequenceRuleTable, least: float) -> SequenceRuleTable:
    confidences = rules.measures()["confidence"]
    if len(rules) and (best := confidences.max()) < least:
        note = f"No rules: none reaches confidence {least:g}. Try --confidence {rounded_down(best)}."
        rules = replace(rules, patterns=replace(rules.patterns, notes=(note,)))
    return rules.take(confidences >= least)
