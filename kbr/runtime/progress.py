"""How long work tells whoever is watching. The command line installs a watcher that draws bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]


class Watcher:
    """The default: no bars, and notices on stderr."""

    @contextmanager
    def task(self, label: str, total: float) -> Iterator[Advance]:
        yield lambda done: None

    def notice(self, message: str) -> None:
        print(message, file=sys.stderr)


_watcher = Watcher()


def install(watcher: Watcher) -> None:
    global _watcher
    _watcher = watcher


def task(label: str, total: float) -> AbstractContextManager[Advance]:
    """A stretch of work. Call what it yields with each amount done."""
    return _watcher.task(label, total)


def notice(message: str) -> None:
    _watcher.notice(message)
