"""The summary of a pruning, in lines of text: its totals, and what each statement and safeguard did."""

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
    """How the input of the rules was read, and any data behind it."""
    return (line for reading in rules.readings for line in reading.lines())


def pruning_lines(pruning: Pruning) -> Iterator[str]:
    """The summary that `kbr prune` prints."""
    yield headline(pruning)
    yield from _statement_lines(pruning)
    yield from safeguard_lines(pruning)
    yield from reduction_lines(pruning)
    yield from _advice_lines(pruning)


def search_lines(pruning: Pruning) -> Iterator[str]:
    """The summary of `kbr mine -k`, whose search may skip pruned rules and so cannot count them."""
    kept = np.count_nonzero(pruning.kept)
    remark = "; all the rest are redundant" if pruning.given and not kept else ""
    yield f"{counted(kept, 'rule')} kept{remark}"
    yield from safeguard_lines(pruning, kept_only=True)
    if pruning.may_lack_spared_rules:
        yield SEARCH_WAS_LIMITED
    yield from reduction_lines(pruning)
    yield from _advice_lines(pruning)


def change_lines(before: Pruning, after: Pruning, most: int = 10) -> Iterator[str]:
    """The rules that an edit of the knowledge pruned, and those that it brought back: `most` of each."""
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
    """What each safeguard did, and the surprises. With `kept_only`, pruned surprises are not counted."""
    if file := pruning.options.criterion_file:
        yield f"The removals by {file} have NO PROOF, and no rule was spared from them."
    yield from _set_aside_lines(pruning)
    yield from _unmeasured_lines(pruning)
    yield from _unbacked_lines(pruning)
    yield from _exception_lines(pruning)
    yield from _stranded_lines(pruning)
    yield from _surprise_lines(pruning, pruning.surprises & pruning.kept if kept_only else pruning.surprises)


def reduction_lines(pruning: Pruning) -> Iterator[str]:
    """How many rules each `--reduce` removed."""
    if reduced := pruning.reduced:
        for step, name in enumerate(pruning.options.reduce):
            yield f"--reduce {name} removed {counted(np.count_nonzero(reduced.by == step), 'rule')}"


def headline(pruning: Pruning) -> str:
    """The totals in one line, such as `92 rules mined, 17 redundant, 75 kept; pruning ratio 18.5%`."""
    totals, options, spared = pruning.totals, pruning.options, pruning.spared_count
    parts = [f"{counted(pruning.given, 'rule')} {pruning.rules.origin}"]
    if options.criterion_file:
        parts.append(f"{totals[Outcome.UNPROVED]:,} redundant (no proof)")
    else:
        parts.append(f"{np.count_nonzero(pruning.redundant):,} redundant")
    if spared:
        parts.append(f"{spared:,} spared")
    if options.rewrite:
        parts.append(f"{counted(len(pruning.rules) - pruning.given, 'core')} added")
    if options.reduce:
        parts.append(f"{totals[Outcome.REDUCED]:,} reduced")
    parts.append(f"{totals[Outcome.KEPT] + spared:,} kept")
    return f"{', '.join(parts)}; pruning ratio {percent(pruning.ratio)}"


def _statement_lines(pruning: Pruning) -> Iterator[str]:
    """How many rules each statement removed, for those that removed most, in the order of the knowledge."""
    if pruning.options.criterion_file or not pruning.knowledge:
        return
    removed = pruning.removed_by
    shown = sorted(np.argsort(-removed, kind="stable")[:_MOST_STATEMENTS].tolist())
    rows = [
        (f"{removed[index]:,}", pruning.knowledge[index].label, str(pruning.knowledge[index]))
        for index in shown
    ]
    yield "Rules removed by each statement (one removal may use several):"
    yield from (f"  {line}" for line in aligned(rows, right=[0]))
    yield from _more_statements_line(len(pruning.knowledge) - len(shown))


def _set_aside_lines(pruning: Pruning) -> Iterator[str]:
    """The statements that the data do not bear out, each with its weakest parts and what would mend it."""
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
    yield from _more_statements_line(len(effects) - _MOST_SET_ASIDE)


def _more_statements_line(left_out: int) -> Iterator[str]:
    """The line that ends a list of statements, if some were left out of it."""
    if left_out > 0:
        yield f"  and {left_out:,} more; `kbr check` and --report show them all"


def _unmeasured_lines(pruning: Pruning) -> Iterator[str]:
    """The statements that chain through an item which the data lack, and so cannot be measured one by one."""
    theory = pruning.theory
    unmeasured = [claim.implication for claim in pruning.premises.claims if not claim.coverage]
    concluded = {atom for part in unmeasured for atom in part.right if atom >= len(theory.vocabulary)}
    linking_atoms = concluded.intersection(atom for part in unmeasured for atom in part.left)
    if not (linking_atoms and pruning.backing):
        return
    chained = [part for part in unmeasured if not linking_atoms.isdisjoint(part.left + part.right)]
    labels = listed(list(dict.fromkeys(theory.knowledge[part.statement].label for part in chained)))
    names = listed(list(map(str, theory.items(sorted(linking_atoms)))))
    yield f"Checked only by what they conclude together, since the data lack {names}: {labels}"


def _unbacked_lines(pruning: Pruning) -> Iterator[str]:
    """The number of unbacked rules, and the shortest ones, each with the implied rule that fails."""
    count = pruning.totals[Outcome.UNBACKED]
    if not count:
        return
    yield f"{counted(count, 'unbacked rule')} spared, where what the knowledge concludes does not hold:"
    indices = _shortest_examples(pruning.rules, pruning.outcomes == Outcome.UNBACKED)
    arguments = Arguments(pruning)
    for rule, place in zip(pruning.rules.take(indices).rules(), arguments.places(indices), strict=True):
        _, proof, share = arguments.found[place]
        yield f"  {rule}  ({proof.conclusion} holds for {share})" if share else f"  {rule}"


def _exception_lines(pruning: Pruning) -> Iterator[str]:
    """The number of exceptions, and the clearest ones, each with what its further conditions do."""
    count = pruning.totals[Outcome.EXCEPTION]
    if not count:
        return
    yield f"{counted(count, 'exception')} spared, where a condition matters beyond what is known:"
    view = VerdictView(pruning, pruning.exceptions.clearest(pruning.rules, _MOST_EXAMPLES))
    for rule, exception in zip(view.rules.rules(), view.exceptions.values(), strict=True):
        yield f"  {rule}  ({_format_shifts(exception)})"


def _format_shifts(exception: Deviation) -> str:
    """`[a] lifts it from 69% to 90%`, for each condition that sets an exception apart."""
    after = exception.share.confidence
    clauses = []
    for item, without, _ in exception.conditions:
        verb = "lifts" if after > without.confidence else "lowers"
        clauses.append(f"{item} {verb} it from {_rounded(without.confidence)} to {_rounded(after)}")
    return "; ".join(clauses)


def _rounded(confidence: float) -> str:
    """A confidence in whole percent, with a decimal near 0% and 100%, where small differences matter."""
    return percent(confidence, 0 if 0.1 <= confidence <= 0.97 else 1)


def _stranded_lines(pruning: Pruning) -> Iterator[str]:
    if count := pruning.totals[Outcome.STRANDED]:
        can_rewrite = pruning.options.criterion == "closure" and not pruning.options.rewrite
        remedy = " --rewrite adds the cores instead." if can_rewrite else ""
        yield f"{counted(count, 'stranded rule')} spared, for a core that the rules lack.{remedy}"


def _surprise_lines(pruning: Pruning, surprises: Flags) -> Iterator[str]:
    """The number of the rules flagged as `surprises`, and the shortest of them."""
    if count := np.count_nonzero(surprises):
        pruned = np.count_nonzero(surprises & ~pruning.kept)
        among_pruned = f" ({pruned:,} of them pruned)" if pruned else ""
        yield f"{counted(count, 'surprise')} against the knowledge{among_pruned}:"
        examples = pruning.rules.take(_shortest_examples(pruning.rules, surprises))
        yield from (f"  {rule}" for rule in examples.rules())


def _shortest_examples(rules: RuleTable, chosen: Flags) -> Counts:
    """The indices of the few `chosen` rules that have the fewest items."""
    indices = np.flatnonzero(chosen)
    return indices[np.argsort(rules.sets.lengths[rules.union[indices]], kind="stable")[:_MOST_EXAMPLES]]


def _advice_lines(pruning: Pruning) -> Iterator[str]:
    """Closing remarks: what was not checked, what passed through, and how to get fewer rules."""
    rules, options = pruning.rules, pruning.options
    if rules.data is None and not options.trust and pruning.totals[Outcome.PRUNED]:
        yield "The statements were taken on trust. With --data, kbr checks them and spares exceptions."
    if base_rates := np.count_nonzero(rules.antecedent == EMPTY):
        yield f"{counted(base_rates, 'rule')} with no antecedent passed through."
    if np.count_nonzero(pruning.kept) > _FEW_ENOUGH_TO_READ:
        yield f"To get fewer rules, try {', '.join(_ways_to_fewer_rules(pruning))}."


def _ways_to_fewer_rules(pruning: Pruning) -> Iterator[str]:
    """The commands and options that would shorten the list of kept rules, and are not in use."""
    reductions = pruning.options.reduce
    yield "`kbr suggest` for more statements"
    consequents = pruning.rules.consequent[pruning.kept]
    if consequents.min() != consequents.max():
        yield "--target ITEM"
    if "synonyms" not in reductions and any(law.both_ways for law in pruning.knowledge.of_type(Law)):
        yield "--reduce synonyms"
    if "improvement" not in reductions:
        yield "--reduce improvement --min-improvement 0.02"
