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
from kbr.runtime.arrays import Ratios
from kbr.runtime.threads import batches

if TYPE_CHECKING:
    import pandas as pd

_COUNTS_AT_ONCE = 1 << 14


def rule_texts(rules: RuleTable) -> pa.LargeStringArray:
    """Each rule as a line of the language."""
    left, right = _side_labels(rules)
    kinds = rules.is_negated + 2 * (rules.antecedent == EMPTY)
    arrows = arrow_strings([" -> ", " -> not ", "-> ", "-> not "]).take(arrow_array(kinds))
    return pc.binary_join_element_wise(left, right, arrows).combine_chunks()


def measure_columns(rules: RuleTable) -> dict[str, pa.Array]:
    """Every column but the two sides: measures, what was imported, and what kbr found out."""
    return {name: _arrow_column(name, column) for name, column in _columns(rules).items()}


def rule_frame(rules: RuleTable) -> "pd.DataFrame":
    """A row for each rule."""
    import pandas as pd

    left, right = (labels.to_pandas() for labels in _side_labels(rules))
    columns: dict[str, object] = {"antecedent": left, "consequent": right}
    columns |= {name: _pandas_column(name, column) for name, column in _columns(rules).items()}
    return pd.DataFrame(columns, copy=False)


def _side_labels(rules: RuleTable) -> list[pa.ChunkedArray]:
    return label_columns(rules.vocabulary, rules.sets.members, rules.antecedent, rules.consequent)


def _columns(rules: RuleTable) -> dict[str, Ratios | pa.Array]:
    """Measures come as NumPy arrays."""
    imported = rules.imported.columns.column_names if rules.imported else []
    measures = rules.measures(
        list(dict.fromkeys([*USUAL_MEASURES, *filter(MEASURES.__contains__, imported)]))
    )
    columns: dict[str, Ratios | pa.Array] = {name: measures[name] for name in USUAL_MEASURES}
    if rules.negated is not None:
        columns["negated"] = arrow_array(rules.negated)
    if rules.imported:
        rows, table = (
            arrow_array(rules.imported.rows, missing=rules.imported.rows < 0),
            rules.imported.columns,
        )
        for name in imported:
            columns[name] = measures[name] if name in measures else table[name].take(rows).combine_chunks()
    return columns | rules.annotations.make(rules.annotations.rows) if rules.annotations else columns


def _arrow_column(name: str, column: Ratios | pa.Array) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return arrow_counts(column) if name == "count" else arrow_ratios(column)


def _pandas_column(name: str, column: Ratios | pa.Array) -> object:
    import pandas as pd

    if isinstance(column, np.ndarray):
        if name != "count":
            return column
        if not np.isnan(column.min(initial=0)):
            for part in batches(len(column), _COUNTS_AT_ONCE):  # in place
                column.view(np.int64)[part] = np.rint(column[part])
            return column.view(np.int64)
        column = _arrow_column(name, column)
    if pa.types.is_dictionary(column.type):
        return column.to_pandas().array
    if pa.types.is_floating(column.type) or (pa.types.is_primitive(column.type) and not column.null_count):
        return column.to_numpy(zero_copy_only=False, writable=True)
    return pd.arrays.ArrowExtensionArray(column)
