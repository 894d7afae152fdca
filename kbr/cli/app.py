"""Finding the commands, running one, and turning how it ends into an exit status."""

import gc
import os
import pkgutil
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from kbr.cli import commands, console
from kbr.cli.ending import BAD_INPUT, FAULT, PIPE_CLOSED, is_stopped
from kbr.cli.signatures import flattened_command
from kbr.messages.errors import KbrError, KnowledgeError
from kbr.runtime import progress
from kbr.version import __version__

PANELS = ("Mine and prune", "Use rules on new data", "Audit", "Write knowledge")

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # Importing the libraries makes many objects, and no garbage.


class _PlainHelpFlag:
    """Lists `--help` as a plain flag, where Typer would print `--help <bool>`."""

    def get_help_option(self, context: Any) -> Any:
        option = super().get_help_option(context)  # type: ignore[misc]
        option.metavar = ""
        return option


class _Command(_PlainHelpFlag, TyperCommand):
    pass


class _TopLevel(_PlainHelpFlag, TyperGroup):
    pass


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """The Typer application, with a command for each module in `commands/`.

    If `arguments` start with the name of a command, only that one is loaded, which is quicker.
    """
    app = typer.Typer(
        cls=_TopLevel, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(_top_level)
    names = [found.name for found in pkgutil.iter_modules(commands.__path__)]
    if arguments and arguments[0] in names:
        names = [arguments[0]]
    modules = {name: import_module(f"{commands.__name__}.{name}") for name in names}
    for name, module in sorted(modules.items(), key=lambda pair: PANELS.index(pair[1].PANEL)):
        command = _reporting_errors(flattened_command(module.command))
        app.command(name, cls=_Command, rich_help_panel=module.PANEL)(command)
    return app


def shielded(arguments: Iterable[str]) -> list[str]:
    """The arguments with a blank before each rule that starts with `->`, which would pass for an option."""
    return [f" {argument}" if argument.startswith("->") else argument for argument in arguments]


def run() -> None:
    """Run the command that the process was started with, and exit with its status."""
    console.allow_any_text()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    progress.install(console.ProgressBars())
    try:
        build_app(sys.argv[1:])(shielded(sys.argv[1:]), prog_name="kbr")
    except SystemExit as end:
        if end.code in (PIPE_CLOSED, BAD_INPUT):
            # Leave without waiting for threads that are in a kernel, or flushing a stream that has failed.
            os._exit(int(end.code))
        gc.freeze()  # Python would search every library's objects for garbage on its way out.
        raise


def _show_version(asked: bool) -> None:
    if asked:
        console.show(f"kbr {__version__}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, metavar="", help="Show the version.")
    ] = False,
) -> None:
    """Find what is news in your data, given what you already know."""


def _reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that any exception ends it with a message and the right exit status."""

    @wraps(command)
    def guarded(**arguments: Any) -> None:
        try:
            command(**arguments)
            sys.stdout.flush()
        except (typer.Exit, typer.Abort):
            raise
        except (Exception, KeyboardInterrupt) as error:
            raise typer.Exit(FAULT if is_stopped() else _report(error)) from None

    return guarded


def _report(error: BaseException) -> int:
    """Tell the user about an exception that ended a command, and return the exit status for it."""
    match error:
        case BrokenPipeError():
            return PIPE_CLOSED
        case KnowledgeError():
            console.tell_diagnostics(error.diagnostics)
        case KbrError():
            console.tell_error(str(error))
        case MemoryError():
            console.tell_error("Out of memory. Raise --support, or set --max-length.")
        case OSError():
            console.tell_error(f"{error.filename or 'Cannot write the result'}: {error.strerror or error}.")
        case _:
            console.tell("".join(traceback.format_exception(error)).rstrip())
            console.tell_error("This is a fault in kbr, not in your input.")
            return FAULT
    return BAD_INPUT
