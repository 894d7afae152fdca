"""The columns of some data, with the role that kbr gives each."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from kbr.api.arguments import KnowledgeLike, run_for
from kbr.api.keywords import takes_options
from kbr.api.records import RecordTable
from kbr.core.dataset import Dataset
from kbr.core.items import fold
from kbr.io.data.summaries import ColumnSummary, summarize_columns
from kbr.loading import as_data
from kbr.messages.questions import AmbiguityError
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

_LONGEST_EXAMPLE = 20  # In characters, on a terminal.
_SCHEMA = pa.schema(
    {
        "name": pa.string(),
        "role": pa.string(),
        "items": pa.int64(),
        "distinct": pa.int64(),
        "blanks": pa.int64(),
        "examples": pa.list_(pa.string()),
        "reason": pa.string(),
    }
)


class ColumnList(RecordTable):
    """The columns of an input in their order. They iterate as `ColumnSummary` objects, and index by name."""

    def __init__(self, data: Dataset) -> None:
        self._summaries, self._reading = summarize_columns(data), data.reading
        self.notes = tuple(data.reading.lines())

    def __len__(self) -> int:
        return len(self._summaries)

    def __iter__(self) -> Iterator[ColumnSummary]:
        return iter(self._summaries)

    def __getitem__(self, name: str) -> ColumnSummary:
        return {fold(column.name): column for column in self}[fold(name)]

    def to_arrow(self, most: int | None = None) -> pa.Table:
        return pa.Table.from_pylist(list(map(asdict, self._summaries[:most])), _SCHEMA)

    def columns(self, most: int) -> dict[str, list[Any]]:
        """The table for a terminal, in which long values are cut short."""
        shown = self._summaries[:most]
        columns = {name: [getattr(column, name) for column in shown] for name in _SCHEMA.names}
        return columns | {"examples": [_as_shown(column) for column in shown]}

    @property
    def summary(self) -> str:
        if not self._summaries:
            return "Each row is a basket, so there are no columns."
        questions = [f"Before findings: {AmbiguityError(*each)}" for each in self._reading.open_questions]
        return "\n".join([*questions, "To change a role, say --column NAME=ROLE."])


def _as_shown(column: ColumnSummary) -> str:
    if column.role in ("number", "date"):
        return ", ".join(column.examples)
    examples = (" ".join(text.split()) for text in column.examples)
    return ", ".join(
        text if len(text) <= _LONGEST_EXAMPLE else text[: _LONGEST_EXAMPLE - 1] + "…" for text in examples
    )


@takes_options(ReadOptions)
def columns(data: object, knowledge: KnowledgeLike | None = None, **options: Any) -> ColumnList:
    """List each column with its role, the reason for that, and a few figures, as `kbr columns` does.

    Args:
        data: The path of a file, or a table in memory.
        knowledge: Statements, since a column that they name is never left out.

    Example:
        >>> people = [{"zip": 8000 + n % 3, "joined": f"2024-05-{n + 10}"} for n in range(12)]
        >>> [(column.name, column.role) for column in kbr.columns(people, columns={"zip": "number"})]
        [('zip', 'number'), ('joined', 'date')]
    """
    return ColumnList(as_data(run_for(data, knowledge, RunOptions.parse(options, ReadOptions)).input))
