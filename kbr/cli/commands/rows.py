"""`kbr rows`."""

from typing import Annotated

import typer

from kbr.cli.options import DataFile, KnowledgeFiles, switch
from kbr.cli.output import OutputOptions, emit_records
from kbr.options.applying import RowOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

PANEL = "Use rules on new data"


def command(
    rule: Annotated[
        str | None, typer.Argument(metavar="RULE", help="One rule, in quotes.", show_default=False)
    ] = None,
    *,
    data: DataFile,
    knowledge: KnowledgeFiles = None,
    broken: Annotated[
        bool, switch("--broken", "The rows that hold its left side and not its right.")
    ] = False,
    options: Annotated[RunOptions, (RowOptions, ReadOptions)],
    output: OutputOptions,
) -> None:
    """List the rows that hold a rule or break it. With -k alone, those that break any statement."""
    from kbr.api.rows import RowList

    emit_records(RowList(output.checked_run(data, knowledge, options), rule, broken), "row", output)
