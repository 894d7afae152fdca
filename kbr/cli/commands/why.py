"""`kbr why`."""

from typing import Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.options import DataFile, KnowledgeFiles, switch
from kbr.messages.errors import OptionError
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

PANEL = "Audit"


def command(
    rule: Annotated[str, typer.Argument(metavar="RULE", help="One rule, in quotes.", show_default=False)],
    knowledge: KnowledgeFiles = None,
    data: DataFile = None,
    rules: Annotated[
        str | None, typer.Option(metavar="FILE", help="The saved rules that were pruned, if not mined.")
    ] = None,
    minimal_sets: Annotated[
        bool, switch("--minimal-sets", "List every minimal set of statements that suffices.")
    ] = False,
    format: Annotated[
        Literal["text", "json", "jsonl", "dot"], typer.Option(help="Words, JSON, or a graph for Graphviz.")
    ] = "text",
    *,
    pruning: PruneOptions,
    mining: MineOptions,
    reading: ReadOptions,
) -> None:
    """Give the verdict on one rule, with its proof."""
    from kbr.api.explaining import explain, run_to_explain
    from kbr.io.knowledge import read_knowledge

    if not knowledge and not pruning.reduce:
        raise OptionError("Name a knowledge file with -k, or set it in kbr.toml.")
    known = read_knowledge(*knowledge or ())
    answer = explain(
        rule, run_to_explain(known, data, rules, RunOptions(reading, mining, pruning)), minimal_sets
    )
    console.tell(*answer.notes, *(f"warning: {text}" for text in answer.warnings if isinstance(text, str)))
    console.tell_diagnostics(found for found in answer.warnings if not isinstance(found, str))
    render = {"text": answer.__str__, "dot": answer.to_dot}.get(format, answer.to_json)
    console.show(render().rstrip("\n"))
