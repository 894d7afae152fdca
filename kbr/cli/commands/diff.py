"""`kbr diff`."""

from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.ending import FINDING
from kbr.cli.options import DataFile
from kbr.options.run import PRUNING, RunOptions

PANEL = "Audit"


def command(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A knowledge file.", show_default=False)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its next version.", show_default=False)],
    data: DataFile = None,
    full: Annotated[
        bool, typer.Option("--full", help="Print every statement and proof, however long.")
    ] = False,
    *,
    options: Annotated[RunOptions, PRUNING],
) -> None:
    """Say what each of two knowledge files implies that the other does not."""
    from kbr.api.differences import difference
    from kbr.io.knowledge import read_knowledge

    encoding = options.reading.encoding
    result = difference(
        read_knowledge(old, encoding=encoding), read_knowledge(new, encoding=encoding), data, options
    )
    if result.runs:
        console.tell(*(line for read in result.runs[1].readings for line in read.lines()))
        console.tell_diagnostics(result.runs[1].premises.warnings)
    console.show(result.format(full))
    if not result.equivalent:
        raise typer.Exit(FINDING)
