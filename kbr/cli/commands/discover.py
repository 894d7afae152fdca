"""`kbr discover`."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.destinations import Documents
from kbr.cli.options import DataInput, KnowledgeFiles, switch
from kbr.cli.output import RuleOutputOptions
from kbr.messages.errors import OptionError
from kbr.options.base import option
from kbr.options.run import DISCOVERING, RunOptions, SelectOptions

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
    options: Annotated[RunOptions, (*DISCOVERING, SelectOptions)],
    output: FindingOutputOptions,
) -> None:
    """List the few findings that are news, given what you know."""
    from kbr.api.discovering import DiscoverResult
    from kbr.cli.watching import watch_knowledge
    from kbr.log_run import run_to_discover
    from kbr.render.findings import change_lines, summary_lines

    if watch and not knowledge:
        raise OptionError("--watch follows a knowledge file. Name one with -k, or set it in kbr.toml.")

    def publish(run: "Run", previous: "Run | None") -> None:
        run, previous = run_to_discover(run), previous and run_to_discover(previous)
        if not previous:
            console.tell(*run.discovery.data.reading.lines())
        console.tell_diagnostics(run.premises.warnings)
        if not (previous and output.is_table):
            _emit(run, show, output)
        changes = change_lines(previous.discovery, run.discovery) if previous else ()
        for line in changes:
            (console.show if output.is_table else console.tell)(line)
        if report:
            DiscoverResult(run).to_html(report)
            console.tell(f"Wrote {report}")
        console.tell(*summary_lines(run.discovery))

    run = output.checked_run(source, None if watch else knowledge, options, beside=Documents(report))
    if watch:
        watch_knowledge(run, knowledge or [], [output.output, report], publish)
    else:
        publish(run, None)


def _emit(run: "Run", show: "Show", output: FindingOutputOptions) -> None:
    import numpy as np

    from kbr.core.ranking import by_measure
    from kbr.io.output import write_rules
    from kbr.render.findings import finding_lines

    table = run.discovery.table(show)
    places = np.flatnonzero(run.select(table))
    if output.sort:
        places = places[by_measure(table.take(places), output.sort)]

    def show_first(most: int) -> None:
        records = run.discovery.listed(show)
        first = [records[place] for place in places[:most]]
        for line in finding_lines(first, all_variants=show == "all", as_stories=bool(run.discovery.outcomes)):
            console.show(line)

    noun = "finding" if show == "findings" else "rule"
    output.emit(len(places), noun, show_first, partial(write_rules, table.take(places)))
