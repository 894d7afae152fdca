"""`kbr compare`."""

from functools import partial
from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.destinations import Documents
from kbr.cli.options import DataFile, Input, KnowledgeFiles
from kbr.cli.output import OutputOptions
from kbr.messages.errors import OptionError
from kbr.options.run import PRUNING, RunOptions

PANEL = "Mine and prune"


def command(
    source: Input,
    knowledge: KnowledgeFiles = None,
    data: DataFile = None,
    chart: Annotated[str | None, typer.Option(metavar="FILE.svg", help="Write the chart.")] = None,
    *,
    options: Annotated[RunOptions, PRUNING],
    output: OutputOptions,
) -> None:
    """Show how much each reduction removes, without your knowledge and with it."""
    from kbr.api.pruning import Comparison
    from kbr.io.output import write_records
    from kbr.render.summary import headline, reading_lines, safeguard_lines

    if chart and not chart.lower().endswith(".svg"):
        raise OptionError(f"The chart is SVG, so end its name in .svg, not as in {chart}.")
    if output.top is not None:
        raise OptionError("The comparison always shows every method. Leave out --top.")
    run = output.checked_run(source, knowledge, options, data, beside=Documents(chart=chart))
    console.tell(*reading_lines(run.rules))
    comparison = Comparison(run)
    console.tell_diagnostics(run.premises.warnings)
    if output.is_table:
        console.show(str(comparison))
    else:
        trials = comparison.to_arrow()
        output.save(len(trials), "trial", partial(write_records, trials))
    if chart:
        comparison.to_svg(chart)
        console.tell(f"Wrote {chart}")
    console.tell(headline(comparison.pruning), *safeguard_lines(comparison.pruning))
    console.tell(*(f"Not compared: {reason}" for reason in dict.fromkeys(comparison.skipped.values())))
