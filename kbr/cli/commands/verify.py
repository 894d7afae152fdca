"""`kbr verify`."""

from pathlib import Path
from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.ending import FINDING
from kbr.cli.options import KnowledgeFiles
from kbr.messages.errors import InputError, OptionError
from kbr.options.mining import MineOptions
from kbr.options.pruning import Criterion, JudgeOptions
from kbr.options.reading import ReadOptions
from kbr.options.run import RunOptions

PANEL = "Audit"


def command(
    source: Annotated[
        str,
        typer.Argument(metavar="INPUT", help="Data to mine, saved rules, or an audit.", show_default=False),
    ],
    knowledge: KnowledgeFiles = None,
    criterion: Annotated[
        Criterion | None, typer.Option(help="When a rule is redundant. Default: closure.")
    ] = None,
    emit: Annotated[str | None, typer.Option(metavar="DIR", help="Write the facts and encodings.")] = None,
    *,
    mining: MineOptions,
    reading: ReadOptions,
) -> None:
    """Have both engines judge every rule, or replay an audit."""
    if not knowledge or _is_audit(source):
        agrees = _replay(
            source, emit, has_options=bool(knowledge or criterion or mining.given() or reading.given())
        )
    else:
        judging = JudgeOptions(criterion=criterion or "closure", trust=True)
        agrees = _compare(source, knowledge, RunOptions.of(judging, mining, reading), emit)
    if not agrees:
        raise typer.Exit(FINDING)


def _compare(source: str, files: list[str], options: RunOptions, emit: str | None) -> bool:
    from kbr.api.arguments import run_for
    from kbr.api.verifying import verify_run
    from kbr.render.summary import reading_lines

    run = run_for(source, files, options)
    console.tell(*reading_lines(run.rules))
    console.tell_diagnostics(run.premises.warnings)
    verification = verify_run(run, emit)
    if emit is not None:
        console.tell(f"To repeat it: python -m clingo {Path(emit, '*.lp')}")
    console.show(verification.summary)
    for disagreement in verification.disagreements:
        console.show(f"\n{disagreement}")
    return verification.agrees


def _replay(source: str, emit: str | None, has_options: bool) -> bool:
    from kbr.api.auditing import replay_audit

    if emit is not None:
        raise OptionError("--emit needs rules or data as INPUT, and a knowledge file with -k.")
    try:
        replay = replay_audit(source)
    except InputError as error:
        if _is_audit(source) or not (source == "-" or Path(source).exists()):
            raise
        raise InputError(f"{error} To verify data or rules, name a knowledge file with -k.") from error
    if has_options:
        console.tell("An audit holds its own statements and options, so no others are used.")
    console.show(str(replay))
    return replay.agrees


def _is_audit(source: str) -> bool:
    """Only a regular file is looked into, since a pipe can be read just once."""
    from kbr.io.formats import format_of
    from kbr.io.source import Source

    return Path(source).is_file() and format_of(Source.of(source)) == "audit"
