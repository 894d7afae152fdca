"""Running kernels on every core, with progress and a prompt end on Ctrl-C."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from kbr.model import progress
from kbr.model.arrays import Flags
from kbr.model.errors import OptionError

T = TypeVar("T")
R = TypeVar("R")

_STEPS_WORTH_A_TASK = 150_000


def thread_count() -> int:
    """`KBR_THREADS`, or else the cores that this process may use."""
    if chosen := os.environ.get("KBR_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise OptionError(f"KBR_THREADS must be a whole number from 1 up, not {chosen!r}.")
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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


def run_tasks(work: Callable[[T], R], tasks: Sequence[T], label: str, stop: Flags | None = None) -> list[R]:
    """The result of `work` on each task, in order. An error or Ctrl-C raises `stop` and drops the rest."""
    if len(tasks) == 1 and stop is None:
        return [work(tasks[0])]
    pool = ThreadPoolExecutor(thread_count(), "kbr")
    try:
        with progress.task(label, len(tasks)) as advance:
            futures = [pool.submit(work, task) for task in tasks]
            for future in futures:
                future.add_done_callback(lambda _: advance(1))
            return [future.result() for future in futures]
    except BaseException:
        if stop is not None:
            stop[0] = True
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
