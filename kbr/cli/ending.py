"""The exit statuses, and stopping on a signal."""

import os
import signal
import sys
from contextlib import suppress

FINDING = 1  # A check found something.
BAD_INPUT = 2
FAULT = 3  # The fault is in kbr.
PIPE_CLOSED = 141  # Shells report 128 plus the number of a signal, and SIGPIPE is 13.

_received: list[int] = []  # the numbers of the signals that have asked the process to stop


def stop_on_signals() -> None:
    """Make a request to terminate unwind as Ctrl-C does, so that no half-written file stays behind."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _interrupt)


def is_stopped() -> bool:
    """Whether a signal has asked the process to stop.

    The exception at hand does not tell, since some libraries turn an interruption into their own error.
    """
    return bool(_received)


def expect_stop() -> None:
    """Forget the signal to stop, so that a command such as `serve`, which ends that way, exits with 0."""
    _received.clear()


def exit_if_stopped() -> None:
    """Exit at once if a signal asked for it, without waiting for threads that are in a kernel."""
    if _received:
        with suppress(OSError):
            print("Stopped.", file=sys.stderr, flush=True)
        os._exit(128 + _received[0])


def _interrupt(number: int, frame: object) -> None:
    _received.append(number)
    raise KeyboardInterrupt
