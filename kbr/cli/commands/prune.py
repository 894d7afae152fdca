"""`kbr prune`."""

import warnings
from typing import Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.app import FINDING
from kbr.cli.options import DataFile, Input, KnowledgeFiles, keywords, statements_in, switch
from kbr.cli.output import RuleOutputOptions, check_destinations, emit_rules
from kbr.messages.errors import KbrWarning, OptionError
from kbr.options.mining import MineOptions
from kbr.options.pruning import PruneOptions
from kbr.options.reading import ReadOptions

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
    pruning: PruneOptions,
    mining: MineOptions,
    reading: ReadOptions,
    output: RuleOutputOptions,
) -> None:
    """Remove the rules that your knowledge makes redundant."""
    from kbr.api.clusters import judge_for
    from kbr.api.inputs import load_rules
    from kbr.api.pruning import PruneResult
    from kbr.pruning.reductions.chain import check_names
    from kbr.pruning.verdicts import Pruning, prune_rules
    from kbr.render.summary import pruning_lines, reading_lines

    if not knowledge and (watch or not pruning.reduce):
        raise OptionError("Name a knowledge file with -k, or set it in kbr.toml.")
    check_names(pruning.reduce)
    known = statements_in(None if watch else knowledge)
    output.check()
    check_destinations([output.output, report, audit], [source, data, *(knowledge or ()), *known.files])
    rules = load_rules(source, data=data, **keywords(mining, reading))
    console.tell(*reading_lines(rules))

    judge = judge_for(rules, mining.scheduler)

    def publish(outcome: Pruning, with_table: bool = True) -> None:
        result = PruneResult(outcome, keywords(pruning, mining, reading))
        if with_table or not output.is_table:
            emit_rules(getattr(result, "rules" if show == "all" else show).table, output)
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

    if watch:
        from kbr.cli.watching import watch_knowledge

        watch_knowledge(knowledge or [], lambda edited: prune_rules(rules, edited, pruning, judge), publish)
    else:
        outcome = prune_rules(rules, known, pruning, judge)
        console.tell_diagnostics(outcome.premises.warnings)
        publish(outcome)
        console.tell(*pruning_lines(outcome))
