"""Sequential patterns and rules as columns, and in files."""

import os
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array
from kbr.core.ragged import Ragged
from kbr.core.sequences import PatternTable, SequenceRuleTable, split_last_step, steps_of
from kbr.core.vocabulary import Vocabulary
from kbr.io.labels import item_lists
from kbr.io.output import format_of, opened, write_records
from kbr.io.sequences.spmf import write_spmf
from kbr.io.tables.text import literal
from kbr.messages.errors import OptionError
from kbr.runtime.arrays import Counts, Ratios
from kbr.runtime.files import PathLike

_TABLE_FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx")


def sequence_records(table: PatternTable | SequenceRuleTable) -> pa.Table:
    """A row for each pattern or rule, with its measures, its limit on gaps if any, and its verdict if any.

    Steps are lists of items as the language writes them. The sides of a rule are not named as those of
    association rules are, so that no reader takes them for such.
    """
    measures: dict[str, Counts | Ratios]
    if isinstance(table, PatternTable):
        patterns, sides = table, {"pattern": table.edges}
        measures = {"count": table.counts, "support": table.counts / table.data.size}
        measures |= table.inference()._asdict()
    else:
        patterns, measures = table.patterns, table.measures()
        sides = dict(zip(("earlier", "later"), split_last_step(patterns.edges), strict=True))
    columns = {name: _step_lists(patterns.data.vocabulary, edges) for name, edges in sides.items()}
    columns |= {name: arrow_array(column) for name, column in measures.items()}
    steps, time = patterns.limit
    if steps is not None:
        columns["max_gap"] = arrow_array(np.full(len(patterns), min(steps - 1, np.iinfo(np.int64).max)))
    if time is not None:
        columns["within"] = pa.repeat(literal(str(time)), len(patterns))
    if patterns.annotations:
        columns |= patterns.annotations.make(patterns.annotations.rows)
    return pa.table(columns)


def _step_lists(vocabulary: Vocabulary, edges: Ragged) -> pa.Array:
    steps, starts = steps_of(edges)
    return pa.LargeListArray.from_arrays(arrow_array(starts), item_lists(vocabulary, steps))


def sequence_format(destination: PathLike | BinaryIO, format: str | None, *, of_rules: bool = False) -> str:
    """SPMF's sequential rules have sides without order, so that format holds only patterns."""
    noun, formats = ("rules", _TABLE_FORMATS) if of_rules else ("patterns", (*_TABLE_FORMATS, "spmf"))
    chosen = (
        format_of(destination) if format is None and isinstance(destination, str | os.PathLike) else format
    )
    if chosen is None or chosen not in formats:
        raise OptionError(f"Sequential {noun} are written as one of {', '.join(formats)}, not {chosen!r}.")
    return chosen


def write_patterns(
    patterns: PatternTable, destination: PathLike | BinaryIO, format: str | None = None
) -> None:
    format = sequence_format(destination, format)
    if format == "spmf":
        with opened(destination, format) as stream:
            write_spmf(patterns, stream)
    else:
        write_records(sequence_records(patterns), destination, format)
