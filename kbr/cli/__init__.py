"""The `kbr` command."""

from kbr.cli.ending import exit_if_stopped, stop_on_signals


def main() -> None:
    stop_on_signals()  # before the imports, during which an impatient Ctrl-C most often comes
    try:
        from kbr.cli.app import run

        run()
    finally:
        exit_if_stopped()
