"""The cells of pandas, Polars and Arrow tables. A "series" here is a column of either pandas or Arrow."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_array, arrow_strings
from kbr.core.coding import coded
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.texts import MOST_PYTHON_STRINGS, ArrowTexts, texts_of
from kbr.io.data.cells import Cells, format_cell
from kbr.io.data.headers import find_column, ignored_columns
from kbr.io.data.lists import printed_list
from kbr.io.data.objects import as_lists, list_cells, spell_item
from kbr.io.data.timestamps import TimestampTexts, python_value
from kbr.messages.errors import InputError
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Ids, Ratios

_SPELLINGS_OF_ZERO = ("", "0", "False")


def frame_cells(frame: Any, options: ReadOptions) -> Cells:
    """The cells of a pandas frame or an Arrow table."""
    frame, notes = _without_index(frame, options)
    if isinstance(frame, pd.DataFrame):
        names, series = list(map(_spell_name, frame.columns)), [column for _, column in frame.items()]
    else:
        names = list(map(format_cell, frame.column_names))
        series = [_arrow_series(frame, place) for place in range(frame.num_columns)]
    ignored = ignored_columns(names, options)
    for place in ignored:  # Such a column may hold anything, so it is not even looked at.
        series[place] = pa.chunked_array([pa.nulls(len(frame), pa.bool_())])
    lists = [place for place, column in enumerate(series) if holds_lists(column)]
    if lists and (baskets := _basket_column(names, lists, ignored, options)) is not None:
        return replace(list_cells(_as_objects(series[baskets])), beside=tuple(names)).noting(*notes)
    if options.allows_onehot and (ones := _ones_of(series, may_count=options.layout == "onehot")):
        return Cells.of_ones(names, ones.transposed(len(frame))).noting(*notes)
    cells = Cells.of_columns(names, map(_coded, names, series), len(frame))
    columns = [c._replace(declared="list") if place in lists else c for place, c in enumerate(cells.columns)]
    return replace(cells, columns=columns).noting(*notes)


def _spell_name(name: object) -> str:
    """A column's name as text. The levels of a name in a pivot table are joined."""
    return " ".join(filter(None, map(format_cell, name if isinstance(name, tuple) else [name])))


def _without_index(frame: Any, options: ReadOptions) -> tuple[Any, list[str]]:
    """The frame, and a note on its pandas index, which is no data unless an option names it.

    That also holds where Parquet keeps the index as a column.
    """
    wanted = {*options.roles_by_column, *(name for _, name, _ in options.roles_by_shorthand), options.unit}
    if isinstance(frame, pd.DataFrame):
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        if named := [name for name in levels if name in wanted]:
            frame = frame.reset_index(named)
    else:
        saved = (frame.schema.pandas_metadata or {}).get("index_columns", [])
        levels = [name for name in saved if name in frame.column_names]
        frame = frame.drop_columns([name for name in levels if name not in wanted])
    left = [str(name) for name in levels if name not in wanted and not str(name).startswith("__index_level_")]
    return frame, [f"Left out the index {listed(left)}. reset_index() makes it a column."] if left else []


def _arrow_series(table: pa.Table, place: int) -> Any:
    """One column of an Arrow table.

    A period or an interval of pandas is only numbers until pandas reads it.
    """
    field = table.schema.field(place)
    stored_name = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    if getattr(field.type, "extension_name", stored_name).startswith("pandas."):
        return table.select([place]).to_pandas(ignore_metadata=False).iloc[:, 0]
    return table.column(place)


def holds_lists(series: Any) -> bool:
    """Whether the cells of a column are collections, judging by its type or else by its first value."""
    if not isinstance(series, pd.Series):
        return pa.types.is_nested(series.type)
    if isinstance(series.dtype, pd.ArrowDtype):
        return pa.types.is_nested(series.dtype.pyarrow_dtype)
    if series.dtype != object:
        return False
    filled = (value for value in series.array if not pd.api.types.is_scalar(value) or pd.notna(value))
    return isinstance(next(filled, None), list | tuple | set | frozenset | np.ndarray)


def _as_objects(series: Any) -> list[Any]:
    return series.tolist() if isinstance(series, pd.Series) else series.to_pylist()


def _basket_column(names: list[str], lists: list[int], ignored: set[int], options: ReadOptions) -> int | None:
    """The column of `lists` that is the whole input, since no other is left or it alone is named."""
    in_use = set(range(len(names))) - ignored
    if options.item_column and len(options.roles_by_shorthand) == 1 and not options.columns:
        in_use = {find_column(names, options.item_column[0], "--item-column")}
    is_alone = len(in_use) == 1 and in_use <= set(lists)
    return in_use.pop() if is_alone and options.layout != "table" else None


def _ones_of(all_series: Sequence[Any], may_count: bool) -> Ragged | None:
    """For each column the rows in which it is 1, or None unless all are 0/1. Memory follows the ones.

    With `may_count`, any number above 0 is taken for 1.
    """
    ones = []
    for series in all_series:
        rows, values = _stored_numbers(series)
        if values is None:
            return None
        places = np.flatnonzero(values > 0 if may_count else values == 1)
        blanks = np.count_nonzero(np.isnan(values)) if values.dtype.kind == "f" else 0
        if len(places) + blanks != np.count_nonzero(values):
            return None
        ones.append((places if rows is None else rows[places]).astype(np.int32))
    return Ragged(offsets_of(np.array(list(map(len, ones)))), np.concatenate(ones)) if ones else None


def _stored_numbers(series: Any) -> tuple[Any, Any]:
    """The rows of a column's stored numbers if it is sparse, and those numbers. None where there are none."""
    rows = values = None
    if not isinstance(series, pd.Series):
        if pa.types.is_boolean(series.type) or pa.types.is_integer(series.type):
            values = pc.fill_null(series, pa.scalar(0).cast(series.type)).to_numpy()
        return rows, values
    is_sparse = isinstance(series.dtype, pd.SparseDtype)
    if is_sparse and format_cell(series.sparse.fill_value) in _SPELLINGS_OF_ZERO:
        with suppress(ValueError):  # pandas 2 wants a fill value of 0.
            stored = series.to_frame().sparse.to_coo()
            rows, values = stored.row, stored.data
    if values is None and series.dtype.kind in "biuf":
        values = np.asarray(series)
    return (rows, values) if values is not None and values.dtype.kind in "biuf" else (None, None)


def _coded(name: str, series: Any) -> tuple[Sequence[str], Ids]:
    """A column's distinct values as text, with an empty one for a blank, and each row's index into them."""
    try:
        if holds_lists(series):
            lists = as_lists(_as_objects(series))
            return coded(printed_list(map(spell_item, values)) if values else "" for values in lists)
        values, codes = _factorized(series) if isinstance(series, pd.Series) else _dictionary_of(series)
    except (TypeError, OverflowError, pa.ArrowException, InputError) as error:
        raise InputError(
            f"The column {name!r} cannot be read as names or numbers, and --ignore would drop it: {error}"
        ) from None
    if isinstance(values, ArrowTexts):
        return values, codes
    is_float64 = isinstance(values, np.ndarray) and values.dtype == np.float64
    return _spelled_floats(values) if is_float64 else list(map(format_cell, values)), codes


def _spelled_floats(numbers: Ratios) -> Sequence[str]:
    """`format_cell` of each number. Arrow is quicker than Python, and spells those of ordinary size alike."""
    is_unusual = ~((abs(numbers) >= 1e-4) & (abs(numbers) < 1e9))
    unusual = arrow_strings(list(map(format_cell, numbers[is_unusual].tolist())))
    return texts_of(
        pc.replace_with_mask(arrow_array(numbers).cast(unusual.type), arrow_array(is_unusual), unusual)
    )


def _factorized(series: pd.Series) -> tuple[Any, Ids]:
    """The distinct values of a pandas column, and each row's index into them."""
    is_text = isinstance(series.dtype, pd.StringDtype) and series.dtype.storage == "pyarrow"
    if len(series) > MOST_PYTHON_STRINGS and (is_text or series.dtype.kind in "iuM"):
        with suppress(pa.ArrowException, TypeError):  # Arrow takes no sparse column.
            return _dictionary_of(pa.table({"cells": pa.array(series)})["cells"])
    if series.dtype == object and pd.api.types.infer_dtype(series).startswith("mixed"):
        series = series.map(format_cell)  # Otherwise True and 1 would be one value.
    codes, distinct = pd.factorize(series, use_na_sentinel=False)
    if series.dtype == np.float64:
        return distinct.to_numpy(), codes
    if series.dtype.kind == "f" and getattr(series.dtype, "itemsize", 8) < 8:
        # As a Python float, 0.1 would grow digits.
        return distinct.to_numpy(np.float32, na_value=np.nan), codes
    return distinct.tolist(), codes


def _dictionary_of(column: pa.ChunkedArray) -> tuple[Any, Ids]:
    """The distinct values of an Arrow column, and each row's index into them."""
    if pa.types.is_dictionary(column.type):  # It may list values that no row has.
        kind = _encodable(column.type.value_type)
        column = pa.chunked_array([c.dictionary.cast(kind).take(c.indices) for c in column.chunks], kind)
    if pa.types.is_null(column.type):
        return [""], np.zeros(len(column), np.int32)
    encoded = column.cast(_encodable(column.type)).dictionary_encode("encode").combine_chunks()
    distinct, codes = encoded.dictionary, encoded.indices.to_numpy()
    if pa.types.is_floating(column.type):
        return distinct.to_numpy(False), codes
    if len(distinct) > MOST_PYTHON_STRINGS:
        if pa.types.is_timestamp(column.type):
            return TimestampTexts(distinct), codes
        if pa.types.is_integer(column.type) or _encodable(column.type) in (pa.string(), pa.large_string()):
            return ArrowTexts(pc.utf8_trim_whitespace(distinct.cast(pa.large_string()).fill_null(""))), codes
    if isinstance(column.type, pa.BaseExtensionType):
        distinct = column.type.wrap_array(distinct)
    try:
        return distinct.to_pylist(), codes
    except OverflowError:
        return [python_value(value) for value in distinct], codes


def _encodable(kind: Any) -> Any:
    """The type in which Arrow can number the values: the storage of a UUID, or strings for Polars' views."""
    if isinstance(kind, pa.BaseExtensionType):
        return kind.storage_type
    return pa.large_string() if pa.types.is_string_view(kind) else kind
