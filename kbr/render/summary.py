"""The account of a run, in words."""

from collections.abc import Iterator

import numpy as np

from kbr.core.itemsets import EMPTY
from kbr.core.ranking import best_rules
from kbr.core.rules import RuleTable
from kbr.knowledge.remedies import remedies
from kbr.knowledge.statements import Law
from kbr.messages.text import aligned, counted, listed, percent
from kbr.pruning.arguments import Arguments
from kbr.pruning.effects import effects_of
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import Deviation, VerdictView
from kbr.runtime.arrays import Counts, Flags

_MOST_STATEMENTS = 20
_MOST_SET_ASIDE = 10
_MOST_EXAMPLES = 3
_FEW_ENOUGH_TO_READ = 100

SEARCH_WAS_LIMITED = (
    "The search was large, so it looked for exceptions and stranded rules only up to two conditions beyond "
    "what is known. `kbr prune` looks for all of them."
)


def reading_lines(rules: RuleTable) -> Iterator[str]:
    return (line for reading in rules.readings for line in reading.lines())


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
    if pruning.may_lack_spared_rules:
        yield SEARCH_WAS_LIMITED
    yield from reduction_lines(pruning)
    yield from _advice(pruning)


def change_lines(before: Pruning, after: Pruning, most: int = 10) -> Iterator[str]:
    """The rules that went, and those that came back."""
    gone, back = before.kept_unlike(after), after.kept_unlike(before)
    for rules, sign, words in ((gone, "-", "newly pruned"), (back, "+", "newly kept")):
        if len(rules):
            yield f"{counted(len(rules), 'rule')} {words}:"
            yield from (f"{sign} {rule}" for rule in rules.take(best_rules(rules, most)).rules())
            if len(rules) > most:
                yield f"{sign} and {len(rules) - most:,} more"
    if not len(gone) and not len(back):
        yield "The same rules are kept."


def safeguard_lines(pruning: Pruning, kept_only: bool = False) -> Iterator[str]:
    if file := pruning.options.criterion_file:
        yield f"The removals by {file} have NO PROOF, and no rule was spared from them."
    yield from _set_aside_lines(pruning)
    yield from _unmeasured_lines(pruning)
    yield from _unbacked_lines(pruning)
    yield from _exception_lines(pruning)
    yield from _stranded_lines(pruning)
    yield from _surprise_lines(pruning, pruning.surprises & pruning.kept if kept_only else pruning.surprises)


def headline(pruning: Pruning) -> str:
    totals, rules = pruning.totals, pruning.rules
    spared = pruning.spared_count
    parts = [
        f"{counted(pruning.given, 'rule')} {rules.origin}",
        f"{np.count_nonzero(pruning.redundant) + totals[Outcome.UNPROVED]:,} redundant"
        + " (no proof)" * bool(pruning.options.criterion_file),
        *([f"{spared:,} spared"] if spared else []),
        *([f"{counted(len(rules) - pruning.given, 'core')} added"] if pruning.options.rewrite else []),
        *([f"{totals[Outcome.REDUCED]:,} reduced"] if pruning.options.reduce else []),
        f"{totals[Outcome.KEPT] + spared:,} kept",
    ]
    return f"{', '.join(parts)}; pruning ratio {percent(pruning.ratio)}"


def _statement_lines(pruning: Pruning) -> Iterator[str]:
    if pruning.options.criterion_file:
        return
    effects = effects_of(pruning.premises, pruning.removed_by)
    shown = [
        effects[index] for index in sorted(np.argsort(-pruning.removed_by, kind="stable")[:_MOST_STATEMENTS])
    ]
    if shown:
        yield "Rules removed by each statement (one removal may use several):"
        rows = ((f"{each.removes:,}", each.statement.label, str(each.statement)) for each in shown)
        yield from (f"  {line}" for line in aligned(rows, right=[0]))
    yield from _rest(len(effects) - len(shown))


def _set_aside_lines(pruning: Pruning) -> Iterator[str]:
    premises = pruning.premises
    if not premises.set_aside:
        return
    saved = np.count_nonzero(pruning.saved_by_setting_aside)
    effect_on_rules = "" if pruning.options.criterion_file else f"; this keeps {counted(saved, 'rule')}"
    yield (
        f"Set aside, as the data hold them below confidence {premises.threshold:g}{effect_on_rules} "
        "(--trust uses them):"
    )
    effects = [effect for effect in effects_of(premises) if effect.set_aside]
    for effect in effects[:_MOST_SET_ASIDE]:
        label, claims = effect.statement.label, effect.set_aside
        yield from (f"  {label}  {claim}  holds for {claim.share}" for claim in claims[:_MOST_EXAMPLES])
        if len(claims) > _MOST_EXAMPLES:
            yield f"  {label}  and {len(claims) - _MOST_EXAMPLES:,} more of its parts"
        yield from (f"    {remedy.advice}" for remedy in remedies(claims))
    yield from _rest(len(effects) - _MOST_SET_ASIDE)


def _rest(statements: int) -> Iterator[str]:
    if statements > 0:
        yield f"  and {statements:,} more; `kbr check` and --report show them all"


def _unbacked_lines(pruning: Pruning) -> Iterator[str]:
    if count := pruning.totals[Outcome.UNBACKED]:
        yield f"{counted(count, 'unbacked rule')} spared, where what the knowledge concludes does not hold:"
        indices = _shortest(pruning.rules, pruning.outcomes == Outcome.UNBACKED)
        arguments = Arguments(pruning)
        for rule, place in zip(pruning.rules.take(indices).rules(), arguments.places(indices), strict=True):
            _, proof, share = arguments.found[place]
            yield f"  {rule}" + (f"  ({proof.conclusion} holds for {share})" if share else "")


def _exception_lines(pruning: Pruning) -> Iterator[str]:
    if count := pruning.totals[Outcome.EXCEPTION]:
        yield f"{counted(count, 'exception')} spared, where a condition matters beyond what is known:"
        view = VerdictView(pruning, pruning.exceptions.clearest(pruning.rules, _MOST_EXAMPLES))
        for rule, exception in zip(view.rules.rules(), view.exceptions.values(), strict=True):
            yield f"  {rule}  ({_shifts(exception)})"


def _shifts(exception: Deviation) -> str:
    after = exception.share.confidence
    return "; ".join(
        f"{item} {'lifts' if after > without.confidence else 'lowers'} it "
        f"from {_rounded(without.confidence)} to {_rounded(after)}"
        for item, without, _ in exception.conditions
    )


def _rounded(confidence: float) -> str:
    """A confidence in whole percent, with a decimal near 0% and 100%, where small differences matter."""
    return percent(confidence, 0 if 0.1 <= confidence <= 0.97 else 1)


def _stranded_lines(pruning: Pruning) -> Iterator[str]:
    can_rewrite = pruning.options.criterion == "closure" and not pruning.options.rewrite
    if stranded := pruning.totals[Outcome.STRANDED]:
        cure = " --rewrite adds the cores instead." if can_rewrite else ""
        yield f"{counted(stranded, 'stranded rule')} spared, for a core that the rules lack.{cure}"


def _surprise_lines(pruning: Pruning, surprises: Flags) -> Iterator[str]:
    if count := np.count_nonzero(surprises):
        pruned = np.count_nonzero(surprises & ~pruning.kept)
        among_pruned = f" ({pruned:,} of them pruned)" if pruned else ""
        yield f"{counted(count, 'surprise')} against the knowledge{among_pruned}:"
        yield from (f"  {rule}" for rule in pruning.rules.take(_shortest(pruning.rules, surprises)).rules())


def _unmeasured_lines(pruning: Pruning) -> Iterator[str]:
    theory = pruning.theory
    unmeasured = [claim.implication for claim in pruning.premises.claims if not claim.coverage]
    given = {atom for part in unmeasured for atom in part.right if atom >= len(theory.vocabulary)}
    links = given.intersection(atom for part in unmeasured for atom in part.left)
    labels = [
        theory.knowledge[p.statement].label for p in unmeasured if not links.isdisjoint(p.left + p.right)
    ]
    if labels and pruning.backing:
        names = listed(list(map(str, theory.items(sorted(links)))))
        statements = listed(list(dict.fromkeys(labels)))
        yield f"Checked only by what they conclude together, since the data lack {names}: {statements}"


def reduction_lines(pruning: Pruning) -> Iterator[str]:
    if reduced := pruning.reduced:
        for step, name in enumerate(pruning.options.reduce):
            yield f"--reduce {name} removed {counted(np.count_nonzero(reduced.by == step), 'rule')}"


def _shortest(rules: RuleTable, chosen: Flags) -> Counts:
    indices = np.flatnonzero(chosen)
    return indices[np.argsort(rules.sets.lengths[rules.union[indices]], kind="stable")[:_MOST_EXAMPLES]]


def _advice(pruning: Pruning) -> Iterator[str]:
    rules, options = pruning.rules, pruning.options
    if rules.data is None and not options.trust and pruning.totals[Outcome.PRUNED]:
        yield "The statements were taken on trust. With --data, kbr checks them and spares exceptions."
    if base_rates := np.count_nonzero(rules.antecedent == EMPTY):
        yield f"{counted(base_rates, 'rule')} with no antecedent passed through."
    if np.count_nonzero(pruning.kept) > _FEW_ENOUGH_TO_READ:
        consequents = rules.consequent[pruning.kept]
        has_synonyms = any(law.both_ways for law in pruning.knowledge.of_type(Law))
        remedies = [
            "`kbr suggest` for more statements",
            *(["--target ITEM"] if consequents.min() != consequents.max() else []),
            *(["--reduce synonyms"] if has_synonyms and "synonyms" not in options.reduce else []),
            *(["--reduce improvement --min-improvement 0.02"] if "improvement" not in options.reduce else []),
        ]
        yield f"To get fewer rules, try {', '.join(remedies)}."
