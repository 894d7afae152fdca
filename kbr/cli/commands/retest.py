"""`kbr retest`."""

from typing import Annotated

import typer

from kbr.cli.options import DataFile, KnowledgeFiles
from kbr.cli.output import OutputOptions, emit_records
from kbr.messages.errors import OptionError
from kbr.options.applying import RetestOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions
from kbr.options.sequences import GapOptions, SavedLandmarkOptions

PANEL = "Use rules on new data"


def command(
    rules: Annotated[
        str | None,
        typer.Argument(metavar="RULES", help="Saved rules, findings or knowledge.", show_default=False),
    ] = None,
    data: DataFile = None,
    knowledge: KnowledgeFiles = None,
    old: Annotated[
        str | None, typer.Option(metavar="DATA", help="The earlier data, to compare with.")
    ] = None,
    *,
    options: Annotated[
        RunOptions, (RetestOptions, GapOptions, SavedLandmarkOptions, ReadOptions, SelectOptions)
    ],
    output: OutputOptions,
) -> None:
    """Measure rules, findings or knowledge in new data, and say what changed."""
    from kbr.api.arguments import as_knowledge
    from kbr.api.retesting import retest_in
    from kbr.knowledge.statements import Knowledge

    if data is None or not (rules or knowledge):
        raise OptionError("Name the rules and the new data: kbr retest RULES --data NEW.")
    tested = (
        as_knowledge(rules, options.reading.encoding) if rules and rules.lower().endswith(".kbr") else rules
    )
    reads = [rules, old, *(tested.files if isinstance(tested, Knowledge) else ())]
    run = output.checked_run(data, knowledge, options, reads=reads)
    emit_records(retest_in(run, run.knowledge if tested is None else tested, old), "rule", output)
