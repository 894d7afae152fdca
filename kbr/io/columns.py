"""Rules as Arrow columns and pandas frames."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_array, arrow_counts, arrow_ratios, arrow_strings
from kbr.core.itemsets import EMPTY
from kbr.core.rules import RuleTable
from kbr.io.labels import label_columns
from kbr.measures.interest import MEASURES, USUAL_MEASURES
from kbr.runtime.arrays import Counts, Ratios
from kbr.runtime.threads import batches

if TYPE_CHECKING:
    import pandas as pd

_COUNTS_AT_ONCE = 1 << 14


def rule_texts(rules: RuleTable) -> pa.LargeStringArray:
    """Each rule as it is written in a knowledge file, such as `[a], [b] -> not [c]`."""
    left, right = _side_labels(rules)
    kinds = rules.is_negated + 2 * (rules.antecedent == EMPTY)  # The index of each rule's arrow.
    arrows = arrow_strings([" -> ", " -> not ", "-> ", "-> not "]).take(arrow_array(kinds))
    return pc.binary_join_element_wise(left, right, arrows).combine_chunks()


def measure_columns(rules: RuleTable) -> dict[str, pa.Array]:
    """The rules' columns but for antecedent and consequent: measures, imported columns and annotations."""
    return {name: _arrow_column(name, column) for name, column in _columns(rules).items()}


def rule_frame(rules: RuleTable) -> "pd.DataFrame":
    """A pandas frame with a row for each rule."""
    import pandas as pd

    left, right = (labels.to_pandas() for labels in _side_labels(rules))
    columns: dict[str, object] = {"antecedent": left, "consequent": right}
    columns |= {name: _pandas_column(name, column) for name, column in _columns(rules).items()}
    return pd.DataFrame(columns, copy=False)


def _side_labels(rules: RuleTable) -> list[pa.ChunkedArray]:
    """The antecedents and the consequents, as the language spells them."""
    return label_columns(rules.vocabulary, rules.sets.members, rules.antecedent, rules.consequent)


def _columns(rules: RuleTable) -> dict[str, Ratios | pa.Array]:
    """The rules' columns by name, but for antecedent and consequent.

    The usual measures come first, then the columns of the file that the rules were read from, and then
    annotations such as verdicts. Measures are NumPy arrays of floats, and the rest are Arrow arrays.
    """
    imported = rules.imported.columns.column_names if rules.imported else []
    imported_measures = [name for name in imported if name in MEASURES]
    measures = rules.measures(list(dict.fromkeys([*USUAL_MEASURES, *imported_measures])))
    columns: dict[str, Ratios | pa.Array] = {name: measures[name] for name in USUAL_MEASURES}
    if rules.negated is not None:
        columns["negated"] = arrow_array(rules.negated)
    if rules.imported:
        rows = arrow_array(rules.imported.rows, missing=rules.imported.rows < 0)
        for name in imported:
            if name in measures:
                columns[name] = measures[name]
            else:
                columns[name] = rules.imported.columns[name].take(rows).combine_chunks()
    if rules.annotations:
        columns |= rules.annotations.make(rules.annotations.rows)
    return columns


def _arrow_column(name: str, column: Ratios | pa.Array) -> pa.Array:
    """Convert a column to Arrow. An unknown measure becomes null, and counts become integers."""
    if isinstance(column, pa.Array):
        return column
    return arrow_counts(column) if name == "count" else arrow_ratios(column)


def _pandas_column(name: str, column: Ratios | pa.Array) -> object:
    """Convert a column for pandas: to a NumPy array if that can hold it, and without a copy if possible."""
    import pandas as pd

    if isinstance(column, np.ndarray):
        if name != "count":
            return column
        has_unknown_count = np.isnan(column.min(initial=0))
        if not has_unknown_count:
            return _rounded_in_place(column)
        column = arrow_counts(column)
    if pa.types.is_dictionary(column.type):
        return column.to_pandas().array
    if pa.types.is_floating(column.type) or (pa.types.is_primitive(column.type) and not column.null_count):
        return column.to_numpy(zero_copy_only=False, writable=True)
    return pd.arrays.ArrowExtensionArray(column)


def _rounded_in_place(floats: Ratios) -> Counts:
    """Round floats to integers that overwrite them, which saves memory in a frame of millions of rules."""
    counts = floats.view(np.int64)
    for part in batches(len(floats), _COUNTS_AT_ONCE):
        counts[part] = np.rint(floats[part])
    return counts
