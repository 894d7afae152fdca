"""Parquet files, and folders of them as Spark saves them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_file
from kbr.io.source import Source
from kbr.io.tables.batches import Batches
from kbr.io.tables.parts import concatenated, require_same_columns, with_folder_columns
from kbr.io.tables.text import is_list
from kbr.messages.errors import InputError


@contextmanager
def parquet_file(part: Source) -> Iterator[Any]:
    """Open one Parquet file. Whatever Arrow raises while it is open becomes an `InputError`."""
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(part.path if part.path and not part.compression else arrow_file(part.data)) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{part.name} cannot be read as Parquet: {error}") from None


def read_parquet(source: Source) -> pa.Table:
    tables = []
    for part in source.parts:
        with parquet_file(part) as file:
            tables.append(with_folder_columns(file.read(), part))
        require_same_columns(source.parts[0].name, tables[0].column_names, part.name, tables[-1].column_names)
    return concatenated(tables, source)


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
    """A column in the form in which it is saved.

    A dictionary of lists is spread out, since Parquet has none. Any other dictionary loses the values that
    no row uses, which could be cells of the data that the results do not need.
    """
    if not pa.types.is_dictionary(column.type):
        return column
    if is_list(column.type.value_type):
        return column.dictionary.take(column.indices)
    used = pc.unique(column.indices).drop_null().sort()
    places = pc.index_in(column.indices, used).cast(column.type.index_type)
    return pa.DictionaryArray.from_arrays(places, column.dictionary.take(used))
