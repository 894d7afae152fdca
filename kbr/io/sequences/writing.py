"""Sequential patterns and rules as columns, and in files."""

import os
from typing import BinaryIO

import pyarrow as pa

from kbr.core.arrow import arrow_array
from kbr.core.ragged import Ragged
from kbr.core.sequences import PatternTable, SequenceRuleTable, split_last_step, steps_of
from kbr.core.vocabulary import Vocabulary
from kbr.io.labels import item_lists
from kbr.io.output import format_of, opened, write_records
from kbr.io.sequences.spmf import write_spmf
from kbr.messages.errors import OptionError
from kbr.runtime.files import PathLike

_TABLE_FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx")


def pattern_records(patterns: PatternTable) -> pa.Table:
    """A row for each pattern, which is a list of steps, each a list of items as the language spells them."""
    lists = _step_lists(patterns.data.vocabulary, patterns.edges)
    measures = {"count": patterns.counts, "support": patterns.counts / patterns.data.size}
    measures |= patterns.inference()._asdict()
    return pa.table({"pattern": lists} | {name: arrow_array(column) for name, column in measures.items()})


def rule_records(rules: SequenceRuleTable) -> pa.Table:
    """The sides are not named as those of association rules, so that no reader takes them for such."""
    patterns = rules.patterns
    earlier, later = (_step_lists(patterns.data.vocabulary, side) for side in split_last_step(patterns.edges))
    measures = {name: arrow_array(column) for name, column in rules.measures().items()}
    return pa.table({"earlier": earlier, "later": later} | measures)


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
        write_records(pattern_records(patterns), destination, format)
