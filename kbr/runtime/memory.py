"""How much memory a job may take, and holding it to that.

Every command runs inside `run_within_memory`. A step that can foresee its size asks `memory_budget`, and
refuses before it starts. For every other step, a watchdog thread measures what the job really takes, together
with its child processes, and stops it when that is too much.
"""

import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

import psutil

from kbr.messages.errors import LimitError, OptionError
from kbr.runtime import cgroups

T = TypeVar("T")

# The libraries that a job loads and the code that it compiles take up to this much, on top of its limit.
BYTES_FOR_CODE = 300 * 10**6

_PREFIXES = ("", "K", "M", "G", "T")
# Without a limit, a job plans for the first share of the free memory, and is stopped at the second.
_SHARE_TO_PLAN_FOR, _SHARE_TO_STOP_AT = 0.7, 0.9
_SECONDS_BETWEEN_LOOKS = 0.02
_SECONDS_TO_UNWIND = 0.25

_running: ContextVar["_Watchdog | None"] = ContextVar("watchdog", default=None)
_children: set[psutil.Process] = set()


def memory_budget(max_memory: str | int | None = None) -> int:
    """The bytes that a step may plan to fill.

    That is `max_memory`, or else the limit of the running job, or else most of the free memory.
    """
    if max_memory is not None:
        return parse_size(max_memory)
    watchdog = _running.get()
    if watchdog and watchdog.limit is not None:
        return watchdog.limit
    return int(_free_memory() * _SHARE_TO_PLAN_FOR)


def run_within_memory(
    job: Callable[[], T], max_memory: str | int | None, if_stuck: Callable[[LimitError], None] | None = None
) -> T:
    """Run `job`, and raise `LimitError` if it takes more than `max_memory`, or nearly all that is free.

    The job is interrupted as by Ctrl-C, so it cleans up after itself. A long call into a library cannot be
    interrupted. The watchdog's thread then calls `if_stuck`, which may end the process.
    """
    if max_memory is None and _running.get():
        return job()  # It is part of a job that is being watched.
    watchdog = _Watchdog(None if max_memory is None else parse_size(max_memory), if_stuck)
    token = _running.set(watchdog)
    try:
        try:
            watchdog.start()
            return job()
        finally:
            watchdog.finish()
    except BaseException:  # A library may have turned the interruption into an error of its own.
        watchdog.finish()
        if watchdog.refusal:
            raise watchdog.refusal from None
        raise
    finally:
        _running.reset(token)


@contextmanager
def watched_child(process_id: int) -> Iterator[None]:
    """Within this, a child process counts toward the job's memory, and is killed if the job is stopped."""
    child = psutil.Process(process_id)
    _children.add(child)
    try:
        yield
    finally:
        _children.discard(child)


class _MemoryInterrupt(BaseException):
    """Raised inside a job that takes too much. It is no `Exception`, so that no handler swallows it."""


class _Watchdog(threading.Thread):
    """Watches how much the process grows, and interrupts the thread that made it if that is too much."""

    def __init__(self, limit: int | None, if_stuck: Callable[[LimitError], None] | None) -> None:
        super().__init__(name="kbr-memory", daemon=True)
        self.limit, self._if_stuck = limit, if_stuck
        self.refusal: LimitError | None = None  # set once the job has been interrupted
        self._job_thread = threading.get_ident()
        self._process = psutil.Process()
        self._bytes_at_start = _bytes_of(self._process)
        self._finished = threading.Event()
        self._deciding = threading.Lock()

    def run(self) -> None:
        if self._finished.wait(_SECONDS_BETWEEN_LOOKS):
            return  # Most jobs end before it is worth asking how much memory is free.
        if self.limit is None:
            limit = allowed = int((_free_memory() + self._growth()) * _SHARE_TO_STOP_AT)
        else:
            limit, allowed = self.limit, self.limit + BYTES_FOR_CODE
        while self._growth() <= allowed:
            if self._finished.wait(_SECONDS_BETWEEN_LOOKS):
                return
        self._stop_job(self._refusal_at(limit))

    def finish(self) -> None:
        """Stop watching. After this returns, the job's thread is not interrupted."""
        with self._deciding:
            self._finished.set()

    def _growth(self) -> int:
        return sum(map(_bytes_of, [self._process, *_children])) - self._bytes_at_start

    def _stop_job(self, refusal: LimitError) -> None:
        with self._deciding:
            if self._finished.is_set():
                return
            self.refusal = refusal
            thread, interrupt = ctypes.c_ulong(self._job_thread), ctypes.py_object(_MemoryInterrupt)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, interrupt)
        for child in list(_children):
            with suppress(psutil.Error):
                child.kill()
        if self._if_stuck and not self._finished.wait(_SECONDS_TO_UNWIND):
            self._if_stuck(refusal)

    def _refusal_at(self, limit: int) -> LimitError:
        if self.limit is None:
            cause, remedy = "which is nearly all that was free", "or free some memory"
        else:
            cause, remedy = "which is the limit of --max-memory", "or raise the limit"
        in_clingo = " Part of it went to clingo." if _children else ""
        return LimitError(
            f"Stopped after taking over {format_size(limit)} of memory, {cause}.{in_clingo} "
            f"Ask for fewer results, use a smaller input, {remedy}."
        )


def _bytes_of(process: psutil.Process) -> int:
    """The resident memory of a process, less the files that it maps. It is 0 once the process has ended."""
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))


def parse_size(size: str | int) -> int:
    """The bytes in a size such as `500MB` (powers of 1,000) or `8GiB` (powers of 1,024)."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)(I?)B?", str(size).strip().upper())
    if not match:
        raise OptionError(f"--max-memory takes a size such as 8GB, 8GiB or 500MB, not {size!r}.")
    number, prefix, is_binary = match.groups()
    return int(float(number) * (1024 if is_binary else 1000) ** _PREFIXES.index(prefix))


def format_size(size: float) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**9 else f"{size / 10**6:,.3g} MB"


def _free_memory() -> int:
    """The bytes that this process can still get from the machine, its container and `ulimit -v`."""
    return max(
        0, min([int(psutil.virtual_memory().available), *_free_address_space(), *cgroups.free_memory()])
    )


def _free_address_space() -> list[int]:
    """The bytes that `ulimit -v` leaves, as a list that is empty if there is no such limit."""
    if not hasattr(psutil, "RLIMIT_AS"):
        return []
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return [] if limit == psutil.RLIM_INFINITY else [limit - process.memory_info().vms]
