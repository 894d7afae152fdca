"""Looking up the statement that pairs two items: a `~`, `after`, `together` or `given`."""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Counts, Ids


class PairingIndex:
    """The pairings of a theory that have one sign, indexed by item.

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
        self._arcs_from = Ragged.of(sources).transposed(self._item_count)
        reached = Ragged.of(targets)
        self._arrivals = self._keys(reached.owners, reached.values)
        self._statement_of_arc = np.array(statements, np.int32)

    def statements_pairing(self, first: Ids, second: Ids) -> Ids:
        """For each pair of items, the first statement that pairs them, or -1."""
        leaving = self._arcs_from.take(first)
        arrives = np.isin(self._keys(leaving.values, second[leaving.owners]), self._arrivals)
        arcs = leaving.where(arrives)
        is_paired = arcs.lengths > 0
        statements = np.full(len(first), -1, np.int32)
        statements[is_paired] = self._statement_of_arc[arcs.values[arcs.offsets[:-1][is_paired]]]
        return statements

    def _keys(self, arcs: Ids, items: Ids) -> Counts:
        """One number for each arc and the item beside it."""
        return arcs.astype(np.int64) * self._item_count + items
