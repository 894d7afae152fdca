"""Rules and item sets as Arrow columns and pandas frames."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.model.arrays import Ids, Ratios
from kbr.model.arrow import arrow_array, arrow_lists, arrow_strings
from kbr.model.itemsets import EMPTY
from kbr.model.measures import MEASURES, USUAL_MEASURES
from kbr.model.ragged import Ragged
from kbr.model.rules import RuleTable
from kbr.model.vocabulary import Vocabulary

if TYPE_CHECKING:
    import pandas as pd


def item_lists(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeListArray:
    """Each set as a list of its items, spelled as in the language."""
    return arrow_lists(sets, arrow_strings(vocabulary.spellings))


def set_labels(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeStringArray:
    """Each set as `[a].[b], [c]`."""
    return pc.binary_join(item_lists(vocabulary, sets), arrow_strings([", "])[0])


def rule_texts(rules: RuleTable) -> pa.LargeStringArray:
    """Each rule as a line of the language."""
    left, right = (
        set_labels(rules.vocabulary, rules.sets.take(ids)) for ids in (rules.antecedent, rules.consequent)
    )
    kinds = rules.is_negated + 2 * (rules.antecedent == EMPTY)
    arrows = arrow_strings([" -> ", " -> not ", "-> ", "-> not "]).take(arrow_array(kinds))
    return pc.binary_join_element_wise(left, right, arrows)


def measure_columns(rules: RuleTable) -> dict[str, pa.Array]:
    """Every column but the two sides: measures, what was imported, and what kbr found out."""
    columns = {name: _measure_column(name, rules.measure(name)) for name in USUAL_MEASURES}
    if rules.negated is not None:
        columns["negated"] = arrow_array(rules.negated)
    if rules.imported:
        rows = arrow_array(rules.imported.rows, missing=rules.imported.rows < 0)
        for name in rules.imported.columns.column_names:
            if name not in MEASURES:
                columns[name] = rules.imported.columns[name].take(rows).combine_chunks()
            elif name not in columns:
                columns[name] = _measure_column(name, rules.measure(name))
    if rules.annotations:
        columns |= rules.annotations.make(rules.annotations.rows)
    return columns


def _measure_column(name: str, values: Ratios) -> pa.Array:
    unknown = np.isnan(values)
    if name == "count":
        return arrow_array(np.rint(np.where(unknown, 0, values)).astype(np.int64), missing=unknown)
    return arrow_array(values, missing=unknown)


def rule_frame(rules: RuleTable) -> "pd.DataFrame":
    """A row for each rule. The sides are categorical, so each distinct one is spelled once."""
    import pandas as pd

    sides = {"antecedent": _side(rules, rules.antecedent), "consequent": _side(rules, rules.consequent)}
    rest = {name: _pandas_column(column) for name, column in measure_columns(rules).items()}
    return pd.DataFrame(sides | rest, copy=False)


def _side(rules: RuleTable, ids: Ids) -> "pd.Categorical":
    import pandas as pd

    used = rules.sets.used_by(ids)
    labels = pd.Index(pd.array(set_labels(rules.vocabulary, rules.sets.take(used)), dtype="str"))
    return pd.Categorical.from_codes((np.cumsum(used, dtype=np.int32) - 1)[ids], labels, validate=False)


def _pandas_column(column: pa.Array) -> object:
    import pandas as pd

    if pa.types.is_dictionary(column.type):
        return column.to_pandas().array
    if pa.types.is_floating(column.type) or (pa.types.is_primitive(column.type) and not column.null_count):
        return column.to_numpy(zero_copy_only=False, writable=True)
    return pd.arrays.ArrowExtensionArray(column)
