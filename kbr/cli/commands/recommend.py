"""`kbr recommend`."""

from typing import Annotated

import typer

from kbr.cli.options import DataFile, KnowledgeFiles
from kbr.cli.output import OutputOptions, emit_records
from kbr.options.applying import RecommendOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions

PANEL = "Use rules on new data"


def command(
    rules: Annotated[
        str, typer.Argument(metavar="RULES", help="Saved rules or findings.", show_default=False)
    ],
    data: DataFile,
    knowledge: KnowledgeFiles = None,
    *,
    options: Annotated[RunOptions, (RecommendOptions, ReadOptions, SelectOptions)],
    output: OutputOptions,
) -> None:
    """For each basket, list the items that it lacks, with the rule behind each."""
    from kbr.api.recommendations import Recommendations
    from kbr.api.saved import saved_rules

    run = output.checked_run(data, knowledge, options, reads=[rules])
    emit_records(Recommendations(saved_rules(rules, run), run), "recommendation", output)
