"""Cores that a rule set lacks: the third safeguard spares rules for them, and `--rewrite` adds them."""

from typing import NamedTuple

import numpy as np

from kbr.core.itemsets import EMPTY
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.threads import batches


class Cores(NamedTuple):
    """The cores of some rules, in their order."""

    rules: RuleTable

    @classmethod
    def of(cls, rules: RuleTable, engine: NativeEngine) -> "Cores":
        return cls(RuleTable.from_sides(rules.vocabulary, *engine.cores(rules), negated=rules.negated))

    @property
    def is_known(self) -> Flags:
        """Nothing is left to conclude."""
        return self.rules.consequent == EMPTY

    @property
    def is_rule(self) -> Flags:
        """Neither wholly known nor a base rate."""
        return ~self.is_known & (self.rules.antecedent != EMPTY)

    def distinct(self) -> tuple["Cores", Counts]:
        """Each core once, in sort order, and which of those each core is."""
        _, first, which = np.unique(self.rules.sort_keys(), return_index=True, return_inverse=True)
        return Cores(self.rules.take(first)), which


def lacking_core(rules: RuleTable, asked: Flags, engine: NativeEngine) -> Flags:
    """The rules `asked` whose core is a rule that `rules` lacks."""
    indices, lacking = np.flatnonzero(asked), np.zeros(len(rules), np.bool_)
    for part in batches(len(indices)):
        cores, which = Cores.of(rules.take(indices[part]), engine).distinct()
        lacking[indices[part]] = (cores.is_rule & (rules.places_of(cores.rules) < 0))[which]
    return lacking


def with_missing_cores(rules: RuleTable, redundant: Flags, engine: NativeEngine) -> RuleTable:
    """`rules`, and after them each missing core once."""
    cores = Cores.of(rules.take(lacking_core(rules, redundant, engine)), engine).distinct()[0].rules
    return rules.with_rules(cores) if len(cores) else rules
