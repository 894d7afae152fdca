"""Rules as the DataFrame that mlxtend's `association_rules` returns."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kbr.core.ragged import renumbered
from kbr.core.rules import Imported, RuleTable
from kbr.io.columns import measure_columns
from kbr.io.rules.figures import measure_name
from kbr.io.rules.python_sets import item_of_object
from kbr.measures.interest import MEASURES
from kbr.messages.errors import OutputError
from kbr.runtime.arrays import Ids

if TYPE_CHECKING:
    import pandas as pd

SIDES = ("antecedents", "consequents")
METRICS = (
    "antecedent support",
    "consequent support",
    "support",
    "confidence",
    "lift",
    "representativity",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
)


def to_mlxtend(rules: RuleTable) -> "pd.DataFrame":
    """The rows of the user's own frame if the rules came from one, and otherwise a new frame."""
    if rules.is_negated.any():
        raise OutputError("mlxtend's frame has no way to say X -> not Y. Use to_frame() for negative rules.")
    imported = rules.imported
    if imported and imported.frame is not None and set(SIDES) <= set(imported.frame.columns):
        return _own_rows(rules, imported)
    frame = _new_frame(rules, [item.label for item in rules.vocabulary])
    extras = set(imported.columns.column_names if imported else ()) - set(MEASURES)
    columns = measure_columns(rules) if extras else {}
    return frame.assign(**{name: column.to_pandas() for name, column in columns.items() if name in extras})


def _own_rows(rules: RuleTable, imported: Imported) -> "pd.DataFrame":
    """The rows of the user's own frame that `rules` came from, in the order of `rules`.

    A rule that `--rewrite` added gets a new row, made of the frame's own objects, under an unused label.
    """
    import pandas as pd

    frame, added = imported.frame, imported.rows < 0
    rows = frame.take(imported.rows[~added])
    if not added.any():
        return rows
    names: list[Any] = [item.label for item in rules.vocabulary]
    own_sets = [cell for side in SIDES for cell in frame[side] if not isinstance(cell, str)]
    for name in set().union(*own_sets):
        if (item := rules.vocabulary.find(item_of_object(name))) is not None:
            names[item] = name
    new = _new_frame(rules.take(added), names).filter(list(frame.columns))
    if pd.api.types.is_integer_dtype(frame.index):
        new.index += frame.index.max() + 1
    else:
        new.index = [f"core {number}" for number in range(1, len(new) + 1)]
    # The new rows stand last, and go back to where their rules are.
    places = np.argsort(np.argsort(added, kind="stable"))
    return pd.concat([rows, new]).take(places)


def _new_frame(rules: RuleTable, names: list[Any]) -> "pd.DataFrame":
    """A frame with mlxtend's columns, in which `names[id]` stands for each item."""
    import pandas as pd

    sides = (_frozensets(rules, sets, names) for sets in (rules.antecedent, rules.consequent))
    metrics = {metric: rules.measure(measure_name(metric) or metric) for metric in METRICS}
    return pd.DataFrame(dict(zip(SIDES, sides, strict=True)) | metrics, copy=False)


def _frozensets(rules: RuleTable, sets: Ids, names: list[Any]) -> NDArray[np.object_]:
    """The item sets with the ids `sets`, as frozensets of `names`. Equal sets share one object."""
    used, places = renumbered(sets, len(rules.sets))
    distinct = (frozenset(map(names.__getitem__, row)) for row in rules.sets.take(used).rows())
    return np.fromiter(distinct, object)[places]
