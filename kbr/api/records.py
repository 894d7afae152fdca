"""What the results that are plain tables have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from kbr.api.results import Printed
from kbr.io.output import write_records
from kbr.io.tables.text import flattened
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import printable
from kbr.render.tables import table_lines
from kbr.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

_PRINTED = 30


class RecordTable(Printed, ABC):
    """A result with a record for each row, such as a retest, which prints, converts and saves as a table."""

    notes: tuple[str, ...]  # how the inputs were read
    warnings: Sequence[Diagnostic] = ()  # names that match nothing

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def to_arrow(self, most: int | None = None) -> pa.Table:
        """The records as an Arrow table: all of them, or at most the first `most`."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The lines that sum the result up."""

    def columns(self, most: int) -> dict[str, list[Any]]:
        """The columns of the first `most` records, with lists joined into text for a terminal."""
        table = self.to_arrow(most)
        columns = {
            name: flattened(name, table[name].combine_chunks()).to_pylist() for name in table.column_names
        }
        first = table.column_names[0]  # It names the record, so it is not formatted as a figure.
        columns[first] = list(map(str, columns[first]))
        return columns

    def to_frame(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Write jsonl, csv, tsv, parquet or xlsx. A path says which by its extension."""
        write_records(self.to_arrow(), destination, format)

    def __repr__(self) -> str:
        lines = [self.summary]
        if len(self):
            lines += table_lines(self.columns(_PRINTED))
        return printable("\n".join(lines))
