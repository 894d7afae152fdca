"""`kbr rows`."""

from typing import Annotated

import typer

from kbr.cli.ending import FINDING
from kbr.cli.options import DataFile, KnowledgeFiles, switch
from kbr.cli.output import OutputOptions, emit_records
from kbr.options.applying import CheckOptions, RowOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.options.sequences import GapOptions, SavedLandmarkOptions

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
    reference: Annotated[
        str | None, typer.Option(metavar="DATA", help="Trusted rows, from which a * law takes its values.")
    ] = None,
    options: Annotated[RunOptions, (CheckOptions, RowOptions, GapOptions, SavedLandmarkOptions, ReadOptions)],
    output: OutputOptions,
) -> None:
    """List the rows that hold a rule or break it. With -k alone, those that break any statement."""
    from kbr.api.cases import LogCheck
    from kbr.api.rows import DataCheck, rows_in

    run = output.checked_run(data, knowledge, options, reads=[reference])
    result = rows_in(run, rule, broken, reference)
    emit_records(result, "row", output)
    if isinstance(result, DataCheck | LogCheck) and not result.passed:
        raise typer.Exit(FINDING)
