"""`kbr prune`."""

import warnings
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.destinations import Documents
from kbr.cli.ending import FINDING
from kbr.cli.options import DataFile, Input, KnowledgeFiles, switch
from kbr.cli.output import RuleOutputOptions, emit_rules
from kbr.messages.errors import KbrWarning, OptionError
from kbr.options.run import PRUNING, RunOptions, SelectOptions

if TYPE_CHECKING:
    from kbr.api.pruning import PruneResult
    from kbr.run import Run

PANEL = "Mine and prune"

Show = Literal["kept", "pruned", "all"]


def command(
    source: Input,
    knowledge: KnowledgeFiles = None,
    data: DataFile = None,
    show: Annotated[Show, typer.Option(help="Which rules to list.")] = "kept",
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
    from kbr.cli.commands.sequences import publish_pruning
    from kbr.cli.watching import watch_knowledge
    from kbr.log_run import LogRun

    if not knowledge and (watch or not options.pruning.reduce):
        raise OptionError("Name a knowledge file with -k, or set it in kbr.toml.")
    documents = Documents(report, audit)
    run = output.checked_run(source, None if watch else knowledge, options, data, beside=documents)
    if (on_log := LogRun.of(run)).saved is not None:
        if watch or options.pruning.given().keys() - {"trust"}:
            raise OptionError(
                "Sequential rules are pruned once, by the knowledge alone. Only --trust applies."
            )
        publish_pruning(on_log, show, output, documents)
        return
    publish = partial(_publish, show=show, output=output, documents=documents)
    if watch:
        watch_knowledge(run, knowledge or [], [output.output, *documents], publish)
    else:
        publish(run, None)


def _publish(
    run: "Run", previous: "Run | None", *, show: Show, output: RuleOutputOptions, documents: Documents
) -> None:
    """Print and save the results of a run. After an edit under `--watch`, print what changed instead."""
    from kbr.api.pruning import PruneResult, with_verdicts
    from kbr.render.summary import change_lines, pruning_lines, reading_lines

    if previous is None:
        console.tell(*reading_lines(run.rules))
    result = PruneResult(run)
    console.tell_diagnostics(run.premises.warnings)
    if previous is None or not output.is_table:
        emit_rules(with_verdicts(run.pruning, show), run, output)
    if documents.audit:
        result.write_audit(documents.audit)
        console.tell(f"Wrote {documents.audit}")
    if documents.report:
        _write_report(result, documents.report)
    if previous is not None:
        for line in change_lines(previous.pruning, run.pruning):
            console.show(line)
    console.tell(*pruning_lines(run.pruning))


def _write_report(result: "PruneResult", path: str) -> None:
    """Write the report, and end the command with status 1 if clingo disputes a verdict in it."""
    with warnings.catch_warnings(action="ignore", category=KbrWarning):
        verification = result.to_html(path)
    console.tell(f"Wrote {path}")
    if not verification.agrees:
        console.tell_error(f"{verification.summary} See the report.")
        raise typer.Exit(FINDING)
