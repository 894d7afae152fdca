"""What a check finds: for each broken statement, the cell at fault and what was expected there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.items import fold
from kbr.core.ragged import offsets_of
from kbr.io.tables.text import joined, literal
from kbr.runtime.arrays import Flags, Indices


class BreachArrays(NamedTuple):
    """Breaches as parallel arrays. Texts are indices into `Breaches.texts`, and are negative for none."""

    rows: Indices  # Places among the rows that the check lists.
    statements: Indices  # Places among the statements that it checked.
    columns: Indices
    found: Indices
    expected: Indices
    is_unseen: Flags  # Whether the reference has never seen the value found.

    @classmethod
    def joined(cls, parts: Sequence["BreachArrays"]) -> "BreachArrays":
        """Some parts in the order of row, statement and column. Of equal breaches, one stays."""
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        keys = np.stack([whole.columns, whole.statements, whole.rows])
        order = np.lexsort(keys)
        is_first = np.diff(keys[:, order], prepend=-2).any(axis=0)
        return whole.take(order[is_first])

    def take(self, places: Indices | slice) -> "BreachArrays":
        return BreachArrays._make(column[places] for column in self)


@dataclass(frozen=True, eq=False)
class Breaches:
    """The breaches of the rows that a check lists, in the order of those rows."""

    arrays: BreachArrays
    statement_labels: Sequence[str]
    texts: Sequence[str]

    def to_arrow(self, row_count: int, cells: Mapping[str, pa.Array]) -> pa.LargeListArray:
        """For each of the first rows, the list of its breaches as records.

        `cells` has the user's own columns for those rows. They give what was `found` just as she wrote it,
        where an item would give only its bin.
        """
        arrays = self.arrays.take(slice(int(np.searchsorted(self.arrays.rows, row_count))))
        found = self._texts_at(arrays.found)
        own_cells = {fold(name): column for name, column in cells.items()}
        for column in np.unique(arrays.columns[arrays.columns >= 0]).tolist():
            if (own := own_cells.get(fold(self.texts[column]))) is not None:
                is_here = (arrays.columns == column) & (arrays.found != -1)
                spelled = own.take(arrow_array(arrays.rows[is_here])).cast(found.type)
                found = pc.replace_with_mask(found, arrow_array(is_here), spelled)
        fields = {
            "statement": arrow_strings(self.statement_labels).take(arrow_array(arrays.statements)),
            "column": self._texts_at(arrays.columns),
            "found": found,
            "expected": self._texts_at(arrays.expected),
            "unseen": arrow_array(arrays.is_unseen),
        }
        offsets = offsets_of(np.bincount(arrays.rows, minlength=row_count))
        records = pa.StructArray.from_arrays(list(fields.values()), list(fields))
        return pa.LargeListArray.from_arrays(arrow_array(offsets), records)

    def _texts_at(self, indices: Indices) -> pa.Array:
        used, places = np.unique(np.maximum(indices, 0), return_inverse=True)
        texts = arrow_strings([self.texts[index] for index in used.tolist()])
        return texts.take(arrow_array(places, missing=indices < 0))


def as_sentences(breaches: pa.LargeListArray) -> pa.LargeListArray:
    """Each breach as text, for a format that has no records: `zips: state is Y, expected X`."""
    statement, column, found, expected, is_unseen = breaches.values.flatten()
    of_a_cell = joined(column, " is ", found.fill_null(literal("blank")))
    fault = pc.coalesce(of_a_cell, joined("has ", found), literal("lacks an item"))
    novelty = pc.if_else(is_unseen, literal(", which the reference never has"), literal(""))
    sentences = joined(
        statement, ": ", fault, novelty, joined(", expected ", expected), null_handling="replace"
    )
    return pa.LargeListArray.from_arrays(breaches.offsets, sentences)
