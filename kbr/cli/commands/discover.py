"""`kbr discover`."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.options import DataInput, KnowledgeFiles, switch
from kbr.cli.output import RuleOutputOptions
from kbr.messages.errors import OptionError
from kbr.options.base import option
from kbr.options.discovery import DiscoverOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions, SelectOptions

if TYPE_CHECKING:
    from kbr.discovery.records import Show
    from kbr.run import Run

PANEL = "Mine and prune"


@dataclass(frozen=True, kw_only=True)
class FindingOutputOptions(RuleOutputOptions):
    top: int | None = option(None, "Rules in the list; 0 for all. Default: 50.", "N", least=0)
    USUAL_TOP = 50


def command(
    source: DataInput,
    knowledge: KnowledgeFiles = None,
    show: Annotated[
        Literal["findings", "explained", "all"], typer.Option(help="Which rules to list.")
    ] = "findings",
    report: Annotated[str | None, typer.Option(metavar="FILE.html", help="Write a report.")] = None,
    watch: Annotated[bool, switch("--watch", "Discover again whenever the knowledge is saved.")] = False,
    *,
    discovering: DiscoverOptions,
    reading: ReadOptions,
    output: FindingOutputOptions,
    selection: SelectOptions,
) -> None:
    """List the few findings that are news, given what you know."""
    from kbr.api.arguments import run_for
    from kbr.api.discovering import DiscoverResult
    from kbr.cli.watching import watch_knowledge
    from kbr.render.findings import change_lines, combined_line, summary_lines

    if watch and not knowledge:
        raise OptionError("--watch follows a knowledge file. Name one with -k, or set it in kbr.toml.")

    def publish(run: "Run", previous: "Run | None") -> None:
        if not previous:
            console.tell(*run.discovery.data.reading.lines())
        console.tell_diagnostics(run.premises.warnings)
        if not (previous and output.is_table):
            _emit(run, show, output)
        for line in change_lines(previous.discovery, run.discovery) if previous else ():
            (console.show if output.is_table else console.tell)(line)
        for rule in run.discovery.combined:
            (console.show if output.is_table else console.tell)(combined_line(rule))
        if report:
            DiscoverResult(run).to_html(report)
            console.tell(f"Wrote {report}")
        console.tell(*summary_lines(run.discovery))

    run = run_for(source, None if watch else knowledge, RunOptions.of(reading, discovering, selection))
    output.check(source, *run.knowledge.files, beside=[report])
    if watch:
        watch_knowledge(run, knowledge or [], [output.output, report], publish)
    else:
        publish(run, None)


def _emit(run: "Run", show: "Show", output: FindingOutputOptions) -> None:
    import numpy as np

    from kbr.core.ranking import by_measure
    from kbr.io.output import write_rules
    from kbr.knowledge.templates import select
    from kbr.render.findings import finding_lines

    selection, table = run.options.selection, run.discovery.table(show)
    places = np.flatnonzero(select(table, selection.only, selection.exclude, run.knowledge))
    if output.sort:
        places = places[by_measure(table.take(places), output.sort)]

    def show_first(most: int) -> None:
        records = run.discovery.listed(show)
        for line in finding_lines([records[place] for place in places[:most]], all_variants=show == "all"):
            console.show(line)

    noun = "finding" if show == "findings" else "rule"
    output.emit(len(places), noun, show_first, partial(write_rules, table.take(places)))
