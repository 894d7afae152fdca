"""`kbr rows`."""

from typing import Annotated

import typer

from kbr.cli.options import DataFile, KnowledgeFiles, switch
from kbr.cli.output import OutputOptions, emit_records
from kbr.messages.errors import OptionError
from kbr.options.applying import RowOptions
from kbr.options.mining import MineOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

PANEL = "Use rules on new data"


def command(
    rule: Annotated[
        str | None, typer.Argument(metavar="RULE", help="One rule, in quotes.", show_default=False)
    ] = None,
    data: DataFile = None,
    knowledge: KnowledgeFiles = None,
    broken: Annotated[
        bool, switch("--broken", "The rows that hold its left side and not its right.")
    ] = False,
    *,
    measuring: RowOptions,
    reading: ReadOptions,
    output: OutputOptions,
) -> None:
    """List the rows that hold a rule or break it. With -k alone, those that break any statement."""
    from kbr.api.applying import Rows
    from kbr.api.arguments import run_for

    if data is None:
        raise OptionError("Name the data with --data, or set it in kbr.toml.")
    run = run_for(data, knowledge, RunOptions(reading, MineOptions(scheduler=measuring.scheduler)))
    output.check(data, *run.knowledge.files)
    result = Rows(run, rule, broken)
    emit_records(result, "row", output)
