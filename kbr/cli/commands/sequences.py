"""`kbr sequences`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.destinations import Documents
from kbr.cli.options import DataInput, KnowledgeFiles
from kbr.cli.output import OutputOptions
from kbr.messages.errors import OptionError
from kbr.messages.text import counted
from kbr.options.run import SEQUENCING, RunOptions
from kbr.options.sequences import SequenceOptions, SequenceRuleOptions

if TYPE_CHECKING:
    from kbr.api.sequence_results import SequencePatterns, SequenceRules
    from kbr.log_run import LogRun

PANEL = "Mine and prune"

Show = Literal["kept", "pruned", "all"]


def command(
    source: DataInput,
    knowledge: KnowledgeFiles = None,
    show: Annotated[Show, typer.Option(help="With -k, which results to list.")] = "kept",
    report: Annotated[
        str | None,
        typer.Option(metavar="FILE.html", help="With -k, write a report with a graph of the laws."),
    ] = None,
    audit: Annotated[
        str | None, typer.Option(metavar="FILE.jsonl", help="With -k, write each removal's proof.")
    ] = None,
    *,
    options: Annotated[RunOptions, SEQUENCING],
    output: OutputOptions,
) -> None:
    """Mine sequential patterns or rules from a log. With -k, only those that its laws do not explain."""
    from kbr.api.sequence_results import results_of
    from kbr.io.sequences.writing import sequence_format
    from kbr.log_run import LogRun

    documents = Documents(report, audit)
    if not knowledge and (any(documents) or show != "kept"):
        raise OptionError("--show, --report and --audit are about pruning. Name a knowledge file with -k.")
    run = LogRun.of(output.checked_run(source, knowledge, options, beside=documents))
    if not output.is_table:
        sequence_format(
            output.output or sys.stdout.buffer, output.format, of_rules=run.asks_for_sequence_rules
        )
    if knowledge:
        publish_pruning(run, show, output, documents)
        return
    found = results_of(run.sequences)
    console.tell(str(run.log.reading), *found.notes)
    _emit(found, output)
    console.tell(_total(len(found), run))


def publish_pruning(run: "LogRun", show: Show, output: OutputOptions, documents: Documents) -> None:
    """Print or save the patterns or rules that `show` names, write the documents, and sum up."""
    from kbr.api.sequence_pruning import SequencePruneResult

    result = SequencePruneResult(run)
    found = getattr(result, show)
    if run.saved is not None and run.log.has_events:
        console.tell(str(run.saved.reading))
    console.tell(str(run.log.reading), *found.notes)
    console.tell_diagnostics(run.log_warnings)
    _emit(found, output)
    for path, write in ((documents.audit, result.write_audit), (documents.report, result.to_html)):
        if path:
            write(path)
            console.tell(f"Wrote {path}")
    console.tell(str(result))


def _emit(found: "SequencePatterns | SequenceRules", output: OutputOptions) -> None:
    noun = found.NOUN.removeprefix("sequential ")
    output.emit(len(found), noun, lambda most: console.show_table(found.best(most).columns()), found.write)


def _total(count: int, run: "LogRun") -> str:
    """The last line of a run without knowledge, such as `12 closed patterns in at least 5 sequences`."""
    search = run.options.group(SequenceOptions)
    least = counted(search.least_rows(run.log.size), "sequence")
    if not run.asks_for_sequence_rules:
        return f"{counted(count, f'{search.kind} pattern')} in at least {least}"
    confidence = run.options.group(SequenceRuleOptions).least_confidence
    return f"{counted(count, 'rule')} in at least {least}, at confidence {confidence:g} or more"
