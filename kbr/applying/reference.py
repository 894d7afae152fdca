"""Trusted rows, from which the dependencies of a check take their values."""

from collections.abc import Sequence

import numpy as np

from kbr.applying.clauses import Clause, fit_dependencies
from kbr.core.dataset import Dataset, Tally
from kbr.core.vocabulary import Vocabulary
from kbr.runtime.arrays import Flags


class ReferenceRows:
    """A trusted data set, seen from the vocabulary of the data that are checked.

    A value that only the reference has gets an id past the end of that vocabulary.
    """

    def __init__(self, data: Dataset, checked: Vocabulary, columns: Sequence[str]) -> None:
        self.data = data
        self.own_values: list[str] = []  # The values that only the reference has, in the order of their ids.
        self._checked_id_of = np.full(len(data.vocabulary), -1, np.int32)
        # Whether no trusted row has each checked item. The last two entries are for `SEVERAL` and `MISSING`.
        self.unseen_items: Flags = np.arange(len(checked) + 2) < len(checked)
        for item in (item for column in columns for item in data.vocabulary.values_of(column)):
            found = checked.find(data.vocabulary[item])
            if found is None:
                self._checked_id_of[item] = len(checked) + len(self.own_values)
                self.own_values.append(data.vocabulary.values[item])
            else:
                self._checked_id_of[item] = found
                self.unseen_items[found] = False

    def fit(self, clauses: Sequence[Clause]) -> list[Clause]:
        """Fit dependencies over the reference's items. Their tables come out over the checked items."""
        return fit_dependencies(clauses, self.data, self._translated)

    def _translated(self, tally: Tally) -> Tally:
        items = tally.combinations
        return Tally(np.where(items < 0, items, self._checked_id_of[np.maximum(items, 0)]), tally.counts)
