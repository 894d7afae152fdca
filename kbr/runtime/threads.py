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
    """What each thread knows about itself."""

    is_busy = False  # A task's own tasks run on its thread, since waiting for the pool could deadlock.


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
    """Cut `range(length)` into up to `per_thread` tasks for each thread, or fewer if the `steps` are few."""
    parts = int(max(1, min(length, steps // _STEPS_WORTH_A_TASK, per_thread * thread_count())))
    return [slice(*ends) for ends in pairwise(length * part // parts for part in range(parts + 1))]


def batches(length: int, size: int = 1 << 18) -> list[slice]:
    """Cut `range(length)` into slices of at most `size`. There is always at least one."""
    return [slice(start, min(length, start + size)) for start in range(0, max(1, length), size)]


def chunks(parts: Iterable[T], size_of: Callable[[T], int], size: int) -> Iterator[list[T]]:
    """Gather `parts` into lists, each of which ends as soon as its parts' sizes add up to `size`."""
    chunk, chunk_size = list[T](), 0
    for part in parts:
        chunk.append(part)
        chunk_size += size_of(part)
        if chunk_size >= size:
            yield chunk
            chunk, chunk_size = [], 0
    if chunk:
        yield chunk


def run_tasks(work: Callable[[T], R], tasks: Sequence[T], label: str, stop: Flags | None = None) -> list[R]:
    """Run `work` on each task on every core, and return the results in order.

    An error or Ctrl-C drops the tasks that have not begun. Long tasks should poll a `stop` signal, which is
    then set too. `label` names the work in a progress bar.
    """
    if _worker.is_busy or (len(tasks) == 1 and stop is None):
        return list(map(work, tasks))
    results: dict[int, R] = {}
    pending = deque(enumerate(tasks))

    def work_until_done(advance: progress.Advance) -> None:
        _worker.is_busy = True
        try:
            while numbered_task := _next_of(pending):
                number, task = numbered_task
                results[number] = work(task)
                advance(1)
        except BaseException:
            pending.clear()
            raise
        finally:
            _worker.is_busy = False

    threads = thread_count()
    pool = _pool(threads, os.getpid())
    takes_part = stop is None  # While long tasks run, this thread must stay free to hear Ctrl-C.
    pool_threads = min(threads, len(tasks)) - int(takes_part)
    with progress.task(label, len(tasks)) as advance:
        try:
            futures = [pool.submit(work_until_done, advance) for _ in range(pool_threads)]
            if takes_part:
                work_until_done(advance)
                futures = [future for future in futures if not future.cancel()]
            for future in completed(futures):
                future.result()
        except BaseException:
            pending.clear()
            if stop is not None:
                stop[0] = True
            raise
    return [results[number] for number in range(len(tasks))]


def map_ahead(work: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
    """`map`, with every core working a task ahead. The tasks are made on this thread, as they are needed."""
    if _worker.is_busy:
        yield from map(work, tasks)
        return

    def work_alone(task: T) -> R:
        _worker.is_busy = True
        try:
            return work(task)
        finally:
            _worker.is_busy = False

    threads = thread_count()
    ahead: deque[Future[R]] = deque()
    try:
        for task in tasks:
            ahead.append(_pool(threads, os.getpid()).submit(work_alone, task))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
    finally:
        wait([future for future in ahead if not future.cancel()])


def _next_of(pending: deque[T]) -> T | None:
    """Take the first of `pending`, or None. Testing for one first would race with the other threads."""
    try:
        return pending.popleft()
    except IndexError:
        return None


def completed(futures: Iterable[Future[R]]) -> Iterator[Future[R]]:
    """Yield each future as it ends. It waits in short turns, since Ctrl-C cannot break a wait on Windows."""
    running = set(futures)
    while running:
        done, running = wait(running, _SECONDS_BETWEEN_SIGNALS, FIRST_COMPLETED)
        yield from done


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """The pool of threads of one process. Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(threads, "kbr")
