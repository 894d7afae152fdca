"""`kbr lsp`."""

from typing import Annotated

import typer

PANEL = "Write knowledge"


def command(
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,  # some editors always pass it
) -> None:
    """Run the language server, for an editor, on stdin and stdout."""
    from kbr.lsp.server import server

    server.start_io()
