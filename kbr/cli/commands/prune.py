"""`kbr prune`."""

import warnings
from typing import Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.destinations import Documents
from kbr.cli.ending import FINDING
from kbr.cli.options import DataFile, Input, KnowledgeFiles, switch
from kbr.cli.output import RuleOutputOptions, emit_rules
from kbr.messages.errors import KbrWarning, OptionError
from kbr.options.run import PRUNING, RunOptions, SelectOptions

PANEL = "Mine and prune"


def command(
    source: Input,
    knowledge: KnowledgeFiles = None,
    data: DataFile = None,
    show: Annotated[Literal["kept", "pruned", "all"], typer.Option(help="Which rules to list.")] = "kept",
    report: Annotated[str | None, typer.Option(metavar="FILE.html", help="Write the audit report.")] = None,
    audit: Annotated[
        str | None, typer.Option(metavar="FILE.jsonl", help="Write each removal's proof.")
    ] = None,
    watch: Annotated[bool, switch("--watch", "Prune again whenever the knowledge is saved.")] = False,
    *,
    options: Annotated[RunOptions, (*PRUNING, SelectOptions)],
    output: RuleOutputOptions,
) -> None:
    """Remove the rules that your knowledge makes redundant."""
    from kbr.api.pruning import PruneResult, with_verdicts
    from kbr.cli.watching import watch_knowledge
    from kbr.render.summary import change_lines, pruning_lines, reading_lines
    from kbr.run import Run

    if not knowledge and (watch or not options.pruning.reduce):
        raise OptionError("Name a knowledge file with -k, or set it in kbr.toml.")

    def publish(run: Run, previous: Run | None) -> None:
        if not previous:
            console.tell(*reading_lines(run.rules))
        result = PruneResult(run)
        console.tell_diagnostics(run.premises.warnings)
        if not (previous and output.is_table):
            emit_rules(with_verdicts(run.pruning, show), run, output)
        if audit:
            result.write_audit(audit)
            console.tell(f"Wrote {audit}")
        if report:
            with warnings.catch_warnings(action="ignore", category=KbrWarning):
                verification = result.to_html(report)
            console.tell(f"Wrote {report}")
            if not verification.agrees:
                console.tell_error(f"{verification.summary} See the report.")
                raise typer.Exit(FINDING)
        for line in change_lines(previous.pruning, run.pruning) if previous else ():
            console.show(line)
        console.tell(*pruning_lines(run.pruning))

    run = output.checked_run(
        source, None if watch else knowledge, options, data, beside=Documents(report, audit)
    )
    if watch:
        watch_knowledge(run, knowledge or [], [output.output, report, audit], publish)
    else:
        publish(run, None)
