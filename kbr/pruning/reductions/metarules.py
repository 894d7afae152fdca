"""The reduction `metarules`: of the rules with one consequent, those that apply to the most rows stay.

It follows Berrado and Runger, "Using Metarules to Organize and Group Discovered Association Rules" (Data
Mining and Knowledge Discovery 14, 2007). A rule applies to the rows that hold its antecedent. Another applies
to all of those just when its antecedent lies in the closure of the first one's, the set of items that
all those rows have. So the rows of two rules are never compared.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from kbr.core.counting import common_items
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.dominance import best_dominators
from kbr.pruning.reductions.figures import require_data
from kbr.pruning.reductions.lattice import subset_links
from kbr.pruning.reductions.removals import ReductionContext, Removed
from kbr.runtime.arrays import Ids, Ratios


def metarules(rules: RuleTable, context: ReductionContext) -> Removed:
    """Remove each rule if another with its consequent applies to every row that it applies to.

    A rule that has all the conditions of another goes in a first pass, without a look at the rows.
    """
    data, coverage = require_data(rules, "metarules"), rules.contingency().x
    return Removed.in_two_passes(
        best_dominators(rules, coverage, subset_links(rules.sets, rules.antecedent)),
        lambda places: _widest_containing_rules(rules.take(places), coverage[places], data),
    )


def _widest_containing_rules(rules: RuleTable, coverage: Ratios, data: Dataset) -> Ids:
    """For each rule, the one of most `coverage` that has its consequent and applies to all of its rows."""
    distinct, which = np.unique(rules.antecedent, return_inverse=True)
    antecedents = rules.sets.take(distinct)
    sets, (own_ids, closure_ids, consequent_ids) = ItemSets.intern(
        antecedents, _closures(antecedents, data), rules.sets.take(rules.consequent)
    )
    # Each rule is entered a second time, with its closure as the antecedent and a score that cannot win.
    # The best rule that dominates that entry is the answer.
    twice = np.tile(np.arange(len(rules)), 2)
    left = np.append(own_ids[which], closure_ids[which])
    entries = replace(rules.take(twice), sets=sets, antecedent=left, consequent=consequent_ids[twice])
    scores = np.append(coverage, np.full(len(rules), -1))
    return best_dominators(entries, scores, subset_links(sets, left))[len(rules) :]


def _closures(sets: Ragged, data: Dataset) -> Ragged:
    """For each set, the items that every row with the set holds, as far as any of `sets` has them."""
    all_items = np.unique(sets.values).tolist()
    closures = []
    for answers in zip(*data.each_part(partial(_common_items, sets=sets)), strict=True):
        # A part of the data in which no row holds the set answers None.
        common = [set(items) for items in answers if items is not None]
        closures.append(set.intersection(*common) if common else all_items)
    return sets.union(Ragged.of(closures))


def _common_items(part: LocalDataset, sets: Ragged) -> list[list[int] | None]:
    """`common_items` in one part of the data, as a function that a cluster can send to its workers."""
    return common_items(part.rows, sets, len(part.vocabulary))
