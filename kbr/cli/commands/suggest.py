"""`kbr suggest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kbr.cli import console
from kbr.cli.options import DataFile, Input, KnowledgeFiles, switch
from kbr.messages.errors import OptionError
from kbr.messages.text import counted, printable
from kbr.options.run import JUDGING, RunOptions
from kbr.options.suggesting import SuggestOptions
from kbr.runtime.files import replacing

if TYPE_CHECKING:
    from kbr.authoring.process_laws import ProcessProposer
    from kbr.authoring.proposing import Proposer

PANEL = "Write knowledge"


def command(
    source: Input,
    knowledge: KnowledgeFiles = None,
    data: DataFile = None,
    interactive: Annotated[
        bool, switch("--interactive", "Ask about each, and append those accepted to the last -k.")
    ] = False,
    *,
    suggesting: SuggestOptions,
    options: Annotated[RunOptions, JUDGING],
) -> None:
    """Propose dependencies between columns, statements that would remove rules, or the laws of a log."""
    from kbr.api.arguments import as_knowledge, run_for
    from kbr.api.suggesting import Suggestions, proposer_for
    from kbr.log_run import LogRun

    files = knowledge or []
    if interactive and (not files or "-" in (source, data)):
        raise OptionError("--interactive needs a file to append to (-k), and stdin free for your answers.")
    is_new = interactive and not Path(files[-1]).exists()
    known = as_knowledge(files[:-1] if is_new else files, options.reading.encoding)
    run = run_for(source, None, options, data).knowing(known)
    on_log = LogRun.if_on_log(run)
    for reading in [on_log.log.reading] if on_log else run.readings:
        console.tell(*reading.lines())
    console.tell_diagnostics(on_log.log_warnings if on_log else run.premises.warnings)
    if interactive:
        _interview(proposer_for(run, suggesting), Path(files[-1]))
    else:
        console.show_exactly(f"{Suggestions.of(run, suggesting)}\n")


def _interview(proposer: "Proposer | ProcessProposer", path: Path) -> None:
    """Ask about each proposal, and append those that the user knew to her file."""
    from kbr.authoring.proposing import Remark

    for line in proposer:
        if isinstance(line, Remark):
            console.tell(line.text)
            continue
        answer = _asked(f"\n{printable(str(line))}\nDid you know this? (y)es, (n)o, (q)uit")
        if answer == "q":
            break
        if answer == "y":
            _append_line(path, str(line))
            proposer.accept()
    console.tell(f"Added {counted(proposer.accepted, 'statement')} to {path}")


def _asked(question: str) -> str:
    """The end of the input, or Ctrl-C, is an answer too: quit."""
    try:
        while (answer := typer.prompt(question, "n", err=True).strip().lower()[:1]) not in ("y", "n", "q"):
            question = "Please answer y, n or q"
    except typer.Abort:
        console.tell("")
        return "q"
    return str(answer)


def _append_line(path: Path, line: str) -> None:
    from kbr.io.knowledge import read_text

    before = read_text(path) if path.exists() else ""
    newline = "\r\n" if "\r\n" in before else "\n"
    with replacing(path) as stream:
        stream.write((before + newline * (before[-1:] not in "\n") + line + newline).encode())
