"""One mining run, with everything that the options ask of it."""

from dataclasses import replace
from typing import Protocol, runtime_checkable

from kbr.core.dataset import Dataset, Evidence
from kbr.core.inference import inference_of
from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.knowledge.reading import parse_items
from kbr.messages.errors import OptionError, did_you_mean
from kbr.messages.text import listed
from kbr.mining.eclat import frequent_sets
from kbr.mining.miner import Finder, counted_sets, positive_rules, search_for
from kbr.mining.search import Search
from kbr.mining.thresholds import meeting, why_no_rules
from kbr.options.mining import MineOptions
from kbr.runtime.arrays import Counts


@runtime_checkable
class RemoteData(Protocol):
    """Evidence whose rows are elsewhere, and which therefore searches them itself."""

    def frequent_sets(self, search: Search) -> tuple[Ragged, Counts]: ...


def rules_of(
    loaded: Evidence | RuleTable, mining: MineOptions, constraint: KnowledgeConstraint | None = None
) -> RuleTable:
    """The rules of any input: mined from data, or read and held to the thresholds given."""
    if not isinstance(loaded, RuleTable):
        rules = mine_rules(loaded, mining, constraint)
        return rules if len(rules) else _with_note(rules, explain_no_rules(loaded, mining, bool(constraint)))
    if mining.basis or mining.negative:
        raise OptionError(
            f"--{'basis' if mining.basis else 'negative'} needs data to mine, and the input is rules."
        )
    rules = with_inference(meeting(loaded, mining, target_of(mining, loaded.vocabulary)), mining)
    if mining.confidence is not None:
        rules = replace(rules, min_confidence=max(mining.confidence, loaded.min_confidence or 0))
    if len(rules) == len(loaded):
        return rules
    return _with_note(
        rules, f"{len(loaded) - len(rules):,} of its rules miss the thresholds given, and are left out."
    )


def mine_rules(
    data: Evidence, options: MineOptions, constraint: KnowledgeConstraint | None = None
) -> RuleTable:
    """The rules that `options` ask for, in sort order. With `constraint`, some redundant ones are skipped."""
    find: Finder = type(data).frequent_sets if isinstance(data, RemoteData) else frequent_sets
    search = search_for(data, options)._replace(
        target=target_of(options, data.vocabulary), constraint=constraint
    )
    if options.basis:
        from kbr.mining.bases import mine_basis

        if options.negative:
            raise OptionError("A --basis holds only positive rules. Leave out --negative.")
        rules = mine_basis(_in_memory(data, "--basis"), options, search.target)
    else:
        rules = positive_rules(data, options, search, find)
    if options.negative:
        from kbr.mining.negative import negative_rules

        frequent = counted_sets(data, find(data, search._replace(target=-1, constraint=None)))
        rules = rules.with_rules(negative_rules(data, frequent, options, search.target))
        rules = rules.take(rules.sort_order())
    return with_inference(meeting(rules, MineOptions(min_lift=options.min_lift)), options)


def with_inference(rules: RuleTable, options: MineOptions) -> RuleTable:
    """The rules whose items, taken together, meet `--min-inference`."""
    if options.min_inference is None:
        return rules
    scores = inference_of(_in_memory(rules.data, "--min-inference"), rules.sets.members, rules.set_counts)
    return rules.take(scores.inference_support[rules.union] >= options.min_inference)


def explain_no_rules(data: Evidence, options: MineOptions, with_knowledge: bool = False) -> str:
    def mine(looser: MineOptions) -> RuleTable:
        return mine_rules(data, replace(looser, target=options.target))

    return why_no_rules(mine, options, data.size, with_knowledge)


def target_of(options: MineOptions, vocabulary: Vocabulary) -> int:
    """The id of `--target`, written in the language or as `loan=yes`; -1 if there is none."""
    if options.target is None:
        return -1
    text = options.target.strip()
    items = parse_items(text) if text.startswith("[") else (Item("", text),)
    if len(items) != 1:
        raise OptionError(f"--target takes one item, not {text}.")
    target = vocabulary.find(items[0])
    if target is None:
        item = items[0] if items[0].attribute else Item.from_label(items[0].value)
        siblings = vocabulary.values_of(item.attribute or item.value)
        names = [vocabulary.spellings[sibling] for sibling in siblings]
        hint = f" There are {listed(names)}." if names else did_you_mean(str(item), vocabulary.spellings)
        raise OptionError(f"--target {item} is not an item of the input.{hint}")
    return target


def check_for_cluster(options: MineOptions) -> None:
    """Refuse before the data are read what `_in_memory` would refuse after."""
    if options.basis or options.min_inference is not None:
        flag = "--basis" if options.basis else "--min-inference"
        raise OptionError(f"{flag} runs on one machine only. Leave out {flag} or --scheduler.")


def _in_memory(data: Evidence | None, flag: str) -> Dataset:
    if not isinstance(data, Dataset):
        raise OptionError(f"{flag} needs the data, on this machine.")
    return data


def _with_note(rules: RuleTable, note: str) -> RuleTable:
    return replace(
        rules, reading=rules.reading and replace(rules.reading, notes=(*rules.reading.notes, note))
    )
