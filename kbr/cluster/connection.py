"""The link to a scheduler, and the few ways in which kbr has it run work.

Every value on a worker comes from a task, never from `scatter`, so Dask can remake what a dead worker held.
"""

import atexit
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, TypeAlias, TypeVar

import distributed
import numpy as np
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

from kbr.messages.errors import KbrError, LimitError, OptionError
from kbr.runtime import progress
from kbr.runtime.arrays import Counts
from kbr.runtime.memory import memory_budget

T = TypeVar("T")
Remote: TypeAlias = "distributed.Future[T]"

_SECONDS_TO_CONNECT = 10
_SECONDS_FOR_A_WORKER = 60
_FAN_IN = 8
_SHARE_FOR_TASKS = 0.35  # of a worker's limit: Dask stores data up to 60%, and kills it at 95%

_connected: dict[str, "Cluster"] = {}


class ClusterError(KbrError):
    """The cluster cannot be reached, or cannot do the work."""


@dataclass(frozen=True, eq=False)
class Cluster:
    """A Dask client that reports failures as kbr's errors. A `Remote` is a value that a worker holds."""

    client: distributed.Client

    @classmethod
    def at(cls, address: str) -> "Cluster":
        """The cluster whose scheduler is at `address`. One connection serves every call in this process."""
        if not (isinstance(address, str) and address.strip()):
            raise OptionError("--scheduler takes an address as text, such as tcp://HOST:8786.")
        if address not in _connected or _connected[address].client.status != "running":
            try:
                client = distributed.Client(
                    address, timeout=_SECONDS_TO_CONNECT, set_as_default=False, direct_to_workers=False
                )
            except (OSError, ValueError) as error:
                raise ClusterError(
                    f"Cannot reach a Dask scheduler at {address}: {error}. "
                    "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
                ) from None
            atexit.register(client.close)
            _connected[address] = cls(client)._checked()
        return _connected[address]

    @classmethod
    def current(cls) -> "Cluster | None":
        """The cluster of the Dask `Client` that the user has opened, or None."""
        try:
            client = distributed.default_client()
        except ValueError:
            return None
        return cls(client)._checked()

    @property
    def threads(self) -> int:
        """The number of threads that all the workers have together."""
        with self._failures_explained():
            return sum(self.client.nthreads().values())

    @property
    def task_budget(self) -> int:
        """The bytes that a task may fill on any worker."""
        with self._failures_explained():
            workers = self.client.scheduler_info(n_workers=-1)["workers"]
            free = self.client.run(memory_budget, on_error="ignore")  # A worker may be dying.
        budgets = (
            min(free[address], (worker["memory_limit"] or math.inf) * _SHARE_FOR_TASKS) // worker["nthreads"]
            for address, worker in workers.items()
            if address in free
        )
        return int(min(budgets, default=memory_budget()))

    def submit(self, work: Callable[..., T], *remotes: object) -> "Remote[T]":
        """Start `work` on a worker, with the values of `remotes` as its arguments.

        Bind any other argument with `partial`, so that Dask does not search it for tasks.
        """
        with self._failures_explained(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(work, *remotes, pure=False)

    def share(self, value: T) -> "Remote[T]":
        """Send a value once, for many tasks to use."""
        return self.submit(partial(_identity, value))

    def map(self, work: Callable[..., T], remotes: Sequence[Any], *shared: Any) -> "list[Remote[T]]":
        """Start `work` on each of `remotes`, with the `shared` values as further arguments."""
        with self._failures_explained():
            return self.client.map(work, remotes, *([each] * len(remotes) for each in shared), pure=False)

    def results(self, remotes: "Sequence[Remote[T]]", label: str) -> Iterator[T]:
        """Wait for each of `remotes` in turn, and fetch its value."""
        with self._failures_explained(), progress.task(label, len(remotes)) as advance:
            for remote in remotes:
                yield remote.result()
                advance(1)

    def merged(self, remotes: "list[Remote[T]]", merge: Callable[[Sequence[T]], T], label: str) -> T:
        """Merge the values in order, by a tree of tasks, so that little is fetched however many they are.

        This replaces the contents of `remotes`, so that the workers can forget each value once it is merged.
        """
        while len(remotes) > _FAN_IN:
            remotes[:] = [
                self.submit(merge, remotes[first : first + _FAN_IN])
                for first in range(0, len(remotes), _FAN_IN)
            ]
        return merge(list(self.results(remotes, label)))

    def summed(self, remotes: "list[Remote[Counts]]") -> Counts:
        return self.merged(remotes, partial(np.sum, axis=0), "Counting")

    def _checked(self) -> "Cluster":
        """This cluster, once it has a worker, and all its machines are known to run this version of kbr."""
        try:
            self.client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise ClusterError("The cluster has no workers. Start some with `dask worker`.") from None
        versions = set()
        with suppress(ImportError), self._failures_explained():
            ask = partial(version, "kbr")
            versions = {self.client.run_on_scheduler(ask), *self.client.run(ask).values()}
        if versions != {version("kbr")}:
            raise ClusterError(f"Install kbr {version('kbr')} on the scheduler and on every worker.")
        return self

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        """Turn Dask's errors for dead workers and lost connections into ones that say what to do."""
        try:
            yield
        except distributed.KilledWorker:
            raise LimitError(
                "Workers kept dying on one task, most likely for lack of memory. Raise their --memory-limit, "
                "or cut the data into smaller partitions."
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError):
            raise ClusterError(
                "The connection to the cluster was lost, and the data with it. Mine again on one that is up."
            ) from None


def _identity(value: T) -> T:
    return value
