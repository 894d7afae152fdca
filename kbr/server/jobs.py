"""Slow work that the page can watch and cancel.

The work reports its progress through `kbr.runtime.progress`, and a cancelled job ends at its next report.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kbr.render.report.packing import Json
from kbr.runtime import progress


class JobCancelledError(Exception):
    """Raised inside the work of a job that is no longer wanted. It is no `KbrError`, which work may catch."""


@dataclass(eq=False)
class Job:
    label: str | None = None  # Of the outermost task that is under way.
    share_done: float = 0.0
    is_cancelled: bool = False

    def stop_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise JobCancelledError


class _JobWatcher(progress.Watcher, threading.local):
    """Passes the progress that a thread reports on to the job which that thread is doing."""

    job: Job | None = None

    @contextmanager
    def task(self, label: str, total: float) -> Iterator[progress.Advance]:
        job = self.job or Job()
        job.stop_if_cancelled()
        is_outermost = job.label is None

        def advance(amount: float) -> None:
            job.stop_if_cancelled()
            if is_outermost and total > 0:
                job.share_done += amount / total

        if is_outermost:
            job.label, job.share_done = label, 0.0
        try:
            yield advance
        finally:
            if is_outermost:
                job.label = None


_watcher = _JobWatcher()


class JobQueue:
    """Jobs that run one at a time, since they share the cached steps of a run."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._cancellable: list[Job] = []

    @contextmanager
    def turn(self, is_cancellable: bool = False) -> Iterator[None]:
        """Wait for the jobs before this one, and then run the body as a job."""
        progress.install(_watcher)
        job = _watcher.job = Job()
        if is_cancellable:
            self._cancellable.append(job)
        try:
            with self._turn:
                job.stop_if_cancelled()
                yield
        finally:
            _watcher.job = None
            if is_cancellable:
                self._cancellable.remove(job)

    def cancel(self) -> None:
        """Cancel the jobs that allow it, whether they are running or waiting."""
        for job in list(self._cancellable):
            job.is_cancelled = True

    def progress(self) -> Json | None:
        """The task that a cancellable job is at, and how far it has come."""
        for job in list(self._cancellable):
            if job.label is not None:
                return {"label": job.label, "share": min(1.0, job.share_done)}
        return None
