"""What `kbr columns` shows: each column's role, the reason for it, and a few figures."""

from dataclasses import dataclass

import numpy as np

from kbr.core.columns import NumberColumn
from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.dates import format_date
from kbr.core.encoding import VALUE_ROLES, Role
from kbr.core.texts import are_among
from kbr.io.data.answers import FILLERS
from kbr.io.data.cells import Column, format_cell
from kbr.io.data.records import CellRecords

_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class ColumnSummary:
    """One column, as kbr read it. The figures count the lines of the input, and are None on a cluster.

    Attributes:
        name: The name by which options and statements know the column.
        role: Its role, which `columns={name: role}` changes.
        reason: Why it has that role.
        items: How many items it gives.
        distinct: How many different cells it has that are not blank.
        blanks: How many of its cells are blank.
        examples: The range of a column of numbers or dates, or else its commonest values.
    """

    name: str
    role: Role
    reason: str
    items: int
    distinct: int | None = None
    blanks: int | None = None
    examples: tuple[str, ...] = ()


def summarize_columns(data: Dataset) -> list[ColumnSummary]:
    """The columns in the order of the input. Baskets that are lines or lists have none."""
    encoding = data.reading.encoding
    if encoding is None:
        return []
    summaries = []
    columns = zip(encoding.columns, encoding.roles, data.reading.reasons, strict=True)
    for place, (name, role, reason) in enumerate(columns):
        if role == "item":
            items = len(data.vocabulary.values_of("")) if encoding.has_baskets else 1
        else:
            items = len(data.vocabulary.values_of(name)) if role in VALUE_ROLES else 0
        if isinstance(data, LocalDataset) and isinstance(data.records, CellRecords):
            figures = _figures(data, data.records, place)
            summaries.append(ColumnSummary(name, role, reason, items, *figures))
        else:
            summaries.append(ColumnSummary(name, role, reason, items))
    return summaries


def _figures(data: LocalDataset, records: CellRecords, place: int) -> tuple[int, int, tuple[str, ...]]:
    """The distinct values, the blanks and the examples of one column."""
    column, encoding = Column.merged([records.cells.columns[place]]), records.encoding
    fillers_are_blank = encoding.roles[place] in ("number", "date", "id", "unit")
    is_blank = are_among(column.values, records.options.absent.union(FILLERS if fillers_are_blank else ()))
    counts = np.where(is_blank, 0, column.counts)
    # A one-hot frame has no cells for its zeros, and a short row has none for its last columns.
    blanks = (
        column.counts[is_blank].sum() if encoding.layout == "onehot" else records.cells.size - counts.sum()
    )
    typed = data.typed_column(encoding.columns[place])
    if isinstance(typed, NumberColumn) and not np.isnan(typed.values).all():
        spell = format_date if typed.role == "date" else format_cell
        examples = [f"{spell(float(np.nanmin(typed.values)))}..{spell(float(np.nanmax(typed.values)))}"]
    else:
        commonest = np.argsort(-counts, kind="stable")[:_MOST_EXAMPLES].tolist()
        examples = [column.values[index] for index in commonest if counts[index]]
    return int(np.count_nonzero(counts)), int(blanks), tuple(examples)
