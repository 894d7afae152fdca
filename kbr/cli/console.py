"""Everything that reaches the terminal. Results go to stdout and all else to stderr, always as plain text."""

import io
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import printable
from kbr.runtime import progress

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_A_BAR, _SECONDS_A_FRAME = 0.5, 0.1
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


def allow_any_text() -> None:
    """Set redirected output to UTF-8, and have a terminal escape the characters that it cannot show."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def show(text: str, bold: bool = False) -> None:
    """Print a result."""
    typer.secho(printable(text), bold=bold or None)


def show_table(columns: Mapping[str, Sequence[Any]]) -> None:
    """Print columns of results under a bold header. A table with no rows prints nothing."""
    from kbr.render.tables import table_lines

    header, *rows = table_lines(columns)
    if rows:
        show(header, bold=True)
        show("\n".join(rows))


def show_exactly(text: str) -> None:
    """Print a result that is meant to be saved. Only a terminal gets its control characters spelled out."""
    if sys.stdout.isatty():
        show(text.replace("\r\n", "\n").removesuffix("\n"))
    else:
        typer.echo(text.encode(), nl=False)


def tell(*lines: str) -> None:
    """Print notes or a summary, on stderr."""
    for line in lines:
        typer.echo(printable(line), err=True)


def tell_error(message: str) -> None:
    typer.echo(f"{typer.style('error:', fg='red', bold=True)} {printable(message)}", err=True)


def tell_diagnostics(diagnostics: Iterable[Diagnostic], err: bool = True) -> None:
    """Print problems in a knowledge file, coloured by severity, on stderr unless `err` is false."""
    for diagnostic in diagnostics:
        head, _, rest = str(diagnostic).partition("\n")
        typer.secho(head, fg=_COLOURS[diagnostic.severity], bold=True, err=err)
        typer.echo(f"{rest}\n" if rest else "", err=err)


class ProgressBars(progress.Watcher):
    """Draws a bar for the outermost task on a terminal, once the task has run for a moment."""

    def __init__(self) -> None:
        self._busy = threading.Lock()

    @contextmanager
    def task(self, label: str, total: float) -> Iterator[progress.Advance]:
        """Watch one task. The function that is yielded takes the amount of work that was just done."""
        if not (sys.stderr.isatty() and self._busy.acquire(blocking=False)):
            yield lambda done: None
            return
        done: list[float] = []  # Any thread may append to a list, with no lock.
        ended = threading.Event()

        def draw() -> None:
            if ended.wait(_SECONDS_BEFORE_A_BAR):
                return
            with _new_bars() as bars:
                bar = bars.add_task(label, total=total, completed=int(sum(done)))
                while not ended.wait(_SECONDS_A_FRAME):
                    bars.update(bar, completed=sum(done))

        painter = threading.Thread(target=draw)
        painter.start()
        try:
            yield done.append
        finally:
            ended.set()
            painter.join()
            self._busy.release()


def _new_bars() -> "Progress":
    """A display of bars on stderr that vanishes when it ends. Only a job that gets this far loads Rich."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
    )
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
