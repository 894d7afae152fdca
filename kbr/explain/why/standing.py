"""What `kbr prune` does with one rule. The whole run is made only where other rules bear on that."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbr.core.rules import Rule, RuleTable
from kbr.explain.why.thresholds import Miss, misses_of
from kbr.pruning.premises import Premises
from kbr.pruning.reductions.significance import ConditionTest, weakest_condition
from kbr.pruning.safeguards.exception import min_count_of
from kbr.pruning.verdicts import Outcome, Pruning, prune_rules
from kbr.pruning.view import SAFEGUARDS, Deviation, VerdictView
from kbr.run import Run

ONLY = np.zeros(1, np.int64)  # the indices of a table of one


class Standing(NamedTuple):
    """What `kbr prune` does with a rule, or would do if it were among the rules."""

    rule: Rule
    outcome: Outcome
    safeguard: str | None
    added: bool  # by --rewrite
    core: Rule | None  # of a redundant rule; a side may be empty
    exception: Deviation | None
    reduced_by: str | None
    witnesses: list[Rule]  # the rules for which that reduction removed it
    failed_test: ConditionTest | None  # if it was `significant`
    instead: Rule | None  # the rule that is spared for its core, which is not among the rules
    misses: tuple[Miss, ...] = ()  # why it is not among them itself


def pruned_alone(rule: RuleTable, run: Run, premises: Premises) -> Pruning:
    """`rule` is a table of one. It counts as stranded whenever it could be, since its core is not with it."""
    mining, rule = run.options.mining, replace(rule.counted_in(run.data) if run.data else rule, complete=True)
    if run.data and isinstance(run.input, RuleTable):
        rule = replace(rule, min_count=min_count_of(run.rules), targeted=run.rules.targeted)
    elif run.data:
        rule = replace(rule, min_count=mining.least_rows(run.data.size), targeted=bool(mining.target))
    return prune_rules(rule, premises, replace(run.options.pruning, reduce=(), rewrite=False))


def standing_of(alone: Pruning, run: Run) -> Standing:
    mining, options, rule = run.options.mining, run.options.pruning, alone.rules
    standing = _standing_in(alone, 0)
    if standing.outcome == Outcome.STRANDED and not _may_be_stranded(alone, run):
        standing = _as_pruned(standing)
    if run.source is None:
        return standing
    if isinstance(run.input, RuleTable):
        return _among(run.pruning, rule) or standing._replace(misses=(Miss("saved"),))
    outcome = standing.outcome
    if misses := tuple(misses_of(rule, run.mining)):
        is_added = options.rewrite and outcome in (Outcome.KEPT, Outcome.UNBACKED)  # as the core of another
        is_base_rate = mining.basis == "canonical" and not rule.sides(0)[0]  # of what is in every row
        found = _among(run.pruning, rule) if is_added or is_base_rate else None
        return found or standing._replace(misses=misses)
    if mining.basis or (options.reduce and outcome != Outcome.PRUNED):
        return _among(run.pruning, rule) or standing._replace(misses=(Miss("basis"),))
    if outcome == Outcome.STRANDED:
        found = _among(run.constrained_pruning, rule)
        if found is None and run.constrained_pruning.may_lack_spared_rules:
            found = _among(run.pruning, rule)
        return found or _as_pruned(standing)
    return standing


def _may_be_stranded(alone: Pruning, run: Run) -> bool:
    """Whether the run lacks the rule's core."""
    cores = VerdictView(alone, ONLY).cores
    if run.data is None or (run.options.pruning.rewrite and cores.is_rule[0]):
        return False
    return any(misses_of(cores.rules.counted_in(run.data), run.mining))


def _as_pruned(standing: Standing) -> Standing:
    return standing._replace(outcome=Outcome.PRUNED, safeguard=None)


def _among(pruning: Pruning, rule: RuleTable) -> Standing | None:
    (index,) = pruning.rules.places_of(rule).tolist()
    return _standing_in(pruning, index) if index >= 0 else None


def _standing_in(pruning: Pruning, index: int) -> Standing:
    view = VerdictView(pruning, np.array([index]))
    reduced_by, witnesses = view.reductions.get(0, (None, []))
    (rule,), outcome, (safeguard,) = view.rules.rules(), Outcome(view.outcomes[0]), view.safeguards
    return Standing(
        rule,
        outcome,
        safeguard=SAFEGUARDS[safeguard] if safeguard >= 0 else None,
        added=bool(view.added[0]),
        core=next(iter(view.cores.rules.rules()), None),
        exception=view.exceptions.get(0),
        reduced_by=reduced_by,
        failed_test=weakest_condition(pruning.rules, index) if reduced_by == "significant" else None,
        witnesses=pruning.rules.take(np.array(witnesses, int)).rules(),
        instead=_spared_with_core(pruning, view.cores.rules) if outcome == Outcome.PRUNED else None,
    )


def _spared_with_core(pruning: Pruning, core: RuleTable) -> Rule | None:
    """The rule that is spared in place of a core that the rules lack."""
    if pruning.rules.places_of(core)[0] >= 0 or not core.sides(0)[1]:
        return None
    spared = VerdictView(pruning, np.flatnonzero(pruning.kept & pruning.redundant))
    alike = spared.rules.take(spared.core_of == spared.cores.rules.places_of(core)[0])
    return next(iter(alike.take(slice(1)).rules()), None)
