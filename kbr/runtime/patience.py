"""Running a kernel on work whose length no one can tell beforehand."""

from collections.abc import Callable
from threading import TIMEOUT_MAX, Event, Timer
from time import perf_counter
from typing import ParamSpec, TypeVar

from kbr.runtime.arrays import Flags
from kbr.runtime.kernels import Kernel
from kbr.runtime.threads import stop_signal

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

_STEPS_A_SECOND = 1_000_000
_STEPS_A_LATE_SECOND = 3 * _STEPS_A_SECOND  # work that overruns its estimate tends to be very long


def patiently(kernel: Kernel[P, R], steps: float, attempt: Callable[[Callable[P, R], Flags], T]) -> T:
    """The result of `attempt`, which gets the function to call and a `stop_signal` for it to poll.

    Work of about `steps` may start uncompiled. If that takes too long, it is stopped and done again compiled.
    """
    if not kernel.repays(steps):
        stop, is_too_slow, foreseen = stop_signal(), Event(), steps / _STEPS_A_SECOND

        def give_up() -> None:
            is_too_slow.set()
            stop[0] = True

        timer = Timer(min(foreseen + kernel.patience / _STEPS_A_LATE_SECOND, TIMEOUT_MAX), give_up)
        start = perf_counter()
        timer.start()
        try:
            result = attempt(kernel.uncompiled, stop)
        finally:
            timer.cancel()
        kernel.charge(max(0, perf_counter() - start - foreseen) * _STEPS_A_LATE_SECOND)
        if not is_too_slow.is_set():
            return result
    return attempt(kernel.compiled, stop_signal())
