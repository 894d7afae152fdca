"""`kbr score`."""

from typing import Annotated

import typer

from kbr.cli.options import DataFile, KnowledgeFiles
from kbr.cli.output import OutputOptions, emit_records
from kbr.options.applying import RowOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions
from kbr.options.sequences import SavedLandmarkOptions

PANEL = "Use rules on new data"


def command(
    findings: Annotated[
        str,
        typer.Argument(metavar="FINDINGS", help="Findings about an outcome, as Parquet.", show_default=False),
    ],
    data: DataFile,
    knowledge: KnowledgeFiles = None,
    *,
    options: Annotated[RunOptions, (RowOptions, SavedLandmarkOptions, ReadOptions)],
    output: OutputOptions,
) -> None:
    """Give each row its expected rate or mean, and list the findings that it holds."""
    from kbr.api.saved import saved_rules
    from kbr.api.scoring import Scores

    run = output.checked_run(data, knowledge, options, reads=[findings])
    emit_records(Scores(saved_rules(findings, run), run), "row", output)
