"""Parquet: a plain table for any tool, with what kbr needs to take the rules up again."""

from collections.abc import Mapping
from itertools import chain
from typing import BinaryIO

import pyarrow as pa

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
    """Parquet has no dictionaries of lists."""
    for name, column in columns.items():
        if pa.types.is_dictionary(column.type) and is_list(column.type.value_type):
            columns[name] = column.dictionary.take(column.indices)
    return pa.table(columns)
