"""Rules and item sets as Arrow columns and pandas frames."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kbr.core.arrow import arrow_array, arrow_counts, arrow_lists, arrow_ratios, arrow_strings
from kbr.core.items import spell_item
from kbr.core.itemsets import EMPTY
from kbr.core.ragged import Ragged, renumbered
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.measures.interest import MEASURES, USUAL_MEASURES
from kbr.runtime.arrays import Ids, Ratios

if TYPE_CHECKING:
    import pandas as pd

_FEW_ITEMS = 1000  # spelled all at once


def item_lists(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeListArray:
    """Each set as a list of its items, spelled as in the language."""
    places, names = _spelled(vocabulary, sets)
    return arrow_lists(places, arrow_strings(names))


def set_labels(vocabulary: Vocabulary, sets: Ragged) -> pa.LargeStringArray:
    """Each set as `[a].[b], [c]`."""
    places, names = _spelled(vocabulary, sets)
    return _joined(places, _with_commas(names))


def label_chunks(vocabulary: Vocabulary, sets: Ragged) -> pa.ChunkedArray:
    """`set_labels` on all cores, in chunks that stay in the cache."""
    places, names = _spelled(vocabulary, sets)
    pieces = _with_commas(names)
    return pa.chunked_array(places.by_blocks(lambda block: _joined(places.view(block), pieces), "Naming"))


def _spelled(vocabulary: Vocabulary, sets: Ragged) -> tuple[Ragged, list[str]]:
    """The sets as places in a list of spellings."""
    if len(vocabulary) < _FEW_ITEMS:
        return sets, vocabulary.spellings
    used, places = renumbered(sets.values, len(vocabulary))
    names = [spell_item(vocabulary.attributes[item], vocabulary.values[item]) for item in used.tolist()]
    return Ragged(sets.offsets, places), names


def _with_commas(names: list[str]) -> pa.LargeStringArray:
    return arrow_strings([name + ", " for name in names] + names)


def _joined(sets: Ragged, pieces: pa.LargeStringArray) -> pa.LargeStringArray:
    """The pieces of a set, laid end to end, are its label already. Only the ends between them must go."""
    places = sets.values.copy()
    places[sets.offsets[1:][sets.lengths > 0] - 1] += len(pieces) // 2
    _, ends, text = pieces.take(arrow_array(places)).buffers()
    offsets = np.frombuffer(ends, np.int64, len(places) + 1)[sets.offsets]
    return pa.LargeStringArray.from_buffers(sets.size, pa.py_buffer(offsets), text)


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
    return {name: _arrow_column(name, column) for name, column in _columns(rules).items()}


def rule_frame(rules: RuleTable) -> "pd.DataFrame":
    """A row for each rule. The sides are categorical, so each distinct one is spelled once."""
    import pandas as pd

    def side(ids: Ids) -> "pd.Categorical":
        used, codes = renumbered(ids, len(rules.sets))
        return categorical(codes, label_chunks(rules.vocabulary, rules.sets.take(used)))

    columns: dict[str, object] = {"antecedent": side(rules.antecedent), "consequent": side(rules.consequent)}
    columns |= {name: _pandas_column(name, column) for name, column in _columns(rules).items()}
    return pd.DataFrame(columns, copy=False)


def categorical(codes: Ids, labels: pa.ChunkedArray) -> "pd.Categorical":
    """`labels` must be distinct."""
    import pandas as pd

    dtype = pd.CategoricalDtype(pd.Index(labels.to_pandas()))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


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
            return np.rint(column, out=np.empty(len(column), np.int64), casting="unsafe")
        column = _arrow_column(name, column)
    if pa.types.is_dictionary(column.type):
        return column.to_pandas().array
    if pa.types.is_floating(column.type) or (pa.types.is_primitive(column.type) and not column.null_count):
        return column.to_numpy(zero_copy_only=False, writable=True)
    return pd.arrays.ArrowExtensionArray(column)
