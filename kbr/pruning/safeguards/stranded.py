"""Stranded: a rule whose core is not among the rules, so that nothing else would say what it adds."""

import numpy as np

from kbr.core.itemsets import EMPTY
from kbr.core.rules import RuleTable
from kbr.pruning.cores import Cores
from kbr.pruning.safeguards.exception import MOST_CONDITIONS
from kbr.runtime.arrays import Counts, Flags


def missing_cores(cores: Cores, among: RuleTable, threshold: float) -> Flags:
    """A base rate is never among the rules, so it is missing only if it falls short of the confidence."""
    missing = cores.is_rule & (among.places_of(cores.rules) < 0)
    is_base_rate = ~cores.is_known & (cores.rules.antecedent == EMPTY)
    if among.data and is_base_rate.any():
        sides = cores.rules.take(is_base_rate)
        left, right = sides.sets.take(sides.antecedent), sides.sets.take(sides.consequent)
        rates = RuleTable.from_sides(sides.vocabulary, left, right, negated=sides.negated)
        missing[is_base_rate] = rates.counted_in(among.data).measure("confidence") < threshold
    return missing


def find_stranded(rules: RuleTable, cores: Cores, core_of: Counts, unrepresented: Flags) -> Counts:
    """For each `unrepresented` core, the most confident of the shortest of these pruned rules that have it.

    Mined rules may have any number of struck conditions, but `mine -k` could not then cut its search.
    """
    places = np.flatnonzero(unrepresented[core_of])
    if rules.complete:
        left = cores.rules.sets.lengths[cores.rules.antecedent[core_of[places]]]
        places = places[rules.sets.lengths[rules.antecedent[places]] - left <= MOST_CONDITIONS]
    some = rules.take(places)
    confidence = np.nan_to_num(some.measure("confidence"))
    places = places[np.lexsort((-confidence, some.sets.lengths[some.union]))]
    return places[np.unique(core_of[places], return_index=True)[1]]
