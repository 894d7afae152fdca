"""`kbr serve`."""

import os
from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.destinations import check_destinations
from kbr.cli.options import DataFile, Input, switch
from kbr.options.discovery import FindingOptions
from kbr.options.run import PRUNING, RunOptions

PANEL = "Write knowledge"

_SECONDS_BETWEEN_SIGNALS = 0.2  # On Windows, Ctrl-C cannot break a wait that has no timeout.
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
    from kbr.server.app import WorkbenchServer
    from kbr.server.workbench import Workbench

    *others, path = knowledge
    check_destinations([path], [source, data])
    run = Run(source, options=options, data_source=data)
    workbench = Workbench(run, path, others)
    server = WorkbenchServer(workbench, port or 0)
    console.tell(*(line for each in run.readings for line in each.lines()))
    console.tell(f"Your marks go into {path}. Ctrl-C stops. The workbench is at:")
    try:
        server.start()
        console.show(server.guard.address)
        if not no_browser:  # Some browsers return only when they are closed, hence the thread.
            Thread(target=webbrowser.open, args=[server.guard.address_for_one_visit()], daemon=True).start()
        while server.thread.is_alive():
            server.thread.join(_SECONDS_BETWEEN_SIGNALS)
    except KeyboardInterrupt:
        workbench.file.close()
        os._exit(0)  # An ordinary exit would wait for the threads that are still mining.
