"""Looking up the statement that pairs two items: a `~`, `after`, `together` or `given`."""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Counts, Ids


class PairingIndex:
    """The positive pairings of a theory, or its `negated` ones, indexed by item.

    A pairing holds both ways, so it is stored as two *arcs*, each from one of its ends to the other.
    """

    def __init__(self, theory: Theory, negated: bool) -> None:
        self._item_count = len(theory.vocabulary)
        sources, targets, statements = [], [], []
        for pairing in theory.pairings:
            if pairing.negated == negated:
                second = range(self._item_count) if pairing.second is None else pairing.second
                sources += [pairing.first, second]
                targets += [second, pairing.first]
                statements += [pairing.statement] * 2
        self._arcs_from = Ragged.of(sources).transposed(self._item_count)  # for each item
        targets_of_arc = Ragged.of(targets)
        self._target_keys = self._keys(targets_of_arc.owners, targets_of_arc.values)
        self._statement_of_arc = np.array(statements, np.int32)

    def statements_pairing(self, first: Ids, second: Ids) -> Ids:
        """For each pair of items, the first statement that pairs them, or -1."""
        leaving = self._arcs_from.take(first)
        reaches_second = np.isin(self._keys(leaving.values, second[leaving.owners]), self._target_keys)
        arcs = leaving.where(reaches_second)
        is_paired = arcs.lengths > 0
        first_arcs = arcs.values[arcs.offsets[:-1][is_paired]]
        statements = np.full(len(first), -1, np.int32)
        statements[is_paired] = self._statement_of_arc[first_arcs]
        return statements

    def _keys(self, arcs: Ids, items: Ids) -> Counts:
        """Each pair of `arcs[i]` and `items[i]` as one number, so that `np.isin` can look pairs up."""
        return arcs.astype(np.int64) * self._item_count + items
