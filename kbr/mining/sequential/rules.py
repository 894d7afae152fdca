"""Sequential rules: a frequent pattern, read as its last step following from the steps before it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kbr.core.counting import count_sets
from kbr.core.gaps import GapLimit
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.sequences import PatternTable, SequenceData, SequenceRuleTable, items_of, split_last_step
from kbr.knowledge.targets import targets_of
from kbr.knowledge.templates import select
from kbr.measures.interest import MEASURES, Contingency
from kbr.messages.text import counted
from kbr.mining.advice import rounded_down
from kbr.mining.sequential.matching import match_patterns
from kbr.mining.sequential.pepp import find_patterns, with_inference
from kbr.options.sequences import SequenceOptions, SequenceRuleOptions
from kbr.runtime.arrays import Counts, Flags


def find_sequence_rules(
    data: SequenceData, search: SequenceOptions, options: SequenceRuleOptions
) -> SequenceRuleTable:
    """Mine the sequential rules that reach the confidence.

    They come from every frequent pattern, since one that is not closed may be the simplest form of a rule.
    """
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

    # Both sides of a rule are frequent too, even under a gap limit, so their counts are known.
    distinct, (known, earlier, later) = ItemSets.intern(frequent.edges, *split_last_step(patterns.edges))
    counts = np.zeros(len(distinct), np.int64)
    counts[known] = frequent.counts
    rules = _rules_of(patterns, counts[earlier], counts[later])
    return _with_lifts_under_limit(_confident(rules, options.least_confidence))


def measure_rules(data: SequenceData, edges: Ragged, limit: GapLimit) -> SequenceRuleTable:
    """Count any rules in the data. Each is a row of edges, whose last step is its conclusion."""
    parts = Ragged.stacked([edges, *split_last_step(edges)])
    counts, earlier_counts, later_counts = np.split(match_patterns(data, parts, limit).counts, 3)
    patterns = PatternTable(data, edges, counts, limit=limit)
    return _with_lifts_under_limit(_rules_of(patterns, earlier_counts, later_counts))


@np.errstate(divide="ignore", invalid="ignore")
def _rules_of(patterns: PatternTable, earlier_counts: Counts, later_counts: Counts) -> SequenceRuleTable:
    """Rules whose lift is their confidence over the share of sequences that hold the conclusion at all."""
    figures = np.array([patterns.counts, earlier_counts, later_counts], np.float64)
    lifts = MEASURES["lift"](Contingency(figures[0], figures[1], figures[2], patterns.data.size))
    return SequenceRuleTable(patterns, earlier_counts, lifts)


@np.errstate(divide="ignore", invalid="ignore")
def _with_lifts_under_limit(rules: SequenceRuleTable) -> SequenceRuleTable:
    """Under a limit on gaps, compare each rule with steps that are as near, and not with whole sequences.

    Call a step *reachable* from another if it follows that one within the limit. Then

        lift = (share of the steps reachable from the conditions that hold the conclusion)
               / (share of the steps reachable from any step that hold it)

    which is 1 where the order is random, however often the items repeat.
    """
    data, edges, limit = rules.patterns.data, rules.patterns.edges, rules.patterns.limit
    if not limit.is_set or not len(rules):
        return rules
    conditions, conclusions = split_last_step(edges)
    matches = match_patterns(data, Ragged.stacked([edges, conditions]), limit)
    shares = matches.ends[: len(rules)] / matches.reachable[len(rules) :]
    # A step is reachable from some step just if it is reachable from the one before it.
    is_reachable = np.append(False, data.reaches(limit)[:-1] > np.arange(1, data.steps.size))
    distinct, (places,) = ItemSets.intern(items_of(conclusions))
    item_count = max(len(data.vocabulary), int(distinct.members.values.max()) + 1)
    usual = count_sets(data.steps.take(is_reachable), distinct.members, item_count) / is_reachable.sum()
    return replace(rules, lifts=shares / usual[places])


def _are_wanted(patterns: PatternTable, targets: Sequence[int], options: SequenceRuleOptions) -> Flags:
    """Whether each rule concludes a target and passes the templates, which ignore order within a side."""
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
    """The rules that reach a confidence, with a note on what would help if none does."""
    confidences = rules.confidences
    if len(rules) and (best := confidences.max()) < least:
        note = f"No rules: none reaches confidence {least:g}. Try --confidence {rounded_down(best)}."
        rules = replace(rules, patterns=replace(rules.patterns, notes=(note,)))
    return rules.take(confidences >= least)
