"""`kbr serve`."""

import os
import re
from contextlib import suppress
from pathlib import PurePath
from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.destinations import check_destinations
from kbr.cli.options import DataFile, Input, switch
from kbr.messages.questions import AmbiguityError
from kbr.options.discovery import FindingOptions
from kbr.options.run import PRUNING, RunOptions

PANEL = "Write knowledge"

_SECONDS_BETWEEN_SIGNALS = 0.2  # On Windows, Ctrl-C cannot break a wait that has no timeout.
_KNOWLEDGE = (
    "The knowledge file to edit, which the first mark creates. Of several, the last is edited. "
    "Default: one in this folder that is named after the data."
)


def command(
    source: Input,
    knowledge: Annotated[
        list[str] | None, typer.Option("--knowledge", "-k", metavar="FILE", help=_KNOWLEDGE)
    ] = None,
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
    from kbr.temporal.advice import command_lines

    *others, path = knowledge or [_knowledge_file_for(source)]
    check_destinations([path], [source, data])
    workbench = Workbench(Run(source, options=options, data_source=data), path, others)
    server = WorkbenchServer(workbench, port or 0)
    with suppress(AmbiguityError):  # The page asks how to read the data.
        console.tell(
            *(line for reading in workbench.runs.current("rules").readings for line in reading.lines())
        )
    if commands := workbench.commands_for_cases:
        console.tell(
            "The workbench knows nothing of the order of a log's events. For that, run:",
            *command_lines(commands),
        )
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


def _knowledge_file_for(source: str) -> str:
    """`sales.kbr` for `data/sales.csv.gz`. Rules in `rules.kbr` get `rules-known.kbr`."""
    name = PurePath(source).name
    stem = re.sub(r"[*?\[\]]", "", name.split(".")[0]).strip("-_ ") or "known"
    return f"{stem}-known.kbr" if name.lower().endswith(".kbr") else f"{stem}.kbr"
