"""Running kernels on every core, with progress and a prompt end on Ctrl-C."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from math import ceil
from typing import TypeVar

import numpy as np

from kbr.messages.errors import OptionError
from kbr.runtime import cgroups, progress
from kbr.runtime.arrays import Flags

T = TypeVar("T")
R = TypeVar("R")

_STEPS_WORTH_A_TASK = 150_000
_SECONDS_BETWEEN_SIGNALS = 0.1


class _Worker(threading.local):
    is_busy = False  # a task's own tasks run on its thread, since waiting for the pool could deadlock


_worker = _Worker()


def thread_count() -> int:
    """`KBR_THREADS`, or else the cores that this process may use, within its container's quota."""
    if chosen := os.environ.get("KBR_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise OptionError(f"KBR_THREADS must be a whole number from 1 up, not {chosen!r}.")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return ceil(min([cores, *cgroups.cpu_quotas()]))


def stop_signal() -> Flags:
    """A flag that long kernels poll as `stop[0]`, since they cannot see Ctrl-C themselves."""
    return np.zeros(1, np.bool_)


def shares(length: int, steps: float, per_thread: int = 4) -> list[slice]:
    """`range(length)` cut into tasks, or left whole where `steps` of work do not repay a thread."""
    parts = int(max(1, min(length, steps // _STEPS_WORTH_A_TASK, per_thread * thread_count())))
    return [slice(*ends) for ends in pairwise(length * part // parts for part in range(parts + 1))]


def batches(length: int, size: int = 1 << 18) -> list[slice]:
    """`range(length)` in one or more slices, for work whose memory should not follow the whole."""
    return [slice(start, min(length, start + size)) for start in range(0, max(1, length), size)]


def chunks(parts: Iterable[T], size_of: Callable[[T], int], size: int) -> Iterator[list[T]]:
    """`parts` in runs, each but the last of which has just reached `size`."""
    lot, held = list[T](), 0
    for part in parts:
        lot.append(part)
        if (held := held + size_of(part)) >= size:
            yield lot
            lot, held = [], 0
    if lot:
        yield lot


def run_tasks(work: Callable[[T], R], tasks: Sequence[T], label: str, stop: Flags | None = None) -> list[R]:
    """The result of `work` on each task, in order. An error or Ctrl-C raises `stop` and drops the rest."""
    if _worker.is_busy or (len(tasks) == 1 and stop is None):
        return list(map(work, tasks))
    results: dict[int, R] = {}
    pending = deque(enumerate(tasks))

    def drain(advance: progress.Advance) -> None:
        _worker.is_busy = True
        try:
            while taken := _first_of(pending):
                results[taken[0]] = work(taken[1])
                advance(1)
        except BaseException:
            pending.clear()
            raise
        finally:
            _worker.is_busy = False

    threads = thread_count()
    helps = stop is None  # this thread must be free to hear Ctrl-C while long tasks run
    with progress.task(label, len(tasks)) as advance:
        try:
            drains = [_pool(threads, os.getpid()).submit(drain, advance) for _ in tasks[helps:threads]]
            if helps:
                drain(advance)
                drains = [each for each in drains if not each.cancel()]
            for finished in completed(drains):
                finished.result()
        except BaseException:
            pending.clear()
            if stop is not None:
                stop[0] = True
            raise
    return [results[index] for index in range(len(tasks))]


def _first_of(pending: deque[T]) -> T | None:
    try:
        return pending.popleft()
    except IndexError:
        return None


def completed(futures: Iterable[Future[R]]) -> Iterator[Future[R]]:
    """Each future as it ends. On Windows, Ctrl-C cannot break a wait that has no timeout."""
    running = set(futures)
    while running:
        done, running = wait(running, _SECONDS_BETWEEN_SIGNALS, FIRST_COMPLETED)
        yield from done


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(threads, "kbr")
