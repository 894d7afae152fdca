"""`kbr sequences`."""

import sys
from typing import TYPE_CHECKING

from kbr.cli import console
from kbr.cli.options import DataInput
from kbr.cli.output import OutputOptions, tell_rest, tell_written
from kbr.messages.text import counted
from kbr.options.sequences import SequenceOptions, SequenceReadOptions

if TYPE_CHECKING:
    from kbr.api.sequences import SequencePatterns

PANEL = "Mine and prune"


def command(
    source: DataInput, *, mining: SequenceOptions, reading: SequenceReadOptions, output: OutputOptions
) -> None:
    """Mine closed sequential patterns from an event log, SPMF's format or FASTA."""
    from kbr.api.sequences import SequencePatterns
    from kbr.io.sequences.readers import read_sequences
    from kbr.io.sequences.writing import pattern_format
    from kbr.mining.sequential.pepp import find_patterns

    output.check(source)
    destination = output.output or sys.stdout.buffer
    format = None if output.is_table else pattern_format(destination, output.format)
    patterns = SequencePatterns(find_patterns(read_sequences(source, reading), mining))
    console.tell(str(patterns.table.data.reading), *patterns.notes)
    if format:
        patterns.write(destination, format)
        tell_written(len(patterns), "pattern", output)
    else:
        _show(patterns, output.rows_shown(len(patterns)))
    least = counted(mining.least_rows(patterns.table.data.size), "sequence")
    console.tell(f"{counted(len(patterns), mining.kind + ' pattern')} in at least {least}")


def _show(patterns: "SequencePatterns", rows: int) -> None:
    best = list(patterns.best(rows))
    console.show_table(
        {
            "count": [pattern.count for pattern in best],
            "support": [pattern.support for pattern in best],
            "positive": [pattern.positive_score for pattern in best],
            "negative": [pattern.negative_score for pattern in best],
            "inference": [pattern.inference_support for pattern in best],
            "pattern": list(map(str, best)),
        }
    )
    tell_rest(len(patterns) - rows, "pattern")
