"""`kbr closure`."""

from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.ending import FINDING
from kbr.cli.options import GroupsEncoding, KnowledgeFiles

PANEL = "Audit"


def command(
    items: Annotated[str, typer.Argument(metavar="ITEMS", help="Items with commas between them.")],
    knowledge: KnowledgeFiles,
    prove: Annotated[
        str | None, typer.Option(metavar="ITEM", help="Add each engine's proof of this item, by the axioms.")
    ] = None,
    encoding: GroupsEncoding = None,
) -> None:
    """Show all that follows from some items, as each engine derives it."""
    from kbr.api.verifying import closure

    result = closure(items, knowledge or (), encoding=encoding or "utf-8")
    console.tell(*result.notes)
    console.show(str(result))
    if not result.agrees:
        raise typer.Exit(FINDING)
    for engine in result.derivations if prove else ():
        console.show(f"\nBy {engine}:\n{result.proof(str(prove), engine)}")
