"""An Arrow table from its columns, or from the parts that it was saved in."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from kbr.io.source import Source
from kbr.messages.errors import InputError
from kbr.messages.text import listed

JOINING_ADVICE = (
    " kbr joins no tables. If one of them names the items of the other, read that other alone, add the line "
    'groups "NAMES.csv" to your knowledge, and give --level the column of names.'
)


def with_folder_columns(table: pa.Table, part: Source) -> pa.Table:
    """Add the columns that the folders above a part name, as in `year=2024/part-0.parquet`."""
    for name, value in part.folder_columns:
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(table)))
    return table


def require_same_columns(one: str, columns: Sequence[str], other: str, others: Sequence[str]) -> None:
    """Refuse two parts, called `one` and `other`, whose columns differ."""
    if columns != others:
        are_joinable = 0 < len(set(columns) & set(others)) < min(len(columns), len(others))
        raise InputError(
            f"{one} holds {listed(columns, 12)}, but {other} holds {listed(others, 12)}. "
            "Give every part the same columns in the same order." + (JOINING_ADVICE if are_joinable else "")
        )


def arrow_column(values: Any) -> pa.Array:
    """A list or a pandas column as an Arrow array. Values of mixed types become text."""
    try:
        return pa.table([values], names=["cells"])["cells"].combine_chunks()
    except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
        texts = (None if value is None else str(value).encode(errors="replace") for value in values)
        return pa.array(texts, pa.string())


def concatenated(tables: list[pa.Table], source: Source) -> pa.Table:
    try:
        return pa.concat_tables(tables, promote_options="permissive") if tables[1:] else tables[0]
    except pa.ArrowException as error:
        raise InputError(f"The parts of {source.name} do not fit together: {error}.") from None
