"""The `kbr` command."""

from kbr.cli.app import main

__all__ = ["main"]
