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
    notes: tuple[str, ...]  # how the inputs were read
    warnings: Sequence[Diagnostic] = ()  # names that match nothing

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def to_arrow(self, most: int | None = None) -> pa.Table:
        """All results, or the first."""

    @property
    @abstractmethod
    def summary(self) -> str: ...

    def columns(self, most: int) -> dict[str, list[Any]]:
        """The first results, as a terminal shows them."""
        table = self.to_arrow(most)
        columns = {
            name: flattened(name, table[name].combine_chunks()).to_pylist() for name in table.column_names
        }
        name = table.column_names[0]
        return columns | {name: list(map(str, columns[name]))}  # a name, even if it is a number

    def to_frame(self) -> "pd.DataFrame":
        return self.to_arrow().to_pandas()

    def write(self, destination: PathLike | BinaryIO, format: str | None = None) -> None:
        """Write jsonl, csv, tsv, parquet or xlsx. A path says which by its extension."""
        write_records(self.to_arrow(), destination, format)

    def __repr__(self) -> str:
        return printable(
            "\n".join([self.summary, *(table_lines(self.columns(_PRINTED)) if len(self) else ())])
        )
