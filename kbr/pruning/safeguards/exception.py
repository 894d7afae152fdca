"""Exception: a rule that is clearly different from what would stand for it.

A rule's *stand-in* is its core or, if it is wholly known, a backed step to its conclusion.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.measures.significance import log_level, passes_fisher
from kbr.pruning.cores import Cores
from kbr.pruning.grounds import Grounds
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios

LEAST_SHIFT = 5  # in points of confidence
MOST_CONDITIONS = 2  # beyond the stand-in


class Exceptions(NamedTuple):
    rules: Counts  # ascending
    conditions: Ragged  # those beyond the stand-in, each of which matters
    steps: Ids  # the stand-in of a wholly known rule, or -1

    @classmethod
    def none(cls) -> "Exceptions":
        return cls(np.zeros(0, np.int64), Ragged.of([]), np.zeros(0, np.int32))

    def take(self, which: Flags) -> "Exceptions":
        return Exceptions(self.rules[which], self.conditions.take(which), self.steps[which])

    def clearest(self, rules: RuleTable, most: int) -> Counts:
        """Those of `rules` whose weakest condition moves them furthest."""
        points = Shifts.of(rules.take(self.rules[self.conditions.owners]), self.conditions.values).points
        least = np.minimum.reduceat(np.abs(points), self.conditions.offsets[:-1])
        return self.rules[np.argsort(-least, kind="stable")[:most]]


class Shifts(NamedTuple):
    """The rows that bear out a rule and that hold its X, with a condition and without it."""

    hits: Ratios
    rows: Ratios
    hits_without: Ratios
    rows_without: Ratios

    @classmethod
    def of(cls, rules: RuleTable, conditions: Ids) -> "Shifts":
        """Of each rule and the condition beside it."""
        whole = rules.contingency()
        x, xy = (count_without(rules, sets, conditions) for sets in (rules.antecedent, rules.union))
        return cls(whole.xy, whole.x, np.where(rules.is_negated, x - xy, xy), x)

    @property
    def points(self) -> Ratios:
        """By how much each condition raises the confidence. Rounded once, so that 5 is exactly 5."""
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = self.hits * self.rows_without - self.hits_without * self.rows
            return 100 * gain / (self.rows * self.rows_without)

    def one_sided(self, chosen: Flags | slice = slice(None)) -> tuple[Ratios, Ratios, Ratios, Ratios]:
        """The counts for Fisher's test of each condition, in the direction in which it moves the rule."""
        hits, rows, others, total = some = Shifts(*(counts[chosen] for counts in self))
        falls = some.points < 0
        return np.where(falls, rows - hits, hits), rows, np.where(falls, total - others, others), total


class Levels(NamedTuple):
    """How small a p-value must be, given how many rules the search could have found."""

    frequent_items: int
    targeted: bool

    @classmethod
    def of(cls, rules: RuleTable) -> "Levels":
        assert rules.data
        return cls(int(np.count_nonzero(rules.data.item_counts >= min_count_of(rules))), rules.targeted)

    def logs(self, rules: RuleTable) -> Ratios:
        return log_level(rules.sets.lengths[rules.union], self.frequent_items, targeted=self.targeted)


def min_count_of(rules: RuleTable) -> int:
    """The count that the rules were mined at or, where that is not known, their lowest in the data."""
    if rules.min_count:
        return rules.min_count
    counts = rules.contingency()
    return max(1, int(np.fmin.reduce(counts.xy, initial=counts.n)))


def has_one_conclusion(rules: RuleTable) -> Flags:
    """A negative rule denies its Y as a whole."""
    is_single = (rules.sets.lengths == 1).take(rules.consequent)
    return is_single if rules.negated is None else is_single | rules.negated


def find_exceptions(
    rules: RuleTable, cores: Cores, core_of: Counts, grounds: Grounds, levels: Levels
) -> Exceptions:
    """Those of some pruned rules that differ from each stand-in within reach."""
    lengths, is_known = rules.sets.lengths, cores.is_known[core_of]
    size, is_single = lengths[rules.antecedent], has_one_conclusion(rules)
    struck = size - cores.rules.sets.lengths[cores.rules.antecedent][core_of]
    padded = np.flatnonzero(is_single & ~is_known & (struck > 0) & (struck <= MOST_CONDITIONS))
    known = np.flatnonzero(is_single & is_known)
    steps, step_size = grounds.of_conclusions(rules.take(known)), grounds.steps.sets.lengths
    beyond = size[known][steps.owners] - step_size[grounds.steps.antecedent][steps.values]
    steps = steps.where((beyond > 0) & (beyond <= MOST_CONDITIONS))

    owners = np.concatenate([padded, known[steps.owners]])  # a rule for each of its stand-ins
    kept = [
        cores.rules.sets.take(cores.rules.antecedent[core_of[padded]]),
        grounds.steps.sets.take(grounds.steps.antecedent[steps.values]),
    ]
    conditions = rules.sets.take(rules.antecedent[owners]).difference(Ragged.stacked(kept))
    tested = owners[conditions.owners]
    matters = _matter(rules.take(tested), conditions.values, is_known[tested], levels)
    is_alike = np.zeros(len(rules), np.bool_)
    is_alike[tested[~matters]] = True
    differing = np.flatnonzero(~is_alike[owners])
    spared, first = np.unique(owners[differing], return_index=True)
    stand_ins = np.concatenate([np.full(len(padded), -1, np.int32), steps.values])
    return Exceptions(spared, conditions.take(differing[first]), stand_ins[differing[first]])


def _matter(rules: RuleTable, conditions: Ids, is_known: Flags, levels: Levels) -> Flags:
    """A fall counts only against a belief: a subgroup in which it is weaker is news too."""
    shifts = Shifts.of(rules, conditions)
    points = shifts.points
    matters = np.where(is_known, np.abs(points), points) >= LEAST_SHIFT
    matters[matters] = passes_fisher(*shifts.one_sided(matters), levels.logs(rules.take(matters)))
    return matters


def count_without(rules: RuleTable, wholes: Ids, items: Ids) -> Ratios:
    """The rows that hold each set less an item. Mined rules have that set already."""
    sets = rules.sets
    assert rules.data
    assert rules.set_counts is not None
    rests = sets.subsets[sets.entries(wholes, items)]
    counts = rules.set_counts[rests].astype(np.float64)
    if (lacking := (rests < 0) | (counts < 0)).any():
        counts[lacking] = rules.data.count(
            sets.take(wholes[lacking]).difference(Ragged.singles(items[lacking]))
        )
    return counts
