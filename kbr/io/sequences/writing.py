"""Sequential patterns as columns, and in files."""

import os
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array
from kbr.core.sequences import PatternTable, steps_of
from kbr.io.columns import item_lists
from kbr.io.output import format_of, opened, write_records
from kbr.io.writers.batches import Batches
from kbr.io.writers.spmf import numbering
from kbr.io.writers.text import as_text, joined_lists, lines
from kbr.messages.errors import OptionError
from kbr.runtime.files import PathLike

FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx", "spmf")


def pattern_records(patterns: PatternTable) -> pa.Table:
    """A row for each pattern, which is a list of steps, each a list of items as the language spells them."""
    steps, starts = steps_of(patterns.edges)
    lists = pa.LargeListArray.from_arrays(arrow_array(starts), item_lists(patterns.data.vocabulary, steps))
    measures = {"count": patterns.counts, "support": patterns.counts / patterns.data.size}
    measures |= patterns.inference()._asdict()
    return pa.table({"pattern": lists} | {name: arrow_array(column) for name, column in measures.items()})


def pattern_format(destination: PathLike | BinaryIO, format: str | None) -> str:
    chosen = (
        format_of(destination) if format is None and isinstance(destination, str | os.PathLike) else format
    )
    if chosen not in FORMATS:
        raise OptionError(f"Sequential patterns are written as one of {', '.join(FORMATS)}, not {chosen!r}.")
    return chosen


def write_patterns(
    patterns: PatternTable, destination: PathLike | BinaryIO, format: str | None = None
) -> None:
    format = pattern_format(destination, format)
    if format == "spmf":
        with opened(destination, format) as stream:
            _write_spmf(patterns, stream)
    else:
        write_records(pattern_records(patterns), destination, format)


def _write_spmf(patterns: PatternTable, stream: BinaryIO) -> None:
    """`1 2 -1 3 -1 #SUP: 4`, under a header that names the numbers unless the items are numbers."""
    header, spelled = numbering(patterns.data.vocabulary, np.unique(patterns.edges.values >> 1).tolist())
    stream.write(header.encode())

    def columns(rows: slice) -> dict[str, pa.Array]:
        steps, starts = steps_of(patterns.edges.take(rows))
        numbered = pa.LargeListArray.from_arrays(arrow_array(steps.offsets), arrow_array(steps.values))
        texts = joined_lists(numbered, spelled.take, " ")
        text = joined_lists(pa.LargeListArray.from_arrays(arrow_array(starts), texts), as_text, " -1 ")
        return {"pattern": text, "count": as_text(arrow_array(patterns.counts[rows]))}

    batches = Batches(len(patterns), columns)
    stream.writelines(batches.map(lambda batch: lines(batch["pattern"], " -1 #SUP: ", batch["count"])))
