"""Timing kbr beside its peers."""

import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Result:
    """One line of the report. With a peer, the ratio is the peer's time over ours."""

    workload: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = None  # the least ratio aimed for; 0.25 means "at most 4x slower"
    peak_bytes: int | None = None
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return None if self.peer_seconds is None else self.peer_seconds / self.seconds


class Process(NamedTuple):
    seconds: float
    peak_bytes: int


def best_times(*contestants: Callable[[], object], repeats: int = 5, patience: float = 2.0) -> list[float]:
    """The best wall time of each, taking turns. One that has used `patience` seconds in all runs no more.

    The first contestant, which is ours, first runs untimed, so that its kernels are loaded.
    """
    contestants[0]()
    times: list[list[float]] = [[] for _ in contestants]
    for _ in range(repeats):
        for contestant, taken in zip(contestants, times, strict=True):
            if sum(taken) < patience:
                gc.collect()
                start = time.perf_counter()
                result = contestant()
                taken.append(time.perf_counter() - start)
                del result  # freeing it is not part of the time
    return list(map(min, times))


def run_process(command: Sequence[object], repeats: int = 2, **environment: str) -> Process:
    """The best wall time and the peak memory of a whole process, whose output is dropped."""
    runs = []
    for _ in range(repeats):
        # A child's peak starts at its parent's size, so a small Python stands between this one and it.
        probe = [sys.executable, "-S", "-c", _PROBE, *map(str, command)]
        figures = subprocess.run(
            probe, capture_output=True, text=True, check=True, env=os.environ | environment
        )
        seconds, kilobytes = figures.stdout.split()
        runs.append(Process(float(seconds), 1024 * int(kilobytes)))
    return min(runs)


def run_kbr(*arguments: object, repeats: int = 2, **environment: str) -> Process:
    return run_process([sys.executable, "-m", "kbr", *arguments], repeats, **environment)


_PROBE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
