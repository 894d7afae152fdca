"""Results a batch at a time, so that writing takes little memory however many there are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array
from kbr.core.rules import RuleTable
from kbr.io.columns import measure_columns
from kbr.io.labels import item_lists
from kbr.runtime import progress
from kbr.runtime.arrays import Ids
from kbr.runtime.threads import batches, map_ahead

T = TypeVar("T")

BATCH_SIZE = 1 << 16


@dataclass(frozen=True)
class Batches:
    """A table whose rows are made on demand. No rows still make one batch, which names the columns."""

    size: int
    columns: Callable[[slice], dict[str, pa.Array]]

    @classmethod
    def of_table(cls, table: pa.Table) -> "Batches":
        whole = {name: table[name].combine_chunks() for name in table.column_names}
        return cls(table.num_rows, lambda rows: {name: column[rows] for name, column in whole.items()})

    @classmethod
    def of_rules(cls, rules: RuleTable) -> "Batches":
        """The batches of some rules: their two sides as lists of items, and then every other column."""

        def columns(rows: slice) -> dict[str, pa.Array]:
            part = rules.take(rows)
            sides = {"antecedent": _side(part, part.antecedent), "consequent": _side(part, part.consequent)}
            return sides | measure_columns(part)

        return cls(len(rules), columns)

    @property
    def names(self) -> list[str]:
        return list(self.columns(slice(0, 0)))

    def map(self, convert: Callable[[dict[str, pa.Array]], T]) -> Iterator[T]:
        """Yield `convert(columns)` for each batch in order. Threads convert a few batches ahead."""
        with progress.task("Writing", self.size) as advance:

            def made(rows: slice) -> dict[str, pa.Array]:
                """Columns are made on this thread: those of the verdicts call on an engine."""
                columns = self.columns(rows)
                advance(rows.stop - rows.start)
                return columns

            yield from map_ahead(convert, map(made, batches(self.size, BATCH_SIZE)))


def _side(rules: RuleTable, sets: Ids) -> pa.DictionaryArray:
    """One side of some rules as lists of items. Each distinct one is formatted once."""
    used, places = np.unique(sets, return_inverse=True)
    lists = item_lists(rules.vocabulary, rules.sets.take(used))
    return pa.DictionaryArray.from_arrays(arrow_array(places), lists)
