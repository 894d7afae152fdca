"""`kbr prune`."""

from typing import Annotated, Literal

import typer

from kbr.cli import console
from kbr.cli.options import DataFile, Input, KnowledgeFiles, keywords
from kbr.cli.output import RuleOutputOptions, check_destinations, emit_rules
from kbr.model.errors import InputError, OptionError
from kbr.model.knowledge import Knowledge
from kbr.model.options import MineOptions, PruneOptions
from kbr.model.read_options import ReadOptions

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
    watch: Annotated[
        bool, typer.Option("--watch", help="Prune again whenever the knowledge is saved.")
    ] = False,
    *,
    pruning: PruneOptions,
    mining: MineOptions,
    reading: ReadOptions,
    output: RuleOutputOptions,
) -> None:
    """Remove the rules that your knowledge makes redundant."""
    from kbr.analysis.pruning import Pruning, prune_rules
    from kbr.analysis.summary import pruning_lines, reading_lines
    from kbr.api.inputs import load_rules
    from kbr.api.pruning import PruneResult
    from kbr.language.reading import read_knowledge
    from kbr.reductions.chain import check_names

    if not knowledge and (watch or not pruning.reduce):
        raise OptionError("Name a knowledge file with -k, or set it in kbr.toml.")
    check_names(pruning.reduce)
    known = read_knowledge(*knowledge) if knowledge and not watch else Knowledge()
    if knowledge and not watch and not known:
        raise InputError(f"There are no statements in {', '.join(knowledge)}. `kbr suggest` proposes some.")
    output.check()
    check_destinations([output.output, report, audit], [source, data, *(knowledge or ()), *known.files])
    rules = load_rules(source, data=data, **keywords(mining, reading))
    console.tell(*reading_lines(rules))

    def publish(outcome: Pruning, with_table: bool = True) -> None:
        result = PruneResult(outcome, keywords(pruning, mining, reading))
        if with_table or not output.is_table:
            emit_rules(getattr(result, "rules" if show == "all" else show).table, output)
        for path, write in ((report, result.to_html), (audit, result.write_audit)):
            if path:
                write(path)
                console.tell(f"Wrote {path}")

    if watch:
        from kbr.cli.watching import watch_knowledge

        watch_knowledge(knowledge or [], lambda edited: prune_rules(rules, edited, pruning), publish)
    else:
        outcome = prune_rules(rules, known, pruning)
        console.tell_diagnostics(outcome.premises.warnings)
        publish(outcome)
        console.tell(*pruning_lines(outcome))
