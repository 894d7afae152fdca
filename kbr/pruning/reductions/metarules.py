"""MetaRules (Berrado and Runger, 2007): of the rules with one consequent, those that cover most rows stay.

A rule covers the rows that hold its antecedent. Another covers them all just when its antecedent lies in
the closure of the first, so no two rules' rows are ever compared.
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
from kbr.pruning.reductions.lattice import links_down
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Ids, Ratios


def metarules(rules: RuleTable, context: Context) -> Removed:
    """A rule that has all the conditions of another goes without a look at the rows."""
    data, coverage = require_data(rules, "metarules"), rules.contingency().x
    return Removed.in_two_passes(
        best_dominators(rules, coverage, links_down(rules.sets, rules.antecedent)),
        lambda left: _widest_covers(rules.take(left), coverage[left], data),
    )


def _widest_covers(rules: RuleTable, coverage: Ratios, data: Dataset) -> Ids:
    """Each rule is entered again with its closure for an antecedent, and a score that cannot win."""
    distinct, places = np.unique(rules.antecedent, return_inverse=True)
    antecedents = rules.sets.take(distinct)
    sides = antecedents, _closures(antecedents, data), rules.sets.take(rules.consequent)
    sets, (own, closed, right) = ItemSets.intern(*sides)
    left, twice = np.append(own[places], closed[places]), np.tile(np.arange(len(rules)), 2)
    entered = replace(rules.take(twice), sets=sets, antecedent=left, consequent=right[twice])
    scores = np.append(coverage, np.full(len(rules), -1))
    return best_dominators(entered, scores, links_down(sets, left))[len(rules) :]


def _closures(sets: Ragged, data: Dataset) -> Ragged:
    """For each set, those of the items of all `sets` that every row holding it has."""
    closures, items = [], np.unique(sets.values).tolist()
    for parts in zip(*data.each_part(partial(_common_items, sets=sets)), strict=True):
        found = [set(part) for part in parts if part is not None]
        closures.append(set.intersection(*found) if found else items)
    return sets.union(Ragged.of(closures))


def _common_items(part: LocalDataset, sets: Ragged) -> list[list[int] | None]:
    return common_items(part.rows, sets, len(part.vocabulary))
