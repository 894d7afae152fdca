"""The arguments and options that several commands declare alike."""

from typing import Annotated, Any

import typer

Input = Annotated[
    str,
    typer.Argument(metavar="INPUT", help="Data to mine, or saved rules; - for stdin.", show_default=False),
]
DataInput = Annotated[str, typer.Argument(metavar="DATA", help="The data; - for stdin.", show_default=False)]
KnowledgeFiles = Annotated[
    list[str] | None, typer.Option("--knowledge", "-k", metavar="FILE", help="A knowledge file. Repeatable.")
]
DataFile = Annotated[str | None, typer.Option("--data", metavar="DATA", help="The data to measure in.")]
GroupsEncoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The encoding of a groups file that is not in UTF-8.")
]


def switch(flag: str, help: str) -> Any:
    """An option that takes no value."""
    return typer.Option(flag, help=help, metavar="")
