"""MetaRules (Berrado and Runger, 2007): of the rules with one consequent, those that cover most rows stay.

A rule covers the rows that hold its antecedent. Another covers them all just when its antecedent lies in
the closure of the first, so no two rules' rows are ever compared.
"""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.itemsets import ItemSets
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.pruning.reductions.dominance import best_dominators
from kbr.pruning.reductions.figures import require_data
from kbr.pruning.reductions.lattice import links_down
from kbr.pruning.reductions.removals import Context, Removed
from kbr.runtime.arrays import Ids, Ratios
from kbr.runtime.threads import batches

_ROWS_A_BLOCK = 1 << 14

_Extras = list[list[int] | None]  # for each set, the other items that its rows share; None if it has no rows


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
    for parts in zip(*data.each_part(partial(_shared_items, sets=sets)), strict=True):
        found = [set(part) for part in parts if part is not None]
        closures.append(set.intersection(*found) if found else items)
    return sets.union(Ragged.of(closures))


def _shared_items(data: LocalDataset, sets: Ragged) -> _Extras:
    """A set's first row names the candidates. Most are soon refuted, and the set then costs nothing more."""
    rows, members = data.rows.where(np.isin(data.rows.values, sets.values)), list(sets.rows())
    extras: _Extras = [None] * sets.size
    for block in map(rows.view, batches(data.size, _ROWS_A_BLOCK)):
        holders, every_row = _holders(block), (1 << block.size) - 1
        for place, (items, candidates) in enumerate(zip(members, extras, strict=True)):
            holding = 0 if candidates == [] else every_row
            for item in items:
                holding &= holders[item]
            if holding:
                first = (holding & -holding).bit_length() - 1
                others = candidates or (item for item in block.row(first) if item not in items)
                extras[place] = [item for item in others if holding & holders[item] == holding]
    return extras


def _holders(rows: Ragged) -> dict[int, int]:
    """For each item, a bit for each row that holds it."""
    items, lines = np.unique(rows.values, return_inverse=True)
    owners, bits = rows.owners, np.zeros((len(items), (rows.size + 7) >> 3), np.uint8)
    np.add.at(bits, (lines, owners >> 3), (1 << (owners & 7)).astype(np.uint8))
    return defaultdict(
        int, zip(items.tolist(), (int.from_bytes(line, "little") for line in bits), strict=True)
    )
