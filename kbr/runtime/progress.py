"""Reporting the progress of long work to a watcher. The command line installs one that draws bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]


class Watcher:
    """The default watcher, which draws no bars, and prints notices on stderr."""

    @contextmanager
    def task(self, label: str, total: float) -> Iterator[Advance]:
        yield lambda done: None

    def notice(self, message: str) -> None:
        print(message, file=sys.stderr)


_watcher = Watcher()


def install(watcher: Watcher) -> None:
    """Send all later reports in this process to `watcher`."""
    global _watcher
    _watcher = watcher


def task(label: str, total: float) -> AbstractContextManager[Advance]:
    """Announce work of the size `total`. The context gives a function to call with each amount done."""
    return _watcher.task(label, total)


def notice(message: str) -> None:
    """Tell the user something while work is going on."""
    _watcher.notice(message)
