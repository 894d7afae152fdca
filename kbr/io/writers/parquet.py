"""Parquet: a plain table for any tool, with what kbr needs to take the rules up again."""

from collections.abc import Mapping
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.rules import RuleTable
from kbr.io.rules.provenance import COUNT_COLUMNS, KEY, Provenance
from kbr.io.writers.batches import Batches
from kbr.io.writers.text import is_list


def write_parquet_rules(rules: RuleTable, stream: BinaryIO) -> None:
    usual = Batches.of_rules(rules)

    def columns(rows: slice) -> dict[str, pa.Array]:
        if rules.set_counts is None:
            return usual.columns(rows)
        counts = (rules.set_counts[sets[rows]] for sets in (rules.antecedent, rules.consequent, rules.union))
        known = (pa.array(count, mask=count < 0) for count in counts)
        return usual.columns(rows) | dict(zip(COUNT_COLUMNS, known, strict=True))

    write_parquet(Batches(len(rules), columns), stream, {KEY: Provenance.of(rules).dumps()})


def write_parquet(batches: Batches, stream: BinaryIO, metadata: Mapping[str, str] | None = None) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = batches.map(_table)
    first = next(tables)
    with ParquetWriter(stream, first.schema.with_metadata(metadata or {}), compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _table(columns: dict[str, pa.Array]) -> pa.Table:
    return pa.table({name: _stored(column) for name, column in columns.items()})


def _stored(column: pa.Array) -> pa.Array:
    """Parquet has no dictionaries of lists, and would store the values of a dictionary that no row has."""
    if not pa.types.is_dictionary(column.type):
        return column
    if is_list(column.type.value_type):
        return column.dictionary.take(column.indices)
    used = pc.unique(column.indices).drop_null().sort()
    places = pc.index_in(column.indices, used).cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(places, column.dictionary.take(used))
