"""`kbr retest`."""

from typing import Annotated

import typer

from kbr.cli.options import DataFile, KnowledgeFiles
from kbr.cli.output import OutputOptions, emit_records
from kbr.messages.errors import OptionError
from kbr.options.applying import RetestOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions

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
    retesting: RetestOptions,
    reading: ReadOptions,
    output: OutputOptions,
    selection: SelectOptions,
) -> None:
    """Measure rules, findings or knowledge in new data, and say what changed."""
    from kbr.api.applying import retest_in
    from kbr.api.arguments import as_knowledge, run_for

    if data is None or not (rules or knowledge):
        raise OptionError("Name the rules and the new data: kbr retest RULES --data NEW.")
    run = run_for(data, knowledge, RunOptions.of(reading, selection))
    tested = as_knowledge(rules) if rules and rules.lower().endswith(".kbr") else rules or run.knowledge
    output.check(rules, data, old, *run.knowledge.files, *(() if isinstance(tested, str) else tested.files))
    result = retest_in(run, tested, old, retesting)
    emit_records(result, "rule", output)
