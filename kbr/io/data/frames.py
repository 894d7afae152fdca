"""The cells of pandas, Polars and Arrow tables."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_array
from kbr.core.ragged import Ragged, offsets_of
from kbr.io.data.cells import Cells, format_cell
from kbr.io.data.headers import find_column, ignored_columns
from kbr.io.data.objects import list_cells
from kbr.messages.errors import InputError
from kbr.messages.text import listed
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Ids, Ratios

_NOTHING = ("", "0", "False")


def frame_cells(frame: Any, options: ReadOptions) -> Cells:
    """The cells of a pandas frame or an Arrow table."""
    frame, notes = _without_index(frame, {*options.id_column, *options.item_column})
    if isinstance(frame, pd.DataFrame):
        names, series = list(map(_spell_name, frame.columns)), [column for _, column in frame.items()]
    else:
        names, series = list(map(format_cell, frame.column_names)), frame.columns
    ignored = ignored_columns(names, options)
    for place in ignored:  # which may hold anything
        series[place] = pa.chunked_array([pa.nulls(len(frame), pa.bool_())])
    if any(map(holds_lists, series)):
        column = series[_basket_column(names, series, ignored, options)]
        baskets = column.tolist() if isinstance(column, pd.Series) else column.to_pylist()
        return replace(list_cells(baskets), beside=tuple(names)).noting(*notes)
    if options.allows_onehot and (ones := _ones_of(series, counts=options.layout == "onehot")):
        return Cells.of_ones(names, ones.transposed(len(frame))).noting(*notes)
    return Cells.of_columns(names, map(_coded, names, series), len(frame)).noting(*notes)


def _spell_name(name: object) -> str:
    """Of a name on several levels, as a pivot table has, the levels joined."""
    return " ".join(filter(None, map(format_cell, name if isinstance(name, tuple) else [name])))


def _without_index(frame: Any, wanted: set[str]) -> tuple[Any, list[str]]:
    """A pandas index is not data, also where Parquet keeps it as a column, unless an option names it."""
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


def holds_lists(column: Any) -> bool:
    if not isinstance(column, pd.Series):
        return pa.types.is_nested(column.type)
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.types.is_nested(column.dtype.pyarrow_dtype)
    if column.dtype != object:
        return False
    first = next((value for value in column.array if not pd.api.types.is_scalar(value) or pd.notna(value)), 0)
    return isinstance(first, list | tuple | set | frozenset | np.ndarray)


def _basket_column(names: list[str], series: Sequence[Any], ignored: set[int], options: ReadOptions) -> int:
    """The column of lists that holds the baskets."""
    left = set(range(len(names))) - ignored
    if options.item_column:
        left = {find_column(names, name, "--item-column") for name in options.item_column}
    lists = [place for place, column in enumerate(series) if holds_lists(column)]
    if len(left) > 1 or not left <= set(lists):
        raise InputError(
            f"The column {names[lists[0]]!r} holds lists. Name it with --item-column if those are the "
            "baskets, or drop it with --ignore."
        )
    return left.pop()


def _ones_of(series: Sequence[Any], counts: bool) -> Ragged | None:
    """For each column the rows where it is one, if all are 0/1 or `counts`. Memory follows the ones."""
    ones = []
    for column in series:
        rows, values = _stored(column)
        if values.dtype.kind not in "biuf":
            return None
        held = values if values.dtype.kind == "b" else values > 0 if counts else values == 1
        places = np.flatnonzero(held)
        blanks = np.count_nonzero(np.isnan(values)) if values.dtype.kind == "f" else 0
        if len(places) + blanks != np.count_nonzero(values):
            return None
        ones.append((places if rows is None else rows[places]).astype(np.int32))
    return Ragged(offsets_of(np.array(list(map(len, ones)))), np.concatenate(ones)) if ones else None


def _stored(column: Any) -> tuple[Any, Any]:
    """A column's numbers, with their rows if it is sparse. Nothing of use for a column of another kind."""
    if isinstance(column, pd.Series):
        if isinstance(column.dtype, pd.SparseDtype) and format_cell(column.sparse.fill_value) in _NOTHING:
            with suppress(ValueError):  # pandas 2 wants a fill value of 0
                stored = column.to_frame().sparse.to_coo()
                return stored.row, stored.data
        if column.dtype.kind in "biuf":
            return None, np.asarray(column)
    elif pa.types.is_boolean(column.type) or pa.types.is_integer(column.type):
        return None, pc.fill_null(column, pa.scalar(0).cast(column.type)).to_numpy()
    return None, np.zeros(0, object)


def _coded(name: str, column: Any) -> tuple[Sequence[str], Ids]:
    """The distinct values, a missing one among them, and each row's index into them."""
    try:
        values, codes = _factorized(column) if isinstance(column, pd.Series) else _dictionary_of(column)
    except (TypeError, OverflowError, pa.ArrowException) as error:
        raise InputError(f"The column {name!r} cannot be read as names or numbers: {error}.") from None
    is_float64 = isinstance(values, np.ndarray) and values.dtype == np.float64
    return _spelled_floats(values) if is_float64 else list(map(format_cell, values)), codes


def _spelled_floats(numbers: Ratios) -> list[str]:
    """Arrow is quicker than Python, and spells numbers of ordinary size alike."""
    texts = arrow_array(numbers).cast(pa.string()).to_pylist()
    for place in np.flatnonzero(~((abs(numbers) >= 1e-4) & (abs(numbers) < 1e9))).tolist():
        texts[place] = format_cell(numbers[place].item())
    return texts


def _factorized(column: pd.Series) -> tuple[Any, Ids]:
    if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
        column = column.map(format_cell)  # or True and 1 would be one value
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    if column.dtype == np.float64:
        return distinct.to_numpy(), codes
    is_narrow = column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) < 8
    return distinct.to_numpy(np.float32, na_value=np.nan) if is_narrow else distinct.tolist(), codes


def _dictionary_of(column: pa.ChunkedArray) -> tuple[Any, Ids]:
    if pa.types.is_dictionary(column.type):  # it may list values that no row has
        kind = _plain(column.type.value_type)
        column = pa.chunked_array([c.dictionary.cast(kind).take(c.indices) for c in column.chunks], kind)
    if pa.types.is_null(column.type):
        return [""], np.zeros(len(column), np.int32)
    encoded = column.cast(_plain(column.type)).dictionary_encode("encode").combine_chunks()
    distinct, codes = encoded.dictionary, encoded.indices.to_numpy()
    return distinct.to_numpy(False) if pa.types.is_floating(column.type) else distinct.to_pylist(), codes


def _plain(kind: Any) -> Any:
    """Polars hands over views of strings, which few of Arrow's functions take."""
    return pa.large_string() if pa.types.is_string_view(kind) else kind
