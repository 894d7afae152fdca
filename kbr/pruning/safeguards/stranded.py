"""The safeguard for stranded rules: their core is not among the rules, so nothing else says what they add."""

import numpy as np

from kbr.core.rules import RuleTable
from kbr.pruning.cores import Cores
from kbr.runtime.arrays import Counts, Flags


def missing_cores(cores: Cores, rules: RuleTable, threshold: float) -> Flags:
    """Whether each core is absent from `rules`.

    A base rate is never mined, so it counts as missing only if the data hold it below `threshold`.
    """
    missing = cores.is_rule & (rules.places_of(cores.rules) < 0)
    if rules.data and cores.is_base_rate.any():
        rates = cores.rules.take(cores.is_base_rate)
        # A table of their own has few sets to count.
        left, right = rates.sets.take(rates.antecedent), rates.sets.take(rates.consequent)
        rates = RuleTable.from_sides(rates.vocabulary, left, right, negated=rates.negated)
        missing[cores.is_base_rate] = rates.counted_in(rules.data).measure("confidence") < threshold
    return missing


def find_stranded(pruned: RuleTable, core_of_rule: Counts, needs_rule: Flags) -> Counts:
    """For each core that `needs_rule`, the place of the most confident of its shortest `pruned` rules."""
    candidates = np.flatnonzero(needs_rule[core_of_rule])
    rules = pruned.take(candidates)
    confidence = np.nan_to_num(rules.measure("confidence"))
    best_first = candidates[np.lexsort((-confidence, rules.sets.lengths[rules.union]))]
    _, first_of_each_core = np.unique(core_of_rule[best_first], return_index=True)
    return best_first[first_of_each_core]
