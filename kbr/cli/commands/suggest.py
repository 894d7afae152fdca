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
    from kbr.api.suggesting import Session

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
    """Propose the statements that would remove most of what is still kept."""
    from kbr.api.arguments import as_knowledge, run_for
    from kbr.api.suggesting import Session
    from kbr.render.summary import reading_lines

    files = knowledge or []
    if interactive and (not files or "-" in (source, data)):
        raise OptionError("--interactive needs a file to append to (-k), and stdin free for your answers.")
    is_new = interactive and not Path(files[-1]).exists()
    known = as_knowledge(files[:-1] if is_new else files)
    run = run_for(source, None, options, data)
    session = Session(run.knowing(known), suggesting)
    console.tell(*reading_lines(session.suggester.pruning.rules))
    console.tell_diagnostics(session.suggester.pruning.premises.warnings)
    if interactive:
        _interview(session, Path(files[-1]))
    else:
        console.show_exactly(f"{session.accept_all()}\n")


def _interview(session: "Session", path: Path) -> None:
    console.tell(session.heading())
    accepted = 0
    while accepted < session.most and (proposal := session.suggester.propose()):
        answer = _asked(f"\n{printable(str(proposal))}\nDid you know this? (y)es, (n)o, (q)uit")
        if answer == "q":
            break
        if answer == "y":
            _append_line(path, str(proposal))
            session.suggester.accept()
            accepted += 1
    console.tell(f"Added {counted(accepted, 'statement')} to {path}")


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
