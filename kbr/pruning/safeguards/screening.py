"""Which pruned rules could be exceptions or stranded. Most are ruled out by their antecedent alone."""

from dataclasses import replace

import numpy as np

from kbr.core.rules import RuleTable
from kbr.pruning.grounds import Grounds, places_among
from kbr.pruning.safeguards.exception import LEAST_SHIFT, MOST_CONDITIONS, count_without
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.threads import batches, run_tasks


def worth_testing(pruned: RuleTable, among: RuleTable, grounds: Grounds) -> Flags:
    """`pruned` have one conclusion each, and are some of `among`."""
    sets = pruned.sets
    core_of, may_differ = np.full(len(sets), -1, np.int32), np.zeros(len(sets), np.bool_)
    antecedents = np.flatnonzero(sets.used_by(pruned.antecedent)).astype(np.int32)

    def screen(part: slice) -> None:
        some = antecedents[part]
        core_of[some], may_differ[some] = _screened(some, pruned, grounds)

    run_tasks(screen, batches(len(antecedents), 1 << 16), "Finding cores")
    longest_ground = grounds.steps.sets.lengths[grounds.steps.antecedent].max(initial=0)
    may_differ |= sets.lengths <= longest_ground + MOST_CONDITIONS  # from a step, if it is wholly known
    cores = replace(pruned, antecedent=core_of[pruned.antecedent])
    lacks_core = places_among(np.sort(among.sort_keys(), kind="stable"), cores.sort_keys()) < 0
    return may_differ[pruned.antecedent] | lacks_core | (cores.antecedent < 0)


def _screened(antecedents: Ids, rules: RuleTable, grounds: Grounds) -> tuple[Ids, Flags]:
    """The set that is left of each when it is struck, or -1, and whether all that was struck could matter."""
    sets, counts = rules.sets, rules.set_counts
    assert counts is not None
    left = grounds.struck_conditions(antecedents)
    struck_count = sets.lengths[antecedents] - left.lengths
    may_differ = (struck_count > 0) & (struck_count <= MOST_CONDITIONS)
    near = antecedents[may_differ]
    struck = sets.take(near).difference(left.take(may_differ))
    wholes = near[struck.owners]
    # A condition moves the confidence by no more than the share of the other rows that lack it.
    without = count_without(rules, wholes, struck.values)
    may_differ[may_differ] = ~struck.any(100 * (without - counts[wholes]) < LEAST_SHIFT * without)
    return sets.find(left), may_differ
