"""The exit statuses, and stopping on a signal."""

import os
import signal
import sys
from contextlib import suppress

FINDING, BAD_INPUT, FAULT, PIPE_CLOSED = 1, 2, 3, 141

_received: list[int] = []


def stop_on_signals() -> None:
    """A request to terminate unwinds as Ctrl-C does, so that no half-written file stays behind."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _interrupt)


def is_stopped() -> bool:
    """Some libraries turn an interruption into an error of their own, so the exception does not tell."""
    return bool(_received)


def expect_stop() -> None:
    """For a command that runs until it is stopped: that is how it succeeds."""
    _received.clear()


def exit_if_stopped() -> None:
    """Without waiting for threads that are in a kernel."""
    if _received:
        with suppress(OSError):
            print("Stopped.", file=sys.stderr, flush=True)
        os._exit(128 + _received[0])


def _interrupt(number: int, frame: object) -> None:
    _received.append(number)
    raise KeyboardInterrupt
