"""What `kbr prune` does with one rule. The data are mined only if other rules bear on the answer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbr.core.rules import Rule, RuleTable
from kbr.explain.why.thresholds import Miss, misses_of
from kbr.pruning.cores import Cores
from kbr.pruning.premises import Premises
from kbr.pruning.reductions.significance import FisherTest, weakest_condition
from kbr.pruning.safeguards.exception import min_count_of
from kbr.pruning.verdicts import Outcome, Pruning, prune_rules
from kbr.pruning.view import SAFEGUARDS, Deviation, VerdictView
from kbr.run import Run

ONLY_RULE = np.zeros(1, np.int64)  # the indices of a table that has one rule


class Standing(NamedTuple):
    """What `kbr prune` does with a rule, or would do if it were among the rules."""

    rule: Rule
    outcome: Outcome
    safeguard: str | None
    added: bool  # whether `--rewrite` added it
    core: Rule | None  # of a redundant rule; a side may be empty
    exception: Deviation | None
    reduced_by: str | None
    witnesses: list[Rule]  # the rules for which that reduction removed it
    failed_test: FisherTest | None  # if that reduction was `significant`
    instead: Rule | None  # the rule that is spared for its core, which is not among the rules
    misses: tuple[Miss, ...] = ()  # why the rule itself is not among the rules


def pruned_alone(rule: RuleTable, run: Run, premises: Premises) -> Pruning:
    """Prune a table of one rule, with the significance levels of the whole run, and without reductions.

    The rule's core is not in the table, so the rule comes out as stranded whenever it could be.
    """
    mining = run.options.mining
    rule = replace(rule, complete=True)
    if run.data:
        if isinstance(run.input, RuleTable):
            min_count, targeted = min_count_of(run.rules), run.rules.targeted
        else:
            min_count, targeted = mining.least_rows(run.data.size), bool(mining.target)
        rule = replace(rule.counted_in(run.data), min_count=min_count, targeted=targeted)
    return prune_rules(rule, premises, replace(run.options.pruning, reduce=(), rewrite=False))


def standing_of(alone: Pruning, run: Run) -> Standing:
    """What `run` does with a rule, given what `pruned_alone` made of it."""
    standing = _standing_at(alone, 0)
    if standing.outcome == Outcome.STRANDED and not _run_lacks_core(alone, run):
        standing = _as_pruned(standing)
    if run.source is None:
        return standing
    if isinstance(run.input, RuleTable):
        return _standing_among(run.pruning, alone.rules) or standing._replace(misses=(Miss("saved"),))
    return _standing_in_mining(standing, alone.rules, run)


def _standing_in_mining(standing: Standing, rule: RuleTable, run: Run) -> Standing:
    """Correct the `standing` that a rule has by itself, wherever the other mined rules can change it."""
    mining, options, outcome = run.options.mining, run.options.pruning, standing.outcome
    misses = tuple(misses_of(rule, run.mining))
    if misses:
        may_be_added_core = options.rewrite and outcome in (Outcome.KEPT, Outcome.UNBACKED)
        # The canonical basis has a rule without conditions for the items that are in every row.
        may_be_base_rate = mining.basis == "canonical" and not standing.rule.antecedent
        found = _standing_among(run.pruning, rule) if may_be_added_core or may_be_base_rate else None
        return found or standing._replace(misses=misses)
    if mining.basis or (options.reduce and outcome != Outcome.PRUNED):
        return _standing_among(run.pruning, rule) or standing._replace(misses=(Miss("basis"),))
    if outcome == Outcome.STRANDED:  # Only one rule is spared for each missing core.
        found = _standing_among(run.constrained_pruning, rule)
        if found is None and run.constrained_pruning.may_lack_spared_rules:
            found = _standing_among(run.pruning, rule)
        return found or _as_pruned(standing)
    return standing


def _run_lacks_core(alone: Pruning, run: Run) -> bool:
    """Whether the core of the one rule in `alone` misses a threshold of the run, and is not added to it."""
    cores = VerdictView(alone, ONLY_RULE).cores
    if run.data is None or (run.options.pruning.rewrite and cores.is_rule[0]):
        return False
    return any(misses_of(cores.rules.counted_in(run.data), run.mining))


def _as_pruned(standing: Standing) -> Standing:
    return standing._replace(outcome=Outcome.PRUNED, safeguard=None)


def _standing_among(pruning: Pruning, rule: RuleTable) -> Standing | None:
    """The standing in `pruning` of the one `rule`, or None if it is not among its rules."""
    (index,) = pruning.rules.places_of(rule).tolist()
    return _standing_at(pruning, index) if index >= 0 else None


def _standing_at(pruning: Pruning, index: int) -> Standing:
    """The standing of the rule at `index` in a pruning."""
    view = VerdictView(pruning, np.array([index]))
    (rule,), outcome, safeguard = view.rules.rules(), Outcome(view.outcomes[0]), view.safeguards[0]
    reduced_by, witnesses = view.reductions.get(0, (None, []))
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
        instead=_spared_for_core(pruning, view.cores) if outcome == Outcome.PRUNED else None,
    )


def _spared_for_core(pruning: Pruning, core: Cores) -> Rule | None:
    """The rule that a pruning spares in place of one `core`, or None if it has that core or spares none."""
    if core.is_known[0] or pruning.rules.places_of(core.rules)[0] >= 0:
        return None
    spared = VerdictView(pruning, np.flatnonzero(pruning.kept & pruning.redundant))
    (place_of_core,) = spared.cores.rules.places_of(core.rules)
    with_that_core = spared.rules.take(spared.core_of == place_of_core)
    return next(iter(with_that_core.take(slice(1)).rules()), None)
