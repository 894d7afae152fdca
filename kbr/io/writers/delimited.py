"""CSV and TSV that are safe to open in a spreadsheet."""

import csv
import io
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import WriteOptions, write_csv

from kbr.core.arrow import arrow_strings
from kbr.io.rules.delimited import FORMULA
from kbr.io.writers.batches import Batches
from kbr.io.writers.text import TEXT, by_value, flattened


def write_delimited(batches: Batches, stream: BinaryIO, delimiter: str) -> None:
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter).writerow(_defused(arrow_strings(batches.names)).to_pylist())
    stream.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    options = WriteOptions(include_header=False, delimiter=delimiter)

    def rows(columns: dict[str, pa.Array]) -> pa.Buffer:
        sink = pa.BufferOutputStream()
        cells = [_cells(name, column) for name, column in columns.items()]
        write_csv(pa.RecordBatch.from_arrays(cells, list(columns)), sink, options)
        return sink.getvalue()

    stream.writelines(batches.map(rows))


def _cells(name: str, column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return by_value(lambda values: _cells(name, values), column)
    cells = flattened(name, column)
    return _defused(cells) if cells.type == TEXT else cells


def _defused(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, f"^({FORMULA})", r"'\1")
