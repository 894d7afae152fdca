"""The `kbr` command."""
