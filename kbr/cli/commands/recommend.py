"""`kbr recommend`."""

from typing import Annotated

import typer

from kbr.cli.options import DataFile, KnowledgeFiles
from kbr.cli.output import OutputOptions, emit_records
from kbr.messages.errors import OptionError
from kbr.options.applying import RecommendOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions

PANEL = "Use rules on new data"


def command(
    rules: Annotated[
        str, typer.Argument(metavar="RULES", help="Saved rules or findings.", show_default=False)
    ],
    data: DataFile = None,
    knowledge: KnowledgeFiles = None,
    *,
    recommending: RecommendOptions,
    reading: ReadOptions,
    output: OutputOptions,
    selection: SelectOptions,
) -> None:
    """For each basket, list the items that it lacks, with the rule behind each."""
    from kbr.api.applying import saved_rules
    from kbr.api.arguments import run_for
    from kbr.api.recommending import Recommendations

    if data is None:
        raise OptionError("Name the baskets with --data, or set them in kbr.toml.")
    run = run_for(data, knowledge, RunOptions.of(reading, selection))
    output.check(rules, data, *run.knowledge.files)
    result = Recommendations(saved_rules(rules, run), run, recommending.n)
    emit_records(result, "recommendation", output)
