"""`kbr serve`."""

from typing import Annotated

import typer

from kbr.cli import console, ending
from kbr.cli.options import DataFile, Input, switch
from kbr.cli.output import check_destinations
from kbr.options.discovery import FindingOptions
from kbr.options.run import PRUNING, RunOptions

PANEL = "Write knowledge"

_KNOWLEDGE = "The knowledge file to edit; it is created if need be. Of several, the last is edited."


def command(
    source: Input,
    knowledge: Annotated[list[str], typer.Option("--knowledge", "-k", metavar="FILE", help=_KNOWLEDGE)],
    data: DataFile = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=65535, help="The port to listen on; else a free one."),
    ] = None,
    no_browser: Annotated[bool, switch("--no-browser", "Only print the address.")] = False,
    *,
    options: Annotated[RunOptions, (FindingOptions, *PRUNING)],
) -> None:
    """Read findings and rules in a browser, and mark what you know."""
    import webbrowser
    from threading import Thread

    from kbr.run import Run
    from kbr.server.app import Server
    from kbr.server.workbench import Workbench

    *others, path = knowledge
    check_destinations([path], [source, data])
    run = Run(source, options=options, data_source=data)
    server = Server(Workbench(run, path, others), port or 0)
    console.tell(*(line for each in run.readings for line in each.lines()))
    console.tell(f"Your marks go into {path}. Ctrl-C stops. The workbench is at:")
    console.show(server.guard.address)
    if not no_browser:  # in a thread, since some browsers return only when they are closed
        Thread(target=webbrowser.open, args=[server.guard.address_for_one_visit()], daemon=True).start()
    try:
        server.run()
    except KeyboardInterrupt:
        ending.expect_stop()
