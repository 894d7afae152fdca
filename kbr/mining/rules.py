"""One mining run, with everything that the options ask of it."""

from dataclasses import replace
from functools import partial
from typing import Protocol, runtime_checkable

import numpy as np

from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.inference import inference_of
from kbr.core.itemsets import ItemSets
from kbr.core.rules import RuleTable
from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.knowledge.targets import targets_of
from kbr.messages.errors import OptionError
from kbr.mining.advice import length_notes, why_no_rules
from kbr.mining.counted_sets import CountedSets
from kbr.mining.eclat import frequent_sets
from kbr.mining.miner import Finder, positive_rules, search_for
from kbr.mining.search import Search
from kbr.mining.thresholds import meeting
from kbr.options.mining import MineOptions


@runtime_checkable
class RemoteData(Protocol):
    """A data set whose rows are elsewhere, and which therefore searches them itself."""

    def frequent_sets(self, search: Search) -> CountedSets: ...


def rules_of(
    loaded: Dataset | RuleTable, mining: MineOptions, constraint: KnowledgeConstraint | None = None
) -> RuleTable:
    """The rules of any input: mined from data, or read and held to the thresholds given."""
    if isinstance(loaded, RuleTable):
        return _filtered(loaded, mining)
    rules = mine_rules(loaded, mining, constraint)
    if not len(rules):
        note = why_no_rules(partial(mine_rules, loaded), mining, loaded.size, bool(constraint))
        return _with_notes(rules, note)
    if mining.max_length and rules.set_counts is not None:
        least, sets = mining.least_rows(loaded.size), rules.sets.members
        return _with_notes(rules, *length_notes(loaded, sets, rules.set_counts, least, mining.max_length))
    return rules


def _filtered(saved: RuleTable, options: MineOptions) -> RuleTable:
    """The saved rules that meet the thresholds given, with a note of how many do not."""
    if options.basis or options.negative:
        flag = "--basis" if options.basis else "--negative"
        raise OptionError(f"{flag} needs data to mine, and the input is rules.")
    rules = with_inference(meeting(saved, options, targets_of(options.target, saved.vocabulary)), options)
    rules = replace(rules, targeted=saved.targeted or bool(options.target))
    if options.confidence is not None:
        rules = replace(rules, min_confidence=max(options.confidence, saved.min_confidence or 0))
    left_out = len(saved) - len(rules)
    if not left_out:
        return rules
    return _with_notes(rules, f"{left_out:,} of its rules miss the thresholds given, and are left out.")


def mine_rules(
    data: Dataset, options: MineOptions, constraint: KnowledgeConstraint | None = None
) -> RuleTable:
    """The rules that `options` ask for, in sort order. With `constraint`, some redundant ones are skipped."""
    search = search_for(data, options)._replace(constraint=constraint)
    targets = targets_of(options.target, data.vocabulary) or (-1,)
    parts = [_rules_of_search(data, options, search._replace(target=target)) for target in targets]
    rules = parts[0] if len(parts) == 1 else _joined(parts)
    rules = replace(rules, min_count=search.min_count, targeted=bool(options.target))
    after_mining = MineOptions(min_lift=options.min_lift, min_length=options.min_length)
    return with_inference(meeting(rules, after_mining), options)


def _joined(parts: list[RuleTable]) -> RuleTable:
    """Join the tables that were mined for different targets into one, in sort order."""
    sets, ids = ItemSets.intern(*(part.sets.members for part in parts))
    counts = np.empty(len(sets), np.int64)
    for new, part in zip(ids, parts, strict=True):
        assert part.set_counts is not None
        counts[new] = part.set_counts
    sides = [
        new[np.stack([part.antecedent, part.consequent, part.union])]
        for new, part in zip(ids, parts, strict=True)
    ]
    x, y, xy = np.hstack(sides)
    negated = np.concatenate([part.is_negated for part in parts])
    rules = replace(
        parts[0],
        sets=sets,
        set_counts=counts,
        antecedent=x,
        consequent=y,
        union=xy,
        negated=negated if negated.any() else None,
    )
    return rules.take(rules.sort_order())


def _rules_of_search(data: Dataset, options: MineOptions, search: Search) -> RuleTable:
    """The rules of one search, for one target or none: a basis, or all positive rules and any negative."""
    find: Finder = type(data).frequent_sets if isinstance(data, RemoteData) else frequent_sets
    if options.basis:
        from kbr.mining.bases import mine_basis

        if options.negative:
            raise OptionError("A --basis holds only positive rules. Leave out --negative.")
        rules = mine_basis(_in_memory(data, "--basis"), options, search.target)
    else:
        rules = positive_rules(data, options, search, find)
    if options.negative:
        from kbr.mining.negative import negative_rules

        frequent = find(data, search._replace(target=-1, constraint=None))
        rules = rules.with_rules(negative_rules(data, frequent, options, search.target))
        rules = rules.take(rules.sort_order())
    return rules


def with_inference(rules: RuleTable, options: MineOptions) -> RuleTable:
    """The rules whose items, taken together, meet `--min-inference`."""
    if options.min_inference is None:
        return rules
    scores = inference_of(_in_memory(rules.data, "--min-inference"), rules.sets.members, rules.set_counts)
    return rules.take(scores.inference_support[rules.union] >= options.min_inference)


def check_for_cluster(options: MineOptions) -> None:
    """Refuse the options that cannot run on a cluster, before any data are read."""
    if options.basis or options.min_inference is not None:
        flag = "--basis" if options.basis else "--min-inference"
        raise OptionError(f"{flag} runs on one machine only. Leave out {flag} or --scheduler.")


def _in_memory(data: Dataset | None, flag: str) -> LocalDataset:
    """`data`, if its rows are in this process. Otherwise the option `flag`, which needs them, is refused."""
    if not isinstance(data, LocalDataset):
        raise OptionError(f"{flag} needs the data, on this machine.")
    return data


def _with_notes(rules: RuleTable, *notes: str) -> RuleTable:
    """The rules with more notes on their reading, which the user is shown."""
    if rules.reading is None:
        return rules
    return replace(rules, reading=replace(rules.reading, notes=(*rules.reading.notes, *notes)))
