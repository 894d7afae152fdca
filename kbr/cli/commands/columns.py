"""`kbr columns`."""

from typing import Annotated

from kbr.cli.options import DataInput, KnowledgeFiles
from kbr.cli.output import OutputOptions, emit_records
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

PANEL = "Mine and prune"


def command(
    source: DataInput,
    knowledge: KnowledgeFiles = None,
    *,
    options: Annotated[RunOptions, (ReadOptions,)],
    output: OutputOptions,
) -> None:
    """Show the role of each column of the data, and the reason for it."""
    from kbr.api.columns import ColumnList
    from kbr.loading import as_data

    run = output.checked_run(source, knowledge, options)
    emit_records(ColumnList(as_data(run.input)), "column", output)
