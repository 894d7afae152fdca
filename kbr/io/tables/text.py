"""Columns as text, by Arrow's compute functions: no Python string is made for a row.

Arrow imports pandas to convert any Python value, so constants go through `literal`.
"""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_strings

TEXT = pa.large_string()

_ITEM_LISTS = ("antecedent", "consequent", "items")


def literal(text: str) -> pa.Scalar:
    """A constant for Arrow's compute functions, made without the import of pandas."""
    return arrow_strings([text])[0]


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def by_value(convert: Callable[[pa.Array], pa.Array], column: pa.Array) -> pa.Array:
    """`convert(column)`, with each distinct value converted once."""
    encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    return convert(encoded.dictionary).take(encoded.indices)


def each_text(convert: Callable[[str], str], column: pa.Array) -> pa.Array:
    """Apply a Python function to the text of each value. It is called once for each distinct value."""
    return by_value(lambda texts: arrow_strings(list(map(convert, texts.to_pylist()))), as_text(column))


def only_where(keep: pa.Array, column: pa.Array) -> pa.Array:
    """The column with null wherever `keep` is false."""
    return pc.if_else(keep, column, pa.nulls(len(column), column.type))


def as_text(column: pa.Array) -> pa.Array:
    """Each value as a string; a float in the fewest digits that read back the same. NaN becomes null."""
    if pa.types.is_floating(column.type):
        return by_value(lambda floats: only_where(pc.equal(floats, floats), floats.cast(TEXT)), column)
    try:
        return column.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # structures and bytes among a user's own columns
        return pa.array([None if value is None else str(value) for value in column.to_pylist()], TEXT)


def joined_lists(lists: pa.Array, convert: Callable[[pa.Array], pa.Array], separator: str) -> pa.Array:
    """Each list as one string, of its elements as `convert` spells them."""
    offsets = lists.offsets.cast(pa.int64())
    elements = convert(lists.values[offsets[0].as_py() : offsets[-1].as_py()]).fill_null(literal(""))
    texts = pa.LargeListArray.from_arrays(pc.subtract(offsets, offsets[0]), elements, mask=lists.is_null())
    return pc.binary_join(texts, literal(separator))


def flattened(name: str, column: pa.Array) -> pa.Array:
    """The column `name` with each list joined into text: items by commas, and others by semicolons."""
    if pa.types.is_dictionary(column.type):
        return by_value(lambda values: flattened(name, values), column)
    if is_list(column.type):
        separator = ", " if name in _ITEM_LISTS else "; "
        return joined_lists(column, lambda values: as_text(flattened("items", values)), separator)
    return column if is_number(column.type) or pa.types.is_boolean(column.type) else as_text(column)


def joined(*parts: pa.Array | str, null_handling: str = "emit_null") -> pa.Array:
    """The parts run together row by row; null where one is null."""
    columns = [literal(part) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*columns, null_handling=null_handling)


def lines(*parts: pa.Array | str) -> pa.Buffer:
    """The bytes of a line for each row. A null part is left out."""
    text = joined(*parts, "\n", null_handling="replace")
    return text.buffers()[2][: pc.sum(pc.binary_length(text), min_count=0).as_py()]
