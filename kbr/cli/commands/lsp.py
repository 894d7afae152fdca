"""`kbr lsp`."""

import os
from typing import Annotated

import typer

PANEL = "Write knowledge"


def command(
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,  # some editors always pass it
) -> None:
    """Run the language server, for an editor, on stdin and stdout."""
    from kbr.lsp.server import server

    server.start_io()
    # The protocol has closed stdout, and nobody waits for data that are still being mined.
    os._exit(0 if server.was_shut_down else 1)
