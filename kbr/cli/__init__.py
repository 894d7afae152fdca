"""The `kbr` command.

Each module in `commands/` is one command, and `app.py` finds and runs them. A command declares its groups
of options, which `signatures.py` spreads out for Typer, then asks a `Run` or the API for its result.
`output.py` sends results to a table or a file, and everything that reaches the terminal goes through
`console.py`. Heavy modules are imported inside the commands, so that `--help` and small jobs start quickly.
"""

from kbr.cli.ending import exit_if_stopped, stop_on_signals


def main() -> None:
    """The entry point of the `kbr` script."""
    stop_on_signals()  # This precedes the imports, during which an impatient Ctrl-C most often comes.
    try:
        from kbr.cli.app import run

        run()
    finally:
        exit_if_stopped()
