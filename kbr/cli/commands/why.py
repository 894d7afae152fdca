"""`kbr why`."""

from typing import Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.options import DataFile, KnowledgeFiles, switch
from kbr.messages.errors import OptionError
from kbr.options.discovery import FindingOptions
from kbr.options.run import PRUNING, RunOptions
from kbr.options.sequences import GapOptions, LandmarkOptions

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
    discover: Annotated[
        bool, switch("--discover", "Say why `discover` shows the rule, or does not.")
    ] = False,
    format: Annotated[
        Literal["text", "json", "jsonl", "dot"], typer.Option(help="Words, JSON, or a graph for Graphviz.")
    ] = "text",
    *,
    options: Annotated[RunOptions, (*PRUNING, FindingOptions, GapOptions, LandmarkOptions)],
) -> None:
    """Give the verdict on one rule, with its proof."""
    from kbr.api.explaining import Explanation, answer_why, run_to_explain
    from kbr.io.knowledge import read_knowledge

    if not (knowledge or options.pruning.reduce or discover):
        raise OptionError("Name a knowledge file with -k, or set it in kbr.toml.")
    run = run_to_explain(
        read_knowledge(*knowledge or (), encoding=options.reading.encoding), data, rules, options
    )
    answer = answer_why(rule, run, discover, minimal_sets)
    if format == "dot" and not isinstance(answer, Explanation):
        raise OptionError("--format dot draws only the proofs of association rules. Use text or json.")
    console.tell(*answer.notes)
    for warning in answer.warnings:
        if isinstance(warning, str):
            console.tell(f"warning: {warning}")
        else:
            console.tell_diagnostics([warning])
    if format == "text":
        console.show(str(answer).rstrip("\n"))
    elif format == "dot" and isinstance(answer, Explanation):
        console.show(answer.to_dot().rstrip("\n"))
    else:
        console.show(answer.to_json())
