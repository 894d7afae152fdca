"""`kbr warmup`."""

from kbr.cli import console

PANEL = "Mine and prune"


def command() -> None:
    """Compile all inner loops now, as for a container image, so that no later run waits."""
    from kbr.api.warming import warmup

    warmup()
    console.tell("All kernels are compiled.")
