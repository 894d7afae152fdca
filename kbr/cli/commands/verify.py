"""`kbr verify`."""

from pathlib import Path
from typing import Annotated

import typer

from kbr.cli import console
from kbr.cli.ending import FINDING
from kbr.cli.options import DataFile, KnowledgeFiles, switch
from kbr.messages.errors import InputError, OptionError
from kbr.messages.text import counted
from kbr.options.discovery import FindingOptions
from kbr.options.run import JUDGING, RunOptions
from kbr.options.sequences import GapOptions, SavedLandmarkOptions

PANEL = "Audit"


def command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="INPUT", help="Data to mine, saved rules or findings, or an audit.", show_default=False
        ),
    ],
    knowledge: KnowledgeFiles = None,
    data: DataFile = None,
    kept: Annotated[
        str | None, typer.Option(metavar="FILE", help="For an audit: the rules that its run kept.")
    ] = None,
    rules: Annotated[
        str | None, typer.Option(metavar="FILE", help="For an audit: the saved rules that its run pruned.")
    ] = None,
    reference: Annotated[
        bool, switch("--reference", "Have clingo run the plain reference encodings, on a sample if need be.")
    ] = False,
    emit: Annotated[str | None, typer.Option(metavar="DIR", help="Write the facts and encodings.")] = None,
    *,
    options: Annotated[RunOptions, (*JUDGING, FindingOptions, GapOptions, SavedLandmarkOptions)],
) -> None:
    """Have both engines judge every rule, or check an audit or saved findings against their inputs."""
    if not (kept or rules or _is_audit(source)) and _are_findings(source):
        if emit is not None or reference:
            raise OptionError("--emit and --reference are about pruning, and INPUT holds findings.")
        agrees = _check_findings(source, knowledge, data, options)
    elif not knowledge or kept or rules or _is_audit(source):
        if emit is not None or reference:
            raise OptionError("--emit and --reference need rules or data as INPUT, and knowledge with -k.")
        own = options.pruning.criterion_file
        agrees = _replay(source, knowledge or None, data=data, kept=kept, rules=rules, criterion=own)
        if options.given().keys() - ({"criterion"} if own else set()) or "until" in options.values:
            console.tell("An audit holds its own options, so no others were used.")
    else:
        agrees = _compare(source, knowledge, data, options, reference, emit)
    if not agrees:
        raise typer.Exit(FINDING)


def _compare(
    source: str, files: list[str], data: str | None, options: RunOptions, reference: bool, emit: str | None
) -> bool:
    from kbr.api.arguments import run_for
    from kbr.api.new_data import refuse_landmark
    from kbr.api.sequence_pruning import log_to_verify, verify_sequences
    from kbr.api.verifying import verify_run
    from kbr.render.summary import reading_lines

    run = run_for(source, files, options, data)
    refuse_landmark(run)
    if on_log := log_to_verify(run, reference, emit):
        console.tell(*on_log.log.reading.lines())
        console.tell_diagnostics(on_log.log_warnings)
        compared = verify_sequences(on_log)
        console.show(str(compared))
        return compared.agrees
    console.tell(*reading_lines(run.rules))
    console.tell_diagnostics(run.premises.warnings)
    verification = verify_run(run, reference, emit)
    if claims := len(run.premises.set_aside):
        set_aside = counted(claims, "claim")
        console.tell(f"Set aside, as `kbr prune` does: {set_aside}. --trust uses every statement.")
    if emit is not None:
        console.tell(f"To repeat it: python -m clingo {Path(emit, '*.lp')}")
    console.show(verification.summary)
    for disagreement in verification.disagreements:
        console.show(f"\n{disagreement}")
    return verification.agrees


def _check_findings(source: str, files: list[str] | None, data: str | None, options: RunOptions) -> bool:
    from kbr.api.arguments import run_for
    from kbr.api.verifying_findings import verify_findings

    verification = verify_findings(source, run_for(data, files or None, options))
    console.show(str(verification))
    return verification.agrees


def _are_findings(source: str) -> bool:
    from kbr.api.verifying_findings import holds_findings

    return holds_findings(source)


def _replay(source: str, knowledge: list[str] | None, **inputs: str | None) -> bool:
    from kbr.api.auditing import replay_audit

    try:
        replay = replay_audit(source, knowledge=knowledge, **inputs)
    except InputError as error:
        if knowledge or _is_audit(source) or not (source == "-" or Path(source).exists()):
            raise
        raise InputError(f"{error} To verify data or rules, name a knowledge file with -k.") from error
    console.show(str(replay))
    return replay.agrees


def _is_audit(source: str) -> bool:
    """Only a regular file is looked into, since a pipe can be read just once."""
    from kbr.io.formats import format_of
    from kbr.io.source import Source

    return Path(source).is_file() and format_of(Source.of(source)) == "audit"
