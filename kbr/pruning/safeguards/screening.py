"""A quick test that rules out most pruned rules as exceptions or stranded, by their antecedent alone.

Call a condition *inert* if under 5% of the rows that hold the other conditions lack it. Such a condition
cannot move any confidence by 5 points, nor make a rule hold or fail half as often again.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.backing import Backing, places_among
from kbr.pruning.safeguards.exception import LEAST_POINTS, LEAST_RATIO
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.threads import batches, run_tasks

# From this confidence up, a fall by the least ratio is also a fall by the least points.
_RARE_CONFIDENCE = LEAST_POINTS / 100 / (LEAST_RATIO - 1)


class _AntecedentFacts(NamedTuple):
    """What holds for every rule with a given antecedent. Each array is indexed by the id of that set."""

    core: Ids  # the set that is left when its backed items are struck, or -1 if the rules lack that set
    may_differ_from_core: Flags  # items are struck, and none of them is inert
    may_differ_from_implied: Flags  # the premises of an implied rule could take in all of its inert items


def worth_testing(pruned: RuleTable, mined: RuleTable, backing: Backing) -> Flags:
    """Whether each of the `pruned` rules could be an exception, or has a core that is not among `mined`.

    The rules of both tables have one conclusion, and share their item sets.
    """
    facts = _antecedent_facts(pruned, backing)
    may_differ = (facts.may_differ_from_core | facts.may_differ_from_implied)[pruned.antecedent]
    if (pruned.min_confidence or 0) < _RARE_CONFIDENCE:
        may_differ |= pruned.measure("confidence") < _RARE_CONFIDENCE  # even an inert condition can lower it
    cores = replace(pruned, antecedent=facts.core[pruned.antecedent])
    places_of_cores = places_among(np.sort(mined.sort_keys(), kind="stable"), cores.sort_keys())
    return may_differ | (cores.antecedent < 0) | (places_of_cores < 0)


def _antecedent_facts(rules: RuleTable, backing: Backing) -> _AntecedentFacts:
    """Find each antecedent's core, and whether its rules could differ in confidence from simpler rules.

    The core is the antecedent without its redundant conditions. A condition is inert if nearly all rows with
    the other conditions hold it, so that it cannot move a confidence much. A rule can differ from its core
    only if it has redundant conditions and none of them is inert. It can differ from a rule that the
    knowledge implies only if that rule has enough premises to include all of its inert conditions.
    """
    sets, implied = rules.sets, backing.implied.rules
    most_premises = implied.sets.lengths[implied.antecedent].max(initial=0)
    antecedents = np.flatnonzero(sets.used_by(rules.antecedent)).astype(np.int32)
    facts = _AntecedentFacts(
        np.full(len(sets), -1, np.int32), np.zeros(len(sets), np.bool_), np.zeros(len(sets), np.bool_)
    )
    subset_ids = Ragged(sets.members.offsets, sets.subsets)

    def fill(batch: slice) -> None:
        ids = antecedents[batch]
        conditions, core_conditions = sets.take(ids), backing.core_conditions(ids)
        inert = conditions.where(_is_inert(rules, ids, subset_ids.take(ids)))
        has_redundant_condition = core_conditions.lengths < conditions.lengths
        has_inert_redundant_condition = inert.difference(core_conditions).lengths > 0
        facts.core[ids] = sets.find(core_conditions)
        facts.may_differ_from_core[ids] = has_redundant_condition & ~has_inert_redundant_condition
        facts.may_differ_from_implied[ids] = inert.lengths <= most_premises

    run_tasks(fill, batches(len(antecedents), 1 << 16), "Finding cores")
    return facts


def _is_inert(rules: RuleTable, antecedents: Ids, subset_ids: Ragged) -> Flags:
    """Whether each condition of each antecedent is known to be inert.

    `subset_ids` has, for each condition, the id of its antecedent without it, or -1 if that was not counted.
    """
    assert rules.set_counts is not None
    rows = np.repeat(rules.set_counts[antecedents], subset_ids.lengths)
    rows_without = rules.set_counts[subset_ids.values]
    is_counted = (subset_ids.values >= 0) & (rows_without >= 0)
    return is_counted & (100 * (rows_without - rows) < LEAST_POINTS * rows_without)
