"""The account of a run, in words."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kbr.core.itemsets import EMPTY
from kbr.core.rules import RuleTable
from kbr.messages.text import counted, listed, percent
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.runtime.arrays import Flags

_MOST_STATEMENTS = 20
_MOST_EXAMPLES = 3
_FEW_ENOUGH_TO_READ = 100


def reading_lines(rules: RuleTable) -> Iterator[str]:
    for reading in rules.readings:
        yield str(reading)
        yield from (f"  {note}" for note in reading.notes)


def pruning_lines(pruning: Pruning) -> Iterator[str]:
    yield headline(pruning)
    yield from _statement_lines(pruning)
    yield from safeguard_lines(pruning)
    yield from reduction_lines(pruning)
    yield from _advice(pruning)


def search_lines(pruning: Pruning) -> Iterator[str]:
    """For a search that skipped most of the pruned rules, and so cannot count them."""
    kept = np.count_nonzero(pruning.kept)
    yield f"{counted(kept, 'rule')} kept" + (
        "; all the rest are redundant" if pruning.given and not kept else ""
    )
    yield from safeguard_lines(pruning, kept_only=True)
    yield from reduction_lines(pruning)
    yield from _advice(pruning)


def safeguard_lines(pruning: Pruning, kept_only: bool = False) -> Iterator[str]:
    yield from _set_aside_lines(pruning)
    yield from _unmeasured_lines(pruning)
    yield from _spared_lines(pruning)
    yield from _surprise_lines(pruning, pruning.surprises & pruning.kept if kept_only else pruning.surprises)


def headline(pruning: Pruning) -> str:
    totals, rules = pruning.totals, pruning.rules
    spared = totals[Outcome.EXCEPTION] + totals[Outcome.STRANDED]
    parts = [
        f"{counted(pruning.given, 'rule')} {rules.origin}",
        f"{np.count_nonzero(pruning.redundant):,} redundant",
        *([f"{spared:,} spared"] if spared else []),
        *([f"{counted(len(rules) - pruning.given, 'core')} added"] if pruning.options.rewrite else []),
        *([f"{totals[Outcome.REDUCED]:,} reduced"] if pruning.options.reduce else []),
        f"{totals[Outcome.KEPT] + spared:,} kept",
    ]
    return f"{', '.join(parts)}; pruning ratio {percent(pruning.ratio)}"


def _statement_lines(pruning: Pruning) -> Iterator[str]:
    removed, knowledge = pruning.removed_by, pruning.knowledge
    shown = np.sort(np.argsort(-removed, kind="stable")[:_MOST_STATEMENTS]).tolist()
    if not shown:
        return
    yield "Rules removed by each statement (one removal may use several):"
    width, label_width = len(f"{removed.max():,}"), max(len(knowledge[index].label) for index in shown)
    for index in shown:
        yield f"  {removed[index]:>{width},}  {knowledge[index].label:<{label_width}}  {knowledge[index]}"
    if len(knowledge) > len(shown):
        yield f"  and {len(knowledge) - len(shown):,} more; `kbr check` and --report show them all"


def _set_aside_lines(pruning: Pruning) -> Iterator[str]:
    premises = pruning.premises
    if not premises.set_aside:
        return
    saved = np.count_nonzero(pruning.saved_by_setting_aside)
    yield (
        f"Set aside, as the data hold them below confidence {premises.threshold:g}; "
        f"this keeps {counted(saved, 'rule')} (--trust uses them):"
    )
    by_statement = defaultdict(list)
    for claim in premises.set_aside:
        by_statement[claim.implication.statement].append(claim)
    for statement, claims in by_statement.items():
        label = pruning.knowledge[statement].label
        for claim in claims[:_MOST_EXAMPLES]:
            yield f"  {label}  {premises.written.spell(claim.implication)}  holds for {claim.figure}"
        if len(claims) > _MOST_EXAMPLES:
            yield f"  {label}  and {len(claims) - _MOST_EXAMPLES:,} more of its parts"


def _spared_lines(pruning: Pruning) -> Iterator[str]:
    rules, exceptions = pruning.rules, pruning.exceptions
    if len(exceptions.rules):
        yield f"{counted(len(exceptions.rules), 'exception')} spared, where a known condition still matters:"
        before, after = exceptions.confidence_without, exceptions.tables[:, 0] / exceptions.tables[:, 1]
        for place in np.argsort(before - after, kind="stable")[:_MOST_EXAMPLES]:
            (rule,) = rules.take(exceptions.rules[[place]]).rules()
            item = rules.vocabulary[exceptions.items[place]]
            gain = f"from {percent(before[place], 0)} to {percent(after[place], 0)}"
            yield f"  {rule}  ({item} lifts it {gain})"
    if stranded := pruning.totals[Outcome.STRANDED]:
        cure = " --rewrite puts their cores in their place." if pruning.options.criterion == "closure" else ""
        yield f"{counted(stranded, 'stranded rule')} spared: no other rule says what they add.{cure}"


def _surprise_lines(pruning: Pruning, surprises: Flags) -> Iterator[str]:
    if count := np.count_nonzero(surprises):
        pruned = np.count_nonzero(surprises & ~pruning.kept)
        among_pruned = f" ({pruned:,} of them pruned)" if pruned else ""
        yield f"{counted(count, 'surprise')} against the knowledge{among_pruned}:"
        yield from _shortest(pruning.rules, surprises)


def _unmeasured_lines(pruning: Pruning) -> Iterator[str]:
    theory = pruning.theory
    unmeasured = [claim.implication for claim in pruning.premises.claims if not claim.coverage]
    given = {atom for part in unmeasured for atom in part.right if atom >= len(theory.vocabulary)}
    links = given.intersection(atom for part in unmeasured for atom in part.left)
    labels = [
        theory.knowledge[p.statement].label for p in unmeasured if not links.isdisjoint(p.left + p.right)
    ]
    if labels and not pruning.options.trust:
        names = listed(list(map(str, theory.items(sorted(links)))))
        yield f"Used without a check, since the data lack {names}: {listed(list(dict.fromkeys(labels)))}"


def reduction_lines(pruning: Pruning) -> Iterator[str]:
    for step, name in enumerate(pruning.options.reduce):
        yield f"--reduce {name} removed {counted(np.count_nonzero(pruning.reduced.by == step), 'rule')}"


def _shortest(rules: RuleTable, chosen: Flags) -> Iterator[str]:
    indices = np.flatnonzero(chosen)
    shortest = indices[np.argsort(rules.sets.lengths[rules.union[indices]], kind="stable")[:_MOST_EXAMPLES]]
    return (f"  {rule}" for rule in rules.take(shortest).rules())


def _advice(pruning: Pruning) -> Iterator[str]:
    rules, options = pruning.rules, pruning.options
    if rules.data is None and not options.trust and pruning.totals[Outcome.PRUNED]:
        yield "The statements were taken on trust. With --data, kbr checks them and spares exceptions."
    if base_rates := np.count_nonzero(rules.antecedent == EMPTY):
        yield f"{counted(base_rates, 'rule')} with no antecedent passed through."
    if np.count_nonzero(pruning.kept) > _FEW_ENOUGH_TO_READ:
        consequents = rules.consequent[pruning.kept]
        has_synonyms = any(statement.both_ways for statement in pruning.knowledge)
        remedies = [
            "`kbr suggest` for more statements",
            *(["--target ITEM"] if consequents.min() != consequents.max() else []),
            *(["--reduce synonyms"] if has_synonyms and "synonyms" not in options.reduce else []),
            *(["--reduce improvement --min-improvement 0.02"] if "improvement" not in options.reduce else []),
        ]
        yield f"To get fewer rules, try {', '.join(remedies)}."
