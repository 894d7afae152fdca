"""The reader for each kind of file and object."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kbr.core.dataset import LocalDataset
from kbr.core.encoding import OWN_BINS, Binning
from kbr.io.data.arff import arff_cells
from kbr.io.data.cells import Cells
from kbr.io.data.datasets import dataset_of
from kbr.io.data.delimited import opening_of, plan_text
from kbr.io.data.objects import as_lists, ask_if_matrix, list_cells, sparse_cells
from kbr.io.data.xes import xes_cells
from kbr.io.formats import format_of, source_of
from kbr.io.source import Source
from kbr.io.tables.jsonl import read_json
from kbr.io.tables.parquet import read_parquet
from kbr.messages.errors import InputError, OptionError
from kbr.options.reading import ReadOptions


@dataclass(frozen=True, eq=False)
class DerivedTable:
    """A table that kbr made from another input, such as the cases of a log, with notes on how."""

    table: Any  # in Arrow
    row_names: Any  # likewise
    name: str
    notes: tuple[str, ...]


def read_data(source: object, options: ReadOptions, binning: Binning) -> LocalDataset:
    """The data in a `Source` or a Python object."""
    if isinstance(source, Source):
        return dataset_of(file_cells(source, options, binning), source.name, options, binning, source.path)
    if isinstance(source, DerivedTable):
        cells = _frame_cells(source.table, options).noting(*source.notes)
        return dataset_of(replace(cells, row_names=source.row_names), source.name, options, binning)
    if (frame := as_frame(source)) is not None:
        return dataset_of(_frame_cells(frame, options), f"the {type(source).__name__}", options, binning)
    if _is_a(source, "scipy.sparse", "sparray", "spmatrix"):
        return dataset_of(sparse_cells(source), "the sparse matrix", options, binning)
    return dataset_of(_iterable_cells(source, options), "the list", options, binning)


def file_cells(source: Source, options: ReadOptions, binning: Binning = OWN_BINS) -> Cells:
    """The cells of a file in any format, or of a folder of parts."""
    source = source_of(source, options.encoding, options.sheet)
    format = format_of(source)
    if format in ("parquet", "jsonl"):
        return _frame_cells((read_parquet if format == "parquet" else read_json)(source), options)
    if format == "arff":
        return arff_cells(source, keep_zeros=not options.allows_onehot)
    if format == "xes":
        return xes_cells(source)
    refuse_markup(source, options)
    if format == "xlsx":
        options = replace(options, decimal=None)  # A sheet's numbers are spelled with points.
    plan = plan_text(
        source, (opening_of(part.blocks()) for part in source.parts), options, binning.possible_columns
    )
    parts = [plan.cells(part, part.name) for part in source.parts]
    return Cells.stacked(parts).noting(*source.notes)


def refuse_markup(source: Source, options: ReadOptions) -> None:
    """Refuse XML or HTML, whose tags would be mined as items, unless the user says what parts its cells."""
    if format_of(source) == "markup" and not options.separator:
        raise InputError(
            f"{source.name} is XML or HTML, of which kbr reads only XES logs and PMML rules. "
            "Save its table as CSV, Excel or Parquet."
        )


def _is_a(value: object, module: str, *classes: str) -> bool:
    """Whether `value` is of one of a library's classes, without importing the library."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, name) for name in classes))


def as_frame(source: Any) -> Any:
    """A pandas frame or an Arrow table, for anything that has columns. None for anything else."""
    if _is_a(source, "pandas", "DataFrame") or _is_a(source, "pyarrow", "Table"):
        return source
    if _is_a(source, "pandas", "Series") or _is_a(source, "polars", "Series"):
        return as_frame(source.to_frame())
    if _is_a(source, "polars", "LazyFrame"):
        return as_frame(source.collect())
    if _is_a(source, "pyarrow", "Array", "ChunkedArray"):
        return sys.modules["pyarrow"].table({"item": source})
    if hasattr(source, "__arrow_c_stream__"):
        import pyarrow as pa

        return pa.table(source)
    if isinstance(source, np.ndarray) and (source.dtype.names or (source.ndim == 2 and _is_binary(source))):
        import pandas as pd

        return pd.DataFrame(source)
    return None


def _is_binary(matrix: Any) -> bool:
    return matrix.dtype.kind in "biuf" and np.count_nonzero(matrix) == np.count_nonzero(matrix == 1)


def _iterable_cells(source: object, options: ReadOptions) -> Cells:
    """The cells of baskets, or of a table's rows if those are dicts or the layout says so."""
    if isinstance(source, Mapping):
        raise InputError("A dict may hold columns or baskets. Give DataFrame(data), or list(data.values()).")
    if isinstance(source, bytes) or hasattr(source, "read") or not isinstance(source, Iterable):
        raise InputError(
            f"Data must be a path, a DataFrame or a list of baskets, not of type {type(source).__name__}."
        )
    rows = source if type(source) is list else list(source)
    are_records = bool(rows) and isinstance(rows[0], Mapping) and all(isinstance(r, Mapping) for r in rows)
    if are_records or (options.layout in ("table", "long", "onehot")):
        return _frame_cells(rows if are_records else _of_equal_length(as_lists(rows)), options)
    if options.names_columns:
        raise OptionError("A list of baskets has no columns for --cut, --id-column or the like to name.")
    if options.layout is None:
        ask_if_matrix(rows)
    return list_cells(rows)


def _of_equal_length(rows: list[list[Any]]) -> list[list[Any]]:
    if len(set(map(len, rows))) > 1:
        raise InputError("The lists differ in length, so they are not rows of a table. Say --layout baskets.")
    return rows


def _frame_cells(table: Any, options: ReadOptions) -> Cells:
    """The cells of a frame, or of rows whose columns are the keys of dicts or are numbered from 0."""
    import pandas as pd

    from kbr.io.data.frames import frame_cells

    return frame_cells(pd.DataFrame(table, dtype=object) if isinstance(table, list) else table, options)
