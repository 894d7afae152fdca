"""`kbr compare`."""

from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.options import DataFile, Input, KnowledgeFiles, keywords
from kbr.cli.output import OutputOptions, check_destinations, write_table
from kbr.messages.errors import OptionError
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions

PANEL = "Mine and prune"


def command(
    source: Input,
    knowledge: KnowledgeFiles = None,
    data: DataFile = None,
    chart: Annotated[str | None, typer.Option(metavar="FILE.svg", help="Write the chart.")] = None,
    *,
    pruning: PruneOptions,
    mining: MineOptions,
    reading: ReadOptions,
    output: OutputOptions,
) -> None:
    """Show how much each reduction removes, without your knowledge and with it."""
    from kbr.api.arguments import as_knowledge
    from kbr.api.comparing import Comparison
    from kbr.api.inputs import load_rules
    from kbr.pruning.comparison import compare_methods
    from kbr.pruning.reductions.chain import check_names
    from kbr.render.summary import headline, reading_lines, safeguard_lines

    if chart and not chart.lower().endswith(".svg"):
        raise OptionError(f"The chart is SVG, so end its name in .svg, not as in {chart}.")
    if output.top is not None:
        raise OptionError("The comparison always shows every method. Leave out --top.")
    check_names(pruning.reduce)
    known = as_knowledge(knowledge or None)
    output.check()
    check_destinations([output.output, chart], [source, data, *known.files])
    rules = load_rules(source, data=data, **keywords(mining, reading))
    console.tell(*reading_lines(rules))

    found = compare_methods(rules, known, pruning)
    comparison = Comparison(found)
    console.tell_diagnostics(found.pruning.premises.warnings)
    if output.is_table:
        console.show(str(comparison))
    else:
        write_table(comparison.to_arrow(), "trial", output)
    if chart:
        comparison.to_svg(chart)
        console.tell(f"Wrote {chart}")
    console.tell(headline(found.pruning), *safeguard_lines(found.pruning))
    console.tell(*(f"Not compared: {reason}" for reason in dict.fromkeys(found.skipped.values())))
